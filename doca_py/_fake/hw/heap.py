"""A process's heap as the host uses it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from doca_py._driver.interface import HostBuffer
from doca_py._fake.abi.objects import HostObject, Refusal, require, script_line
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.cpu.memory.space import HEAP_BASE
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.hw.traps import explain_trap
from doca_py._values import byte_view

if TYPE_CHECKING:
    from doca_py._fake.hw.card import Engine
    from doca_py._fake.hw.process import Process

_LINE = 64
_FILL_PIECE = 1 << 20
_HEAP_BASES = range(HEAP_BASE, 1 << 44, 1 << 36)  # below where host addresses lie


class Allocation:
    """The `owner` of a heap region. Its `str` completes "a 64-byte buffer ..."."""

    __slots__ = ("allocated_at", "freed_at", "users")

    def __init__(self) -> None:
        self.allocated_at = script_line()
        self.freed_at = ""
        self.users: list[HostObject] = []

    def __str__(self) -> str:
        freed = f" and freed at {self.freed_at}" if self.freed_at else ""
        return f"allocated at {self.allocated_at}{freed}"


class Heap:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._engine = process.engine
        self._space = process.space
        self.used = 0

    @property
    def capacity(self) -> int:
        return self._engine.profile.heap_size

    def allocate(self, size: int) -> Region:
        require(size > 0, "INVALID_VALUE", "the size is 0")
        free = 0 if self._engine.heap_exhausted else self.capacity - self.used
        if _footprint(size) > free:
            raise Refusal("DRIVER", f"{size} bytes do not fit in the heap, which has {free} free")
        self.used += _footprint(size)
        return self._space.allocate(size, Allocation())

    def free(self, address: int) -> None:
        region = self._space.find(address)
        if region is None or region.kind != "heap" or region.base != address:
            raise Refusal("INVALID_VALUE", f"{address:#x} is not the start of an allocation")
        allocation = region.owner
        if region.freed:
            raise Refusal("INVALID_VALUE", f"the buffer is already free: it was {allocation}")
        for user in allocation.users:
            raise Refusal("BAD_STATE", f"the buffer is still under {user}, from {user.origin}")
        allocation.freed_at = script_line()
        self.used -= _footprint(region.size)
        self._space.free(region)
        self._engine.stir()

    def locate(self, address: int, size: int, *, writing: bool = False) -> Region:
        """The region that holds a range which the host names."""
        require(size > 0, "INVALID_VALUE", "the size is 0")
        try:
            return self._space.locate(address, size, "store" if writing else "load")
        except Trap as trap:
            raise Refusal("INVALID_VALUE", explain_trap(trap, self._process).message) from None

    def truncated(self, address: int) -> Region | None:
        """The allocation that `address` would be in, had it kept its upper half."""
        if address >> 32 not in (0, 0xFFFF_FFFF):
            return None
        return self._space.find(self._process.heap_base >> 32 << 32 | address & 0xFFFF_FFFF)

    def write(self, address: int, source: HostBuffer, size: int) -> None:
        data = host_bytes(source, size)
        self._writing(address, size)[:] = data

    def fill(self, address: int, byte: int, size: int) -> None:
        target = self._writing(address, size)
        piece = bytes([byte & 0xFF]) * min(size, _FILL_PIECE)
        for offset in range(0, size, _FILL_PIECE):
            target[offset : offset + _FILL_PIECE] = piece[: size - offset]

    def read(self, target: HostBuffer, address: int, size: int) -> None:
        view = host_bytes(target, size, writable=True)
        self.locate(address, size)
        ordering = self._engine.ordering
        view[:] = self._space.reading(address, size, ordering.host)
        if ordering.enabled:
            # The bytes may be a flag, so the host may now know of anything done so far.
            for activation in self._process.activations:
                if activation.hart is not None:
                    activation.actor.reveal(self._process.ended)
            ordering.host.acquire(self._process.ended)

    def close(self) -> None:
        self._space.close()

    def _writing(self, address: int, size: int) -> memoryview:
        self.locate(address, size, writing=True)
        self._engine.ordering.host.acquire(self._engine.visible)
        self._engine.stir()
        return self._space.writing(address, size, self._engine.ordering.host)


def unused_heap_base(engine: Engine) -> int:
    """Heaps lie apart, so that another context's buffer faults and does not pass for one's own."""
    used = {process.heap_base for process in engine.processes}
    return next((base for base in _HEAP_BASES if base not in used), HEAP_BASE)


def host_bytes(buffer: HostBuffer, size: int, *, writable: bool = False) -> memoryview:
    """The first `size` bytes of a buffer that stands for a `void *`."""
    require(buffer is not None, "INVALID_VALUE", "the host pointer is NULL")
    view = byte_view(buffer, "the host buffer", writable=writable)
    if not 0 < size <= len(view):
        raise Refusal("INVALID_VALUE", f"the size is {size}, and the host buffer has {len(view)}")
    return view[:size]


def _footprint(size: int) -> int:
    return -(-size // _LINE) * _LINE
