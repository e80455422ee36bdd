"""Who happens before whom: vector clocks for threads, copies in flight and the host.

Whoever schedules the device says what orders them:

    actor = ordering.begin("thread 'copier'", after=[launched])     # an activation, or a copy
    actor.release(event_point)                                      # sets an event, notifies ...
    other.acquire(event_point)                                      # ... and this one saw it
    actor.end()

Fences and atomics are followed without help. With ordering off, every call returns at once.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

Clock = dict[int, int]
Vacancies = dict[int, tuple[int, int]]
"""For each slot whose actor ended: the last epoch with an access, and the next free one."""

# One numbering for all devices, so that RDMA can carry a clock between them. The host has 0.
_new_slots = itertools.count(1)


def join(into: Clock, other: Clock) -> None:
    if not into:
        into.update(other)
        return
    for slot, epoch in other.items():
        if into.get(slot, 0) < epoch:
            into[slot] = epoch


class SyncPoint:
    """Carries order from those who release it to those who later acquire it."""

    __slots__ = ("clock",)

    def __init__(self) -> None:
        self.clock: Clock = {}


class Actor:
    """One line of execution. This base keeps no order; `OrderedActor` does.

    `name` is for messages, and may be any object whose `str` says who this is.
    """

    is_host = False

    def __init__(self, name: object) -> None:
        self.name = name
        self.notes: dict[Any, Any] = {}  # what the checks remember about this actor

    def release(self, point: SyncPoint) -> None:
        """All that this actor did so far happens before whoever acquires `point` from now on."""

    def reveal(self, point: SyncPoint) -> None:
        """A `release` that the actor did not ask for, as when the host reads its memory."""

    def acquire(self, point: SyncPoint) -> None:
        """All that was released to `point` happens before what this actor does from now on."""

    def fence(self, publishes: bool, receives: bool) -> None:
        """A fence: later stores publish what came before; flags that were read take effect."""

    def end(self) -> None:
        """The actor does nothing more. Release first what others will wait for."""


class OrderedActor(Actor):
    """An actor with a vector clock, in which its own entry is `clock[slot]`."""

    def __init__(self, vacant: Vacancies, name: object, slot: int, clock: Clock) -> None:
        super().__init__(name)
        self._vacant = vacant
        self.slot = slot
        self.clock = clock
        self.published: Clock | None = None  # the clock at the last fence
        self.received: Clock = {}  # from flags read since the last fence
        self.just_fenced = False  # no store since the last fence
        self.last_load = -1  # its address
        self.last_signal = 0  # the epoch that the last fence or release ended
        self.accesses: dict[Any, Any] = {}  # the race check's records for this epoch
        self._last_busy = clock[slot] - 1

    def release(self, point: SyncPoint) -> None:
        self.last_signal = self.clock[self.slot]
        self.reveal(point)

    def reveal(self, point: SyncPoint) -> None:
        join(point.clock, self.clock)
        self.tick()

    def acquire(self, point: SyncPoint) -> None:
        join(self.clock, point.clock)

    def fence(self, publishes: bool, receives: bool) -> None:
        if receives and self.received:
            join(self.clock, self.received)
            self.received = {}
        if publishes:
            self.published = self.clock.copy()
            self.just_fenced = True
            self.last_signal = self.clock[self.slot]
            self.tick()

    def tick(self) -> None:
        """Begin a new epoch, which nobody else knows of yet."""
        if self.accesses:
            self._last_busy = self.clock[self.slot]
            self.accesses = {}
        self.clock[self.slot] += 1

    def end(self) -> None:
        if self.slot >= 0:
            self.tick()
            self._vacant[self.slot] = (self._last_busy, self.clock[self.slot])
            self.slot = -1


class Ordering:
    """The actors of one device. `host` stands for all of the host's threads.

    The host's own accesses never race. It should acquire whatever it could have seen.
    """

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self.host = OrderedActor({}, "the host", 0, {0: 1}) if enabled else Actor("the host")
        self.host.is_host = True
        self._vacant: dict[str, Vacancies] = {}

    def begin(self, name: object, after: Iterable[SyncPoint] = (), kind: str = "") -> Actor:
        """A new actor, which comes after all that was released to the points in `after`.

        It only takes over a slot from its own `kind`. If each thread took that of the RPC that
        woke it, each RPC would need a new one, and the host's clock would grow with every call.
        """
        if not self.enabled:
            return Actor(name)
        clock: Clock = {}
        for point in after:
            join(clock, point.clock)
        vacant = self._vacant.setdefault(kind, {})
        slot, clock[slot] = _take_slot(vacant, clock)
        return OrderedActor(vacant, name, slot, clock)


def _take_slot(vacant: Vacancies, clock: Clock) -> tuple[int, int]:
    # Taking over from an actor that is wholly in the past keeps the clocks short.
    for slot, epoch in clock.items():
        if slot in vacant and vacant[slot][0] <= epoch:
            return slot, vacant.pop(slot)[1]
    return next(_new_slots), 1
