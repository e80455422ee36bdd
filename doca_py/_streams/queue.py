"""One stream's queue, and how failures pass along it."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from doca_py._core.future import DeviceFuture
from doca_py._errors import Error, KernelFault
from doca_py._streams import waiting

if TYPE_CHECKING:
    from doca_py._dpa.context import Context
    from doca_py._streams.scheduler import StreamScheduler


class Failure:
    """An operation's error. `seen` tells whether it has been raised to the user."""

    def __init__(self, error: BaseException) -> None:
        self.error = error
        self.seen = False

    def report(self) -> BaseException:
        self.seen = True
        return self.error


class StreamFuture(DeviceFuture[Any]):
    def __init__(self, operation: Operation) -> None:
        queue = self._queue = operation.queue
        super().__init__(queue.context, f"{operation.name} in {queue.name}")
        self._operation: Operation | None = operation
        self._failure: Failure | None = None

    def _end(self, result: object, failure: Failure | None) -> None:
        self._failure, self._operation = failure, None
        self._settle(result, failure.error if failure else None)

    def _waits_for(self) -> list[Operation]:
        operation = self._operation
        if operation is None:
            return []
        return [operation] if operation in self._queue.detached else self._queue.front()

    def _wait_error(self) -> Error | None:
        return super()._wait_error() or waiting.deadlock(self._waits_for)

    def _wait(self, timeout: float | None) -> None:
        if not self._settled and not self._owner._forked:
            context = self._queue.context
            waiting.wait(context, lambda: self._settled, self._waits_for, self._what, timeout)
        super()._wait(timeout)
        if not self._owner._closed:
            self._queue.scheduler.cache.run_deferred()
        if self._failure is not None:
            self._failure.report()


class Operation:
    """One entry of a queue. Its methods run under the scheduler's lock, and never block."""

    kind = ""
    on_host = False
    """Whether it ends by itself even if the device dies."""

    def __init__(self, queue: StreamQueue, name: str, **details: object) -> None:
        self.queue = queue
        self.name = name
        self.details = details
        self.future = StreamFuture(self)
        self.began: float | None = None
        self.result: object = None
        self.failure: Failure | None = None

    def on_enqueue(self) -> None:
        """Called as it is added to the queue."""

    def advance(self) -> bool:
        """Start it or poll it, at the head of the queue. Returns whether it has ended."""
        return True

    def waits_for(self) -> list[Operation]:
        """What has to end before this can."""
        return []

    def lacks_record(self) -> bool:
        """Whether it waits for a record that has not been queued."""
        return False

    def describe(self) -> str:
        return self.name

    def end(self) -> None:
        """Called once it has left the queue, whether or not it started."""
        self.future._end(self.result, self.failure)


class StreamQueue:
    """Operations that run one after another."""

    def __init__(self, scheduler: StreamScheduler, context: Context, name: str) -> None:
        self.scheduler = scheduler
        self.context = context
        self.name = name
        self.operations: deque[Operation] = deque()
        self.detached: dict[Operation, None] = {}
        """Callbacks that have left the queue for an executor, and have not returned."""
        self.failure: Failure | None = None
        """Fails all that is queued, until `take_failures`."""
        self.detached_failures: list[Failure] = []
        self.timed_out_at: Operation | None = None
        """What was at the head when a wait last timed out."""
        self.callbacks = waiting.Caller()

    def __len__(self) -> int:
        return len(self.operations) + len(self.detached)

    def front(self) -> list[Operation]:
        """The head as a list, which is empty if the queue is."""
        with self.scheduler.queue_lock:
            return [self.operations[0]] if self.operations else []

    def append(self, operation: Operation) -> None:
        operation.on_enqueue()
        if not self.operations:
            self.scheduler.busy[self] = self.scheduler.runnable[self] = None
        self.operations.append(operation)

    def advance(self, fault: BaseException | None = None) -> bool:
        """Tell whether any operation ended. A `fault` of the device fails all device work."""
        moved = False
        while self.operations:
            head = self.operations[0]
            if self.failure is not None:
                head.failure = self.failure
            elif not self._try(head):
                if fault is None or head.on_host:
                    return moved
                head.failure = Failure(fault)
            self.failure = head.failure
            self.operations.popleft()
            head.end()
            moved = True
        self.scheduler.busy.pop(self, None)
        self.scheduler.runnable.pop(self, None)
        return moved

    def abort(self, error: BaseException) -> int:
        """Fail the queued operations, except a callback that calls this, and count them."""
        with self.scheduler.queue_lock:
            is_own = self.operations and self.operations[0] is waiting.current_call()
            spared = self.operations.popleft() if is_own else None
            count, earlier = len(self.operations), self.failure
            self.failure = Failure(error)
            self.advance()
            self.failure = earlier
            if spared is not None:
                self.append(spared)
        # Other streams may be waiting for its records.
        self.scheduler.wake()
        return count

    def take_failures(self) -> list[Failure]:
        """The failures so far, that of the queue first. New work then runs again."""
        with self.scheduler.queue_lock:
            if self.failure is not None:
                self.advance()
            failures = [self.failure] if self.failure else []
            failures += self.detached_failures
            self.failure, self.detached_failures = None, []
            return failures

    def is_deadlocked(self) -> bool:
        """Whether it waits in a cycle, or for a record that has not been queued."""
        with self.scheduler.queue_lock:
            heads = waiting.blockers(self.front())
            if not heads:
                return False
            circular = all(head.waits_for() and not head.on_host for head in heads)
            return circular or any(head.lacks_record() for head in heads)

    def trace(self, operation: Operation, track: str = "") -> None:
        runtime = self.context._runtime
        tracer = runtime.tracer
        if tracer is not None and operation.began is not None:
            details = {"kind": operation.kind, **operation.details}
            if operation.failure is not None:
                details["error"] = type(operation.failure.error).__name__
            times = operation.began, runtime.clock()
            tracer.span("streams", self.name + track, operation.name, *times, **details)

    def _try(self, head: Operation) -> bool:
        runtime = self.context._runtime
        if head.began is None and runtime.tracer is not None:
            head.began = runtime.clock()
        try:
            if not head.advance():
                return False
        except Exception as error:
            head.failure = Failure(error)
        if head not in self.detached:
            self.trace(head)
        return True


class WorkerOperation(Operation):
    """An operation that may block. It runs on a worker thread, and its stream waits for it."""

    on_host = True

    def __init__(self, queue: StreamQueue, name: str, **details: object) -> None:
        super().__init__(queue, name, **details)
        self.spawned = False
        self._outcome: tuple[object, Failure | None] | None = None

    def work(self) -> object:
        raise NotImplementedError

    def advance(self) -> bool:
        if not self.spawned:
            self.spawned = True
            self.queue.context._runtime.spawn(self._run)
        if self._outcome is None:
            return False
        self.result, self.failure = self._outcome
        return True

    def _run(self) -> None:
        self._outcome = outcome_of(self.work)
        self.queue.scheduler.wake()


def outcome_of(function: Callable[[], object]) -> tuple[object, Failure | None]:
    try:
        return function(), None
    except BaseException as error:
        return None, Failure(error)


def unseen(failures: list[Failure]) -> list[BaseException]:
    """The errors not yet raised to the user, except faults, which the context reports."""
    return [f.report() for f in failures if not f.seen and not isinstance(f.error, KernelFault)]


def raise_first(failures: list[Failure], name: str) -> None:
    """Only one error can be raised, so the others go to the log."""
    if failures:
        first = failures[0].report()
        for error in unseen(failures):
            logging.getLogger("doca_py").error("a callback of %s failed", name, exc_info=error)
        raise first
