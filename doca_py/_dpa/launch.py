"""Kernel launches: holding those that wait, and telling when each has ended."""

from __future__ import annotations

import itertools
import math
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.future import DeviceFuture
from doca_py._dpa.sync_event import SyncEvent, Update
from doca_py._driver.interface import Handle
from doca_py._driver.interrupts import InterruptsHeld
from doca_py._errors import ArgumentTypeError, ArgumentValueError, ClosedError, DocaError, Error

MAX_WAIT_THRESHOLD = 254
_MANY_RUNNING = 256

EventValue = tuple[SyncEvent, int]


class Launch(NamedTuple):
    """A launch whose arguments have been checked."""

    name: str
    function: Handle
    values: tuple[int | bytes, ...]
    threads: int
    wait: EventValue | None
    signal: EventValue | None
    signal_op: Update
    events: list[SyncEvent]
    """Those of `wait` and `signal`, which must outlast the launch."""


@dataclass(slots=True, eq=False)
class PendingLaunch:
    """It is the waiter of one event at a time: first its wait event, and then `ended`."""

    launcher: Launcher
    launch: Launch
    ended: SyncEvent
    """DOCA sets this event to `serial` when the kernel ends."""
    serial: int
    future: DeviceFuture[None]
    began: float | None
    """Only noted during a trace."""
    is_submitted: bool = False

    def __call__(self, error: Error | None) -> None:
        if self.is_submitted:
            self.launcher._finish(self, error)
        else:
            self.launcher._release(self, error)


