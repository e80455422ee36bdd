"""Host functions in a stream."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any

from doca_py._streams import waiting
from doca_py._streams.queue import Operation, StreamQueue, WorkerOperation, outcome_of


class Call(WorkerOperation):
    """A callback that holds its stream until it returns."""

    kind = "callback"

    def __init__(
        self, queue: StreamQueue, function: Callable[..., Any], args: tuple[Any, ...]
    ) -> None:
        super().__init__(queue, _name_of(function))
        self.awaited: waiting.Awaited | None = None
        self._function = function
        self._args = args

    def work(self) -> object:
        with waiting.running(self):
            return self._function(*self._args)

    def blocks_waiters(self) -> bool:
        """Whether a wait for this operation lasts until the function returns."""
        return True

    def waits_for(self) -> list[Operation]:
        awaited = self.awaited
        return awaited() if awaited is not None and self.blocks_waiters() else []

    def describe(self) -> str:
        return f"the callback {self.name}"


class DetachedCall(Call):
    """A callback that holds its stream only until an executor has accepted it."""

    def __init__(
        self,
        queue: StreamQueue,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        executor: Executor,
    ) -> None:
        super().__init__(queue, function, args)
        self._executor = executor
        self._accepted: Future[Any] | None = None
        self._submitter: int | None = None
        self._inline = False

    def __call__(self) -> object:
        runtime = self.queue.context._runtime
        self.began = runtime.clock() if runtime.tracer else None
        self._inline = self._submitter == threading.get_ident()
        return super().work()

    def __reduce__(self) -> tuple[Any, ...]:
        # An executor in another process gets just the user's function.
        return partial, (self._function, *self._args)

    def work(self) -> object:
        # Even submitting may block, or run the function there and then.
        self._submitter = threading.get_ident()
        self._accepted = self._executor.submit(self)
        return None

    def blocks_waiters(self) -> bool:
        # While it is at the head, the stream waits only for the executor to accept it.
        return self._inline or self in self.queue.detached

    def advance(self) -> bool:
        if not super().advance():
            return False
        if self.failure is None:
            self.queue.detached[self] = None
        return True

    def end(self) -> None:
        if self._accepted is not None and self in self.queue.detached:
            self._accepted.add_done_callback(self._returned)
        else:
            super().end()

    def _returned(self, accepted: Future[Any]) -> None:
        queue = self.queue
        with queue.scheduler.queue_lock:
            self.result, self.failure = outcome_of(accepted.result)
            if self.failure is not None:
                queue.detached_failures.append(self.failure)
            queue.trace(self, " (executor)")
            super().end()
            del queue.detached[self]
        self._accepted = None


def _name_of(function: Callable[..., Any]) -> str:
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))
