"""What each request on a reliable connection does, at home and at the peer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.memory.order import Actor, SyncPoint, join
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.hw.handles import KEEP_IT
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.net.order import visiting
from doca_py._fake.hw.net.rc import Denied, Obstacle, QueuePair, Segment, Use
from doca_py._fake.hw.queues.completion import Cqe, CqeKind, Syndrome
from doca_py._fake.hw.queues.work import WorkQueue, WorkRequest
from doca_py._fake.report.rule import Fault

WRITE, SEND, READ, FETCH_ADD = 0x08, 0x0A, 0x10, 0x12
"""The NIC's opcodes. An immediate adds one."""

Pieces = list[tuple[MemoryKey, int, int]]
"""The key, address and size of each segment that has bytes."""


class Operation(WorkRequest):
    """`local` is its gather or scatter list. With an `immediate` it takes a receive of the peer."""

    opcode = index = 0
    local_use: Use = "source"
    takes_receive = False
    immediate: int | None = None
    is_fenced = True
    """Whether it waits for the data of earlier reads and atomics."""
    syndrome = Syndrome.NONE

    def __init__(self, pair: QueuePair, local: Sequence[Segment] = ()) -> None:
        self.pair = pair
        self.local = local
        self.size = sum(segment.size for segment in local)

    def carry(self, immediate: int) -> None:
        self.immediate = immediate & 0xFFFF_FFFF
        self.takes_receive = True
        self.opcode += 1

    def act(self, peer: QueuePair, local: Pieces, actor: Actor, visitor: Actor) -> None:
        """Take effect, as `actor` at home and as `visitor` at the peer. It may raise Denied."""
        raise NotImplementedError

    def flushed(self, queue: WorkQueue, actor: Actor) -> None:
        pair = self.pair
        if pair.state == "error" or self.syndrome:
            return
        if pair.peer is None:
            problem = "was never connected"
        elif pair.state != "ready_to_send":
            problem = "can receive, and is not ready to send"
        elif pair.peer.is_closed:
            problem = "has lost its peer, which is closed or dead"
        else:
            return
        self.syndrome = Syndrome.NO_ANSWER
        message = f"this {self.name} is posted on {pair}, which {problem}"
        queue.card.reporter.warn("rdma-not-connected", message, self.site)

    def perform(self, queue: WorkQueue, actor: Actor) -> bool:
        pair, peer = self.pair, self.pair.peer
        if pair.state == "error":
            return self._fail(Syndrome.FLUSHED, actor)
        if self.syndrome or peer is None:
            return self._fail(self.syndrome, actor)
        try:
            local = pieces(pair, self.local, self.local_use)
        except Denied as denied:
            denied.syndrome = Syndrome.LOCAL_KEY
            return self._refuse(str(pair), denied, actor)
        if peer.is_closed or peer.state == "error":
            # This is normal while a program shuts down, so it counts only if a wait fails.
            fate = "was closed, or died," if peer.is_closed else "had failed"
            pair.obstacle = self._obstacle(f"its peer {fate} before it arrived")
            return self._fail(Syndrome.NO_ANSWER, actor)
        if stall := self._stall(peer):
            return self._wait(*stall, actor)
        pair.clear_obstacle()
        if self.is_fenced:
            actor.acquire(pair.fetched)
        with visiting(pair.card, peer.card, actor) as visitor:
            try:
                if pair.mtu != peer.mtu and self.size > min(pair.mtu, peer.mtu):
                    mtus = f"its MTU is {peer.mtu}, and the sender's is {pair.mtu}"
                    raise Denied(mtus, Syndrome.INVALID_AT_PEER)
                self.act(peer, local, actor, visitor)
            except Denied as denied:
                peer.enter_error(visitor)
                self._refuse("the peer", denied, actor)
            except Trap:
                if queue.process is not None:
                    raise
                self._refuse("the peer", Denied("its memory has been freed", hint=KEEP_IT), actor)
        peer.card.wrote_for_host()
        return True

    def cqe(self) -> Cqe:
        pair = self.pair
        cqe = Cqe(pair.user_data, "SEND_ERR" if self.syndrome else "SEND", self.index, self.size)
        cqe.opcode, cqe.queue_number, cqe.syndrome = self.opcode, pair.number, self.syndrome
        join(cqe.point.clock, pair.fetched.clock)
        return cqe

    def gather(self, local: Pieces, actor: Actor) -> bytes:
        return b"".join(key.reading(address, size, actor, self.pc) for key, address, size in local)

    def scatter(self, targets: Pieces, data: bytes, actor: Actor) -> None:
        rest = memoryview(data)
        for key, address, size in targets:
            piece, rest = rest[:size], rest[size:]
            if piece:
                key.writing(address, len(piece), actor, self.pc)[:] = piece

    @contextmanager
    def aside(self, point: SyncPoint, kind: str) -> Iterator[Actor]:
        """An actor that comes after `point` alone, and before those who acquire it later."""
        actor = self.pair.card.ordering.begin(self, (point,), kind)
        try:
            yield actor
        finally:
            actor.release(point)
            actor.end()

    def _land(self, local: Pieces, data: bytes, actor: Actor) -> None:
        """Store what was fetched. Only a fence makes later requests wait for that."""
        actor.release(self.pair.fetched)
        with self.aside(self.pair.fetched, "scatter") as lander:
            self.scatter(local, data, lander)

    def _stall(self, peer: QueuePair) -> tuple[Obstacle, float, Syndrome] | None:
        """What keeps it from arriving, for how long it retries, and how it then fails."""
        pair, receives = self.pair, peer.receives
        if peer.peer is not pair:
            state = "has not connected" if peer.peer is None else f"is connected to {peer.peer}"
        elif peer.receive_sequence != pair.send_sequence:
            state = f"expects packet {peer.receive_sequence} first, and not {pair.send_sequence}"
        elif self.takes_receive and not receives.ready:
            receives.senders[pair] = None
            count = receives.posts - len(receives.uncommitted)
            state = f"has used all {count} of its receives" if count else "has posted no receive"
            if receives.uncommitted:
                state = "has not committed the receives that it has posted"
            obstacle = self._obstacle(f"its peer, {receives.owner}, {state}", "rdma-no-receive")
            return obstacle, pair.receive_retries * peer.retry_delay, Syndrome.NO_RECEIVE
        else:
            return None
        return self._obstacle(f"its peer, {peer}, {state}"), pair.answer_timeout, Syndrome.NO_ANSWER

    def _obstacle(self, reason: str, code: str = "rdma-not-connected") -> Obstacle:
        message = f"this {self.name} on {self.pair} has not been delivered: {reason}"
        return Obstacle(code, message, self.site)

    def _wait(self, obstacle: Obstacle, seconds: float, syndrome: Syndrome, actor: Actor) -> bool:
        if self.pair.retry(obstacle, seconds):
            return False
        self.pair.clear_obstacle()
        self.pair.card.reporter.warn(*obstacle, [f"its retries ran out after {seconds:.3g} s"])
        return self._fail(syndrome, actor)

    def _refuse(self, who: str, denied: Denied, actor: Actor) -> bool:
        message = f"{who} refused this {self.name}: {denied}"
        self.pair.card.reporter.warn("rdma-refused", message, self.site, hint=denied.hint)
        return self._fail(denied.syndrome, actor)

    def _fail(self, syndrome: Syndrome, actor: Actor) -> bool:
        self.syndrome, self.is_deferred = syndrome, False
        self.pair.enter_error(actor)
        return True

    def _deliver(self, peer: QueuePair, kind: CqeKind, data: bytes, visitor: Actor) -> None:
        """Use up one of the peer's receives."""
        cqe = Cqe(peer.user_data, kind, size=self.size, immediate=self.immediate or 0)
        receive = peer.receives.take(cqe)
        visitor.acquire(receive.posted)
        room = sum(segment.size for segment in receive.segments)
        try:
            if len(data) > room:
                raise Denied(f"has room for {room}")
            if data:
                self.scatter(pieces(peer, receive.segments, "receive buffer"), data, visitor)
        except Fault as fault:
            peer.fail(fault, receive.site)
        except Denied as denied:
            fits = len(data) <= room
            cqe.kind, cqe.syndrome = "RECV_ERR", Syndrome.LOCAL_KEY if fits else Syndrome.TOO_LONG
            peer.complete_receive(receive, cqe, visitor)
            which = f"the receive posted {f'at {receive.site}' if receive.site else 'by the host'}"
            if not fits:
                sizes = f"it has {len(data)} bytes, and {which} {denied}"
                raise Denied(sizes, Syndrome.INVALID_AT_PEER) from None
            raise Denied(f"in {which}, {denied}", Syndrome.FAILED_AT_PEER, denied.hint) from None
        else:
            peer.complete_receive(receive, cqe, visitor)


