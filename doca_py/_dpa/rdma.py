"""RDMA endpoints whose data path is on the DPA."""

from __future__ import annotations

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.owner import Handled
from doca_py._core.resource import Stage
from doca_py._dpa.mmap import FULL_ACCESS, Access, access_mask, checked_access
from doca_py._dpa.queues import MAX_QUEUE_SIZE, Completion


class Rdma(Handled):
    """An endpoint on which device code posts RDMA work, over one or more connections."""

    _c_type = "doca_dpa_dev_rdma_t"
    _stage = Stage.QUEUE

    def __init__(
        self,
        context: dp.Context,
        completion: Completion | None,
        access: Access | None,
        max_connections: int,
        receive_queue_size: int | None,
        gid_index: int | None,
    ) -> None:
        super().__init__(context)
        queues = [] if completion is None else [self._sibling(completion, Completion, "completion")]
        access = FULL_ACCESS if access is None else checked_access(access)
        max_connections = arguments.integer(max_connections, "max_connections", 1, 2**16 - 1)
        if receive_queue_size is not None:
            arguments.integer(receive_queue_size, "receive_queue_size", 1, MAX_QUEUE_SIZE)
        if gid_index is not None:
            arguments.integer(gid_index, "gid_index", 0, arguments.UINT32_MAX)
        driver = self._driver
        with self._creating(context, *queues), context._device._lock:
            raw = self._raw = self._own(driver.doca_rdma_create(context._dev), "doca_rdma_destroy")
            core = driver.doca_rdma_as_ctx(raw)
            driver.doca_rdma_set_permissions(raw, access_mask(driver, access))
            driver.doca_rdma_set_grh_enabled(raw, 1)
            driver.doca_ctx_set_datapath_on_dpa(core, context._raw)
            if receive_queue_size is not None:
                driver.doca_rdma_set_recv_queue_size(raw, int(receive_queue_size))
            driver.doca_rdma_task_receive_set_dst_buf_list_len(raw, 1)
            if gid_index is not None:
                driver.doca_rdma_set_gid_index(raw, int(gid_index))
            driver.doca_rdma_set_max_num_connections(raw, max_connections)
            if completion is not None:
                driver.doca_rdma_dpa_completion_attach(raw, completion._raw)
            driver.doca_ctx_start(core)
            self._own(core, "doca_ctx_stop")
            self._handle = driver.doca_rdma_get_dpa_handle(raw)

    def export(self) -> Connection:
        """Make a connection. Give its `details` to the peer, and `connect` it with the peer's."""
        return Connection(self)


class Connection(Handled):
    """One end of an RDMA connection. As an argument or a field it stands for its id."""

    _c_type = "uint32_t"
    _c_size = 4
    _stage = Stage.QUEUE

    def __init__(self, rdma: Rdma) -> None:
        super().__init__(rdma._owner)
        self._rdma = rdma
        with self._creating(rdma):
            self._details, self._raw = self._driver.doca_rdma_export(rdma._raw)
            self._handle = self._driver.doca_rdma_connection_get_id(self._raw)

    @property
    def id(self) -> int:
        """The `connection_id` that device calls take."""
        return self.handle

    @property
    def details(self) -> bytes:
        """What the peer passes to its own `connect`."""
        self._check_open()
        return self._details

    def connect(self, details: bytes) -> None:
        """Connect to the peer whose `details` these are. Both ends must do so."""
        details = arguments.blob(details, "details")
        with self._calling():
            self._driver.doca_rdma_connect(self._rdma._raw, details, self._raw)
