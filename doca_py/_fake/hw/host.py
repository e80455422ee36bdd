"""The host's place in the happens-before order, which the race check keeps."""

from __future__ import annotations

from doca_py._fake.cpu.memory.order import Actor, Ordering, SyncPoint


class Host:
    def __init__(self, ordering: Ordering) -> None:
        self._ordering = ordering
        self.visible = SyncPoint()
        """Whoever writes to host memory releases this, since the host may see the write."""

    @property
    def actor(self) -> Actor:
        return self._ordering.host

    def release(self, point: SyncPoint) -> None:
        """Order all that the host has done, or may have seen, before those who acquire `point`."""
        if self._ordering.enabled:
            self.actor.acquire(self.visible)
            self.actor.release(point)
