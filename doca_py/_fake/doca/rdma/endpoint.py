"""RDMA endpoints and their connections, as the host sets them up."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject, Idle
from doca_py._fake.abi.status import require, require_range
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.doca.core.ctx import Ctx
from doca_py._fake.doca.core.devices import Device, always_supported
from doca_py._fake.doca.core.exports import export, resolve
from doca_py._fake.doca.core.mmap import LOCAL_WRITE, Mmap, RemoteMmap
from doca_py._fake.doca.dpa.completion import Completion
from doca_py._fake.doca.rdma.access import REMOTE_USES, require_covered, require_right
from doca_py._fake.doca.rdma.remote import RIGHTS
from doca_py._fake.hw.handles import KEEP_IT
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.net.rc import Denied, QueuePair, ReceiveQueue, Segment, Use, retries
from doca_py._fake.hw.queues.completion import CompletionQueue, Cqe, Syndrome
from doca_py._fake.hw.queues.work import WorkQueue

_FLAGS = LOCAL_WRITE | sum(RIGHTS.values())


class TaskReports(CompletionQueue):
    """The completions of the host's own work. Each goes to the task that waits for its index."""

    def __init__(self, owner: HostObject) -> None:
        super().__init__(owner.card, owner, 0, None)
        self.waiting: dict[int, Callable[[Cqe], None]] = {}

    def push(self, cqe: Cqe, actor: Actor) -> None:
        actor.acquire(cqe.point)
        actor.release(self.card.host.visible)
        self.waiting.pop(cqe.index)(cqe)


class Endpoint(Ctx):
    """A `doca_rdma`. Its connections share one queue of receives."""

    kind = "RDMA endpoint"

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.permissions = 0
        self.max_connections = 1
        self.completion: Completion | None = None
        self.connections: dict[int, Connection] = {}
        # Nothing public gives the sizes of the queues that DOCA picks.
        self.send_size = device.card.profile.max_queue_size
        self.receives = ReceiveQueue(self, self.send_size)
        self.receive_retries = math.inf
        self.send_list_length = self.receive_list_length = 1
        self.arrivals = TaskReports(self)

    def on_start(self) -> None:
        if self.completion is not None:
            require(self.on_dpa, "BAD_STATE", f"{self} has a DPA completion, and is not on the DPA")
            self.completion.require_started()
            self.context.require_related(self.completion, "BAD_STATE")

    def translate(self, segment: Segment, use: Use) -> MemoryKey | None:
        """A segment's key is an mmap, or None if it has no bytes. A kernel's mistake is fatal."""
        mmap: Mmap | None = segment.key
        if use in REMOTE_USES:
            require_right(self, self.permissions, use)
        if mmap is None:
            return None
        if use not in REMOTE_USES and not self.on_dpa:
            return require_covered(mmap.key, segment, use)
        if use not in REMOTE_USES:
            mmap.key.check(segment.address, segment.size, use, writing=use != "source")
            return mmap.key
        mmap = mmap.original if isinstance(mmap, RemoteMmap) else mmap
        if not mmap.started:
            raise Denied(f"{mmap.with_origin()} has been destroyed", hint=KEEP_IT)
        in_heap = self.on_dpa and mmap.process is self.context.process
        if not in_heap and self.device not in mmap.devices:
            raise Denied(f"{mmap.with_origin()} is not registered with the peer's device")
        require_right(mmap, mmap.permissions, use)
        return require_covered(mmap.key, segment, use)

    def halt(self) -> None:
        for connection in self.connections.values():
            connection.halt()
            connection.departures.waiting.clear()
        self.receives.clear()
        self.arrivals.waiting.clear()

    def on_stopping(self) -> None:
        if not self.on_dpa:
            self.halt()

    def on_stop(self) -> None:
        for connection in self.connections.values():
            connection.destroy()
        self.connections.clear()

    def describe(self) -> list[str]:
        reports = self.completion or "no completion"
        lines = [f"{self}: {len(self.receives.ready)} receives posted; reports to {reports}"]
        pairs = (connection.pair for connection in self.connections.values())
        return lines + [line for pair in pairs for line in pair.describe()]

    def wait_failed(self) -> None:
        for connection in self.connections.values():
            connection.pair.sends.wait_failed()
            connection.pair.explain_to(self.card)
        self.receives.explain_to(self.card)


