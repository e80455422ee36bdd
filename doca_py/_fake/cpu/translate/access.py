"""What translated code calls when an instruction needs more than arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

from doca_py._fake.cpu.hart import Hart, Hits
from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.isa.decode import describe_unsupported, signed
from doca_py._fake.cpu.memory.region import UNSIGNED_FORMATS, Region, Span
from doca_py._fake.cpu.memory.trap import Kind, Trap, UnwrittenLoad, Use
from doca_py._fake.cpu.platform import FENCE_I, FENCE_O, FENCE_R, FENCE_W, PREEMPTED

_NOWHERE = Span()

# The operands are sign-extended, which keeps their unsigned order too.
_AMOS: dict[str, Callable[[int, int], int]] = {
    "add": int.__add__,
    "swap": lambda _, value: value,
    "xor": int.__xor__,
    "or": int.__or__,
    "and": int.__and__,
    "min": min,
    "max": max,
    "minu": lambda old, value: min(old & MASK, value & MASK),
    "maxu": lambda old, value: max(old & MASK, value & MASK),
}


def amo_result(op: str, old: int, value: int, bits: int) -> int:
    """What an atomic operation leaves in memory."""
    return _AMOS[op](signed(old, bits), signed(value, bits)) % (1 << bits)


class AccessSite:
    """The slow path of one load, store or AMO.

    It leaves the span that it found in the global `name`, for the fast path to try next time. A
    region with shadows is never left there, so the checks see every access to it.
    """

    __slots__ = ("_letter", "_name", "_names", "_pc", "_signed", "_size", "_span", "_watched")

    def __init__(
        self, names: dict[str, Any], name: str, pc: int, size: int, is_signed: bool
    ) -> None:
        self._names = names
        self._name = name
        self._pc = pc
        self._size = size
        self._signed = is_signed
        self._letter = UNSIGNED_FORMATS[size].lower() if is_signed else UNSIGNED_FORMATS[size]
        self._span = names[name] = _NOWHERE
        self._watched: Region | None = None

    def load(self, hart: Hart, address: int, narrow: int = 0) -> int:
        address &= MASK
        size = self._size
        hart.pc, span = self._pc, self._span
        if not address % size and span.start <= address <= span.end - size:
            region = self._watched  # under the checks, every load of the heap comes this way
        elif address % size and self._allows_misaligned(hart, address):
            return int.from_bytes(hart.read(address, size), "little", signed=self._signed)
        else:
            region = self._resolve(hart, address, "load")
        if region is None:
            data = hart.read_outside(address, size)
            return int.from_bytes(data, "little", signed=self._signed)
        try:
            for shadow in region.shadows:
                shadow.load(hart.actor, self._pc, address, size)
        except UnwrittenLoad as load:
            load.narrow = narrow
            raise
        value: int = getattr(self._span, self._letter)[(address - self._span.origin) // size]
        return value

    def store(self, hart: Hart, address: int, value: int) -> None:
        address &= MASK
        size = self._size
        value &= (1 << 8 * size) - 1
        if address % size and self._allows_misaligned(hart, address):
            hart.store(address, size, value)
            return
        region = self._resolve(hart, address, "store")
        if region is None:
            hart.write_outside(address, value.to_bytes(size, "little"))
            return
        for shadow in region.shadows:
            shadow.store(hart.actor, self._pc, address, size)
        getattr(self._span, self._letter)[(address - self._span.origin) // size] = value

    def atomic(self, hart: Hart, address: int, op: str, value: int, ordering: int) -> int:
        address &= MASK
        size, bits = self._size, 8 * self._size
        region = self._resolve(hart, address, "atomic")
        if region is None:
            old = signed(hart.load(address, size), bits)
            hart.store(address, size, amo_result(op, old, value, bits))
            return old
        for shadow in region.shadows:
            shadow.atomic(hart.actor, self._pc, address, size, ordering)
        view, index = getattr(self._span, self._letter), (address - self._span.origin) // size
        old = view[index]
        view[index] = new = amo_result(op, old, value, bits)
        hart.platform.made_atomic(address, op, old, new)
        return signed(old, bits)

    def _allows_misaligned(self, hart: Hart, address: int) -> bool:
        hart.pc = self._pc
        return hart.platform.allows_misaligned(address, self._size)

    def _resolve(self, hart: Hart, address: int, use: Use) -> Region | None:
        """The region, with `_span` around the address, or None if the address is in no region."""
        hart.pc = self._pc
        size, span = self._size, self._span
        if not address % size and span.start <= address <= span.end - size:
            return self._watched
        region = hart.space.find(address)
        if region is not None:
            hart.space.locate(address, size, use)
        if address % size:
            if region is None and not address >> 63 and hart.space.nearest(address):
                raise hart.space.explain(address, size, use)
            if region is not None or address >> 63:
                raise Trap("misaligned", address, size, use, region)
        if region is not None:
            self._watched, self._span = region, region.span(address, size)
            self._names[self._name] = _NOWHERE if region.is_watched else self._span
        return region


def at(hart: Hart, budget: int) -> Hart:
    """Store the unit's instruction count in the hart, so that an access sees the exact time."""
    hart.budget = budget
    return hart


