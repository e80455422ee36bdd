"""The calls of doca_dpa_dev_rdma.h. They look an mmap up only if the transfer has bytes."""

from __future__ import annotations

from doca_py._fake.abi.device_calls import device_call, uint32, uint64
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.doca.core.mmap import Mmap
from doca_py._fake.doca.dpa.async_ops import FLUSH, post_with_flags
from doca_py._fake.doca.dpa.completion import Element
from doca_py._fake.doca.dpa.copy import Buffer, Span, local_key, transfer_size
from doca_py._fake.doca.rdma.endpoint import Endpoint
from doca_py._fake.doca.rdma.remote import RemoteEvent
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.handles import KEEP_IT
from doca_py._fake.hw.net import rc_operations as rc
from doca_py._fake.hw.net.rc import Denied, QueuePair, Segment, Use, follow_flags
from doca_py._fake.hw.queues.work import WorkQueue
from doca_py._fake.report.rule import Fault


class EarlySend(rc.Send):
    """Real kernels reuse the source as soon as the send is flushed, so it is read then."""

    _data = b""

    def flushed(self, queue: WorkQueue, actor: Actor) -> None:
        super().flushed(queue, actor)
        with self.aside(self.posted, "gather") as reader:
            self._data = super().gather(rc.pieces(self.pair, self.local, "source"), reader)
        self.local = ()
        actor.acquire(self.posted)
        actor.release(self.posted)

    def gather(self, local: rc.Pieces, actor: Actor) -> bytes:
        return self._data


class Signal(rc.Operation):
    name = "signal"
    moves_data = False

    def __init__(self, pair: QueuePair, event: RemoteEvent, value: int, add: bool) -> None:
        super().__init__(pair)
        self.size, self.opcode = 8, rc.FETCH_ADD if add else rc.WRITE
        self.entries = 1 if add else 2  # A set is reported to be a fencing read and a write.
        self._event, self._value = event.original, value

    def act(self, peer: QueuePair, local: rc.Pieces, actor: Actor, visitor: Actor) -> None:
        event, add = self._event, self.opcode == rc.FETCH_ADD
        peer.translate(Segment(None, 0, 0), "atomic" if add else "write")
        if event.card is not peer.card:
            raise Denied("the sync event is on another device than the peer")
        if not event.started:
            raise Denied(f"{event.with_origin()} has been destroyed", hint=KEEP_IT)
        event.update(self._value + (event.value if add else 0), visitor)


def _connection(endpoint: Endpoint, number: int) -> QueuePair:
    if number not in endpoint.connections:
        count = len(endpoint.connections)
        hint = "pass a connection that `export()` of this endpoint returned, or its `id`"
        message = f"{endpoint} has no connection {number}: it has exported {count}"
        raise Fault("bad-handle", message, hint=hint)
    return endpoint.connections[number].pair


def _remote(caller: Activation, span: Span) -> Segment:
    mmap = Mmap.from_device(caller, span.mmap) if span.size else None
    return Segment(mmap, span.address, span.size)


def _local(caller: Activation, rdma: Endpoint, span: Span, use: Use) -> list[Segment]:
    segment = _remote(caller, span)
    if segment.key is not None:
        hint = "the destination comes first: it is the peer's in a write, and local in a read"
        local_key(segment.key, hint)
        rdma.translate(segment, use)
    return [segment]


def _post(
    caller: Activation, operation: rc.Operation, flags: int, immediate: int | None = None
) -> None:
    if immediate is not None:
        operation.carry(immediate)
    follow_flags(caller.actor)
    post_with_flags(operation.pair.sends, caller, operation, flags)


def _send(caller: Activation, rdma: Endpoint, number: int, source: Span) -> rc.Send:
    return EarlySend(_connection(rdma, number), _local(caller, rdma, source, "source"))


def _write(caller: Activation, rdma: Endpoint, number: int, to: Span, source: Span) -> rc.Write:
    pair, to = _connection(rdma, number), to._replace(size=transfer_size(caller, to, source))
    return rc.Write(pair, _local(caller, rdma, source, "source"), _remote(caller, to))


@device_call
def doca_dpa_dev_rdma_post_send(
    caller: Activation,
    rdma: Endpoint,
    number: uint32,
    mmap: uint32,
    start: uint64,
    size: uint64,
    flags: uint32,
) -> None:
    _post(caller, _send(caller, rdma, number, Span(mmap, start, size)), flags)


@device_call
def doca_dpa_dev_rdma_post_send_imm(
    caller: Activation,
    rdma: Endpoint,
    number: uint32,
    mmap: uint32,
    start: uint64,
    size: uint64,
    immediate: uint32,
    flags: uint32,
) -> None:
    _post(caller, _send(caller, rdma, number, Span(mmap, start, size)), flags, immediate)


@device_call
def doca_dpa_dev_rdma_post_buf_send(
    caller: Activation, rdma: Endpoint, number: uint32, source: Buffer, flags: uint32
) -> None:
    _post(caller, _send(caller, rdma, number, source), flags)


