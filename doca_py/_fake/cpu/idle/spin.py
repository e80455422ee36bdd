"""Proves, from two turns of a loop, that it cannot leave until something outside it changes.

Values that differ from turn to turn are followed through the loop. If none of them reaches a
branch, an address or a call, every later turn takes the same path. If only the clock does, the
loop is waiting for a time, which is found by trying times on the recorded turn.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

from doca_py._fake.cpu.idle.stepper import Step
from doca_py._fake.cpu.isa.abi import A0, MASK
from doca_py._fake.cpu.isa.decode import INSTRET, signed
from doca_py._fake.cpu.translate.arithmetic import evaluate

CLOCK, COUNT = 1, 2  # how a value varies

_FOREVER = 1 << 52  # nanoseconds


def variation(first: Sequence[Step], second: Sequence[Step]) -> list[int] | None:
    """How the values in each step vary, or None if the loop may leave by counting."""
    if [s.instruction.pc for s in first] != [s.instruction.pc for s in second]:
        return None
    varies: dict[int, int] = {}  # registers are negative keys, and bytes of memory positive
    # The first pass only spreads the clock, so that a time kept from the last turn is no count.
    _follow(second, second, varies)
    for _ in range(8):
        before = dict(varies)
        marks = _follow(first, second, varies)
        if marks is None or varies == before:
            return marks
    return None


def _follow(
    first: Sequence[Step], second: Sequence[Step], varies: dict[int, int]
) -> list[int] | None:
    def read(register: int, old: int, new: int) -> int:
        return (varies.get(-register) or COUNT * (old != new)) if register > 0 else 0

    marks, steady = [], True
    for old, new in zip(first, second, strict=True):
        instruction = new.instruction
        kind, differs = instruction.kind, COUNT * (old.result != new.result)
        a, b = read(instruction.rs1, old.a, new.a), read(instruction.rs2, old.b, new.b)
        mark = result = a | b
        if kind == "branch":
            steady &= not mark & COUNT
        elif kind == "csr":
            mark = result = COUNT if instruction.imm == INSTRET else CLOCK
        elif kind == "call":
            pairs = enumerate(zip(old.arguments, new.arguments, strict=False), A0)
            steady &= not any(read(register, *values) for register, values in pairs)
            mark = result = differs
        elif kind != "alu":
            steady &= not a
            cells = range(new.address, new.address + instruction.size)
            result = max((varies.get(cell, 0) for cell in cells), default=0) or differs
            mark = b if kind == "store" else b | result
            if kind != "load":
                varies.update(dict.fromkeys(cells, mark))
        if not steady and first is not second:
            return None
        varies[-instruction.rd] = result
        marks.append(mark)
    return marks


def time_to_leave(
    turn: Sequence[Step], marks: Sequence[int], counter: Callable[[int, int], int]
) -> int | None:
    """Nanoseconds until the clock changes the loop's path, if it ever does."""
    steps = [(step, mark == CLOCK) for step, mark in zip(turn, marks, strict=True)]
    if not any(is_timed and step.instruction.kind == "branch" for step, is_timed in steps):
        return None
    counter = cache(counter)

    def leaves(later: int) -> bool:
        # A time that one turn reads may be tested only in the next.
        values: dict[int, int] = {}
        return not all(_stays(steps, values, counter, when) for when in (0, later, later))

    early, late = 0, 1024
    while not leaves(late):
        early, late = late, late * 16
        if late > _FOREVER:
            return None
    while late - early > 8 + (late >> 12):
        middle = (early + late) // 2
        early, late = (early, middle) if leaves(middle) else (middle, late)
    return late


def _stays(
    turn: Sequence[tuple[Step, bool]],
    values: dict[int, int],
    counter: Callable[[int, int], int],
    later: int,
) -> bool:
    """Play a turn again at another time, and say whether its branches go as they did."""
    for step, is_timed in turn:
        instruction = step.instruction
        kind, result = instruction.kind, step.result
        b = values.get(-instruction.rs2, step.b) if instruction.rs2 > 0 else 0
        if kind == "store":
            values[step.address] = b
        elif is_timed and kind == "csr":
            result = result + counter(instruction.imm, later) - counter(instruction.imm, 0) & MASK
        elif is_timed and kind == "load":
            bits = 8 * instruction.size
            result = values.get(step.address, result) % (1 << bits)
            result = signed(result, bits) & MASK if instruction.op == "signed" else result
        elif is_timed and kind in ("alu", "branch"):
            result = evaluate(instruction, values.get(-instruction.rs1, step.a), b)
            if kind == "branch" and result != step.result:
                return False
        if instruction.rd:
            values[-instruction.rd] = result
    return True
