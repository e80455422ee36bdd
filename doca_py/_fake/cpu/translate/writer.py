"""Python source for a stretch of code, and what is known there about each register.

Only numbers and our own fixed words are ever written, so no text from a kernel can become source.

A register lives in a local, as any integer that equals it modulo 2**64. The writer knows the
integer's range, and wraps it only where an instruction or a jump depends on that.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from doca_py._fake.cpu.isa.abi import MASK, int32, int64

WORD = 0xFFFF_FFFF
MAX32 = (1 << 31) - 1
MAX64 = (1 << 63) - 1

_WIDEST = 1 << 140  # beyond this a wrap costs less than the long arithmetic


class Value(NamedTuple):
    """An expression and its range. If `narrow`, it stands for its low half, sign-extended."""

    text: str
    low: int
    high: int
    narrow: bool = False

    def __str__(self) -> str:
        return self.text

    def within(self, low: int, high: int) -> bool:
        return not self.narrow and low <= self.low and self.high <= high

    @property
    def is_constant(self) -> bool:
        return self.low == self.high


def constant(number: int) -> Value:
    return Value(f"({number:d})" if number < 0 else f"{number:d}", number, number)


def registers_in(bits: int) -> Iterator[int]:
    return (register for register in range(1, 32) if bits >> register & 1)


def indented(lines: list[str]) -> list[str]:
    return [" " + line for line in lines]


_AT_A_LABEL = [constant(0), *(Value(f"x{register}", 0, MASK) for register in range(1, 32))]


class Writer:
    """At first, as at every label, all that is known of a register is that it is unsigned."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.depth = 0
        self._values = list(_AT_A_LABEL)

    def emit(self, line: str) -> None:
        self.lines.append(" " * self.depth + line)

    def nested(self, header: str) -> Writer:
        """A writer for the body of an `if` or `else`. What it learns stays inside."""
        self.emit(header)
        inner = Writer()
        inner.lines, inner.depth, inner._values = self.lines, self.depth + 1, list(self._values)
        return inner

    def assign(self, register: int, value: Value) -> None:
        if not register:
            return
        if value.is_constant:
            value = constant(int32(value.low) if value.narrow else value.low)
        elif value.narrow and value.low + 1 >= -MAX32 and value.high <= MAX32:
            value = value._replace(narrow=False)
        if max(-value.low, value.high) > _WIDEST:
            mask = WORD if value.narrow else MASK
            wrapped = Value(f"({value}) & {mask}", 0, mask, value.narrow)
            value = constant(value.low & mask) if value.is_constant else wrapped
        if value.text != f"x{register}":
            self.emit(f"x{register} = {value}")
        self.holds(register, value)

    def holds(self, register: int, value: Value) -> Value:
        """Note the range of what the register was just given."""
        if not value.is_constant:
            value = value._replace(text=f"x{register}")
        if register:
            self._values[register] = value
        return value

    def word(self, register: int) -> Value:
        """The register, right in its low 32 bits at least."""
        return self._values[register]

    def modular(self, register: int) -> Value:
        """The register, right modulo 2**64."""
        value = self._values[register]
        if not value.narrow:
            return value
        self.emit(f"if not {~MAX32} <= {value} <= {MAX32}: {value} = {_extended(value)}")
        return self.holds(register, Value("", ~MAX32, MAX32))

    def unsigned(self, register: int) -> Value:
        value = self._values[register]
        if value.within(0, MASK):
            return value
        if value.is_constant:
            self.assign(register, constant(value.low & MASK))
            return self._values[register]
        if value.narrow:
            self.emit(f"if not 0 <= {value} <= {MAX32}: {value} = {_extended(value)} & {MASK}")
        elif value.within(~MASK, MASK):
            self.emit(f"if {value} < 0: {value} &= {MASK}")
        elif value.within(0, 2 * MASK):
            self.emit(f"if {value} > {MASK}: {value} &= {MASK}")
        else:
            self.emit(f"{value} &= {MASK}")
        return self.holds(register, Value("", 0, MASK))

    def signed(self, register: int) -> Value:
        value = self.modular(register)
        if value.within(~MAX64, MAX64):
            return value
        if value.is_constant:
            return constant(int64(value.low))
        if not value.within(~MAX64, MASK):
            self.unsigned(register)
        self.emit(f"if {value} > {MAX64}: {value} -= {MASK + 1}")
        return self.holds(register, Value("", ~MAX64, MAX64))

    def narrow(self) -> int:
        """The registers that are right only in their low half, a bit each."""
        return sum(value.narrow << register for register, value in enumerate(self._values))

    def settle(self, live: int) -> None:
        """Make the `live` registers unsigned, as they must be at a label and outside the unit."""
        for register, value in enumerate(self._values):
            if value is not _AT_A_LABEL[register] and live >> register & 1:
                self.unsigned(register)


def _extended(value: Value) -> str:
    return f"({value} + {MAX32 + 1} & {WORD}) - {MAX32 + 1}"
