"""FlexIO's completion queues, and what its three kinds of queue have in common."""

from __future__ import annotations

from typing import ClassVar, TypeVar

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle
from doca_py._fake.abi.device_calls import device_call, uint32
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import given, require, require_range
from doca_py._fake.flexio.event_handler import EventHandler
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.flexio.uar import uar_with_id
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.net.port import Port, port_of
from doca_py._fake.hw.queues.completion import Cqe
from doca_py._fake.hw.queues.ring import CQE_SIZE, RingCompletionQueue
from doca_py._fake.hw.resource import Part
from doca_py._fake.ibverbs import Domain, VerbsContext
from doca_py._fake.report.rule import Fault

QueueT = TypeVar("QueueT", bound="Queue")

RECORD_SIZE = 8
_DEEPEST = 15  # reported of a BlueField-3
_WITH_THREAD = CONSTANTS["FLEXIO_CQ_ELEMENT_TYPE_DPA_THREAD"]
_POLLED = CONSTANTS["FLEXIO_CQ_ELEMENT_TYPE_NON_DPA_CQ"]


class Queue(HostObject):
    """Queue numbers start high and apart, so that an index or another kind's is not one."""

    first_number: ClassVar[int]
    queue: Part

    def __init__(self, owner: FlexioProcess, *parents: HostObject) -> None:
        super().__init__(owner.card, owner, *parents)
        self.owner = owner
        self.queue_number = self.first_number + self.number
        owner.numbered[type(self), self.queue_number] = self

    @classmethod
    def rung(cls: type[QueueT], caller: Activation, call: str, *values: int) -> QueueT | None:
        """The queue that a doorbell names with its last argument."""
        owner, number = caller.process.owner, values[-1]
        if not isinstance(owner, FlexioProcess):
            raise Fault("not-modelled", f"the fake models {call} only in a FlexIO process")
        queue = owner.find(cls, number)
        if queue is None:
            message = f"{call} is given {number:#x}, which is no {cls.kind} of {owner}"
            if owner.find(cls, values[0]):
                message += ": the index and the number are swapped"
            caller.warn("doorbell-bad-queue", message)
        return queue

    def destroy(self, status: str = "IN_USE") -> None:
        super().destroy(status)
        self.queue.halt()
        del self.owner.process.parts[self.queue]
        del self.owner.numbered[type(self), self.queue_number]


class Cq(Queue):
    kind = "CQ"
    first_number = 0x51_0000
    queue: RingCompletionQueue

    def __init__(self, owner: FlexioProcess, attributes: Attributes) -> None:
        element = attributes.get("element_type", 0)
        is_modelled = element in (_WITH_THREAD, _POLLED) and not attributes.get("cqe_comp_type")
        require(is_modelled, "NOT_SUPPORTED", "the fake models no EQ, MSI-X or compressed CQE")
        handler = EventHandler.of(attributes.get("thread")) if element == _WITH_THREAD else None
        is_own = handler is None or handler.owner is owner
        require(is_own, "INVALID_VALUE", f"{handler} belongs to another process")
        size = depth_of(attributes, "log_cq_depth")
        ring = heap_address(owner, attributes, "cq_ring_qmem", size * CQE_SIZE)
        record = attributes.get("cq_dbr_daddr", 0)
        owner.working().heap.locate(record, RECORD_SIZE)
        super().__init__(owner, uar_with_id(owner, attributes), *([handler] if handler else []))
        thread = handler.thread if handler else None
        self.queue = queue = RingCompletionQueue(owner.process, self, size, thread, ring, record)
        queue.stays_armed = bool(attributes.get("always_armed"))
        queue.armed = queue.stays_armed or not attributes.get("no_arm")
        queue.ignores_overrun = bool(attributes.get("overrun_ignore"))
        if thread is not None:
            thread.awaits_input = True
        owner.process.parts[queue] = None


class PortQueue(Queue):
    """A receive or a send queue."""

    def __init__(
        self,
        owner: FlexioProcess,
        verbs: Handle,
        cq_number: int,
        attributes: Attributes,
        *parents: HostObject,
    ) -> None:
        cq = owner.find(Cq, cq_number)
        require(cq, "INVALID_VALUE", f"{cq_number:#x} is the number of no CQ of {owner}")
        self.cq = Cq.of(cq)
        self.domain = Domain.of(attributes.get("pd"))
        context = owner.verbs if verbs is None else VerbsContext.of(verbs)
        self.port: Port = port_of(owner.card, context.function.pci_address)
        super().__init__(owner, self.cq, self.domain, *parents)
        owner.queue_domains.add(self.domain)

    def destroy(self, status: str = "IN_USE") -> None:
        self.port.settle()
        super().destroy(status)


def depth_of(attributes: Attributes, name: str) -> int:
    log: int = attributes.get(name, 0)
    require_range(name, log, 0, _DEEPEST)
    return 1 << log


def heap_address(owner: FlexioProcess, attributes: Attributes, name: str, size: int) -> int:
    """Where a `struct flexio_qmem` says that `size` bytes lie."""
    memory = attributes.get(name) or {}
    in_heap = memory.get("memtype", 0) == CONSTANTS["FLEXIO_MEMTYPE_DPA"]
    require(in_heap, "NOT_SUPPORTED", f"{name} is in host memory, which the fake does not model")
    address: int = memory.get("daddr", 0)
    require(address, "INVALID_VALUE", f"{name}.daddr is 0")
    owner.working().heap.locate(address, size)
    return address


class CqCalls(HostCalls):
    flexio_cq_get_cq_num = Cq.getter("queue_number")
    flexio_cq_destroy = Cq.destructor()

    def flexio_cq_create(
        self, process: FlexioProcess, ibv_ctx: Handle, fattr: Attributes | None
    ) -> Handle:
        return Cq(process, given(fattr))


@device_call
def flexio_dev_cq_arm(caller: Activation, index: uint32, number: uint32) -> None:
    if cq := Cq.rung(caller, "flexio_dev_cq_arm", index, number):
        cq.queue.arm_at(caller, index)


@device_call
def flexio_dev_zcqe_gen(caller: Activation, number: uint32) -> None:
    if cq := Cq.rung(caller, "flexio_dev_zcqe_gen", number):
        cq.queue.push(Cqe(0), caller.actor)
