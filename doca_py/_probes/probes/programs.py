"""What dpacc builds, how apps are registered, and how device code prints."""

from __future__ import annotations

import ctypes
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from doca_py._probes import selftest
from doca_py._probes.lab import KERNELS, KILLS_CONTEXT, PROGRAM, SOURCES, Lab, probe
from doca_py._probes.puppets import Copier
from doca_py._program.dpacc.build import build_library
from doca_py._program.program import Program

_BUILD = 60
"""Seconds that a probe gains for each program of its own."""


def _variant(part: str, value: int = 1, *beside: Path) -> Program:
    return Program(KERNELS / "language.c", *beside, defines={f"PROBE_{part}": value})


def _try(lab: Lab, program: Program, *args: object) -> int:
    with lab.device.context(program) as ctx:
        return ctx.rpc("probe_try", *args)


def _wakes(lab: Lab, program: Program) -> bool:
    ctx = lab.device.context(program)
    woken = ctx.sync_event()
    thread = ctx.thread("doca_py_count_wake", woken)
    thread.run()
    thread.notify()
    lab.pause(1)
    return woken.value == 1


@probe(KILLS_CONTEXT, extra_seconds=5 * _BUILD)
def argument_limits(lab: Lab) -> None:
    """How many arguments can an RPC take, and how large can one be?"""
    lab.attempt("12 integers", _try, lab, _variant("MANY_ARGUMENTS"), *range(12))
    for words in (16, 32, 128, 512):
        program, argument = _variant("ARGUMENT_WORDS", words), {"words": list(range(1, words + 1))}
        if not lab.attempt(f"{8 * words} bytes", _try, lab, program, argument):
            break


@probe()
def argument_packing(lab: Lab) -> None:
    """To how many bytes are arguments of 1, 2, 4, 1 and 8 bytes packed?"""
    app, kernel = lab.device._load(PROGRAM).app, lab.function("probe_padded")
    lab.attempt("bytes", lambda: lab.driver.flexio_func_get_register_info(app, kernel)[3])
    lab.note("their sum", lab.ctx.rpc("probe_padded", 1, 20, 300, 4, 2**40))


@probe(KILLS_CONTEXT, extra_seconds=2 * _BUILD)
def floating_point(lab: Lab) -> None:
    """Does a kernel build with a double as its argument, and does arithmetic on doubles work?"""
    lab.attempt("an argument", lab.device.context, _variant("FLOAT_ARGUMENT"))
    lab.attempt("4 times 1.5", _try, lab, _variant("FLOAT_ARITHMETIC"), 4)


@probe(KILLS_CONTEXT, extra_seconds=4 * _BUILD)
def language_limits(lab: Lab) -> None:
    """Do variadic and inline kernels, names that start with _dpacc and thread-locals work?"""
    for part in ("VARIADIC", "INLINE", "RESERVED_NAME", "THREAD_LOCAL"):
        lab.attempt(part.lower().replace("_", " "), _try, lab, _variant(part), 7)


@probe(KILLS_CONTEXT, extra_seconds=2 * _BUILD)
def notify_attributes(lab: Lab) -> None:
    """Does a notification wake a thread with Generating_Empty_CQE off, or with no attributes?"""
    lab.attempt("with it off", _wakes, lab, Program(attributes={"Generating_Empty_CQE": False}))
    bare = Program()
    bare._recipe = bare._recipe._replace(attributes={})
    lab.attempt("with no blob", _wakes, lab, bare)


@probe(extra_seconds=_BUILD)
def late_app(lab: Lab) -> None:
    """Can a context follow a FlexIO process, and a second app be registered while both exist?"""
    lab.note("a process", lab.process.call("doca_py_sum", 1, 2, 3))
    lab.attempt("a context after it", lambda: lab.ctx.rpc("doca_py_sum", 1, 2, 3))
    lab.attempt("a context of a second app", selftest.rpc, lab.device)
    lab.attempt("a process of it", lambda: lab.device.flexio().call("doca_py_sum", 1, 2, 3))


