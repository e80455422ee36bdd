"""Holds an instrumented build to the stack that its plain build would need.

The sanitizer's checks make frames larger. So the hart gets a much larger stack, and each frame
counts against the card's limit at the size that it has without the checks.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from doca_py._errors import BuildError
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa.abi import MASK, SP
from doca_py._fake.cpu.isa.decode import IMMEDIATE
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.cpu.translate.arithmetic import evaluate
from doca_py._fake.cpu.translate.code import code_of
from doca_py._program.rv64.image import Image

SPARE_BYTES = 1 << 19

_SMALL_FRAME = 256


class _Frame(NamedTuple):
    """The part of a function's frame whose size is fixed. The instruction at `pc` begins it."""

    function: str
    pc: int
    size: int
    is_conditional: bool
    inlined: frozenset[str]


class StackUse:
    """One hart's. Where coverage is counted, it also keeps the hart's `lowest_sp`."""

    def __init__(self, hart: Hart, image: Image, limit: int) -> None:
        self._hart = hart
        self._image = image
        self._limit = limit
        self._steps: list[tuple[int, int]] = []  # each live lowering: the new pointer, and its pc

    def grow(self, pc: int, old: int, new: int) -> None:
        """Raises Trap if the stack overflows."""
        steps, stack = self._steps, self._hart.stack
        while steps and steps[-1][0] < old:
            steps.pop()
        steps.append((new, pc))
        needed = stack.end - new
        may_be_peak = self._hart.processor.hits is not None and new < self._hart.lowest_sp
        if needed <= self._limit and not may_be_peak:
            return
        if new >= stack.base:
            added, avoidable = self._added_by_checks()
            self._hart.lowest_sp = min(self._hart.lowest_sp, new + added)
            if needed > self._limit:
                needed -= added + avoidable
        if needed > self._limit:
            self._hart.pc = pc
            card_stack = Region(stack.end - self._limit, self._limit, "stack", self._hart)
            raise Trap("stack-overflow", stack.end - needed, 0, "store", card_stack)

    def _added_by_checks(self) -> tuple[int, int]:
        """The bytes that the checks add, and those that the plain build may not need either."""
        checked, plain = _frames_of_both(self._image)
        added, caller, innermost = 0, None, None
        for _, pc in self._steps:
            if (frame := checked.get(pc)) is None:
                continue
            added += frame.size
            innermost = None
            if frame.function in plain and not (caller and frame.function in caller.inlined):
                caller = innermost = plain[frame.function]
                added -= caller.size
        # The plain function may return early, before it makes its frame.
        if innermost and innermost.is_conditional:
            return added, min(innermost.size, _SMALL_FRAME)
        return added, 0


@lru_cache(maxsize=8)
def _frames_of_both(image: Image) -> tuple[dict[int, _Frame], dict[str, _Frame]]:
    """An image's frames by address, and its plain build's by name. This may start a build."""
    if image.build_plain is None:
        return {}, {}
    try:
        plain = image.build_plain()
    except (BuildError, OSError):  # the sources have changed or gone
        return {}, {}
    # Of two static functions with one name, the smaller is taken.
    by_size = sorted(_frames(plain), key=lambda frame: -frame.size)
    return {f.pc: f for f in _frames(image)}, {f.function: f for f in by_size}


def _frames(image: Image) -> list[_Frame]:
    code, frames = code_of(image), []
    for name, start, length, kind in image.symbols:
        if kind != "function":
            continue
        known, first, size, is_conditional = {0: 0}, 0, 0, False
        for instruction in code.fetch_all(range(start, start + length, 4)):
            pc, kind_of_instruction, _, rd, rs1, rs2, _, _ = instruction
            is_conditional |= kind_of_instruction == "branch" and not first
            b = 0 if rs2 == IMMEDIATE else known.get(rs2)
            a = 0 if rd == rs1 == SP else known.get(rs1)
            if kind_of_instruction != "alu" or a is None or b is None:
                known.pop(rd or -1, None)
            elif rd != SP:
                known[rd] = evaluate(instruction, a, b) if rd else 0
            elif (change := evaluate(instruction, a, b)) >> 63:
                first, size = first or pc, size + (-change & MASK)
        frames.append(_Frame(name, first, size, is_conditional, image.inlined_into(start)))
    return frames
