"""Host callbacks on a seeded device: each has a thread, and one runs at a time, when told to."""

from __future__ import annotations

import math
import sys
import threading
from collections.abc import Callable
from random import Random
from typing import Literal

from doca_py._runtime.threaded import Workers

_GLANCE = 0.1
_PATIENCE = 10  # glances, after which even a callback that is computing is left to itself


class Task:
    """A "free" task has blocked outside the library, and goes on until it next waits inside."""

    def __init__(self, tasks: Tasks, function: Callable[[], None]) -> None:
        self.tasks = tasks
        self.function = function
        self.state: Literal["new", "running", "paused", "free", "done"] = "new"
        self.turn = threading.Condition()
        self.thread = 0
        self.deadline = math.inf
        self.expired = False

    def pause(self) -> None:
        """Hand the baton back, and return when it comes round again."""
        with self.turn:
            if not self.tasks.closed:
                self._become("paused")
                self.turn.wait_for(lambda: self.state != "paused")

    def set_free(self) -> None:
        with self.turn:
            if self.state in ("running", "paused"):
                self._become("free")

    def run(self) -> None:
        self.thread = threading.get_ident()
        _current[self.thread] = self
        try:
            self.function()
        finally:
            del _current[self.thread]
            self.tasks.progress += 1
            with self.turn:
                self._become("done")

    def resume(self, workers: Workers) -> None:
        """Let it run until it waits, ends, or is seen to be stuck on something else."""
        with self.turn:
            if self.state not in ("new", "paused"):
                return
            new = self.state == "new"
            try:
                self._become("running")
                if new:
                    workers.run(self.run)
                self._await_baton()
            finally:
                if self._has_baton():
                    self._become("free")

    def _has_baton(self) -> bool:
        return self.state == "running"

    def _await_baton(self) -> None:
        last = None
        for _ in range(_PATIENCE):
            if self.turn.wait_for(lambda: not self._has_baton(), _GLANCE):
                return
            frame = sys._current_frames().get(self.thread)
            place = frame and (id(frame), frame.f_lasti)
            if place and place == last:
                return
            last = place

    def _become(self, state: Literal["running", "paused", "free", "done"]) -> None:
        self.state = state
        self.turn.notify_all()


_current: dict[int, Task] = {}


def current_task() -> Task | None:
    return _current.get(threading.get_ident()) if _current else None


class Tasks:
    def __init__(self, workers: Workers, random: Random) -> None:
        self.progress = 0
        """Grows whenever a task is added, leaves a wait or ends."""
        self.closed = False
        self._workers = workers
        self._random = random
        self._tasks: dict[Task, None] = {}
        self._serving = threading.Lock()

    def add(self, function: Callable[[], None]) -> None:
        if self.closed:
            self._workers.run(function)
            return
        self._tasks[Task(self, function)] = None
        self.progress += 1

    def run(self) -> None:
        """Give each task a turn, in an order that the seed picks."""
        if not self._tasks or self._serving.locked() or current_task():
            return
        with self._serving:
            tasks = list(self._tasks)
            self._random.shuffle(tasks)
            for task in tasks:
                task.resume(self._workers)
                if task.state == "done":
                    self._tasks.pop(task, None)

    def any_at_large(self) -> bool:
        """Whether a task, other than the caller, is running by itself."""
        caller = current_task()
        return any(t.state in ("free", "running") and t is not caller for t in list(self._tasks))

    def most_urgent(self) -> Task | None:
        """The waiting task whose timeout comes first."""
        paused = [task for task in list(self._tasks) if task.state == "paused"]
        return min(paused, key=lambda task: task.deadline, default=None)

    def close(self) -> None:
        """Let every task run to its end by itself."""
        self.closed = True
        for task in list(self._tasks):
            with task.turn:
                if task.state == "new":
                    task.state = "free"
                    self._workers.run(task.run)
            task.set_free()
        self._tasks.clear()
