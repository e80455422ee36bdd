"""The host's place in the happens-before order, and the race check's view of host memory."""

from __future__ import annotations

import threading
from typing import Protocol

from doca_py._fake.cpu.memory.order import Actor, Ordering, SyncPoint
from doca_py._fake.report.location import SourceLocation
from doca_py._runtime.interface import CopySide, CopyWatch


class Registration(Protocol):
    """A memory key. Its `str` names it."""

    start: int
    size: int


class QueuedCopy(Protocol):
    """A stream's copy, which the race check follows."""

    def landing(self, size: int) -> None:
        """One of its transfers is about to take effect."""


class HostObserver(Protocol):
    """The race check. Host memory has no regions, and so no shadows, to tell it of accesses."""

    def transfer(
        self, key: Registration, actor: Actor, address: int, size: int, *, writing: bool
    ) -> None:
        """A queued operation reads or writes host memory."""

    def load(self, key: Registration, actor: Actor, pc: int, address: int, size: int) -> None:
        """A kernel's load fetches host memory through its window."""

    def write_back(
        self, key: Registration, actor: Actor, pc: int, epoch: int, address: int, size: int
    ) -> None:
        """The bytes land that a kernel stored through its window at `pc`, in `epoch`."""

    def written_since(self, point: SyncPoint, address: int, size: int) -> bool:
        """Whether the device has written any of these bytes, other than before `point`."""

    def watch_copy(
        self, stream: tuple[int, str], destination: CopySide, source: CopySide
    ) -> CopyWatch:
        """The script queues a copy in a stream."""

    def claim(self, site: SourceLocation, to: int, start: int, size: int) -> QueuedCopy | None:
        """The stream's copy for which device code has posted this transfer, if any."""

    def revoked(self, key: Registration) -> None:
        """The host memory under a key may now be freed."""


class Host:
    def __init__(self, ordering: Ordering) -> None:
        self._ordering = ordering
        self.visible = SyncPoint()
        """Whoever writes to host memory releases this, since the host may see the write."""
        self.observer: HostObserver | None = None
        self.waiting: list[int] = []
        """The threads that are in a wait of the objects', such as `wait_until`."""

    def is_waiting(self) -> bool:
        """Whether this thread's present call is made for a wait's condition."""
        return threading.get_ident() in self.waiting

    @property
    def actor(self) -> Actor:
        return self._ordering.host

    def informed(self) -> Actor:
        """The host's actor, ordered after all that it may have seen in its own memory."""
        actor = self._ordering.host
        actor.acquire(self.visible)
        return actor

    def release(self, point: SyncPoint) -> None:
        """Order all that the host has done, or may have seen, before those who acquire `point`."""
        if self._ordering.enabled:
            self.informed().release(point)
