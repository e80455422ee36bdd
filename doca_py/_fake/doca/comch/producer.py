"""Producers: a kernel posts its messages, and the CPU submits a task for each."""

from __future__ import annotations

from doca_py._driver.interface import Handle
from doca_py._fake.abi.device_calls import device_call, int32, pointer, uint32, uint64
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import Idle
from doca_py._fake.abi.status import StatusError, require
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.doca.comch.consumer import Consumer
from doca_py._fake.doca.comch.msgq import End, MessageQueue, refuse_buffer
from doca_py._fake.doca.core.ctx import RUNNING, Task
from doca_py._fake.doca.core.mmap import Mmap
from doca_py._fake.doca.dpa.async_ops import FLUSH, post_with_flags
from doca_py._fake.doca.dpa.completion import Completion
from doca_py._fake.doca.dpa.copy import MmapCopy
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.queues.work import WorkQueue, WorkRequest
from doca_py._fake.report.rule import Fault


class Send(WorkRequest):
    """A message, after its `copy` if it has one. With no `consumer`, it is lost."""

    name = "message"
    moves_data = False
    task: SendTask | None = None

    def __init__(
        self,
        producer: Producer,
        consumer: Consumer | None,
        data: bytes,
        copy: MmapCopy | None = None,
    ) -> None:
        self._producer, self._consumer, self._data, self._copy = producer, consumer, data, copy
        self._run = consumer.run if consumer else 0
        self.size = len(data)
        if copy is not None:
            self.name, self.size, self.moves_data = copy.name, copy.size, True

    def perform(self, queue: WorkQueue, actor: Actor) -> bool:
        if (copy := self._copy) is not None and copy.size:
            copy.site = self.site
            if not copy.perform(queue, actor):
                return False
        if consumer := self._receiver():
            consumer.deliver(self._data, self._producer.id, actor)
        self._finish(None if consumer else "its consumer has stopped")
        return True

    def abandon(self) -> None:
        if consumer := self._receiver():
            consumer.return_credit()
        self._finish("its producer has stopped, or its context is dead")

    def _receiver(self) -> Consumer | None:
        consumer = self._consumer
        return consumer if consumer and consumer.run == self._run else None

    def _finish(self, problem: str | None) -> None:
        if self.task is not None and self.task.is_running:
            self.task.finish(StatusError("IO_FAILED", f"not sent: {problem}") if problem else None)


class Producer(End):
    kind = "comch producer"
    role = "producer"
    queue: WorkQueue

    def __init__(self, msgq: MessageQueue) -> None:
        super().__init__(msgq)
        self.completion: Completion | None = None

    def on_start(self) -> None:
        super().on_start()
        size, reports = sum(pool.size for pool in self.pools.values()), None
        if self.on_dpa:
            size = self.size
            if self.completion is not None:
                self.completion.require_started()
                self.context.require_related(self.completion)
                reports = self.completion.queue
        self.queue = WorkQueue(self, self.msgq.context.process, size, reports)

    def halt(self) -> None:
        if self.started:
            self.queue.halt()

    def on_stopping(self) -> None:
        self.halt()

    def find_consumer(self, consumer_id: int) -> Consumer | None:
        consumer = self.msgq.ends["consumer"].get(consumer_id)
        return consumer if isinstance(consumer, Consumer) else None

    def consumer(self, consumer_id: int) -> Consumer:
        """The consumer that a kernel names."""
        if consumer := self.find_consumer(consumer_id):
            return consumer
        ids = ", ".join(map(str, self.msgq.ends["consumer"])) or "none"
        message = (
            f"{self.msgq.with_origin()} has no consumer with the id {consumer_id}; it has {ids}"
        )
        raise Fault("bad-handle", message, hint="pass the queue's `consumer_id`")

    def post(
        self,
        caller: Activation,
        consumer: Consumer,
        message: range,
        flags: int,
        copy: MmapCopy | None = None,
    ) -> None:
        """Post from a kernel. `message` has the addresses of the bytes, which are read at once."""
        queue, data, has_credit = self.queue, b"", False
        if len(message) > consumer.max_message:
            sizes = f"{len(message)} bytes is lost: {consumer} takes {consumer.max_message} at most"
            caller.warn("comch-message-too-long", f"this message of {sizes}")
        else:
            data = caller.hart.read(message.start, len(message)) if message else b""
            if has_credit := consumer.take_credit():
                caller.actor.acquire(consumer.granted)
            else:
                state = "has no receive posted" if consumer.state == RUNNING else "is stopped"
                caller.warn("comch-no-receive", f"this message is lost: {consumer} {state}")
        # A message that is lost has had its finding, and is no reason for an overflow as well.
        if has_credit or len(queue.unflushed) + len(queue.in_flight) < queue.size:
            send = Send(self, consumer if has_credit else None, data, copy)
            post_with_flags(queue, caller, send, flags)
        elif flags & FLUSH:
            queue.flush(caller.actor)

    def describe(self) -> list[str]:
        if self.on_dpa:
            return [f"{self}: {self.queue.state()}; reports to {self.completion or 'nothing'}"]
        return [f"{self}, on the CPU: {self.queue.state()}"]

    def wait_failed(self) -> None:
        queue = self.queue
        queue.wait_failed()
        # A kernel that never looks at its completion may defer every report, as NVIDIA's does.
        if queue.completion is not None and queue.completion.was_polled:
            queue.report_deferred()