class Connection(HostObject):
    kind = "connection"

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint.card)
        self.endpoint = endpoint
        self.id = next(n for n in itertools.count() if n not in endpoint.connections)
        self.departures = TaskReports(self)
        received: CompletionQueue | None = endpoint.arrivals
        if endpoint.on_dpa:
            received = endpoint.completion.queue if endpoint.completion else None
            sends = WorkQueue(self, endpoint.context.process, endpoint.send_size, received)
        else:
            sends = WorkQueue(self, self.card, endpoint.send_size, self.departures)
        self.pair = QueuePair(
            self, self.number, endpoint.translate, sends, endpoint.receives, received
        )
        self.pair.receive_retries = endpoint.receive_retries
        self.pair.user_data = self.id
        self.started = True
        endpoint.connections[self.id] = self

    def __str__(self) -> str:
        return f"connection {self.id} of {self.endpoint}"

    def connect(self, peer: Connection) -> None:
        pair = self.pair
        require(pair.peer is None, "BAD_STATE", f"{self} is already connected")
        pair.connect(peer.pair, "error" if pair.state == "error" else "ready_to_send")

    def halt(self) -> None:
        self.started = False
        self.pair.halt()

    def disconnect(self) -> None:
        self.halt()
        for complete in self.departures.waiting.values():
            complete(Cqe(self.id, "SEND_ERR", syndrome=Syndrome.FLUSHED))
        del self.endpoint.connections[self.id]
        self.destroy()


def _queue_size(endpoint: Endpoint, size: int) -> int:
    limit = endpoint.card.profile.max_queue_size
    require(0 < size <= limit, "NOT_SUPPORTED", f"the size must be from 1 to {limit}")
    return 1 << (size - 1).bit_length()


class EndpointCalls(HostCalls):
    doca_rdma_cap_task_send_is_supported = always_supported
    doca_rdma_connection_get_id = Connection.getter("id")
    doca_rdma_connection_disconnect = Connection.method("disconnect")
    doca_rdma_as_ctx = Endpoint.alias()
    doca_rdma_create = Endpoint.constructor()

    def doca_rdma_destroy(self, rdma: Idle[Endpoint]) -> None:
        rdma.destroy()

    def doca_rdma_set_permissions(self, rdma: Idle[Endpoint], permissions: int) -> None:
        require(not permissions & ~_FLAGS, "INVALID_VALUE", "a flag is not one for RDMA")
        rdma.permissions = permissions

    def doca_rdma_set_max_num_connections(self, rdma: Idle[Endpoint], count: int) -> None:
        require(count > 0, "NOT_SUPPORTED", "an endpoint needs one connection")
        rdma.max_connections = count

    def doca_rdma_set_recv_queue_size(self, rdma: Idle[Endpoint], size: int) -> None:
        rdma.receives.size = _queue_size(rdma, size)

    def doca_rdma_set_send_queue_size(self, rdma: Idle[Endpoint], size: int) -> None:
        rdma.send_size = _queue_size(rdma, size)

    def doca_rdma_set_rnr_retry_count(self, rdma: Idle[Endpoint], count: int) -> None:
        require_range("the number of retries", count, 0, 7)
        rdma.receive_retries = retries(count)

    def doca_rdma_set_transport_type(self, rdma: Idle[Endpoint], transport_type: int) -> None:
        is_reliable = transport_type == CONSTANTS["DOCA_RDMA_TRANSPORT_TYPE_RC"]
        require(is_reliable, "NOT_SUPPORTED", "the fake has only the RC transport")

    def doca_rdma_set_max_send_buf_list_len(self, rdma: Idle[Endpoint], length: int) -> None:
        require_range("the length of the list", length, 1, 2**32 - 1)
        rdma.send_list_length = length

    def doca_rdma_task_receive_set_dst_buf_list_len(
        self, rdma: Idle[Endpoint], length: int
    ) -> None:
        require_range("the length of the list", length, 1, 2**32 - 1)
        rdma.receive_list_length = length

    def doca_rdma_set_mtu(self, rdma: Idle[Endpoint], mtu: int) -> None:
        """The fake has no network, so this and the next two have nothing to change."""

    def doca_rdma_set_gid_index(self, rdma: Idle[Endpoint], gid_index: int) -> None: ...

    def doca_rdma_set_grh_enabled(self, rdma: Idle[Endpoint], grh_enabled: int) -> None: ...

    def doca_rdma_dpa_completion_attach(self, rdma: Idle[Endpoint], completion: Completion) -> None:
        rdma.completion = rdma.attach(completion, rdma.completion)

    def doca_rdma_get_dpa_handle(self, endpoint: Endpoint) -> int:
        require(endpoint.on_dpa, "BAD_STATE", f"the data path of {endpoint} is not on the DPA")
        return endpoint.handle()

    def doca_rdma_export(self, endpoint: Endpoint) -> tuple[bytes, Handle]:
        endpoint.require_started()
        if endpoint.on_dpa:
            endpoint.context.working()
        limit = endpoint.max_connections
        room = len(endpoint.connections) < limit
        require(room, "FULL", f"{endpoint} has all of its connections (max_connections={limit})")
        connection = Connection(endpoint)
        return export(connection), connection

    def doca_rdma_connect(self, endpoint: Endpoint, details: bytes, local: Handle) -> None:
        endpoint.require_started()
        connection = Connection.of(local)
        require(connection.endpoint is endpoint, "INVALID_VALUE", f"{connection} is another's")
        connection.connect(resolve(details, Connection, "CONNECTION_ABORTED"))
