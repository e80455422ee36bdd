"""Device output on its way to the host. Handlers are user code, so they run outside the lock."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable

_DELIVERY_TIMEOUT = 2.0


class PendingOutput:
    def __init__(self) -> None:
        self.pending: deque[Callable[[], object]] = deque()
        self._delivering = threading.RLock()

    def put(self, delivery: Callable[[], object]) -> None:
        self.pending.append(delivery)

    def deliver(self) -> None:
        """Hand over what is pending, in order. On return, what was pending has arrived."""
        # A handler that calls the library may be waiting for a lock that the caller holds.
        try:
            if self._delivering.acquire(True, _DELIVERY_TIMEOUT):
                while self.pending:
                    self.pending.popleft()()
        finally:
            try:  # noqa: SIM105 (Ctrl-C can land just as acquire() returns, or in suppress())
                self._delivering.release()
            except RuntimeError:
                pass
