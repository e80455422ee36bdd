"""Async ops: the queue through which kernels post copies and waits."""

from __future__ import annotations

from doca_py._driver.constants import CONSTANTS
from doca_py._fake.abi.host_calls import HostCalls, stops_kernels
from doca_py._fake.abi.objects import Idle
from doca_py._fake.abi.status import StatusError, require_range, rounded_size
from doca_py._fake.doca.core.dpa import Context, Member
from doca_py._fake.doca.dpa.completion import Completion
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.queues.work import WorkQueue, WorkRequest
from doca_py._fake.hw.resource import Part

FLUSH = CONSTANTS["DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH"]
_OPTIMIZE_REPORTS = CONSTANTS["DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS"]
_USER_DATA_LIMIT = 1 << CONSTANTS["DOCA_DPA_COMPLETION_LOG_MAX_USER_DATA"]


class AsyncOps(Member):
    kind = "async ops"
    queue: WorkQueue

    def __init__(self, context: Context, size: int, user_data: int) -> None:
        self.size = rounded_size("the queue size", size, context.card.profile.max_queue_size)
        require_range("the user data", user_data, 0, _USER_DATA_LIMIT - 1)
        super().__init__(context)
        self.user_data = user_data
        self.completion: Completion | None = None

    def start(self, *parts: Part) -> None:
        if self.completion is None:
            raise StatusError("BAD_STATE", f"{self} has no completion")
        self.completion.require_started()
        self.queue = WorkQueue(self, self.context.process, self.size, self.completion.queue)
        super().start(self.queue)

    def post(self, caller: Activation, work: WorkRequest, flags: int) -> None:
        work.user_data = self.user_data
        post_with_flags(self.queue, caller, work, flags)

    def describe(self) -> list[str]:
        return [f"{self}: {self.queue.state()}; reports to {self.completion}"]

    def wait_failed(self) -> None:
        # RDMA has no such check: NVIDIA's samples defer reports that they never wait for.
        self.queue.report_deferred()


def post_with_flags(queue: WorkQueue, caller: Activation, work: WorkRequest, flags: int) -> None:
    queue.post(caller, work, flush=bool(flags & FLUSH), deferred=bool(flags & _OPTIMIZE_REPORTS))


class AsyncOpsCalls(HostCalls):
    doca_dpa_async_ops_start = AsyncOps.method("ensure_started")
    doca_dpa_async_ops_stop = stops_kernels(AsyncOps.method("ensure_stopped"))
    doca_dpa_async_ops_destroy = stops_kernels(AsyncOps.method("destroy"))
    doca_dpa_async_ops_get_dpa_handle = AsyncOps.method("handle")
    doca_dpa_async_ops_get_queue_size = AsyncOps.getter("size")
    doca_dpa_async_ops_get_user_data = AsyncOps.getter("user_data")
    doca_dpa_async_ops_create = AsyncOps.constructor()

    def doca_dpa_async_ops_attach(self, ops: Idle[AsyncOps], completion: Completion) -> None:
        ops.context.require_related(completion)
        ops.completion = ops.attach(completion, ops.completion)
