"""What dpacc builds, how apps are registered, and how device code prints."""

from __future__ import annotations

import ctypes
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from doca_py._probes import selftest
from doca_py._probes.context import KERNELS, KILLS_CONTEXT, PROGRAM, SOURCES, ProbeContext, probe
from doca_py._probes.remote_kernels import Copier
from doca_py._program.dpacc.build import build_library
from doca_py._program.program import Program


def _variant(part: str, value: int = 1, *beside: Path) -> Program:
    return Program(KERNELS / "language.c", *beside, defines={f"PROBE_{part}": value})


def _try(env: ProbeContext, program: Program, *args: object) -> int:
    with env.device.context(program) as ctx:
        return ctx.rpc("probe_try", *args)


def _wakes(env: ProbeContext, program: Program) -> bool:
    ctx = env.device.context(program)
    woken = ctx.sync_event()
    thread = ctx.thread("doca_py_count_wake", woken)
    thread.run()
    thread.notify()
    env.pause(1)
    return woken.value == 1


@probe(KILLS_CONTEXT, builds=5)
def argument_limits(env: ProbeContext) -> None:
    """How many arguments can an RPC take, and how large can one be?"""
    env.attempt("12 integers", _try, env, _variant("MANY_ARGUMENTS"), *range(12))
    for words in (16, 32, 128, 512):
        program, argument = _variant("ARGUMENT_WORDS", words), {"words": list(range(1, words + 1))}
        if not env.attempt(f"{8 * words} bytes", _try, env, program, argument):
            break


@probe()
def argument_packing(env: ProbeContext) -> None:
    """To how many bytes are arguments of 1, 2, 4, 1 and 8 bytes packed?"""
    app, kernel = env.device._load(PROGRAM).app, env.function("probe_padded")
    env.attempt("bytes", lambda: env.driver.flexio_func_get_register_info(app, kernel)[3])
    env.note("their sum", env.ctx.rpc("probe_padded", 1, 20, 300, 4, 2**40))


@probe(KILLS_CONTEXT, builds=2)
def floating_point(env: ProbeContext) -> None:
    """Does a kernel build with a double as its argument, and does arithmetic on doubles work?"""
    env.attempt("an argument", env.device.context, _variant("FLOAT_ARGUMENT"))
    env.attempt("4 times 1.5", _try, env, _variant("FLOAT_ARITHMETIC"), 4)


@probe(KILLS_CONTEXT, builds=4)
def language_limits(env: ProbeContext) -> None:
    """Do variadic and inline kernels, names that start with _dpacc and thread-locals work?"""
    for part in ("VARIADIC", "INLINE", "RESERVED_NAME", "THREAD_LOCAL"):
        env.attempt(part.lower().replace("_", " "), _try, env, _variant(part), 7)


@probe(KILLS_CONTEXT, builds=2)
def notify_attributes(env: ProbeContext) -> None:
    """Does a notification wake a thread with Generating_Empty_CQE off, or with no attributes?"""
    env.attempt("with it off", _wakes, env, Program(attributes={"Generating_Empty_CQE": False}))
    bare = Program()
    bare._recipe = bare._recipe._replace(attributes={})
    env.attempt("with no blob", _wakes, env, bare)


@probe(builds=1)
def late_app(env: ProbeContext) -> None:
    """Can a context follow a FlexIO process, and a second app be registered while both exist?"""
    env.note("a process", env.process.call("doca_py_sum", 1, 2, 3))
    env.attempt("a context after it", lambda: env.ctx.rpc("doca_py_sum", 1, 2, 3))
    env.attempt("a context of a second app", selftest.rpc, env.device)
    env.attempt("a process of it", lambda: env.device.flexio().call("doca_py_sum", 1, 2, 3))


@probe(KILLS_CONTEXT)
def flexio_version(env: ProbeContext) -> None:
    """Does a context start once flexio_version_set has been given FlexIO's own version?"""
    current = env.driver.constant("FLEXIO_CURRENT_VERSION")
    env.call("flexio_version_set", current)
    env.call("doca_dpa_start", env.bare_context())


