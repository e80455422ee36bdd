"""The seeded mode: nothing advances but inside the library's calls."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable

from doca_py._errors import WaitTimeout
from doca_py._fake.hw.card import Card
from doca_py._fake.runner.deadlock import Standstill
from doca_py._fake.runner.runner import HostSide
from doca_py._fake.runner.slices import burst, end_slice, look_again, total_activity
from doca_py._fake.runner.tasks import Task, Tasks, current_task
from doca_py._fake.sim.lock import LOCK
from doca_py._runtime.interface import Poller
from doca_py._runtime.threaded import rest_after

_SHORTEST_WAIT = 1e-5  # of device time, so that a loop of waits with timeout=0 gets somewhere
_LEAST_EFFORT = 1.0  # seconds of CPU time
_WORST_LOAD = 5
_LEAP = 1e-5
_QUIET_ROUNDS = 4  # pollers may pass work to each other without any sign of it
_IDLE_POLL = 1e-4
_BREATH = 1e-5
_STINT = 0.01
_BURSTS_IN_C = 64


class _Backstop:
    """Ends a wait on a device that is too slow to simulate for its timeout ever to come.

    It counts CPU time, so that other programs on the machine do not change how a seed ends.
    """

    def __init__(self, timeout: float) -> None:
        limit = max(timeout, _LEAST_EFFORT)
        self._cpu = time.process_time() + limit
        self._soonest = time.monotonic() + limit
        self._latest = time.monotonic() + limit * _WORST_LOAD

    def is_reached(self) -> bool:
        now = time.monotonic()
        return now > self._soonest and (now > self._latest or time.process_time() > self._cpu)


class SeededHost(HostSide):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.tasks = Tasks(self.workers, card.random)

    def wait(self, done: Callable[[], object], what: object, timeout: float, *, in_c: bool) -> None:
        task = current_task()
        if task is not None and task.tasks is self.tasks and not in_c:
            self._wait_as_task(task, done, what, timeout)
        elif not done():
            with Standstill(timeout) as standstill:
                _Wait(self, what, timeout, standstill).run(done, in_c=in_c)

    def poll(self) -> bool:
        card, task = self.card, current_task()
        if task is not None and task.tasks is self.tasks:
            self.tasks.progress += 1
            task.pause()
            return True
        before = self.progress()
        self.serve_linked()
        self.step(math.inf)
        self.serve_linked()
        with LOCK:
            if self.progress() != before or self.next_time() < math.inf:
                return True
            card.scheduler.advance(card.scheduler.now + _IDLE_POLL)
            end_slice(card)
        return False

    def watch(self, poller: Poller) -> None:
        self.pollers.add(poller)
        self.tasks.progress += 1

    def spawn(self, function: Callable[[], None]) -> None:
        self.tasks.add(function)

    def serve(self) -> None:
        super().serve()
        self.tasks.run()

    def close(self) -> None:
        self.tasks.close()
        super().close()

    def progress(self) -> int:
        return total_activity(self.card) + self.tasks.progress

    def step(self, limit: float) -> None:
        """Run until something changes, and then take no leap before the host has had its say."""
        card, before = self.card, total_activity(self.card)
        look_again(card)
        while total_activity(card) == before:
            with LOCK:
                moment = self.next_time()
            if moment > limit or moment == math.inf:
                return
            burst(card, min(limit, max(moment, card.scheduler.now) + _LEAP))
            if not any(peer.scheduler.budget_used for peer in card.linked):
                return  # a live peer's sleep, which takes real time

    def next_time(self) -> float:
        """When the next event of any linked device is due, on this one's clock."""
        own = self.card
        if len(own.linked) == 1:
            return own.scheduler.next_time()
        return min(card.scheduler.next_time() - card.epoch for card in own.linked) + own.epoch

    def _wait_as_task(
        self, task: Task, done: Callable[[], object], what: object, timeout: float
    ) -> None:
        backstop = _Backstop(timeout)
        task.deadline, task.expired = self.card.scheduler.clock() + timeout, False
        try:
            while not done():
                if task.expired or self.tasks.closed or backstop.is_reached():
                    raise self.timed_out(what, timeout)
                task.pause()
        finally:
            task.deadline = math.inf
            self.tasks.progress += 1


