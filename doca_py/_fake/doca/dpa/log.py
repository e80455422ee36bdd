"""DOCA's device logs and traces."""

from __future__ import annotations

import logging

from doca_py._driver.constants import CONSTANTS
from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa.abi import int32
from doca_py._fake.doca.dpa.context import Context
from doca_py._fake.doca.dpa.thread import Thread
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.output import Sink
from doca_py._fake.libc.printf import render
from doca_py._fake.report.rule import Fault

_LEVELS = {
    CONSTANTS[f"DOCA_DPA_DEV_LOG_LEVEL_{name}"]: (getattr(logging, name), tag)
    for name, tag in {"ERROR": "ERR", "WARNING": "WRN", "INFO": "INF", "DEBUG": "DBG"}.items()
}
_LEVELS[20] = logging.CRITICAL, "CRT"  # dropped in DOCA 2.10, and still in some kernels
_TRACE_BUFFER = 1024  # entries; a card's size is not known


def _context(activation: Activation) -> Context:
    context = activation.process.context
    if context is None:
        hint = "print with flexio_dev_print, or run the kernel in a DOCA context"
        raise Fault("not-modelled", "a FlexIO process has no DOCA log or trace", hint=hint)
    return context


@device_call()
def doca_dpa_dev_log(hart: Hart) -> None:
    activation: Activation = hart.platform
    context, level, thread = _context(activation), int32(hart.x[10]), activation.host
    shown = level in _LEVELS and level <= context.log_level
    if isinstance(thread, Thread):
        thread.logged |= shown
        thread.suppressed = thread.suppressed or (None if shown else activation.site())
    if not shown:
        hart.looked()
        return
    python_level, tag = _LEVELS[level]
    text = render(hart, 1).decode(errors="replace").removesuffix("\n")
    output = context.outputs["log"]
    prefix = "" if isinstance(output, Sink) else f"[DOCA][DPA DEVICE][{tag}] "
    activation.print(output, f"{prefix}{text}\n", python_level)


@device_call()
def doca_dpa_dev_trace(hart: Hart) -> None:
    context = _context(hart.platform)
    context.traces.append(f"trace: {' '.join(f'{value:#x}' for value in hart.x[10:15])}\n")
    if len(context.traces) >= _TRACE_BUFFER:
        doca_dpa_dev_trace_flush(hart)


@device_call()
def doca_dpa_dev_trace_flush(hart: Hart) -> None:
    context = _context(hart.platform)
    if context.traces:
        hart.platform.print(context.outputs["trace"], "".join(context.traces))
        context.traces.clear()
