"""One thread's cached copy of a page of host memory.

What is cached, stale or dirty is decided by the 64-byte line. Lines are kept in pages only so
that a large copy costs a few steps for each 4 KiB.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from doca_py._fake.hw.mkey import MemoryKey

LINE_SHIFT = 6
LINE = 1 << LINE_SHIFT
PAGE_SHIFT = 12
PAGE = 1 << PAGE_SHIFT
LINES = PAGE // LINE

_ONES = b"\1" * PAGE


class Mark(NamedTuple):
    """The access that fetched a line, or that first stored to it."""

    pc: int
    write_backs: int
    """How many times the thread had written something back by then."""
    plain_fences: int
    """How many fences that do not cover windows it had run by then."""
    epoch: int
    """The thread's epoch in the happens-before order, or 0 if no order is kept."""


class Page:
    """The part of a page that one key covers. Offsets count from `start`, a host address."""

    __slots__ = ("before", "data", "dirtied", "fetched", "host", "key", "skew", "start", "stored")

    def __init__(self, key: MemoryKey, start: int, size: int) -> None:
        self.key = key
        self.start = start
        self.skew = start % PAGE
        self.host = host = key.host_bytes(start, size)
        self.data = bytearray(len(host))
        self.fetched: list[Mark | None] = [None] * LINES
        # The rest is empty while the page is clean.
        self.dirtied: list[Mark | None] = []
        self.stored = bytearray()
        """1 for each byte that awaits a write-back."""
        self.before = bytearray()
        """What the host had in each dirty line when it became dirty."""

    def line(self, offset: int) -> int:
        return (offset + self.skew) >> LINE_SHIFT

    def span(self, first: int, stop: int) -> slice:
        """The bytes of the lines `first` up to `stop`."""
        return slice(max(first * LINE - self.skew, 0), stop * LINE - self.skew)

    def fetch(self, first: int, stop: int, mark: Mark) -> None:
        """Cache those of the lines that are not cached. The thread's own stores stay on top."""
        for low, high in _unmarked(self.fetched, first, stop):
            span = self.span(low, high)
            kept = [(run, self.data[run]) for run in self.stored_runs(span)]
            self.data[span] = self.host[span]
            for run, data in kept:
                self.data[run] = data
            self.fetched[low:high] = [mark] * (high - low)

    def make_dirty(self, first: int, stop: int, mark: Mark) -> None:
        """Prepare lines for a store."""
        self.fetch(first, stop, mark)
        if not self.dirtied:
            self.dirtied = [None] * LINES
            self.stored = bytearray(len(self.data))
            self.before = bytearray(len(self.data))
        for low, high in _unmarked(self.dirtied, first, stop):
            span = self.span(low, high)
            self.before[span] = self.host[span]
            self.dirtied[low:high] = [mark] * (high - low)

    def put(self, offset: int, data: bytes | memoryview) -> None:
        """Store to lines that `make_dirty` has prepared."""
        size = len(data)
        self.data[offset : offset + size] = data
        self.stored[offset : offset + size] = _ONES[:size]

    def stored_runs(self, span: slice = slice(0, PAGE)) -> Iterator[slice]:
        """The stretches of bytes in `span` that await a write-back."""
        stored = self.stored
        limit = min(span.stop, len(stored))
        start = stored.find(1, span.start, limit)
        while start >= 0:
            stop = stored.find(0, start, limit)
            if stop < 0:
                stop = limit
            yield slice(start, stop)
            start = stored.find(1, stop, limit)

    def marked_runs(self) -> Iterator[tuple[slice, Mark]]:
        """The same stretches, cut where the store that dirtied the lines differs."""
        first = 0
        for mark, alike in groupby(self.dirtied):
            stop = first + len(list(alike))
            if mark is not None:
                yield from ((run, mark) for run in self.stored_runs(self.span(first, stop)))
            first = stop

    def first_stale(self, offset: int, stop: int) -> int | None:
        """The first of these bytes whose cached value is no longer the host's."""
        for run in [*self.stored_runs(slice(offset, stop)), slice(stop, stop)]:
            found = _first_difference(self.data, self.host, slice(offset, run.start))
            if found is not None:
                return found
            offset = run.stop
        return None

    def holds_stale(self, offset: int, stop: int) -> bool:
        """Whether any of these bytes is stale, where not all of their lines need be cached."""
        lines = range(self.line(offset), self.line(stop - 1) + 1)
        spans = (self.span(line, line + 1) for line in lines if self.fetched[line])
        return any(self.first_stale(span.start, span.stop) is not None for span in spans)

    def changed_while_dirty(self) -> Iterator[tuple[int, Mark]]:
        """For each dirty line that the host has stored to, the first such byte."""
        if self.before == bytes(self.host):
            return
        for line, mark in enumerate(self.dirtied):
            if mark is not None:
                found = _first_difference(self.before, self.host, self.span(line, line + 1))
                if found is not None:
                    yield found, mark

    def excuse(self, address: int, data: bytearray) -> None:
        """Record that another write-back changes these bytes, so that the host is not blamed."""
        first = max(address, self.start)
        stop = min(address + len(data), self.start + len(self.before))
        if first < stop:
            part = data[first - address : stop - address]
            self.before[first - self.start : stop - self.start] = part

    def land(self, others: Iterable[Page]) -> bool:
        """Write the stored bytes, and only those, to the host. Tells whether any differed."""
        changed = False
        for run in self.stored_runs():
            data = self.data[run]
            changed = changed or data != bytes(self.host[run])
            self.host[run] = data
            for other in others:
                other.excuse(self.start + run.start, data)
        return changed

    def dirty_lines(self) -> list[int]:
        return [line for line, mark in enumerate(self.dirtied) if mark is not None]

    def split_off(self, line: int) -> Page:
        """Move the stores to one line into a page of their own, which can land by itself."""
        part, span = Page(self.key, self.start, len(self.data)), self.span(line, line + 1)
        part.data, part.before = self.data, self.before.copy()
        part.dirtied, part.stored = [None] * LINES, bytearray(len(self.data))
        part.dirtied[line], self.dirtied[line] = self.dirtied[line], None
        part.stored[span], self.stored[span] = self.stored[span], part.stored[span]
        return part

    def make_clean(self) -> None:
        self.dirtied = []
        self.stored = bytearray()
        self.before = bytearray()

    def invalidate(self) -> None:
        self.fetched = [None] * LINES


def _unmarked(marks: list[Mark | None], first: int, stop: int) -> list[tuple[int, int]]:
    """The stretches of the lines `first` up to `stop` that have no mark."""
    chosen = marks[first:stop]
    count = chosen.count(None)
    if not count:
        return []
    low = chosen.index(None)
    if not any(chosen[low : low + count]):
        return [(first + low, first + low + count)]
    return [(line, line + 1) for line in range(first, stop) if marks[line] is None]


def _first_difference(ours: bytearray, host: memoryview, span: slice) -> int | None:
    left, right = ours[span], bytes(host[span])
    if left == right:
        return None
    start: int = span.start
    return start + next(i for i, byte in enumerate(left) if byte != right[i])
