"""Turns a unit of RV64 code into the source of a Python function, `unit(h, L)`.

`h` is the hart and `L` the label to go to. Each label is an `if L == ...:` that ends by setting
`L`, in address order, and a `while` surrounds each range that is jumped back into. Code that is
reached in one way only is nested where it is reached, so what is known of registers carries on.
The function returns the next pc, or -1 if the hart must stop.
"""

from __future__ import annotations

from typing import Any

from doca_py._fake.cpu.hart import Instructions
from doca_py._fake.cpu.isa.abi import MASK, SP
from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.platform import HIGHEST_ADDRESS, LOWEST_ADDRESS
from doca_py._fake.cpu.translate.arithmetic import condition, write_arithmetic
from doca_py._fake.cpu.translate.counted import write_counted_loop
from doca_py._fake.cpu.translate.elements import loaded, stored
from doca_py._fake.cpu.translate.flow import ALL_REGISTERS, Flow, nest_loops
from doca_py._fake.cpu.translate.mode import Mode, Unit
from doca_py._fake.cpu.translate.writer import Value, Writer, constant, indented, registers_in

_UNIT_LIMIT = 256  # instructions
_MAX_NESTING = 20


def translate(code: Instructions, entry: int, mode: Mode) -> Unit:
    translator = _Translator(code, entry, mode)
    compiled = compile(translator.source(), "<translated RV64>", "exec")
    return Unit(
        compiled,
        tuple(translator.trees),
        tuple(translator.sites),
        tuple(translator.loops),
        translator.block_ends,
    )


