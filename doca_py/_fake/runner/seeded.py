"""The seeded mode: the device advances only inside the library's calls."""

from __future__ import annotations

import math
from collections.abc import Callable

from doca_py._fake.hw.card import Card
from doca_py._fake.runner.deadlock import DeadlockDetector
from doca_py._fake.runner.runner import Runner
from doca_py._fake.runner.slices import (
    next_time,
    pass_time,
    recheck_memory,
    run_slice,
    total_changes,
)
from doca_py._fake.runner.tasks import Task, Tasks, current_task
from doca_py._fake.sim.lock import LOCK
from doca_py._runtime import wall_clock
from doca_py._runtime.interface import Poller
from doca_py._runtime.wait import Wait

# In device time:
_SHORTEST_TIMEOUT = 1e-5  # so that a loop of waits with timeout=0 gets somewhere
_LOOKAHEAD = 1e-5  # how far the device runs past an event before the host may react to it
_IDLE_POLL_TIME = 1e-4

_SHORTEST_CPU_LIMIT = 1.0
_WALL_TIME_FACTOR = 5
_IDLE_ROUNDS = 4  # pollers may pass work to each other without any sign of it
_SERVE_INTERVAL_IN_C = 64  # rounds


class SeededRunner(Runner):
    def __init__(self, card: Card, timeout: float) -> None:
        super().__init__(card)
        self.tasks = Tasks(self.workers, card.random, timeout)

    def wait(self, done: Callable[[], object], what: object, timeout: float, *, in_c: bool) -> None:
        task = current_task()
        wait: _TaskWait | _SeededWait
        if task is not None and task.tasks is self.tasks and not in_c:
            wait = _TaskWait(self, timeout, task)
        else:
            wait = _SeededWait(self, timeout, in_c=in_c)
        try:
            if not wait.until(done):
                raise self.timed_out(what, timeout, idle=wait.ended_idle)
        finally:
            wait.leave()

    def poll(self) -> bool:
        task = current_task()
        if task is not None and task.tasks is self.tasks:
            self.tasks.changes += 1
            task.suspend()
            return True
        before = self.changes()
        self.serve_linked()
        self.step(math.inf)
        self.serve_linked()
        if self.changes() != before or next_time(self.card) < math.inf:
            return True
        pass_time(self.card, self.card.scheduler.clock() + _IDLE_POLL_TIME)
        return False

    def watch(self, poller: Poller) -> None:
        super().watch(poller)
        self.tasks.changes += 1

    def spawn(self, function: Callable[[], None]) -> None:
        self.tasks.add(function)

    def serve(self) -> None:
        super().serve()
        self.tasks.run()

    def close(self) -> None:
        self.tasks.close()
        super().close()

    def changes(self) -> int:
        return total_changes(self.card) + self.tasks.changes

    def step(self, limit: float) -> None:
        """Run the device until something changes, or up to the device time `limit`."""
        card, before = self.card, total_changes(self.card)
        recheck_memory(card)
        while total_changes(card) == before:
            moment = next_time(card)
            if moment > limit or moment == math.inf:
                return
            if not run_slice(card, min(limit, max(moment, card.scheduler.now) + _LOOKAHEAD)):
                return  # a linked live device is asleep, which takes wall time


class _DeviceTimeWait(Wait):
    """Its timeout is device time, which a computing kernel takes far longer to use up.

    So it also ends after that much CPU time, which other programs on the machine do not affect.
    """

    ended_idle = False

    def __init__(self, runner: SeededRunner, timeout: float) -> None:
        super().__init__(timeout)
        self._runner = runner
        with LOCK:
            self._deadline = runner.card.scheduler.clock() + max(timeout, _SHORTEST_TIMEOUT)
        self._limit = max(timeout, _SHORTEST_CPU_LIMIT)
        self._cpu_start = wall_clock.cpu_time()

    def is_over(self) -> bool:
        waited = self.now - self.start
        return waited > self._limit and (
            waited > self._limit * _WALL_TIME_FACTOR
            or wall_clock.cpu_time() - self._cpu_start > self._limit
        )


