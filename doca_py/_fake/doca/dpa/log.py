"""DOCA's device logs and traces."""

from __future__ import annotations

import logging

from doca_py._driver.constants import CONSTANTS, family
from doca_py._fake.abi.device_calls import device_call, pointer, uint32, uint64
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import StatusError, require
from doca_py._fake.cpu.isa.abi import Varargs
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.output import LogFile, Sink
from doca_py._fake.report.rule import Fault

_LEVELS = {
    CONSTANTS[f"DOCA_DPA_DEV_LOG_LEVEL_{name}"]: (getattr(logging, name), tag)
    for name, tag in {"ERROR": "ERR", "WARNING": "WRN", "INFO": "INF", "DEBUG": "DBG"}.items()
}
_LEVELS[20] = logging.CRITICAL, "CRT"  # dropped in DOCA 2.10, and still in some kernels
_TRACE_BUFFER = 1024  # entries; a card's size is not known
_LOG_LEVELS = family("DOCA_DPA_DEV_LOG_LEVEL_").values()


class LogCalls(HostCalls):
    doca_dpa_get_log_level = Context.getter("base.log_level")

    def doca_dpa_set_log_level(self, context: Context, log_level: int) -> None:
        require(context.base is context, "NOT_PERMITTED", f"{context} is an extension")
        context.require_not_started()
        require(log_level in _LOG_LEVELS, "INVALID_VALUE", f"{log_level} is not a log level")
        context.log_level = log_level

    def doca_dpa_log_file_set_path(self, dpa: Context, file_path: str | None) -> None:
        self._set_path(dpa, "log", file_path)

    def doca_dpa_log_file_get_path(self, dpa: Context) -> str:
        return dpa.base.paths["log"]

    def doca_dpa_trace_file_set_path(self, dpa: Context, file_path: str | None) -> None:
        self._set_path(dpa, "trace", file_path)

    def doca_dpa_trace_file_get_path(self, dpa: Context) -> str:
        return dpa.base.paths["trace"]

    def _set_path(self, context: Context, which: str, path: str | None) -> None:
        context.require_not_started()
        if path is None:
            raise StatusError("INVALID_VALUE", "the path is NULL")
        try:
            context.outputs[which] = self._runtime.sinks.get(path) or LogFile(path)
        except (OSError, ValueError) as error:
            raise StatusError("OPERATING_SYSTEM", f"cannot open {path!r}: {error}") from None
        context.paths[which] = path


def _context(caller: Activation) -> Context:
    if not isinstance(context := caller.process.owner, Context):
        hint = "print with flexio_dev_print, or run the kernel in a DOCA context"
        raise Fault("not-modelled", "a FlexIO process has no DOCA log or trace", hint=hint)
    return context


@device_call
def doca_dpa_dev_log(caller: Activation, level: uint32, template: pointer, values: Varargs) -> None:
    # Every context needs this module's host calls, and few kernels log.
    from doca_py._fake.doca.dpa.thread import DpaThread
    from doca_py._fake.libc.printf import render

    context, thread = _context(caller), caller.owner
    shown = level in _LEVELS and level <= context.log_level
    if isinstance(thread, DpaThread):
        thread.logged |= shown
        thread.suppressed = thread.suppressed or (None if shown else caller.site())
    if not shown:
        caller.no_effect()
        return
    python_level, tag = _LEVELS[level]
    text = render(caller, template, values).decode(errors="replace").removesuffix("\n")
    output = context.outputs["log"]
    prefix = "" if isinstance(output, Sink) else f"[DOCA][DPA DEVICE][{tag}] "
    caller.print(output, f"{prefix}{text}\n", python_level)


@device_call
def doca_dpa_dev_trace(
    caller: Activation, a: uint64, b: uint64, c: uint64, d: uint64, e: uint64
) -> None:
    context = _context(caller)
    context.traces.append(f"trace: {a:#x} {b:#x} {c:#x} {d:#x} {e:#x}\n")
    if len(context.traces) >= _TRACE_BUFFER:
        doca_dpa_dev_trace_flush(caller)


@device_call
def doca_dpa_dev_trace_flush(caller: Activation) -> None:
    context = _context(caller)
    if context.traces:
        caller.print(context.outputs["trace"], "".join(context.traces))
        context.traces.clear()