def pause(hart: Hart, pc: int) -> int:
    hart.stop = PREEMPTED
    hart.next_pc = pc
    return -1


def fence(hart: Hart, pc: int, predecessors: int, successors: int) -> None:
    hart.pc = pc
    reads, writes = FENCE_R | FENCE_I, FENCE_W | FENCE_O
    is_acquire = not predecessors & writes and successors & reads
    hart.actor.fence(
        publishes=bool(predecessors and successors & writes and not is_acquire),
        receives=bool(predecessors & reads and successors),
        covers_heap=bool(predecessors & FENCE_W),
    )
    hart.platform.fence(predecessors, successors)


def counter(hart: Hart, pc: int, csr: int, budget: int) -> int:
    hart.pc, hart.budget = pc, budget
    start, rate, divisor = hart.counter(csr)
    return (start + rate * hart.retired) // divisor & MASK


def refuse(hart: Hart, pc: int, kind: str, word: int) -> None:
    hart.pc = pc
    detail = describe_unsupported(word) if kind == "unsupported-instruction" else ""
    raise Trap(cast("Kind", kind), pc, 4, "execute", detail=detail)


def check_stack(hart: Hart, pc: int, pointer: int) -> int:
    """For a stack pointer that failed the quick test. Returns the unit's new `room`."""
    if not hart.stack.base <= pointer <= hart.stack.end:
        hart.pc = pc
        raise Trap("stack-overflow", pointer & MASK, 0, "store", hart.stack)
    hart.stack.view(pointer, hart.stack.end - pointer)  # a large stack gets its junk as it grows
    return -1  # it is unaligned or beyond the span, so the frame's accesses take the slow path


def _quotient(a: int, b: int) -> int:
    if not b:
        return -1
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _or_combine(a: int) -> int:
    return int.from_bytes(bytes(255 if byte else 0 for byte in a.to_bytes(8, "big")), "big")


HELPERS: dict[str, Any] = {
    "__builtins__": {"Exception": Exception, "int": int, "min": min, "range": range, "zip": zip},
    "at": at,
    "counter": counter,
    "fence": fence,
    "check_stack": check_stack,
    "or_combine": _or_combine,
    "pause": pause,
    "quotient": _quotient,
    "refuse": refuse,
}


def unit_globals(hits: Hits | None, block_ends: dict[int, int]) -> dict[str, Any]:
    """The names that a unit's code uses, apart from its sites and loops."""

    def unwind(hart: Hart) -> int:
        """Uncount the part of a block that a fault kept from running. Returns its length."""
        end = block_ends.get(hart.pc, hart.pc)
        if hits is not None and end > hart.pc + 4:
            hits[hart.pc + 4, end] -= 1
        return (end - hart.pc) // 4

    return {**HELPERS, "hits": hits, "unwind": unwind}
