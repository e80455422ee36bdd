"""What cures a race on the device. A fence is advised only where a flag links the two sides."""

from __future__ import annotations

from collections.abc import Callable

from doca_py._fake.checks.race_history import AWAITED, UNTOUCHED, Access, FlagUse, flags_of
from doca_py._fake.cpu.memory.order import OrderedActor
from doca_py._fake.cpu.translate.code import Code
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.flag_loads import is_awaited, is_tested

AWAIT_COMPLETION = "wait for the completion of the transfer before touching its bytes"
_LOCK_IT = (
    "hold one lock around both accesses, put a barrier between them, use atomics, or give each "
    "thread its own bytes; a fence alone does not keep another thread out"
)
_ORDER_LAUNCHES = (
    "launches run side by side: wait for the first with `.result()`, or chain them with `signal=` "
    "and `wait=`, or in streams with `record` and `wait`. In C, make the first's completion event "
    f"the second's wait event. If they are meant to overlap, {_LOCK_IT}"
)
_ACQUIRE = "`__dpa_thread_memory_fence(__DPA_R, __DPA_RW)`"
_WRITE_BACK = "`__dpa_thread_memory_writeback()`"
_FENCE_READER = (
    f"the other side has fenced; after loading the flag, this one needs an acquire too, such as "
    f"{_ACQUIRE}"
)
_FENCE_WRITER = (
    f"the writer needs {_WRITE_BACK} between the data and the flag, and the "
    f"reader {_ACQUIRE} between the flag and the data"
)
_FENCE_COUNTER = (
    "a relaxed counter orders nothing else: put `__dpa_thread_memory_fence(__DPA_RW, __DPA_RW)` "
    "before each thread's update of it, and again after the wait for it or the test of it"
)
_SWAP_IT = (
    "two threads can both see the lock free before either stores to it: take it with `spin_lock`, "
    "or with `while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE));` and release it with "
    "`__atomic_store_n(lock, 0, __ATOMIC_RELEASE)`"
)
_DATA_FIRST = (
    f"the flag is stored before its data: store the data, then call {_WRITE_BACK}, and only then "
    "store the flag"
)


def advice(actor: OrderedActor, access: Access, earlier: Access) -> str:
    if access.is_transfer or earlier.is_transfer:
        return AWAIT_COMPLETION
    if _is_under_a_lock_without_atomics(access, earlier):
        return _SWAP_IT
    flags = flags_of(actor, AWAITED)
    if any(flag.carried and earlier.epoch <= flag.carried[earlier.slot] for flag in flags.values()):
        return _FENCE_READER
    if arrivals := _arrivals(earlier, access):
        if earlier.epoch <= actor.received[earlier.slot]:
            return _FENCE_READER
        if any(arrival.interval is earlier.interval for arrival in arrivals):
            return _FENCE_COUNTER
    if _follows_its_flag(earlier, access) or _follows_its_flag(access, earlier):
        return _DATA_FIRST
    flag = flags.get(earlier.slot, UNTOUCHED).write
    is_before_flag = flag is not None and flag != earlier and flag.interval is earlier.interval
    if is_before_flag:
        return _FENCE_WRITER
    return _ORDER_LAUNCHES if _are_separate_calls(access.who, earlier.who) else _LOCK_IT


def _is_under_a_lock_without_atomics(access: Access, earlier: Access) -> bool:
    """Whether both threads wait for a word and then claim it with a plain store."""
    waits, others = _uses(access, is_awaited), _uses(earlier, _stores_plainly)
    awaited_by_other = {use.address for use in _uses(earlier, is_awaited)}
    for claim in _uses(access, _stores_plainly):
        has_waited = any(use.address == claim.address and use.step < claim.step for use in waits)
        if has_waited and claim.address in awaited_by_other and claim.step <= access.step:
            # A turn is handed on with one store. A lock takes two, unless the claims collide.
            stores = sum(use.address == claim.address for use in others)
            if stores >= (1 if claim.step == access.step else 2):
                return True
    return False


def _arrivals(earlier: Access, access: Access) -> list[FlagUse]:
    """The updates of a counter that followed `earlier`, if the other thread then tested it.

    A counter that hands out work is updated before the access too, and is never waited for.
    """
    updates = _uses(earlier, _counts)
    tests = _uses(access, lambda code, pc: _counts(code, pc) and is_tested(code, pc))
    counters = _before(access, tests) - _before(earlier, updates)
    counters |= _before(access, _uses(access, is_awaited))
    return [use for use in updates if use.step > earlier.step and use.address in counters]


def _follows_its_flag(write: Access, read: Access) -> bool:
    """Whether the reader waited for a flag that the writer stored only before the data."""
    if (write.verb, read.verb) != ("writes", "reads"):
        return False
    flags = _before(read, _uses(read, is_awaited)) - {use.address for use in _uses(read, _stores)}
    stores = [use for use in _uses(write, _stores) if use.address in flags]
    return bool(stores) and all(use.step < write.step for use in stores)


def _uses(access: Access, is_wanted: Callable[[Code, int], bool]) -> list[FlagUse]:
    uses, code = access.trail.uses if access.trail else {}, access.who.process.cpu.code
    return [use for pc, use in uses.items() if is_wanted(code, pc)]


def _before(access: Access, uses: list[FlagUse]) -> set[int]:
    return {use.address for use in uses if use.step < access.step}


def _stores(code: Code, pc: int) -> bool:
    instruction = code.fetch(pc)
    return instruction is not None and instruction.kind != "load"


def _stores_plainly(code: Code, pc: int) -> bool:
    instruction = code.fetch(pc)
    return instruction is not None and instruction.kind == "store"


def _counts(code: Code, pc: int) -> bool:
    instruction = code.fetch(pc)
    return instruction is not None and (instruction.kind, instruction.op) == ("amo", "add")


def _are_separate_calls(one: Activation, other: Activation) -> bool:
    """Whether they come from two launches or RPCs. The ranks of one launch share a list."""
    is_called = {one.kind, other.kind} <= {"kernel", "rpc"}
    return is_called and one.departed_ranks is not other.departed_ranks
