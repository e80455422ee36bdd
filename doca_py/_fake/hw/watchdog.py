"""Limits how long an activation may hold its execution unit."""

from __future__ import annotations

import math
from typing import Protocol

from doca_py._fake.report.rule import Fault


class Watchdog:
    """Checks the timers of waiting activations. They have no event, and so keep no device busy."""

    def __init__(self, stated_limit: float, kill_time: float) -> None:
        self.stated_limit = min(stated_limit, kill_time)
        self.kill_time = kill_time
        self._timers: dict[RunTimer, None] = {}
        self.next_check = math.inf

    def add(self, timer: RunTimer) -> None:
        self._timers[timer] = None
        self.next_check = min(self.next_check, timer.alarm)

    def discard(self, timer: RunTimer) -> None:
        self._timers.pop(timer, None)

    def next_kill(self) -> float:
        """When a waiting activation will be killed if nothing changes, or infinity."""
        return min((timer.deadline for timer in self._timers), default=math.inf)

    def check(self, now: float) -> None:
        if now >= self.next_check - 1e-9:
            for timer in list(self._timers):
                if timer in self._timers:
                    timer.check(now)
            self.next_check = min((timer.alarm for timer in self._timers), default=math.inf)


class Timed(Protocol):
    def warn(self, code: str, message: str) -> None: ...

    def fail(self, fault: Fault) -> None: ...


class RunTimer:
    """One activation's run time. It warns at the limit that the card states, and kills later."""

    def __init__(self, watchdog: Watchdog, who: Timed, now: float) -> None:
        self._watchdog = watchdog
        self._who = who
        self.alarm = now + watchdog.stated_limit
        self.deadline = now + watchdog.kill_time

    def add(self, seconds: float) -> None:
        """Count run time that the device clock has not seen."""
        self.alarm -= seconds
        self.deadline -= seconds

    def check(self, now: float) -> None:
        now += 1e-9
        if self.alarm < self.deadline and now >= self.alarm:
            self.alarm = self.deadline
            limit = self._watchdog.stated_limit
            self._who.warn("long-activation", f"{self._who} has run for more than {limit:g} s")
        if now >= self.deadline:
            limit = self._watchdog.kill_time
            self._who.fail(Fault("watchdog", f"{self._who} has run for {limit:g} s of device time"))
