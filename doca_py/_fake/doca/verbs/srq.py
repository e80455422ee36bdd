"""Shared receive queues."""

from __future__ import annotations

from doca_py._driver.constants import CONSTANTS
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import require, require_range
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.doca.verbs.attributes import MAX_REQUESTS, SharedSettings
from doca_py._fake.doca.verbs.domains import VerbsContext
from doca_py._fake.doca.verbs.queue import SGE_SIZE, VerbsQueue, depth, power_of_two
from doca_py._fake.hw.net.rc import Receive, ReceiveQueue
from doca_py._fake.hw.queues.completion import Cqe

LINKED_LIST = CONSTANTS["DOCA_VERBS_SRQ_TYPE_LINKED_LIST"]


class SharedReceives(ReceiveQueue):
    """In a linked list, a used receive keeps its slot until it is acknowledged."""

    owner: SharedQueue

    def __init__(self, owner: SharedQueue, size: int) -> None:
        super().__init__(owner, size)
        self.unacknowledged: set[int] = set()
        """Their counters, as the completions give them."""

    def slots_taken(self) -> int:
        return super().slots_taken() + len(self.unacknowledged)

    def take(self, cqe: Cqe) -> Receive:
        receive = super().take(cqe)
        cqe.shared_number = self.owner.wire_number
        if self.owner.type == LINKED_LIST:
            self.unacknowledged.add(receive.index & 0xFFFF)
        return receive


class SharedQueue(VerbsQueue):
    kind = "shared receive queue"
    receives: SharedReceives

    def __init__(self, verbs: VerbsContext, settings: SharedSettings) -> None:
        require_range("srq_wr", settings["srq_wr"], 1, MAX_REQUESTS)
        size = depth(settings, "srq_wr", "receive_max_sges")
        both = settings["dpa"] and settings["pd"]
        require(not both, "INVALID_VALUE", "set_dpa excludes set_pd on a shared receive queue")
        ring_size = size * power_of_two(settings["receive_max_sges"]) * SGE_SIZE
        super().__init__(verbs, settings, ring_size)
        self.type: int = settings["type"]
        self.values = settings.values | {"srq_wr": size}
        self.receives = SharedReceives(self, size)
        self.start()

    def halt(self) -> None:
        self.receives.clear()

    def describe(self) -> list[str]:
        receives = self.receives
        held = f"{len(receives.unacknowledged)} used and not acknowledged"
        return [f"{self}: {receives.state()}, {held}, of {receives.size}"]


class SharedQueueCalls(HostCalls):
    doca_verbs_srq_get_srqn = SharedQueue.getter("wire_number")
    doca_verbs_srq_create = SharedQueue.constructor()
    doca_verbs_srq_destroy = SharedQueue.method("destroy", "IN_USE")

    def doca_verbs_srq_get_dpa_handle(self, srq: SharedQueue, dpa_ctx: Context) -> int:
        return srq.handle_in(dpa_ctx)

    def doca_verbs_srq_query(self, srq: SharedQueue, settings: SharedSettings) -> None:
        settings.values.update(srq.values)
