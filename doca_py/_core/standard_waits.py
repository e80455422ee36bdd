"""Makes the standard library's waits poll the runtime, or a seeded fake would never advance.

`concurrent.futures` has no public hook for that. `PollingFuture` relies on its private protocol:
`wait` and `as_completed` lock each future's `_condition`, read its `_state`, append an object to
its `_waiters`, and then block on that object's `event`.
"""

from __future__ import annotations

import _thread
import math
import sys
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar
from weakref import WeakValueDictionary, ref

from doca_py._errors import WaitTimeout
from doca_py._runtime import wall_clock
from doca_py._runtime.wait import PollingWait, backoff

if TYPE_CHECKING:
    import asyncio

    from doca_py._core.future import DeviceFuture
    from doca_py._runtime.interface import Runtime

T = TypeVar("T")


class PollingFuture(Future[T]):
    """The base of `DeviceFuture`, which has its own waits and callbacks."""

    _done_callbacks = ()

    def __init__(self) -> None:
        self._state, self._result, self._exception = "PENDING", None, None
        self._condition = _LockOnly()  # type: ignore[assignment]
        self._waiters = _Waiters(ref(self))  # type: ignore[arg-type]


class _LockOnly(_thread.RLock):  # type: ignore[misc]
    """A future's `_condition`, on which nobody waits.

    A real one is nine objects for the garbage collector to visit, for each launch in flight.
    """

    __slots__ = ()

    def notify_all(self) -> None:
        pass


class _Waiters(list[Any]):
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
        return PollingWait(math.inf if timeout is None else timeout, self._poll).until(self.is_set)

    def _poll(self) -> bool:
        futures = self._futures
        while futures and futures[0]._settled:
            futures.popleft()
        if not futures:
            return False
        error = futures[0]._wait_error()
        if error and not self.is_set() and all(f._settled or f._wait_error() for f in futures):
            raise error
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
        self._awaits: OrderedDict[asyncio.Future[None], float] = OrderedDict()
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
        """Let other tasks run until the future has ended, or the device's timeout has passed."""
        waiter: asyncio.Future[None] = self._loop.create_future()
        self._awaits[waiter] = wall_clock.now() + self._runtime.timeout
        try:
            self._expect(future, lambda: self._resume(waiter))
            await waiter
        finally:
            self._awaits.pop(waiter, None)

    def _expect(self, future: DeviceFuture[Any], action: Callable[[], object]) -> None:
        future._when_settled(lambda: self._due.append(action))
        self._schedule(at_once=True)

    def _resume(self, waiter: asyncio.Future[None]) -> None:
        self._awaits.pop(waiter, None)
        if not waiter.done():
            waiter.set_result(None)

    def _schedule(self, *, at_once: bool) -> None:
        if self._next_tick is not None:
            self._next_tick.cancel()
        if at_once:
            self._active = wall_clock.now()
            self._next_tick = self._loop.call_soon(self._tick)
        else:
            sleep = backoff(wall_clock.now() - self._active)
            self._next_tick = self._loop.call_later(sleep, self._tick)

    def _tick(self) -> None:
        self._next_tick, busy = None, True
        try:
            busy = bool(self._awaits or self._followed) and self._advance()
            while self._due:
                self._due.popleft()()
        except Exception as error:
            # Such as a finding, where warnings are errors.
            waiter = next((waiter for waiter in self._awaits if not waiter.done()), None)
            if waiter is None:
                raise
            waiter.set_exception(error)
        finally:
            if self._awaits or self._followed:
                self._schedule(at_once=busy)

    def _advance(self) -> bool:
        """Let things happen, and tell whether to look again at once."""
        busy = self._runtime.poll() or bool(self._due)
        if self._awaits:
            oldest, deadline = next(iter(self._awaits.items()))
            if wall_clock.now() >= deadline:
                self._resume(oldest)
                return True
        return busy


@contextmanager
def after_waiting(timeout: float) -> Iterator[None]:
    """For a last wait of 0 s, whose error has the findings and the state of the device."""
    try:
        yield
    except WaitTimeout as error:
        text = str(error).replace("after 0 s", f"after {timeout:g} s", 1)
        error.args = (text.replace("(timeout 0 s)", f"(timeout {timeout:g} s)", 1),)
        raise


async def wait_on_loop(
    runtime: Runtime, done: Callable[[], bool], what: str, timeout: float
) -> None:
    """Let other tasks run until `done()`, which is not called again once it has been true."""
    import asyncio

    start = active = now = wall_clock.now()
    while not done():
        if now - start >= timeout:
            with after_waiting(timeout):
                runtime.wait(done, what, 0)
            return
        if runtime.poll():
            active = now
        await asyncio.sleep(0 if active == now else backoff(now - active))
        now = wall_clock.now()
    runtime.wait(lambda: True, what, 0)  # delivers the warnings of what has happened
