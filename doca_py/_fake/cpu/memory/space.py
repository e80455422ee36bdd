"""The address space of one context or process: its regions, and checked access in bulk."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable

from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.region import Region, Shadow
from doca_py._fake.cpu.memory.trap import Trap, Use

# The low half of a heap address is no address at all, so a truncated pointer faults.
HEAP_BASE = 0x100_8000_0000
GAP = 1 << 16  # at least this much lies unused on both sides of an allocation or a stack

_BUCKET_BITS = 24
_FREED_KEPT = 4096

Observer = Callable[[Region], Shadow | None]
"""Gives a check's shadow for a new region, or None if the check has no interest in it."""


class AddressSpace:
    """Regions by address. It is not thread-safe: hold the device's lock.

    Every access here is checked, raises Trap, and is seen by the checks as made by `actor` at `pc`.
    """

    def __init__(self, observers: Iterable[Observer] = (), heap_base: int = HEAP_BASE) -> None:
        self._observers = tuple(observers)
        self._next = heap_base
        self._buckets: dict[int, tuple[list[int], list[Region]]] = {}
        self._freed: deque[Region] = deque()
        self.shared_stacks: set[Region] = set()
        """The stacks in which a hart other than the owner has polled."""

    def allocate(self, size: int, owner: object = None) -> Region:
        """A heap region full of junk, at an address that was never used. It has no size limit."""
        region = Region(self._next, size, "heap", owner)
        self._next = (region.end + 2 * GAP - 1) & -GAP
        return self.add(region)

    def add(self, region: Region) -> Region:
        """Map a region, which must overlap no other."""
        for key in _bucket_keys(region):
            bases, regions = self._buckets.setdefault(key, ([], []))
            index = bisect_right(bases, region.base)
            bases.insert(index, region.base)
            regions.insert(index, region)
        if self._observers:
            region.shadows = tuple(filter(None, (observe(region) for observe in self._observers)))
        return region

    def free(self, region: Region) -> None:
        """Free a region. The latest few thousand are remembered, to name a use after free."""
        region.release()
        self._freed.append(region)
        if len(self._freed) > _FREED_KEPT:
            self._unmap(self._freed.popleft())

    def close(self) -> None:
        """Give back all memory at once."""
        for _, regions in self._buckets.values():
            for region in regions:
                region.release()
        self._buckets.clear()
        self._freed.clear()

    def find(self, address: int) -> Region | None:
        """The region that holds `address`, freed or not."""
        bucket = self._buckets.get(address >> _BUCKET_BITS)
        if bucket is not None:
            region = bucket[1][bisect_right(bucket[0], address) - 1]
            if region.base <= address < region.end:
                return region
        return None

    def nearest(self, address: int) -> Region | None:
        """The region that an access at `address` was most likely meant for."""
        keys = {(address - GAP) >> _BUCKET_BITS, (address + GAP) >> _BUCKET_BITS}
        near = [r for key in sorted(keys) if key in self._buckets for r in self._buckets[key][1]]

        def distance(region: Region) -> int:
            # Running off the end is far more common than starting too early.
            return max(address - region.end + 1, 16 * (region.base - address), 0)

        best = min(near, key=distance, default=None)
        return best if best is not None and distance(best) <= GAP else None

    def locate(self, address: int, size: int, use: Use) -> Region:
        """The live region that holds all of these bytes and permits their use."""
        region = self.find(address)
        if region is None or region.freed or address + size > region.end:
            raise self.explain(address, size, use)
        if use != "load" and not region.writable:
            raise Trap("read-only", address, size, use, region)
        return region

    def explain(self, address: int, size: int, use: Use) -> Trap:
        """The trap for an access that no live region holds."""
        region = self.nearest(address)
        if region is None:
            return Trap("bad-address", address, size, use)
        if region.freed:
            return Trap("use-after-free", address, size, use, region)
        if region.kind == "stack" and address < region.base:
            return Trap("stack-overflow", address, size, use, region)
        return Trap("out-of-bounds", address, size, use, region)

    def reading(self, address: int, size: int, actor: Actor, pc: int = 0) -> memoryview:
        """A view that the caller must read at once."""
        region = self.locate(address, size, "load")
        for shadow in region.shadows:
            shadow.read(actor, pc, address, size)
        return region.view(address, size)

    def writing(self, address: int, size: int, actor: Actor, pc: int = 0) -> memoryview:
        """A view that the caller must fill completely, at once."""
        region = self.locate(address, size, "store")
        for shadow in region.shadows:
            shadow.write(actor, pc, address, size)
        return region.view(address, size, overwrite=True)

    def copy(self, target: int, source: int, size: int, actor: Actor, pc: int = 0) -> None:
        """Copy as `memmove` does. Bytes that were never written stay so in the copy."""
        origin = self.locate(source, size, "load")
        region = self.locate(target, size, "store")
        copied = {type(shadow): shadow.read(actor, pc, source, size) for shadow in origin.shadows}
        for shadow in region.shadows:
            shadow.write(actor, pc, target, size, copied.get(type(shadow)))
        data = origin.view(source, size)
        region.view(target, size, overwrite=True)[:] = data

    def peek(self, address: int, size: int = 8) -> int | None:
        """An unsigned integer, unseen by the checks, or None if it cannot be read."""
        region = self.find(address)
        if region is None or region.freed or address + size > region.end:
            return None
        return int.from_bytes(region.view(address, size), "little")

    def poke(self, address: int, size: int, value: int) -> None:
        """Store an integer, unseen by the checks."""
        data = (value % (1 << 8 * size)).to_bytes(size, "little")
        self.locate(address, size, "store").view(address, size)[:] = data

    def _unmap(self, region: Region) -> None:
        for key in _bucket_keys(region):
            bases, regions = self._buckets[key]
            index = bisect_right(bases, region.base) - 1
            del bases[index], regions[index]
            if not bases:
                del self._buckets[key]


def _bucket_keys(region: Region) -> range:
    return range(region.base >> _BUCKET_BITS, (region.end >> _BUCKET_BITS) + 1)
