"""RDMA endpoints and their connections, as the host sets them up."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle
from doca_py._fake.abi.objects import HostCalls, HostObject, require, require_range
from doca_py._fake.doca.core.devices import Device, DeviceInfo
from doca_py._fake.doca.core.exports import export, resolve
from doca_py._fake.doca.core.mmap import LOCAL_WRITE
from doca_py._fake.doca.dpa.completion import Completion
from doca_py._fake.doca.dpa.context import Context, Member
from doca_py._fake.doca.rdma.remote import RIGHTS
from doca_py._fake.hw.net.order import share_host
from doca_py._fake.hw.queues.work import WorkQueue
from doca_py._fake.report.reporter import Site

if TYPE_CHECKING:
    from doca_py._fake.doca.rdma.operations import Receive

_FLAGS = LOCAL_WRITE | sum(RIGHTS.values())


class Endpoint(Member):
    """A `doca_rdma`, which is its own `doca_ctx`. Its connections share one queue of receives."""

    kind = "RDMA endpoint"

    def __init__(self, device: Device) -> None:
        # It is created on a device, and only later put on a context.
        HostObject.__init__(self, device.engine, device)
        self.device = device
        self.on_dpa = False
        self.permissions = 0
        self.max_connections = 1
        self.receive_limit = device.engine.profile.max_queue_size
        self.completion: Completion | None = None
        self.connections: list[Connection] = []
        self.receives: deque[Receive] = deque()
        self.receives_posted = 0
        self.starved: dict[WorkQueue, None] = {}
        """The queues of peers that wait for a receive."""

    @classmethod
    def idle(cls, handle: Handle) -> Endpoint:
        endpoint = cls.of(handle)
        endpoint.require_not_started()
        return endpoint

    def start(self) -> None:
        require(
            self.on_dpa, "NOT_SUPPORTED", "the fake has RDMA only with its data path on the DPA"
        )
        if self.completion is not None:
            self.completion.require_started()
            related = self.completion.context.base is self.context.base
            require(related, "BAD_STATE", f"{self.completion} is another context's")
        super().start()

    def halt(self) -> None:
        for connection in self.connections:
            connection.halt()
        self.receives.clear()
        self.starved.clear()

    def stop(self) -> None:
        super().stop()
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
            if queue.engine is not self.engine and isinstance(queue.owner, Connection):
                queue.owner.report_trouble(self)


class Connection(HostObject):
    """One end of a reliable connection, on which work takes effect in order."""

    kind = "connection"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint.engine)
        self.endpoint = endpoint
        self.id = len(endpoint.connections)
        self.peer: Connection | None = None
        self.broken = False
        """Set by the first error completion."""
        self.trouble: tuple[str, str, Site] | None = None
        """The finding to report if a wait ends in vain."""
        # Nothing public gives the size of the send queue that DOCA picks.
        size = self.engine.profile.max_queue_size
        self.queue = WorkQueue(self, endpoint.context.process, size, endpoint.completion)
        self.started = True
        endpoint.connections.append(self)

    def __str__(self) -> str:
        return f"connection {self.id} of {self.endpoint}"

    def connect(self, peer: Connection) -> None:
        require(self.peer is None, "BAD_STATE", f"{self} is already connected")
        self.peer = peer
        if peer.engine not in self.engine.linked:
            self.engine.link(peer.engine)
            share_host(self.engine.linked)
        peer.queue.resume()

    def halt(self) -> None:
        self.started = False
        self.trouble = None
        self.queue.halt()
        if self.peer is not None:
            self.peer.queue.resume()

    def describe(self) -> list[str]:
        state = "not connected"
        if self.peer is not None:
            where = "" if self.peer.engine is self.engine else " on another device"
            state = f"{'broken, was ' if self.broken else ''}connected to {self.peer}{where}"
        return [f"{self}: {state}; {self.queue.describe()}"]

    def wait_failed(self) -> None:
        self.queue.wait_failed()
        self.report_trouble(self)

    def report_trouble(self, waiter: HostObject) -> None:
        if self.trouble is not None:
            waiter.engine.reporter.warn(*self.trouble)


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
        limit = endpoint.engine.profile.max_queue_size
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
            endpoint.let_go(endpoint.completion)
        endpoint.completion = completion
        endpoint.depend_on(completion)

    def doca_ctx_set_datapath_on_dpa(self, ctx: Handle, dpa_dev: Handle) -> None:
        endpoint, context = Endpoint.idle(ctx), Context.of(dpa_dev)
        same = context.device.info.port == endpoint.device.info.port
        require(same, "INVALID_VALUE", f"{context} is on another device: extend it to this one")
        if endpoint.on_dpa:
            endpoint.let_go(endpoint.context)
        endpoint.context, endpoint.on_dpa = context, True
        endpoint.depend_on(context)

    def doca_ctx_start(self, ctx: Handle) -> None:
        Endpoint.of(ctx).start()

    def doca_ctx_stop(self, ctx: Handle) -> None:
        Endpoint.of(ctx).stop()

    def doca_ctx_get_state(self, ctx: Handle) -> int:
        return CONSTANTS[f"DOCA_CTX_STATE_{'RUNNING' if Endpoint.of(ctx).started else 'IDLE'}"]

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