@probe(KILLS_CONTEXT)
def duplicate_app(env: ProbeContext) -> None:
    """What does loading a second app of the same name do?"""
    driver, name = env.driver, env.device._load(PROGRAM).app_name
    if env.device.backend == "native":
        # doca_py itself loads a name once, so load a copy of the library directly.
        ctypes.CDLL(shutil.copy(build_library(PROGRAM).path, tempfile.gettempdir()))
    else:
        env.device._load(Program(*SOURCES))
    names = [driver.flexio_app_get_name(app) for app in driver.flexio_app_get_list()]
    env.note("apps of that name", names.count(name))
    env.attempt("an RPC", lambda: env.process.call("doca_py_sum", 1, 2, 3))


@probe()
def log_format(env: ProbeContext) -> None:
    """Do log lines come through a named pipe, in the format from which doca_py reads levels?"""
    env.note("lines", env.printed(lambda: env.ctx.rpc("probe_log_levels"), 4))

    path, dpa = Path(tempfile.gettempdir(), "log"), env.bare_context()
    env.driver.doca_dpa_log_file_set_path(dpa, str(path))
    env.driver.doca_dpa_start(dpa)
    env.driver.doca_dpa_rpc(dpa, env.function("probe_log_levels"))
    env.pause()
    env.driver.doca_dpa_destroy(dpa)
    env.remark(f"as written to a file: {path.read_bytes()!r}")


@probe(builds=1)
def trace_buffer(env: ProbeContext) -> None:
    """Do traces appear before a flush, when many are made, and at close?"""
    ctx, lines = env.device.context(_variant("TRACE")), env.listen()

    def appear(step: Callable[[], object]) -> bool:
        lines.clear()
        step()
        env.pause(1)
        env.remark(f"{len(lines)} lines, from {lines[:1]}")
        return bool(lines)

    env.note("one, unflushed", appear(lambda: ctx.rpc("probe_try", 1, 0)))
    env.note("at a flush", appear(lambda: ctx.rpc("probe_try", 0, 1)))
    env.note("1500, unflushed", appear(lambda: ctx.rpc("probe_try", 1500, 0)))
    env.note("the rest, at close", appear(ctx.close))


@probe(builds=1)
def element_getters(env: ProbeContext) -> None:
    """What do the getters of DOCA 3.3 and later give for the element of a copy?"""
    ctx = env.device.context(_variant("ELEMENT_GETTERS", 1, *SOURCES))
    copier, out = Copier(env, ctx=ctx), ctx.to_device(bytes(48))
    names = "timestamp", "qpn", "swqe_opcode", "error_syndrome", "vendor_error_syndrome"
    for _ in range(2):
        copier.copy_line()
        env.eventually(lambda: ctx.rpc("probe_try", copier.completion, out))
        *fields, counter = out.read(np.uint64).tolist()
        env.remark(f"at {env.device.clock():.3f} s: {dict(zip(names, fields, strict=True))}")
        env.pause()
    env.note("not zero", [name for name, field in zip(names, fields, strict=True) if field])
    env.note("the second wqe_counter", counter)


def _log(env: ProbeContext, format_string: bytes, count: int) -> list[str]:
    text = env.ctx.to_device(format_string + b"\n\0")
    return env.printed(lambda: env.ctx.rpc("probe_log_lines", text, count), count)


@probe()
def log_volume(env: ProbeContext) -> None:
    """Are lines dropped when one RPC prints 2000 of them?"""
    lines = _log(env, b"line %u".ljust(64, b"."), 2000)
    env.note("all arrive", len(lines) == 2000)
    env.remark(f"{len(lines)} lines arrived")


@probe(KILLS_CONTEXT)
def log_odd_format(env: ProbeContext) -> None:
    """What is printed for an unknown conversion, and for floating point?"""
    for conversion in ("%y", "%f"):
        env.attempt(conversion, _log, env, f"[{conversion}]".encode(), 1)


@probe(KILLS_CONTEXT)
def flexio_print(env: ProbeContext) -> None:
    """How does a line from flexio_dev_print arrive, from a process and from a DOCA context?"""
    env.attempt("from a process", env.printed, lambda: env.process.call("probe_flexio_print"), 1)
    env.attempt("from a context", env.printed, lambda: env.ctx.rpc("probe_flexio_print"), 1)
