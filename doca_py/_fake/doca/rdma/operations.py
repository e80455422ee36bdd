"""What each RDMA operation does when it reaches the peer."""

from __future__ import annotations

from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.doca.core.mmap import Mmap
from doca_py._fake.doca.rdma.endpoint import Connection, Endpoint, MmapRange
from doca_py._fake.doca.rdma.remote import RIGHTS, RemoteEvent, RemoteMmap
from doca_py._fake.hw.net.order import point_of, visiting
from doca_py._fake.hw.queues.completion import Cqe, CqeKind
from doca_py._fake.hw.queues.work import WorkQueue, WorkRequest
from doca_py._fake.report.rule import Fault

# The NIC's own numbers, as rdma-core publishes them.
_TOO_LONG, _FLUSHED, _INVALID_REQUEST, _ACCESS_DENIED, _NO_ANSWER = 0x01, 0x05, 0x12, 0x13, 0x15
_WRITE, _SEND, _READ, _FETCH_ADD = 0x08, 0x0A, 0x10, 0x12


class _Refused(Exception):
    """The peer answers with an error."""

    def __init__(self, reason: str, syndrome: int = _ACCESS_DENIED) -> None:
        super().__init__(reason)
        self.syndrome = syndrome


class Operation(WorkRequest):
    """Work on a connection. With an `immediate` it also takes one of the peer's receives."""

    opcode: int
    takes_receive = False
    immediate: int | None = None
    syndrome = 0

    def __init__(self, connection: Connection, size: int) -> None:
        self.connection = connection
        self.user_data = connection.id
        self.size = size

    def carry(self, immediate: int) -> None:
        self.immediate = immediate & 0xFFFF_FFFF
        self.takes_receive = True
        self.opcode += 1

    def act(self, peer: Connection, actor: Actor, visitor: Actor) -> None:
        """Take effect, as `actor` at home and as `visitor` at the peer."""
        raise NotImplementedError

    def flushed(self, queue: WorkQueue, actor: Actor) -> None:
        connection = self.connection
        if connection.peer is None:
            problem = "was never connected"
        elif not connection.peer.started:
            problem = "has lost its peer, which is closed or dead"
        else:
            return
        self.syndrome = _NO_ANSWER
        message = f"this {self.name} is posted on {connection}, which {problem}"
        queue.card.reporter.warn("rdma-not-connected", message, self.site)

    def perform(self, queue: WorkQueue, actor: Actor) -> bool:
        connection, peer = self.connection, self.connection.peer
        if connection.broken:
            return self._fail(_FLUSHED)
        if peer is None or self.syndrome:
            return self._fail(_NO_ANSWER)
        if not peer.started:
            # This is normal while a program shuts down, so it counts only if a wait fails.
            self._hold_finding(
                "rdma-not-connected", "its peer was closed, or died, before it arrived"
            )
            return self._fail(_NO_ANSWER)
        if not self._can_arrive(peer):
            return False
        with visiting(queue.card, peer.card, actor) as visitor:
            try:
                self.act(peer, actor, visitor)
            except _Refused as refused:
                message = f"the peer refused this {self.name}: {refused}"
                queue.card.reporter.warn("rdma-refused", message, self.site)
                self._fail(refused.syndrome)
        peer.card.wrote_for_host()
        return True

    def cqe(self) -> Cqe:
        element = _element(self.connection, "SEND_ERR" if self.syndrome else "SEND", self.index)
        element.size, element.opcode, element.syndrome = self.size, self.opcode, self.syndrome
        return element

    def _can_arrive(self, peer: Connection) -> bool:
        connection = self.connection
        connection.pending_finding = None
        if peer.peer is not connection:
            state = "has not connected" if peer.peer is None else f"is connected to {peer.peer}"
            self._hold_finding("rdma-not-connected", f"its peer, {peer}, {state}")
        elif self.takes_receive and not peer.endpoint.receives:
            peer.endpoint.starved[connection.queue] = None
            count = peer.endpoint.receives_posted
            used = f"has used all {count} of its receives" if count else "has posted no receive"
            self._hold_finding("rdma-no-receive", f"its peer, {peer.endpoint}, {used}")
        return connection.pending_finding is None

    def _hold_finding(self, code: str, reason: str) -> None:
        message = f"this {self.name} on {self.connection} has not been delivered: {reason}"
        self.connection.pending_finding = code, message, self.site

    def _fail(self, syndrome: int) -> bool:
        self.syndrome = syndrome
        self.is_deferred = False
        self.connection.broken = True
        return True

    def _deliver(self, peer: Connection, kind: CqeKind, data: bytes, visitor: Actor) -> None:
        """Use up one of the peer's receives."""
        receive = peer.endpoint.receives.popleft()
        visitor.acquire(receive.posted)
        fits = len(data) <= receive.span.size
        element = _element(peer, kind if fits else "RECV_ERR", receive.number)
        element.size, element.immediate = self.size, self.immediate or 0
        try:
            if fits:
                receive.span.check("receive buffer", writing=True)
                receive.span.write(data, visitor, self.pc)
            else:
                element.syndrome, peer.broken = _TOO_LONG, True
            if peer.endpoint.completion_queue is not None:
                peer.endpoint.completion_queue.push(element, visitor)
        except Fault as fault:
            peer.queue.process.fail(fault, receive.site)
        if not fits:
            sizes = f"it has {len(data)} bytes, and the receive posted at {receive.site} has"
            raise _Refused(f"{sizes} {receive.span.size}", _INVALID_REQUEST)


