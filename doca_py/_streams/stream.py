"""Streams: queues of copies, launches and callbacks."""

from __future__ import annotations

import inspect
import math
import sys
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.buffer import DeviceBuffer
from doca_py._core.future import DeviceFuture
from doca_py._core.owner import Child
from doca_py._core.resource import Stage
from doca_py._driver.interrupts import uninterrupted
from doca_py._errors import ArgumentTypeError, ArgumentValueError, ClosedError, Error
from doca_py._runtime import wall_clock
from doca_py._script import warn
from doca_py._streams import waiting
from doca_py._streams.callbacks import Call, DetachedCall
from doca_py._streams.copy_thread import STOP_TIMEOUT, CopyThread
from doca_py._streams.copying import BlockingCopy, EmptyCopy, PostedCopy, Side
from doca_py._streams.event import Event, Record, Wait, checked_round
from doca_py._streams.keep_alive import KeepAlive
from doca_py._streams.launching import KernelLaunch
from doca_py._streams.queue import Operation, StreamQueue, raise_first, unseen
from doca_py._streams.scheduler import StreamScheduler

T = TypeVar("T")

MAX_DEPTH = 2**20
MAX_CHUNK_SIZE = 2**30
_RETRY_TIMEOUT = 5.0
"""Seconds that closing gives to an operation for which a wait has timed out already."""


