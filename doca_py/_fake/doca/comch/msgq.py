"""The message queue, and what its consumers and producers have in common.

The limits and defaults in this folder are those of the DOCA 2.10 library.
"""

from __future__ import annotations

import itertools
from typing import ClassVar, Literal

from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import require, require_range, rounded_size
from doca_py._fake.doca.core.ctx import RUNNING, Ctx
from doca_py._fake.doca.core.devices import Device, DeviceInfo, always_supported
from doca_py._fake.doca.core.dpa import Context, Member
from doca_py._fake.hw.resource import Part

Role = Literal["consumer", "producer"]

DEFAULT_MESSAGE = 32
DEFAULT_SIZE = 256
_MOST_ENDS = 128
_MOST_TASKS = 65536


class MessageQueue(Member):
    """Either all of its consumers are on the DPA, or all of its producers."""

    kind = "message queue"

    def __init__(self, device: Device) -> None:
        HostObject.__init__(self, device.card, device)
        self.device = device
        self.on_dpa: dict[Role, Context] = {}
        self.limits: dict[Role, int] = {"consumer": 1, "producer": 1}
        self.ends: dict[Role, dict[int, End]] = {"consumer": {}, "producer": {}}

    def place_on_dpa(self, role: Role, context: Context) -> None:
        self.require_not_started()
        context.require_on(self.device.info.function)
        self.on_dpa[role] = context

    def set_limit(self, role: Role, count: int) -> None:
        self.require_not_started()
        require_range(f"the number of {role}s", count, 1, _MOST_ENDS)
        self.limits[role] = count

    def start(self, *parts: Part) -> None:
        self.require_not_started()
        problem = f"both sides of {self} are on the {'DPA' if self.on_dpa else 'CPU'}"
        require(len(self.on_dpa) == 1, "NOT_SUPPORTED", problem)
        (context,) = self.on_dpa.values()
        self.context = Context.of(context)
        super().start()
        self.depend_on(context)

    def stop(self) -> None:
        self.require_started()
        self.require_unused()
        super().stop()
        self.stop_depending_on(self.context)

    def halt(self) -> None:
        for end in self._on_cpu():
            end.halt()

    def describe(self) -> list[str]:
        return [line for end in self._on_cpu() for line in end.describe()]

    def wait_failed(self) -> None:
        for end in self._on_cpu():
            end.wait_failed()

    def _on_cpu(self) -> list[End]:
        """The process knows only of the ends on the DPA, so the queue stands for the others."""
        ends = (end for side in self.ends.values() for end in side.values())
        return [end for end in ends if end.started and not end.on_dpa]


class End(Ctx):
    """A consumer or a producer. `size` counts its slots on the DPA."""

    role: ClassVar[Role]
    pool_sizes = 1, _MOST_TASKS

    def __init__(self, msgq: MessageQueue) -> None:
        msgq.require_started()
        others, limit = msgq.ends[self.role], msgq.limits[self.role]
        require(len(others) < limit, "INVALID_VALUE", f"{msgq} has all {limit} of its {self.role}s")
        super().__init__(msgq.device, msgq)
        self.msgq = msgq
        self.id = next(number for number in itertools.count(1) if number not in others)
        self.size = DEFAULT_SIZE
        others[self.id] = self

    def __str__(self) -> str:
        return f"{self.role} {self.id} of {self.msgq}"

    def set_size(self, size: int) -> None:
        self.require_not_started()
        self.size = rounded_size("the queue size", size, self.card.profile.max_queue_size)

    def on_start(self) -> None:
        wanted = self.msgq.on_dpa.get(self.role)
        problem = (
            f"its queue has its {self.role}s on {wanted or 'the CPU'}, and {self} is not there"
        )
        require((self.context if self.on_dpa else None) is wanted, "BAD_STATE", problem)

    def is_at_rest(self) -> bool:
        """A thread that the last message has woken is done long before a card stops an end."""
        return self.state != RUNNING or not self.msgq.context.process.runs

    def dpa_handle(self) -> int:
        require(self.on_dpa, "BAD_STATE", f"{self} is not on the DPA")
        return self.handle()

    def destroy(self, status: str = "BAD_STATE") -> None:
        self.require_not_started()
        super().destroy(status)
        del self.msgq.ends[self.role][self.id]


def refuse_buffer(buf: Handle) -> None:
    require(buf is None, "NOT_SUPPORTED", "the fake has messages only as immediate data")


class MessageQueueCalls(HostCalls):
    doca_comch_msgq_start = MessageQueue.method("start")
    doca_comch_msgq_stop = MessageQueue.method("stop")
    doca_comch_consumer_cap_is_supported = always_supported
    doca_comch_producer_cap_is_supported = always_supported
    doca_comch_consumer_cap_get_max_consumers = DeviceInfo.constant(_MOST_ENDS)
    doca_comch_consumer_cap_get_max_num_tasks = DeviceInfo.constant(_MOST_TASKS)
    doca_comch_producer_cap_get_max_producers = DeviceInfo.constant(_MOST_ENDS)
    doca_comch_producer_cap_get_max_num_tasks = DeviceInfo.constant(_MOST_TASKS)
    doca_comch_msgq_create = MessageQueue.constructor()
    doca_comch_msgq_set_max_num_consumers = MessageQueue.method("set_limit", "consumer")
    doca_comch_msgq_set_max_num_producers = MessageQueue.method("set_limit", "producer")
    doca_comch_msgq_destroy = MessageQueue.method("destroy", "IN_USE")
    doca_comch_consumer_cap_get_max_imm_data_len = DeviceInfo.getter(
        "card.profile.comch_max_message"
    )

    def doca_comch_msgq_set_dpa_consumer(self, msgq: MessageQueue, dpa: Context) -> None:
        msgq.place_on_dpa("consumer", dpa)

    def doca_comch_msgq_set_dpa_producer(self, msgq: MessageQueue, dpa: Context) -> None:
        msgq.place_on_dpa("producer", dpa)
