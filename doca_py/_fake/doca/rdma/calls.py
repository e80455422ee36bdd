"""The calls of doca_dpa_dev_rdma.h. They look an mmap up only if the transfer has bytes."""

from __future__ import annotations

from doca_py._fake.abi.device_calls import device_call, uint32, uint64
from doca_py._fake.cpu.memory.order import SyncPoint
from doca_py._fake.doca.core.mmap import Mmap
from doca_py._fake.doca.dpa.async_ops import FLUSH, post_with_flags
from doca_py._fake.doca.dpa.completion import Element
from doca_py._fake.doca.dpa.copy import Buffer, Span, local_key, transfer_size
from doca_py._fake.doca.rdma.endpoint import Connection, Endpoint, MmapRange, Receive
from doca_py._fake.doca.rdma.operations import AtomicAdd, Operation, Read, Send, Signal, Write
from doca_py._fake.doca.rdma.remote import RemoteEvent
from doca_py._fake.hw.activation import Activation
from doca_py._fake.report.rule import Fault


def _connection(endpoint: Endpoint, number: int) -> Connection:
    count = len(endpoint.connections)
    if number >= count:
        hint = "pass a connection that `export()` of this endpoint returned, or its `id`"
        message = f"{endpoint} has no connection {number}: it has exported {count}"
        raise Fault("bad-handle", message, hint=hint)
    return endpoint.connections[number]


def _remote(caller: Activation, span: Span) -> MmapRange:
    mmap = Mmap.from_device(caller, span.mmap) if span.size else None
    return MmapRange(mmap, span.address, span.size)


def _local(caller: Activation, span: Span) -> MmapRange:
    found = _remote(caller, span)
    if found.mmap is not None:
        hint = "the destination comes first: it is the peer's in a write, and local in a read"
        local_key(found.mmap, hint)
    return found


def _post(
    caller: Activation, operation: Operation, flags: int, immediate: int | None = None
) -> None:
    if immediate is not None:
        operation.carry(immediate)
    post_with_flags(operation.connection.queue, caller, operation, flags)


def _send(caller: Activation, rdma: Endpoint, number: int, source: Span) -> Send:
    return Send(_connection(rdma, number), _local(caller, source))


def _write(caller: Activation, rdma: Endpoint, number: int, to: Span, source: Span) -> Write:
    to = to._replace(size=transfer_size(caller, to, source))
    return Write(_connection(rdma, number), _remote(caller, to), _local(caller, source))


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
    span = _local(caller, to)
    span.check("receive buffer", writing=True)
    if len(rdma.receives) >= rdma.receive_limit:
        message = f"{rdma} holds {rdma.receive_limit} receives, and all are taken"
        raise Fault("queue-overflow", message, hint="give it a larger `receive_queue_size`")
    receive = Receive(span, rdma.receives_posted, caller.site(), SyncPoint())
    caller.actor.release(receive.posted)
    rdma.receives.append(receive)
    rdma.receives_posted += 1
    starved, rdma.starved = rdma.starved, {}
    for queue in starved:
        queue.resume()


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
    to = to._replace(size=transfer_size(caller, to, source))
    read = Read(_connection(rdma, number), _local(caller, to), _remote(caller, source))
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
    target = _remote(caller, Span(mmap, to, 8))
    _post(caller, AtomicAdd(_connection(rdma, number), target, value), flags)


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
