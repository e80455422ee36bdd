"""Why a thread does not run."""

from __future__ import annotations

import sys

from doca_py._fake.hw.activation import Activation, activations_of
from doca_py._fake.hw.process import CheckHooks, Process
from doca_py._fake.hw.resource import Part
from doca_py._fake.hw.thread import Thread
from doca_py._fake.report.location import SourceLocation

_MOST_HOLDERS = 3
_FOR_HANDLERS = {
    "thread-finished": "end with flexio_dev_thread_reschedule() while more events may come",
    "thread-not-run": "call flexio_event_handler_run",
    "thread-never-woken": "call handler.activate(), or flexio_dev_event_handler_activate",
}


def _is_users(thread: Thread) -> bool:
    """The threads behind streams idle by design."""
    return not thread.function.entry().is_bundled()


def _warn(thread: Thread, code: str, state: str, site: SourceLocation, *details: str) -> None:
    hint = _FOR_HANDLERS.get(code) if thread.kind == "handler" else None
    message = f"{thread}, created at {thread.owner.origin}, {state}"
    thread.process.card.reporter.warn(code, message, site, details, hint)


class Unwoken(CheckHooks):
    codes = ("thread-not-run", "thread-never-woken", "thread-finished")

    def wait_failed(self, process: Process) -> None:
        for thread in process.parts:
            if not isinstance(thread, Thread) or thread.halted or not _is_users(thread):
                continue
            entry = thread.function.entry()
            if thread.finished and thread.missed is not None:
                state, left = "was notified after it had finished", f"it left at {thread.last_site}"
                _warn(thread, "thread-finished", state, thread.missed, left)
            elif thread.woken and not thread.runnable:
                _warn(
                    thread, "thread-not-run", "has a completion pending, and was never run", entry
                )
            elif thread.kind == "handler" and not thread.runnable:
                _warn(thread, "thread-not-run", "was never run", entry)
            elif thread.is_asleep() and not thread.activations and thread.missed is None:
                _warn(
                    thread,
                    "thread-never-woken",
                    "is runnable, and nothing has ever woken it",
                    entry,
                )


class Abandoned(CheckHooks):
    codes = ("thread-abandoned",)

    def halting(self, part: Part) -> None:
        if not isinstance(part, Thread) or part.kind != "thread" or part.activations:
            return
        unwinding = sys.exc_info()[0] is not None
        if part.activation and not part.activation.has_hart and not unwinding and _is_users(part):
            state = "was woken, and closed before it could run"
            _warn(part, "thread-abandoned", state, part.function.entry())


class Starved(CheckHooks):
    codes = ("eu-starved",)

    def wait_failed(self, process: Process) -> None:
        units = process.card.units
        holding = [each for each in units.holders.values() if isinstance(each, Activation)]
        for activation in activations_of(process):
            if activation.state != "queued":
                continue
            wanted = activation.affinity
            holders = [holder for holder in holding if wanted in (None, holder.unit)]
            if all(holder.is_stuck() for holder in holders):
                taken = f"all {units.count} EUs are" if wanted is None else f"EU {wanted} is"
                message = f"{activation} cannot start: {taken} held by code that only waits"
                details = [f"EU {h.unit}: {h}, at {h.site()}" for h in holders[:_MOST_HOLDERS]]
                process.card.reporter.warn("eu-starved", message, holders[0].site(), details)
                return
