"""Finds the code that the compiler emitted after library calls that never return."""

from __future__ import annotations

from collections.abc import Callable

from doca_py._fake.cpu.isa.abi import MASK, RA
from doca_py._fake.cpu.isa.decode import IMMEDIATE, Instruction
from doca_py._fake.cpu.translate.code import Code


def unreachable(code: Code, never_returns: Callable[[str], bool]) -> set[int]:
    """The addresses of such instructions. `never_returns` is asked about imported functions.

    A function of the program's own never returns if none of its returns can be reached.
    """
    analysis = _Analysis(code, never_returns)
    for start in analysis.functions:
        analysis.returns(start)
    return analysis.unreachable


def _is_jump(instruction: Instruction) -> bool:
    return instruction.kind in ("jal", "jalr") and not instruction.rd


class _Analysis:
    def __init__(self, code: Code, never_returns: Callable[[str], bool]) -> None:
        self._code = code
        self._returns = {pc: not never_returns(name) for pc, name in code.imports.items()}
        self.functions = {body.start: body for body in code.functions}
        self.unreachable: set[int] = set()

    def returns(self, start: int | None) -> bool:
        """True in doubt, as for a call through a pointer."""
        if start is None:
            return True
        if start not in self._returns:
            self._returns[start] = True  # for a recursive call
            if start in self.functions:
                self._returns[start] = self._walk(self.functions[start])
        return self._returns[start]

    def _walk(self, function: range) -> bool:
        instructions = {pc: found for pc in function if (found := self._code.fetch(pc))}
        waiting, returns = [function.start], False
        unseen = dict(instructions)
        while waiting:
            instruction = unseen.pop(waiting.pop(), None)
            if instruction is None:
                continue
            if instruction.kind not in ("jal", "jalr"):
                waiting += instruction.successors
                continue
            target = self._target(instruction)
            if instruction.rd:
                waiting += [instruction.pc + 4] if self.returns(target) else []
            elif target in instructions:
                waiting.append(target)
            else:
                returns |= self.returns(target)
                if target is None and instruction.rs1 != RA:  # a switch's jump table
                    waiting += [pc + 4 for pc, i in instructions.items() if _is_jump(i)]
        self.unreachable.update(unseen)
        return returns

    def _target(self, jump: Instruction) -> int | None:
        if jump.kind == "jal":
            return jump.imm
        upper = self._code.fetch(jump.pc - 4)  # a far call begins with an `auipc`
        if upper and (upper.op, upper.rd, upper.rs1, upper.rs2) == ("add", jump.rs1, 0, IMMEDIATE):
            return upper.imm + jump.imm & MASK
        return None
