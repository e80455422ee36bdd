"""Consumers, and the credits that they give to producers."""

from __future__ import annotations

from collections import deque

from doca_py._driver.interface import Handle
from doca_py._fake.abi.device_calls import device_call, uint32
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import Idle
from doca_py._fake.abi.status import StatusError, require, require_range
from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.doca.comch.completion import ConsumerCompletion
from doca_py._fake.doca.comch.msgq import DEFAULT_MESSAGE, End, MessageQueue, refuse_buffer
from doca_py._fake.doca.core.ctx import Task
from doca_py._fake.hw.activation import Activation
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.report.rule import Fault
from doca_py._fake.report.words import counted
from doca_py._fake.sim.waitable import Waitable

_BOTH_ACKS = (
    "after reading messages, call `doca_dpa_dev_comch_consumer_completion_ack`, "
    "and then `doca_dpa_dev_comch_consumer_ack`"
)


class Consumer(End):
    """A credit is one that a kernel has granted, or on the CPU a receive task.

    A producer takes the credit when it posts, and the message arrives later.
    """

    kind = "comch consumer"
    role = "consumer"
    credits: int
    in_transit: int
    total: int
    """All the credits that it has had."""
    _is_starved: bool
    _granted_at: SourceLocation | None
    _lost_at: SourceLocation | None
    _full_at: int | None
    """How many messages had been read when a grant found all slots read and not acknowledged."""

    def __init__(self, msgq: MessageQueue) -> None:
        super().__init__(msgq)
        self.max_message = DEFAULT_MESSAGE
        self.completion: ConsumerCompletion | None = None
        self.changes = Waitable(self.card.scheduler, self, host_can_see=True)
        self.granted = SyncPoint()
        self.receives: deque[ReceiveTask] = deque()
        self.run = 0
        """Counts its stops. A message that was posted before one never arrives."""
        self._reset()

    def on_start(self) -> None:
        super().on_start()
        require(self.max_message, "BAD_STATE", f"the immediate data length of {self} is 0")
        if not self.on_dpa:
            return
        if (completion := self.completion) is None:
            raise StatusError("BAD_STATE", f"{self} has no consumer completion")
        completion.require_started()
        self.context.require_related(completion)
        sizes = f"{self.max_message} bytes, and {completion} only {completion.max_message}"
        require(self.max_message <= completion.max_message, "BAD_STATE", f"{self} takes {sizes}")

    def on_stopping(self) -> None:
        if self.completion is not None:
            self.completion.promised -= self.credits + self.in_transit
        self.receives.clear()
        self.run += 1
        self._reset()
        self.changes.notify()

    def grant(self, caller: Activation, count: int) -> None:
        """As in DOCA 3.1's device library, credits with no free slot in the completion are lost."""
        assert self.completion is not None
        if not count:
            caller.no_effect()
            return
        if self.credits + count > self.size:
            message = f"{self} has {self.size} slots, and is granted {counted(count, 'credit')}"
            hint = "grant at most the queue's size at first, and then one credit for each message"
            raise Fault("queue-overflow", f"{message} with {self.credits} unused", hint=hint)
        kept = min(count, self.completion.free_slots())
        self.completion.promised += kept
        if kept < count:
            queue, self._lost_at = self.completion.queue, caller.site()
            self._full_at = queue.taken if queue.unacknowledged == queue.size else None
        self._granted_at = caller.site()
        caller.actor.release(self.card.host.visible)
        self.add_credits(kept)

    def add_credits(self, count: int) -> None:
        self.credits += count
        self.total += count
        self._is_starved &= not count
        self.changes.notify()

    def take_credit(self) -> bool:
        if not self.credits:
            return False
        self.credits -= 1
        self.in_transit += 1
        if not self.credits:
            self.changes.notify()
        return True

    def return_credit(self) -> None:
        """The message that took it will never arrive."""
        self.in_transit -= 1
        self.total -= 1
        self.add_credits(1)

    def starve_sender(self) -> None:
        """The CPU has a message, and no credit to send it with."""
        self._is_starved = True
        queue = self.completion.queue if self.completion else None
        if queue and queue.taken == self._full_at and queue.unacknowledged == queue.size:
            message = (
                f"{queue} has {queue.size} slots, and each holds a message that was read "
                "and not acknowledged, so this credit is lost and no message can follow"
            )
            self.context.process.fail(
                Fault("queue-overflow", message, hint=_BOTH_ACKS), self._lost_at
            )

    def deliver(self, data: bytes, producer_id: int, actor: Actor) -> None:
        self.in_transit -= 1
        if self.on_dpa and self.completion is not None:
            self.completion.push(data, producer_id, actor)
            return
        task = self.receives.popleft()
        task.data, task.producer_id = data, producer_id
        actor.release(self.card.host.visible)
        task.finish()

    def describe(self) -> list[str]:
        if self.on_dpa:
            return [f"{self}: {counted(self.credits, 'credit')}; reports to {self.completion}"]
        return [f"{self}, on the CPU: {counted(self.credits, 'receive')} posted"]

    def wait_failed(self) -> None:
        if not self._is_starved:
            return
        self._is_starved = False
        used = f"all {self.total} that it was granted are used"
        why = used if self.total else "no kernel has granted it one"
        details = []
        if self._lost_at is not None:
            details = [
                f"credits granted at {self._lost_at} found no free slot in {self.completion}"
            ]
        message = f"a message waits for a credit of {self}, created at {self.origin}: {why}"
        self.card.reporter.warn("comch-no-credit", message, self._granted_at, details)

    def _reset(self) -> None:
        self.credits = self.in_transit = self.total = 0
        self._is_starved = False
        self._granted_at = self._lost_at = self._full_at = None


