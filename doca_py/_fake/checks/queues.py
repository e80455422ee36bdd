"""Why a completion never reaches its thread."""

from __future__ import annotations

from doca_py._fake.checks.hooks import Check
from doca_py._fake.doca.dpa.async_ops import AsyncOps
from doca_py._fake.doca.dpa.completion import Completion
from doca_py._fake.hw.process import Process


class Unarmed(Check):
    codes = ("completion-not-armed",)

    def wait_failed(self, process: Process) -> None:
        for queue in process.members:
            if not isinstance(queue, Completion) or queue.armed or not queue.pending:
                continue
            thread = queue.thread
            if thread is not None and thread.is_asleep():
                message = (
                    f"{queue} has {len(queue.pending)} pending and is not armed, "
                    f"so {thread} stays asleep"
                )
                process.engine.reporter.warn("completion-not-armed", message, thread.last_site)


class Unreported(Check):
    """RDMA is left out: NVIDIA's samples defer the reports of sends that they never wait for."""

    codes = ("ops-not-reported",)

    def wait_failed(self, process: Process) -> None:
        for ops in process.members:
            if not isinstance(ops, AsyncOps) or ops.queue.in_flight or ops.queue.unflushed:
                continue
            if (work := ops.queue.unreported) is not None:
                message = f"the last {work.name} on {ops} is done, and its completion is deferred"
                process.engine.reporter.warn("ops-not-reported", message, work.site)