class _TaskWait(_DeviceTimeWait):
    """A callback's wait, which leaves the device to the thread that resumed the callback."""

    def __init__(self, runner: SeededRunner, timeout: float, task: Task) -> None:
        super().__init__(runner, timeout)
        self._task = task
        task.deadline, task.timed_out = self._deadline, False

    def advance(self) -> bool:
        self._task.suspend()
        return True

    def is_over(self) -> bool:
        return self._task.timed_out or self._runner.tasks.closed or super().is_over()

    def leave(self) -> None:
        self._task.deadline = math.inf
        self._runner.tasks.changes += 1


class _SeededWait(_DeviceTimeWait):
    """Runs the device and the host's pollers and callbacks in alternation."""

    def __init__(self, runner: SeededRunner, timeout: float, *, in_c: bool) -> None:
        super().__init__(runner, timeout)
        self._card = runner.card
        self._in_c = in_c
        self._detector = DeadlockDetector(self.start + timeout)
        self._rounds = self._idle_rounds = 0
        self._changes = runner.changes()
        self._host_time = self._card.scheduler.host_time
        self._expired = False

    def advance(self) -> bool:
        runner = self._runner
        self._count_driver_calls()
        if (self._rounds or self._in_c) and not self._expired:  # pollers go first, if they may
            self._step()
        self._rounds += 1
        if not self._in_c or self._idle_rounds or self._rounds % _SERVE_INTERVAL_IN_C == 0:
            runner.serve_linked()
        if (changes := runner.changes()) != self._changes:
            self._changes, self._idle_rounds = changes, 0
            self._detector.reset()
        elif self._rounds > 1:
            self._idle_rounds += 1
        return self._idle_rounds <= _IDLE_ROUNDS

    def is_over(self) -> bool:
        return self._expired or (self._rounds > 1 and not self._idle_rounds and super().is_over())

    def idle(self) -> None:
        """Skip to the next time limit, once other threads have had that long to end the wait."""
        if (task := current_task()) is not None:
            task.detach()  # it is inside a driver call, which only the script can end now
        card, tasks = self._card, self._runner.tasks
        with LOCK:
            has_live_peer = any(c.scheduler.live and c.scheduler.backlog() for c in card.linked)
            kill = card.watchdog.next_kill()
        task = tasks.next_to_time_out()
        alarm = min(kill, task.deadline if task else math.inf)
        if (
            self.now - self.start < self.timeout
            and self.now - self.last_change < alarm - card.scheduler.now
            and (has_live_peer or not self._detector.is_deadlocked(tasks.running_threads()))
        ):
            super().idle()
            self._host_time = card.scheduler.host_time
            return
        self._detector.reset()
        is_idle = next_time(card) == math.inf
        kills = kill == alarm <= self._deadline and kill < math.inf
        if kills or not is_idle:
            pass_time(card, min(alarm, self._deadline))
        if kills:
            return
        if task is not None and task.deadline <= self._deadline:
            task.timed_out = True
        else:
            self._expired, self.ended_idle = True, is_idle

    def leave(self) -> None:
        self._detector.reset()

    def _count_driver_calls(self) -> None:
        """A condition or a callback that keeps making RPCs uses up the timeout too."""
        before, self._host_time = self._host_time, self._card.scheduler.host_time
        self._expired |= self._host_time > max(before, self._deadline)

    def _step(self) -> None:
        runner, scheduler = self._runner, self._card.scheduler
        began = scheduler.now
        if began >= self._deadline and runner.changes() != self._changes:
            # Another thread has skipped past the deadline, and may have started what ends the wait.
            self._deadline = began + max(self.timeout, _SHORTEST_TIMEOUT)
        # Pollers may be about to start work, so they get some rounds before time is skipped.
        may_skip = self._idle_rounds >= _IDLE_ROUNDS or not runner.pollers
        if may_skip or next_time(self._card) <= began + _LOOKAHEAD:
            task = runner.tasks.next_to_time_out()
            runner.step(min(self._deadline, task.deadline) if task else self._deadline)
        if self._idle_rounds > _IDLE_ROUNDS and runner.changes() == self._changes:
            self._deadline += scheduler.now - began  # checks for other threads' writes are free
