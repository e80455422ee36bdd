"""The one loop in which the host waits, on every backend."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from doca_py._runtime import wall_clock

SHORTEST_SLEEP = 20e-6
LONGEST_SLEEP = 2e-3
_TIME_SLICE = 4e-3


def backoff(idle: float) -> float:
    """How long to sleep between polls: short waits stay prompt, and long ones cost little."""
    return min(max(idle / 8, SHORTEST_SLEEP), LONGEST_SLEEP)


class Wait(ABC):
    """One wait. A subclass is a policy: how things advance, and when the time is up."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.start = self.now = self.last_change = wall_clock.now()

    def until(self, done: Callable[[], object]) -> bool:
        """Whether `done()` came true in time. Things advance once even with no time at all."""
        changed, yielded = None, self.start
        while not done():
            if changed is not None:
                self.now = wall_clock.now()
                if self.is_over():
                    return False
                if not changed:
                    self.idle()
                    self.now = wall_clock.now()
                else:
                    self.last_change = self.now
                    if self.now - yielded > _TIME_SLICE:
                        self.yield_to_threads()
                        yielded = self.now
            changed = self.advance()
        return True

    @abstractmethod
    def advance(self) -> bool:
        """Let things happen without blocking. Returns True to go on without a sleep."""

    def is_over(self) -> bool:
        return self.now - self.start >= self.timeout

    def idle(self) -> None:
        time.sleep(backoff(self.now - self.last_change))

    def yield_to_threads(self) -> None:
        """Python's locks are not fair, so a busy wait would keep other threads from them."""
        time.sleep(SHORTEST_SLEEP / 2)


class PollingWait(Wait):
    def __init__(self, timeout: float, poll: Callable[[], bool | None]) -> None:
        super().__init__(timeout)
        self._poll = poll

    def advance(self) -> bool:
        return bool(self._poll())
