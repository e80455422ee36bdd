"""Why a thread does not run, or runs unseen."""

from __future__ import annotations

import sys

from doca_py._fake.checks.hooks import Check
from doca_py._fake.doca.dpa.thread import Thread
from doca_py._fake.hw.process import Process

_MOST_HOLDERS = 3


def _users_threads(process: Process) -> list[Thread]:
    threads = [member for member in process.members if isinstance(member, Thread)]
    return [thread for thread in threads if not thread.is_bundled()]


def _name(thread: Thread) -> str:
    return f"{thread}, created at {thread.origin},"


class Unwoken(Check):
    codes = ("thread-not-run", "thread-never-woken", "thread-finished")

    def wait_failed(self, process: Process) -> None:
        warn = process.engine.reporter.warn
        for thread in _users_threads(process):
            if thread.finished and thread.missed is not None:
                message = f"{_name(thread)} was notified after it had finished"
                warn("thread-finished", message, thread.missed, [f"it left at {thread.last_site}"])
            elif thread.woken and not thread.runnable:
                message = f"{_name(thread)} has a completion pending, and was never run"
                warn("thread-not-run", message, thread.entry())
            elif thread.is_asleep() and not thread.activations and thread.missed is None:
                message = f"{_name(thread)} is runnable, and nothing has ever woken it"
                warn("thread-never-woken", message, thread.entry())


class Abandoned(Check):
    codes = ("thread-abandoned",)

    def thread_halted(self, thread: Thread) -> None:
        unwinding = sys.exc_info()[0] is not None
        if thread.activations or thread.is_bundled() or unwinding:
            return
        if thread.activation is not None and thread.activation.hart is None:
            message = f"{_name(thread)} was woken, and closed before it could run"
            thread.engine.reporter.warn("thread-abandoned", message, thread.entry())


class Unheard(Check):
    codes = ("log-suppressed",)

    def wait_failed(self, process: Process) -> None:
        for thread in _users_threads(process):
            if thread.suppressed is not None and not thread.logged:
                message = f"{_name(thread)} has run, and logged only below the context's level"
                process.engine.reporter.warn("log-suppressed", message, thread.suppressed)


class Starved(Check):
    codes = ("eu-starved",)

    def wait_failed(self, process: Process) -> None:
        units = process.engine.units
        for activation in process.activations:
            if activation.state != "queued":
                continue
            wanted = activation.affinity
            holders = list(units.holders.values()) if wanted is None else [units.holders[wanted]]
            if all(holder.is_stuck() for holder in holders):
                taken = f"all {units.count} EUs are" if wanted is None else f"EU {wanted} is"
                message = f"{activation} cannot start: {taken} held by code that only waits"
                details = [f"EU {h.unit}: {h}, at {h.site()}" for h in holders[:_MOST_HOLDERS]]
                process.engine.reporter.warn("eu-starved", message, holders[0].site(), details)
                return
