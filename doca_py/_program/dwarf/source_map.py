"""From addresses to source lines and call stacks."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from doca_py._program.building.paths import INCLUDE_DIR, is_inside

_RA, _SP = 1, 2
_CALLEE_SAVED = (_SP, 8, 9, *range(18, 28))
_CALL_BYTES = 4
_DEEPEST = 64


class Frame(NamedTuple):
    function: str
    file: str | None
    line: int | None

    def __str__(self) -> str:
        return f"{self.function} at {self.file}:{self.line}" if self.file else self.function


def user_frame(frames: Sequence[Frame]) -> Frame | None:
    """The first frame with a line outside our own headers."""
    return next((f for f in frames if f.file and not is_inside(f.file, INCLUDE_DIR)), None)


class Line(NamedTuple):
    start: int
    end: int
    file: str
    line: int
    column: int
    """0 where the optimiser has merged code."""


class Scope(NamedTuple):
    """Inlined code of one function. `file` and `line` locate the call."""

    start: int
    end: int
    function: str
    file: str | None
    line: int | None


class Function(NamedTuple):
    """`inlined` lists each scope before those inside it."""

    start: int
    end: int
    name: str
    inlined: list[Scope]


class Unwind(NamedTuple):
    """Over these addresses, the frame's base is a register plus an offset."""

    start: int
    end: int
    register: int
    offset: int
    saved: dict[int, int]
    """Where each saved register lies, from the frame's base."""


Span = TypeVar("Span", Line, Function, Unwind)


class SourceMap(NamedTuple):
    """Each list is sorted by address."""

    lines: list[Line]
    functions: list[Function]
    unwinding: list[Unwind]

    def locate(self, pc: int) -> list[Frame]:
        function, row = span_at(self.functions, pc), span_at(self.lines, pc)
        if function is None:
            return []
        place: tuple[str | None, int | None] = (row.file, row.line) if row else (None, None)
        frames = []
        for scope in reversed(function.inlined):
            if scope.start <= pc < scope.end:
                frames.append(Frame(scope.function, *place))
                place = (scope.file, scope.line) if scope.line else (None, None)
        return [*frames, Frame(function.name, *place)]

    def unwind(
        self, pc: int, registers: Sequence[int], read_u64: Callable[[int], int | None]
    ) -> list[tuple[int, dict[int, int]]]:
        """`pc`, then the address of each call that led to it, with the registers known there."""
        values = dict(enumerate(registers))
        frames = [(pc, dict(values))]
        while len(frames) < _DEEPEST:
            innermost = len(frames) == 1
            rule = span_at(self.unwinding, frames[-1][0])
            # Only the innermost frame can be a stub or a leaf, whose return address is still in ra.
            if not innermost and (rule is None or _RA not in rule.saved):
                break
            if rule and not _leave_frame(rule, values, read_u64):
                break
            call = values[_RA] - _CALL_BYTES
            if span_at(self.functions, call) is None:
                break
            frames.append((call, {register: values[register] for register in _CALLEE_SAVED}))
        return frames


def _leave_frame(
    rule: Unwind, values: dict[int, int], read_u64: Callable[[int], int | None]
) -> bool:
    base = values[rule.register] + rule.offset
    for register, offset in rule.saved.items():
        try:
            saved = read_u64(base + offset)
        except Exception:  # A corrupt stack must not hide the fault that is being reported.
            saved = None
        if saved is None:
            return False
        values[register] = saved
    values[_SP] = base
    return True


def span_at(spans: Sequence[Span], pc: int) -> Span | None:
    index = bisect_right(spans, pc, key=lambda span: span.start) - 1
    return spans[index] if index >= 0 and pc < spans[index].end else None
