"""Copies in a stream."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

from doca_py._core.buffer import DeviceBuffer
from doca_py._core.owner import Child
from doca_py._errors import ArgumentTypeError
from doca_py._streams.copy_thread import CopyThread, Descriptor
from doca_py._streams.keep_alive import KeepAlive, RegistrationCache
from doca_py._streams.queue import Operation, StreamQueue, WorkerOperation
from doca_py._values import address_of, byte_view

_BOUNCE_BUFFER_SIZE = 2**20
"""The most that a blocking copy within the heap brings to the host at a time."""


class Side(NamedTuple):
    """The source or the destination of a copy: a range of a heap buffer or of host memory."""

    memory: DeviceBuffer | memoryview
    address: int
    nbytes: int

    @classmethod
    def of(cls, stream: Child, value: Any, what: str, *, writable: bool = False) -> Side:
        if isinstance(value, DeviceBuffer):
            stream._sibling(value, DeviceBuffer, what)
            return cls(value._whole, value.address, value.nbytes)
        try:
            view = byte_view(value, what, writable=writable)
        except ArgumentTypeError:
            if hasattr(value, "dtype"):
                raise
            raise ArgumentTypeError(
                f"{what} must be a DeviceBuffer, a NumPy array or a bytes-like object, "
                f"not {type(value).__name__}"
            ) from None
        return cls(view, address_of(view), view.nbytes)

    @property
    def place(self) -> str:
        return "host" if isinstance(self.memory, memoryview) else "heap"

    def overlaps(self, other: Side) -> bool:
        return self.place == other.place and abs(self.address - other.address) < self.nbytes

    def hold(self, cache: RegistrationCache, kept: KeepAlive) -> None:
        if isinstance(self.memory, memoryview):
            kept.memory.append(self.memory)
        else:
            cache.pin(self.memory, kept)

    def register(self, cache: RegistrationCache, kept: KeepAlive) -> int:
        """Keep the memory alive, and return the handle of an mmap that covers it."""
        if not isinstance(self.memory, memoryview):
            return cache.heap_mmap(self.memory, kept)
        kept.memory.append(self.memory)
        return cache.host_mmap(self.memory, self.address, kept)


def _name(destination: Side, source: Side) -> str:
    return f"copy {source.place} to {destination.place}"


class EmptyCopy(Operation):
    """A copy of no bytes. DOCA would give it no completion, so it is never posted."""

    kind = "copy"


class PostedCopy(Operation):
    """A copy that a DPA thread makes."""

    kind = "copy"

    def __init__(
        self,
        queue: StreamQueue,
        destination: Side,
        source: Side,
        kept: KeepAlive,
        thread: CopyThread,
        chunk: int,
    ) -> None:
        super().__init__(queue, _name(destination, source), bytes=source.nbytes)
        mmaps = [side.register(queue.scheduler.cache, kept) for side in (destination, source)]
        self._descriptor = Descriptor(
            destination.address, source.address, source.nbytes, chunk, *mmaps
        )
        self._kept = kept
        self._thread = thread
        self._ticket = 0  # Its number in the ring, from 1, once it is submitted.
        stream = id(queue), queue.name
        self._watch = queue.context._runtime.watch_copy(stream, destination, source)
        self._is_watched = False

    def on_enqueue(self) -> None:
        if self._watch is not None:
            last = self.queue.operations[-1] if self.queue.operations else None
            if last is None or (isinstance(last, PostedCopy) and last._is_watched):
                self._start_watch()

    def advance(self) -> bool:
        thread = self._thread
        if not 0 < self._ticket <= thread.completed:
            thread.refresh()
        if 0 < self._ticket <= thread.completed:
            return True
        if thread.error is None:
            self._fill_ring()
        if thread.error is not None:
            raise thread.error
        return False

    def end(self) -> None:
        if self._watch is not None:
            self._watch.end()
        # Once a copy is in the ring, the CopyThread releases its memory.
        if not self._ticket:
            self._kept.release()
        super().end()

    def _start_watch(self) -> None:
        if self._watch is not None and not self._is_watched:
            self._is_watched = True
            self._watch.start()

    def _fill_ring(self) -> None:
        """Submit the copies that come next in the queue, with one ring of the doorbell."""
        thread = self._thread
        in_ring = thread.submitted - thread.completed
        if in_ring > thread.slots // 2:
            return
        for copy in list(islice(self.queue.operations, in_ring, thread.slots)):
            if not isinstance(copy, PostedCopy) or copy._thread is not thread:
                break
            copy._start_watch()
            copy._ticket = thread.submit(copy._descriptor, copy._kept)
        thread.ring()


class BlockingCopy(WorkerOperation):
    """A copy by DOCA's blocking host calls, for devices where posted copies do not work."""

    kind = "copy"

    def __init__(
        self, queue: StreamQueue, destination: Side, source: Side, kept: KeepAlive
    ) -> None:
        super().__init__(queue, _name(destination, source), bytes=source.nbytes)
        self._sides = [destination, source]
        self._kept = kept
        for side in self._sides:
            side.hold(queue.scheduler.cache, kept)

    def work(self) -> None:
        try:
            self._copy(*self._sides)
        finally:
            self._release()

    def end(self) -> None:
        if not self.spawned:
            self._release()
        super().end()

    def _release(self) -> None:
        self._sides.clear()
        self._kept.release()

    def _copy(self, destination: Side, source: Side) -> None:
        context, target, data = self.queue.context, destination.memory, source.memory

        def transfer(move: Callable[[int, memoryview], None], at: int, view: memoryview) -> None:
            context._blocking(lambda: move(at, view), "a heap copy", None)

        if isinstance(target, memoryview) and isinstance(data, memoryview):
            target[:] = data
        elif isinstance(target, memoryview):
            transfer(context._heap_read, source.address, target)
        elif isinstance(data, memoryview):
            transfer(context._heap_write, destination.address, data)
        else:
            bounce = memoryview(bytearray(min(source.nbytes, _BOUNCE_BUFFER_SIZE)))
            for offset in range(0, source.nbytes, _BOUNCE_BUFFER_SIZE):
                piece = bounce[: source.nbytes - offset]
                transfer(context._heap_read, source.address + offset, piece)
                transfer(context._heap_write, destination.address + offset, piece)
