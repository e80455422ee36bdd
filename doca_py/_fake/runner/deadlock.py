"""Whether another thread could still end a seeded wait on an idle device."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterable
from typing import ClassVar

from doca_py._runtime.threaded import BackgroundThread


class DeadlockDetector:
    """One wait's. Any thread of the user's might end it, except one in an idle seeded wait.

    A thread may write to host memory just before it waits or ends, which leaves no trace. So each
    wait that goes idle starts a generation, and a deadlock needs all of them to have checked their
    conditions within one generation and with the same threads alive.
    """

    _generations = itertools.count()
    _generation = 0
    _idle: ClassVar[dict[int | None, DeadlockDetector]] = {}

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self._thread = threading.get_ident()
        self._before_check: object = None
        self._checked: object = None

    def reset(self) -> None:
        """The wait is no longer idle."""
        self._idle.pop(self._thread, None)

    def is_deadlocked(self, callbacks: Iterable[int | None]) -> bool:
        """Call it after each failed check, with the threads of the callbacks that are running.

        Of several deadlocked waits, it is true for the one with the earliest deadline.
        """
        if self._idle.get(self._thread) is not self:
            DeadlockDetector._generation = next(self._generations)
            self._checked = None
            self._idle[self._thread] = self
        threads = {t.ident for t in threading.enumerate() if not isinstance(t, BackgroundThread)}
        threads.update(callbacks)
        state = self._generation, threads
        self._checked, self._before_check = self._before_check, state
        return self._checked == state and all(
            wait is not None and wait._checked == state and wait._deadline >= self._deadline
            for wait in map(self._idle.get, threads)
        )
