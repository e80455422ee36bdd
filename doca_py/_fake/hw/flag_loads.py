"""Tells the load of a flag from the load of data. On RISC-V both are the same instruction."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from doca_py._fake.cpu.isa.abi import FP, SP
from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.platform import FENCE_I, FENCE_R
from doca_py._fake.cpu.translate.code import Code, return_addresses
from doca_py._fake.hw.instrumented import fetch_plain, guard_before, is_guard
from doca_py._graph import reachable

_READS = FENCE_R | FENCE_I
_REACH = 400  # instructions looked at
_NESTED_GETTERS = 3
# Sets of registers, with a bit for each.
_RESULT = 1 << 10
_ARGUMENTS = 0xFF << 10
_SAVED = 0x3FF << 18 | 0x3 << 8


class Load(NamedTuple):
    """What the code around a load or an AMO says about its purpose."""

    is_flag: bool
    """It is atomic, an acquire, or a test that is then fenced or repeated."""
    waits: bool
    """It is a test in a loop that stores nothing, or the swap that takes a lock."""
    may_be_tested: bool
    """Its value reaches a branch, or goes where it cannot be followed."""
    is_volatile_test: bool = False
    """It is `volatile`, and its value reaches a branch. It may read a flag, or check data."""

    def may_poll(self, is_small: bool) -> bool:
        """Whether it may poll what the host writes. `is_small` says that the write fits a flag."""
        return self.may_be_tested and (is_small or self.is_flag)


NOT_A_LOAD = Load(False, False, False)


@lru_cache(maxsize=4096)
def classify(code: Code, pc: int) -> Load:
    load = code.fetch(pc)
    if load is None or load.kind not in ("load", "amo"):
        return NOT_A_LOAD
    use, is_acquired = _follow(code, load)
    if load.kind == "amo":
        counts = load.op == "add"
        return Load(True, use == "tested" and not counts, use == "tested" or not counts)
    is_volatile_test = pc in code.image.volatiles and _reaches_branch(code, load)
    waits = (use == "tested" or is_volatile_test) and _spins(code, load)
    waits = waits or (is_volatile_test and _is_in_polled_getter(code, pc))
    is_atomic = pc in code.image.atomics
    is_flag = is_atomic or is_acquired or waits
    is_flag = is_flag or (use == "tested" and _is_fenced_or_repeated(code, load))
    return Load(is_flag, waits, is_atomic or is_volatile_test or use != "data", is_volatile_test)


@lru_cache(maxsize=4096)
def is_plain_data(code: Code, pc: int) -> bool:
    """Whether a load or a store is neither atomic nor `volatile`, and shows no sign of a flag.

    A load's value is never tested. A store's function does not poll at the same offset.
    """
    access, image = code.fetch(pc), code.image
    if access is None or access.kind not in ("load", "store"):
        return access is None or access.kind != "amo"  # a library call
    if not image.lists_all_volatiles or pc in image.volatiles or pc in image.atomics:
        return False
    if access.kind == "store":
        return not any(is_awaited(code, each) for each in _loads_like(code, access))
    if classify(code, pc).is_flag or is_tested(code, pc):
        return False
    # A ring may keep a copy of the other side's index, and test that.
    copy = _store_of(code, access)
    reloads = _loads_like(code, copy) - image.volatiles if copy else ()
    return not any(is_tested(code, each) for each in reloads)


def _loads_like(code: Code, store: Instruction) -> set[int]:
    """The loads in a store's function that have its offset and size, and are not atomic."""
    function, place = code.fetch_all(code.function_at(store.pc)), ("load", store.imm, store.size)
    loads = (each for each in function if (each.kind, each.imm, each.size) == place)
    return {each.pc for each in loads if not each.is_local} - code.image.atomics


def _store_of(code: Code, load: Instruction) -> Instruction | None:
    """The store that copies a load's value, in the straight code after it."""
    pc = load.pc
    while (each := code.fetch(pc := pc + 4)) and each.kind in ("alu", "load", "store"):
        if each.kind == "store" and each.rs2 == load.rd:
            return None if each.is_local else each
        if each.writes & load.writes:
            break
    return None


