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
