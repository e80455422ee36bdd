"""Runs a hart one instruction at a time, and records what each one did."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from doca_py._fake.cpu.hart import CallRecord, Hart
from doca_py._fake.cpu.isa.abi import A0, MASK, SP
from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.platform import PREEMPTED, Stop
from doca_py._fake.cpu.translate import access
from doca_py._fake.cpu.translate.arithmetic import evaluate

Place = tuple[int, int]  # an address and a size


class Step(NamedTuple):
    """`a` and `b` are the values of rs1 and rs2. `result` goes to rd, or says "taken".

    A call to the device library is one step, of kind "call". `is_outside` marks an access to
    memory in no region, which is a window.
    """

    instruction: Instruction
    a: int
    b: int
    result: int
    address: int = 0
    is_outside: bool = False
    call: CallRecord | None = None

    @property
    def is_external(self) -> bool:
        """Whether only running it can tell its result."""
        return self.is_outside or self.call is not None

    @property
    def signature(self) -> object:
        """What is the same for this step in every iteration of a loop that can be skipped."""
        if self.call is not None:
            return self.instruction.pc, self.result, self.call
        return self.instruction.pc, self.address, self.is_outside and self.result

    @property
    def places(self) -> list[Place]:
        if self.call is not None:
            return [(address, len(data)) for address, data in self.call.stores]
        return [(self.address, self.instruction.size)] if self.instruction.size else []


class Repeat(NamedTuple):
    """Iterations of an inner loop that were skipped."""

    steps: tuple[Step, ...]
    times: int

    @property
    def signature(self) -> object:
        return self.steps[0].instruction.pc, self.times


def length_of(item: Step | Repeat) -> int:
    """In instructions."""
    return len(item.steps) * item.times if isinstance(item, Repeat) else 1


def steps_in(items: Iterable[Step | Repeat]) -> Iterator[Step]:
    for item in items:
        yield from item.steps if isinstance(item, Repeat) else (item,)


def step(hart: Hart) -> Step | Stop:
    """Run the next instruction or call. A Stop means that the hart cannot go on."""
    done: Step | Stop = (hart.stepper or plain_step)(hart)
    return done


def plain_step(hart: Hart) -> Step | Stop:
    instruction = hart.processor.code.fetch(hart.next_pc)
    if instruction is None:
        return _call(hart)
    pc, kind, _, rd, rs1, rs2, imm, size = instruction
    x = hart.x
    a, b = x[rs1], x[max(rs2, 0)]
    hart.pc = pc
    if (hits := hart.processor.hits) is not None:
        hits[pc, pc + 4] += 1
    result = _execute(hart, instruction, a, b) & MASK
    if rd == SP:
        if hart.tracker is None:
            hart.lowest_sp = min(hart.lowest_sp, result)
        elif result < x[SP]:
            hart.tracker.grow_stack(pc, x[SP], result)
        access.check_stack(hart, pc, result)
    if rd:
        x[rd] = result
    hart.budget -= 1
    if kind == "jalr":
        hart.next_pc = a + imm & MASK - 1
    else:
        hart.next_pc = imm if kind == "jal" or (kind == "branch" and result) else pc + 4
    if not size:
        return Step(instruction, a, b, result)
    address = a if kind == "amo" else a + imm & MASK
    return Step(instruction, a, b, result, address, hart.space.find(address) is None)


def _execute(hart: Hart, instruction: Instruction, a: int, b: int) -> int:
    pc, kind, op, _, _, _, imm, size = instruction
    if kind in ("alu", "branch"):
        return evaluate(instruction, a, b)
    if kind == "csr":
        return access.counter(hart, pc, imm, hart.budget)
    if kind in ("load", "store", "amo"):
        site = access.AccessSite({}, "", pc, size, op == "signed")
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
    entry = processor.entries.get(pc) or processor.enter(pc)
    record = CallRecord(hart.x[A0 : A0 + 8], [], [])
    quantum, hart.quantum, hart.call_record = hart.quantum, 1, record
    try:
        after = entry(hart, pc)
    finally:
        hart.quantum, hart.call_record = quantum, None
    if after >= 0:
        hart.next_pc = after
    elif hart.stop is not PREEMPTED:
        return hart.stop
    del record.arguments[max((words for _, words in record.reads), default=0) :]
    return Step(Instruction(pc, "call", "", A0), 0, 0, hart.x[A0], call=record)
