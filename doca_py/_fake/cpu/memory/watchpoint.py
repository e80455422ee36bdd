"""A callback ahead of accesses to chosen bytes."""

from __future__ import annotations

from collections.abc import Callable, Collection

from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.region import Region, Shadow

Places = Collection[tuple[int, int]]  # addresses and sizes


class Watchpoint(Shadow):
    """A shadow that calls `hit` before one of `loads` is read, or one of `stores` is written.

    The argument says whether an instruction makes the access, and not a copy or the host.
    """

    def __init__(
        self, region: Region, loads: Places, stores: Places, hit: Callable[[bool], None]
    ) -> None:
        self._region = region
        self._loads = loads
        self._stores = stores
        self._hit = hit
        region.set_shadows((self, *region.shadows))

    def remove(self) -> None:
        self._region.set_shadows(tuple(s for s in self._region.shadows if s is not self))

    def load(self, actor: Actor, pc: int, address: int, size: int) -> None:
        if _overlaps(self._loads, address, size):
            self._hit(True)

    def store(self, actor: Actor, pc: int, address: int, size: int) -> None:
        if _overlaps(self._stores, address, size):
            self._hit(True)

    def read(self, actor: Actor, pc: int, address: int, size: int) -> None:
        if _overlaps(self._loads, address, size):
            self._hit(False)

    def write(self, actor: Actor, pc: int, address: int, size: int, copied: object = None) -> None:
        if _overlaps(self._stores, address, size):
            self._hit(False)

    def can_sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> bool:
        return not _overlaps(self._stores, addresses[0], addresses[-1] + size - addresses[0])


def _overlaps(places: Places, address: int, size: int) -> bool:
    return any(start < address + size and address < start + length for start, length in places)
