"""The work queue: requests are posted, flushed to the card, and completed in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.card import Card, TransferFault
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.queues.completion import CompletionQueue, Cqe
from doca_py._fake.hw.resource import Owned, Resource
from doca_py._fake.hw.traps import explain_trap
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.report.rule import Fault
from doca_py._fake.sim.scheduler import Event, cancel
from doca_py._runtime import wall_clock


class WorkRequest:
    """One operation. `WorkQueue.post` fills in its `site`, `index` and `is_deferred`."""

    name = "copy"
    size = 0
    user_data = 0
    entries = 1
    """How far it moves the queue's counter."""
    parts = 1
    """How many posts of equal size it stands for. See `absorb`."""
    moves_data = True
    """Whether it is traced, and can be delayed or dropped on demand."""
    injected = TransferFault()

    site: SourceLocation | None
    """The device code that posted it. None if the host or a port did."""
    index: int
    is_deferred: bool
    """It gives no completion of its own."""
    posted: SyncPoint

    def __str__(self) -> str:
        return f"the {self.name} posted {f'at {self.site}' if self.site else 'by the host'}"

    @property
    def pc(self) -> int:
        return self.site.pc if self.site else 0

    def absorb(self, following: WorkRequest) -> bool:
        """Grow to include the next request, if doing both at once has the same effect."""
        return False

    def flushed(self, queue: WorkQueue, actor: Actor) -> None:
        """`actor` has handed it to the card. It may raise Fault."""

    def perform(self, queue: WorkQueue, actor: Actor) -> bool:
        """Take effect, or return False and see that `queue.resume` is called later.

        It may raise Fault or Trap.
        """
        raise NotImplementedError

    def cqe(self) -> Cqe:
        return Cqe(self.user_data, index=self.index, size=self.size)

    def abandon(self) -> None:
        """It will never be performed."""


