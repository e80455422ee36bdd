"""Turns one function of RV64 code into a C function. Only numbers and our own words enter it.

The C stops wherever the Python translation would. It never faults: ahead of an instruction that
might, or that needs the platform, it stores the registers and counts, and leaves that to Python.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from doca_py._fake.cpu.isa.abi import SP
from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.jit import runtime
from doca_py._fake.cpu.jit.expressions import condition, number, register, result
from doca_py._fake.cpu.translate.writer import registers_in

_ENTRY_SPACING = 128  # instructions at most, since Python steps from a refusal to the next entry


def c_source(instructions: dict[int, Instruction], pointers: Collection[int], fine: bool) -> str:
    """`pointers` are the addresses that an indirect jump is likely to reach."""
    return runtime.SOURCE + "\n".join(_Translator(instructions, pointers, fine).lines())


def _is_compiled(instruction: Instruction) -> bool:
    if instruction.rd == SP:
        return instruction.kind == "alu"
    return instruction.kind in ("alu", "load", "store", "branch", "jal", "jalr")


def _is_in_frame(access: Instruction) -> bool:
    """Whether it is an aligned load or store at or above the stack pointer."""
    return access.size > 0 and access.rs1 == SP and access.imm >= 0 and not access.imm % access.size


class _Translator:
    def __init__(
        self, instructions: dict[int, Instruction], pointers: Collection[int], fine: bool
    ) -> None:
        self._instructions = instructions
        self._fine = fine
        self._sites = self._read = self._written = 0
        self._entries: set[int] = set()
        self._starts: set[int] = set()
        """Where blocks begin. The frame is checked once for a block, so a new frame starts one."""
        since_entry = 0
        for pc, instruction in instructions.items():
            self._read |= instruction.reads
            self._written |= instruction.writes
            before = instructions.get(pc - 4)
            follows = before is not None and _is_compiled(before) and pc in before.successors
            since_entry += 1
            if not follows or pc in pointers or since_entry > _ENTRY_SPACING:
                self._entries.add(pc)
                since_entry = 0
            self._entries.update(to for to in instruction.successors if to <= pc)
            if instruction.kind in ("branch", "jal") or instruction.rd == SP:
                self._starts.update(instruction.successors)
        self._entries &= instructions.keys()
        self._starts |= self._entries

    def lines(self) -> Iterator[str]:
        yield "EXPORTED int function(struct state *restrict state, struct site *restrict sites) {"
        for index in registers_in(self._read | self._written):
            yield f"u64 x{index} = state->x[{index}];"
        yield "u64 pc = state->pc, from = state->from, address;"
        yield "s64 budget = state->budget, quantum = state->quantum;"
        yield "int why;"
        yield "switch (pc) {"
        yield from (f"case {number(pc)}: goto at{pc:x};" for pc in sorted(self._entries))
        yield "default: return REFUSED; }"
        for start in sorted(self._starts & self._instructions.keys()):
            yield from self._block(start)
        yield "out:"
        yield from (f"state->x[{index}] = x{index};" for index in registers_in(self._written))
        yield "state->pc = pc; state->from = from; state->budget = budget;"
        yield "state->quantum = quantum; return why; }" if self._fine else "return why; }"
        listed = "".join(f"{number(pc)}, " for pc in sorted(self._entries))
        yield f"EXPORTED const u64 entries[] = {{ {listed} }};"
        yield f"EXPORTED const u64 entry_count = {len(self._entries)}, site_count = {self._sites};"

    def _block(self, start: int) -> Iterator[str]:
        block = [self._instructions[start]]
        while (end := block[-1].pc + 4) in self._instructions and end not in self._starts:
            block.append(self._instructions[end])
        yield f"at{start:x}:"
        refusal = _stop(start, "REFUSED")
        if frame := [each.imm + each.size for each in block if _is_in_frame(each)]:
            yield f"if (RARELY(state->stack_end - x2 < {max(frame)})) {refusal}"
        if shared := self._shared(block):
            yield f"if (RARELY(quantum < {shared})) {refusal}"
            yield f"quantum -= {shared};"
        yield f"budget -= {len(block)};"
        for position, instruction in enumerate(block):
            yield from self._instruction(instruction, block[position:])
        if end in block[-1].successors and block[-1].kind != "jal":
            yield self._go(block[-1], end)

    def _shared(self, instructions: list[Instruction]) -> int:
        """How much of the quantum they take."""
        return sum(each.is_shared_access for each in instructions) if self._fine else 0

    def _instruction(self, instruction: Instruction, rest: list[Instruction]) -> Iterator[str]:
        pc, kind, _, rd, rs1, _, imm, _ = instruction
        if not _is_compiled(instruction):
            yield self._refuse(rest, "REFUSED")
        elif kind in ("load", "store"):
            yield from self._access(instruction, rest)
        elif kind == "branch":
            yield f"if ({condition(instruction)}) {self._go(instruction, imm)}"
        elif kind == "jal":
            yield f"x{rd} = {number(pc + 4)};" if rd else ""
            yield self._go(instruction, imm)
        elif kind == "jalr":
            yield f"pc = ({register(rs1)} + {number(imm)}) & ~1ull;"
            yield f"x{rd} = {number(pc + 4)};" if rd else ""
            yield _leave(instruction, timed=True)
        elif rd == SP:
            yield f"address = {result(instruction)};"
            refusal = self._refuse(rest, "REFUSED")
            yield f"if (RARELY(!is_good_stack_pointer(state, address))) {refusal}"
            yield "x2 = address;"
        elif rd:
            yield f"x{rd} = {result(instruction)};"

    def _access(self, access: Instruction, rest: list[Instruction]) -> Iterator[str]:
        size, shift = access.size, access.size.bit_length() - 1
        type_name = f"{'s' if access.op == 'signed' else 'u'}{8 * size}"
        if _is_in_frame(access):
            element = f"ELEMENT({type_name}, state->stack_offset + x2 + {access.imm})"
        else:
            site, is_store = f"sites[{self._sites}]", int(access.kind == "store")
            self._sites += 1
            arguments = f"state, &{site}, address, {size}, {is_store}, {number(access.pc)}"
            yield f"address = {register(access.rs1)} + {number(access.imm)};"
            yield f"if (RARELY(INDEX({site}, address, {shift}) >= {site}.count)) {{"
            yield f"look_up({arguments}); address = state->found;"
            yield f"if (!address) {self._refuse(rest, 'MISSED')}"
            yield f"}} else address += {site}.offset;"
            element = f"ELEMENT({type_name}, address)"
        if access.kind == "store":
            yield f"{element} = {register(access.rs2)};"
        elif access.rd:
            yield f"x{access.rd} = {element};"

    def _go(self, source: Instruction, target: int) -> str:
        back = target <= source.pc
        if not source.successors or target not in self._instructions:
            return f"{{ pc = {number(target)}; {_leave(source, timed=back)} }}"
        pause = f"if (RARELY(budget <= 0)) {_stop(target, 'PAUSED')}" if back else ""
        return f"{{ {pause} goto at{target:x}; }}"

    def _refuse(self, rest: list[Instruction], why: str) -> str:
        """Stop ahead of the rest of a block, which has been counted already."""
        undo = f"budget += {len(rest)}; quantum += {self._shared(rest)};"
        return f"{{ {undo} {_stop(rest[0].pc, why)} }}"


def _stop(pc: int, why: str) -> str:
    return f"{{ from = 0; pc = {number(pc)}; why = {why}; goto out; }}"


def _leave(source: Instruction, *, timed: bool) -> str:
    why = "budget > 0 ? LEFT : PAUSED" if timed else "LEFT"
    return f"from = {number(source.pc)}; why = {why}; goto out;"
