"""What compiled code can reach in one address space, and the way into that code and back."""

from __future__ import annotations

import struct
from array import array
from bisect import bisect_left, bisect_right
from typing import Any

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.jit.functions import Function, Functions
from doca_py._fake.cpu.jit.library import Library, ffi
from doca_py._fake.cpu.jit.runtime import CHANGED, SITE_WORDS, SPAN_WORDS, STATE
from doca_py._fake.cpu.memory.region import UNSIGNED_FORMATS, Span
from doca_py._fake.cpu.memory.space import AddressSpace
from doca_py._fake.cpu.platform import Loan

_TEXT_HEADER = 2  # words
_PAGE = 4096
_MOST_LOANS = 16


class Machine:
    """It holds on to every buffer whose address the C knows, so none can go away under it."""

    def __init__(self, functions: Functions, space: AddressSpace) -> None:
        self._ffi = ffi()
        self._space = space
        self._state = bytearray(STATE.size)
        self._state_pointer = self._ffi.from_buffer(self._state)
        self._start, count = functions.start, (functions.end - functions.start) // 4
        self._text = self._ffi.new("uint64_t[]", _TEXT_HEADER + count)
        self._text[0:_TEXT_HEADER] = self._start, count
        self._text_address = self._address(self._text)
        self._linked: dict[Function, array[int]] = {}
        self._run: Any = None
        self._stacks: dict[Hart, tuple[Any, tuple[int, int, int]]] = {}
        self._spans = array("Q")
        self._starts: list[int] = []
        self._buffers: list[Any] = []
        self._outside: dict[Hart, list[int]] = {}
        self.entries: set[int] = set()
        self.loans = 0
        """How many pages the last run borrowed."""

    def link(self, function: Function, library: Library) -> None:
        """Let compiled code go to this function without Python."""
        if function in self._linked:
            return
        record = array("Q", [library.address] + [0] * (SITE_WORDS * library.sites))
        self._linked[function], self._run = record, library.handle.run
        for pc in library.entries:
            self._text[_TEXT_HEADER + (pc - self._start) // 4] = record.buffer_info()[0]
        self.entries |= library.entries

    def run(self, hart: Hart, pc: int, length: int = 0, horizon: int = 0) -> tuple[int, int]:
        """Run from one of the `entries`. Returns why it stopped, and the next pc.

        A spent budget is renewed to `length` while fewer than `horizon` instructions have retired.
        """
        stack = (self._stacks.get(hart) or self._add_stack(hart))[1]
        loans = self._borrow(hart) if self._outside.get(hart) else {}
        table = array("Q")
        for loan in loans.values():
            table.extend(self._describe(loan))
        counts = hart.budget, hart.quantum, hart.deadline, 0, 0, length, horizon
        spans, buffers = self._spans, self._buffers
        memory = spans.buffer_info()[0], len(buffers), table.buffer_info()[0], len(loans)
        rest = pc, 0, *counts, *stack, *memory, self._text_address
        try:
            STATE.pack_into(self._state, 0, *hart.x, *rest)
        except struct.error:  # Python does not wrap a register whose value is dead
            STATE.pack_into(self._state, 0, *(value & MASK for value in hart.x), *rest)
        why = self._run(self._state_pointer)
        if spans is not self._spans:  # a signal handler has just freed memory
            self._forget_sites()
        changed = CHANGED.unpack_from(self._state)
        hart.x[:] = changed[:32]
        pc, source, hart.budget, hart.quantum, hart.deadline, used, last_store = changed[32:]
        if source:
            hart.pc = source
        for index, (address, loan) in enumerate(loans.items()):
            if used >> index & 1:
                loan.settle(last_store)
                self._outside[hart].append(address)
        self.loans = len(loans)
        return why, pc

    def missed(self, hart: Hart, address: int) -> None:
        """Prepare for the hart's next accesses near an address that compiled code could not use."""
        if self._space.find(address) is None:
            self._outside.setdefault(hart, []).append(address)
        self.allow(address)

    def allow(self, address: int) -> None:
        """Let compiled code use the memory around an address, unless a check must see that."""
        region = self._space.find(address)
        if region is None or region.freed or region.shadows:
            return
        span = region.span(address, 1)
        span.on_close = self._forget_spans
        buffer, offset = self._buffer(span)
        # A span grows as its region is touched, and may have swallowed others.
        first, stop = (
            bisect_left(self._starts, span.start),
            bisect_right(self._starts, span.end - 1),
        )
        row = array("Q", (span.start, span.end, offset, region.writable))
        self._spans[first * SPAN_WORDS : stop * SPAN_WORDS] = row
        self._starts[first:stop], self._buffers[first:stop] = [span.start], [buffer]

    def _borrow(self, hart: Hart) -> dict[int, Loan]:
        """The pages of a window that the hart has just used or asked for, by an address in each."""
        loans: dict[int, Loan] = {}
        for address in {a // _PAGE: a for a in self._outside[hart][-_MOST_LOANS:]}.values():
            if loan := hart.platform.lend(address):
                loans[address] = loan
        self._outside[hart].clear()
        return loans

    def _describe(self, loan: Loan) -> tuple[int, ...]:
        """As `struct loan`."""
        buffers = loan.data, loan.host, loan.stored, loan.before, loan.lines
        pointers = (self._address(self._ffi.from_buffer(each)) if each else 0 for each in buffers)
        return loan.start, len(loan.data), *pointers

    def _forget_spans(self) -> None:
        if self._starts:
            self._spans, self._starts, self._buffers = array("Q"), [], []
            self._forget_sites()

    def _forget_sites(self) -> None:
        for record in self._linked.values():
            record[1:] = array("Q", bytes(8 * (len(record) - 1)))

    def _add_stack(self, hart: Hart) -> tuple[Any, tuple[int, int, int]]:
        buffer, offset = self._buffer(hart.stack_span)
        self._stacks[hart] = buffer, (hart.stack.base, hart.stack.end, offset)
        return self._stacks[hart]

    def _buffer(self, span: Span) -> tuple[Any, int]:
        """The span's memory, and what turns a device address into the host's, modulo 2**64."""
        view = getattr(span, UNSIGNED_FORMATS[1])
        return view, self._address(self._ffi.from_buffer(view)) - span.origin & MASK

    def _address(self, pointer: Any) -> int:
        return int(self._ffi.cast("uintptr_t", pointer))
