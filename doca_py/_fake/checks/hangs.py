"""Why a kernel waits for ever: a lock that is never released, a missing rank, or an empty loop."""

from __future__ import annotations

from typing import NamedTuple

from doca_py._fake.checks.spinning import hoisted_test, is_copy, must_retry
from doca_py._fake.cpu.memory.region import junk_at
from doca_py._fake.hw.activation import Activation, activations_of
from doca_py._fake.hw.atomics import AtomicUpdate
from doca_py._fake.hw.caller import Caller, Departure
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.traps import name_bytes

CODES = ("lock-not-released", "lock-not-initialised", "rank-left-barrier", "endless-loop")
_FLAG_STRIDES = (8, 16, 32, 64, 128)  # besides the flag's own size


def report_stuck(process: Process) -> None:
    runs = [run for run in activations_of(process) if run.has_hart]
    waiters = [run for run in runs if _is_waiting(run)]
    locks = {run: lock for run in runs if (lock := _awaited_lock(run, waiters))}
    for run in runs:
        if run in locks:
            _blame_lock(run, locks)
        elif not _blame_loop(run) and (departed := _missing_rank(run)):
            message = _barrier_message(run, departed)
            details = [f"rank {run.rank} is {run.doing()}"]
            run.card.reporter.warn("rank-left-barrier", message, departed.site, details)


def suspected_barrier(process: Process) -> str | None:
    """What `rank-left-barrier` would say. It is only a guess, and so no default finding."""
    for run in activations_of(process):
        if departed := _missing_rank(run):
            return f"{_barrier_message(run, departed)} at a barrier. It left at {departed.site}"
    return None


def _is_waiting(run: Activation) -> bool:
    if run.state == "polling" and run.hart.poll is not None and run.hart.poll.changed():
        return False  # it is about to wake
    return run.is_stuck() or run.waits_for is not None


def _polled(waiter: Activation) -> list[tuple[int, int]]:
    poll = waiter.hart.poll if waiter.state == "polling" else None
    return poll.reads if poll and _is_waiting(waiter) else []


class _Lock(NamedTuple):
    """`update` took it. If it was never free, that is the first attempt."""

    address: int
    update: AtomicUpdate
    was_free: bool = True


def _awaited_lock(run: Activation, waiters: list[Activation]) -> _Lock | None:
    process, code = run.process, run.process.cpu.code
    for address, size in _polled(run):
        taken = _spin_lock(process, address, size) or _ticket_lock(run, waiters, address, size)
        if taken is not None:
            return _Lock(address, taken)
    # A back-off may keep it from being parked, but not from trying again.
    last, before = run.last_atomic, run.atomic_before
    if last and before and is_copy(code, last.pc, before.pc):
        before = None  # that attempt is out of date
    for attempt in filter(None, (last, before)):
        address, amo = attempt.address, code.fetch(attempt.pc)
        if amo is None or (now := process.space.peek(address, amo.size)) is None:
            continue
        if not (must_retry(code, amo.pc, attempt.old) and must_retry(code, amo.pc, now)):
            continue
        is_add = amo.op == "add"
        taken = (
            _counting_lock(process, attempt) if is_add else _spin_lock(process, address, amo.size)
        )
        if taken is not None and not must_retry(code, amo.pc, taken.old):
            return _Lock(address, taken)
        junk, log = junk_at(address, amo.size), process.atomics
        for first in (log.others.get(address), log.adds.get((address, junk)), attempt):
            if first is not None and first.old == junk:
                return _Lock(address, first, was_free=False)
    return None


def _blame_lock(waiter: Activation, locks: dict[Activation, _Lock]) -> None:
    process, (address, update, was_free) = waiter.process, locks[waiter]
    region, holder = process.space.find(address), update.who
    if region is None or not isinstance(holder, Activation):
        return
    if not was_free:
        code, state = "lock-not-initialised", "tried to take a lock that was never written"
    elif _is_at_work(holder, locks):
        return
    else:
        code, state = "lock-not-released", f"took the lock here, and {_holding(holder, waiter)}"
    details = [
        f"the lock is {name_bytes(process, region, address)}",
        f"{waiter} is {waiter.doing()}",
    ]
    process.card.reporter.warn(code, f"{holder} {state}", holder.site(update.pc), details)


