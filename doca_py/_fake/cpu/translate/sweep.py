"""The run-time half of a counted loop: how many iterations cannot fault, and their memory."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa.abi import MASK, int64
from doca_py._fake.cpu.isa.decode import IMMEDIATE, Instruction, signed
from doca_py._fake.cpu.memory.region import Region

Line = tuple[int, int]  # a value in the first iteration, and its step, modulo 2**64
Plan = tuple[int, list[int], list[Any], list[Iterable[int]]]

_EXTENSIONS = {"sext.b": (8, True), "sext.h": (16, True), "zext.h": (16, False)}
LINEAR = frozenset(
    ["add", "sub", "mul", "sll", "srl", "sra", "and", "addw", "subw", "mulw", "sllw", *_EXTENSIONS]
)

_WORTHWHILE = 24  # iterations: a plan for fewer costs more than it saves
_RETRY_AFTER = 200


class _Unsuitable(Exception):
    pass


class _Stream(NamedTuple):
    """One instruction's accesses over all the iterations."""

    instruction: Instruction
    region: Region
    first: int
    stride: int
    addresses: range  # ascending


class Loop:
    """One counted loop in one address space. A plan is tried whenever `retry_in` is negative."""

    __slots__ = ("_count", "_formats", "_inputs", "_stepped", "_steps", "retry_in")

    def __init__(
        self,
        steps: Iterable[tuple[tuple[Any, ...], bool]],
        inputs: tuple[int, ...],
        stepped: tuple[int, ...],
        formats: dict[int, tuple[str, bool]],
    ) -> None:
        self._steps = [(Instruction(*fields), controls) for fields, controls in steps]
        self._inputs = inputs
        self._stepped = stepped
        self._formats = formats
        self._count = 0
        self.retry_in = 0

    def plan(self, hart: Hart, limit: int, values: tuple[int, ...]) -> Plan | None:
        """The iteration count, the stepped registers after it, the views, and what to iterate."""
        if limit < _WORTHWHILE:
            self.retry_in = _WORTHWHILE
            return None
        try:
            self._count = limit
            return self._plan(hart, dict(zip(self._inputs, values, strict=True)))
        except _Unsuitable:
            self.retry_in = _RETRY_AFTER
            return None

    def _plan(self, hart: Hart, start: dict[int, int]) -> Plan:
        # The first pass guesses each register's step, and the second checks the guess.
        lines = {register: (value, 0) for register, value in start.items()}
        after, _ = self._follow(hart, lines)
        for register in self._stepped:
            lines[register] = (start[register], after[register][0] - start[register] & MASK)
        after, addresses = self._follow(hart, lines)
        if any(after[register][1] != lines[register][1] for register in self._stepped):
            raise _Unsuitable
        if any(instruction.kind == "branch" for instruction, _ in self._steps[:-1]):
            self._count -= 1  # a whole iteration must follow, to set the registers left out here
        self._limit_branch(self._steps[-1][0], after, taken=True)
        streams = self._streams(hart, addresses)
        self._report_to_shadows(hart, streams)
        ends = [lines[r][0] + self._count * lines[r][1] & MASK for r in self._stepped]
        return self._count, ends, *self._columns(streams)

    def _follow(self, hart: Hart, top: dict[int, Line]) -> tuple[dict[int, Line], list[Line]]:
        """The registers at the bottom of the loop, and the address of each access."""
        lines = {0: (0, 0), **top}
        addresses = []
        for instruction, controls in self._steps[:-1]:
            if instruction.kind == "branch":
                self._limit_branch(instruction, lines, taken=False)
                continue
            a = lines[instruction.rs1]
            if instruction.kind == "alu":
                b = (instruction.imm, 0) if instruction.rs2 == IMMEDIATE else lines[instruction.rs2]
                first, step = self._apply(instruction.op, a, b)
                lines[instruction.rd] = (first & MASK, step & MASK)
                continue
            address = a[0] + instruction.imm & MASK
            addresses.append((address, int64(a[1])))
            if controls:  # a bound or a pointer that is loaded anew in every iteration
                value = hart.space.peek(address, instruction.size)
                if value is None or a[1]:
                    raise _Unsuitable
                if instruction.op == "signed":
                    value = signed(value, 8 * instruction.size) & MASK
                lines[instruction.rd] = (value, 0)
        return lines, addresses

    def _apply(self, op: str, a: Line, b: Line) -> Line:
        if op[-1] == "w":
            b = (b[0] & 31, b[1]) if op == "sllw" else b
            return self._unwrapped(self._apply(op[:-1], a, b), 32, True)
        if op == "add":
            return a[0] + b[0], a[1] + b[1]
        if op == "sub":
            return a[0] - b[0], a[1] - b[1]
        if op in _EXTENSIONS:
            return self._unwrapped(a, *_EXTENSIONS[op])
        if b[1] and op in ("mul", "and"):
            a, b = b, a
        if b[1]:
            raise _Unsuitable
        if op in ("mul", "sll"):
            factor = b[0] if op == "mul" else 1 << (b[0] & 63)
            return a[0] * factor, a[1] * factor
        if op == "and":
            return self._masked(a, b[0] & MASK)
        first, step = self._unwrapped(a, 64, op == "sra")
        shift = b[0] & 63
        if step % (1 << shift):  # the result holds for as long as the high bits do
            self._stay_within(first, step, first >> shift << shift, first | (1 << shift) - 1)
            step = 0
        return first >> shift, step >> shift

    def _masked(self, line: Line, mask: int) -> Line:
        if not line[1] or not mask:
            return line[0] & mask, 0
        if mask & mask + 1:
            raise _Unsuitable
        return self._unwrapped(line, mask.bit_length(), False)

    def _unwrapped(self, line: Line, bits: int, is_signed: bool) -> Line:
        """The low `bits` of a line. The count is cut to the iterations before they wrap."""
        low = -(1 << bits - 1) if is_signed else 0
        first, step = (line[0] - low) % (1 << bits) + low, signed(line[1], bits)
        self._stay_within(first, step, low, low + (1 << bits) - 1)
        return first, step

    def _stay_within(self, first: int, step: int, low: int, high: int) -> None:
        if not low <= first <= high:
            raise _Unsuitable
        if step:
            self._count = min(self._count, ((high if step > 0 else low) - first) // step + 1)
        if self._count < _WORTHWHILE:
            raise _Unsuitable

    def _limit_branch(self, branch: Instruction, lines: dict[int, Line], *, taken: bool) -> None:
        """Cut the count to the iterations in which a branch goes this way."""
        a, b, far = lines[branch.rs1], lines[branch.rs2], 2 << 64
        if branch.op in ("eq", "ne"):
            gap, step = self._unwrapped((a[0] - b[0], a[1] - b[1]), 64, True)
            bounds = (0, 0) if (branch.op == "eq") == taken else (-far, -1) if gap < 0 else (1, far)
        else:
            a, b = (self._unwrapped(line, 64, branch.op[-1] != "u") for line in (a, b))
            gap, step = a[0] - b[0], a[1] - b[1]
            bounds = (-far, -1) if (branch.op[:2] == "lt") == taken else (0, far)
        self._stay_within(gap, step, *bounds)

    def _streams(self, hart: Hart, addresses: list[Line]) -> list[_Stream]:
        accesses = [step for step in self._steps if step[0].kind in ("load", "store")]
        located = []
        for (instruction, _), (first, stride) in zip(accesses, addresses, strict=True):
            region = hart.space.find(first) or hart.platform.region_outside(first)
            if region is None or region.freed or (first | stride) % instruction.size:
                raise _Unsuitable
            if instruction.kind == "store" and not region.writable:
                raise _Unsuitable
            self._stay_within(first, stride, region.base, region.end - instruction.size)
            located.append((instruction, region, first, stride))
        streams = []
        for instruction, region, first, stride in located:
            low, high = sorted((first, first + (self._count - 1) * stride))
            touched = range(low, high + 1, abs(stride) or instruction.size)
            streams.append(_Stream(instruction, region, first, stride, touched))
        stores = [stream for stream in streams if stream.instruction.kind == "store"]
        for (_, controls), fixed in zip(accesses, streams, strict=True):
            if controls and any(_overlap(fixed, store) for store in stores):
                raise _Unsuitable
        return streams

    def _report_to_shadows(self, hart: Hart, streams: list[_Stream]) -> None:
        reports = [
            (shadow, (hart.actor, i.pc, addresses, i.size, i.kind == "store"))
            for i, region, _, _, addresses in streams
            for shadow in region.shadows
        ]
        if not all(shadow.can_sweep(*arguments) for shadow, arguments in reports):
            raise _Unsuitable
        for shadow, arguments in reports:
            shadow.sweep(*arguments)

    def _columns(self, streams: list[_Stream]) -> tuple[list[Any], list[Iterable[int]]]:
        views: list[Any] = []
        columns: list[Iterable[int]] = []
        for instruction, region, _, stride, addresses in streams:
            if instruction.pc not in self._formats:
                continue
            letter, indexed = self._formats[instruction.pc]
            memory: Any = region.view(addresses[0], addresses[-1] - addresses[0] + instruction.size)
            view = memory.cast(letter)
            step = stride // instruction.size
            indices = range(len(view))[::step] if step else repeat(0, self._count)
            if indexed:
                views.append(view)
                columns.append(indices)
            else:
                columns.append(view[::step] if step else map(view.__getitem__, indices))
        return views, columns


def _overlap(a: _Stream, b: _Stream) -> bool:
    return (
        a.addresses[0] < b.addresses[-1] + b.instruction.size
        and b.addresses[0] < a.addresses[-1] + a.instruction.size
    )