@probe(KILLS_CONTEXT)
def duplicate_app(lab: Lab) -> None:
    """What does loading a second app of the same name do?"""
    driver, name = lab.driver, lab.device._load(PROGRAM).app_name
    if lab.device.backend == "native":
        # doca_py itself loads a name once, so this goes round it.
        ctypes.CDLL(shutil.copy(build_library(PROGRAM).path, tempfile.gettempdir()))
    else:
        lab.device._load(Program(*SOURCES))
    names = [driver.flexio_app_get_name(app) for app in driver.flexio_app_get_list()]
    lab.note("apps of that name", names.count(name))
    lab.attempt("an RPC", lambda: lab.process.call("doca_py_sum", 1, 2, 3))


@probe()
def log_format(lab: Lab) -> None:
    """Do log lines come through a named pipe, in the format from which doca_py reads levels?"""
    lines = lab.listen()
    lab.ctx.rpc("probe_log_levels")
    lab.wait_for_lines(lines, 4)
    lab.note("lines", list(lines))
    path, dpa = Path(tempfile.gettempdir(), "log"), lab.bare_context()
    lab.driver.doca_dpa_log_file_set_path(dpa, str(path))
    lab.driver.doca_dpa_start(dpa)
    lab.driver.doca_dpa_rpc(dpa, lab.function("probe_log_levels"))
    lab.pause()
    lab.driver.doca_dpa_destroy(dpa)
    lab.remark(f"as written to a file: {path.read_bytes()!r}")


@probe(extra_seconds=_BUILD)
def trace_buffer(lab: Lab) -> None:
    """Do traces appear before a flush, when many are made, and at close?"""
    ctx, lines = lab.device.context(_variant("TRACE")), lab.listen()

    def appear(step: Callable[[], object]) -> bool:
        lines.clear()
        step()
        lab.pause(1)
        lab.remark(f"{len(lines)} lines, from {lines[:1]}")
        return bool(lines)

    lab.note("one, unflushed", appear(lambda: ctx.rpc("probe_try", 1, 0)))
    lab.note("at a flush", appear(lambda: ctx.rpc("probe_try", 0, 1)))
    lab.note("1500, unflushed", appear(lambda: ctx.rpc("probe_try", 1500, 0)))
    lab.note("the rest, at close", appear(ctx.close))


@probe(extra_seconds=_BUILD)
def element_getters(lab: Lab) -> None:
    """What do the getters of DOCA 3.3 and later give for the element of a copy?"""
    ctx = lab.device.context(_variant("ELEMENT_GETTERS", 1, *SOURCES))
    copier, out = Copier(lab, ctx=ctx), ctx.to_device(bytes(48))
    names = "timestamp", "qpn", "swqe_opcode", "error_syndrome", "vendor_error_syndrome"
    for _ in range(2):
        copier.copy_line()
        lab.eventually(lambda: ctx.rpc("probe_try", copier.completion, out))
        *fields, counter = out.read(np.uint64).tolist()
        lab.remark(f"at {lab.device.clock():.3f} s: {dict(zip(names, fields, strict=True))}")
        lab.pause()
    lab.note("not zero", [name for name, field in zip(names, fields, strict=True) if field])
    lab.note("the second wqe_counter", counter)


def _log(lab: Lab, format_string: bytes, count: int) -> list[str]:
    lines = lab.listen()
    lab.ctx.rpc("probe_log_lines", lab.ctx.to_device(format_string + b"\n\0"), count)
    lab.wait_for_lines(lines, count)
    return list(lines)


@probe()
def log_volume(lab: Lab) -> None:
    """Are lines dropped when one RPC prints 2000 of them?"""
    lines = _log(lab, b"line %u".ljust(64, b"."), 2000)
    lab.note("all arrive", len(lines) == 2000)
    lab.remark(f"{len(lines)} lines arrived")


@probe(KILLS_CONTEXT)
def log_odd_format(lab: Lab) -> None:
    """What is printed for an unknown conversion, and for floating point?"""
    for conversion in ("%y", "%f"):
        lab.attempt(conversion, _log, lab, f"[{conversion}]".encode(), 1)


@probe(KILLS_CONTEXT)
def flexio_print(lab: Lab) -> None:
    """How does a line from flexio_dev_print arrive, from a process and from a DOCA context?"""

    def printed(owner: str) -> list[str]:
        lines = lab.listen()
        (lab.process.call if owner == "a process" else lab.ctx.rpc)("probe_flexio_print")
        lab.wait_for_lines(lines, 1)
        return list(lines)

    for owner in ("a process", "a context"):
        lab.attempt(f"from {owner}", printed, owner)
