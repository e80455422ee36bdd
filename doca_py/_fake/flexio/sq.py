"""FlexIO's send queues."""

from __future__ import annotations

from doca_py._driver.interface import Attributes, Handle
from doca_py._fake.abi.device_calls import device_call, uint16, uint32
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import given
from doca_py._fake.flexio.cq import PortQueue, depth_of, heap_address
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.flexio.uar import uar_with_id
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.net.send_queue import BLOCK, SendQueue


class Sq(PortQueue):
    kind = "SQ"
    first_number = 0x73_0000
    queue: SendQueue

    def __init__(
        self, owner: FlexioProcess, verbs: Handle, cq_number: int, attributes: Attributes
    ) -> None:
        depth = depth_of(attributes, "log_wq_depth")
        ring = heap_address(owner, attributes, "wq_ring_qmem", depth * BLOCK)
        super().__init__(owner, verbs, cq_number, attributes, uar_with_id(owner, attributes))
        process, number = owner.process, self.queue_number
        self.queue = SendQueue(
            self, process, self.port, self.domain, self.cq.queue, depth, ring, number
        )
        self.queue.user_index = attributes.get("user_index", 0)
        process.parts[self.queue] = None


class SqCalls(HostCalls):
    flexio_sq_get_wq_num = Sq.getter("queue_number")
    flexio_sq_destroy = Sq.destructor()

    def flexio_sq_create(
        self, process: FlexioProcess, ibv_ctx: Handle, cq_num: int, fattr: Attributes | None
    ) -> Handle:
        return Sq(process, ibv_ctx, cq_num, given(fattr))


@device_call
def flexio_dev_qp_sq_ring_db(caller: Activation, index: uint16, number: uint32) -> None:
    if sq := Sq.rung(caller, "flexio_dev_qp_sq_ring_db", index, number):
        sq.queue.ring_doorbell(caller, index)
