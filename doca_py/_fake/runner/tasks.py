"""Host callbacks on a seeded device. Each has a thread, but they run one at a time."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from random import Random
from typing import Literal

from doca_py._runtime.threaded import Workers
from doca_py._runtime.wait import PollingWait

State = Literal["new", "running", "suspended", "detached", "done"]

_DETACH_TIMEOUT = 5.0


class Task:
    """One callback. The thread that resumes it blocks until it returns or waits in the library.

    The callback may be waiting for that very thread, so after a time limit it is detached: it runs
    beside the script until its next wait.
    """

    def __init__(self, tasks: Tasks, function: Callable[[], None]) -> None:
        self.tasks = tasks
        self.state: State = "new"
        self.thread: int | None = None
        self.deadline = math.inf
        """The device time at which its present wait times out."""
        self.timed_out = False
        self._function = function
        self._changed = threading.Condition()

    def resume(self, timeout: float) -> None:
        with self._changed:
            if self.state in ("new", "suspended"):
                try:
                    self._start("running")
                    wait = PollingWait(timeout, lambda: self._changed.wait(timeout / 8))
                    wait.until(lambda: self.state != "running")
                finally:
                    if self.state == "running":  # type: ignore[comparison-overlap]
                        self._become("detached")

    def suspend(self) -> None:
        """Called on its own thread. Returns when it is resumed or detached."""
        with self._changed:
            if not self.tasks.closed:
                self._become("suspended")
                self._changed.wait_for(lambda: self.state != "suspended")

    def detach(self) -> None:
        with self._changed:
            if self.state != "done":
                self._start("detached")

    def _start(self, state: State) -> None:
        is_new = self.state == "new"
        self._become(state)
        if is_new:
            self.tasks.workers.run(self._run)

    def _run(self) -> None:
        self.thread = threading.get_ident()
        _current[self.thread] = self
        try:
            self._function()
        finally:
            del _current[self.thread]
            self.tasks.changes += 1
            with self._changed:
                self._become("done")

    def _become(self, state: State) -> None:
        self.state = state
        self._changed.notify_all()


_current: dict[int, Task] = {}


def current_task() -> Task | None:
    return _current.get(threading.get_ident()) if _current else None


class Tasks:
    """The callbacks of one device, whose default timeout is `timeout`."""

    def __init__(self, workers: Workers, random: Random, timeout: float) -> None:
        self.workers = workers
        self.changes = 0
        """Grows whenever a task is added, leaves a wait or ends."""
        self.closed = False
        self._random = random
        self._timeout = min(timeout, _DETACH_TIMEOUT)
        self._tasks: dict[Task, None] = {}
        self._running = threading.Lock()

    def add(self, function: Callable[[], None]) -> None:
        if self.closed:
            self.workers.run(function)
        else:
            self._tasks[Task(self, function)] = None
            self.changes += 1

    def run(self) -> None:
        """Resume each task once, in an order that the seed picks."""
        if not self._tasks or self._running.locked() or current_task():
            return
        with self._running:
            tasks = list(self._tasks)
            self._random.shuffle(tasks)
            for task in tasks:
                task.resume(self._timeout)
                if task.state == "done":
                    self._tasks.pop(task, None)

    def running_threads(self) -> list[int | None]:
        return [task.thread for task in list(self._tasks) if task.state in ("running", "detached")]

    def next_to_time_out(self) -> Task | None:
        if not self._tasks:
            return None
        waiting = [task for task in list(self._tasks) if task.state == "suspended"]
        return min(waiting, key=lambda task: task.deadline, default=None)

    def close(self) -> None:
        """Let every task run to its end by itself."""
        self.closed = True
        for task in list(self._tasks):
            task.detach()
        self._tasks.clear()
