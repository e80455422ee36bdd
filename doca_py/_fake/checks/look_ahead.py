"""Reads the code ahead of a hart, to tell a compiler's harmless use of a value from a real one."""

from __future__ import annotations

from functools import lru_cache

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa.abi import A0, MASK, RA
from doca_py._fake.cpu.isa.decode import Instruction, signed
from doca_py._fake.cpu.translate.arithmetic import evaluate
from doca_py._fake.cpu.translate.code import Code

ARGUMENTS = range(A0, A0 + 8)
CALLER_SAVED = frozenset([RA, 5, 6, 7, *ARGUMENTS, 28, 29, 30, 31])

_REACH = 200  # instructions searched for a use of a register
_LONGEST_CHOICE = 24  # instructions on one side of a branch
_NEARBY = 12  # instructions between two stores of one struct
_RETURN = -1  # stands for the address of any return


@lru_cache(maxsize=4096)
def is_live(code: Code, pc: int, register: int) -> bool:
    """Whether the code at `pc` may still read the register's value. True in doubt."""
    waiting, seen = [pc], set()
    while waiting:
        if (pc := waiting.pop()) in seen:
            continue
        seen.add(pc)
        instruction = code.fetch(pc)
        if instruction is None or len(seen) > _REACH or instruction.reads >> register & 1:
            return True
        if instruction.rd == register:
            continue
        if instruction.kind in ("jal", "jalr") and instruction.rd == RA:
            if register in ARGUMENTS:
                return True
            waiting += [] if register in CALLER_SAVED else [pc + 4]
        elif instruction.is_return:
            if register in ARGUMENTS[:2] or register not in CALLER_SAVED:
                return True
        elif instruction.kind != "trap" and not instruction.successors:
            return True
        else:
            waiting += instruction.successors
    return False


def rejoin(hart: Hart, branch: Instruction) -> tuple[int, dict[int, int]] | None:
    """Where the two sides of a branch meet, if neither stores or calls before that.

    Such a branch only selects values. The result is the number of instructions to that point on
    the side that the hart takes, and the bits of each register that the other side would change.
    """
    sides = [branch.pc + 4, branch.imm]
    if evaluate(branch, hart.x[branch.rs1], hart.x[branch.rs2]):
        sides.reverse()
    own, other = (_trial_run(hart, pc) for pc in sides)
    meetings = [(own[pc][0] + other[pc][0], pc) for pc in own if pc in other]
    if not meetings:
        return None
    _, pc = min(meetings)
    steps, registers = own[pc]
    pairs = enumerate(zip(registers, other[pc][1], strict=True))
    return steps, {register: a ^ b for register, (a, b) in pairs if a != b}


def _trial_run(hart: Hart, pc: int) -> dict[int, tuple[int, list[int]]]:
    """The step count and the registers at each address reached. The hart is left as it is."""
    x, reached = list(hart.x), dict[int, tuple[int, list[int]]]()
    for steps in range(_LONGEST_CHOICE):
        if (instruction := hart.processor.code.fetch(pc)) is None:
            break
        reached.setdefault(_RETURN if instruction.is_return else pc, (steps, list(x)))
        _, kind, op, rd, rs1, rs2, imm, size = instruction
        pc += 4
        if kind == "branch":
            pc = imm if evaluate(instruction, x[rs1], x[rs2]) else pc
        elif kind == "jal" and not rd:
            pc = imm
        elif kind == "alu":
            x[rd] = evaluate(instruction, x[rs1], x[max(rs2, 0)])
        elif kind == "load" and (value := hart.space.peek(x[rs1] + imm & MASK, size)) is not None:
            x[rd] = signed(value, 8 * size) & MASK if op == "signed" else value
        else:
            break
        x[0] = 0
    return reached


@lru_cache(maxsize=4096)
def stores_a_member(code: Code, store: Instruction) -> bool:
    """Whether the straight code around a store also stores elsewhere through the same pointer."""
    for step in (-4, 4):
        for distance in range(1, _NEARBY):
            other = code.fetch(store.pc + step * distance)
            if other is None or other.kind in ("branch", "jal", "jalr") or other.rd == store.rs1:
                break
            if other.kind == "store" and other.rs1 == store.rs1 and other.imm != store.imm:
                return True
    return False
