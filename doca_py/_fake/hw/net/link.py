"""The far end of the cable on a port of the fake."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial

from doca_py._driver.interrupts import uninterrupted
from doca_py._fake.hw.net.port import Port
from doca_py._fake.sim.lock import LOCK, atomically

_MOST_KEPT = 1 << 16
"""Frames that wait for `take`. A live kernel may send without end while nobody looks."""


class PortLink:
    sees_queues = True

    def __init__(self, port: Port) -> None:
        self._port = port
        self._frames: deque[tuple[float, bytes]] = deque()
        self.lost = 0
        port.listeners.append(self._keep)

    def send(self, frame: bytes, gap: float, *, lossless: bool = False) -> None:
        with LOCK:
            uninterrupted(self._port.send, self, frame, gap, lossless)

    def backlog(self) -> int:
        return len(self._port.inbound)

    def withdraw(self) -> None:
        atomically(self._port.withdraw, self)

    def take(self) -> list[tuple[float, bytes]]:
        return [self._frames.popleft() for _ in range(len(self._frames))]

    def drained(self) -> Callable[[], bool]:
        return partial(atomically, atomically(self._port.drained))

    def close(self) -> None:
        atomically(self._port.listeners.remove, self._keep)

    def _keep(self, time: float, frame: bytes) -> None:
        if len(self._frames) < _MOST_KEPT:
            self._frames.append((time, frame))
        else:
            self.lost += 1
