"""How a check attaches to regions. A region with no shadow pays nothing."""

from typing import Protocol

from doca_py._fake.cpu.memory.region import Region, Shadow

__all__ = ["Observer", "Shadow"]


class Observer(Protocol):
    """A check that keeps a shadow of memory."""

    def shadow(self, region: Region) -> Shadow | None:
        """A shadow for a new region, or None if the check has no interest in it."""
