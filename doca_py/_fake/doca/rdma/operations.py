"""The requests that DOCA RDMA adds to those of a reliable connection."""

from __future__ import annotations

from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.doca.rdma.remote import RemoteEvent
from doca_py._fake.hw.net.rc import Denied, QueuePair, Segment
from doca_py._fake.hw.net.rc_operations import FETCH_ADD, WRITE, Operation, Pieces, Send, pieces
from doca_py._fake.hw.queues.work import WorkQueue


class EarlySend(Send):
    """Real kernels reuse the source as soon as the send is flushed, so it is read then."""

    _data = b""

    def flushed(self, queue: WorkQueue, actor: Actor) -> None:
        super().flushed(queue, actor)
        with self.aside(self.posted, "gather") as reader:
            self._data = super().gather(pieces(self.pair, self.local, "source"), reader)
        self.local = ()
        actor.acquire(self.posted)
        actor.release(self.posted)

    def gather(self, local: Pieces, actor: Actor) -> bytes:
        return self._data


class Signal(Operation):
    name = "signal"
    moves_data = False

    def __init__(self, pair: QueuePair, event: RemoteEvent, value: int, add: bool) -> None:
        super().__init__(pair)
        self.size, self.opcode = 8, FETCH_ADD if add else WRITE
        self.entries = 1 if add else 2  # A set is reported to be a fencing read and a write.
        self._event, self._value = event.original, value

    def act(self, peer: QueuePair, local: Pieces, actor: Actor, visitor: Actor) -> None:
        event, add = self._event, self.opcode == FETCH_ADD
        peer.translate(Segment(None, 0, 0), "atomic" if add else "write")
        if event.card is not peer.card:
            raise Denied("the sync event is on another device than the peer")
        if not event.started:
            raise Denied(f"{event.with_origin()} has been destroyed")
        event.update(self._value + (event.value if add else 0), visitor)