@device_call
def doca_dpa_dev_rdma_post_buf_send_imm(
    caller: Activation,
    rdma: Endpoint,
    number: uint32,
    source: Buffer,
    immediate: uint32,
    flags: uint32,
) -> None:
    _post(caller, _send(caller, rdma, number, source), flags, immediate)


@device_call
def doca_dpa_dev_rdma_post_receive(
    caller: Activation, rdma: Endpoint, mmap: uint32, to: uint64, size: uint64
) -> None:
    doca_dpa_dev_rdma_post_buf_receive(caller, rdma, Span(mmap, to, size))


@device_call
def doca_dpa_dev_rdma_post_buf_receive(caller: Activation, rdma: Endpoint, to: Buffer) -> None:
    segments = _local(caller, rdma, to, "receive buffer")
    rdma.receives.post(segments, caller.site(), "give it a larger `receive_queue_size`")
    rdma.receives.commit(caller.actor)


@device_call
def doca_dpa_dev_rdma_receive_ack(caller: Activation, rdma: Endpoint, count: uint32) -> None:
    """It posts nothing: public kernels post again after it, and others do so without it."""


@device_call
def doca_dpa_dev_rdma_completion_get_wr_index(caller: Activation, element: Element) -> uint32:
    return element.index & 0xFFFF


@device_call
def doca_dpa_dev_rdma_post_write(
    caller: Activation,
    rdma: Endpoint,
    number: uint32,
    to_mmap: uint32,
    to: uint64,
    from_mmap: uint32,
    start: uint64,
    size: uint64,
    flags: uint32,
) -> None:
    sides = Span(to_mmap, to, size), Span(from_mmap, start, size)
    _post(caller, _write(caller, rdma, number, *sides), flags)


@device_call
def doca_dpa_dev_rdma_post_write_imm(
    caller: Activation,
    rdma: Endpoint,
    number: uint32,
    to_mmap: uint32,
    to: uint64,
    from_mmap: uint32,
    start: uint64,
    size: uint64,
    immediate: uint32,
    flags: uint32,
) -> None:
    sides = Span(to_mmap, to, size), Span(from_mmap, start, size)
    _post(caller, _write(caller, rdma, number, *sides), flags, immediate)


@device_call
def doca_dpa_dev_rdma_post_buf_write(
    caller: Activation, rdma: Endpoint, number: uint32, to: Buffer, source: Buffer, flags: uint32
) -> None:
    _post(caller, _write(caller, rdma, number, to, source), flags)


@device_call
def doca_dpa_dev_rdma_post_buf_write_imm(
    caller: Activation,
    rdma: Endpoint,
    number: uint32,
    to: Buffer,
    source: Buffer,
    immediate: uint32,
    flags: uint32,
) -> None:
    _post(caller, _write(caller, rdma, number, to, source), flags, immediate)


@device_call
def doca_dpa_dev_rdma_post_read(
    caller: Activation,
    rdma: Endpoint,
    number: uint32,
    to_mmap: uint32,
    to: uint64,
    from_mmap: uint32,
    start: uint64,
    size: uint64,
    flags: uint32,
) -> None:
    sides = Span(to_mmap, to, size), Span(from_mmap, start, size)
    doca_dpa_dev_rdma_post_buf_read(caller, rdma, number, *sides, flags)


@device_call
def doca_dpa_dev_rdma_post_buf_read(
    caller: Activation, rdma: Endpoint, number: uint32, to: Buffer, source: Buffer, flags: uint32
) -> None:
    pair, to = _connection(rdma, number), to._replace(size=transfer_size(caller, to, source))
    read = rc.Read(pair, _local(caller, rdma, to, "destination"), _remote(caller, source))
    _post(caller, read, flags)


@device_call
def doca_dpa_dev_rdma_post_atomic_fetch_add(
    caller: Activation,
    rdma: Endpoint,
    number: uint32,
    mmap: uint32,
    to: uint64,
    value: uint64,
    flags: uint32,
) -> None:
    add = rc.FetchAdd(_connection(rdma, number), (), _remote(caller, Span(mmap, to, 8)))
    add.addend = value
    _post(caller, add, flags)


@device_call
def doca_dpa_dev_rdma_post_buf_atomic_fetch_add(
    caller: Activation, rdma: Endpoint, number: uint32, to: Buffer, value: uint64, flags: uint32
) -> None:
    doca_dpa_dev_rdma_post_atomic_fetch_add(caller, rdma, number, to.mmap, to.address, value, flags)


@device_call
def doca_dpa_dev_rdma_signal_set(
    caller: Activation, rdma: Endpoint, number: uint32, event: RemoteEvent, value: uint64
) -> None:
    _post(caller, Signal(_connection(rdma, number), event, value, add=False), FLUSH)


@device_call
def doca_dpa_dev_rdma_signal_add(
    caller: Activation, rdma: Endpoint, number: uint32, event: RemoteEvent, value: uint64
) -> None:
    _post(caller, Signal(_connection(rdma, number), event, value, add=True), FLUSH)
