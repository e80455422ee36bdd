"""What the live and the seeded mode have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress

from doca_py._errors import DpaWarning, WaitTimeout
from doca_py._fake.hw.card import Card
from doca_py._fake.sim.lock import LOCK
from doca_py._runtime.interface import Poller
from doca_py._runtime.threaded import Pollers, Workers, on_background_thread

_runners: dict[Card, Runner] = {}


class Runner(ABC):
    """Runs one card, and the host's pollers and callbacks that follow it."""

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

    def watch(self, poller: Poller) -> None:
        self.pollers.add(poller)

    def spawn(self, function: Callable[[], None]) -> None:
        self.workers.run(function)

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

    def deliver(self) -> None:
        """Hand over the log lines and the warnings of all that has happened."""
        with LOCK:  # another thread may be in the middle of the event that ended a wait
            pass
        self.card.output.deliver()
        reporter = self.card.reporter
        if reporter.undelivered and not on_background_thread():
            reporter.deliver()

    def deliver_before_error(self) -> None:
        """Where warnings are errors, the error that is on its way says more than they do."""
        with suppress(DpaWarning):
            self.deliver()

    def timed_out(self, what: object, timeout: float, *, idle: bool = False) -> WaitTimeout:
        with LOCK:
            from doca_py._fake.runner.failure import wait_error  # most runs never need it

            error = wait_error(self.card, what, timeout, idle=idle)
        self.deliver_before_error()
        return error
