"""Translates a counted loop a second time, with no checks inside it.

The instructions that compute the loop's addresses and its branches are set apart. If they are
linear, `sweep.Loop` works out at run time how many iterations stay in range, and checks all their
memory at once. Those run in a plain `for`. The last, and any that would fault, run normally.
"""

from __future__ import annotations

from typing import Any

from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.translate.arithmetic import write_arithmetic
from doca_py._fake.cpu.translate.elements import loaded, stored
from doca_py._fake.cpu.translate.mode import Mode
from doca_py._fake.cpu.translate.sweep import LINEAR
from doca_py._fake.cpu.translate.writer import Writer, registers_in


def write_counted_loop(
    writer: Writer, body: list[Instruction], index: int, mode: Mode
) -> tuple[Any, ...] | None:
    """Write the fast path and return the arguments of its `sweep.Loop`, if the loop suits."""
    accesses = [i for i in body if i.kind in ("load", "store")]
    uses = {i.pc: 1 << i.rs1 & ~1 for i in accesses}
    guards = {i.pc: i.reads for i in body[:-1] if i.kind == "branch"}
    if any(i.kind == "load" for i in _slice(body, guards, 0)[0]):
        return None
    uses |= guards | {body[-1].pc: body[-1].reads}
    control, inputs = _slice(body, uses, 0)
    if any(i.kind == "alu" and i.op not in LINEAR for i in control):
        return None
    written = 0
    for instruction in body:
        written |= instruction.writes
    stepped = inputs & written
    reloaded = {i.pc: uses[i.pc] for i in control if i.kind == "load"}
    if _slice(body, reloaded, 0)[1] & stepped:
        return None  # it depends on each element in turn, so no plan could ever be made
    carried = _slice(body, {i.pc: i.reads for i in body}, 0)[1] & written & ~stepped
    stores = {i.pc: 1 << i.rs2 & ~1 for i in accesses if i.kind == "store"}
    work, work_inputs = _slice(body, stores, carried)

    iteration = Writer()
    formats, names = _write_iteration(iteration, body, work)
    iteration.settle(work_inputs | carried)  # reading may have made a register signed
    shared = sum(i.is_shared_access for i in accesses) if mode.fine else 0
    limit = f"(budget - 1) // {len(body)}"
    limit = f"min({limit}, quantum // {shared})" if shared else limit
    values = "".join(f"x{r}, " for r in registers_in(inputs))

    writer.emit(f"c{index}.retry_in -= 1")
    test = f"c{index}.retry_in < 0 and (plan := c{index}.plan(h, {limit}, ({values})))"
    fast = writer.nested(f"if {test}:")
    views = "".join(f"v{name[1:]}, " for name in names if name[0] == "i")
    fast.emit(f"n, ends, ({views}), columns = plan")
    if iteration.lines:
        columns = {0: "range(n)", 1: "columns[0]"}.get(len(names), "zip(*columns)")
        loop = fast.nested(f"for {', '.join(names) or '_'} in {columns}:")
        for line in iteration.lines:
            loop.emit(line)
    if stepped:
        fast.emit("".join(f"x{r}, " for r in registers_in(stepped)) + "= ends")
    fast.emit(f"budget -= n * {len(body)}")
    if shared:
        fast.emit(f"quantum -= n * {shared}")
    if mode.counting:
        fast.emit(f"hits[{body[0].pc}, {body[-1].pc + 4}] += n")
    steps = tuple((tuple(i), i in control) for i in body if i in control or i.pc in uses)
    return steps, tuple(registers_in(inputs)), tuple(registers_in(stepped)), formats


def _slice(
    body: list[Instruction], uses: dict[int, int], wanted: int
) -> tuple[set[Instruction], int]:
    """The backward slice of `uses` and of the `wanted` results, across iterations.

    Also the registers that they need at the top of the loop.
    """
    chosen: set[Instruction] = set()
    while True:
        needed = wanted
        for instruction in reversed(body):
            if needed & instruction.writes:
                chosen.add(instruction)
                needed &= ~instruction.writes
                needed |= instruction.reads if instruction.kind == "alu" else 0
            needed |= uses.get(instruction.pc, 0)
        if not needed & ~wanted:
            return chosen, needed
        wanted |= needed


def _write_iteration(
    iteration: Writer, body: list[Instruction], work: set[Instruction]
) -> tuple[dict[int, tuple[str, bool]], list[str]]:
    """Returns each access's format and whether it is indexed, and the loop's variables."""
    formats: dict[int, tuple[str, bool]] = {}
    names: list[str] = []
    has_stored = False
    for instruction in body:
        number = len(names)
        if instruction.kind == "store":
            has_stored = True
            letter, value = stored(iteration, instruction)
            iteration.emit(f"v{number}[i{number}] = {value}")
        elif instruction not in work:
            continue
        elif instruction.kind == "load":
            # Until the iteration has stored, the `for` itself can fetch what it loads.
            letter, value = loaded(instruction)
            text = f"v{number}[i{number}]" if has_stored else f"e{number}"
            iteration.assign(instruction.rd, value._replace(text=text))
        else:
            write_arithmetic(iteration, instruction)
            continue
        formats[instruction.pc] = (letter, has_stored)
        names.append(f"{'i' if has_stored else 'e'}{number}")
    return formats, names
