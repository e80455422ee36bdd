"""Finds the stores that a kernel has not written back when it hands memory to the NIC."""

from __future__ import annotations

from typing import Any

from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.region import Region, Shadow
from doca_py._fake.hw.caller import Caller

_LINE_SHIFT = 6


class UnfencedStores(Shadow):
    """A shadow that keeps, for each line, the last store and how many write-backs preceded it."""

    def __init__(self) -> None:
        self._last: dict[int, tuple[object, int, int]] = {}

    @classmethod
    def of(cls, region: Region) -> UnfencedStores:
        for shadow in region.shadows:
            if isinstance(shadow, cls):
                return shadow
        region.shadows += (watch := cls(),)
        return watch

    def find(self, caller: Caller, address: int, size: int) -> int | None:
        """The instruction of such a store of the caller's to these bytes."""
        for line in _lines(address, size):
            who, write_backs, pc = self._last.get(line, (None, 0, 0))
            if who is caller and write_backs == caller.write_backs:
                return pc
        return None

    def store(self, actor: Actor, pc: int, address: int, size: int) -> None:
        who: Any = actor.name
        self._last[address >> _LINE_SHIFT] = who, who.write_backs, pc

    def write(self, actor: Actor, pc: int, address: int, size: int, copied: Any = None) -> None:
        if isinstance(who := actor.name, Caller):
            self._last.update(dict.fromkeys(_lines(address, size), (who, who.write_backs, pc)))

    def sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> None:
        if store:
            self.write(actor, pc, addresses[0], addresses[-1] + size - addresses[0])


def _lines(address: int, size: int) -> range:
    return range(address >> _LINE_SHIFT, (address + size - 1 >> _LINE_SHIFT) + 1)