class WorkQueue(Owned):
    """`home` is its process. A queue of the host's has the card, and its work must not fault."""

    def __init__(
        self, owner: Resource, home: Process | Card, size: int, completion: CompletionQueue | None
    ) -> None:
        self.owner = owner
        self.process = home if isinstance(home, Process) else None
        self.card = home.card if isinstance(home, Process) else home
        self.size = size
        self.completion = completion
        self.unflushed: list[WorkRequest] = []
        self.in_flight: deque[WorkRequest] = deque()
        self.unreported: WorkRequest | None = None
        """The last request, if it has finished and its completion is deferred."""
        self._done = SyncPoint()
        self._posts = 0
        self._slots_taken = 0
        self._event: Event | None = None
        self._started = 0.0
        self._halted = False
        self._report_lost = False
        self._lost: WorkRequest | None = None

    def post(
        self, caller: Caller | None, work: WorkRequest, *, flush: bool, deferred: bool = False
    ) -> None:
        """With no `caller`, it is the host that posts."""
        if self._halted:
            return
        if self._slots_taken >= self.size:
            raise Fault(
                "queue-overflow",
                f"{self.owner} has {self.size} slots, and all are taken: "
                f"{_count(self.in_flight)} in flight and {_count(self.unflushed)} not flushed",
            )
        self._posts += work.entries
        self._slots_taken += 1
        if deferred and not flush and caller is not None and self._merge(caller, work):
            return
        work.index, work.is_deferred, work.posted = self._posts - 1, deferred, SyncPoint()
        if caller is None:
            work.site = None
            self.card.host.release(work.posted)
        else:
            work.site, caller.has_posted = caller.site(), True
            caller.actor.release(work.posted)
        if work.moves_data and (inject := self.card.injected.next_transfer):
            work.injected = inject()
        self.unflushed.append(work)
        if flush:
            self.flush(caller.actor if caller else self.card.host.actor)

    def flush(self, actor: Actor) -> None:
        idle = not self.in_flight
        batch, self.unflushed = self.unflushed, []
        for work in batch:
            work.flushed(self, actor)
        self.in_flight += batch
        if idle and batch:
            self._start_next()

    def resume(self, not_before: float = 0.0) -> None:
        """Try again the request at the head, which could not be performed before."""
        if self._event is None and self.in_flight:
            scheduler = self.card.scheduler
            start = max(scheduler.clock(), not_before)
            self._event = scheduler.at(start + self.card.transfer_time(0), self._finish)

    def halt(self) -> None:
        if not self._halted and self.process is not None:
            self.process.halting(self)
        self._halted = True
        cancel(self._event)
        for work in (*self.in_flight, *self.unflushed):
            work.abandon()
        self.in_flight.clear()
        self.unflushed.clear()

    def state(self) -> str:
        parts = [f"{_count(self.in_flight)} in flight", f"{_count(self.unflushed)} not flushed"]
        if self.in_flight and self._event is None:
            parts.append(f"held up by {self.in_flight[0]}")
        if self.unreported is not None:
            parts.append("the last completion deferred")
        return ", ".join(parts)

    def report_loss(self) -> None:
        if (lost := self._lost) is not None and not (lost.site and lost.site.is_bundled()):
            message = f"this {lost.name} on {self.owner} was lost, and has no completion"
            self.card.reporter.warn("transfer-lost", message, lost.site)

    def report_deferred(self, why: str = "its completion is deferred", hint: str = "") -> None:
        """Warn if all is done, and the last request gave no completion."""
        if (work := self.unreported) is not None and not (self.in_flight or self.unflushed):
            message = f"the last {work.name} on {self.owner} is done, and {why}"
            self.card.reporter.warn("ops-not-reported", message, work.site, hint=hint)

    def wait_failed(self) -> None:
        self.report_loss()
        if self.unflushed:
            count, last = _count(self.unflushed), self.unflushed[-1]
            posted = f"a {last.name} was" if count == 1 else f"{count} operations were"
            message = f"{posted} posted to {self.owner} and never flushed"
            self.card.reporter.warn("ops-not-flushed", message, last.site)

    def _merge(self, caller: Caller, work: WorkRequest) -> bool:
        """Join the deferred requests of one loop, since no completion shows when each ends.

        The race checker and injected faults need each request by itself.
        """
        if not self.unflushed or self.card.ordering.enabled or self.card.injected.next_transfer:
            return False
        last = self.unflushed[-1]
        return last.is_deferred and last.site == caller.site() and last.absorb(work)

    def _start_next(self) -> None:
        work, scheduler = self.in_flight[0], self.card.scheduler
        self._started, delay = scheduler.clock(), work.injected.delay
        sizes = [work.size // work.parts] * work.parts
        end = self._started + sum(map(self.card.transfer_time, sizes)) + delay
        if delay:
            self._event = scheduler.sleep(end, wall_clock.now() + delay, self._finish)
        else:
            self._event = scheduler.at(end, self._finish)

    def _finish(self) -> None:
        self._event = None
        work = self.in_flight[0]
        actor = self.card.ordering.begin(work, (work.posted, self._done))
        try:
            if work.injected.dropped or work.perform(self, actor):
                self._retire(work, actor)
        except (Fault, Trap) as error:
            if self.process is None:
                raise
            fault = explain_trap(error, self.process) if isinstance(error, Trap) else error
            self.process.fail(fault, work.site)
        finally:
            actor.end()

    def _retire(self, work: WorkRequest, actor: Actor) -> None:
        card = self.card
        if self._halted:
            return
        cancel(self._event)  # a `resume` that came while it was being performed
        self.in_flight.popleft()
        self._slots_taken -= work.parts
        actor.release(self._done)
        if card.tracer is not None and work.moves_data and not work.injected.dropped:
            each, size = (card.scheduler.now - self._started) / work.parts, work.size // work.parts
            for part in range(work.parts):
                span = self._started + part * each, self._started + (part + 1) * each
                card.tracer.span("device", str(self.owner), work.name, *span, bytes=size)
        self.unreported = work if work.is_deferred else None
        # One completion stands for a whole batch, so it is lost with any request in the batch.
        if not work.injected.reported:
            self._lost = work
        lost = self._report_lost or not work.injected.reported
        self._report_lost = lost and work.is_deferred
        if self.completion is not None and not (work.is_deferred or lost):
            self.completion.push(work.cqe(), actor)
        if self.in_flight:
            self._start_next()
        card.wrote_for_host()


def _count(requests: Iterable[WorkRequest]) -> int:
    return sum(work.parts for work in requests)
