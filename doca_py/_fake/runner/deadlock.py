"""Whether any of the user's other threads could still end a seeded wait."""

from __future__ import annotations

import itertools
import sys
import threading
import time
import traceback
from typing import Any, ClassVar

from doca_py._runtime.threaded import THREAD_PREFIX

_NOT_THE_USERS = (THREAD_PREFIX, "pytest_timeout", "Dummy-")
_START = threading.Thread.start.__code__


class Standstill:
    """One waiting thread's view. The others count as able, unless they stand still too.

    A thread may have written to host memory just before it stopped, which leaves no trace. So
    each stop begins a new era, and all must have looked in vain during the same one.
    """

    _eras = itertools.count(1)
    _era = 0
    _still: ClassVar[dict[int | None, Standstill]] = {}

    def __init__(self, timeout: float) -> None:
        self._deadline = time.monotonic() + timeout
        self._thread = threading.get_ident()
        self._looking = self._looked = -1
        self._confirmations = 0

    def __enter__(self) -> Standstill:
        return self

    def __exit__(self, *_: object) -> None:
        self.moved()

    def look(self) -> None:
        """Call it before each look at what is awaited."""
        self._looking = Standstill._era

    def moved(self) -> None:
        self._still.pop(self._thread, None)
        self._confirmations = 0

    def is_total(self) -> bool:
        """Note a look in vain. Is every thread at a standstill, and this the one to give up?"""
        if self._thread not in self._still:
            self._still[self._thread] = self
            self._looking = Standstill._era = next(self._eras)
        self._looked = self._looking
        waits = [self._still.get(thread.ident) for thread in _user_threads()]
        total = all(
            wait is not None
            and wait._looked == Standstill._era
            and wait._deadline >= self._deadline
            for wait in waits
        )
        self._confirmations = self._confirmations + 1 if total else 0
        return total

    def is_confirmed(self) -> bool:
        """Whether a whole look has followed, which sees the last act of a thread that ended."""
        return self._confirmations > 1


def _user_threads() -> list[threading.Thread]:
    """Those that could act without another's help."""
    return [
        thread
        for thread in threading.enumerate()
        if not thread.name.startswith(_NOT_THE_USERS)
        and thread.is_alive()
        and not _awaits_another(thread)
    ]


def _awaits_another(thread: threading.Thread) -> bool:
    """Whether it is in a join, or waits on a condition, an event or a queue, with no time limit."""
    frame = sys._current_frames().get(thread.ident or 0)
    if frame is None or frame.f_globals is not vars(threading):
        return False
    name, local = frame.f_code.co_name, frame.f_locals
    if local.get("timeout") not in (None, -1):
        return False
    awaited: Any = local.get("self")
    if name in ("join", "_wait_for_tstate_lock"):
        is_users = awaited in threading.enumerate() and not awaited.name.startswith(THREAD_PREFIX)
        return is_users and bool(local.get("block", True))
    if any(caller.f_code is _START for caller, _ in traceback.walk_stack(frame)):
        return False  # it waits for a new thread that is not yet counted
    # A notification takes the waiter off this list at once, long before its thread runs.
    return name == "wait" and local.get("waiter") in getattr(awaited, "_waiters", ())
