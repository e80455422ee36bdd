"""The one lock that guards every fake in this process.

Under the GIL one lock costs no parallelism, and it lets linked devices reach into each other. Host
calls, device calls and events all run with it held. User code never does.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from doca_py._driver.interrupts import InterruptsHeld

T = TypeVar("T")

LOCK = threading.RLock()

# Otherwise a child that is forked during an event could never open a fake of its own.
os.register_at_fork(
    before=LOCK.acquire,
    after_in_parent=LOCK.release,
    after_in_child=getattr(LOCK, "_at_fork_reinit", LOCK.release),
)


def atomically(function: Callable[..., T], *args: Any) -> T:
    """Make a change that neither another thread nor Ctrl-C can interrupt."""
    with LOCK, InterruptsHeld():
        return function(*args)
