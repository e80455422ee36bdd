"""The reliable connection: two queue pairs, and the receive queues that they take from.

The rules are InfiniBand's. What each request does is in `rc_operations`.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.net.order import link
from doca_py._fake.hw.queues.completion import CompletionQueue, Cqe, Syndrome
from doca_py._fake.hw.queues.work import WorkQueue
from doca_py._fake.hw.resource import Owned, Resource
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.report.rule import Fault
from doca_py._fake.sim.scheduler import Event, cancel
from doca_py._runtime import wall_clock

State = Literal["reset", "init", "ready_to_receive", "ready_to_send", "error"]
Use = Literal["source", "destination", "receive buffer", "read", "write", "atomic"]
"""The first three are a queue pair's own uses of memory, and the others are its peer's."""


class Denied(Exception):
    """A request completes with an error."""

    def __init__(
        self, reason: str, syndrome: Syndrome = Syndrome.ACCESS_DENIED, hint: str | None = None
    ) -> None:
        super().__init__(reason)
        self.syndrome = syndrome
        self.hint = hint


class Segment(NamedTuple):
    """Some bytes, and what names their memory key to the library that owns the queue pair."""

    key: Any
    address: int
    size: int


Translate = Callable[[Segment, Use], "MemoryKey | None"]
"""Gives the key that allows a use, or None for no bytes. It may raise Denied or Fault."""


@dataclass(slots=True)
class Receive:
    segments: Sequence[Segment]
    site: SourceLocation | None
    index: int
    posted: SyncPoint = field(default_factory=SyncPoint)


class ReceiveQueue:
    """A receive is posted, then committed, and then used by the next message."""

    def __init__(self, owner: Resource, size: int) -> None:
        self.owner = owner
        self.size = size
        self.posts = 0
        self.uncommitted: list[Receive] = []
        self.ready: deque[Receive] = deque()
        self.senders: dict[QueuePair, None] = {}
        """The peers that wait for a receive."""

    def post(self, segments: Sequence[Segment], site: SourceLocation | None, hint: str) -> int:
        """Returns its index. `hint` says how to get a larger queue."""
        if self.slots_taken() >= self.size:
            message = f"{self.owner} holds {self.size} receives, and all are taken"
            raise Fault("queue-overflow", message, hint=hint)
        self.uncommitted.append(Receive(segments, site, self.posts))
        self.posts += 1
        return self.posts - 1

    def slots_taken(self) -> int:
        return len(self.ready) + len(self.uncommitted)

    def state(self) -> str:
        return f"{len(self.ready)} receives ready, {len(self.uncommitted)} not committed"

    def commit(self, actor: Actor) -> None:
        follow_flags(actor)
        for receive in self.uncommitted:
            actor.release(receive.posted)
        self.ready += self.uncommitted
        self.uncommitted.clear()
        self.wake_senders()

    def take(self, cqe: Cqe) -> Receive:
        """The next receive, which `cqe` is going to report."""
        receive = self.ready.popleft()
        cqe.index = receive.index
        return receive

    def wake_senders(self) -> None:
        senders, self.senders = self.senders, {}
        for sender in senders:
            sender.sends.resume()

    def clear(self) -> None:
        self.posts = 0
        self.ready.clear()
        self.uncommitted.clear()
        self.wake_senders()

    def explain_to(self, card: Card) -> None:
        """A wait on `card` has failed. Report for the senders outside its processes."""
        for sender in self.senders:
            if sender.card is not card or sender.sends.process is None:
                sender.explain_to(card)


class Obstacle(NamedTuple):
    """Why the next request cannot be delivered, as a finding."""

    code: str
    message: str
    site: SourceLocation | None


@dataclass(eq=False, repr=False)
class QueuePair(Owned):
    """One end of a connection, on which requests take effect in order.

    The first error puts it in the error state, where all work is flushed. That spares the receives
    of a queue that has another owner.
    """

    owner: Resource
    number: int
    translate: Translate
    sends: WorkQueue
    receives: ReceiveQueue
    receive_completion: CompletionQueue | None

    user_data = 0
    mtu = 0
    send_sequence = receive_sequence = 0
    """The numbers of the first packet in each direction."""
    answer_timeout = math.inf
    """For how long it retries while its peer is not ready."""
    receive_retries = math.inf
    retry_delay = 0.65536
    """How long its peer is told to wait when there is no receive."""

    def __post_init__(self) -> None:
        self.card = self.sends.card
        self.state: State = "reset"
        self.peer: QueuePair | None = None
        self.is_closed = False
        self.obstacle: Obstacle | None = None
        self.fetched = SyncPoint()
        """Comes after the data of its reads and atomics has landed."""
        self._callers: dict[QueuePair, None] = {}
        self._timer: Event | None = None
        self._has_given_up = False

    def connect(self, peer: QueuePair, state: State) -> None:
        self.peer, self.state = peer, state
        peer._callers[self] = None
        link(self.card, peer.card)
        self._wake_callers()

    def reset(self) -> None:
        """Drop all work with no completion, and start counting afresh."""
        self.halt()
        old = self.sends
        if old.completion is not None:
            old.completion.last_send_read.pop(self.number, None)
        self.sends = WorkQueue(self.owner, old.process or old.card, old.size, old.completion)
        self.state, self.peer, self.is_closed = "reset", None, False
        if self.receives.owner is self.owner:
            self.receives.clear()

    def enter_error(self, actor: Actor) -> None:
        self.state = "error"
        self.sends.resume()
        self._wake_callers()
        while self.receives.owner is self.owner and self.receives.ready:
            cqe = Cqe(self.user_data, "RECV_ERR", syndrome=Syndrome.FLUSHED)
            self.complete_receive(self.receives.take(cqe), cqe, actor)

    def complete_receive(self, receive: Receive, cqe: Cqe, actor: Actor) -> None:
        cqe.queue_number = self.number
        try:
            if self.receive_completion is not None:
                self.receive_completion.push(cqe, actor)
        except Fault as fault:
            self.fail(fault, receive.site)

    def fail(self, fault: Fault, site: SourceLocation | None) -> None:
        """End its process. The host's own queue pairs have none, and never fault."""
        if self.sends.process is None:
            raise fault
        self.sends.process.fail(fault, site)

    def retry(self, obstacle: Obstacle, seconds: float) -> bool:
        """Whether the next request should try again. It gives up after `seconds`."""
        if self.obstacle is None or self.obstacle.code != obstacle.code:
            self.clear_obstacle()
            if seconds < math.inf:
                scheduler = self.card.scheduler
                moments = scheduler.clock() + seconds, wall_clock.now() + seconds
                self._timer = scheduler.sleep(*moments, self._give_up)
        self.obstacle = obstacle
        return not self._has_given_up

    def clear_obstacle(self) -> None:
        cancel(self._timer)
        self.obstacle, self._timer, self._has_given_up = None, None, False

    def explain_to(self, card: Card) -> None:
        """Report what holds up its work, after a wait on `card` has failed."""
        if self.obstacle is None or self.peer is None:
            return
        # Receives that were posted and not committed are the cause, and their owner says so.
        if self.obstacle.code != "rdma-no-receive" or not self.peer.receives.uncommitted:
            card.reporter.warn(*self.obstacle)

    def halt(self) -> None:
        self.is_closed = True
        self.clear_obstacle()
        self.sends.halt()
        if self.peer is not None:
            self.peer._callers.pop(self, None)
            self.peer.receives.senders.pop(self, None)
        self._wake_callers()

    def describe(self) -> list[str]:
        state = "not connected"
        if self.peer is not None:
            where = "" if self.peer.card is self.card else " on another device"
            state = f"connected to {self.peer}{where}"
        return [f"{self}: {'broken, was ' * (self.state == 'error')}{state}; {self.sends.state()}"]

    def _give_up(self) -> None:
        self._has_given_up = True
        self.sends.resume()

    def _wake_callers(self) -> None:
        for caller in self._callers:
            caller.sends.resume()


def retries(count: int) -> float:
    """InfiniBand's count of retries when there is no receive, in which 7 means without end."""
    return math.inf if count == 7 else count


def follow_flags(actor: Actor) -> None:
    """A doorbell is a store, which cannot overtake the test of a flag that led to it."""
    actor.fence(publishes=False, receives=True)
