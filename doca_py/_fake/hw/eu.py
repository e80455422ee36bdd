"""Execution units. Scheduling is cooperative: whoever has one keeps it until it gives it up."""

from __future__ import annotations

from collections import deque
from typing import Protocol

from doca_py._fake.sim.scheduler import Scheduler
from doca_py._fake.sim.waitable import Waitable


class UnitUser(Protocol):
    affinity: int | None
    """The unit that it is pinned to."""

    def has_ended(self) -> bool: ...

    def granted(self, unit: int) -> None: ...


class ExecutionUnits:
    def __init__(self, scheduler: Scheduler, count: int) -> None:
        self.count = count
        self.holders: dict[int, UnitUser] = {}
        self.contention = Waitable(scheduler, None)
        """Wakes the kernels that yield in a loop, when work has to wait for a unit."""
        # Unpinned work takes the highest ids first, since users pin threads to the lowest.
        self._free = dict.fromkeys(range(count))
        self._waiting: dict[int | None, deque[UnitUser]] = {}

    def request(self, user: UnitUser) -> None:
        """Call `user.granted` now, or when a unit that it may use comes free."""
        wanted = user.affinity
        if wanted is None and self._free:
            self._grant(self._free.popitem()[0], user)
        elif wanted is not None and wanted in self._free:
            del self._free[wanted]
            self._grant(wanted, user)
        else:
            self._waiting.setdefault(wanted, deque()).append(user)
            self.contention.notify()

    def release(self, unit: int) -> None:
        del self.holders[unit]
        for queue in (self._waiting.get(unit), self._waiting.get(None)):
            while queue:
                user = queue.popleft()
                if not user.has_ended():
                    self._grant(unit, user)
                    return
        self._free[unit] = None

    def contended(self, unit: int) -> bool:
        return bool(self._waiting.get(None) or self._waiting.get(unit))

    def _grant(self, unit: int, user: UnitUser) -> None:
        self.holders[unit] = user
        user.granted(unit)
