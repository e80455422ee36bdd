"""Tells the load of a flag from the load of data. On RISC-V both are the same instruction."""

from __future__ import annotations

from functools import lru_cache

from doca_py._fake.cpu.isa.abi import FP, SP
from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.platform import FENCE_I, FENCE_R
from doca_py._fake.cpu.translate.code import Code

_READS = FENCE_R | FENCE_I
_REACH = 400  # instructions looked at


@lru_cache(maxsize=4096)
def is_flag_load(code: Code, pc: int) -> bool:
    """Whether the load at `pc` is atomic, an acquire, or a test that is then fenced or repeated."""
    if pc in code.image.atomics:
        return True
    load = code.fetch(pc)
    if load is None:
        return False
    derived, only_arithmetic = load.writes, True
    for _ in range(_REACH):
        instruction = code.fetch(pc := pc + 4)
        if instruction is None or not derived or not instruction.successors:
            return False
        if instruction.kind == "jal":
            pc = instruction.imm - 4
        elif _is_acquire(instruction) and only_arithmetic:
            return True
        elif instruction.kind == "branch" and instruction.reads & derived:
            return _is_fenced_or_repeated(code, load)
        elif instruction.kind == "alu" and instruction.reads & derived:
            derived |= instruction.writes
        else:
            derived &= ~instruction.writes
            only_arithmetic &= not instruction.is_shared_access
    return False


def _is_acquire(instruction: Instruction) -> bool:
    sets = instruction.imm
    return instruction.kind == "fence" and bool(sets >> 4 & _READS and sets & _READS)


def _is_fenced_or_repeated(code: Code, load: Instruction) -> bool:
    """Whether a fence comes before any store, or the same place is loaded again."""
    slots = _frame_slots(code, load)
    waiting = [(load.pc + 4, True, slots is not None, True)]
    seen: set[tuple[int, bool, bool, bool]] = set()
    while waiting and len(seen) < _REACH:
        pc, same_place, same_slots, no_store = state = waiting.pop(0)
        instruction = code.fetch(pc)
        if instruction is None or state in seen:
            continue
        seen.add(state)
        if _is_acquire(instruction) and no_store:
            return True
        place = (instruction.kind, instruction.rs1, instruction.imm)
        if (same_place and place == ("load", load.rs1, load.imm)) or (same_slots and pc == load.pc):
            return True
        if slots and instruction.kind == "store" and instruction.rs1 in (SP, FP):
            same_slots &= (instruction.rs1, instruction.imm) not in slots
        if instruction.kind == "alu" and instruction.rd == load.rs1 and instruction.rs1:
            same_place = False
        no_store &= not (instruction.kind == "store" and instruction.is_shared_access)
        is_call = instruction.kind in ("jal", "jalr") and instruction.rd
        after = (pc + 4,) if is_call else instruction.successors
        waiting += [(successor, same_place, same_slots, no_store) for successor in after]
    return False


def _frame_slots(code: Code, load: Instruction) -> set[tuple[int, int]] | None:
    """The local variables from which unoptimised code works out the address just before a load."""
    slots, needed, pc = set(), load.reads, load.pc
    while needed:
        instruction = code.fetch(pc := pc - 4)
        if instruction is None or instruction.kind not in ("alu", "load", "store"):
            return None
        if instruction.writes & needed:
            needed &= ~instruction.writes
            is_local = instruction.rs1 == SP or (instruction.rs1 == FP and instruction.imm < 0)
            if instruction.kind == "load" and is_local:
                slots.add((instruction.rs1, instruction.imm))
            else:
                needed |= instruction.reads
    return slots
