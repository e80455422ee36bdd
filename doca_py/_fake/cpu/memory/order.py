"""The happens-before order of threads, copies in flight and the host, kept with vector clocks.

Whoever schedules the device says what orders them:

    actor = ordering.begin("thread 'copier'", after=[launched])     # an activation, or a copy
    actor.release(event_point)                                      # sets an event, notifies ...
    other.acquire(event_point)                                      # ... and this one saw it
    actor.end()

The processor reports fences and atomics itself. With ordering off, every call returns at once.
"""

from __future__ import annotations

import itertools
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any

from doca_py._fake.cpu.memory.clock import Clock as Clock
from doca_py._fake.cpu.memory.clock import join as join

HOST_SLOT = 0

Vacancies = OrderedDict[int, tuple[int, int]]
"""For each slot whose actor ended: the last epoch with an access, and the next free one."""

# One numbering for all devices, so that RDMA can carry a clock between them.
_new_slots = itertools.count(HOST_SLOT + 1)
_SLOTS_TRIED = 2


class SyncPoint:
    """Carries order from those who release it to those who later acquire it."""

    __slots__ = ("clock", "last_slot")

    def __init__(self) -> None:
        self.clock = Clock()
        self.last_slot = HOST_SLOT
        """That of the last actor on the device to release it."""


class Actor:
    """One line of execution. This base keeps no order; `OrderedActor` does.

    `name` is for messages, and may be any object whose `str` says who this is.
    """

    is_host = False

    def __init__(self, name: object) -> None:
        self.name = name

    def release(self, point: SyncPoint) -> None:
        """All that this actor did so far happens before whoever acquires `point` from now on."""

    def acquire(self, point: SyncPoint) -> None:
        """All that was released to `point` happens before what this actor does from now on."""

    def fence(self, publishes: bool, receives: bool, covers_heap: bool = True) -> None:
        """A fence. If it `publishes`, later stores carry the order of what came before it.

        If it `receives`, the order that came with flags which were loaded takes effect.
        """

    def end(self) -> None:
        """The actor does nothing more. Release first what others will wait for."""


class Interval:
    """What an actor does from one write-back of the heap to the next, or to its end."""

    __slots__ = ("actor", "clock", "is_written_back", "on_end")

    def __init__(self, actor: OrderedActor) -> None:
        self.actor: OrderedActor | None = actor
        """None once the interval is over."""
        self.clock = Clock()
        """The actor's clock at the end of the interval."""
        self.is_written_back = False
        self.on_end: dict[object, Callable[[], None]] = {}

    def end(self, clock: Clock, *, is_written_back: bool) -> None:
        self.actor, self.clock, self.is_written_back = None, clock, is_written_back
        while self.on_end:
            self.on_end.popitem()[1]()


class OrderedActor(Actor):
    """`clock` is what it knows of the others. Its own entry is `epoch`, at `slot`."""

    def __init__(self, vacant: Vacancies, name: object, slot: int, epoch: int) -> None:
        super().__init__(name)
        self._vacant = vacant
        self.slot = slot
        self.epoch = epoch
        self.clock = Clock()
        self.published: Clock | None = None  # the clock at the last fence
        self.received = Clock()  # from the flags that it has loaded since the last fence
        self.just_fenced = False  # no store since the last fence
        self.has_stored = False  # since the last fence that published
        self.last_load = -1  # its address
        self.interval = Interval(self)
        self.accesses: dict[Any, Any] = {}  # the race check's records for this epoch
        self.last_busy = 0  # the last epoch in which a check recorded an access
        self.seen: dict[Any, Any] = {}  # the race check's records of flags and events

    def knows(self, slot: int, epoch: int) -> bool:
        """Whether that epoch of that slot happens before what this actor does now."""
        return slot == self.slot or epoch <= self.clock[slot]

    def stamp(self) -> tuple[int, int]:
        """The slot and epoch under which to record an access that it makes now."""
        self.last_busy = self.epoch
        return self.slot, self.epoch

    def snapshot(self) -> Clock:
        """Its whole clock. `tick` before it does anything that the snapshot must not cover."""
        # Epochs with no access are left out, so that clocks differ in few entries and join fast.
        epoch = self.epoch if self.is_host else self.last_busy
        if epoch <= self.clock[self.slot]:
            return self.clock.copy()
        return self.clock.with_entry(self.slot, epoch)

    def release(self, point: SyncPoint) -> None:
        join(point.clock, self.snapshot())
        point.last_slot = self.slot or point.last_slot
        self.tick()

    def acquire(self, point: SyncPoint) -> None:
        join(self.clock, point.clock)

    def fence(self, publishes: bool, receives: bool, covers_heap: bool = True) -> None:
        if receives and self.received:
            join(self.clock, self.received)
            self.received = Clock()
        # An acquire orders earlier loads, so it publishes too unless stores are outstanding.
        if publishes or (receives and not self.has_stored):
            self.published = self.snapshot()
            self.tick()
        if publishes:
            self.just_fenced, self.has_stored = True, False
            if covers_heap and self.published is not None:
                ended, self.interval = self.interval, Interval(self)
                ended.end(self.published, is_written_back=True)

    def tick(self) -> None:
        """Begin a new epoch, which nobody else knows of yet."""
        if self.accesses:
            self.accesses = {}
        self.epoch += 1

    def end(self) -> None:
        if self.interval.actor is not None:
            self.interval.end(self.snapshot(), is_written_back=False)
            self.tick()
            self.seen.clear()
            self._vacant[self.slot] = (self.last_busy, self.epoch)


class Ordering:
    """The actors of one device. `host` stands for all of the host's threads."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self.host = (
            OrderedActor(OrderedDict(), "the host", HOST_SLOT, 1) if enabled else Actor("the host")
        )
        self.host.is_host = True
        self._vacant: dict[str, Vacancies] = {}

    def begin(self, name: object, after: Iterable[SyncPoint] = (), kind: str = "") -> Actor:
        """A new actor, which comes after all that was released to the points in `after`.

        It only takes over a slot from its own `kind`. If each thread took that of the RPC that
        woke it, each RPC would need a new one, and the host's clock would grow with every call.
        """
        if not self.enabled:
            return Actor(name)
        clock, likely = Clock(), []
        for point in after:
            join(clock, point.clock)
            likely.append(point.last_slot)
        vacant = self._vacant.setdefault(kind, OrderedDict())
        actor = OrderedActor(vacant, name, *_take_slot(vacant, clock, likely))
        actor.clock, actor.last_busy = clock, clock[actor.slot]
        return actor


def _take_slot(vacant: Vacancies, clock: Clock, likely: list[int]) -> tuple[int, int]:
    """Reuse the slot of an actor whose accesses all lie in the past, so that clocks stay small.

    Only a few are tried: the likely ones, the newest, and the others in rotation.
    """
    oldest = list(itertools.islice(vacant, _SLOTS_TRIED))
    for slot in (*likely, *itertools.islice(reversed(vacant), _SLOTS_TRIED), *oldest):
        if slot in vacant and vacant[slot][0] <= clock[slot]:
            return slot, vacant.pop(slot)[1]
    for slot in oldest:
        vacant.move_to_end(slot)
    return next(_new_slots), 1
