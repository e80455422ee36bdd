"""Why a thread does not run."""

from __future__ import annotations

from doca_py._fake.abi.device_calls import never_returns
from doca_py._fake.cpu.isa.decode import IMMEDIATE, Instruction
from doca_py._fake.cpu.reachability import unreachable
from doca_py._fake.cpu.translate.code import Code
from doca_py._fake.hw.activation import Activation, activations_of
from doca_py._fake.hw.heap import Allocation
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.queues.completion import CompletionQueue
from doca_py._fake.hw.thread import Thread
from doca_py._fake.hw.traps import name_bytes
from doca_py._fake.report.location import SourceLocation
from doca_py._graph import reachable

_MOST_HOLDERS = 3
_FOR_HANDLERS = {
    "thread-finished": "end with flexio_dev_thread_reschedule() while more events may come",
    "thread-not-run": "call flexio_event_handler_run",
    "thread-never-woken": "call handler.activate(), or flexio_dev_event_handler_activate",
}


def is_users(thread: Thread) -> bool:
    """The threads behind streams idle by design."""
    return not thread.function.entry().is_bundled()


def _warn(thread: Thread, code: str, state: str, site: SourceLocation, *details: str) -> None:
    hint = _FOR_HANDLERS.get(code) if thread.kind == "handler" else None
    message = f"{thread}, created at {thread.owner.origin}, {state}"
    thread.process.card.reporter.warn(code, message, site, details, hint)


def report_unwoken(process: Process) -> None:
    for thread in process.parts:
        if not isinstance(thread, Thread) or thread.halted or not is_users(thread):
            continue
        entry = thread.function.entry()
        if thread.finished and thread.missed is not None:
            state, left = "was notified after it had finished", f"it left at {thread.last_site}"
            _warn(thread, "thread-finished", state, thread.missed, left)
        elif thread.woken and not thread.runnable:
            state = "has a completion pending, and was never run"
            _warn(thread, "thread-not-run", state, entry)
        elif thread.kind == "handler" and not thread.runnable:
            _warn(thread, "thread-not-run", "was never run", entry)
        elif thread.awaits_input:
            _explain_unread_input(thread)
        elif thread.is_asleep() and not thread.activations and thread.missed is None:
            state = "is runnable, and nothing has ever woken it"
            _warn(thread, "thread-never-woken", state, entry)
        elif thread.is_asleep() and thread.last_site is not None:
            _explain_sleep(thread, thread.last_site)


def _explain_unread_input(thread: Thread) -> None:
    """A thread that waits for frames or messages may sleep, but must be able to take them."""
    if (left_at := thread.last_site) is None:
        return
    if thread.is_asleep():
        _report_dead_code(thread, left_at)
    for queue in thread.process.parts if thread.finished else ():
        if isinstance(queue, CompletionQueue) and queue.thread is thread and queue.unread():
            state = f"finished here, and {queue} has {queue.unread()} pending"
            _warn(thread, "thread-finished", state, left_at)


def _explain_sleep(thread: Thread, left_at: SourceLocation) -> None:
    if not _report_dead_code(thread, left_at) and (change := _change_since_sleep(thread)):
        state = f"went to sleep here, and {change} after it was last woken"
        _warn(thread, "store-wakes-nothing", state, left_at)
    elif _leaves_counted_loop(thread.process.cpu.code, left_at.pc):
        state = "left here by a call that does not return, so this loop starts afresh each time"
        _warn(thread, "code-after-reschedule", state, left_at)


def _leaves_counted_loop(code: Code, call: int) -> bool:
    """Whether the code after the call, which never runs, would count and then go on running."""
    dead = unreachable(code, never_returns)
    after = {pc: found for pc in dead if (found := code.fetch(pc))}
    path = list(reachable([call + 4], lambda pc: after[pc].successors if pc in after else ()))
    adds = [after[pc] for pc in path if pc in after and after[pc].op in ("add", "addw")]
    counts = any(add.rd == add.rs1 and add.rs2 == IMMEDIATE and add.imm in (1, -1) for add in adds)
    return counts and any(pc <= call and pc not in dead for pc in path)


def _report_dead_code(thread: Thread, left_at: SourceLocation) -> bool:
    if (dead := _dead_code(thread, left_at)) is not None:
        state = f"left at {left_at} by a call that does not return, so this code never runs"
        _warn(thread, "code-after-reschedule", state, left_at._replace(pc=dead))
    return dead is not None


def _dead_code(thread: Thread, left_at: SourceLocation) -> int | None:
    """A call or an access that follows the thread's reschedule, and of which no copy can run."""
    code, column = thread.process.cpu.code, thread.process.image.column
    dead = unreachable(code, never_returns)
    for body in _functions_between(code, thread.function.address, left_at.pc):
        found = [(each, left_at._replace(pc=each.pc).place()) for each in code.fetch_all(body)]
        for each, place in found:
            if each.pc not in dead or not _has_effect(code, each):
                continue
            live = [other for other, line in found if line == place and other.pc not in dead]
            copies = {column(other.pc) for other in live if other.kind == each.kind}
            # The optimiser removes and merges loads so freely that only their lines count.
            has_column = each.kind != "load" and column(each.pc)
            if not live or (has_column and not copies & {0, column(each.pc)}):
                return each.pc
    return None


def _has_effect(code: Code, instruction: Instruction) -> bool:
    if instruction.is_direct_call:
        return not never_returns(code.imports.get(instruction.imm, ""))
    return instruction.is_shared_access


def _functions_between(code: Code, entry: int, pc: int) -> list[range]:
    """The function at `entry`, the one that holds `pc`, and those whose calls link the two."""
    targets = {
        body: {each.imm for each in code.fetch_all(body) if each.kind == "jal"}
        for body in code.functions
    }
    first = [body for body in targets if body.start == entry]
    called = list(reachable(first, lambda body: [b for b in targets if b.start in targets[body]]))
    ends = [body for body in targets if pc in body or body.start == entry]
    return list(reachable(ends, lambda body: [b for b in called if body.start in targets[b]]))


def _change_since_sleep(thread: Thread) -> str:
    for key, page in thread.cached:
        if key.is_valid and page.holds_stale(0, len(page.data)):
            return f"what it had read of {key} changed"
    woken = thread.woken_after_write
    for write in reversed(thread.process.heap.last_writes):
        allocation = write.region.owner
        is_old = not isinstance(allocation, Allocation) or allocation.born <= woken
        if write.number > woken and is_old:
            memory = name_bytes(thread.process, write.region, write.address)
            return f"{write.line} wrote to {memory}"
    return ""


def report_starved(process: Process) -> None:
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
