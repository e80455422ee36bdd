"""Keeps os.fork() out of the steps of a build that a child process could not recover from."""

from __future__ import annotations

import os
import threading

NO_FORK = threading.RLock()
"""A fork waits for this lock. Hold it only briefly: to import a module, which a child would wait
for forever, or to start a tool, whose pipes a child would keep open."""

os.register_at_fork(
    before=NO_FORK.acquire, after_in_parent=NO_FORK.release, after_in_child=NO_FORK.release
)
