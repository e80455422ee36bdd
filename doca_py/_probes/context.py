"""The `probe` decorator, and the context that each probe is given."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import doca_py as dp
from doca_py._driver.interface import Driver, Handle
from doca_py._probes.isolation import Send
from doca_py._runtime.interface import DEVICE_LOGGER

T = TypeVar("T")

KERNELS = Path(__file__).with_name("kernels")
SOURCES = [KERNELS / f"{name}.c" for name in ("threads", "memory", "windows")]
PROGRAM = dp.Program(*SOURCES)
"""The kernels that every topic may use."""

SAFE, KILLS_CONTEXT, WEDGES_CARD = RISKS = ("safe", "kills-context", "wedges-card")

WAIT_TIMEOUT = 8.0
"""Seconds to wait for what should happen."""
_SETTLE_TIME = 0.25
"""Seconds to wait before concluding that something does not happen."""
_BUILD_TIMEOUT = 60
"""Seconds to allow for each program that a probe builds."""

_FAILURES: dict[type[dp.Error], str] = {
    dp.KernelFault: "kernel fault",
    dp.WaitTimeout: "no answer",
    dp.BuildError: "does not build",
    dp.UnknownNameError: "no such kernel",
    dp.BackendError: "not available",
}

Experiment = Callable[["ProbeContext"], None]
_Decorator = Callable[[Experiment], Experiment]


class Probe(NamedTuple):
    name: str
    question: str
    risk: str
    run: Experiment
    extra_seconds: float
    """Added to the time limit, for a probe that builds programs or has to run long."""
    program: dp.Program
    needs_wire: bool = False
    """It sends frames, so a card runs it only if the user has named an interface."""


REGISTRY: dict[str, Probe] = {}


@cache
def _topic_program(module: Path) -> dp.Program:
    """A topic's own C file is built only for its probes, so its errors fail no other topic."""
    own = module.with_suffix(".c")
    return dp.Program(*SOURCES, own) if own.exists() else PROGRAM


def probe(
    risk: str = SAFE, *, builds: int = 0, extra_seconds: float = 0, needs_wire: bool = False
) -> _Decorator:
    """Register an experiment under its function's name. Its docstring is the question."""

    def register(run: Experiment) -> Experiment:
        name, question = run.__name__.replace("_", "-"), " ".join((run.__doc__ or "").split())
        program = _topic_program(Path(run.__code__.co_filename))
        seconds = extra_seconds + _BUILD_TIMEOUT * (builds + (program is not PROGRAM))
        REGISTRY[name] = Probe(name, question, risk, run, seconds, program, needs_wire)
        return run

    return register


@dataclass
class ProbeContext:
    """One probe's device and results. Each fact is sent at once, so that it survives a crash."""

    device: dp.Device
    program: dp.Program
    send: Send
    rdma_device: str | None
    interface: str | None

    @property
    def driver(self) -> Driver:
        return self.device.driver

    @cached_property
    def ctx(self) -> dp.Context:
        return self.device.context(self.program)

    @cached_property
    def rdma_ctx(self) -> dp.Context:
        """The context for RDMA objects: `ctx`, or its extension to the `--rdma-device`."""
        return self.ctx.extend(self.rdma_device) if self.rdma_device else self.ctx

    @cached_property
    def process(self) -> dp.Process:
        return self.device.flexio(self.program)

    @cached_property
    def wire(self) -> dp.Wire:
        return self.device.wire(self.interface)

    def note(self, name: str, value: object) -> None:
        """Record a fact to compare with the fake's. It must not depend on addresses or speed."""
        self.send("fact", [name, value])

    def remark(self, text: str) -> None:
        """Record something for the report that is not compared."""
        self.send("remark", text)

    def attempt(self, name: str, function: Callable[..., object], *args: Any) -> bool:
        """Note what a call returns or how it fails, and tell whether it succeeded."""
        try:
            result = function(*args)
        except dp.Error as error:
            self.note(name, _failure(error))
            self.remark(f"{name}: {error}")
            return False
        self.note(name, result if isinstance(result, (int, str, list)) else "ok")
        return True

    def succeeds(self, name: str, function: Callable[..., object], *args: Any) -> bool:
        """As `attempt`, for a call whose result is an address or is otherwise not comparable."""

        def call() -> None:
            function(*args)

        return self.attempt(name, call)

    def call(self, name: str, *args: Any) -> bool:
        """As `succeeds`, for the driver's function of that name."""
        return self.succeeds(name, getattr(self.driver, name), *args)

    def note_largest(self, name: str, sizes: list[int], make: Callable[[int], object]) -> None:
        """Note the last of the rising `sizes` that `make` accepts."""
        largest = 0
        try:
            for size in sizes:
                make(size)
                largest = size
        except dp.DocaError as error:
            self.remark(f"{name}: {error}")
        self.note(name, f"{largest} or more" if largest == sizes[-1] else largest)

    def pause(self, seconds: float = _SETTLE_TIME) -> None:
        """Let the device run. Raises KernelFault if it dies."""
        with suppress(dp.WaitTimeout):
            self.device.wait_until(lambda: False, timeout=seconds)

    def eventually(self, predicate: Callable[[], T]) -> T:
        """Call `predicate` until its result is true or `WAIT_TIMEOUT` ends, and return that."""
        for halvings in range(12, 0, -1):
            if result := predicate():
                return result
            self.pause(WAIT_TIMEOUT / 2**halvings)
        return predicate()

    def collect(
        self, take: Callable[[], T | None], at_least: int, *, settle: bool = True
    ) -> list[T]:
        """What `take` gets from a queue. With `settle`, also waits briefly for late entries."""
        found: list[T] = []

        def drain() -> bool:
            # Bounded, since a queue that has overflowed may never read as empty.
            while len(found) < 256 and (entry := take()):
                found.append(entry)
            return len(found) >= at_least

        self.eventually(drain)
        if settle:
            self.pause()
            drain()
        return found

    def bare_context(self, *, app: bool = True, started: bool = False) -> Handle:
        """A raw `doca_dpa`, for calls in an order that `Context` would refuse."""
        dpa = self.driver.doca_dpa_create(self.device.raw)
        if app:
            self.driver.doca_dpa_set_app(dpa, self.device._load(self.program).app)
        if started:
            self.driver.doca_dpa_start(dpa)
        return dpa

    def function(self, name: str) -> Handle:
        return self.device._load(self.program).function(name)

    def listen(self) -> list[str]:
        """A list that gains each line of the device's log."""
        logger, listener = logging.getLogger(DEVICE_LOGGER), _Listener()
        logger.setLevel(logging.DEBUG)
        logger.addHandler(listener)
        return listener.lines

    def printed(self, step: Callable[[], object], count: int) -> list[str]:
        """The lines that `step` prints: `count` of them, or as many as come."""
        lines, seen = self.listen(), 0
        step()
        self.eventually(lambda: lines)
        while seen < len(lines) < count:  # a host thread delivers them late
            seen = len(lines)
            time.sleep(4 * _SETTLE_TIME)
        return list(lines)


class _Listener(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(f"{record.levelname} {record.getMessage()}")


def _failure(error: dp.Error) -> str:
    if isinstance(error, dp.DocaError):
        return error.name
    return _FAILURES.get(type(error), type(error).__name__)
