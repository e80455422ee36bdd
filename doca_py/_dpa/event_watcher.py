"""Polling for the sync events that launches wait for, or end with."""

from __future__ import annotations

import math
import threading
from collections import OrderedDict
from itertools import islice

import doca_py as dp
from doca_py._runtime.interface import Runtime

_BATCH = 16
"""Of many events, one poll reads this many of the oldest, of the newest and of the others."""

_RPC_INTERVAL = 0.01
"""Seconds between reads that take an RPC. About one RPC's time, to leave the context half free."""

_IDLE_POLLS = 2
"""Polls in a row at which the clock has not moved, before the device counts as idle."""


class EventWatcher:
    """Reads the events of one context that have waiters, at a bounded cost for each poll.

    A seeded fake stops its clock when it is idle, and then gives up on a wait. So when the clock
    stands still, no read is put off until later.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._lock = threading.RLock()
        """Any thread may add an event while another lists them."""
        self._in_host_memory: OrderedDict[dp.SyncEvent, None] = OrderedDict()
        self._in_heap: OrderedDict[dp.SyncEvent, None] = OrderedDict()
        self._unread: list[dp.SyncEvent] = []
        """What is left of the current pass over the events in host memory."""
        self._unread_in_heap: list[dp.SyncEvent] = []
        self._next_rpc = -math.inf
        self._polled_at = -math.inf
        self._idle_polls = 0

    def add(self, event: dp.SyncEvent) -> None:
        self._idle_polls = 0
        with self._lock:
            (self._in_heap if event._needs_rpc else self._in_host_memory)[event] = None

    def discard(self, event: dp.SyncEvent) -> None:
        with self._lock:
            (self._in_heap if event._needs_rpc else self._in_host_memory).pop(event, None)

    def poll(self) -> None:
        events = self._in_host_memory
        many = len(events) > 3 * _BATCH
        if many or self._in_heap:
            now = self._runtime.clock()
            self._idle_polls = self._idle_polls + 1 if now == self._polled_at else 0
            self._polled_at = now
            idle = self._idle_polls >= _IDLE_POLLS and self._next_rpc < math.inf
            if self._in_heap and (idle or now >= self._next_rpc):
                self._next_rpc = math.inf
                self._runtime.spawn(self._read_by_rpc)
        with self._lock:
            due = self._batch() if many and self._idle_polls != _IDLE_POLLS else list(events)
        for event in due:
            if event in events:
                event._poll()

    def _batch(self) -> list[dp.SyncEvent]:
        events = self._in_host_memory
        unread = self._unread = self._unread or list(reversed(events))
        others = unread[: -_BATCH - 1 : -1]
        del unread[-_BATCH:]
        return [*islice(events, _BATCH), *others, *islice(reversed(events), _BATCH)]

    def _read_by_rpc(self) -> None:
        """Read the oldest event, and one other in turn. This blocks, so it runs on a worker."""
        events = self._in_heap
        try:
            with self._lock:
                unread = self._unread_in_heap = self._unread_in_heap or list(reversed(events))
                due = dict.fromkeys([*islice(events, 1), *unread[-1:]])
            for event in due:
                if event in events:
                    event._poll()
            del unread[-1:]
        finally:
            self._next_rpc = self._runtime.clock() + _RPC_INTERVAL