class Stream(Child):
    """Work that runs in the order in which it was queued, beside that of other streams.

    The methods that queue work return a future at once, unless the queue is full. After a failure
    all later work fails with the same error, until `synchronize` has raised it. Closing waits for
    what is queued.
    """

    _stage = Stage.STREAM

    def __init__(
        self, context: dp.Context, name: str | None, chunk_size: int, depth: int, method: str
    ) -> None:
        super().__init__(context)
        if name is not None:
            arguments.instance(name, str, "name")
        self._chunk_size = arguments.integer(chunk_size, "chunk_size", 1, MAX_CHUNK_SIZE)
        self._depth = arguments.integer(depth, "depth", 1, MAX_DEPTH)
        arguments.one_of(method, ("auto", "rpc", "blocking"), "method")
        context._check_alive()
        if method != "blocking":
            context._require_bundled_kernels("a stream")
        self._context = context
        self._scheduler = scheduler = StreamScheduler._shared_by(context._base)
        self._copy_thread: CopyThread | None = None
        notices: list[str] = []
        self._method = scheduler.working_method("doorbell" if method == "auto" else method, notices)
        for notice in notices:
            warn(notice)
        with self._creating(context, scheduler):
            scheduler.stream_count += 1
            name = name or f"stream {scheduler.stream_count}"
            self._queue = StreamQueue(scheduler, context, name)

    @property
    def name(self) -> str:
        """What traces and errors call it."""
        return self._queue.name

    @property
    def method(self) -> str:
        """How it copies, after the self-test: "doorbell", "rpc" or "blocking"."""
        return self._method

    def copy(self, destination: Any, source: Any) -> DeviceFuture[None]:
        """Copy all the bytes of `source`. Each side is a DeviceBuffer or contiguous host memory.

        The two are of one size, so slice them to copy a part. They may overlap.
        """
        self._check_usable()
        target = Side.of(self, destination, "the destination", writable=True)
        data = Side.of(self, source, "the source")
        if target.nbytes != data.nbytes:
            raise ArgumentValueError(
                f"the destination has {target.nbytes:,} bytes and the source {data.nbytes:,}; "
                "slice the larger one, as in buffer[:n]"
            )
        self._wait_for_room()
        if not data.nbytes:
            return self._enqueue(EmptyCopy(self._queue, "copy", bytes=0))
        if isinstance(destination, DeviceBuffer):
            destination._note_contents(getattr(source, "dtype", None), data.nbytes)
        legs = [(target, data)]
        if target.overlaps(data):
            # Chunks land in any order, so copy through a temporary array.
            between = Side.of(self, np.empty(data.nbytes, np.uint8), "a temporary array")
            legs = [(between, data), (target, between)]
        return self._enqueue_kept(lambda kept: self._copies(legs, kept), len(legs))

    def launch(self, name: str, /, *args: Any, threads: int = 1) -> DeviceFuture[None]:
        """Run a `__dpa_global__` kernel on `threads` threads. Its arguments are checked now."""
        self._check_usable()
        launcher = self._context._launcher
        launch = launcher.check(name, args, threads)
        self._wait_for_room()
        if self._context._fair_lock.is_free():
            launcher.stock()

        def prepare(kept: list[KeepAlive]) -> list[Operation]:
            for arg in args:
                if isinstance(arg, Child):
                    whole = arg._whole if isinstance(arg, DeviceBuffer) else arg
                    self._scheduler.cache.pin(whole, kept[0])
            return [KernelLaunch(self._queue, launch, kept[0])]

        return self._enqueue_kept(prepare, 1)

    def record(self, event: Event) -> DeviceFuture[int]:
        """Mark this point as the event's next round. The future gives the round's number."""
        self._check_usable()
        self._sibling(event, Event, "event")
        self._wait_for_room()
        return self._enqueue(Record(self._queue, event))

    def wait(self, event: Event, *, round: int | None = None) -> DeviceFuture[None]:
        """Hold later work until this stream's next round of the event, or the one given."""
        self._check_usable()
        operation = Wait(self._queue, self._sibling(event, Event, "event"), checked_round(round))
        self._wait_for_room()
        return self._enqueue(operation)

    def call(
        self, function: Callable[..., T], /, *args: Any, executor: Executor | None = None
    ) -> DeviceFuture[T]:
        """Run `function(*args)` on another host thread, once the work before it has ended.

        Later work waits for it to return, unless it runs on an `executor`.
        """
        self._check_usable()
        if not callable(function):
            raise ArgumentTypeError(f"call() needs a function, not {type(function).__name__}")
        if inspect.iscoroutinefunction(function):
            raise ArgumentTypeError(
                "call() cannot run an async function; await the future of the work before it"
            )
        if executor is not None and not callable(getattr(executor, "submit", None)):
            raise ArgumentTypeError(f"executor must be an Executor, not {type(executor).__name__}")
        self._wait_for_room()
        if executor is None:
            return self._enqueue(Call(self._queue, function, args))
        return self._enqueue(DetachedCall(self._queue, function, args, executor))

    def synchronize(self, *, timeout: float | None = None) -> None:
        """Wait for all that has been queued, callbacks on executors included.

        It raises the first failure since the last call, and the stream then works again.
        """
        self._check_usable()
        queue = self._queue
        if (call := self._own_call()) is not None:
            raise waiting.self_wait_error(call)
        with self._scheduler.queue_lock:
            pending = [op.future for op in (*reversed(queue.operations), *queue.detached)]
            last = queue.operations[-1].future if queue.operations else None
        covered = set(pending)

        def drained() -> bool:
            while pending and pending[-1]._settled:
                pending.pop()
            return not pending

        def awaited() -> list[Operation]:
            detached = [call for call in list(queue.detached) if call.future in covered]
            return detached + (last._waits_for() if last else [])

        waiting.wait(self._context, drained, awaited, queue.name, timeout)
        failures = queue.take_failures()
        if not failures and last is not None and last._failure is not None:
            # Another thread's synchronize() got there first.
            failures = [last._failure]
        if not self._closed:
            self._drop_broken_copy_thread()
            self._scheduler.cache.run_deferred()
            self._context._check_alive()
        raise_first(failures, queue.name)

    def _summary(self) -> str:
        queue = getattr(self, "_queue", None)
        return "" if queue is None else f"{queue.name!r}, {len(queue)} pending"

    def _own_call(self) -> Call | None:
        call = waiting.current_call()
        return call if call is not None and call.queue is self._queue else None

    def _wait_for_room(self) -> None:
        self._scheduler.cache.run_deferred()
        queue = self._queue
        # The stream's own callbacks go over the limit, since they may be what keeps it full.
        while len(queue) >= self._depth and self._own_call() is None:
            what = f"room in {queue.name}, which holds {self._depth} operations"
            waiting.wait(
                self._context,
                lambda: len(queue) < self._depth,
                lambda: queue.front() if len(queue.operations) >= self._depth else [],
                what,
                None,
            )
            self._check_usable()

    def _enqueue(self, *operations: Operation) -> DeviceFuture[Any]:
        uninterrupted(self._append, operations)
        return operations[-1].future

    def _append(self, operations: tuple[Operation, ...]) -> None:
        scheduler, queue = self._scheduler, self._queue
        with scheduler.queue_lock:
            self._check_open()
            idle = not queue.operations
            for operation in operations:
                queue.append(operation)
        # Work behind other work is left to the poller, which submits copies in batches.
        if idle:
            scheduler.wake()
        else:
            self._runtime.watch(scheduler.poll)

    def _enqueue_kept(
        self, prepare: Callable[[list[KeepAlive]], list[Operation]], count: int
    ) -> DeviceFuture[Any]:
        kept = [KeepAlive(self._scheduler.cache) for _ in range(count)]
        try:
            return self._enqueue(*prepare(kept))
        except Error:
            for held in kept:
                held.release()
            raise

    def _copies(self, legs: list[tuple[Side, Side]], kept: list[KeepAlive]) -> list[Operation]:
        held_legs = zip(legs, kept, strict=True)
        if self._method == "blocking":
            return [BlockingCopy(self._queue, *leg, held) for leg, held in held_legs]
        thread, chunk = self._working_copy_thread(), self._chunk_size
        return [PostedCopy(self._queue, *leg, held, thread, chunk) for leg, held in held_legs]

    def _working_copy_thread(self) -> CopyThread:
        if self._copy_thread is not None:
            return self._copy_thread
        with self._calling():
            self._copy_thread = self._copy_thread or self._scheduler.new_copy_thread(self._method)
            return self._copy_thread

    def _drop_broken_copy_thread(self) -> None:
        with self._scheduler.queue_lock:
            thread = self._copy_thread
            if thread is None or thread.error is None:
                return
            self._copy_thread = None
        problems: list[str] = []
        self._scheduler.retire(thread, problems)
        for problem in problems:
            warn(problem)

    def _drain(self, problems: list[str]) -> None:
        queue = self._queue
        if not len(queue) or self._own_call() is not None:
            return

        def wait(done: Callable[[], object], timeout: float) -> None:
            left = max(self._runtime.exit_deadline - wall_clock.now(), 0)
            limit = min(timeout, self._runtime.timeout, left)
            waiting.wait(self._context, done, queue.front, queue.name, limit)

        # If a wait for the head has timed out already, do not wait the whole timeout again.
        with suppress(Error):
            if (stuck := queue.timed_out_at) is not None:
                wait(lambda: stuck not in queue.front() or self._is_drained(), _RETRY_TIMEOUT)
            interrupted = sys.exc_info()[0] is KeyboardInterrupt
            wait(self._is_drained, STOP_TIMEOUT if interrupted else math.inf)

    def _is_drained(self) -> bool:
        return not len(self._queue) or self._queue.is_deadlocked()

    def _quiesce(self, problems: list[str]) -> bool:
        if not self._supports:
            return True
        queue = self._queue
        error: BaseException = ClosedError(f"{queue.name} was closed before this work ended")
        dropped = queue.abort(error)
        if dropped:
            problems.append(f"{queue.name} was closed with {dropped} operations unfinished")
        for error in unseen(queue.take_failures()):
            problems.append(f"work in {queue.name} failed, and no wait saw it: {error!r}")
        thread, self._copy_thread = self._copy_thread, None
        if thread is not None:
            self._scheduler.retire(thread, problems)
        self._scheduler.cache.run_deferred()
        return True
