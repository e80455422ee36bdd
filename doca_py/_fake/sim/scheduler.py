"""The device clock, and the queue of events from which everything in one fake runs."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from heapq import heappop, heappush
from typing import Any, Protocol

from doca_py._fake.sim.lock import LOCK
from doca_py._runtime import wall_clock

Action = Callable[[], object]
Event = list[Any]
"""[device time, order of arrival, action or None once cancelled, wall time if it is a sleep]"""

_OVERDUE = 0.1
"""How far a busy live device may fall behind the wall clock before its sleepers wake anyway."""


def cancel(event: Event | None) -> None:
    if event is not None:
        event[2] = None


class Running(Protocol):
    """Device code in the middle of a time slice."""

    def clock(self) -> float:
        """Its own time, which is a little ahead of the scheduler's."""


class Scheduler:
    """Time is in seconds, and moves from event to event. Only this class changes it.

    The host has a time of its own, which is ahead of the device's after a blocking call. The device
    catches up in later waits, so such a call never hides a missing wait by letting work finish.
    """

    def __init__(self, *, live: bool) -> None:
        self.live = live
        self.now = 0.0
        self.host_time = 0.0
        self.running: Running | None = None
        self.on_work: Callable[[], None] | None = None
        """Called for a new event. It is set while no thread is going to look at the queue."""
        self.changes = 0
        """Grows whenever the device does anything that is not just waiting."""
        self.budget_used = 0
        """The work done in this slice, in instructions or their like."""
        self.host_should_look = False
        """Whether this slice has changed something that the host can see."""
        self._work: list[Event] = []
        self._sleeps: list[Event] = []
        self._order = itertools.count()
        self._in_event = False
        self._idle_since: float | None = None

    def at(self, moment: float, action: Action) -> Event:
        """Run `action` at that device time, as soon as the simulator gets there."""
        heappush(self._work, event := [moment, next(self._order), action])
        if self.on_work is not None:
            self.on_work()
        return event

    def after(self, delay: float, action: Action) -> Event:
        return self.at(self.clock() + delay, action)

    def sleep(self, moment: float, wall: float, action: Action) -> Event:
        """As `at`, except that a live device does not skip ahead to it before the `wall` time."""
        heappush(self._sleeps, event := [moment, next(self._order), action, wall])
        if self.on_work is not None:
            self.on_work()
        return event

    def clock(self) -> float:
        """The time of whoever asks: a kernel, an event or the host."""
        now = self.device_time()
        return now if self._in_event else max(now, self.host_time)

    def device_time(self) -> float:
        """An idle live device follows the wall clock."""
        if self.running is not None:
            return self.running.clock()
        if self._idle_since is not None and not self._work:
            wall = wall_clock.now()
            moment = self.now + wall - self._idle_since
            self.reach(min(moment, _first(self._sleeps)) if self._sleeps else moment)
            self._idle_since = wall
        return self.now

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop device time, the watchdog and the host's timeouts, in every fake of the process.

        Any thread may do so, also inside an event. It must not wait for a device meanwhile.
        """
        with LOCK, wall_clock.stopped():
            yield

    def block_host(self, seconds: float) -> None:
        """Count the time that a blocking driver call takes on a card."""
        self.host_time = self.clock() + seconds

    def advance(self, moment: float) -> None:
        """Let idle time pass, up to the next event at most."""
        self.reach(min(moment, self.next_time()))

    def reach(self, moment: float) -> None:
        """Bring the clock up to a moment at which something has happened."""
        if moment > self.now:
            self.now = moment

    def note_change(self, *, host_can_see: bool = False) -> None:
        self.changes += 1
        self.host_should_look |= host_can_see

    def spend(self, instructions: int) -> None:
        self.budget_used += instructions

    def next_time(self) -> float:
        """When the next event is due, or infinity."""
        work = _first(self._work)
        return min(work, _first(self._sleeps)) if self._sleeps else work

    def has_work(self) -> bool:
        """Whether there is anything to do but sleep."""
        return bool(self._work) and _first(self._work) < math.inf

    def backlog(self) -> int:
        return len(self._work) + len(self._sleeps)

    def next_wall(self) -> float:
        """The wall time at which the next sleeper of a live device wakes, or infinity."""
        return self._sleeps[0][3] if _first(self._sleeps) < math.inf else math.inf

    def begin_slice(self) -> None:
        self.host_should_look = False
        self.budget_used = 0

    def step(self, limit: float = math.inf) -> bool:
        """Run the next event, if one is ready no later than the device time `limit`."""
        queue = self._work
        moment = queue[0][0] if queue and queue[0][2] is not None else _first(queue)
        if self._sleeps and _first(self._sleeps) < moment:
            queue = self._sleeps
            if moment == math.inf and self.live and queue[0][3] > wall_clock.now():
                return False
            moment = queue[0][0]
        if moment > limit or not queue:
            return False
        action = heappop(queue)[2]
        self._idle_since = None
        if moment > self.now:
            self.now = moment
        self._in_event = True
        try:
            action()
        finally:
            self._in_event = False
        return True

    def end_slice(self) -> None:
        if not self.live:
            return
        if not self.has_work():
            self._idle_since = self._idle_since or wall_clock.now()
            return
        # A kernel that is slow to simulate must not keep a sleeping one from waking.
        late = wall_clock.now() - _OVERDUE
        if overdue := [event for event in self._sleeps if event[3] < late]:
            self._sleeps[:] = sorted(event for event in self._sleeps if event[3] >= late)
            for event in overdue:  # the same event, so that its owner can still cancel it
                event[0] = self.now
                heappush(self._work, event)

    def clear(self) -> None:
        self._work.clear()
        self._sleeps.clear()
        self.on_work = None


def _first(queue: list[Event]) -> float:
    while queue:
        if queue[0][2] is not None:
            moment: float = queue[0][0]
            return moment
        heappop(queue)
    return math.inf
