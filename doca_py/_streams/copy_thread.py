"""The host's side of the thread in dpa_kernels/stream.c."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple, TypeVar

import doca_py as dp
from doca_py._core.host_memory import host_array
from doca_py._core.resource import Resource
from doca_py._errors import BackendError, ClosedError, DocaError, Error
from doca_py._program.types.structs import sizeof
from doca_py._streams.keep_alive import KeepAlive

R = TypeVar("R", bound="Resource")

STOP_TIMEOUT = 1.0
"""Seconds that closing waits for the thread to stop, and for queued work after Ctrl-C."""


class Descriptor(NamedTuple):
    """The members of `struct doca_py_stream_copy`."""

    dst: int
    src: int
    size: int
    chunk: int
    dst_mmap: int
    src_mmap: int


class CopyThread:
    """A DPA thread and its ring of copies. `submit`, `ring` and `refresh` never block."""

    def __init__(self, context: dp.Context, *, doorbell: bool) -> None:
        self._context = context
        self._uses_doorbell = doorbell
        self._parts: list[Resource] = []
        self._in_ring: deque[KeepAlive | None] = deque()
        self._flags = 0
        self._announced = 0
        self._stopping = False
        self._notified_at: int | None = None
        self._idle = self._constant("IDLE")
        self._wrap, self._per_copy = self._constant("WRAP"), self._constant("COPY")
        self._failed = self._constant("FAILED") | self._constant("STOPPED")
        self.slots = self._constant("SLOTS")
        self.submitted = 0
        self.completed = 0
        self.error: Error | None = None
        """Set once the thread has failed or been stopped."""
        try:
            self._start()
        except BaseException:
            self.release()
            raise

    def has(self, flag: str) -> bool:
        """Whether the thread had reported DOCA_PY_STREAM_<flag> at the last refresh."""
        return bool(self._flags & self._constant(flag))

    def submit(self, descriptor: Descriptor, kept: KeepAlive | None = None) -> int:
        """Put a copy in a free slot, and return the value that `completed` has when it ends."""
        self._ring[self.submitted % self.slots] = (*descriptor, 0)
        self._in_ring.append(kept)
        self.submitted += 1
        return self.submitted

    def ring(self) -> None:
        """Ring the doorbell, if copies have been submitted since the last time."""
        if self._announced == self.submitted:
            return
        try:
            self._doorbell._update("set", self.submitted % self._wrap)
            self._announced = self.submitted
            self._wake_if_idle()
        except Error as error:
            self.error = error

    def refresh(self) -> None:
        """Read the thread's progress."""
        try:
            completed, self._flags = divmod(self._progress._read(), self._per_copy)
        except Error as error:
            self.error = self.error or error
            return
        while self.completed < completed:
            self._retire_oldest()
        if self._flags & self._failed == self._failed and self.error is None:
            self.error = BackendError("the device ended a stream's copy with an error completion")
        self._wake_if_idle()

    def wait_for(self, flag: str, timeout: float) -> None:
        def reported() -> bool:
            self.refresh()
            return self.has(flag)

        self._context._wait(reported, f"a stream's copy thread to be {flag.lower()}", timeout)

    def stop(self, problems: list[str]) -> None:
        """Stop the thread once its posted chunks have ended, so that its queues can be closed."""
        self.error = self.error or ClosedError("the Stream was closed before this copy ended")
        if self._parts and not self.has("STOPPED"):
            try:
                self._doorbell._update("set", self._constant("STOP"))
                self._stopping = True
                self.wait_for("STOPPED", STOP_TIMEOUT)
            except DocaError as error:
                problems.append(f"while stopping a stream's copy thread: {error}")
            except Error:
                # The stream reports a stuck copy, and the context reports a fault.
                return

    def release(self) -> None:
        """Close the thread and its objects, and then release the memory of its copies."""
        while self._parts:
            part = self._parts.pop()
            part.close()
            if part._undo:
                # It could not be released, so the device may still be using the rest.
                part._undo.insert(0, self._in_ring.clear)
                self._parts.clear()
                return
        while self._in_ring:
            self._retire_oldest()

    def _constant(self, name: str) -> int:
        return self._context._loaded.interface.constant(f"DOCA_PY_STREAM_{name}")

    def _part(self, part: R) -> R:
        self._parts.append(part)
        return part

    def _start(self) -> None:
        context, size = self._context, self._constant("QUEUE_SIZE")
        State = context.struct("doca_py_stream_state")
        self._ring = host_array(self.slots, context.struct("doca_py_stream_copy"))
        ring = self._part(context.mmap(self._ring.view("uint8")))
        state = self._part(context.alloc(sizeof(State)))
        # The roles only place the counter. With the DPA as subscriber, each ring would be an RPC.
        self._doorbell = self._part(context.sync_event(publisher="dpa", subscriber="cpu"))
        self._progress = self._part(context.sync_event(publisher="dpa", subscriber="cpu"))
        # Closing the thread closes its queues.
        self._thread = self._part(context.thread("doca_py_stream", state))
        completion = context.completion(size, thread=self._thread)
        state.write(
            State(
                dpa=context,
                ops=context.async_ops(size, completion=completion),
                completion=completion,
                doorbell=self._doorbell,
                progress=self._progress,
                ring=ring.address,
                ring_mmap=ring,
                sleep_on_doorbell=self._uses_doorbell,
            )
        )
        self._thread.run()
        self._thread.notify()

    def _retire_oldest(self) -> None:
        kept = self._in_ring.popleft()
        self.completed += 1
        if kept is not None:
            kept.release()

    def _wake_if_idle(self) -> None:
        """Notify a thread that does not sleep on the doorbell, once each time that it goes idle.

        A busy thread reads the doorbell by itself. If it just misses a ring, it reports that it is
        idle, and the next refresh comes here.
        """
        has_work = self._announced > self.completed or self._stopping
        if self._flags & self._idle and has_work and self._notified_at != self.completed:
            self._notified_at = self.completed
            # The RPC blocks and takes the context's lock, so a poller must not make it.
            self._context._runtime.spawn(self._notify)

    def _notify(self) -> None:
        try:
            self._thread.notify()
        except Error as error:
            self.error = self.error or error
            self._notified_at = None
