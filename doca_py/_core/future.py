"""Futures of device work."""

from __future__ import annotations

import logging
from collections.abc import Callable, Generator
from typing import Any, TypeVar

from doca_py import _arguments as arguments
from doca_py._core.owner import Owner
from doca_py._core.standard_waits import LoopPoller, PollingFuture, after_waiting, running_loop
from doca_py._errors import Error, KernelFault
from doca_py._public import public

T = TypeVar("T")


@public
class DeviceFuture(PollingFuture[T]):
    """A `concurrent.futures.Future` that can also be awaited.

    With no `timeout`, a wait lasts for the device's default. Work that has been handed to the
    device cannot be cancelled.
    """

    def __init__(self, owner: Owner, what: str) -> None:
        super().__init__()
        self._owner = owner
        self._what = what
        self._settled = False
        self._callbacks: list[Callable[[Any], object]] = []
        self._listeners: tuple[Callable[[], object], ...] = ()

    def cancel(self) -> bool:
        """Returns False, since the device has the work."""
        return False

    def running(self) -> bool:
        """Whether the work has yet to end."""
        return not self._settled

    def done(self) -> bool:
        """Whether the work has ended. On a seeded fake, asking lets the device advance."""
        if not self._settled:
            if self._owner._forked:
                raise self._owner._closed_error()
            self._owner._runtime.poll()
        return self._settled

    def result(self, timeout: float | None = None) -> T:
        """Wait for the work to end, and return its result or raise its error."""
        self._wait(timeout)
        if self._exception is not None:  # the base class overlooks an error that is falsy
            raise self._exception
        return self._result  # type: ignore[return-value]

    def exception(self, timeout: float | None = None) -> BaseException | None:
        """Wait for the work to end, and return its error if it failed."""
        self._wait(timeout)
        return super().exception()

    def add_done_callback(self, fn: Callable[[Any], object]) -> None:
        """Call `fn(future)` once the work has ended. It may call the library, and wait."""
        self._callbacks.append(fn)
        if self._settled:
            self._run_callbacks()
        elif loop := running_loop():
            # This is how asyncio.wrap_future waits.
            LoopPoller.of(loop, self._owner._runtime).follow(self)

    def __repr__(self) -> str:
        failure = self._exception
        state = "done" if failure is None else f"failed with {type(failure).__name__}"
        return f"<DeviceFuture of {self._what}: {state if self._settled else 'pending'}>"

    def __await__(self) -> Generator[Any, None, T]:
        return self._awaited().__await__()

    async def _awaited(self) -> T:
        import asyncio

        runtime = self._owner._runtime
        if not self._settled:
            if refusal := self._wait_error():
                raise refusal
            await LoopPoller.of(asyncio.get_running_loop(), runtime).until_settled(self)
        with after_waiting(runtime.timeout):
            self._wait(0)
        return self.result()

    def _wait_error(self) -> Error | None:
        """The error to raise at once, if a wait on this thread could never end."""
        return self._owner._closed_error() if self._owner._forked else None

    def _when_settled(self, listener: Callable[[], object]) -> None:
        """The listener runs wherever the future ends, so it must not block."""
        with self._condition:
            if self._settled:
                listener()
            else:
                self._listeners += (listener,)

    def _settle(self, result: T | None = None, error: BaseException | None = None) -> None:
        """End the future. The caller makes sure that this happens once."""
        with self._condition:
            if error is None:
                self.set_result(result)  # type: ignore[arg-type]
            else:
                self.set_exception(error)
            self._settled = True
            listeners, self._listeners = self._listeners, ()
        for listener in listeners:
            listener()
        # A user's callback may block, and the poller that settles the future must not.
        if self._callbacks:
            if self._owner._closed:
                self._run_callbacks()
            else:
                self._owner._runtime.spawn(self._run_callbacks)

    def _wait(self, timeout: float | None) -> None:
        runtime = self._owner._runtime
        limit = arguments.seconds(timeout, runtime.timeout)
        if not self._owner._forked:
            # Wait even if it has settled: the wait delivers the work's warnings.
            runtime.wait(lambda: self._settled, self._what, limit)
        elif not self._settled:
            raise self._owner._closed_error()
        if isinstance(self._exception, KernelFault):
            self._owner._base._fault_reported = True
        if self._callbacks:
            self._run_callbacks()

    def _run_callbacks(self) -> None:
        while True:
            try:
                callback = self._callbacks.pop(0)
            except IndexError:
                return
            try:
                callback(self)
            except Exception:
                logging.getLogger("doca_py").exception("a callback of %r failed", self)
