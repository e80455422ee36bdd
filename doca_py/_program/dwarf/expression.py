"""Finds a variable's bytes from its DWARF location, a thread's registers and its memory."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import NamedTuple

from doca_py._program.types.ctype import CType

Expression = tuple[tuple[str, int], ...]
"""Operations, by their DW_OP_ names, each with one operand."""
Peek = Callable[[int, int], "int | None"]
"""Reads an unsigned integer of some size at an address, if it can."""

_MASK = (1 << 64) - 1
_BINARY: dict[str, Callable[[int, int], int]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda a, b: a << min(b, 64),
    "shr": operator.rshift,
}


class Global(NamedTuple):
    """`function` is empty at file scope. One that the optimiser has removed has no address."""

    name: str
    function: str
    file: str
    type: CType
    address: int | None


class Local(NamedTuple):
    name: str
    type: CType
    location: Expression
    frame_base: Expression

    def read(self, registers: Mapping[int, int], peek: Peek, size: int) -> bytes | None:
        """Its first `size` bytes, or None if they depend on something that is not known."""
        pieces: list[tuple[Expression, int]] = []
        start = 0
        for index, (operation, operand) in enumerate(self.location):
            if operation == "piece":
                pieces.append((self.location[start:index], operand))
                start = index + 1
        data = b""
        try:
            for steps, length in pieces or [(self.location, size)]:
                number = self._evaluate(steps, registers, peek)
                if steps[-1][0] not in ("reg", "stack_value"):
                    number = _load(peek, number, length)
                elif length > 8:
                    return None
                data += (number % (1 << 8 * length)).to_bytes(length, "little")
        except LookupError:
            return None
        return data[:size] if len(data) >= size else None

    def _evaluate(self, steps: Expression, registers: Mapping[int, int], peek: Peek) -> int:
        """Raises LookupError for a register, an address or an operation that is not known."""
        stack: list[int] = []
        for operation, operand in steps:
            if operation in ("reg", "breg"):
                result = registers[operand]
            elif operation in ("addr", "constu"):
                result = operand
            elif operation == "fbreg":
                result = self._evaluate(self.frame_base, registers, peek) + operand
            elif operation in ("plus_uconst", "stack_value"):
                result = stack.pop() + operand
            elif operation in ("deref", "deref_size"):
                result = _load(peek, stack.pop(), operand or 8)
            elif operation in ("zero_extend", "sign_extend"):
                result = stack.pop() % (1 << operand)
                if operation == "sign_extend" and result >> operand - 1:
                    result -= 1 << operand
            else:
                right, left = stack.pop(), stack.pop()
                result = _BINARY[operation](left, right)
            stack.append(result & _MASK)
        return stack[-1]


def _load(peek: Peek, address: int, size: int) -> int:
    if (number := peek(address, size)) is None:
        raise LookupError(address)
    return number
