"""RDMA endpoints and their connections, as the host sets them up."""

from __future__ import annotations

from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import require, require_range
from doca_py._fake.doca.core.ctx import Ctx
from doca_py._fake.doca.core.devices import Device, DeviceInfo
from doca_py._fake.doca.core.exports import export, resolve
from doca_py._fake.doca.core.mmap import LOCAL_WRITE, Mmap
from doca_py._fake.doca.dpa.completion import Completion
from doca_py._fake.doca.rdma.access import REMOTE_USES, require_covered, require_right
from doca_py._fake.doca.rdma.remote import RIGHTS, RemoteMmap
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.net.rc import Denied, QueuePair, ReceiveQueue, Segment, Use
from doca_py._fake.hw.queues.work import WorkQueue

_FLAGS = LOCAL_WRITE | sum(RIGHTS.values())


class Endpoint(Ctx):
    """A `doca_rdma`. Its connections share one queue of receives."""

    kind = "RDMA endpoint"

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.permissions = 0
        self.max_connections = 1
        self.completion: Completion | None = None
        self.connections: list[Connection] = []
        self.receives = ReceiveQueue(self, device.card.profile.max_queue_size)

    def on_start(self) -> None:
        require(
            self.on_dpa, "NOT_SUPPORTED", "the fake has RDMA only with its data path on the DPA"
        )
        if self.completion is not None:
            self.completion.require_started()
            related = self.completion.context.base is self.context.base
            require(related, "BAD_STATE", f"{self.completion} is another context's")

    def translate(self, segment: Segment, use: Use) -> MemoryKey | None:
        """A segment's key is an mmap, or None if it has no bytes. A local mistake is fatal."""
        mmap: Mmap | None = segment.key
        if use in REMOTE_USES:
            require_right(self, self.permissions, use)
        if mmap is None:
            return None
        if use not in REMOTE_USES:
            mmap.key.check(segment.address, segment.size, use, writing=use != "source")
            return mmap.key
        mmap = mmap.original if isinstance(mmap, RemoteMmap) else mmap
        if not mmap.started:
            raise Denied(f"{mmap.with_origin()} has been destroyed")
        if mmap.process is not self.context.process and self.device not in mmap.devices:
            raise Denied(f"{mmap.with_origin()} is not registered with the peer's device")
        require_right(mmap, mmap.permissions, use)
        return require_covered(mmap.key, segment, use)

    def halt(self) -> None:
        for connection in self.connections:
            connection.halt()
        self.receives.clear()

    def on_stop(self) -> None:
        for connection in self.connections:
            connection.destroy()
        self.connections.clear()

    def describe(self) -> list[str]:
        reports = self.completion or "no completion"
        lines = [f"{self}: {len(self.receives.ready)} receives posted; reports to {reports}"]
        return lines + [line for each in self.connections for line in each.pair.describe()]

    def wait_failed(self) -> None:
        for connection in self.connections:
            connection.pair.sends.wait_failed()
            connection.pair.explain_to(self.card)
        self.receives.explain_to(self.card)


class Connection(HostObject):
    kind = "connection"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint.card)
        self.endpoint = endpoint
        self.id = len(endpoint.connections)
        reports = endpoint.completion.queue if endpoint.completion else None
        # Nothing public gives the size of the send queue that DOCA picks.
        size = self.card.profile.max_queue_size
        sends = WorkQueue(self, endpoint.context.process, size, reports)
        self.pair = QueuePair(
            self, self.number, endpoint.translate, sends, endpoint.receives, reports
        )
        self.pair.user_data = self.id
        self.started = True
        endpoint.connections.append(self)

    def __str__(self) -> str:
        return f"connection {self.id} of {self.endpoint}"

    def connect(self, peer: Connection) -> None:
        pair = self.pair
        require(pair.peer is None, "BAD_STATE", f"{self} is already connected")
        pair.connect(peer.pair, "error" if pair.state == "error" else "ready_to_send")

    def halt(self) -> None:
        self.started = False
        self.pair.halt()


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
        endpoint.receives.size = 1 << (recv_queue_size - 1).bit_length()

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
