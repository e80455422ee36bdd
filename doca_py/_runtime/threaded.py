"""Waiting and background work on real threads and the wall clock."""

from __future__ import annotations

import itertools
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from doca_py._errors import WaitTimeout
from doca_py._runtime.interface import Poller, Runtime, T
from doca_py._runtime.wait import LONGEST_SLEEP, PollingWait, backoff

LINGER = 1.0
"""Seconds for which an idle thread of ours stays, in case more work comes."""


class BackgroundThread(threading.Thread):
    """Every thread that the library starts is one of these. Any other is the user's."""

    def __init__(self, name: str, target: Callable[[], object]) -> None:
        super().__init__(target=target, name=f"doca_py-{name}", daemon=True)


def on_background_thread() -> bool:
    return isinstance(threading.current_thread(), BackgroundThread)


class Repeater:
    """Calls `step` again and again on a background thread, which exists only while needed.

    `step` returns how long to sleep before the next call, or None if it has no more to do.
    """

    def __init__(self, name: str, step: Callable[[], float | None]) -> None:
        self._name = name
        self._step = step
        self._thread: BackgroundThread | None = None
        self._lock = threading.Lock()
        self._alarm = threading.Lock()
        self._alarm.acquire()
        self._needed = self._closed = False

    def start(self) -> None:
        """See that `step` is called at least once more."""
        with self._lock:
            self._needed = True
            if self._thread is None and not self._closed:
                self._thread = BackgroundThread(self._name, self._run)
                self._thread.start()

    def wake(self) -> None:
        """As `start`, and cut the thread's sleep short."""
        if self._thread is not None:
            with suppress(RuntimeError):
                self._alarm.release()
        self.start()

    def close(self) -> None:
        self._closed = True
        self.wake()
        thread = self._thread
        if thread is not None and thread is not threading.current_thread():
            thread.join(LINGER)

    def _run(self) -> None:
        sleep = None
        try:
            while True:
                self._alarm.acquire(timeout=LONGEST_SLEEP / 8 if sleep is None else sleep)
                self._needed = False
                sleep = None if self._closed else self._step()
                with self._lock:
                    if self._closed or (sleep is None and not self._needed):
                        self._thread = None
                        return
        except BaseException:
            self._thread = None
            raise


class Pollers:
    """The pollers of one runtime. Any thread may run them, and one does at a time."""

    def __init__(self) -> None:
        self._tickets: dict[Poller, int] = {}
        self._next_ticket = itertools.count()
        self._editing = threading.Lock()
        self._running = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._tickets)

    def add(self, poller: Poller) -> None:
        with self._editing:
            self._tickets[poller] = next(self._next_ticket)

    def run(self) -> None:
        if not self._tickets or self._running.locked():
            return
        with self._running:
            for poller, ticket in self._tickets.copy().items():
                if not poller():
                    with self._editing:
                        # A new ticket means that it was given more work during this run.
                        if self._tickets.get(poller) == ticket:
                            del self._tickets[poller]

    def clear(self) -> None:
        with self._editing:
            self._tickets.clear()


class Workers:
    """Daemon threads, as many as there are jobs at once.

    A ThreadPoolExecutor will not do: it joins its threads at exit, and a job may be stuck in C.
    """

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._idle = 0
        self._closed = False

    def run(self, job: Callable[[], None]) -> None:
        with self._lock:
            self._jobs.put(job)
            if self._idle:
                self._idle -= 1
                return
        BackgroundThread("worker", self._serve).start()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for _ in range(self._idle):
                self._jobs.put(None)
            self._idle = 0

    def _serve(self) -> None:
        while job := self._next_job():
            job()
            del job
            with self._lock:
                if self._closed:
                    return
                self._idle += 1

    def _next_job(self) -> Callable[[], None] | None:
        while True:
            try:
                return self._jobs.get(timeout=LINGER)
            except queue.Empty:
                with self._lock:
                    if self._idle:
                        self._idle -= 1
                        return None


class ThreadedRuntime(Runtime):
    """A runtime whose device runs by itself, so that the host has only to poll it."""

    def __init__(self, timeout: float) -> None:
        super().__init__(timeout)
        self._pollers = Pollers()
        self._workers = Workers()
        self._watcher = Repeater("watcher", self._poll_in_background)
        self._last_watch = 0.0

    def clock(self) -> float:
        return time.monotonic()

    def wait(self, done: Callable[[], object], what: str, timeout: float) -> None:
        if not PollingWait(timeout, self._pollers.run).until(done):
            raise WaitTimeout(f"timed out after {timeout:g} s waiting for {what}")

    def poll(self) -> bool:
        self._pollers.run()
        return False

    def call(self, function: Callable[[], T], what: str, timeout: float) -> T:
        from concurrent.futures import Future

        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(function())
            except BaseException as error:
                outcome.set_exception(error)

        self._workers.run(run)
        self.wait(outcome.done, what, timeout)
        return outcome.result()

    def watch(self, poller: Poller) -> None:
        self._pollers.add(poller)
        self._last_watch = time.monotonic()
        self._watcher.start()

    def spawn(self, function: Callable[[], None]) -> None:
        self._workers.run(function)

    def close(self) -> None:
        self._pollers.clear()
        self._workers.close()
        self._watcher.close()

    def _poll_in_background(self) -> float | None:
        """Waiting threads poll for themselves. This serves a program that does not wait."""
        self._pollers.run()
        idle = time.monotonic() - self._last_watch
        return max(backoff(idle), LONGEST_SLEEP / 4) if self._pollers or idle < LINGER else None