def is_tested(code: Code, pc: int) -> bool:
    """Whether the value of a load or an AMO reaches a branch."""
    load = code.fetch(pc)
    return load is not None and load.kind in ("load", "amo") and _reaches_branch(code, load)


def is_awaited(code: Code, pc: int) -> bool:
    """Whether a load is tested in a loop that stores nothing. It sees further than `Load.waits`."""
    load = code.fetch(pc)
    if load is None or load.kind != "load" or load.is_local:
        return False
    return _reaches_branch(code, load) and _spins(code, load)


def _reaches_branch(code: Code, load: Instruction) -> bool:
    """Follows the value on every path, through local variables, calls and returns."""
    waiting = [(load.pc + 4, load.writes, frozenset[int]())]
    seen: set[tuple[int, int, frozenset[int]]] = set()
    while waiting and len(seen) < _REACH:
        pc, derived, spilled = state = waiting.pop(0)
        instruction = fetch_plain(code, pc)
        if instruction is None or state in seen or not (derived or spilled):
            continue
        seen.add(state)
        kind, after = instruction.kind, instruction.successors
        if kind == "branch" and instruction.reads & derived:
            return True
        if (kind == "alu" and instruction.reads & derived) or _is_reload(instruction, spilled):
            derived |= instruction.writes
        elif kind == "store" and instruction.is_local:
            slot = {instruction.imm}
            spilled = spilled | slot if derived >> instruction.rs2 & 1 else spilled - slot
        elif kind in ("jal", "jalr") and instruction.rd:
            if kind == "jal":
                waiting.append((instruction.imm, derived & _ARGUMENTS, frozenset()))
            derived, after = derived & _SAVED, (pc + 4,)
        elif kind == "jalr":
            derived, spilled = derived & _RESULT, frozenset()
            after = return_addresses(code, pc) if derived else ()
        else:
            derived &= ~instruction.writes
        waiting += [(successor, derived, spilled) for successor in after]
    return False


def _follow(code: Code, load: Instruction) -> tuple[str, bool]:
    """Where the value goes ("tested", "data" or "unknown"), and whether an acquire comes first."""
    pc, derived, use = load.pc, load.writes, "data"
    only_arithmetic, is_acquired = True, False
    spilled: set[int] = set()  # unoptimised code keeps its values in the frame across a guard
    is_past_guard = False
    for _ in range(_REACH):
        instruction = fetch_plain(code, pc := pc + 4)
        if instruction is None or not (derived or spilled):
            break
        if not instruction.successors:
            is_return = instruction.kind == "jalr" and not instruction.rd
            passed = _RESULT if is_return else _ARGUMENTS | _SAVED
            return "unknown" if derived & passed else use, is_acquired
        if instruction.kind == "jal":
            pc = instruction.imm - 4
            is_past_guard |= is_guard(instruction)
        elif is_past_guard and _is_reload(instruction, spilled):
            derived |= instruction.writes
        elif _is_acquire(instruction):
            is_acquired |= only_arithmetic
        elif instruction.kind == "branch" and instruction.reads & derived:
            return "tested", is_acquired
        elif instruction.kind == "alu" and instruction.reads & derived:
            derived |= instruction.writes
        else:
            if instruction.kind == "store" and derived >> instruction.rs2 & 1:
                if (instruction.rs1, instruction.imm) == (load.rs1, load.imm):
                    break  # an update in place
                use = "unknown" if instruction.is_local else use
                spilled |= {instruction.imm} if instruction.is_local else set()
            derived &= ~instruction.writes
            only_arithmetic &= not instruction.is_shared_access
    return use, is_acquired


def _is_reload(instruction: Instruction, spilled: Container[int]) -> bool:
    return instruction.kind == "load" and instruction.is_local and instruction.imm in spilled


def _is_acquire(instruction: Instruction) -> bool:
    sets = instruction.imm
    return instruction.kind == "fence" and bool(sets >> 4 & _READS and sets & _READS)


