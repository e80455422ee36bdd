"""The live mode: whoever waits runs the device, and a background thread does when nobody does."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from doca_py._fake.hw.card import Card
from doca_py._fake.runner.runner import HostSide
from doca_py._fake.runner.slices import burst, look_again, total_activity
from doca_py._fake.sim.lock import LOCK
from doca_py._runtime.interface import Poller
from doca_py._runtime.threaded import THREAD_PREFIX, rest_after

_BREATH = 1e-5  # a sleep just long enough for another thread to take the GIL and the lock
_WAITER_STINT = 4e-3
_BACKGROUND_STINT = 1e-3
_TICK = 1e-3
_QUIET_TICK = 5e-3
_OWN_LOOKS = 0.01  # a wait that is quiet for longer leaves parked kernels to the background
_IDLE_SHARE = 0.015  # of a core, for looking at parked kernels
_LONGEST_REST = 1.0
_LINGER = 1.0


def _rest(quiet: float, cost: float) -> float:
    """How long the background thread sleeps: never much longer than the device has been quiet."""
    thrifty = min(cost / _IDLE_SHARE, quiet, _LONGEST_REST)
    return max(_TICK / 4, min(quiet / 8, _QUIET_TICK), thrifty)


class LiveHost(HostSide):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self._thread: threading.Thread | None = None
        self._alarm = threading.Lock()
        self._alarm.acquire()
        self._driven_at = 0.0
        self._closed = False
        card.scheduler.on_work = self._rouse

    def wait(self, done: Callable[[], object], what: object, timeout: float, *, in_c: bool) -> None:
        card = self.card
        start = now = active = breathed = time.monotonic()
        activity = -1
        while not done():
            if now - start > timeout:
                raise self.timed_out(what, timeout)
            if now - active < _OWN_LOOKS or len(card.linked) > 1:
                # The background thread has to run the pollers for a long driver call.
                if not in_c or now - start < _TICK:
                    self._driven_at = now
                look_again(card)
            burst(card)
            if (latest := total_activity(card)) == activity:
                rest = max(rest_after(now - active), min((now - active) / 32, _QUIET_TICK * 2))
                rest = min(rest, start + timeout - now, self._until_wake())
                time.sleep(max(rest, 0))
            else:
                activity, active = latest, now
                if now - breathed > _WAITER_STINT:
                    if not in_c:  # or the background thread would take over after a long burst
                        self._driven_at = time.monotonic()
                    time.sleep(_BREATH)
                    breathed = now
            if not in_c:
                self.serve_linked()
            now = time.monotonic()

    def poll(self) -> bool:
        self.serve()
        return False

    def watch(self, poller: Poller) -> None:
        self.pollers.add(poller)
        with LOCK:
            self.card.scheduler.note_change()
            if self.card.scheduler.on_work is not None:
                self._rouse()

    def spawn(self, function: Callable[[], None]) -> None:
        self.workers.run(function)

    def close(self) -> None:
        with LOCK:
            self._closed = True
            self._rouse()
            thread = self._thread
        super().close()
        if thread is not None and thread is not threading.current_thread():
            thread.join(_LINGER)

    def _until_wake(self) -> float:
        with LOCK:
            if self.card.scheduler.has_work():
                return 0
            return self.card.scheduler.next_wall() - time.monotonic()

    def _rouse(self) -> None:
        """Called under the lock, and only while the background thread is not about to look."""
        self.card.scheduler.on_work = None
        if self._thread is not None:
            with suppress(RuntimeError):
                self._alarm.release()
        elif not self._closed:
            thread = threading.Thread(target=self._background, name=f"{THREAD_PREFIX}fake")
            thread.daemon = True
            self._thread = thread
            thread.start()

    def _background(self) -> None:
        try:
            self._keep_running()
        except BaseException:
            with LOCK:
                self._retire()
            raise

    def _keep_running(self) -> None:
        card = self.card
        activity, active, rest = -1, 0.0, _TICK / 4
        while True:
            self._alarm.acquire(timeout=max(rest, _BREATH))
            began, cost = time.monotonic(), time.thread_time()
            if began - self._driven_at < _TICK and not self._closed:
                rest = _TICK
                continue
            self._stint(began)
            now, cost = time.monotonic(), time.thread_time() - cost
            with LOCK:
                if card.scheduler.changes != activity:
                    activity, active = card.scheduler.changes, now
                if self._closed or (now - active > _LINGER and self._is_unneeded()):
                    self._retire()
                    return
                rest = min(_rest(now - active, cost), self._until_wake())
                card.scheduler.on_work = self._rouse if rest > _TICK else None

    def _stint(self, began: float) -> None:
        card = self.card
        with LOCK:
            card.scheduler.on_work = None
            card.scheduler.clock()
            card.memory.recheck()
            activity = card.scheduler.changes
        while True:
            burst(card, alone=True)
            self.serve()
            if not card.scheduler.budget_used or self._closed:
                return
            # A round of looks is seen through, or the next would begin before it had ended.
            if card.scheduler.changes != activity and time.monotonic() - began > _BACKGROUND_STINT:
                return

    def _is_unneeded(self) -> bool:
        card = self.card
        return not (self.pollers or card.units.holders or card.scheduler.next_time() < math.inf)

    def _retire(self) -> None:
        self._thread = None
        self.card.scheduler.on_work = None if self._closed else self._rouse
