"""Races on the objects of the library: sync events and queues."""

from __future__ import annotations

from typing import NamedTuple

from doca_py._fake.cpu.memory.order import Clock, OrderedActor
from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.resource import Resource
from doca_py._fake.report.location import SourceLocation

_LONGEST_UPDATE = 64  # instructions
_ADD_OR_ONE_SETTER = (
    "count with doca_dpa_dev_sync_event_update_add, or let one thread set the event once the "
    "others are done; outside a launch, adding needs an event that the DPA subscribes to"
)
_ONE_READER = "give each thread its own completion queue, or read and acknowledge under one lock"


class _Use(NamedTuple):
    site: SourceLocation
    slot: int
    epoch: int
    action: str

    def __str__(self) -> str:
        return f"{self.site.who} {self.action} at {self.site}"


class _Get(NamedTuple):
    pc: int
    clock: Clock
    """The thread's, before the get ordered it after the event's updates."""


class EventUpdates:
    """A set loses any update of another thread's that is not ordered before it."""

    def __init__(self, event: Resource) -> None:
        self._event = event
        self._last: _Use | None = None
        self._last_set: _Use | None = None

    def get(self, caller: Caller) -> None:
        if isinstance(caller.actor, OrderedActor):
            caller.actor.seen[self] = _Get(caller.hart.pc, caller.actor.clock.copy())

    def update(self, caller: Caller, value: int, *, adds: bool) -> None:
        actor = caller.actor
        if not isinstance(actor, OrderedActor):
            return
        use = _Use(caller.site(), *actor.stamp(), f"{'adds' if adds else 'sets it to'} {value}")
        clock, get = actor.clock, actor.seen.pop(self, None)
        if get is not None and not adds and _is_straight(caller, get.pc):
            clock = get.clock  # the get was part of an update, and no wait
        earlier = self._last_set if adds else self._last
        # Threads that set the same value say "one of us has", and lose nothing.
        conflicts = earlier is not None and (
            earlier.action != use.action or clock is not actor.clock
        )
        if (
            earlier
            and conflicts
            and earlier.slot != use.slot
            and earlier.epoch > clock[earlier.slot]
        ):
            action = f"adds {value} to" if adds else "sets"
            message = (
                f"{caller} {action} {self._event.with_origin()}, and {earlier}, "
                "with nothing to order the two"
            )
            caller.warn("data-race", message, hint=_ADD_OR_ONE_SETTER)
        self._last = use
        if not adds:
            self._last_set = use

    def forget(self) -> None:
        """The host has updated the event, and may have waited for all that came before."""
        self._last = self._last_set = None


class QueueReaders:
    """Reading a completion moves the queue's one consumer index."""

    verb = "reads an element of"
    again = "reads one"
    hint = _ONE_READER

    def __init__(self, queue: Resource) -> None:
        self._queue = queue
        self._last: _Use | None = None

    def read(self, caller: Caller) -> None:
        actor = caller.actor
        if not isinstance(actor, OrderedActor):
            return
        if self._last is not None and not actor.knows(self._last.slot, self._last.epoch):
            message = (
                f"{caller} {self.verb} {self._queue.with_origin()}, and {self._last}, "
                "with nothing to order the two"
            )
            caller.warn("data-race", message, hint=self.hint)
        self._last = _Use(caller.site(), *actor.stamp(), self.again)


class QueuePosters(QueueReaders):
    """Posting moves the queue's one producer index."""

    verb = "posts to"
    again = "posts to it"
    hint = "give each thread its own queue, or post and commit under one lock"


def _is_straight(caller: Caller, start: int) -> bool:
    """Whether the code from the call at `start` to the present one has no branch and no call."""
    between = range(start + 4, caller.hart.pc, 4)
    if not 0 < len(between) <= _LONGEST_UPDATE:
        return False
    instructions = map(caller.process.cpu.code.fetch, between)
    return all(each and each.kind in ("alu", "load", "store") for each in instructions)