class SendTask(Task):
    """As DOCA's, it holds the caller's `data`, and reads it only when it is submitted."""

    kind = "send task"
    ctx: Producer
    data = b""
    consumer_id = 0
    _work: Send | None = None

    def prepare(self) -> None:
        producer, data = self.ctx, bytes(self.data or b"")
        producer.msgq.context.working()
        require(data, "INVALID_VALUE", "the task has neither a buffer nor immediate data")
        consumer = producer.find_consumer(self.consumer_id)
        if consumer is None or consumer.state != RUNNING:
            problem = f"{producer.msgq} has no running consumer with the id {self.consumer_id}"
            raise StatusError("INVALID_VALUE", problem)
        if len(data) > consumer.max_message:
            sizes = f"{len(data)} bytes, and {consumer} takes {consumer.max_message} at most"
            raise StatusError("INVALID_VALUE", f"the message has {sizes}")
        if not consumer.take_credit():
            consumer.starve_sender()
            raise StatusError("AGAIN", f"{consumer} has no credit")
        self._work = Send(producer, consumer, data)
        self._work.task = self

    def begin(self) -> None:
        work, self._work = self._work, None
        assert work is not None
        if self.ctx.msgq.context.process.dead:
            work.abandon()
        else:
            self.ctx.queue.post(None, work, flush=True)

    def cancel(self) -> None:
        if self._work is not None:
            self._work.task = None
            self._work.abandon()
            self._work = None


class ProducerCalls(HostCalls):
    doca_comch_producer_destroy = Producer.method("destroy")
    doca_comch_producer_get_id = Producer.getter("id")
    doca_comch_producer_get_dpa_handle = Producer.method("dpa_handle")
    doca_comch_producer_task_send_set_consumer_id = SendTask.setter("consumer_id")
    doca_comch_producer_task_send_get_consumer_id = SendTask.getter("consumer_id")
    doca_comch_producer_task_send_set_imm_data = SendTask.setter("data")
    doca_comch_producer_as_ctx = Producer.alias()
    doca_comch_producer_task_send_as_task = SendTask.alias()
    doca_comch_producer_task_send_get_buf = SendTask.constant(None)
    doca_comch_producer_set_dev_max_num_send = Producer.method("set_size")
    doca_comch_producer_task_send_set_conf = Producer.set_conf(SendTask)
    doca_comch_msgq_producer_create = Producer.constructor()

    def doca_comch_producer_dpa_completion_attach(
        self, producer: Idle[Producer], completion: Completion
    ) -> None:
        producer.completion = producer.attach(completion, producer.completion)

    def doca_comch_producer_task_send_alloc_init(
        self, producer: Producer, buf: Handle, imm_data: bytes, consumer_id: int
    ) -> Handle:
        refuse_buffer(buf)
        task = SendTask(producer)
        task.data, task.consumer_id = imm_data, consumer_id
        return task

    def doca_comch_producer_task_send_get_imm_data(self, task: SendTask) -> bytes:
        return bytes(task.data or b"")

    def doca_comch_producer_task_send_get_imm_data_len(self, task: SendTask) -> int:
        return len(task.data or b"")


@device_call
def doca_dpa_dev_comch_producer_is_consumer_empty(
    caller: Activation, producer: Producer, consumer_id: uint32
) -> int32:
    consumer = producer.consumer(consumer_id)
    caller.no_effect(until=consumer.changes)
    if consumer.credits:
        caller.actor.acquire(consumer.granted)
    return int(not consumer.credits)


@device_call
def doca_dpa_dev_comch_producer_post_send_imm_only(
    caller: Activation,
    producer: Producer,
    consumer_id: uint32,
    message: pointer,
    length: uint32,
    flags: uint32,
) -> None:
    producer.post(caller, producer.consumer(consumer_id), range(message, message + length), flags)


@device_call
def doca_dpa_dev_comch_producer_dma_copy(
    caller: Activation,
    producer: Producer,
    consumer_id: uint32,
    to_mmap: Mmap,
    to: uint64,
    from_mmap: Mmap,
    start: uint64,
    size: uint64,
    message: pointer,
    length: uint32,
    flags: uint32,
) -> None:
    consumer, copy = producer.consumer(consumer_id), MmapCopy(to_mmap, to, from_mmap, start, size)
    most, block = caller.card.profile.comch_max_copy, caller.card.profile.comch_copy_block
    if size > most:
        caller.warn("comch-copy-limit", f"this copy has {size} bytes, and {most} is the limit")
    elif size > block and size % block:
        problem = f"which is above {block} and no multiple of it"
        caller.warn("comch-copy-limit", f"this copy has {size} bytes, {problem}")
    producer.post(caller, consumer, range(message, message + length), flags, copy)
