"""Runs a hart one instruction at a time, and records what each one did."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from doca_py._fake.cpu.isa.abi import A0, MASK, SP
from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.platform import PREEMPTED, YIELDED, Stop
from doca_py._fake.cpu.translate import access
from doca_py._fake.cpu.translate.arithmetic import evaluate

if TYPE_CHECKING:
    from doca_py._fake.cpu.hart import Hart


class Step(NamedTuple):
    """`a` and `b` are the values of rs1 and rs2. `result` goes to rd, or says "taken".

    A call to the device library is of kind "call". Its `looks` are what its handler told
    `Hart.looked`, and its `arguments` the registers that it thereby owned to reading.
    """

    instruction: Instruction
    a: int
    b: int
    result: int
    looks: tuple[object, ...] = ()
    arguments: tuple[int, ...] = ()

    @property
    def address(self) -> int:
        offset = 0 if self.instruction.kind == "amo" else self.instruction.imm
        return self.a + offset & MASK


def step(hart: Hart) -> Step | Stop:
    """Run the next instruction or call. A Stop means that the hart cannot go on."""
    instruction = hart.processor.code.fetch(hart.next_pc)
    if instruction is None:
        return _call(hart)
    pc, kind, _, rd, rs1, rs2, imm, _ = instruction
    x = hart.x
    a, b = x[rs1], x[max(rs2, 0)]
    hart.pc = pc
    if (hits := hart.processor.hits) is not None:
        hits[pc, pc + 4] += 1
    result = _execute(hart, instruction, a, b) & MASK
    if rd == SP:
        access.odd_stack(hart, pc, result)
    if rd:
        x[rd] = result
    hart.fuel -= 1
    if kind == "jalr":
        hart.next_pc = a + imm & MASK - 1
    else:
        hart.next_pc = imm if kind == "jal" or (kind == "branch" and result) else pc + 4
    return Step(instruction, a, b, result)


def _execute(hart: Hart, instruction: Instruction, a: int, b: int) -> int:
    pc, kind, op, _, _, _, imm, size = instruction
    if kind in ("alu", "branch"):
        return evaluate(instruction, a, b)
    if kind == "csr":
        return access.counter(hart, pc, imm, hart.fuel)
    if kind in ("load", "store", "amo"):
        sites = hart.processor.step_sites
        site = sites.get(pc) or sites.setdefault(pc, access.Site({}, "", pc, size, op == "signed"))
        if kind == "load":
            return site.load(hart, a + imm)
        if kind == "amo":
            return site.atomic(hart, a, op, b, imm)
        site.store(hart, a + imm, b)
    elif kind == "fence":
        access.fence(hart, pc, imm >> 4, imm & 15)
    elif kind == "trap":
        access.refuse(hart, pc, op, imm)
    return pc + 4


def _call(hart: Hart) -> Step | Stop:
    pc, processor = hart.next_pc, hart.processor
    function, argument = processor.entries.get(pc) or processor.enter(hart, pc)
    arguments = tuple(hart.x[A0 : A0 + 8])
    looks: list[tuple[object, int]] = []
    turn, hart.turn, hart.looks = hart.turn, 1, looks
    try:
        after = function(hart, argument)
    finally:
        hart.turn, hart.looks = turn, None
    if after >= 0:
        hart.next_pc = after
    elif hart.stop is not PREEMPTED and not (looks and hart.stop is YIELDED):
        return hart.stop
    used = max((count for _, count in looks), default=0)
    objects = tuple(what for what, _ in looks)
    return Step(Instruction(pc, "call", "", A0), 0, 0, hart.x[A0], objects, arguments[:used])