def _holding(holder: Activation, waiter: Activation) -> str:
    if holder is waiter:
        return "already holds it"
    return "ended without releasing it" if holder.has_ended() else f"is itself {holder.doing()}"


def _is_at_work(holder: object, locks: dict[Activation, _Lock]) -> bool:
    """Whether it is, or waits only for the locks of others who are."""
    for _ in range(len(locks) + 1):
        if not isinstance(holder, Activation):
            break
        if holder not in locks:
            return not (holder.has_ended() or _is_waiting(holder))
        holder = locks[holder].update.who
    return False


def _spin_lock(process: Process, address: int, size: int) -> AtomicUpdate | None:
    """The swap or `or` that took a lock. One whose result is unused is only a store."""
    update = process.atomics.others.get(address)
    if update is None or (now := process.space.peek(address, size)) == update.old:
        return None
    instruction = process.cpu.code.fetch(update.pc)
    if instruction is None or not instruction.rd:
        return None
    was_free = update.old == 0 or (update.old, now) == (1, 0)
    return update if instruction.op == "or" or (instruction.op == "swap" and was_free) else None


def _counting_lock(process: Process, attempt: AtomicUpdate) -> AtomicUpdate | None:
    """The add that took the last place, in a lock whose waiters add and then undo that."""
    code, adds = process.cpu.code, process.atomics.adds
    takes = (
        update
        for (address, old), update in adds.items()
        if address == attempt.address and _amount(update) == _amount(attempt)
        if not must_retry(code, attempt.pc, old) and must_retry(code, attempt.pc, update.new)
    )
    if (taken := next(takes, None)) is None or not isinstance(holder := taken.who, Caller):
        return None
    # Waiters alone can keep each other out, after the holder has subtracted its share.
    since = [holder.last_atomic, holder.atomic_before]
    latest = next((each for each in since if each and each.address == taken.address), taken)
    return taken if latest is taken else None


def _amount(add: AtomicUpdate) -> int:
    return (add.new - add.old) % (1 << 32)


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


def _blame_loop(run: Activation) -> bool:
    code, poll = run.process.cpu.code, run.hart.poll if run.state == "polling" else None
    if poll is not None and poll.remaining is None and not (poll.reads or poll.objects):
        # A test that was moved out of the loop is still in its function. With none, it is meant.
        if any(each.kind == "branch" for each in code.fetch_all(code.function_at(poll.pc))):
            message = f"{run} is in a loop that reads no flag, so nothing can end it"
            run.card.reporter.warn("endless-loop", message, run.site(poll.pc))
        return True
    if (test := hoisted_test(code, run.hart.next_pc)) is not None:
        message = f"{run} read this loop's condition only once, so nothing can end the loop"
        run.card.reporter.warn("endless-loop", message, run.site(test))
    return test is not None


def _barrier_message(waiter: Activation, departed: Departure) -> str:
    return f"{departed.site.who} has ended, and {waiter} may be waiting for it"


def _missing_rank(waiter: Activation) -> Departure | None:
    """A barrier counts arrivals with adds, or else has a flag in the heap for each rank."""
    for departed in waiter.departed_ranks if _is_waiting(waiter) else ():
        if departed.adds < waiter.adds or _polls_flag_of(waiter, departed.rank):
            return departed
    return None


def _polls_flag_of(waiter: Activation, rank: int) -> bool:
    """Whether it polls that rank's place in a row of flags, in which another rank is ahead."""
    space = waiter.process.space
    for address, size in _polled(waiter):
        region, value = space.find(address), space.peek(address, size)
        if region is None or value is None:
            continue
        for stride in (size, *_FLAG_STRIDES):
            row = range(address - rank * stride, region.end, stride)[: waiter.group_size]
            fits = row.start >= region.base and len(row) == waiter.group_size
            if fits and any(space.peek(flag, size) == value + 1 for flag in row):
                return True
    return False
