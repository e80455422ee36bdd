"""Which bits of an instruction's result depend on unwritten bits of its operands.

The rules use the values of the written bits, so masking unwritten bits away leaves none.
"""

from __future__ import annotations

from typing import NamedTuple

from doca_py._fake.cpu.isa.abi import MASK, int32
from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.translate.arithmetic import evaluate

_SIGN = 1 << 63
_LOW_HALF = 0xFFFF_FFFF
_SHIFTS = frozenset("sll srl sra rol ror sllw srlw sraw rolw rorw bext".split())  # noqa: SIM905
_REARRANGEMENTS = frozenset(["sext.b", "sext.h", "zext.h", "rev8", "orc.b"])
_COUNTS = frozenset(["clz", "ctz", "cpop", "clzw", "ctzw", "cpopw"])


class Operand(NamedTuple):
    value: int
    unwritten: int

    @property
    def least(self) -> int:
        return self.value & ~self.unwritten

    @property
    def most(self) -> int:
        return self.value | self.unwritten


def is_undecided(op: str, a: Operand, b: Operand) -> bool:
    """Whether unwritten bits can change the outcome of a branch or a comparison."""
    if op in ("eq", "ne"):
        unwritten = a.unwritten | b.unwritten
        return bool(unwritten) and not (a.value ^ b.value) & ~unwritten
    if not op.endswith("u"):
        a, b = a._replace(value=a.value ^ _SIGN), b._replace(value=b.value ^ _SIGN)
    return a.least < b.most and a.most >= b.least


def result_bits(instruction: Instruction, a: Operand, b: Operand) -> tuple[int, bool]:
    """The result's unwritten bits, and whether they were computed with and not just moved."""
    op = instruction.op
    if op in ("andn", "orn"):
        op, b = op[:-1], b._replace(value=b.value ^ MASK)
    either = a.unwritten | b.unwritten
    if op == "and":
        return either & a.most & b.most, False
    if op == "or":
        return either & ~a.least & ~b.least, False
    if op in _SHIFTS or op in ("bset", "bclr", "binv"):
        if b.unwritten & (31 if op.endswith("w") else 63):
            return MASK, True
        if op in _SHIFTS:
            return evaluate(instruction, a.unwritten, b.value), False
        return a.unwritten & ~(0 if op == "binv" else 1 << b.value % 64), False
    if op in _REARRANGEMENTS:
        return evaluate(instruction, a.unwritten, 0), False
    if op in _COUNTS:
        is_fixed = evaluate(instruction, a.least, 0) == evaluate(instruction, a.most, 0)
        return 0 if is_fixed else 127, True
    if op in ("slt", "sltu"):
        return int(is_undecided(op, a, b)), True
    if op in ("min", "minu", "max", "maxu"):
        if is_undecided(op, a, b):
            return MASK, True
        return (a if evaluate(instruction, a.value, b.value) == a.value else b).unwritten, False
    bits, is_computed = _arithmetic(op.removesuffix("w"), a, b)
    if op.endswith("w"):
        bits = int32(bits) if either & _LOW_HALF else 0
    return bits & MASK, is_computed


def _arithmetic(op: str, a: Operand, b: Operand) -> tuple[int, bool]:
    either = a.unwritten | b.unwritten
    # Adding to bits that were just cleared is how compilers often set a bit-field.
    overlap = bool(a.unwritten & b.most or b.unwritten & a.most)
    if op in ("xor", "xnor"):
        return either, overlap
    if op == "add":
        return either | (a.least + b.least) ^ (a.most + b.most), overlap
    if op == "sub":
        return either | (a.least - b.most) ^ (a.most - b.least), overlap or bool(b.unwritten)
    if op == "mul":
        lowest = _lowest(a.unwritten) * _lowest(b.most) | _lowest(b.unwritten) * _lowest(a.most)
        return -_lowest(lowest), True
    return MASK if a.most and b.most else 0, True


def _lowest(bits: int) -> int:
    return bits & -bits
