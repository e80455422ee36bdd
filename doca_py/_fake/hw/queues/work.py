"""Work queues, which async ops and RDMA share: posting, flushing, and completing in order."""

from __future__ import annotations

import time
from collections import deque
from typing import TYPE_CHECKING

from doca_py._driver.constants import CONSTANTS
from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.doca.dpa.completion import Completion, Element
from doca_py._fake.hw.card import Event, cancel
from doca_py._fake.hw.traps import explain_trap
from doca_py._fake.report.reporter import Site
from doca_py._fake.report.rule import Fault

if TYPE_CHECKING:
    from doca_py._fake.abi.objects import HostObject
    from doca_py._fake.hw.activation import Activation
    from doca_py._fake.hw.process import Process

FLUSH = CONSTANTS["DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH"]
OPTIMIZE_REPORTS = CONSTANTS["DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS"]


class Work:
    """One posted operation. `WorkQueue.post` fills in its `site`, `flags` and `index`."""

    name = "copy"
    size = 0
    user_data = 0
    entries = 1
    """How far it moves the queue's counter."""
    moves_data = True
    """Whether it is traced, and can be delayed or dropped on demand."""
    delay = 0.0
    dropped = False
    reported = True

    site: Site
    flags: int
    index: int
    posted: SyncPoint

    def __str__(self) -> str:
        return f"the {self.name} posted at {self.site}"

    def flushed(self, queue: WorkQueue) -> None:
        """It has been handed to the device. It may raise Fault."""

    def perform(self, queue: WorkQueue, actor: Actor) -> bool:
        """Take effect, or return False and see that `queue.resume` is called later.

        It may raise Fault or Trap.
        """
        raise NotImplementedError

    def element(self) -> Element:
        """What its completion queue is told."""
        return Element(self.user_data, index=self.index, size=self.size)

    def abandon(self) -> None:
        """It will never be performed."""


class WorkQueue:
    def __init__(
        self, owner: HostObject, process: Process, size: int, completion: Completion | None
    ) -> None:
        self.owner = owner
        self.process = process
        self.engine = process.engine
        self.size = size
        self.completion = completion
        self.unflushed: list[Work] = []
        self.in_flight: deque[Work] = deque()
        self.unreported: Work | None = None
        """The last operation, if it has finished and its completion is deferred."""
        self._done = SyncPoint()
        self._posts = 0
        self._event: Event | None = None
        self._started = 0.0
        self._halted = False

    def post(self, activation: Activation, work: Work, flags: int) -> None:
        if self._halted:
            return
        if len(self.unflushed) + len(self.in_flight) >= self.size:
            raise Fault(
                "queue-overflow",
                f"{self.owner} has {self.size} slots, and all are taken: "
                f"{len(self.in_flight)} in flight and {len(self.unflushed)} not flushed",
            )
        self._posts += work.entries
        activation.has_posted = True
        work.site, work.flags, work.index = activation.site(), flags, self._posts - 1
        work.posted = SyncPoint()
        activation.actor.release(work.posted)
        if work.moves_data and self.engine.tamper is not None:
            self.engine.tamper(work)
        self.unflushed.append(work)
        if flags & FLUSH:
            self.flush()

    def flush(self) -> None:
        idle = not self.in_flight
        batch, self.unflushed = self.unflushed, []
        for work in batch:
            work.flushed(self)
        self.in_flight += batch
        if idle and batch:
            self._start_next()

    def resume(self) -> None:
        """Try again the operation at the head, which could not be performed before."""
        if self._event is None and self.in_flight:
            self._event = self.engine.after(self.engine.transfer_time(0), self._finish)

    def halt(self) -> None:
        self._halted = True
        cancel(self._event)
        for work in (*self.in_flight, *self.unflushed):
            work.abandon()
        self.in_flight.clear()
        self.unflushed.clear()

    def describe(self) -> str:
        parts = [f"{len(self.in_flight)} in flight", f"{len(self.unflushed)} not flushed"]
        if self.in_flight and self._event is None:
            parts.append(f"held up by {self.in_flight[0]}")
        if self.unreported is not None:
            parts.append("the last completion deferred")
        return ", ".join(parts)

    def wait_failed(self) -> None:
        if self.unflushed:
            count, last = len(self.unflushed), self.unflushed[-1]
            posted = f"a {last.name} was" if count == 1 else f"{count} operations were"
            message = f"{posted} posted to {self.owner} and never flushed"
            self.engine.reporter.warn("ops-not-flushed", message, last.site)

    def _start_next(self) -> None:
        work, engine = self.in_flight[0], self.engine
        self._started = engine.clock()
        end = self._started + engine.transfer_time(work.size) + work.delay
        if work.delay:
            self._event = engine.sleep(end, time.monotonic() + work.delay, self._finish)
        else:
            self._event = engine.at(end, self._finish)

    def _finish(self) -> None:
        self._event = None
        work = self.in_flight[0]
        actor = self.engine.ordering.begin(work, (work.posted, self._done))
        try:
            if work.dropped or work.perform(self, actor):
                self._retire(work, actor)
        except Trap as trap:
            self.process.fail(explain_trap(trap, self.process), work.site)
        except Fault as fault:
            self.process.fail(fault, work.site)
        finally:
            actor.end()

    def _retire(self, work: Work, actor: Actor) -> None:
        engine = self.engine
        if self._halted:
            return
        self.in_flight.popleft()
        actor.release(self._done)
        if engine.tracer is not None and work.moves_data and not work.dropped:
            track = str(self.owner)
            engine.tracer.span(
                "device", track, work.name, self._started, engine.now, bytes=work.size
            )
        self.unreported = work if work.flags & OPTIMIZE_REPORTS else None
        if self.completion is not None and self.unreported is None and work.reported:
            self.completion.push(work.element(), actor)
        if self.in_flight:
            self._start_next()
        engine.show()
