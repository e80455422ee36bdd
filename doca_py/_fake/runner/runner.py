"""What the live and the seeded way of waiting have in common."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from doca_py._errors import DpaWarning, WaitTimeout
from doca_py._fake.hw.card import LOCK, Engine
from doca_py._fake.hw.describe import describe
from doca_py._runtime.interface import Poller
from doca_py._runtime.threaded import THREAD_PREFIX, Pollers, Workers


class HostSide(ABC):
    """The host's waits, pollers and callbacks on one device."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.pollers = Pollers()
        self.workers = Workers()
        engine.serve_host = self.serve

    @abstractmethod
    def wait(self, done: Callable[[], object], what: object, timeout: float, *, in_c: bool) -> None:
        """Run the device until `done()`.

        `in_c` says that the caller is inside a driver call. It may then hold locks that pollers
        and callbacks need.
        """

    @abstractmethod
    def poll(self) -> bool:
        """As `Runtime.poll`."""

    @abstractmethod
    def watch(self, poller: Poller) -> None:
        """As `Runtime.watch`."""

    @abstractmethod
    def spawn(self, function: Callable[[], None]) -> None:
        """As `Runtime.spawn`."""

    def serve(self) -> None:
        """Run the host work that follows the device."""
        if self.engine.outbox.pending:
            self.engine.outbox.deliver()
        self.pollers.run()

    def serve_linked(self) -> None:
        for engine in self.engine.linked:
            if engine.serve_host is not None:
                engine.serve_host()

    def close(self) -> None:
        self.pollers.clear()
        self.workers.close()

    def catch_up(self) -> None:
        """Hand over the log lines and the warnings of all that has happened."""
        with LOCK:  # another thread may be in the middle of the event that ended a wait
            pass
        self.engine.outbox.deliver()
        reporter = self.engine.reporter
        if reporter.undelivered and not threading.current_thread().name.startswith(THREAD_PREFIX):
            reporter.deliver()

    def catch_up_before_error(self) -> None:
        """Where warnings are errors, the error that is on its way says more than they do."""
        with suppress(DpaWarning):
            self.catch_up()

    def timed_out(self, what: object, timeout: float) -> WaitTimeout:
        return self.failure(f"timed out after {timeout:g} s waiting for {what}")

    def failure(self, summary: str) -> WaitTimeout:
        """Have the checks say why a wait has ended in vain."""
        with LOCK:
            group = [self.engine, *(e for e in self.engine.linked if e is not self.engine)]
            findings = [f for e in group for f in e.reporter.explain_wait(partial(_diagnose, e))]
            state = "\nLinked by RDMA: ".join(describe(engine) for engine in group)
        self.catch_up_before_error()
        return WaitTimeout(summary, findings, state)


def _diagnose(engine: Engine) -> None:
    for process in engine.processes:
        process.diagnose()
