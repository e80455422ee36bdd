"""Keeps a kernel off the CPU while it polls something unchanged, or waits for the clock."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from doca_py._fake.hw.card import Card, Resident
from doca_py._fake.hw.traps import name_bytes
from doca_py._fake.hw.window.keys import ADDRESS_MASK
from doca_py._fake.sim.scheduler import Event, cancel
from doca_py._fake.sim.waitable import Waitable
from doca_py._runtime import wall_clock

if TYPE_CHECKING:
    from doca_py._fake.cpu.idle.polling import Poll

_SOONEST_CHECK, _LATEST_CHECK = 2e-7, 2e-5
_CATCH_UP = 0.15  # how much oversleeping the next sleep of a clock loop makes up for
_PROBE_COST = 1000
_MOST_READS = 3


class Parking:
    """One activation's. `resume` is given the time until which it slept, or else 0."""

    def __init__(self, card: Card, resume: Callable[[float], None]) -> None:
        self._card = card
        self._scheduler = card.scheduler
        self._resume = resume
        self._watched: list[Waitable] = []
        self._check: Event | None = None
        self._sleep: Event | None = None
        self._since = self._wall = 0.0

    def park(self, poll: Poll, now: float, alarm: float, *, fresh: bool) -> None:
        """Rest from `now`. A clock loop sleeps until it would end, or until `alarm`."""
        card = self._card
        self._scheduler.spend(_PROBE_COST)
        if fresh or not poll.idle:
            self._since = now
            card.memory.notify()
        self._poll = poll
        self._watched = _objects(poll)
        if not poll.is_sleep:
            self._watched.append(card.handles.revoked)
            if poll.reads or poll.writes:
                self._watched.append(card.memory)
        self._watch()
        if poll.wait_ns is not None:
            until = min(now + poll.wait_ns * 1e-9, alarm)
            wall = wall_clock.now()
            start = self._wall if wall - _CATCH_UP < self._wall < wall else wall
            self._wall = start + until - now
            self._sleep = self._scheduler.sleep(until, self._wall, partial(self._wake, until))

    def leave(self) -> None:
        self._unwatch()
        cancel(self._sleep)
        cancel(self._check)

    def _watch(self) -> None:
        for waitable in self._watched:
            waitable.add(self._check_soon)

    def _unwatch(self) -> None:
        for waitable in self._watched:
            waitable.discard(self._check_soon)

    def _wake(self, until: float) -> None:
        self.leave()
        self._card.memory.notify()
        self._resume(until)

    def _check_soon(self) -> bool:
        # Long waiters check seldom, or each step of one busy thread would wake them all.
        self._unwatch()
        now = self._scheduler.device_time()
        delay = min(max((now - self._since) / 16, _SOONEST_CHECK), _LATEST_CHECK)
        self._check = self._scheduler.at(now + self._card.policy.jitter(delay), self._check_now)
        return True

    def _check_now(self) -> None:
        poll = self._poll
        if poll.objects or poll.outside or poll.writes or poll.changed():
            self.leave()
            self._resume(0)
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
        things.append(f"{name_bytes(process, region, address)} (it holds {value})")
    if poll.wait_ns is not None:
        things.append("the clock")
    return ", ".join(things) or "nothing, in an endless loop"


def _objects(poll: Poll) -> list[Waitable]:
    return [each for each in poll.objects if isinstance(each, Waitable)]
