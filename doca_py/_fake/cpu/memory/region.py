"""One allocation, stack or segment, and the bytes behind it."""

from __future__ import annotations

import mmap
from collections.abc import Callable
from typing import Any, Literal

from doca_py._fake.cpu.memory.order import Actor

RegionKind = Literal["heap", "stack", "data", "constants", "code", "host"]

_CHUNK = 1 << 16
_SMALL = 4 * _CHUNK
# No byte is zero, and as a pointer it is neither device memory nor a window.
_JUNK = (0x5AD1_E7B3_6BC9_A5F7).to_bytes(8, "little")
_FORMATS = "bBhHiIqQ"
_HIGHS = ("high1", "high2", "high4", "high8")
UNSIGNED_FORMATS = {1: "B", 2: "H", 4: "I", 8: "Q"}


class Shadow:
    """What one check knows about one region. A region with no shadow pays nothing.

    `pc` is the present instruction or call.
    """

    def load(self, actor: Actor, pc: int, address: int, size: int) -> None:
        """A load instruction."""

    def store(self, actor: Actor, pc: int, address: int, size: int) -> None:
        """A store instruction."""

    def atomic(self, actor: Actor, pc: int, address: int, size: int, ordering: int) -> None:
        """An AMO. `ordering` has its bits: 2 to acquire and 1 to release."""
        self.store(actor, pc, address, size)

    def read(self, actor: Actor, pc: int, address: int, size: int) -> object:
        """A read in bulk. If it feeds a copy, the result is handed to `write`."""

    def write(self, actor: Actor, pc: int, address: int, size: int, copied: Any = None) -> None:
        """A write in bulk."""

    def can_sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> bool:
        """Whether a loop's accesses may be reported all at once, ahead of the loop."""
        return True

    def sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> None:
        """One instruction's accesses at each of the ascending `addresses`."""

    def on_free(self) -> None:
        """The host is about to free the region."""


class Span:
    """A stretch of a region that translated code may index directly.

    The views are named by their `struct` format, and begin at the address `origin`. An aligned
    access of N bytes is inside if `low <= address - origin < highN`: Python compares such small
    numbers much faster than addresses. `unwritten` is the region's.
    """

    __slots__ = ("start", "end", "origin", "low", *_HIGHS, *_FORMATS, "unwritten", "on_close")

    def __init__(self, unwritten: Span | None = None) -> None:
        self.unwritten = unwritten
        self.on_close: Callable[[], None] | None = None
        self.origin = 0
        self.close()

    def cover(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.low, high = start - self.origin, end - self.origin
        self.high1, self.high2, self.high4, self.high8 = high, high - 1, high - 3, high - 7

    def attach(self, origin: int, memory: memoryview) -> None:
        self.origin = origin
        for letter in _FORMATS:
            setattr(self, letter, memory.cast(letter))  # type: ignore[call-overload]

    def close(self) -> None:
        """Empty the span, so that each access site that has cached it takes its slow path."""
        self.cover(1, 0)
        for letter in _FORMATS:
            setattr(self, letter, None)
        if self.on_close is not None:
            self.on_close()


class Region:
    """A range of device addresses. It costs no memory until it is touched.

    Heap and stack begin as junk, and the rest as `data` followed by zeros. `owner` is for
    whoever made the region, to say in a message what it is.

    One shadow may set `unwritten`, a span of the same layout with a 1 for each unwritten bit.
    Tracked code tests and clears those bits itself, so that shadow needs no slow path.
    """

    __slots__ = (
        "_memory",
        "_origin",
        "_spans",
        "_unfilled",
        "base",
        "end",
        "freed",
        "kind",
        "owner",
        "shadows",
        "size",
        "unwritten",
        "writable",
    )

    def __init__(
        self, base: int, size: int, kind: RegionKind, owner: object = None, data: bytes = b""
    ) -> None:
        self.base = base
        self.size = size
        self.end = base + size
        self.kind = kind
        self.owner = owner
        self.writable = kind not in ("code", "constants")
        self.freed = False
        self.shadows: tuple[Shadow, ...] = ()
        self.unwritten: Span | None = None
        self._origin = base & ~7
        self._memory: memoryview | None = None
        self._unfilled: bytearray | None = None  # a flag for each chunk that awaits its junk
        self._spans: dict[int, Span] | None = None
        if data:
            self.view(base, len(data))[:] = data

    def view(self, address: int, size: int, *, overwrite: bool = False) -> memoryview:
        """A view of the bytes. It is not checked, and not reported to the shadows.

        `overwrite` promises that the caller fills the whole view, so no junk need be written.
        """
        memory = self._memory or self._back()
        offset = address - self._origin
        if self._unfilled is not None and size:
            self._fill(memory, self._unfilled, offset, offset + size, overwrite)
        return memory[offset : offset + size]

    def span(self, address: int, size: int) -> Span:
        """The widest span around these bytes that is ready for use."""
        memory = self._memory or self._back()
        start, end = self.base, self.end
        if (unfilled := self._unfilled) is not None:
            offset = address - self._origin
            self._fill(memory, unfilled, offset, offset + size, False)
            chunk = offset // _CHUNK
            start = max(start, self._origin + (unfilled.rfind(1, 0, chunk) + 1) * _CHUNK)
            if (after := unfilled.find(1, chunk)) >= 0:
                end = self._origin + after * _CHUNK
        if self._spans is None:
            self._spans = {}
        span = self._spans.get(start)
        if span is None:
            span = self._spans[start] = Span(self.unwritten)
            span.attach(self._origin, memory)
        if span.end != end:
            span.cover(start, end)
        return span

    def private_span(self) -> Span:
        """A span at the end of the region, whose accesses the shadows never see."""
        span = self.span(self.end - 1, 1)
        self._spans = None
        return span

    @property
    def is_watched(self) -> bool:
        """Whether a shadow must be told of each load and store."""
        return len(self.shadows) > (self.unwritten is not None)

    def set_shadows(self, shadows: tuple[Shadow, ...]) -> None:
        """Change the shadows, and make each access site look the region up again."""
        for span in (self._spans or {}).values():
            span.close()
        self.shadows, self._spans = shadows, None

    def release(self) -> None:
        """Give back the memory. The region remains, to explain a use after free."""
        self.freed = True
        self.set_shadows(())
        self._memory = self._unfilled = self.unwritten = None

    def _back(self) -> memoryview:
        words = (self.end - self._origin + 7) // 8
        junk = self.kind in ("heap", "stack")
        if self.size <= _SMALL:
            self._memory = memoryview(bytearray(_JUNK if junk else 8) * words)
        else:
            flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
            self._memory = memoryview(mmap.mmap(-1, words * 8, flags=flags))
            if junk:
                self._unfilled = bytearray(b"\1") * -(-words * 8 // _CHUNK)
        return self._memory

    def _fill(
        self, memory: memoryview, unfilled: bytearray, start: int, end: int, overwrite: bool
    ) -> None:
        stop = (end - 1) // _CHUNK + 1
        chunk = unfilled.find(1, start // _CHUNK, stop)
        while chunk >= 0:
            low, high = chunk * _CHUNK, min((chunk + 1) * _CHUNK, len(memory))
            if not (overwrite and start <= low and high <= end):
                memory[low:high] = _JUNK * ((high - low) // 8)
            unfilled[chunk] = 0
            chunk = unfilled.find(1, chunk, stop)


def junk_at(address: int, size: int) -> int:
    """What an aligned word of the heap or of a stack holds until it is written."""
    return int.from_bytes(_JUNK[address % 8 :][:size], "little")
