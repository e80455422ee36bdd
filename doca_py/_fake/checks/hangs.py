"""Why a kernel waits for ever: a lock that is never released, a missing rank, or an empty loop."""

from __future__ import annotations

from doca_py._fake.hw.activation import Activation, activations_of
from doca_py._fake.hw.atomics import AtomicUpdate
from doca_py._fake.hw.process import CheckHooks, Process
from doca_py._fake.hw.traps import name_bytes


class StuckKernels(CheckHooks):
    codes = ("lock-not-released", "rank-left-barrier", "endless-loop")

    def wait_failed(self, process: Process) -> None:
        runs = activations_of(process)
        waiters = [run for run in runs if run.is_stuck() or run.waits_for is not None]
        for waiter in waiters:
            if not (_blame_lock(waiter, waiters) or _blame_loop(waiter)):
                _blame_rank(waiter)


def _polled(waiter: Activation) -> list[tuple[int, int]]:
    poll = waiter.hart.poll
    return poll.reads if poll is not None and waiter.state == "polling" else []


def _blame_lock(waiter: Activation, waiters: list[Activation]) -> bool:
    process = waiter.process
    for address, size in _polled(waiter):
        taken = _spin_lock(process, address, size) or _ticket_lock(waiter, waiters, address, size)
        region = process.space.find(address)
        if taken is None or region is None or not isinstance(holder := taken.who, Activation):
            continue
        if holder is waiter:
            state = "already holds it"
        elif holder.has_ended():
            state = "ended without releasing it"
        elif holder in waiters:
            state = f"is itself {holder.doing()}"
        else:
            return True  # the holder is still at work
        message = f"{holder} took the lock here, and {state}"
        details = [
            f"the lock is {name_bytes(process, region, address)}",
            f"{waiter} is {waiter.doing()}",
        ]
        process.card.reporter.warn("lock-not-released", message, holder.site(taken.pc), details)
        return True
    return False


def _spin_lock(process: Process, address: int, size: int) -> AtomicUpdate | None:
    """The swap that took a lock. One whose result is unused is only a store."""
    update = process.atomics.others.get(address)
    if update is None or process.space.peek(address, size) == update.old % (1 << 8 * size):
        return None
    instruction = process.cpu.code.fetch(update.pc)
    return update if instruction is not None and instruction.rd else None


def _ticket_lock(
    waiter: Activation, waiters: list[Activation], address: int, size: int
) -> AtomicUpdate | None:
    """The add that drew the ticket being served, if all later tickets are those of waiters."""
    space, own = waiter.process.space, waiter.last_add
    if own is None or own.address == address:
        return None
    serving, drawn = space.peek(address, size), space.peek(own.address, size)
    queued = sum(
        each.last_add is not None and each.last_add.address == own.address for each in waiters
    )
    if serving is None or drawn != serving + queued + 1:
        return None
    return waiter.process.atomics.adds.get((own.address, serving))


def _blame_loop(waiter: Activation) -> bool:
    poll = waiter.hart.poll
    if poll is None or waiter.state != "polling" or poll.reads or poll.objects:
        return False
    # A test that was moved out of the loop is still in its function. With none, it is meant.
    code = waiter.process.cpu.code
    function = (code.fetch(pc) for body in code.functions if poll.pc in body for pc in body)
    if any(each and each.kind == "branch" for each in function):
        message = f"{waiter} is in a loop that reads no flag, so nothing can end it"
        waiter.card.reporter.warn("endless-loop", message, waiter.site(poll.pc))
    return True


def _blame_rank(waiter: Activation) -> None:
    """A barrier counts arrivals with adds, or else has a flag in the heap for each rank."""
    on_flags = not waiter.adds and any(waiter.process.space.find(at) for at, _ in _polled(waiter))
    for departed in waiter.departed_ranks:
        if on_flags or departed.adds < waiter.adds:
            message = f"{departed.site.who} has ended, and {waiter} may be waiting for it"
            details = [f"rank {waiter.rank} is {waiter.doing()}"]
            waiter.card.reporter.warn("rank-left-barrier", message, departed.site, details)
            return
