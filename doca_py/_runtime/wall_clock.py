"""The wall clock on which every timeout is measured. It stops while a fake is paused.

There is one for the process, since one lock guards all its fakes and a pause holds them all up.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _Clock:
    def __init__(self, source: Callable[[], float]) -> None:
        self._source = source
        # One attribute, so that a reader on another thread never sees half of a change.
        self._state: tuple[float, float | None] = 0.0, None

    def read(self) -> float:
        lost, stopped_at = self._state
        return self._source() - lost if stopped_at is None else stopped_at

    @contextmanager
    def stopped(self) -> Iterator[None]:
        outer, moment = self._state, self.read()
        try:
            self._state = 0.0, moment
            yield
        finally:
            self._state = self._source() - moment, outer[1]


_wall, _cpu = _Clock(time.monotonic), _Clock(time.process_time)

now = _wall.read
cpu_time = _cpu.read


@contextmanager
def stopped() -> Iterator[None]:
    """Stop `now` and `cpu_time`. Blocks may nest, but only one thread may be in one."""
    with _wall.stopped(), _cpu.stopped():
        yield
