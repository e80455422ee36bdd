"""Copies in a stream."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from doca_py._core.buffer import DeviceBuffer
from doca_py._errors import ArgumentTypeError
from doca_py._streams.copier import Copier, Descriptor
from doca_py._streams.lane import Lane, Operation, WorkerOperation
from doca_py._values import address_of, byte_view

if TYPE_CHECKING:
    from doca_py._core.owner import Child
    from doca_py._streams.holds import Holds, Keeper

_BOUNCE = 2**20
"""The most that a blocking copy within the heap brings to the host at a time."""


class Side(NamedTuple):
    """The source or the destination of a copy: a whole heap buffer or host bytes, and a range."""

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

    def hold(self, keeper: Keeper, holds: Holds) -> None:
        if isinstance(self.memory, memoryview):
            holds.memory.append(self.memory)
        else:
            keeper.pin(self.memory, holds)

    def register(self, keeper: Keeper, holds: Holds) -> int:
        """Hold it, and return the handle of an mmap that covers it."""
        if not isinstance(self.memory, memoryview):
            return keeper.heap_mmap(self.memory, holds)
        holds.memory.append(self.memory)
        return keeper.host_mmap(self.memory, self.address, holds)


def _name(destination: Side, source: Side) -> str:
    return f"copy {source.place} to {destination.place}"


class EmptyCopy(Operation):
    """Has nothing to do but keep its place in the order."""

    kind = "copy"

    def advance(self) -> bool:
        return True


class PostedCopy(Operation):
    """A copy that a DPA thread makes."""

    kind = "copy"

    def __init__(
        self, lane: Lane, destination: Side, source: Side, holds: Holds, copier: Copier, chunk: int
    ) -> None:
        super().__init__(lane, _name(destination, source), bytes=source.nbytes)
        mmaps = [side.register(lane.hub.keeper, holds) for side in (destination, source)]
        self._descriptor = Descriptor(
            destination.address, source.address, source.nbytes, chunk, *mmaps
        )
        self._holds = holds
        self._copier = copier
        self._ticket = 0

    def advance(self) -> bool:
        copier = self._copier
        if not 0 < self._ticket <= copier.made:
            copier.refresh()
        if 0 < self._ticket <= copier.made:
            return True
        if copier.error is None:
            self._top_up()
        if copier.error is not None:
            raise copier.error
        return False

    def end(self) -> None:
        # Once it is in the ring, only the copier knows when the device has let go.
        if not self._ticket:
            self._holds.release()
        super().end()

    def _top_up(self) -> None:
        """Submit the copies that come next in the queue, with one ring of the doorbell."""
        copier = self._copier
        in_ring = copier.submitted - copier.made
        if in_ring > copier.slots // 2:
            return
        for copy in list(islice(self.lane.queue, in_ring, copier.slots)):
            if not isinstance(copy, PostedCopy) or copy._copier is not copier:
                break
            copy._ticket = copier.submit(copy._descriptor, copy._holds)
        copier.ring()


class BlockingCopy(WorkerOperation):
    """A copy by DOCA's blocking host calls, for devices where posted copies do not work."""

    kind = "copy"

    def __init__(self, lane: Lane, destination: Side, source: Side, holds: Holds) -> None:
        super().__init__(lane, _name(destination, source), bytes=source.nbytes)
        self._sides = [destination, source]
        self._holds = holds
        for side in self._sides:
            side.hold(lane.hub.keeper, holds)

    def work(self) -> None:
        try:
            self._copy(*self._sides)
        finally:
            self._let_go()

    def end(self) -> None:
        if not self.spawned:
            self._let_go()
        super().end()

    def _let_go(self) -> None:
        self._sides.clear()
        self._holds.release()

    def _copy(self, destination: Side, source: Side) -> None:
        target, data = destination.memory, source.memory
        if isinstance(target, memoryview) and isinstance(data, memoryview):
            target[:] = data
        elif isinstance(target, memoryview):
            self._read(source.address, target)
        elif isinstance(data, memoryview):
            self._write(destination.address, data)
        else:
            bounce = memoryview(bytearray(min(source.nbytes, _BOUNCE)))
            for offset in range(0, source.nbytes, _BOUNCE):
                piece = bounce[: source.nbytes - offset]
                self._read(source.address + offset, piece)
                self._write(destination.address + offset, piece)

    def _read(self, address: int, target: memoryview) -> None:
        context = self.lane.context
        context._blocking(lambda: context._heap_read(address, target), "a heap copy", None)

    def _write(self, address: int, data: memoryview) -> None:
        context = self.lane.context
        context._blocking(lambda: context._heap_write(address, data), "a heap copy", None)
