"""RDMA tasks: the work that the host posts on an endpoint whose data path is on the CPU.

As in DOCA DMA, a source is a buffer's data, and a destination's data grows by what arrives.
The host's immediates are big endian, and a kernel's are assumed to be plain numbers.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Driver, Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import StatusError, require, require_range
from doca_py._fake.doca.core.buf import Buf
from doca_py._fake.doca.core.ctx import Task
from doca_py._fake.doca.core.devices import always_supported
from doca_py._fake.doca.core.mmap import RemoteMmap
from doca_py._fake.doca.rdma.endpoint import Connection, Endpoint
from doca_py._fake.hw.net import rc_operations as rc
from doca_py._fake.hw.net.rc import Segment
from doca_py._fake.hw.queues.completion import Cqe, Syndrome
from doca_py._fake.hw.queues.ring import swapped

_OPCODES = {
    "RECV_SEND": CONSTANTS["DOCA_RDMA_OPCODE_RECV_SEND"],
    "RECV_SEND_IMM": CONSTANTS["DOCA_RDMA_OPCODE_RECV_SEND_WITH_IMM"],
    "RECV_RDMA_WRITE_IMM": CONSTANTS["DOCA_RDMA_OPCODE_RECV_WRITE_WITH_IMM"],
}


class RdmaTask(Task):
    """Its attributes have the names that its getters and setters give them."""

    kind = "RDMA task"
    NAME: ClassVar[str]
    ctx: Endpoint
    src_buf: Handle = None
    dst_buf: Handle = None
    result_len = 0
    _targets: list[tuple[Buf, Segment]]

    def __init__(self, endpoint: Endpoint, user_data: int) -> None:
        super().__init__(endpoint, user_data)
        self._targets = []

    def complete(self, cqe: Cqe) -> None:
        if cqe.syndrome:
            syndrome = Syndrome(cqe.syndrome).name.lower().replace("_", " ")
            self.finish(StatusError("IO_FAILED", f"{self} has failed: {syndrome}"))
            return
        self.result_len = cqe.size
        left = 0 if cqe.kind == "RECV_RDMA_WRITE_IMM" else cqe.size
        for buf, segment in self._targets:
            size = min(left, segment.size)
            buf.data, left = range(buf.data.start, segment.address + size), left - size
        self.finish()

    def _local(self, head: Handle, most: int) -> list[Buf]:
        bufs = [] if head is None else Buf.of(head).chain()
        require_range("the length of a list", len(bufs), 0, most)
        for buf in bufs:
            is_local = not isinstance(buf.mmap, RemoteMmap) and self.ctx.device in buf.mmap.devices
            require(is_local, "INVALID_VALUE", f"{buf} is not local memory of the task's device")
        return bufs

    def _append_to(self, bufs: list[Buf], size: int) -> list[Segment]:
        """The room of these buffers, up to `size` bytes."""
        self._targets = []
        for buf in bufs:
            self._targets.append((buf, _segment(buf, buf.data.stop, min(buf.room(), size))))
            size -= min(buf.room(), size)
        return [segment for _, segment in self._targets]


class ReceiveTask(RdmaTask):
    NAME = "receive"
    result_opcode = result_immediate_data = 0
    result_rdma_connection: Connection | None = None

    def prepare(self) -> None:
        endpoint = self.ctx
        bufs = self._local(self.dst_buf, endpoint.receive_list_length)
        has_room = endpoint.receives.slots_taken() < endpoint.receives.size
        require(has_room, "FULL", f"the receive queue of {endpoint} is full")
        index = endpoint.receives.post(self._append_to(bufs, sum(map(Buf.room, bufs))), None, "")
        endpoint.arrivals.waiting[index] = self.complete

    def begin(self) -> None:
        self.ctx.receives.commit(self.card.host.actor)

    def complete(self, cqe: Cqe) -> None:
        self.result_opcode = _OPCODES.get(cqe.kind, 0)
        self.result_immediate_data = swapped(cqe.immediate)
        self.result_rdma_connection = self.ctx.connections[cqe.user_data]
        super().complete(cqe)


class SendTask(RdmaTask):
    NAME = "send"
    rdma_connection: Handle
    immediate_data: int | None = None

    def prepare(self) -> None:
        connection = Connection.of(self.rdma_connection)
        require(connection.endpoint is self.ctx, "INVALID_VALUE", f"{connection} is another's")
        require(connection.pair.peer, "BAD_STATE", f"{connection} is not connected")
        sends, waiting = connection.pair.sends, connection.departures.waiting
        require(len(waiting) < sends.size, "FULL", f"the send queue of {connection} is full")
        work = self._operation(connection)
        if self.immediate_data is not None:
            work.carry(swapped(self.immediate_data))
        sends.post(None, work, flush=False)
        waiting[work.index] = self.complete

    def begin(self) -> None:
        self.rdma_connection.pair.sends.flush(self.card.host.actor)

    def _operation(self, connection: Connection) -> rc.Operation:
        return rc.Send(connection.pair, self._sources())

    def _sources(self) -> list[Segment]:
        bufs = self._local(self.src_buf, self.ctx.send_list_length)
        return [_segment(buf, buf.data.start, len(buf.data)) for buf in bufs]


class SendWithImmediate(SendTask):
    NAME = "send_imm"


class WriteTask(SendTask):
    NAME = "write"

    def _operation(self, connection: Connection) -> rc.Operation:
        sources = self._sources()
        size = sum(segment.size for segment in sources)
        targets = self._append_to([Buf.of(self.dst_buf)] if size else [], size)
        remote = targets[0] if targets else Segment(None, 0, 0)
        problem = f"the source has {size} bytes, and the destination has room for {remote.size}"
        require(remote.size == size, "INVALID_VALUE", problem)
        return rc.Write(connection.pair, sources, remote)


class WriteWithImmediate(WriteTask):
    NAME = "write_imm"


class ReadTask(SendTask):
    """It reads as much of the source's data as the destination has room for."""

    NAME = "read"

    def _operation(self, connection: Connection) -> rc.Operation:
        source = None if self.src_buf is None else Buf.of(self.src_buf)
        bufs = self._local(self.dst_buf, self.ctx.send_list_length)
        targets = self._append_to(bufs, len(source.data) if source else 0)
        size = sum(segment.size for segment in targets)
        remote = _segment(source, source.data.start, size) if source else Segment(None, 0, 0)
        return rc.Read(connection.pair, targets, remote)


