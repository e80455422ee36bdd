"""Work that is cut short when the host closes what it runs in."""

from __future__ import annotations

from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.process import CheckHooks, Process
from doca_py._fake.hw.resource import Part
from doca_py._fake.hw.thread import Thread


class Abandoned(CheckHooks):
    codes = ("thread-abandoned", "closed-while-running", "work-abandoned")

    _described = False

    def wait_failed(self, process: Process) -> None:
        self._described = True  # that error has told the user what is unfinished

    def halting(self, part: Part) -> None:
        run = part.activation if isinstance(part, Thread) else part
        if isinstance(run, Activation) and run.function.entry().is_bundled():
            return
        if isinstance(part, Thread) and isinstance(run, Activation) and not part.activations:
            _check_first_run(run)
        if self._described:
            return
        if isinstance(run, Activation) and (run is not part or run.owner is None):
            _check_run(run)
        elif not isinstance(part, (Thread, Activation)):
            _check_queue(part)


def _check_first_run(run: Activation) -> None:
    if run.kind == "thread" and run.owner and not run.has_hart:
        message = f"{run}, created at {run.owner.origin}, was woken, and closed before it could run"
        run.card.reporter.warn("thread-abandoned", message, run.function.entry())


def _check_run(run: Activation) -> None:
    if run.has_hart and (run.unit is not None or run.kind == "kernel"):
        poll = run.hart.poll if run.state == "polling" else None
        site = run.site(poll.pc if poll else None)
        run.card.reporter.warn(
            "closed-while-running", f"{run} is closed while it is {run.doing()}", site
        )


def _check_queue(queue: Part) -> None:
    from doca_py._fake.hw.queues.work import WorkQueue  # which many programs never load

    if not isinstance(queue, WorkQueue):
        return
    # Published kernels end with a flushed send that asks for no report, and so await nothing.
    reported = [work for work in queue.in_flight if not work.is_deferred]
    for requests, state in ((queue.unflushed, "was never flushed"), (reported, "is in flight")):
        for work in requests:
            if work.moves_data and work.site is not None and not work.site.is_bundled():
                message = f"{queue.owner} is closed, and this {work.name} {state}"
                queue.card.reporter.warn("work-abandoned", message, work.site)