def _is_fenced_or_repeated(code: Code, load: Instruction) -> bool:
    """Whether an acquire comes before any store, or the same place is loaded again."""
    return any(each.kind == "load" or no_store for each, no_store in _sequels(code, load))


def _spins(code: Code, load: Instruction) -> bool:
    """Whether it repeats with no store in between, or leads into such a loop on the same place."""

    def reloads(first: Instruction) -> list[Instruction]:
        sequels = _sequels(code, first)
        return [each for each, no_store in sequels if each.kind == "load" and no_store]

    return any(each in reloads(each) for each in reloads(load))


def _is_in_polled_getter(code: Code, pc: int, depth: int = _NESTED_GETTERS) -> bool:
    """Whether the function stores nothing, and is called in a loop that stores nothing."""
    if not depth or any(map(_is_shared_store, code.fetch_all(code.function_at(pc)))):
        return False
    calls = [address - 4 for address in return_addresses(code, pc)]
    return any(_loops(code, call) or _is_in_polled_getter(code, call, depth - 1) for call in calls)


def _loops(code: Code, call: int) -> bool:
    """Whether a path with no store leads from a call back to it."""

    def following(pc: int) -> tuple[int, ...]:
        each = fetch_plain(code, pc)
        return _successors_in_function(each) if each and not _is_shared_store(each) else ()

    return call in islice(reachable([call + 4], following), _REACH)


def _is_shared_store(instruction: Instruction) -> bool:
    return instruction.kind == "store" and not instruction.is_local


def _successors_in_function(instruction: Instruction) -> tuple[int, ...]:
    is_call = instruction.kind in ("jal", "jalr") and instruction.rd
    return (instruction.pc + 4,) if is_call else instruction.successors


def _sequels(code: Code, load: Instruction) -> Iterator[tuple[Instruction, bool]]:
    """The acquires and the loads of the same place that follow, and whether no store is between."""
    slots = _frame_slots(code, load)
    waiting = [(load.pc + 4, True, slots is not None, True)]
    seen: set[tuple[int, bool, bool, bool]] = set()
    while waiting and len(seen) < _REACH:
        pc, same_place, same_slots, no_store = state = waiting.pop(0)
        instruction = fetch_plain(code, pc)
        if instruction is None or state in seen:
            continue
        seen.add(state)
        place = (instruction.kind, instruction.rs1, instruction.imm)
        is_reload = same_place and place == ("load", load.rs1, load.imm)
        if is_reload or (same_slots and pc == load.pc) or _is_acquire(instruction):
            yield instruction, no_store
        if slots and instruction.kind == "store" and instruction.rs1 in (SP, FP):
            same_slots &= (instruction.rs1, instruction.imm) not in slots
        if instruction.kind == "alu" and instruction.rd == load.rs1 and instruction.rs1:
            same_place = False
        no_store &= not _is_shared_store(instruction)
        after = _successors_in_function(instruction)
        waiting += [(successor, same_place, same_slots, no_store) for successor in after]


def _frame_slots(code: Code, load: Instruction) -> set[tuple[int, int]] | None:
    """The local variables from which unoptimised code works out the address just before a load."""
    slots: set[tuple[int, int]] = set()
    needed, pc = load.reads, load.pc
    is_before_guard = False
    while True:
        instruction = code.fetch(pc := pc - 4)
        if instruction is None or instruction.kind not in ("alu", "load", "store"):
            if (guard := guard_before(code, pc + 4)) is None:
                return None if needed else slots
            pc, is_before_guard = guard, True
        elif instruction.kind == "store":
            if is_before_guard and (slot := (instruction.rs1, instruction.imm)) in slots:
                slots.remove(slot)  # it only carries a value across the guard
                needed |= 1 << instruction.rs2 & ~1
        elif instruction.writes & needed:
            needed &= ~instruction.writes
            if instruction.kind == "load" and instruction.is_local:
                slots.add((instruction.rs1, instruction.imm))
            else:
                needed |= instruction.reads