class _Wait:
    """One wait. Its timeout is in device time, with a backstop."""

    def __init__(
        self, host: SeededHost, what: object, timeout: float, standstill: Standstill
    ) -> None:
        self._host = host
        self._card = host.card
        self._what = what
        self._timeout = timeout
        self._standstill = standstill
        self._start = self._breathed = time.monotonic()
        self._backstop = _Backstop(timeout)
        self._deadline = host.card.scheduler.clock() + max(timeout, _SHORTEST_WAIT)

    def run(self, done: Callable[[], object], *, in_c: bool) -> None:
        host = self._host
        quiet = rounds = 0
        while True:
            before = host.progress()
            self._standstill.look()
            rounds += 1
            if not in_c or quiet or rounds % _BURSTS_IN_C == 0:
                host.serve_linked()
            if done():
                return
            if rounds > 1 and not quiet:
                self._mind_the_wall()
            if quiet >= _QUIET_ROUNDS or not self._leaps():
                host.step(self._limit())
            if host.progress() != before:
                quiet = 0
                self._standstill.moved()
            elif (quiet := quiet + 1) > _QUIET_ROUNDS:
                self._stand_still()

    def _limit(self) -> float:
        task = self._host.tasks.most_urgent()
        return min(self._deadline, task.deadline) if task else self._deadline

    def _leaps(self) -> bool:
        """Whether the next step would skip time in which the pollers might have started work."""
        with LOCK:
            return (
                bool(self._host.pollers)
                and self._host.next_time() > self._card.scheduler.now + _LEAP
            )

    def _mind_the_wall(self) -> None:
        if self._backstop.is_reached():
            raise self._host.timed_out(self._what, self._timeout)
        now = time.monotonic()
        if now - self._breathed > _STINT and threading.active_count() > 1:
            time.sleep(_BREATH)
            self._breathed = now

    def _stand_still(self) -> None:
        """The device can do nothing more before the deadline, unless the host does something."""
        if (task := current_task()) is not None:
            task.set_free()
        with LOCK:
            peers = self._card.linked
            elsewhere = any(
                peer.scheduler.live and peer.scheduler.next_time() < math.inf for peer in peers
            )
        if elsewhere or self._host.tasks.any_at_large():
            self._standstill.moved()
            self._rest()
        elif not self._standstill.is_total():
            self._rest()
        elif self._standstill.is_confirmed():
            self._end_the_soonest()

    def _rest(self) -> None:
        waited = time.monotonic() - self._start
        if waited > self._timeout:
            raise self._host.timed_out(self._what, self._timeout)
        rest = rest_after(waited)
        time.sleep(rest)
        with LOCK:
            self._card.scheduler.advance(self._card.scheduler.now + rest)
            end_slice(self._card)
            self._deadline = max(self._deadline, self._card.scheduler.now + _SHORTEST_WAIT)

    def _end_the_soonest(self) -> None:
        """Skip to whichever comes first: a watchdog, a callback's timeout, or our own."""
        card, task = self._card, self._host.tasks.most_urgent()
        self._standstill.moved()
        with LOCK:
            limit = self._limit()
            killing = card.watchdog.next_kill()
            if killing <= limit and killing < math.inf:
                card.scheduler.advance(killing)
                end_slice(card)
                return
            goes_on = self._host.next_time() < math.inf
            if goes_on:
                card.scheduler.advance(limit)
        if task is not None and task.deadline <= self._deadline:
            task.expired = True
        elif goes_on:
            raise self._host.timed_out(self._what, self._timeout)
        else:
            raise self._stalled()

    def _stalled(self) -> WaitTimeout:
        return self._host.failure(f"gave up waiting for {self._what}: nothing could still end it")
