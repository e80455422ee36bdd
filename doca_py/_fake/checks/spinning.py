"""Reads from a kernel's instructions that it cannot leave a loop, even one that is never parked."""

from __future__ import annotations

import math
from functools import lru_cache

from doca_py._fake.abi.device_calls import never_returns
from doca_py._fake.cpu.isa.abi import A0, MASK
from doca_py._fake.cpu.isa.decode import Instruction, signed
from doca_py._fake.cpu.translate.arithmetic import evaluate
from doca_py._fake.cpu.translate.code import Code, return_addresses
from doca_py._fake.hw.instrumented import fetch_plain
from doca_py._graph import reachable

_REACH = 2000  # instructions looked at

Known = dict[int | tuple[int, int], int]  # values, by register or by place in the frame


@lru_cache(maxsize=1024)
def must_retry(code: Code, pc: int, old: int) -> bool:
    """Whether every path leads back to the AMO at `pc`, once it has found `old` in memory."""
    amo = code.fetch(pc)
    if amo is None or not amo.rd:
        return False
    waiting = [(pc + 4, {**_constants_at(code, pc), amo.rd: signed(old, 8 * amo.size) & MASK})]
    seen: set[object] = set()
    returns_to_it = False
    while waiting:
        at, known = waiting.pop()
        if (state := (at, frozenset(known.items()))) in seen:
            continue
        seen.add(state)
        instruction = fetch_plain(code, at)
        if instruction is None or len(seen) > _REACH:
            return False
        if _repeats(code, instruction, amo):
            returns_to_it = True
        elif following := _follow(code, instruction, known):
            waiting += following
        else:
            return False
    return returns_to_it


def _constants_at(code: Code, pc: int) -> Known:
    """What the arithmetic just ahead of `pc` leaves in registers."""
    start = pc
    while (before := code.fetch(start - 4)) and before.kind == "alu":
        start -= 4
    known: Known = {}
    for each in code.fetch_all(range(start, pc, 4)):
        ((_, known),) = _follow(code, each, known)
    return known


def _repeats(code: Code, instruction: Instruction, amo: Instruction) -> bool:
    """Whether it is the AMO, a copy that the compiler has made, or a call of its function."""
    if instruction.kind == "amo":
        return is_copy(code, instruction.pc, amo.pc)
    return instruction.is_direct_call and amo.pc in code.function_at(instruction.imm)


def is_copy(code: Code, a: int, b: int) -> bool:
    """Whether the instructions at two addresses come from one place in the source."""
    image = code.image
    return (image.locate(a), image.column(a)) == (image.locate(b), image.column(b))


def _follow(code: Code, instruction: Instruction, known: Known) -> list[tuple[int, Known]]:
    """What may come next, and what is known there. Nothing, if it may be the kernel's end."""
    pc, kind, _, rd, rs1, rs2, imm, size = instruction
    if instruction.is_direct_call:
        return [] if never_returns(code.imports.get(imm, "")) else [(pc + 4, {})]
    if instruction.is_return:
        result: Known = {at: value for at, value in known.items() if at == A0}
        return [(address, result) for address in return_addresses(code, pc)]
    known, after = {**known, 0: 0}, instruction.successors
    a, b = known.get(rs1), known.get(max(rs2, 0))
    known.pop(rd, None)
    if kind == "branch":
        if a is None or b is None:
            return [(each, {}) for each in after]
        after = (imm if evaluate(instruction, a, b) else pc + 4,)
    elif kind == "alu" and a is not None and b is not None:
        known[rd] = evaluate(instruction, a, b) & MASK
    elif kind == "store" and instruction.is_local:
        known.pop((rs1, imm), None)
        if b is not None:
            known[rs1, imm] = b
    elif kind == "load" and (value := known.get((rs1, imm))) is not None:
        is_signed = instruction.op == "signed"
        known[rd] = signed(value, 8 * size) & MASK if is_signed else value % (1 << 8 * size)
    # Forgetting at a jump back keeps a counted loop from being followed to its end.
    return [(each, known if each > pc else {}) for each in after]


@lru_cache(maxsize=1024)
def hoisted_test(code: Code, pc: int) -> int | None:
    """The test of a plain variable that should end the loop at `pc`, but is made ahead of it."""
    loop, image = _reachable(code, pc), code.image
    if _has_exit(loop):
        return None
    first_line = min(filter(None, (_line(code, each.pc) for each in loop)), default=math.inf)
    for load in code.fetch_all(code.function_at(pc)):
        if load.kind != "load" or load in loop or load.is_local:
            continue
        is_plain = load.pc not in image.volatiles and load.pc not in image.atomics
        if not is_plain or (test := _test_of(code, load)) is None:
            continue
        # An `if` ahead of a loop that is meant to be endless keeps its place, on an earlier line.
        has_lost_its_place = image.column(test.pc) and not image.column(load.pc)
        if has_lost_its_place or (_line(code, test.pc) or 0) >= first_line:
            ways = sorted((_reachable(code, to) for to in test.successors), key=_has_exit)
            if loop <= ways[0] and _has_exit(ways[1]) and not loop <= ways[1]:
                return test.pc
    return None


def _has_exit(instructions: set[Instruction]) -> bool:
    return any(not each.successors for each in instructions)


def _reachable(code: Code, start: int) -> set[Instruction]:
    """Within the function, and not past a call."""

    def fetch(pc: int) -> Instruction:
        return fetch_plain(code, pc) or Instruction(pc, "trap", "")

    return set(map(fetch, reachable([start], lambda pc: fetch(pc).successors)))


def _test_of(code: Code, load: Instruction) -> Instruction | None:
    """The next branch, if it depends on the loaded value."""
    pc, derived = load.pc, load.writes
    while (each := code.fetch(pc := pc + 4)) and each.successors == (pc + 4,):
        is_derived = each.kind == "alu" and each.reads & derived
        derived = derived | each.writes if is_derived else derived & ~each.writes
    return each if each and each.kind == "branch" and each.reads & derived else None


def _line(code: Code, pc: int) -> int | None:
    """In the function itself, not in one that is inlined there."""
    frames = code.image.locate(pc)
    return frames[-1].line if frames else None
