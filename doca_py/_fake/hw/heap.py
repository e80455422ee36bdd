"""A process's heap, as the host uses it."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.cpu.memory.space import HEAP_BASE
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.hw.card import Card, Resident
from doca_py._fake.hw.resource import Refused
from doca_py._fake.hw.traps import explain_trap
from doca_py._fake.report.location import script_line
from doca_py._program.types.ctype import align_up

_LINE = 64
_WRITES_KEPT = 8
_FILL_PIECE = 1 << 20
_HEAP_BASES = range(HEAP_BASE, 1 << 44, 1 << 36)  # below where host addresses lie


class Allocation:
    """The `owner` of a heap region. Its `str` completes "a 64-byte buffer ..."."""

    __slots__ = ("allocated_at", "born", "freed_at")

    def __init__(self, born: int) -> None:
        self.born = born
        """The value of `Heap.writes` when it was allocated."""
        self.allocated_at = script_line()
        self.freed_at = ""

    def __str__(self) -> str:
        freed = f" and freed at {self.freed_at}" if self.freed_at else ""
        return f"allocated at {self.allocated_at}{freed}"


class HostWrite(NamedTuple):
    number: int
    region: Region
    address: int
    line: str


class Heap:
    def __init__(self, process: Resident) -> None:
        self._process = process
        self._card = process.card
        self._space = process.space
        self.capacity = process.card.profile.heap_size
        self.used = 0
        self.writes = 0
        """Counts the host's writes and allocations."""
        self.last_writes: deque[HostWrite] = deque(maxlen=_WRITES_KEPT)

    def allocate(self, size: int) -> Region:
        free = 0 if self._card.injected.heap_exhausted else self.capacity - self.used
        footprint = align_up(size, _LINE)
        if not 0 < footprint <= free:
            raise Refused(f"{size} bytes do not fit in the heap, which has {free} free")
        self.used += footprint
        self.writes += 1
        return self._space.allocate(size, Allocation(self.writes))

    def free(self, address: int) -> None:
        region = self._space.find(address)
        allocation = region and region.owner
        if region is None or not isinstance(allocation, Allocation) or region.base != address:
            raise Refused(f"{address:#x} is not the start of an allocation")
        if region.freed:
            raise Refused(f"the buffer is already free: it was {allocation}")
        for shadow in region.shadows:
            shadow.on_free()
        allocation.freed_at = script_line()
        self.used -= align_up(region.size, _LINE)
        self._space.free(region)
        self._card.memory.notify()

    def locate(self, address: int, size: int, *, writing: bool = False) -> Region:
        """The region that holds a range which the host names."""
        if size <= 0:
            raise Refused("the size is 0")
        try:
            return self._space.locate(address, size, "store" if writing else "load")
        except Trap as trap:
            raise Refused(explain_trap(trap, self._process).message) from None

    def write(self, address: int, data: bytes | bytearray | memoryview) -> None:
        self._writing(address, len(data))[:] = data

    def fill(self, address: int, byte: int, size: int) -> None:
        target = self._writing(address, size)
        piece = bytes([byte & 0xFF]) * min(size, _FILL_PIECE)
        for offset in range(0, size, _FILL_PIECE):
            target[offset : offset + _FILL_PIECE] = piece[: size - offset]

    def reading(self, address: int, size: int) -> memoryview:
        """The bytes themselves, to be copied at once."""
        self.locate(address, size)
        return self._space.reading(address, size, self._card.host.informed())

    def _writing(self, address: int, size: int) -> memoryview:
        region = self.locate(address, size, writing=True)
        self.writes += 1
        if self._process.parts:  # these explain a sleeping thread, and there is none otherwise
            self.last_writes.append(HostWrite(self.writes, region, address, script_line()))
        self._card.memory.notify()
        return self._space.writing(address, size, self._card.host.informed())


def unused_heap_base(card: Card) -> int:
    """Each process has its own range of addresses, so a pointer into another's heap faults."""
    used = {process.heap_base for process in card.processes}
    return next((base for base in _HEAP_BASES if base not in used), HEAP_BASE)