class ReceiveTask(Task):
    kind = "receive task"
    ctx: Consumer
    data = b""
    producer_id = 0

    def begin(self) -> None:
        self.data, self.producer_id = b"", 0
        self.ctx.receives.append(self)
        self.card.host.release(self.ctx.granted)
        self.ctx.add_credits(1)


class ConsumerCalls(HostCalls):
    doca_comch_consumer_destroy = Consumer.method("destroy")
    doca_comch_consumer_get_id = Consumer.getter("id")
    doca_comch_consumer_get_dpa_handle = Consumer.method("dpa_handle")
    doca_comch_consumer_get_imm_data_len = Consumer.getter("max_message")
    doca_comch_consumer_task_post_recv_get_imm_data = ReceiveTask.getter("data")
    doca_comch_consumer_task_post_recv_get_producer_id = ReceiveTask.getter("producer_id")
    doca_comch_consumer_as_ctx = Consumer.alias()
    doca_comch_consumer_task_post_recv_as_task = ReceiveTask.alias()
    doca_comch_consumer_task_post_recv_get_buf = ReceiveTask.constant(None)
    doca_comch_consumer_set_dev_max_num_recv = Consumer.method("set_size")
    doca_comch_consumer_task_post_recv_set_conf = Consumer.set_conf(ReceiveTask)
    doca_comch_msgq_consumer_create = Consumer.constructor()

    def doca_comch_consumer_set_imm_data_len(self, consumer: Idle[Consumer], length: int) -> None:
        require_range("the length", length, 0, self._card.profile.comch_max_message)
        consumer.max_message = length

    def doca_comch_consumer_set_completion(
        self, consumer: Idle[Consumer], completion: ConsumerCompletion, user_data: int
    ) -> None:
        """No device call reads `user_data`."""
        completion.require_started()
        consumer.completion = consumer.attach(completion, consumer.completion)

    def doca_comch_consumer_task_post_recv_alloc_init(
        self, consumer: Consumer, buf: Handle
    ) -> Handle:
        refuse_buffer(buf)
        return ReceiveTask(consumer)

    def doca_comch_consumer_task_post_recv_get_imm_data_len(self, task: ReceiveTask) -> int:
        return len(task.data)


@device_call
def doca_dpa_dev_comch_consumer_ack(caller: Activation, consumer: Consumer, count: uint32) -> None:
    consumer.grant(caller, count)
