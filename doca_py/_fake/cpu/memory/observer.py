"""How a check sees the accesses to a region. A region with no shadow pays nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from doca_py._fake.cpu.memory.order import Actor
    from doca_py._fake.cpu.memory.region import Region


class Shadow(Protocol):
    """What one check knows about one region. `pc` is the instruction, or the call, at work."""

    def load(self, actor: Actor, pc: int, address: int, size: int) -> None:
        """A load instruction."""

    def store(self, actor: Actor, pc: int, address: int, size: int) -> None:
        """A store instruction."""

    def atomic(self, actor: Actor, pc: int, address: int, size: int, ordering: int) -> None:
        """An AMO. `ordering` has its bits: 2 to acquire and 1 to release."""

    def read(self, actor: Actor, pc: int, address: int, size: int) -> Any:
        """A read in bulk. If it feeds a copy, the result is handed to `write`."""

    def write(self, actor: Actor, pc: int, address: int, size: int, copied: Any = None) -> None:
        """A write in bulk."""

    def can_sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> bool:
        """Whether a loop's accesses may be told all at once, ahead of the loop."""

    def sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> None:
        """One instruction's accesses at each of the ascending `addresses`."""


class Observer(Protocol):
    """A check that keeps a shadow of memory."""

    def shadow(self, region: Region) -> Shadow | None:
        """A shadow for a new region, or None if the check has no interest in it."""
