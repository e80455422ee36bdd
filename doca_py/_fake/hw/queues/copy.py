"""The work request that copies between two memory keys."""

from __future__ import annotations

from collections.abc import Sequence
from zlib import crc32

from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.hw.host import QueuedCopy
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.queues.work import WorkQueue, WorkRequest

_MOST_AHEAD = 256
_WORD = 8


class Copy(WorkRequest):
    """It reads and writes only when it completes, which is the latest that a card could."""

    _checksums: Sequence[tuple[str, MemoryKey, int, int]] = ()
    part_of: QueuedCopy | None = None

    def __init__(
        self, target: MemoryKey, to: int, source: MemoryKey, start: int, size: int
    ) -> None:
        self._target, self._to = target, to
        self._source, self._start = source, start
        self.size = size
        self._check()

    def absorb(self, following: WorkRequest) -> bool:
        size, total = self.size, self.size + following.size
        continues = (
            isinstance(following, Copy)
            and following.size * self.parts == size
            and (following._target, following._to) == (self._target, self._to + size)
            and (following._source, following._start) == (self._source, self._start + size)
            and abs(self._to - self._start) >= total  # no part reads what another writes
        )
        if continues:
            self.size, self.parts = total, self.parts + 1
        return continues

    def flushed(self, queue: WorkQueue, actor: Actor) -> None:
        """The host's stores show only as changed bytes, so the race check takes checksums.

        Behind a posted wait, the host may still fill the memory and then set the event.
        """
        ahead, observer = queue.in_flight, queue.card.host.observer
        if self.site is None or observer is None:
            return
        self.part_of = observer.claim(self.site, self._to, self._start, self.size)
        is_checked = self.part_of is None  # a stream's copy has checksums of its own
        if is_checked and len(ahead) < _MOST_AHEAD and all(work.moves_data for work in ahead):
            self._checksums = [
                (role, key, address, crc32(key.host_bytes(address, self.size)))
                for role, key, address in self._sides()
                if key.view is not None and key.is_valid
            ]

    def perform(self, queue: WorkQueue, actor: Actor) -> bool:
        self._check()
        if self.part_of is not None:
            self.part_of.landing(self.size)
        for side in self._checksums:
            self._check_unchanged(queue, *side)
        target, source = self._target, self._source
        if source.space is not None and source.space is target.space:
            source.space.copy(self._to, self._start, self.size, actor, self.pc)
        else:
            data = source.reading(self._start, self.size, actor, self.pc)
            target.writing(self._to, self.size, actor, self.pc)[:] = data
        return True

    def _sides(self) -> list[tuple[str, MemoryKey, int]]:
        """Those that the host must leave alone. A copy of one word may poll its source."""
        sides = [("source", self._source, self._start), ("destination", self._target, self._to)]
        return sides if self.size > _WORD else sides[1:]

    def _check_unchanged(
        self, queue: WorkQueue, role: str, key: MemoryKey, address: int, checksum: int
    ) -> None:
        observer = queue.card.host.observer
        if observer is None or crc32(key.host_bytes(address, self.size)) == checksum:
            return
        if not observer.written_since(self.posted, address, self.size):
            message = f"the host stored to the {role} of {self}, in {key}, while it was in flight"
            hint = "leave the memory alone until the copy is known to have completed"
            queue.card.reporter.warn("data-race", message, self.site, hint=hint)

    def _check(self) -> None:
        self._target.check(self._to, self.size, "destination", writing=True)
        self._source.check(self._start, self.size, "source")
