"""The lock of a context or a process, which a blocking call holds while its kernel runs."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable
from typing import TypeVar

from doca_py._runtime.interface import Runtime

T = TypeVar("T")

_POLLERS = 0
"""The queue entry of pollers that found the lock taken. No thread has this id."""

_RETRIES = 8
"""Tries of the lock before a thread joins the queue. Strict order would cost each call a sleep."""


class FairLock:
    """A reentrant lock with a first-come, first-served queue of waiting threads.

    A thread that makes one call after another lets go of the GIL only while it holds the lock, so
    without the queue no other thread would ever find the lock free.
    """

    def __init__(self, lock: threading.RLock, runtime: Runtime, what: str) -> None:
        self.lock = lock
        self.queue: list[int] = []
        self._runtime = runtime
        self._what = what
        self._condition = threading.Condition(lock)

    def if_free(self, function: Callable[[], T]) -> T | None:
        """Call `function` with the lock held, unless another thread has it."""
        # Acquired inside the `try`, since Ctrl-C can land just as acquire() returns.
        try:
            return function() if self.lock.acquire(False) else None
        finally:
            try:  # noqa: SIM105 (Ctrl-C could land in suppress())
                self.lock.release()
            except RuntimeError:
                pass

    def is_free(self) -> bool:
        return bool(self.if_free(lambda: True))

    def is_mine(self) -> bool:
        """Whether this thread holds the lock."""
        try:
            self._condition.notify(0)  # Only the holder of a condition's lock may call this.
        except RuntimeError:
            return False
        return True

    def run(self, function: Callable[[], T], timeout: float, unless: Callable[[], bool]) -> T:
        """Call `function` with the lock held, or without it while `unless()` is true."""
        while True:
            self.wait(timeout, unless)
            if outcome := self.if_free(lambda: (function(),)):
                return outcome[0]
            if unless():
                return function()

    def for_poller(self, function: Callable[[], T]) -> T | None:
        """As `if_free`. If the lock is taken, the pollers run before the next call takes it."""
        outcome = self.if_free(lambda: (function(),))
        if outcome is None and _POLLERS not in self.queue:
            self.queue.append(_POLLERS)
        return outcome[0] if outcome else None

    def wait(self, timeout: float, unless: Callable[[], bool] = bool) -> None:
        """Return once the caller may take the lock, or `unless()` is true."""
        if not (self.if_free(lambda: not self.queue) or self.is_mine()):
            self._queue_up(timeout, unless)

    def _queue_up(self, timeout: float, unless: Callable[[], bool]) -> None:
        me, tries = threading.get_ident(), itertools.count()

        def is_available() -> bool:
            if self.if_free(self._dequeue_pollers):
                self._runtime.poll()
            if next(tries) >= _RETRIES and me not in self.queue:
                self.queue.append(me)
            return (self.queue[:1] in ([], [me]) and self.is_free()) or unless()

        # Waiting through the runtime keeps the time limit, and lets a seeded fake run the holder.
        try:
            self._runtime.wait(is_available, self._what, timeout)
        finally:
            if me in self.queue:
                self.queue.remove(me)

    def _dequeue_pollers(self) -> bool:
        queued = _POLLERS in self.queue
        if queued:
            self.queue.remove(_POLLERS)
        return queued
