"""The calls of doca_dpa_dev_rdma.h."""

from __future__ import annotations

from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa.abi import argument
from doca_py._fake.cpu.memory.order import SyncPoint
from doca_py._fake.doca.core.mmap import Mmap
from doca_py._fake.doca.dpa.buf_calls import read_buf, read_pair
from doca_py._fake.doca.dpa.completion_calls import element_of
from doca_py._fake.doca.rdma.endpoint import Connection, Endpoint
from doca_py._fake.doca.rdma.operations import (
    AtomicAdd,
    Operation,
    Read,
    Receive,
    Send,
    Signal,
    Span,
    Write,
)
from doca_py._fake.doca.rdma.remote import RemoteEvent
from doca_py._fake.hw.queues.work import FLUSH
from doca_py._fake.report.rule import Fault


def _connection(hart: Hart) -> Connection:
    endpoint: Endpoint = hart.platform.lookup(hart.x[10], Endpoint)
    number, count = hart.x[11] & 0xFFFF_FFFF, len(endpoint.connections)
    if number >= count:
        hint = "pass a connection that `export()` of this endpoint returned, or its `id`"
        message = f"{endpoint} has no connection {number}: it has exported {count}"
        raise Fault("bad-handle", message, hint=hint)
    return endpoint.connections[number]


def _remote(hart: Hart, mmap: int, address: int, size: int) -> Span:
    return Span(hart.platform.lookup(mmap, Mmap) if size else None, address, size)


def _local(hart: Hart, mmap: int, address: int, size: int) -> Span:
    span = _remote(hart, mmap, address, size)
    if span.mmap is not None and span.mmap.imported:
        hint = "the destination comes first: it is the peer's in a write, and local in a read"
        raise Fault("bad-handle", f"{span.mmap} is a peer's, and must be local here", hint=hint)
    return span


def _post(hart: Hart, operation: Operation, flags: int, immediate: int | None = None) -> None:
    if immediate is not None:
        operation.carry(immediate)
    operation.connection.queue.post(hart.platform, operation, flags)


def _send(hart: Hart, *source: int) -> Send:
    return Send(_connection(hart), _local(hart, *source))


def _write(hart: Hart, target: tuple[int, ...], source: tuple[int, ...]) -> Write:
    return Write(_connection(hart), _remote(hart, *target), _local(hart, *source))


def _read(hart: Hart, target: tuple[int, ...], source: tuple[int, ...]) -> Read:
    return Read(_connection(hart), _local(hart, *target), _remote(hart, *source))


def _add(hart: Hart, mmap: int, address: int, value: int) -> AtomicAdd:
    return AtomicAdd(_connection(hart), _remote(hart, mmap, address, 8), value)


def _sides(hart: Hart) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The destination and the source of a read or a write."""
    target_mmap, target, source_mmap, source, size = hart.x[12:17]
    return (target_mmap, target, size), (source_mmap, source, size)


def _receive(hart: Hart, *target: int) -> None:
    endpoint: Endpoint = hart.platform.lookup(hart.x[10], Endpoint)
    span = _local(hart, *target)
    span.check("receive buffer", writing=True)
    if len(endpoint.receives) >= endpoint.receive_limit:
        message = f"{endpoint} holds {endpoint.receive_limit} receives, and all are taken"
        raise Fault("queue-overflow", message, hint="give it a larger `receive_queue_size`")
    receive = Receive(span, endpoint.receives_posted, hart.platform.site(), SyncPoint())
    hart.actor.release(receive.posted)
    endpoint.receives.append(receive)
    endpoint.receives_posted += 1
    starved, endpoint.starved = endpoint.starved, {}
    for queue in starved:
        queue.resume()


def _signal(hart: Hart, add: bool) -> None:
    connection = _connection(hart)
    event = hart.platform.lookup(hart.x[12], RemoteEvent)
    _post(hart, Signal(connection, event, hart.x[13], add), FLUSH)


@device_call()
def doca_dpa_dev_rdma_post_send(hart: Hart) -> None:
    _post(hart, _send(hart, *hart.x[12:15]), hart.x[15])


@device_call()
def doca_dpa_dev_rdma_post_send_imm(hart: Hart) -> None:
    _post(hart, _send(hart, *hart.x[12:15]), hart.x[16], immediate=hart.x[15])


@device_call()
def doca_dpa_dev_rdma_post_buf_send(hart: Hart) -> None:
    _post(hart, _send(hart, *read_buf(hart, hart.x[12])), hart.x[13])


@device_call()
def doca_dpa_dev_rdma_post_buf_send_imm(hart: Hart) -> None:
    _post(hart, _send(hart, *read_buf(hart, hart.x[12])), hart.x[14], immediate=hart.x[13])


@device_call()
def doca_dpa_dev_rdma_post_receive(hart: Hart) -> None:
    _receive(hart, *hart.x[11:14])


@device_call()
def doca_dpa_dev_rdma_post_buf_receive(hart: Hart) -> None:
    _receive(hart, *read_buf(hart, hart.x[11]))


@device_call()
def doca_dpa_dev_rdma_receive_ack(hart: Hart) -> None:
    """It posts nothing: public kernels post again after it, and others do so without it."""
    hart.platform.lookup(hart.x[10], Endpoint)


@device_call()
def doca_dpa_dev_rdma_completion_get_wr_index(hart: Hart) -> int:
    return element_of(hart).index & 0xFFFF


@device_call()
def doca_dpa_dev_rdma_post_write(hart: Hart) -> None:
    _post(hart, _write(hart, *_sides(hart)), hart.x[17])


@device_call()
def doca_dpa_dev_rdma_post_write_imm(hart: Hart) -> None:
    _post(hart, _write(hart, *_sides(hart)), argument(hart, 8), immediate=hart.x[17])


@device_call()
def doca_dpa_dev_rdma_post_buf_write(hart: Hart) -> None:
    _post(hart, _write(hart, *read_pair(hart, *hart.x[12:14])), hart.x[14])


@device_call()
def doca_dpa_dev_rdma_post_buf_write_imm(hart: Hart) -> None:
    _post(hart, _write(hart, *read_pair(hart, *hart.x[12:14])), hart.x[15], immediate=hart.x[14])


@device_call()
def doca_dpa_dev_rdma_post_read(hart: Hart) -> None:
    _post(hart, _read(hart, *_sides(hart)), hart.x[17])


@device_call()
def doca_dpa_dev_rdma_post_buf_read(hart: Hart) -> None:
    _post(hart, _read(hart, *read_pair(hart, *hart.x[12:14])), hart.x[14])


@device_call()
def doca_dpa_dev_rdma_post_atomic_fetch_add(hart: Hart) -> None:
    _post(hart, _add(hart, *hart.x[12:15]), hart.x[15])


@device_call()
def doca_dpa_dev_rdma_post_buf_atomic_fetch_add(hart: Hart) -> None:
    target = read_buf(hart, hart.x[12])
    _post(hart, _add(hart, target.mmap, target.address, hart.x[13]), hart.x[14])


@device_call()
def doca_dpa_dev_rdma_signal_set(hart: Hart) -> None:
    _signal(hart, add=False)


@device_call()
def doca_dpa_dev_rdma_signal_add(hart: Hart) -> None:
    _signal(hart, add=True)
