"""Async ops: the queue through which kernels post copies and waits."""

from __future__ import annotations

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle
from doca_py._fake.abi.objects import HostCalls, Refusal, require, require_range
from doca_py._fake.doca.dpa.completion import Completion, queue_size
from doca_py._fake.doca.dpa.context import Context, Member
from doca_py._fake.hw.queues.work import WorkQueue

_USER_DATA_LIMIT = 1 << CONSTANTS["DOCA_DPA_COMPLETION_LOG_MAX_USER_DATA"]


class AsyncOps(Member):
    kind = "async ops"
    queue: WorkQueue

    def __init__(self, context: Context, size: int, user_data: int) -> None:
        self.size = queue_size(context, size)
        require_range("the user data", user_data, 0, _USER_DATA_LIMIT - 1)
        super().__init__(context)
        self.user_data = user_data
        self.completion: Completion | None = None

    def start(self) -> None:
        if self.completion is None:
            raise Refusal("BAD_STATE", f"{self} has no completion")
        self.completion.require_started()
        super().start()
        self.queue = WorkQueue(self, self.context.process, self.size, self.completion)

    def halt(self) -> None:
        if self.started:
            self.queue.halt()

    def describe(self) -> list[str]:
        return [f"{self}: {self.queue.describe()}; reports to {self.completion}"]

    def wait_failed(self) -> None:
        self.queue.wait_failed()


class AsyncOpsCalls(HostCalls):
    def doca_dpa_async_ops_create(self, dpa: Handle, queue_size: int, user_data: int) -> Handle:
        return AsyncOps(Context.of(dpa), queue_size, user_data)

    def doca_dpa_async_ops_attach(self, async_ops: Handle, dpa_comp: Handle) -> None:
        ops, completion = AsyncOps.of(async_ops), Completion.of(dpa_comp)
        related = completion.context.base is ops.context.base
        require(related, "INVALID_VALUE", f"{completion} is another context's")
        ops.require_not_started()
        if ops.completion is not None:
            ops.let_go(ops.completion)
        ops.completion = completion
        ops.depend_on(completion)

    def doca_dpa_async_ops_start(self, async_ops: Handle) -> None:
        AsyncOps.of(async_ops).start()

    def doca_dpa_async_ops_stop(self, async_ops: Handle) -> None:
        AsyncOps.of(async_ops).stop()

    def doca_dpa_async_ops_destroy(self, async_ops: Handle) -> None:
        AsyncOps.of(async_ops).destroy()

    def doca_dpa_async_ops_get_dpa_handle(self, async_ops: Handle) -> int:
        return AsyncOps.of(async_ops).handle()

    def doca_dpa_async_ops_get_queue_size(self, async_ops: Handle) -> int:
        return AsyncOps.of(async_ops).size

    def doca_dpa_async_ops_get_user_data(self, async_ops: Handle) -> int:
        return AsyncOps.of(async_ops).user_data