class Send(Operation):
    name = "send"
    opcode = _SEND
    takes_receive = True
    _data = b""

    def __init__(self, connection: Connection, source: MmapRange) -> None:
        super().__init__(connection, source.size)
        source.check("source")
        self._source = source

    def flushed(self, queue: WorkQueue, actor: Actor) -> None:
        """Real kernels reuse the source as soon as the send is flushed, so it is read now."""
        super().flushed(queue, actor)
        self._source.check("source")
        self._data = self._source.read(actor, self.pc)
        actor.release(self.posted)

    def act(self, peer: Connection, actor: Actor, visitor: Actor) -> None:
        kind: CqeKind = "RECV_SEND" if self.immediate is None else "RECV_SEND_IMM"
        self._deliver(peer, kind, self._data, visitor)


class Write(Operation):
    name = "write"
    opcode = _WRITE

    def __init__(self, connection: Connection, target: MmapRange, source: MmapRange) -> None:
        super().__init__(connection, source.size)
        source.check("source")
        self._target, self._source = target, source

    def act(self, peer: Connection, actor: Actor, visitor: Actor) -> None:
        target = _admit(peer, self._target, "RDMA_WRITE")
        self._source.check("source")
        if self.takes_receive:
            visitor.acquire(peer.endpoint.receives[0].posted)
        target.write(self._source.read(actor, self.pc), visitor, self.pc)
        if self.takes_receive:
            self._deliver(peer, "RECV_RDMA_WRITE_IMM", b"", visitor)


class Read(Operation):
    name = "read"
    opcode = _READ

    def __init__(self, connection: Connection, target: MmapRange, source: MmapRange) -> None:
        super().__init__(connection, source.size)
        target.check("destination", writing=True)
        self._target, self._source = target, source

    def act(self, peer: Connection, actor: Actor, visitor: Actor) -> None:
        source = _admit(peer, self._source, "RDMA_READ")
        self._target.check("destination", writing=True)
        self._target.write(source.read(visitor, self.pc), actor, self.pc)


class AtomicAdd(Operation):
    name = "atomic add"
    opcode = _FETCH_ADD

    def __init__(self, connection: Connection, target: MmapRange, value: int) -> None:
        super().__init__(connection, target.size)
        self._target, self._value = target, value

    def act(self, peer: Connection, actor: Actor, visitor: Actor) -> None:
        target = _admit(peer, self._target, "RDMA_ATOMIC")
        if target.address % 8:
            raise _Refused(f"{target.address:#x} is not a multiple of 8", _INVALID_REQUEST)
        atomics = point_of(target.mmap)
        visitor.acquire(atomics)
        total = int.from_bytes(target.read(visitor, self.pc), "little") + self._value
        target.write((total & MASK).to_bytes(8, "little"), visitor, self.pc)
        visitor.release(atomics)


class Signal(Operation):
    name = "signal"
    moves_data = False

    def __init__(self, connection: Connection, event: RemoteEvent, value: int, add: bool) -> None:
        super().__init__(connection, 8)
        self.opcode = _FETCH_ADD if add else _WRITE
        self.entries = 1 if add else 2  # A set is reported to be a fencing read and a write.
        self._event, self._value = event.original, value

    def act(self, peer: Connection, actor: Actor, visitor: Actor) -> None:
        event, add = self._event, self.opcode == _FETCH_ADD
        _require_right(peer.endpoint, "RDMA_ATOMIC" if add else "RDMA_WRITE")
        if event.card is not peer.card:
            raise _Refused("the sync event is on another device than the peer")
        if not event.started:
            raise _Refused(f"{event.with_origin()} has been destroyed")
        event.update(self._value + (event.value if add else 0), visitor)


def _element(connection: Connection, kind: CqeKind, index: int) -> Cqe:
    return Cqe(connection.id, kind, index, queue_number=connection.number)


def _require_right(owner: Mmap | Endpoint, right: str) -> None:
    if not owner.permissions & RIGHTS[right]:
        raise _Refused(f"{owner.with_origin()} lacks {right} access")


def _admit(peer: Connection, span: MmapRange, right: str) -> MmapRange:
    """The same bytes in the peer's own mmap, if the peer allows their use."""
    endpoint = peer.endpoint
    _require_right(endpoint, right)
    if span.mmap is None:
        return span
    mmap = span.mmap.original if isinstance(span.mmap, RemoteMmap) else span.mmap
    if not mmap.started:
        raise _Refused(f"{mmap.with_origin()} has been destroyed")
    if mmap.process is not peer.queue.process and endpoint.device not in mmap.devices:
        raise _Refused(f"{mmap.with_origin()} is not registered with the peer's device")
    _require_right(mmap, right)
    try:
        mmap.key.check(span.address, span.size, "remote range")
    except Fault as fault:
        raise _Refused(fault.message) from None
    return span._replace(mmap=mmap)
