"""The consumer completion, from which a kernel reads its messages."""

from __future__ import annotations

from collections import deque
from typing import Annotated

from doca_py._fake.abi.device_calls import Word, device_call, int32, pointer, uint32, uint64
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject, Idle
from doca_py._fake.abi.status import StatusError, require, require_range, rounded_size
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.doca.comch.msgq import DEFAULT_MESSAGE, DEFAULT_SIZE
from doca_py._fake.doca.core.dpa import Member
from doca_py._fake.doca.dpa.completion import check_attachment
from doca_py._fake.doca.dpa.thread import DpaThread
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.queues.completion import CompletionQueue, Cqe
from doca_py._fake.hw.resource import Part
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.report.rule import Fault

_LARGEST_IN_2_10 = 1024


class Message:
    """It owns the region that holds its bytes, and its `str` completes "a 32-byte buffer ..."."""

    __slots__ = ("acknowledged_at", "completion", "data", "producer_id", "region")

    region: Region
    """Made when a kernel takes the message."""

    def __init__(self, completion: ConsumerCompletion, data: bytes, producer_id: int) -> None:
        self.completion = completion
        self.data = data
        self.producer_id = producer_id
        self.acknowledged_at: SourceLocation | None = None

    def __str__(self) -> str:
        return f"that holds {self.name()}"

    def name(self) -> str:
        gone = f", which was acknowledged at {self.acknowledged_at}" if self.acknowledged_at else ""
        return f"a message of {self.completion}{gone}"


class ConsumerCompletion(Member):
    """A slot is taken from the grant of a credit until its message is acknowledged."""

    kind = "consumer completion"
    queue: CompletionQueue

    def __init__(self, card: Card) -> None:
        HostObject.__init__(self, card)
        self.size = DEFAULT_SIZE
        self.max_message = DEFAULT_MESSAGE
        self.max_consumers = 1
        self.thread: DpaThread | None = None
        self.promised = 0
        """The slots of credits whose messages have not arrived."""
        self._unread: deque[Message] = deque()
        self._read: deque[Message] = deque()

    def start(self, *parts: Part) -> None:
        self.require_not_started()
        if self.thread is None:
            raise StatusError("BAD_STATE", f"{self} has no thread")
        check_attachment(self, self.thread)
        self.context = self.thread.context
        self.queue = CompletionQueue(self.card, self, self.size, self.thread.thread)
        self.queue.arm_hint = (
            "call `doca_dpa_dev_comch_consumer_completion_request_notification` before each "
            "reschedule"
        )
        super().start(self.queue)
        self.thread.thread.awaits_input = True

    def stop(self) -> None:
        self.require_started()
        for consumer in self.dependents:
            require(not consumer.started, "IN_USE", f"{consumer} still reports to {self}")
        super().stop()
        self._unread.clear()
        while self._read:
            self.context.process.space.free(self._read.popleft().region)

    def free_slots(self) -> int:
        return self.size - self.promised - len(self._unread) - len(self._read)

    def push(self, data: bytes, producer_id: int, actor: Actor) -> None:
        self.promised -= 1
        self._unread.append(Message(self, data, producer_id))
        self.queue.push(Cqe(0, "RECV_SEND", size=len(data)), actor)

    def take(self, caller: Activation) -> Message | None:
        """Each message gets memory of its own, so that a late read is a use after free."""
        if self.queue.poll(caller) is None:
            return None
        message, space = self._unread.popleft(), caller.process.space
        region = message.region = space.allocate(max(self.max_message, DEFAULT_MESSAGE), message)
        space.writing(region.base, len(message.data), caller.actor, caller.hart.pc)[:] = (
            message.data
        )
        self._read.append(message)
        return message

    def acknowledge(self, caller: Activation, count: int) -> None:
        self.queue.acknowledge(caller, count)
        while len(self._read) > self.queue.unacknowledged:
            message = self._read.popleft()
            message.acknowledged_at = caller.site()
            caller.process.space.free(message.region)
            del message.region  # or the two would wait for the cycle collector


class ConsumerCompletionCalls(HostCalls):
    doca_comch_consumer_completion_get_max_num_recv = ConsumerCompletion.getter("size")
    doca_comch_consumer_completion_get_imm_data_len = ConsumerCompletion.getter("max_message")
    doca_comch_consumer_completion_start = ConsumerCompletion.method("start")
    doca_comch_consumer_completion_stop = ConsumerCompletion.method("stop")
    doca_comch_consumer_completion_get_dpa_handle = ConsumerCompletion.method("handle")
    doca_comch_consumer_completion_get_max_num_consumers = ConsumerCompletion.getter(
        "max_consumers"
    )
    doca_comch_consumer_completion_create = ConsumerCompletion.constructor()

    def doca_comch_consumer_completion_set_dpa_thread(
        self, comp: Idle[ConsumerCompletion], thread: DpaThread
    ) -> None:
        comp.thread = comp.attach(thread, comp.thread)

    def doca_comch_consumer_completion_set_max_num_recv(
        self, comp: Idle[ConsumerCompletion], count: int
    ) -> None:
        card = self._card
        limit = _LARGEST_IN_2_10 if card.release == (2, 10) else card.profile.max_queue_size
        comp.size = rounded_size("the number of messages", count, limit)

    def doca_comch_consumer_completion_set_max_num_consumers(
        self, comp: Idle[ConsumerCompletion], count: int
    ) -> None:
        limit = 1 if self._card.release == (2, 10) else 0xFFFF_FFFF
        require_range("the number of consumers", count, 1, limit)
        comp.max_consumers = count

    def doca_comch_consumer_completion_set_imm_data_len(
        self, comp: Idle[ConsumerCompletion], length: int
    ) -> None:
        require_range("the length", length, 1, self._card.profile.comch_max_message)
        comp.max_message = length

    def doca_comch_consumer_completion_destroy(self, comp: Idle[ConsumerCompletion]) -> None:
        # The library counts only the consumers that are started, and those have stopped by now.
        for consumer in list(comp.dependents):
            consumer.stop_depending_on(comp)
        comp.destroy()


def _element(caller: Activation, handle: int) -> Message:
    """An element is the address of its message."""
    region = caller.process.space.find(handle)
    if region is None or not isinstance(region.owner, Message):
        call = "doca_dpa_dev_comch_consumer_get_completion"
        hint = "use the element only if that call returned 1"
        raise Fault("bad-handle", f"{handle:#x} is not an element that {call} gave", hint=hint)
    if region.freed:
        raise Fault("use-after-free", f"this element is that of {region.owner.name()}")
    return region.owner


Element = Annotated[Message, Word(64, decode=_element)]


@device_call
def doca_dpa_dev_comch_consumer_get_completion(
    caller: Activation, completion: ConsumerCompletion, to: pointer
) -> int32:
    if (message := completion.take(caller)) is None:
        return 0
    caller.hart.store(to, 8, message.region.base)
    return 1


@device_call
def doca_dpa_dev_comch_consumer_get_completion_imm(
    caller: Activation, element: Element, length: pointer
) -> pointer:
    caller.hart.store(length, 4, len(element.data))
    return element.region.base


@device_call
def doca_dpa_dev_comch_consumer_get_completion_producer_id(
    caller: Activation, element: Element
) -> uint32:
    return element.producer_id


@device_call
def doca_dpa_dev_comch_consumer_completion_ack(
    caller: Activation, completion: ConsumerCompletion, count: uint64
) -> None:
    completion.acknowledge(caller, count)


@device_call
def doca_dpa_dev_comch_consumer_completion_request_notification(
    caller: Activation, completion: ConsumerCompletion
) -> None:
    completion.queue.arm(caller)
