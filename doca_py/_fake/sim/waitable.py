"""The one way in which device code and queued work wait for something to change."""

from __future__ import annotations

from collections.abc import Callable

from doca_py._fake.sim.scheduler import Scheduler

Waiter = Callable[[], bool]
"""Called after each change, until it returns True."""


class Waitable:
    """The waiters of one queue, event or table. That object calls `notify` when it changes.

    `name` is what a kernel is said to wait on. `host_can_see` lets a waiting host look at once.
    """

    def __init__(self, scheduler: Scheduler, name: object, *, host_can_see: bool = False) -> None:
        self.name = name
        self.waiters: dict[Waiter, None] = {}
        self._scheduler = scheduler
        self._host_can_see = host_can_see

    def add(self, waiter: Waiter) -> None:
        self.waiters[waiter] = None

    def discard(self, waiter: Waiter) -> None:
        self.waiters.pop(waiter, None)

    def notify(self) -> None:
        self._scheduler.changes += 1
        if self._host_can_see:
            self._scheduler.host_should_look = True
        if self.waiters:
            self.recheck()

    def recheck(self) -> None:
        """Call the waiters although no change is known, as when the host may have made one."""
        for waiter in list(self.waiters):
            if waiter in self.waiters and waiter():
                self.waiters.pop(waiter, None)
