"""The work request that copies between two memory keys."""

from __future__ import annotations

from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.queues.work import WorkQueue, WorkRequest


class Copy(WorkRequest):
    """It reads and writes only when it completes, which is the latest that a card could."""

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

    def perform(self, queue: WorkQueue, actor: Actor) -> bool:
        self._check()
        target, source = self._target, self._source
        if source.space is not None and source.space is target.space:
            source.space.copy(self._to, self._start, self.size, actor, self.pc)
        else:
            data = source.reading(self._start, self.size, actor, self.pc)
            target.writing(self._to, self.size, actor, self.pc)[:] = data
        return True

    def _check(self) -> None:
        self._target.check(self._to, self.size, "destination", writing=True)
        self._source.check(self._start, self.size, "source")
