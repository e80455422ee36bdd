"""Execution units. Scheduling is cooperative: whoever has one keeps it until it gives it up."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from doca_py._fake.hw.activation import Activation


class ExecutionUnits:
    def __init__(self, count: int) -> None:
        self.count = count
        self.holders: dict[int, Activation] = {}
        # Roaming work takes the highest ids first, since users pin threads to the lowest.
        self._free = dict.fromkeys(range(count))
        self._pinned: dict[int, deque[Activation]] = {}
        self._roaming: deque[Activation] = deque()

    def request(self, activation: Activation) -> None:
        """Call `activation.granted` now, or when a unit that it may use comes free."""
        wanted = activation.affinity
        if wanted is None:
            if self._free:
                self._grant(self._free.popitem()[0], activation)
            else:
                self._roaming.append(activation)
        elif wanted in self._free:
            del self._free[wanted]
            self._grant(wanted, activation)
        else:
            self._pinned.setdefault(wanted, deque()).append(activation)

    def release(self, unit: int) -> None:
        del self.holders[unit]
        for queue in (self._pinned.get(unit), self._roaming):
            while queue:
                activation = queue.popleft()
                if activation.outcome is None:
                    self._grant(unit, activation)
                    return
        self._free[unit] = None

    def contended(self, unit: int) -> bool:
        return bool(self._roaming or self._pinned.get(unit))

    def _grant(self, unit: int, activation: Activation) -> None:
        self.holders[unit] = activation
        activation.granted(unit)
