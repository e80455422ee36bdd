"""The live mode: whoever waits runs the device, and a background thread does when nobody waits."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

from doca_py._driver.interrupts import InterruptsHeld
from doca_py._fake.hw.card import Card
from doca_py._fake.runner.runner import Runner
from doca_py._fake.runner.slices import recheck_memory, run_slice, total_changes
from doca_py._fake.sim.lock import LOCK
from doca_py._runtime import wall_clock
from doca_py._runtime.interface import Poller
from doca_py._runtime.threaded import LINGER, Repeater
from doca_py._runtime.wait import SHORTEST_SLEEP, Wait, backoff

_TICK = 1e-3  # the background thread's time slice, and how long it leaves the device to a waiter
_IDLE_TICK = 5e-3
_RECHECK_TIME = 0.01  # a wait that is idle for longer leaves parked kernels to the background
_IDLE_SHARE = 0.015  # of a core, for checking on parked kernels


class LiveRunner(Runner):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.waiter_ran_at = -math.inf
        self._background = Repeater("fake", self._run_in_background)
        self._changes, self._last_change = -1, 0.0
        card.scheduler.on_work = self._wake

    def wait(self, done: Callable[[], object], what: object, timeout: float, *, in_c: bool) -> None:
        if not _LiveWait(self, timeout, in_c).until(done):
            raise self.timed_out(what, timeout)

    def poll(self) -> bool:
        self.serve()
        return False

    def watch(self, poller: Poller) -> None:
        super().watch(poller)
        with LOCK:
            self.card.scheduler.note_change()
            if self.card.scheduler.on_work is not None:
                self._wake()

    def close(self) -> None:
        super().close()
        self._background.close()

    def time_to_next_event(self) -> float:
        scheduler = self.card.scheduler
        with LOCK:
            return 0 if scheduler.has_work() else max(scheduler.next_wall() - wall_clock.now(), 0)

    def _wake(self) -> None:
        self.card.scheduler.on_work = None
        self._background.wake()

    def _run_in_background(self) -> float | None:
        """Run the device for a time slice, unless a waiter does. Returns how long to sleep."""
        card, scheduler = self.card, self.card.scheduler
        began, cost = wall_clock.now(), time.thread_time()
        if began - self.waiter_ran_at < _TICK:
            return _TICK
        try:
            self._run_time_slice(began + _TICK)
        except BaseException:
            scheduler.on_work = self._wake  # the next event starts a new thread
            raise
        now, cost = wall_clock.now(), time.thread_time() - cost
        with LOCK:
            if scheduler.changes != self._changes:
                self._changes, self._last_change = scheduler.changes, now
            idle = now - self._last_change
            # Never much longer than the device has been idle, so that it stays prompt.
            sleep = max(_TICK / 4, min(idle / 8, _IDLE_TICK), min(cost / _IDLE_SHARE, idle, LINGER))
            sleep = min(sleep, max(self.time_to_next_event(), SHORTEST_SLEEP / 2))
            scheduler.on_work = self._wake if sleep > _TICK else None
            in_use = self.pollers or card.units.holders or scheduler.next_time() < math.inf
            return sleep if in_use or idle < LINGER else None

    def _run_time_slice(self, end: float) -> None:
        card, scheduler = self.card, self.card.scheduler
        with LOCK:
            scheduler.on_work = None
            scheduler.device_time()
            card.memory.recheck()
            changes = scheduler.changes
        # Checks that change nothing are all made, or the next round would begin before their end.
        while True:
            ran = run_slice(card, alone=True)
            self.serve()
            if not ran or (scheduler.changes != changes and wall_clock.now() > end):
                return


class _LiveWait(Wait):
    def __init__(self, runner: LiveRunner, timeout: float, in_c: bool) -> None:
        super().__init__(timeout)
        self._runner = runner
        self._in_c = in_c
        self._changes = -1

    def advance(self) -> bool:
        runner, card, now = self._runner, self._runner.card, self.now
        if now - self.last_change < _RECHECK_TIME or len(card.linked) > 1:
            # During a long driver call, the background thread has to run the pollers.
            if not self._in_c or now - self.start < _TICK:
                runner.waiter_ran_at = now
            recheck_memory(card)
        # The slice and the pollers share one hold. Log handlers and callbacks may block in it.
        with InterruptsHeld():
            run_slice(card)
            before, self._changes = self._changes, total_changes(card)
            may_block = card.output.pending or len(card.linked) > 1
            if not (self._in_c or may_block):
                runner.pollers.run()
        if may_block and not self._in_c:
            runner.serve_linked()
        return self._changes != before

    def idle(self) -> None:
        idle, left = self.now - self.last_change, self.start + self.timeout - self.now
        sleep = max(backoff(idle), min(idle / 32, 2 * _IDLE_TICK))
        time.sleep(min(sleep, left, self._runner.time_to_next_event()))

    def yield_to_threads(self) -> None:
        if not self._in_c:  # or the background thread would take over after a long slice
            self._runner.waiter_ran_at = self.now
        super().yield_to_threads()