_TYPES = ReceiveTask, SendTask, SendWithImmediate, WriteTask, WriteWithImmediate, ReadTask


def _segment(buf: Buf, address: int, size: int) -> Segment:
    return Segment(buf.mmap if size else None, address, size)


def _calls(kind: type[RdmaTask]) -> dict[str, Callable[..., Any]]:
    """The calls that are declared for one type of task, which are alike for all types."""
    prefix = f"doca_rdma_task_{kind.NAME}_"
    declared = inspect.signature(getattr(Driver, f"{prefix}allocate_init"))

    def allocate_init(*args: Any) -> Handle:
        given = declared.bind(*args).arguments
        del given["self"]
        task = kind(Endpoint.of(given.pop("rdma")), given.pop("user_data"))
        vars(task).update(given)
        return task

    calls: dict[str, Callable[..., Any]] = {"as_task": kind.alias()}
    calls |= {"set_conf": Endpoint.set_conf(kind), "allocate_init": allocate_init}
    for field in ("src_buf", "dst_buf", "immediate_data"):
        calls |= {f"get_{field}": kind.getter(field), f"set_{field}": kind.setter(field)}
    for field in ("len", "opcode", "immediate_data", "rdma_connection"):
        calls[f"get_result_{field}"] = kind.getter(f"result_{field}")
    return {prefix + name: call for name, call in calls.items() if hasattr(Driver, prefix + name)}


class RdmaTaskCalls(HostCalls):
    doca_rdma_cap_task_receive_is_supported = always_supported
    doca_rdma_cap_task_send_imm_is_supported = always_supported
    doca_rdma_cap_task_read_is_supported = always_supported
    doca_rdma_cap_task_write_is_supported = always_supported
    doca_rdma_cap_task_write_imm_is_supported = always_supported

    for _type in _TYPES:
        vars().update(_calls(_type))
