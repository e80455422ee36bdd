"""The completion queue: it holds the reports of finished work, and can wake a thread."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.resource import Owned, Resource
from doca_py._fake.hw.thread import Thread
from doca_py._fake.report.rule import Fault
from doca_py._fake.sim.waitable import Waitable

CqeKind = Literal[
    "SEND", "SEND_ERR", "RECV_SEND", "RECV_SEND_IMM", "RECV_RDMA_WRITE_IMM", "RECV_ERR"
]


class Syndrome(IntEnum):
    """The NIC's own numbers, as rdma-core publishes them."""

    NONE = 0
    TOO_LONG = 0x01
    BAD_REQUEST = 0x02
    LOCAL_KEY = 0x04
    FLUSHED = 0x05
    INVALID_AT_PEER = 0x12
    ACCESS_DENIED = 0x13
    FAILED_AT_PEER = 0x14
    NO_ANSWER = 0x15
    NO_RECEIVE = 0x16


@dataclass(slots=True)
class Cqe:
    """One completion. `index` counts the requests of its work queue."""

    user_data: int
    kind: CqeKind = "SEND"
    index: int = 0
    size: int = 0
    immediate: int = 0
    opcode: int = 0
    queue_number: int = 0
    shared_number: int = 0
    """The number of the shared receive queue, if any."""
    syndrome: int = 0
    offloads: bytes = b""
    """What the NIC found out about a frame: its checksums, its kind and its VLAN tag."""
    time: float = 0.0
    point: SyncPoint = field(default_factory=SyncPoint)
    """Whoever reads the completion acquires this."""


class CompletionQueue(Owned):
    """A slot is in use from `push` until it is acknowledged.

    While it is armed, an entry wakes `thread`, and that disarms it. The entries are kept in
    `pending`, unless a subclass stores them elsewhere.
    """

    arm_hint: str | None = None

    def __init__(self, card: Card, owner: Resource, size: int, thread: Thread | None) -> None:
        self.card = card
        self.owner = owner
        self.size = size
        self.thread = thread
        self.armed = True
        self.pending: deque[Cqe] = deque()
        self.was_polled = False
        self.taken = 0
        self.unacknowledged = 0
        self.last_send_read: dict[int, int] = {}
        """By the number of a queue pair, the index of the last send whose entry was read."""
        self.on_wake: Callable[[], None] | None = None
        self._latest = SyncPoint()
        self._changes = Waitable(card.scheduler, owner)

    def push(self, cqe: Cqe, actor: Actor) -> None:
        """Deliver an entry, after all that `actor` has done. Raises Fault if the queue is full."""
        cqe.time = self.card.scheduler.clock()
        self._store(cqe)
        actor.release(cqe.point)
        self._latest = cqe.point
        if self.armed:
            self._raise_event()
        self._changes.notify()

    def unread(self) -> int:
        return len(self.pending)

    def poll(self, caller: Caller) -> Cqe | None:
        """Take the next entry, if there is one."""
        self.was_polled = True
        if not self.pending:
            caller.no_effect(until=self._changes)
            return None
        cqe = self.pending.popleft()
        self.taken += 1
        if cqe.queue_number and cqe.kind == "SEND":
            self.last_send_read[cqe.queue_number] = cqe.index
        self.unacknowledged += 1
        caller.actor.acquire(cqe.point)
        return cqe

    def acknowledge(self, caller: Caller, count: int) -> None:
        if not count:
            caller.no_effect()
        elif count > (read := self.unacknowledged):
            message = f"{count} elements of {self} are acknowledged, and {read} were read"
            caller.warn("completion-over-acked", message)
        self.unacknowledged = max(self.unacknowledged - count, 0)

    def arm(self, caller: Caller) -> None:
        if self.armed:
            caller.no_effect(until=self._changes)
        self.armed = True
        if self.pending:
            self._raise_event()

    def describe(self) -> list[str]:
        counts = f"{len(self.pending)} pending, {self.unacknowledged} not acknowledged"
        return [f"{self}: {self._state()}; {counts}, of {self.size}"]

    def wait_failed(self) -> None:
        thread, count = self.thread, self.unread()
        if count and not self.armed and thread is not None and thread.is_asleep():
            message = f"{self} has {count} pending and is not armed, so {thread} stays asleep"
            self.card.reporter.warn(
                "completion-not-armed", message, thread.last_site, (), self.arm_hint
            )

    def _state(self) -> str:
        armed = "armed" if self.armed else "not armed"
        return "polled" if self.thread is None else f"{armed}, for {self.thread}"

    def _store(self, cqe: Cqe) -> None:
        if len(self.pending) + self.unacknowledged >= self.size:
            raise Fault(
                "queue-overflow",
                f"{self} has {self.size} slots, and all are taken: {len(self.pending)} not read "
                f"and {self.unacknowledged} not acknowledged",
            )
        self.pending.append(cqe)

    def _raise_event(self) -> None:
        if self.thread is not None:
            self.armed = False
            if self.on_wake is not None:
                self.on_wake()
            self.thread.wake(self._latest)
