"""Polling for waits that the standard library makes, which a seeded fake would never see."""

from __future__ import annotations

import sys
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar
from weakref import WeakValueDictionary

from doca_py._errors import WaitTimeout
from doca_py._runtime.threaded import rest_after

if TYPE_CHECKING:
    import asyncio

    from doca_py._core.future import DeviceFuture
    from doca_py._runtime.interface import Runtime


class Waiters(list[Any]):
    """A future's `_waiters`, to which `concurrent.futures.wait` and `as_completed` add theirs."""

    __slots__ = ("_future",)

    def __init__(self, future: Callable[[], DeviceFuture[Any] | None]) -> None:
        self._future = future

    def append(self, waiter: Any) -> None:
        # The caller holds the lock of each of its futures, so nobody has set the event yet.
        if not isinstance(waiter.event, _PollingEvent):
            waiter.event = _PollingEvent()
        if (future := self._future()) is not None:
            waiter.event.include(future)
        super().append(waiter)


class _PollingEvent(threading.Event):
    def __init__(self) -> None:
        super().__init__()
        self._futures: deque[DeviceFuture[Any]] = deque()
        self._runtimes: dict[Runtime, None] = {}

    def include(self, future: DeviceFuture[Any]) -> None:
        if not future._settled:
            self._futures.append(future)
            self._runtimes[future._owner._runtime] = None

    def wait(self, timeout: float | None = None) -> bool:
        start = time.monotonic()
        while not self.is_set():
            busy = self._poll()
            waited = time.monotonic() - start
            if timeout is not None and waited >= timeout:
                break
            if not busy:
                super().wait(rest_after(waited))
        return self.is_set()

    def _poll(self) -> bool:
        futures = self._futures
        while futures and futures[0]._settled:
            futures.popleft()
        if not futures:
            return False
        obstacle = futures[0]._obstacle()
        if obstacle and not self.is_set() and all(f._settled or f._obstacle() for f in futures):
            raise obstacle
        return sum(runtime.poll() for runtime in self._runtimes) > 0


def running_loop() -> asyncio.AbstractEventLoop | None:
    """This thread's event loop. It does not import asyncio, which takes long."""
    try:
        loop: asyncio.AbstractEventLoop = sys.modules["asyncio"].get_running_loop()
    except (KeyError, AttributeError, RuntimeError):
        return None
    return loop


class LoopPoller:
    """Polls one runtime from one event loop, once for all the futures that are wanted there."""

    # Its next tick keeps a poller alive, and the poller keeps these two ids from being reused.
    _all: ClassVar[WeakValueDictionary[tuple[int, int], LoopPoller]] = WeakValueDictionary()

    def __init__(self, loop: asyncio.AbstractEventLoop, runtime: Runtime) -> None:
        self._loop = loop
        self._runtime = runtime
        self._gates: OrderedDict[asyncio.Future[None], float] = OrderedDict()
        """What each `await` is waiting on, and its deadline. The oldest comes first."""
        self._followed = 0
        self._due: deque[Callable[[], object]] = deque()
        self._next_tick: asyncio.Handle | None = None
        self._active = 0.0

    @classmethod
    def of(cls, loop: asyncio.AbstractEventLoop, runtime: Runtime) -> LoopPoller:
        key = id(loop), id(runtime)
        return cls._all.get(key) or cls._all.setdefault(key, cls(loop, runtime))

    def follow(self, future: DeviceFuture[Any]) -> None:
        """Poll until the future has ended, and see that its callbacks run."""

        def ended() -> None:
            self._followed -= 1
            future._run_callbacks()

        self._followed += 1
        self._expect(future, ended)

    async def until_settled(self, future: DeviceFuture[Any]) -> None:
        """Let other tasks run until the future has ended, or waiting longer is no use."""
        gate: asyncio.Future[None] = self._loop.create_future()
        self._gates[gate] = time.monotonic() + self._runtime.timeout
        try:
            self._expect(future, lambda: self._open(gate))
            await gate
        finally:
            self._gates.pop(gate, None)

    def _expect(self, future: DeviceFuture[Any], action: Callable[[], object]) -> None:
        future._when_settled(lambda: self._due.append(action))
        self._schedule(at_once=True)

    def _open(self, gate: asyncio.Future[None]) -> None:
        self._gates.pop(gate, None)
        if not gate.done():
            gate.set_result(None)

    def _schedule(self, *, at_once: bool) -> None:
        if self._next_tick is not None:
            self._next_tick.cancel()
        if at_once:
            self._active = time.monotonic()
            self._next_tick = self._loop.call_soon(self._tick)
        else:
            rest = rest_after(time.monotonic() - self._active)
            self._next_tick = self._loop.call_later(rest, self._tick)

    def _tick(self) -> None:
        self._next_tick, busy = None, True
        try:
            busy = bool(self._gates or self._followed) and self._advance()
            while self._due:
                self._due.popleft()()
        except Exception as error:
            # Such as a finding, where warnings are errors.
            gate = next((gate for gate in self._gates if not gate.done()), None)
            if gate is None:
                raise
            gate.set_exception(error)
        finally:
            if self._gates or self._followed:
                self._schedule(at_once=busy)

    def _advance(self) -> bool:
        """Let things happen, and tell whether to look again at once."""
        busy = self._runtime.poll() or bool(self._due)
        if not self._gates:
            return busy
        oldest, deadline = next(iter(self._gates.items()))
        left = deadline - time.monotonic()
        if left <= 0:
            self._open(oldest)
        elif busy or not _is_idle(self._loop):
            return busy
        else:
            # The loop can spare its thread, and only a wait can tell that it is in vain.
            try:
                self._runtime.wait(lambda: self._due or not _is_idle(self._loop), "a future", left)
            except WaitTimeout:
                self._open(oldest)
        return True


def _is_idle(loop: Any) -> bool:
    """Whether only another thread could give a loop work. Of an unknown kind, we cannot tell."""
    try:
        return not (
            loop._ready
            or loop._stopping
            or loop._signal_handlers
            or len(loop._selector.get_map()) > 1  # one is how other threads wake it
            or any(not timer.cancelled() for timer in loop._scheduled)
        )
    except AttributeError:
        return False
