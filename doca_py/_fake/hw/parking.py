"""Keeps a kernel off the CPU while it polls something unchanged, or waits for the clock."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from doca_py._fake.cpu.memory.region import junk_at
from doca_py._fake.cpu.platform import Poll
from doca_py._fake.hw.card import Card, Resident
from doca_py._fake.hw.traps import name_bytes
from doca_py._fake.hw.window.keys import ADDRESS_MASK
from doca_py._fake.sim.scheduler import Event, cancel
from doca_py._fake.sim.waitable import Waitable
from doca_py._runtime import wall_clock

_SOONEST_CHECK, _LATEST_CHECK = 2e-7, 2e-5
_SHORTEST_UPDATE = 4e-5  # about one time slice
_CATCH_UP = 0.15  # how much oversleeping the next sleep of a clock loop makes up for
_PARKING_COST = 1000  # in instructions
_MOST_READS = 3


class Parking:
    """One activation's. It skips the loop's iterations as device time passes.

    `clock` gives the activation's own time. `resume` is given the device time that it has reached.
    """

    def __init__(
        self, card: Card, clock: Callable[[], float], resume: Callable[[float], None]
    ) -> None:
        self._card = card
        self._scheduler = card.scheduler
        self._clock = clock
        self._resume = resume
        self._poll: Poll | None = None
        self._watched: list[Waitable] = []
        self._check: Event | None = None
        self._sleep: Event | None = None
        self._since = self._wall = self._accessed_at = 0.0
        self._was_accessed = False

    def park(self, poll: Poll, alarm: float) -> None:
        """Wait for a change, or for the loop's own end, but for the latter only until `alarm`."""
        card, now = self._card, self._clock()
        self._scheduler.spend(_PARKING_COST)
        if not poll.idle or self._was_accessed:
            self._since, self._was_accessed = now, False
        if not poll.idle:
            card.memory.notify()
        self._poll = poll
        self._watched = _objects(poll)
        if not poll.is_private:
            self._watched.append(card.handles.revoked)
        if poll.uses_shared_memory:
            self._watched.append(card.memory)
        self._watch()
        poll.watch(self._before_access)

        wait = math.inf if poll.remaining is None else poll.remaining * card.instruction_time
        if poll.writes:  # a kernel that is parked on this memory makes no access, but must see it
            # Its own clock stands still until the whole of an inner wait has passed.
            present = max(now, self._scheduler.now)
            wait = min(wait - (present - now), max((present - self._since) / 8, _SHORTEST_UPDATE))
            now = present
        if wait < math.inf:
            until, wall = min(now + wait, alarm), wall_clock.now()
            start = self._wall if wall - _CATCH_UP < self._wall < wall else wall
            self._wall = start + until - now
            self._sleep = self._scheduler.sleep(until, self._wall, partial(self._wake, until))

    def disturb(self) -> None:
        """Resume the thread soon, though nothing that it polls has changed."""
        if self._poll is not None:
            self._before_access(by_kernel=True)

    def leave(self) -> None:
        if self._poll is not None:
            self._poll.unwatch()
        self._unwatch()
        cancel(self._sleep)
        cancel(self._check)
        self._poll = self._check = None

    def _watch(self) -> None:
        for waitable in self._watched:
            waitable.add(self._check_soon)

    def _unwatch(self) -> None:
        for waitable in self._watched:
            waitable.discard(self._check_soon)

    def _skip_to(self, moment: float) -> None:
        assert self._poll is not None
        self._poll.skip(round((moment - self._clock()) / self._card.instruction_time))

    def _before_access(self, by_kernel: bool) -> None:
        now = self._scheduler.device_time()
        self._was_accessed |= by_kernel
        if self._check is not None and self._accessed_at == now:
            return
        self._accessed_at = now
        self._skip_to(now)
        # After a store the loop cannot be skipped any further, so a delay would lose iterations.
        cancel(self._check)
        self._check = self._scheduler.at(now, self._check_now)

    def _wake(self, moment: float) -> None:
        self._card.memory.notify()
        self._go_on(moment)

    def _go_on(self, moment: float) -> None:
        self._skip_to(moment)
        self.leave()
        self._resume(moment)

    def _check_soon(self) -> bool:
        if self._check is None:
            self._unwatch()
            scheduler = self._scheduler
            now = scheduler.device_time()
            # Long waiters check seldom, or each step of one busy thread would wake them all.
            delay = min(max((now - self._since) / 16, _SOONEST_CHECK), _LATEST_CHECK)
            ahead = self._clock() - now
            if ahead > _LATEST_CHECK:  # it has run through a back-off, which takes real time
                self._check = scheduler.sleep(
                    now + ahead, wall_clock.now() + ahead, self._check_now
                )
            else:
                self._check = scheduler.at(now + self._card.policy.jitter(delay), self._check_now)
        return True

    def _check_now(self) -> None:
        poll, self._check = self._poll, None
        assert poll is not None
        if poll.is_external or self._was_accessed or poll.changed():
            self._go_on(self._scheduler.now)
        else:
            self._watch()


def describe_poll(poll: Poll, process: Resident) -> str:
    """What a loop is waiting on."""
    things = [str(waitable.name) for waitable in _objects(poll) if waitable.name is not None]
    for address, size in poll.reads[:_MOST_READS]:
        region = process.space.find(address)
        if region is None:
            things.append(f"host memory at {address & ADDRESS_MASK:#x}, through a window")
            continue
        value = process.space.peek(address, size)
        note = ", like memory that was never written" if value == junk_at(address, size) else ""
        things.append(f"{name_bytes(process, region, address)} (it holds {value}{note})")
    if poll.remaining is not None:
        things.append("the clock")
    return ", ".join(things) or "nothing, in an endless loop"


def _objects(poll: Poll) -> list[Waitable]:
    return [each for each in poll.objects if isinstance(each, Waitable)]
