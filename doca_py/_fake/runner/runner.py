"""What the live and the seeded way of waiting have in common."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from doca_py._errors import DpaWarning, WaitTimeout
from doca_py._fake.hw.card import Card
from doca_py._fake.sim.lock import LOCK
from doca_py._runtime.interface import Poller
from doca_py._runtime.threaded import THREAD_PREFIX, Pollers, Workers

_runners: dict[Card, HostSide] = {}


class HostSide(ABC):
    """The host's waits, pollers and callbacks on one device."""

    def __init__(self, card: Card) -> None:
        self.card = card
        self.pollers = Pollers()
        self.workers = Workers()
        _runners[card] = self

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
        if self.card.output.pending:
            self.card.output.deliver()
        self.pollers.run()

    def serve_linked(self) -> None:
        for card in self.card.linked:
            if runner := _runners.get(card):
                runner.serve()

    def close(self) -> None:
        _runners.pop(self.card, None)
        self.pollers.clear()
        self.workers.close()

    def catch_up(self) -> None:
        """Hand over the log lines and the warnings of all that has happened."""
        with LOCK:  # another thread may be in the middle of the event that ended a wait
            pass
        self.card.output.deliver()
        reporter = self.card.reporter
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
            group = [self.card, *(e for e in self.card.linked if e is not self.card)]
            findings = [f for e in group for f in e.reporter.explain_wait(partial(_diagnose, e))]
            state = "\nLinked by RDMA: ".join(card.describe() for card in group)
        self.catch_up_before_error()
        return WaitTimeout(summary, findings, state)


def _diagnose(card: Card) -> None:
    for process in card.processes:
        process.diagnose()
