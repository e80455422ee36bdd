"""Where a kernel rests while it polls unchanged memory, or waits for the clock."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from doca_py._fake.hw.card import Engine, Event, cancel

if TYPE_CHECKING:
    from doca_py._fake.cpu.idle.polling import Poll

_SOONEST_LOOK, _LATEST_LOOK = 2e-7, 2e-5
_CATCH_UP = 0.15  # how much oversleeping the next sleep of a clock loop makes up for
_PROBE_EFFORT = 1000


class Parking:
    """One activation's. `resume` is given the time that it slept until, or 0 after a look."""

    def __init__(self, engine: Engine, resume: Callable[[float], None]) -> None:
        self._engine = engine
        self._resume = resume
        self._look: Event | None = None
        self._sleep: Event | None = None
        self._since = self._wall = 0.0

    def park(self, poll: Poll, now: float, alarm: float, *, fresh: bool) -> None:
        """Rest from `now`. A clock loop sleeps until it would end, or until `alarm`."""
        engine = self._engine
        engine.effort += _PROBE_EFFORT
        if fresh or not poll.idle:
            self._since = now
            engine.stir()
        self._poll = poll
        if not poll.is_sleep:
            engine.parked[self._look_soon] = None
        if poll.wait_ns is not None:
            until = min(now + poll.wait_ns * 1e-9, alarm)
            wall = time.monotonic()
            start = self._wall if wall - _CATCH_UP < self._wall < wall else wall
            self._wall = start + until - now
            self._sleep = engine.sleep(until, self._wall, partial(self._wake, until))

    def leave(self) -> None:
        self._engine.parked.pop(self._look_soon, None)
        cancel(self._sleep)
        cancel(self._look)

    def _wake(self, until: float) -> None:
        self.leave()
        self._engine.stir()
        self._resume(until)

    def _look_soon(self) -> None:
        # Long waiters look seldom, or each step of one busy thread would wake them all.
        engine = self._engine
        now = engine.clock()
        delay = min(max((now - self._since) / 16, _SOONEST_LOOK), _LATEST_LOOK)
        self._look = engine.at(now + engine.jitter(delay), self._look_now)

    def _look_now(self) -> None:
        poll = self._poll
        if poll.objects or poll.outside or poll.writes or poll.changed():
            self.leave()
            self._resume(0)
        else:
            self._engine.parked[self._look_soon] = None
