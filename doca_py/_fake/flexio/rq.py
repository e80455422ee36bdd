"""FlexIO's receive queues."""

from __future__ import annotations

from doca_py._driver.interface import Attributes, Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import given, require_range
from doca_py._fake.flexio.cq import RECORD_SIZE, PortQueue, depth_of, heap_address
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.hw.net.receive_queue import ReceiveQueue
from doca_py._fake.steering import Tir

_LEAST_STRIDE, _MOST_STRIDE = 4, 9


class Rq(PortQueue):
    """It is a plain ring whatever `wq_type` says, as NVIDIA's samples take it to be."""

    kind = "RQ"
    first_number = 0x62_0000
    queue: ReceiveQueue

    def __init__(
        self, owner: FlexioProcess, verbs: Handle, cq_number: int, attributes: Attributes
    ) -> None:
        size = depth_of(attributes, "log_wq_depth")
        log_stride = attributes.get("log_wq_stride") or _LEAST_STRIDE
        require_range("log_wq_stride", log_stride, _LEAST_STRIDE, _MOST_STRIDE)
        ring = heap_address(owner, attributes, "wq_ring_qmem", size << log_stride)
        record = heap_address(owner, attributes, "wq_dbr_qmem", RECORD_SIZE)
        super().__init__(owner, verbs, cq_number, attributes)
        self.queue = queue = ReceiveQueue(
            self, owner.process, self.port, self.domain, self.cq.queue, size, ring, record
        )
        queue.stride, queue.user_index = 1 << log_stride, attributes.get("user_index", 0)
        queue.strips_vlan = not (attributes.get("rq") or {}).get("vlan_strip_disable")
        self.tir = Tir(self.port, queue)
        owner.process.parts[queue] = None

    def destroy(self, status: str = "IN_USE") -> None:
        self.tir.destroy(status)
        super().destroy(status)
        del self.port.receivers[self.queue]
        self.port.last_receiver = None


class RqCalls(HostCalls):
    flexio_rq_get_wq_num = Rq.getter("queue_number")
    flexio_rq_get_tir = Rq.getter("tir")
    flexio_rq_destroy = Rq.destructor()
    flexio_rq_set_err_state = Rq.method("queue.stop", "was put into the error state")

    def flexio_rq_create(
        self, process: FlexioProcess, ibv_ctx: Handle, cq_num: int, fattr: Attributes | None
    ) -> Handle:
        return Rq(process, ibv_ctx, cq_num, given(fattr))