class Send(Operation):
    name = "send"
    opcode = SEND
    takes_receive = True

    def act(self, peer: QueuePair, local: Pieces, actor: Actor, visitor: Actor) -> None:
        kind: CqeKind = "RECV_SEND" if self.immediate is None else "RECV_SEND_IMM"
        self._deliver(peer, kind, self.gather(local, actor), visitor)


class RemoteOperation(Operation):
    """It names memory of the peer's."""

    def __init__(self, pair: QueuePair, local: Sequence[Segment], remote: Segment) -> None:
        super().__init__(pair, local)
        self.remote = [remote]
        self.size = remote.size


class Write(RemoteOperation):
    name = "write"
    opcode = WRITE

    def act(self, peer: QueuePair, local: Pieces, actor: Actor, visitor: Actor) -> None:
        target = pieces(peer, self.remote, "write")
        if self.takes_receive:
            visitor.acquire(peer.receives.ready[0].posted)
        self.scatter(target, self.gather(local, actor), visitor)
        if self.takes_receive:
            self._deliver(peer, "RECV_RDMA_WRITE_IMM", b"", visitor)


class Read(RemoteOperation):
    name = "read"
    opcode = READ
    local_use = "destination"

    def act(self, peer: QueuePair, local: Pieces, actor: Actor, visitor: Actor) -> None:
        self._land(local, self.gather(pieces(peer, self.remote, "read"), visitor), actor)


class FetchAdd(RemoteOperation):
    name = "atomic add"
    opcode = FETCH_ADD
    local_use = "destination"
    addend = 0

    def act(self, peer: QueuePair, local: Pieces, actor: Actor, visitor: Actor) -> None:
        [(key, address, _)] = target = pieces(peer, self.remote, "atomic")
        if address % 8:
            raise Denied(f"{address:#x} is not a multiple of 8", Syndrome.INVALID_AT_PEER)
        visitor.acquire(key.atomics)
        old = self.gather(target, visitor)
        total = int.from_bytes(old, "little") + self.addend & MASK
        self.scatter(target, total.to_bytes(8, "little"), visitor)
        visitor.release(key.atomics)
        self._land(local, old, actor)


def pieces(pair: QueuePair, segments: Sequence[Segment], use: Use) -> Pieces:
    found = ((pair.translate(segment, use), segment) for segment in segments)
    return [(key, segment.address, segment.size) for key, segment in found if key is not None]
