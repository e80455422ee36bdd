"""Failures on demand, for testing a program's error paths."""

from __future__ import annotations

import errno
import itertools
import math
from collections.abc import Callable
from typing import Any

from doca_py import _arguments as arguments
from doca_py._driver.constants import CONSTANTS
from doca_py._driver.intercept import function_names, intercept
from doca_py._driver.status import doca_error
from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._fake.hw.card import Card, FrameFault, InjectedFaults, TransferFault
from doca_py._fake.report.rule import Fault
from doca_py._fake.sim.lock import LOCK

_USUAL_STATUS = {
    "doca": "DOCA_ERROR_DRIVER",
    "flexio": "FLEXIO_STATUS_FAILED",
    "ibv": "ENOMEM",
    "mlx5dv": "ENOMEM",
}


class Faults:
    """What `device.faults` gives. `nth` counts from 1 and from now; None means every time."""

    def __init__(self, card: Card, driver: object) -> None:
        self._card = card
        self._driver = driver
        self._removals: list[Callable[[], None]] = []
        self._transfers: list[tuple[Callable[[], bool], dict[str, Any]]] = []
        self._frames: list[tuple[str, Callable[[], bool], FrameFault]] = []

    def __repr__(self) -> str:
        return f"<Faults: {len(self._removals)} for calls, {len(self._transfers)} for copies>"

    def fail_call(self, name: str, status: str | None = None, *, nth: int | None = 1) -> None:
        """Make a driver function raise DocaError, without its having any effect.

        `status` is a name such as "DOCA_ERROR_NO_MEMORY", "FLEXIO_STATUS_FAILED" or "ENOMEM".
        """
        if name not in function_names(self._driver):
            raise ArgumentValueError(f"the driver has no function {name!r}")
        status = _status(name, status)
        is_due = _schedule(nth)

        def around(function: str, call: Callable[..., Any], *args: Any) -> Any:
            if is_due():
                raise doca_error(function, status, "it was told to, by device.faults")
            return call(*args)

        self._removals.append(intercept(self._driver, around, [name]))

    def delay_copy(self, seconds: float, *, nth: int | None = 1) -> None:
        """Make a copy or an RDMA transfer that a kernel posts take longer, in device time."""
        self._on_transfer(nth, delay=_seconds(seconds))

    def drop_copy(self, *, nth: int | None = 1, report: bool = False) -> None:
        """Make such a transfer move nothing. Its completion comes only if `report` is true."""
        self._on_transfer(nth, dropped=True, reported=bool(report))

    def drop_frame(self, *, nth: int | None = 1, direction: str = "in") -> None:
        """Lose a frame on the wire: one that goes "in" to the card, or one that comes "out"."""
        self._on_frame(direction, nth, FrameFault(dropped=True))

    def delay_frame(self, seconds: float, *, nth: int | None = 1, direction: str = "in") -> None:
        """Hold a frame up on the wire, in device time. Later frames overtake it."""
        self._on_frame(direction, nth, FrameFault(delay=_seconds(seconds)))

    def corrupt_frame(
        self, offset: int = -1, bits: int = 0xFF, *, nth: int | None = 1, direction: str = "in"
    ) -> None:
        """Invert `bits` in one byte of a frame, in a way that Ethernet's own check misses.

        A negative `offset` counts from the end. A frame that has no such byte is left alone, with
        the warning `frame-not-corrupted`.
        """
        flip = arguments.integer(offset, "offset"), arguments.integer(bits, "bits", 1, 0xFF)
        self._on_frame(direction, nth, FrameFault(flips=(flip,)))

    def exhaust_heap(self) -> None:
        """Make every heap allocation fail, until `clear`."""
        self._card.injected.heap_exhausted = True

    def kill(self) -> None:
        """Put every context and process that exists into the fatal state."""
        with LOCK:
            for process in list(self._card.processes):
                process.fail(Fault("device-killed", "device.faults.kill() was called"))

    def clear(self) -> None:
        """Withdraw the faults that are still to come."""
        with LOCK:
            while self._removals:
                self._removals.pop()()
            self._transfers.clear()
            self._frames.clear()
            self._card.injected = InjectedFaults()

    def _on_transfer(self, nth: int | None, **changes: Any) -> None:
        self._transfers.append((_schedule(nth), changes))
        self._card.injected.next_transfer = self._next_transfer

    def _next_transfer(self) -> TransferFault:
        fault = TransferFault()
        for is_due, changes in self._transfers:
            if is_due():
                fault = fault._replace(**changes)
        return fault

    def _on_frame(self, direction: str, nth: int | None, fault: FrameFault) -> None:
        arguments.one_of(direction, ("in", "out"), "direction")
        self._frames.append((direction, _schedule(nth), fault))
        self._card.injected.next_frame = self._next_frame

    def _next_frame(self, direction: str) -> FrameFault:
        due = [fault for way, is_due, fault in self._frames if way == direction and is_due()]
        flips = tuple(flip for fault in due for flip in fault.flips)
        return FrameFault(sum(f.delay for f in due), any(f.dropped for f in due), flips)


def _seconds(seconds: float) -> float:
    if not isinstance(seconds, (int, float)):
        raise ArgumentTypeError(f"seconds must be a number, not {type(seconds).__name__}")
    if not 0 <= seconds < math.inf:
        raise ArgumentValueError(f"seconds must be zero or more, and finite, not {seconds}")
    return seconds


def _schedule(nth: int | None) -> Callable[[], bool]:
    nth = None if nth is None else arguments.integer(nth, "nth", 1)
    count = itertools.count(1)
    return lambda: nth in (next(count), None)


def _status(function: str, status: str | None) -> str:
    family = function.partition("_")[0]
    if status is None:
        return _USUAL_STATUS[family]
    if family in ("ibv", "mlx5dv"):
        known = set(errno.errorcode.values())
    else:
        prefix = "DOCA_ERROR_" if family == "doca" else "FLEXIO_STATUS_"
        known = {name for name in CONSTANTS if name.startswith(prefix) and CONSTANTS[name]}
        status = f"{prefix}{status}" if f"{prefix}{status}" in known else status
    if not isinstance(status, str) or status not in known:
        raise ArgumentValueError(
            f"{function} cannot fail with {status!r}; a status is named like "
            f"{_USUAL_STATUS[family]!r}"
        )
    return status