class Launcher:
    """The launches of one context.

    DOCA never gets a launch's wait event. An unmet one would hold the context's one queue, so that
    no later launch could start and a heap read would return unfilled data. The host holds the
    launch instead. The host also signals, since DOCA takes only one completion event.

    Launches may end in any order, so each has a completion event to itself. Making one is
    reported to take 20 ms on a card, so they are reused.
    """

    def __init__(self, context: dp.Context) -> None:
        self._context = context
        self._pending: dict[PendingLaunch, None] = {}
        """All whose futures are open. Each is held, ready, running or has ended."""
        self._held: dict[PendingLaunch, None] = {}
        self._ready: deque[PendingLaunch] = deque()
        self._ended: deque[PendingLaunch] = deque()
        """Those whose signal takes an RPC, which a worker has yet to make."""
        self._signalling = threading.Lock()
        self._spare_events: list[SyncEvent] = []
        self._serials = itertools.count(1)

    def check(
        self,
        name: str,
        args: tuple[Any, ...],
        threads: int,
        wait: EventValue | None = None,
        signal: EventValue | None = None,
        signal_op: Update = "set",
    ) -> Launch:
        context = self._context
        signature, function = context._kernel(name, "global", "launch()")
        values = signature.check(args)
        threads = arguments.integer(threads, "threads", 1, context._limits.max_threads_per_launch)
        events = []
        if wait is not None:
            wait = self._event_value(wait, "wait", MAX_WAIT_THRESHOLD)
            events.append(wait[0])
        if signal is not None:
            signal = self._event_value(signal, "signal", arguments.UINT64_MAX)
            events.append(signal[0])
        signal_op = arguments.one_of(signal_op, ("set", "add"), "signal_op")
        return Launch(name, function, values, threads, wait, signal, signal_op, events)

    def start(self, launch: Launch) -> DeviceFuture[None]:
        context = self._context
        if not self._spare_events and len(self._pending) - len(self._held) > _MANY_RUNNING:
            context._runtime.catch_up()  # some may have ended, and left their events free
        future: DeviceFuture[None] = DeviceFuture(context, f"the launch of {launch.name}")
        began = context._runtime.clock() if context._runtime.tracer else None
        with context._calling():
            ended = self._spare_events.pop() if self._spare_events else self._new_event()
            pending = PendingLaunch(self, launch, ended, next(self._serials), future, began)
            self._pending[pending] = None
            for event in launch.events:
                event._launches[pending] = None
            try:
                if not (launch.wait and self._hold(pending, *launch.wait)):
                    self._submit(pending)
            except Error as error:
                self._fail_unstarted(pending, error)
                raise
            context._runtime.watch(self.poll)
        return future

    @property
    def stocked(self) -> bool:
        return bool(self._spare_events)

    def stock(self) -> None:
        """Make the event that `try_start` needs. This may block."""
        if not self._spare_events:
            self._spare_events.append(self._new_event())

    def try_start(self, launch: Launch) -> DeviceFuture[None] | None:
        """For pollers: start a launch, unless that would mean waiting or making an event."""
        return self._context._fair_lock.for_poller(
            lambda: self.start(launch) if self.stocked else None
        )

    def poll(self) -> bool:
        """Start what is ready, settle what has ended, and tell whether any launches are left."""
        if self._pending:
            self._context._watcher.poll()
        if self._ready:
            self._start_ready()
        if self._pending and self._context._is_dead():
            self._fail_all(self._context._fault)
        return bool(self._pending)

    def is_busy(self) -> bool:
        """Whether any launch is under way. One that is held may never start, so it is not."""
        return self.poll() and len(self._pending) > len(self._held)

    def abandon(self) -> None:
        if self.poll():
            for pending in self._ended.copy():
                self._settle(pending, None)
            self._fail_all(lambda: ClosedError("the Context was closed before the launch ended"))

    def describe(self) -> list[str]:
        """A line for each held launch, which the device knows nothing of."""
        launches = [pending.launch for pending in list(self._held)]
        return [f"launch of '{each.name}': {_awaited(each)}" for each in launches]

    def _event_value(self, pair: object, what: str, highest: int) -> EventValue:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise ArgumentTypeError(f"{what} must be a pair, as in {what}=(event, 1)")
        event = arguments.instance(pair[0], SyncEvent, f"the event of {what}=")
        if event._owner._base is not self._context._base:
            raise ArgumentValueError(f"the event of {what}= belongs to another Context")
        event._check_on_dpa()
        event._check_open()
        return event, arguments.integer(pair[1], f"the value of {what}=", 0, highest)

    def _new_event(self) -> SyncEvent:
        event = SyncEvent(self._context, "dpa", "cpu")
        event._share()
        return event

    def _hold(self, pending: PendingLaunch, event: SyncEvent, threshold: int) -> bool:
        """Hold the launch until the event reaches the threshold. False if it has already."""
        with event._counter_lock:
            if event._has_reached(threshold):
                return False
            self._held[pending] = None
            pending.future._what += f", which is {_awaited(pending.launch)}"
            event._when_reached(threshold, pending)
        return True

    def _release(self, pending: PendingLaunch, error: Error | None) -> None:
        self._held.pop(pending, None)
        if error is None:
            pending.future._what = f"the launch of {pending.launch.name}"
            self._ready.append(pending)
            self._start_ready()
        else:
            self._fail_unstarted(pending, error)

    def _start_ready(self) -> None:
        lock = self._context._fair_lock
        # A seeded fake polls from inside this thread's blocking calls, as a card never would.
        if not lock.is_mine():
            with InterruptsHeld():
                for pending, error in lock.for_poller(self._submit_ready) or ():
                    self._fail_unstarted(pending, error)

    def _submit_ready(self) -> list[tuple[PendingLaunch, Error]]:
        """Returns the launches that DOCA refused."""
        refused = []
        while self._ready:
            pending = self._ready.popleft()
            try:
                if pending in self._pending:
                    self._submit(pending)
            except DocaError as error:
                refused.append((pending, self._context._explain(error)))
        return refused

    def _submit(self, pending: PendingLaunch) -> None:
        context, launch, ended = self._context, pending.launch, pending.ended
        events = None, 0, ended._raw, pending.serial
        with ended._counter_lock:
            context._driver.doca_dpa_kernel_launch_update_set(
                context._raw, *events, launch.threads, launch.function, *launch.values
            )
            pending.is_submitted = True
            ended._when_reached(pending.serial, pending)

    def _finish(self, pending: PendingLaunch, error: Error | None) -> None:
        signal = pending.launch.signal
        if error is None:
            self._spare_events.append(pending.ended)
        if error is not None or signal is None:
            self._settle(pending, error)
        elif signal[0]._needs_rpc:
            self._ended.append(pending)
            self._spawn_signaller()
        else:
            self._signal(pending)

    def _spawn_signaller(self) -> None:
        if self._ended and self._signalling.acquire(blocking=False):
            self._context._runtime.spawn(self._signal_ended)

    def _signal_ended(self) -> None:
        try:
            while self._ended:
                self._signal(self._ended[0])
                self._ended.popleft()
        finally:
            self._signalling.release()
        self._spawn_signaller()  # for one that came just before the release

    def _signal(self, pending: PendingLaunch) -> None:
        launch, failure = pending.launch, None
        if launch.signal and pending in self._pending:
            event, value = launch.signal
            try:
                event._update(launch.signal_op, value, math.inf)
            except Error as error:
                failure = error
        self._settle(pending, failure)

    def _fail_unstarted(self, pending: PendingLaunch, error: Error) -> None:
        self._spare_events.append(pending.ended)
        self._settle(pending, error)

    def _settle(self, pending: PendingLaunch, error: Error | None) -> None:
        """End the launch's future, unless another thread has."""
        if self._pending.pop(pending, False) is False:
            return
        launch, runtime = pending.launch, self._context._runtime
        self._held.pop(pending, None)
        for event in launch.events:
            event._launches.pop(pending, None)
        if pending.began is not None and (tracer := runtime.tracer):
            span = (pending.began, runtime.clock())
            tracer.span("host", "launches", launch.name, *span, threads=launch.threads)
        pending.future._settle(None, error)

    def _fail_all(self, make_error: Callable[[], Error]) -> None:
        for pending in list(self._pending):
            self._settle(pending, make_error())


def _awaited(launch: Launch) -> str:
    assert launch.wait is not None
    event, threshold = launch.wait
    return f"waiting for a sync event {event._summary()} to reach {threshold}"