class _Translator:
    def __init__(self, code: Instructions, entry: int, mode: Mode) -> None:
        self._mode = mode
        self._flow = Flow(code.fetch, entry, _UNIT_LIMIT, mode.fine)
        self._waiting = [entry]
        self._label = entry
        self._jumps_back: set[tuple[int, int]] = set()
        self.trees: dict[int, list[str]] = {}
        self.sites: list[tuple[int, int, bool]] = []
        self.loops: list[tuple[Any, ...]] = []
        self.block_ends: dict[int, int] = {}

    def source(self) -> str:
        while self._waiting:
            self._label = self._waiting.pop()
            if self._label not in self.trees:
                self.trees[self._label] = self._tree(self._label)
        read = written = 0
        for instruction in self._flow.instructions.values():
            read |= instruction.reads
            written |= instruction.writes
        counters = ["budget", "quantum"] if self._mode.fine else ["budget"]
        lines = ["x = h.x", *(f"x{r} = x[{r}]" for r in registers_in(read | written))]
        lines += [f"{name} = h.{name}" for name in counters]
        if (read | written) >> SP & 1:
            lines += ["k = h.stack_span", "room = -1 if x2 & 7 else k.end - x2"]
        lines += ["try:", *indented(self._body())]
        lines += ["except Exception:", " budget += unwind(h)", " raise", "finally:"]
        lines += [f" x[{r}] = x{r}" for r in registers_in(written)]
        lines += [f" h.{name} = {name}" for name in counters]
        return "\n".join(["def unit(h, L):", *indented(lines), " return pc"])

    def _body(self) -> list[str]:
        loops = nest_loops(self._jumps_back)
        lines: list[str] = []
        open_until: list[int] = []
        for label, tree in sorted(self.trees.items()):
            test = f"if L == {label}:"
            for first, last in loops:
                if first == last == label:
                    test = f"while L == {label}:"
                elif first == label:
                    lines.append(" " * len(open_until) + f"while {first} <= L <= {last}:")
                    open_until.append(last)
            lines += [" " * len(open_until) + line for line in (test, *indented(tree))]
            while open_until and open_until[-1] == label:
                open_until.pop()
        return lines

    def _tree(self, label: int) -> list[str]:
        writer, mode = Writer(), self._mode
        if label in self._flow.loop_heads and mode.hoist:
            body = self._flow.straight_loop(label)
            plan = write_counted_loop(writer, body, len(self.loops), mode) if body else None
            if plan is not None:
                self.loops.append(plan)
        if mode.fine and self._flow.instructions[label].is_shared_access:
            writer.emit(f"if quantum <= 0: pc = pause(h, {label}); L = -1")
            writer = writer.nested("else:")
            writer.emit("quantum -= 1")
        elif mode.fine and self._flow.instructions[label].is_window_write_back:
            writer.emit(f"if h.platform.begin_write_back({label}): pc = pause(h, {label}); L = -1")
            writer = writer.nested("else:")
        self._block(writer, label, 0)
        return writer.lines

    def _block(self, writer: Writer, start: int, nesting: int) -> None:
        block = self._flow.block(start)
        last = block[-1]
        end = last.pc + 4
        writer.emit(f"budget -= {len(block)}")
        if self._mode.counting:
            writer.emit(f"hits[{start}, {end}] += 1")
        for instruction in block:
            self.block_ends[instruction.pc] = end
            self._instruction(writer, instruction, end)
        if last.kind == "branch":
            test = condition(writer, last)
            self._go(writer.nested(f"if {test}:"), last, last.imm, nesting)
            self._go(writer.nested("else:"), last, end, nesting)
        elif last.kind == "jalr":
            self._leave(writer, last, "pc", timed=True)
        elif last.kind == "jal":
            self._go(writer, last, last.imm, nesting)
        elif last.kind != "trap":
            self._go(writer, last, end, nesting)

    def _go(self, writer: Writer, source: Instruction, target: int, nesting: int) -> None:
        # Only jumps back test the budget, so a hart stops at the same place in any unit.
        flow, back = self._flow, target <= source.pc
        if not source.successors or target not in flow.instructions:
            self._leave(writer, source, f"{target}", timed=back)
        elif target in flow.labels or nesting >= _MAX_NESTING:
            writer.settle(flow.live[target])
            if back:
                writer.emit(f"if budget <= 0: pc = pause(h, {target}); L = -1")
            if not back or target != self._label:
                writer.emit(f"{'else: ' if back else ''}L = {target}")
            if target <= self._label:
                self._jumps_back.add((target, self._label))
            self._waiting.append(target)
        else:
            self._block(writer, target, nesting + 1)

    def _leave(self, writer: Writer, source: Instruction, target: str, timed: bool) -> None:
        writer.settle(ALL_REGISTERS)
        result = f"{target} if budget > 0 else pause(h, {target})" if timed else target
        writer.emit(f"h.pc = {source.pc}; pc = {result}; L = -1")

    def _instruction(self, writer: Writer, instruction: Instruction, end: int) -> None:
        pc, kind, _, rd, rs1, rs2, imm, size = instruction
        if kind == "jalr":  # before the link is written, which may be to the same register
            writer.emit(f"pc = {self._address(writer, instruction)} & {MASK - 1}")
        if rd == SP:
            writer.emit("old = x2")
        result = f"x{rd}" if rd else "_"
        hart = f"at(h, budget + {(end - pc) // 4})"
        if kind == "alu":
            write_arithmetic(writer, instruction)
        elif kind in ("load", "store"):
            self._access(writer, instruction, result, hart)
        elif kind in ("jal", "jalr"):
            writer.assign(rd, constant(pc + 4))
        elif kind == "amo":
            address, value = writer.modular(rs1), writer.modular(rs2)
            site = self._site(instruction)
            writer.emit(
                f"{result} = p{site}.atomic({hart}, {address}, {instruction.op!r}, {value}, {imm})"
            )
            writer.holds(rd, Value("", -(1 << 8 * size - 1), (1 << 8 * size - 1) - 1))
        elif kind == "fence":
            writer.emit(f"fence({hart}, {pc}, {imm >> 4}, {imm & 15})")
        elif kind == "csr":
            writer.emit(f"{result} = counter(h, {pc}, {imm}, budget + {(end - pc) // 4})")
            writer.holds(rd, Value("", 0, MASK))
        elif kind == "trap":
            writer.emit(f"refuse(h, {pc}, {instruction.op!r}, {imm})")
        if rd == SP:
            self._check_stack(writer, instruction)

    def _check_stack(self, writer: Writer, instruction: Instruction) -> None:
        # Checking the pointer itself catches a frame of any size. `room` is the stack above it.
        writer.unsigned(SP)
        if self._mode.tracked:
            grown = writer.nested("if x2 < old:")
            grown.emit(f"x2, a = old, x2; h.tracker.grow_stack({instruction.pc}, old, a); x2 = a")
        elif self._mode.counting:
            writer.emit("if x2 < h.lowest_sp: h.lowest_sp = x2")
        writer.emit("room = k.end - x2")
        odd = writer.nested("if room & 7 or room < 0 or x2 < k.start:")
        odd.emit(f"x2, a = old, x2; room = check_stack(h, {instruction.pc}, a); x2 = a")

    def _site(self, instruction: Instruction) -> int:
        self.sites.append((instruction.pc, instruction.size, instruction.op == "signed"))
        return len(self.sites) - 1

    def _address(self, writer: Writer, instruction: Instruction) -> str:
        base = writer.modular(instruction.rs1)
        if base.is_constant:
            return constant(base.low + instruction.imm).text
        return f"{base} + {instruction.imm}" if instruction.imm else base.text

    def _access(self, writer: Writer, instruction: Instruction, result: str, hart: str) -> None:
        """An address that is not yet wrapped misses the site's span, and the slow path wraps it."""
        size, offset, site = instruction.size, instruction.imm, self._site(instruction)
        is_load = instruction.kind == "load"
        letter, value = loaded(instruction) if is_load else stored(writer, instruction)
        address, shift = self._address(writer, instruction), size.bit_length() - 1
        scale = f" >> {shift}" if shift else ""
        if instruction.rs1 == SP and offset >= 0 and offset % size == 0:
            test = f"room >= {offset + size}"
            span, index = "k", f"{letter}[{offset} - room{scale}]"
        else:
            base = writer.modular(instruction.rs1)
            writer.emit(f"a = {base} - s{site}.origin" + (f" + {offset}" if offset else ""))
            test = f"s{site}.low <= a and a < s{site}.high{size}"
            test += f" and not a & {size - 1}" if shift else ""
            span, index = f"s{site}", f"{letter}[a{scale}]"
        element, unwritten = f"{span}.{index}", f"{span}.unwritten.{index}"
        _note_valid_pointer(writer, instruction)
        if is_load:
            slow = f"p{site}.load({hart}, {address})"
            if self._mode.tracked:
                test += f" and not {unwritten}"
                slow = f"p{site}.load({hart}, {address}, {writer.narrow()})"
            writer.emit(f"{result} = {element} if {test} else {slow}")
            writer.holds(instruction.rd, value)
        else:
            mark = f"; {unwritten} = 0" if self._mode.tracked else ""
            writer.emit(f"if {test}: {element} = {value}{mark}")
            writer.emit(f"else: p{site}.store({hart}, {address}, {value})")


def _note_valid_pointer(writer: Writer, access: Instruction) -> None:
    """Narrow a pointer's range after an access, so that a later increment needs no wrapping."""
    base = writer.modular(access.rs1)
    if base.within(0, MASK) and not base.is_constant:
        low, high = LOWEST_ADDRESS - access.imm, HIGHEST_ADDRESS - access.imm
        if base.low < low and high < base.high:
            writer.holds(access.rs1, Value("", low, high))
