"""Waiting and background work on real threads and the wall clock."""

from __future__ import annotations

import itertools
import queue
import threading
import time
from collections.abc import Callable

from doca_py._errors import WaitTimeout
from doca_py._runtime.interface import Poller, Runtime, T

THREAD_PREFIX = "doca_py-"
"""Starts the name of every thread of ours, which tells them from the user's."""

_SHORTEST_REST = 20e-6
_LONGEST_REST = 2e-3
_WORKER_LINGER = 1.0


def rest_after(waited: float) -> float:
    """How long to sleep between polls: short waits stay prompt, and long ones cost little."""
    return min(max(waited / 8, _SHORTEST_REST), _LONGEST_REST)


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
        threading.Thread(target=self._serve, name=f"{THREAD_PREFIX}worker", daemon=True).start()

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
                return self._jobs.get(timeout=_WORKER_LINGER)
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
        self._watcher: threading.Thread | None = None
        self._watcher_lock = threading.Lock()
        self._last_watch = 0.0

    def clock(self) -> float:
        return time.monotonic()

    def wait(self, done: Callable[[], object], what: str, timeout: float) -> None:
        start = time.monotonic()
        while True:
            self._pollers.run()
            if done():
                return
            waited = time.monotonic() - start
            if waited >= timeout:
                raise self._timed_out(what, timeout)
            time.sleep(rest_after(waited))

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
        with self._watcher_lock:
            if self._watcher is None:
                self._watcher = threading.Thread(
                    target=self._keep_polling, name=f"{THREAD_PREFIX}watcher", daemon=True
                )
                self._watcher.start()

    def spawn(self, function: Callable[[], None]) -> None:
        self._workers.run(function)

    def close(self) -> None:
        self._pollers.clear()
        self._workers.close()
        self._last_watch = 0.0
        watcher = self._watcher
        if watcher is not None and watcher is not threading.current_thread():
            watcher.join(_WORKER_LINGER)

    def _timed_out(self, what: str, timeout: float) -> WaitTimeout:
        return WaitTimeout(f"timed out after {timeout:g} s waiting for {what}")

    def _keep_polling(self) -> None:
        while True:
            self._pollers.run()
            quiet = time.monotonic() - self._last_watch
            with self._watcher_lock:
                if not self._pollers and quiet > _WORKER_LINGER:
                    self._watcher = None
                    return
            # Waiting threads poll for themselves; this one only serves those who do not wait.
            time.sleep(max(rest_after(quiet), _LONGEST_REST / 4))
