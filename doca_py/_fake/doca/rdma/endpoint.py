"""RDMA endpoints and their connections, as the host sets them up."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import require, require_range
from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.doca.core.ctx import Ctx
from doca_py._fake.doca.core.devices import Device, DeviceInfo
from doca_py._fake.doca.core.exports import export, resolve
from doca_py._fake.doca.core.mmap import LOCAL_WRITE, Mmap
from doca_py._fake.doca.dpa.completion import Completion
from doca_py._fake.doca.rdma.remote import RIGHTS
from doca_py._fake.hw.net.order import share_host
from doca_py._fake.hw.queues.completion import CompletionQueue
from doca_py._fake.hw.queues.work import WorkQueue
from doca_py._fake.report.location import SourceLocation

_FLAGS = LOCAL_WRITE | sum(RIGHTS.values())


class MmapRange(NamedTuple):
    """Bytes in an mmap. An empty span needs none."""

    mmap: Mmap | None
    address: int
    size: int

    def check(self, role: str, *, writing: bool = False) -> None:
        if self.mmap is not None:
            self.mmap.key.check(self.address, self.size, role, writing=writing)

    def read(self, actor: Actor, pc: int) -> bytes:
        if self.mmap is None:
            return b""
        return bytes(self.mmap.key.reading(self.address, self.size, actor, pc))

    def write(self, data: bytes, actor: Actor, pc: int) -> None:
        if self.mmap is not None and data:
            self.mmap.key.writing(self.address, len(data), actor, pc)[:] = data


class Receive(NamedTuple):
    span: MmapRange
    number: int
    site: SourceLocation
    posted: SyncPoint


class Endpoint(Ctx):
    """A `doca_rdma`. Its connections share one queue of receives."""

    kind = "RDMA endpoint"

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.permissions = 0
        self.max_connections = 1
        self.receive_limit = device.card.profile.max_queue_size
        self.completion: Completion | None = None
        self.connections: list[Connection] = []
        self.receives: deque[Receive] = deque()
        self.receives_posted = 0
        self.starved: dict[WorkQueue, None] = {}
        """The queues of peers that wait for a receive."""

    def on_start(self) -> None:
        require(
            self.on_dpa, "NOT_SUPPORTED", "the fake has RDMA only with its data path on the DPA"
        )
        if self.completion is not None:
            self.completion.require_started()
            related = self.completion.context.base is self.context.base
            require(related, "BAD_STATE", f"{self.completion} is another context's")

    @property
    def completion_queue(self) -> CompletionQueue | None:
        return self.completion.queue if self.completion else None

    def halt(self) -> None:
        for connection in self.connections:
            connection.halt()
        self.receives.clear()
        self.starved.clear()

    def on_stop(self) -> None:
        for connection in self.connections:
            connection.destroy()
        self.connections.clear()
        self.receives_posted = 0

    def describe(self) -> list[str]:
        reports = self.completion or "no completion"
        lines = [f"{self}: {len(self.receives)} receives posted; reports to {reports}"]
        return lines + [line for connection in self.connections for line in connection.describe()]

    def wait_failed(self) -> None:
        for connection in self.connections:
            connection.wait_failed()
        for queue in self.starved:
            # The sender may be on a device for which nobody waits.
            if queue.card is not self.card and isinstance(queue.owner, Connection):
                queue.owner.report_pending_finding(self)


class Connection(HostObject):
    """One end of a reliable connection, on which work takes effect in order."""

    kind = "connection"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint.card)
        self.endpoint = endpoint
        self.id = len(endpoint.connections)
        self.peer: Connection | None = None
        self.broken = False
        """Set by the first error completion."""
        self.pending_finding: tuple[str, str, SourceLocation | None] | None = None
        """The finding to report if a wait ends in vain."""
        # Nothing public gives the size of the send queue that DOCA picks.
        size = self.card.profile.max_queue_size
        self.queue = WorkQueue(self, endpoint.context.process, size, endpoint.completion_queue)
        self.started = True
        endpoint.connections.append(self)

    def __str__(self) -> str:
        return f"connection {self.id} of {self.endpoint}"

    def connect(self, peer: Connection) -> None:
        require(self.peer is None, "BAD_STATE", f"{self} is already connected")
        self.peer = peer
        if peer.card not in self.card.linked:
            self.card.link(peer.card)
            share_host(self.card.linked)
        peer.queue.resume()

    def halt(self) -> None:
        self.started = False
        self.pending_finding = None
        self.queue.halt()
        if self.peer is not None:
            self.peer.queue.resume()

    def describe(self) -> list[str]:
        state = "not connected"
        if self.peer is not None:
            where = "" if self.peer.card is self.card else " on another device"
            state = f"{'broken, was ' if self.broken else ''}connected to {self.peer}{where}"
        return [f"{self}: {state}; {self.queue.state()}"]

    def wait_failed(self) -> None:
        self.queue.wait_failed()
        self.report_pending_finding(self)

    def report_pending_finding(self, waiter: HostObject) -> None:
        if self.pending_finding is not None:
            waiter.card.reporter.warn(*self.pending_finding)


class EndpointCalls(HostCalls):
    def doca_rdma_cap_task_send_is_supported(self, devinfo: Handle) -> None:
        DeviceInfo.of(devinfo)

    def doca_rdma_create(self, dev: Handle) -> Handle:
        return Endpoint(Device.of(dev))

    def doca_rdma_destroy(self, rdma: Handle) -> None:
        Endpoint.idle(rdma).destroy()

    def doca_rdma_as_ctx(self, rdma: Handle) -> Handle:
        return Endpoint.of(rdma)

    def doca_rdma_set_permissions(self, rdma: Handle, permissions: int) -> None:
        endpoint = Endpoint.idle(rdma)
        require(not permissions & ~_FLAGS, "INVALID_VALUE", "a flag is not one for RDMA")
        endpoint.permissions = permissions

    def doca_rdma_set_max_num_connections(self, rdma: Handle, max_num_connections: int) -> None:
        endpoint = Endpoint.idle(rdma)
        require(max_num_connections > 0, "NOT_SUPPORTED", "an endpoint needs one connection")
        endpoint.max_connections = max_num_connections

    def doca_rdma_set_recv_queue_size(self, rdma: Handle, recv_queue_size: int) -> None:
        endpoint = Endpoint.idle(rdma)
        limit = endpoint.card.profile.max_queue_size
        require(
            0 < recv_queue_size <= limit, "NOT_SUPPORTED", f"the size must be from 1 to {limit}"
        )
        endpoint.receive_limit = 1 << (recv_queue_size - 1).bit_length()

    # The fake has no network, so these three settings have nothing to change.

    def doca_rdma_set_gid_index(self, rdma: Handle, gid_index: int) -> None:
        Endpoint.idle(rdma)

    def doca_rdma_set_grh_enabled(self, rdma: Handle, grh_enabled: int) -> None:
        Endpoint.idle(rdma)

    def doca_rdma_task_receive_set_dst_buf_list_len(self, rdma: Handle, buf_list_len: int) -> None:
        Endpoint.idle(rdma)
        require_range("the length of the list", buf_list_len, 1, 2**32 - 1)

    def doca_rdma_dpa_completion_attach(self, rdma: Handle, dpa_comp: Handle) -> None:
        endpoint, completion = Endpoint.idle(rdma), Completion.of(dpa_comp)
        if endpoint.completion is not None:
            endpoint.stop_depending_on(endpoint.completion)
        endpoint.completion = completion
        endpoint.depend_on(completion)

    def doca_rdma_get_dpa_handle(self, rdma: Handle) -> int:
        return Endpoint.of(rdma).handle()

    def doca_rdma_export(self, rdma: Handle) -> tuple[bytes, Handle]:
        endpoint = Endpoint.of(rdma)
        endpoint.require_started()
        endpoint.context.working()
        limit = endpoint.max_connections
        room = len(endpoint.connections) < limit
        require(room, "FULL", f"{endpoint} has all of its connections (max_connections={limit})")
        connection = Connection(endpoint)
        return export(connection), connection

    def doca_rdma_connect(
        self, rdma: Handle, remote_rdma_conn_details: bytes, rdma_connection: Handle
    ) -> None:
        endpoint = Endpoint.of(rdma)
        endpoint.require_started()
        connection = Connection.of(rdma_connection)
        require(connection.endpoint is endpoint, "INVALID_VALUE", f"{connection} is another's")
        connection.connect(resolve(remote_rdma_conn_details, Connection, "CONNECTION_ABORTED"))

    def doca_rdma_connection_get_id(self, rdma_connection: Handle) -> int:
        return Connection.of(rdma_connection).id
