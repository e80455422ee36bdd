"""Kernel launches, and the pooled events that tell when each has ended."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from doca_py._core import arguments
from doca_py._core.future import DeviceFuture
from doca_py._dpa.sync_event import SyncEvent
from doca_py._driver.interrupts import InterruptsHeld
from doca_py._errors import ArgumentTypeError, ArgumentValueError, ClosedError, DocaError, Error

if TYPE_CHECKING:
    from doca_py._dpa.context import Context
    from doca_py._driver.interface import Handle

MAX_WAIT_THRESHOLD = 254

EventValue = tuple[SyncEvent, int]


@dataclass(slots=True)
class Launch:
    """A launch whose arguments have been checked."""

    name: str
    function: Handle
    values: tuple[int | bytes, ...]
    threads: int
    wait: EventValue | None = None
    signal: EventValue | None = None
    signal_op: str = "set"


@dataclass(slots=True)
class PendingLaunch:
    launch: Launch
    ended: SyncEvent
    serial: int
    gate: SyncEvent | None
    future: DeviceFuture[None]
    began: float | None
    """Only noted during a trace."""


class Launcher:
    """The launches of one context.

    Launches may end in any order, so each has a completion event to itself. Making one is
    reported to take 20 ms on a card, so they are reused.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._pending: dict[int, PendingLaunch] = {}
        self._spare_events: list[SyncEvent] = []
        self._spare_gates: list[SyncEvent] = []
        self._serial = 0
        self._pins = threading.Lock()

    def check(
        self,
        name: str,
        args: tuple[Any, ...],
        threads: int,
        wait: EventValue | None = None,
        signal: EventValue | None = None,
        signal_op: str = "set",
    ) -> Launch:
        context = self._context
        context._check_usable()
        signature, function = context._kernel(name, "global", "launch()")
        return Launch(
            name,
            function,
            signature.check(args),
            arguments.integer(threads, "threads", 1, context._limits.max_threads_per_launch),
            None if wait is None else self._event_value(wait, "wait", MAX_WAIT_THRESHOLD),
            None if signal is None else self._event_value(signal, "signal", arguments.UINT64_MAX),
            arguments.one_of(signal_op, ("set", "add"), "signal_op"),
        )

    def start(self, launch: Launch) -> DeviceFuture[None]:
        context = self._context
        future: DeviceFuture[None] = DeviceFuture(context, f"the launch of {launch.name}")
        began = context._runtime.clock() if context._runtime.tracer else None
        with context._calling():
            self._serial += 1
            ended = self._take(self._spare_events, "cpu")
            gate = None
            try:
                if launch.signal and context._has_bundled_kernels():
                    gate = self._start_with_relay(launch, launch.signal, ended)
                else:
                    self._submit(launch, ended, self._serial)
            except DocaError:
                self._spare_events.append(ended)
                raise
            if launch.wait or launch.signal:
                self._pin(launch, 1)
            self._pending[self._serial] = PendingLaunch(
                launch, ended, self._serial, gate, future, began
            )
            context._runtime.watch(self.poll)
        return future

    @property
    def stocked(self) -> bool:
        return bool(self._spare_events)

    def stock(self) -> None:
        """Make the event that `try_start` needs. This may block."""
        if not self._spare_events:
            self._spare_events.append(SyncEvent(self._context, "dpa", "cpu"))

    def try_start(self, launch: Launch) -> DeviceFuture[None] | None:
        """For pollers: start a launch, unless that would mean waiting or making an event."""
        return self._context._fair_lock.for_poller(
            lambda: self.start(launch) if self.stocked else None
        )

    def poll(self) -> bool:
        """Settle the futures of launches that have ended, and tell whether any are left."""
        for pending in list(self._pending.values()):
            try:
                if pending.ended._read() == pending.serial:
                    with InterruptsHeld():
                        self._finish(pending)
            except Error as error:
                self._fail(pending, error)
        if self._pending and self._context._is_dead():
            self._fail_all(self._context._fault)
        return bool(self._pending)

    def abandon(self) -> None:
        if self.poll():
            self._fail_all(lambda: ClosedError("the Context was closed before the launch ended"))

    def _event_value(self, pair: object, what: str, highest: int) -> EventValue:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise ArgumentTypeError(f"{what} must be a pair, as in {what}=(event, 1)")
        event = arguments.instance(pair[0], SyncEvent, f"the event of {what}=")
        if event._owner._base is not self._context._base:
            raise ArgumentValueError(f"the event of {what}= belongs to another Context")
        event._device_value()
        return event, arguments.integer(pair[1], f"the value of {what}=", 0, highest)

    def _take(self, spares: list[SyncEvent], subscriber: str) -> SyncEvent:
        return spares.pop() if spares else SyncEvent(self._context, "dpa", subscriber)

    def _submit(self, launch: Launch, ended: SyncEvent, value: int) -> None:
        awaited, threshold = launch.wait or (None, 0)
        with ended._counter_lock, (awaited or ended)._counter_lock:
            self._context._driver.doca_dpa_kernel_launch_update_set(
                self._context._raw,
                awaited and awaited.raw,
                threshold,
                ended._raw,
                value,
                launch.threads,
                launch.function,
                *launch.values,
            )

    def _start_with_relay(self, launch: Launch, signal: EventValue, ended: SyncEvent) -> SyncEvent:
        # DOCA gives a launch one completion event, and the user's cannot tell when this launch
        # has ended. So a bundled kernel follows it and signals, with no trip through the host.
        gate = self._take(self._spare_gates, "dpa")
        relay_args = (self._context, gate, *signal, launch.signal_op == "add")
        relay = self.check("doca_py_relay_signal", relay_args, 1, (gate, 1))
        self._submit(launch, gate, 1)
        self._submit(relay, ended, self._serial)
        return gate

    def _pin(self, launch: Launch, change: int) -> None:
        with self._pins:
            for event, _ in filter(None, (launch.wait, launch.signal)):
                event._launches_waiting += change

    def _finish(self, pending: PendingLaunch) -> None:
        if self._pending.pop(pending.serial, None) is None:
            return
        self._spare_events.append(pending.ended)
        failure = None
        if pending.gate:
            self._spare_gates.append(pending.gate)
        elif pending.launch.signal:
            event, value = pending.launch.signal
            try:
                event._update(pending.launch.signal_op, value)
            except Error as error:
                failure = error
        self._settle(pending, failure)

    def _fail(self, pending: PendingLaunch, error: Error) -> None:
        if self._pending.pop(pending.serial, None) is not None:
            self._settle(pending, error)

    def _settle(self, pending: PendingLaunch, error: Error | None) -> None:
        launch, runtime = pending.launch, self._context._runtime
        if launch.wait or launch.signal:
            self._pin(launch, -1)
        if pending.began is not None and (tracer := runtime.tracer):
            span = (pending.began, runtime.clock())
            tracer.span("host", "launches", launch.name, *span, threads=launch.threads)
        pending.future._settle(None, error)

    def _fail_all(self, make_error: Callable[[], Error]) -> None:
        for pending in list(self._pending.values()):
            self._fail(pending, make_error())
