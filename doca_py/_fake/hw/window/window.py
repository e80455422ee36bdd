"""One activation's view of host memory.

A line is fetched by the first access to it and kept until an invalidate. Stores stay here until
a write-back, which lands only the bytes that were stored.
"""

from __future__ import annotations

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.cpu.platform import FENCE_I, FENCE_O, Loan
from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.resource import Resource
from doca_py._fake.hw.window.coherence import Coherence
from doca_py._fake.hw.window.keys import ADDRESS_MASK, Selection
from doca_py._fake.hw.window.loan import lend
from doca_py._fake.hw.window.ordering import WindowOrder
from doca_py._fake.hw.window.page import LINE, LINE_SHIFT, LINES, PAGE, PAGE_SHIFT, Page
from doca_py._fake.hw.window.sweep import PageRegion
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.report.rule import Fault

_PAGES_KEPT = 8
_CHANCE_OF_ANOTHER_LINE = 0.25

_dirty_pages: dict[int, set[Page]] = {}
"""By page number, so that one thread's write-back is not taken for a store of the host's."""

_left_over: WeakKeyDictionary[Resource, list[tuple[MemoryKey, Page]]] = WeakKeyDictionary()
"""What each thread left unflushed, which lands with its next write-back."""


class Window:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._coherence = Coherence(caller)
        self._order = WindowOrder(caller) if caller.card.ordering.enabled else None
        self._last_store: tuple[Page, int] | None = None  # with its line
        self._is_writing_back = False
        self.selection: Selection | None = None
        self._key: MemoryKey | None = None
        self._borrower: tuple[Resource, SourceLocation] | None = None
        self._pages: dict[tuple[Resource, int], Page] = {}
        self._dirty: dict[Page, MemoryKey] = {}
        self.last_cached: list[tuple[MemoryKey, Page]] = []
        """Once it has ended, the last few pages that it held."""
        self._inherited = _left_over.pop(caller.owner, []) if caller.owner else []

    def select(self, selection: Selection) -> None:
        """Change the key. The libraries run a full fence around that."""
        self.write_back()
        self.invalidate()
        self.selection, self._key, self._borrower = selection, None, None

    def borrow(self, target: Resource, site: SourceLocation) -> None:
        """A library call on `target` has selected a key of its own, and left it so."""
        self._key, self._borrower = None, (target, site)

    def read(self, pointer: int, size: int) -> bytes:
        address, key = pointer & ADDRESS_MASK, self._usable_key()
        if key is not None and address % LINE + size <= LINE and key.covers(address, size):
            page = self._pages.get((key.owner, address >> PAGE_SHIFT))
            if page is not None and page.fetched[(address >> LINE_SHIFT) % LINES]:
                offset = address - page.start
                data = page.data[offset : offset + size]
                if data != page.host[offset : offset + size]:
                    self._coherence.check_load(key, page, offset, offset + size)
                return bytes(data)
        key = self._resolve(address, size, "read")
        return b"".join([self._load(key, *piece) for piece in self._pieces(key, address, size)])

    def write(self, pointer: int, data: bytes) -> None:
        address, size, key = pointer & ADDRESS_MASK, len(data), self._usable_key()
        if key is not None and address % LINE + size <= LINE and key.covers(address, size):
            page = self._pages.get((key.owner, address >> PAGE_SHIFT))
            line = (address >> LINE_SHIFT) % LINES
            if page is not None and page.dirtied and page.dirtied[line] and page.fetched[line]:
                page.put(address - page.start, data)
                self._last_store = page, line
                return
        key = self._resolve(address, size, "write")
        self._coherence.check_atomic()
        rest = memoryview(data)
        for page, offset, stop in self._pieces(key, address, size):
            self.make_dirty(key, page, offset, stop)
            page.put(offset, rest[: stop - offset])
            rest = rest[stop - offset :]

    def peek(self, pointer: int, size: int) -> bytes:
        """What a read would give, as far as one key reaches. It fetches and checks nothing."""
        address, card = pointer & ADDRESS_MASK, self._caller.card
        keys = (self.selection.key, *card.keys.values()) if self.selection else ()
        key = next((k for k in keys if k and k.view is not None and k.covers(address, 1)), None)
        if key is None:
            return b""
        data = bytearray(key.host_bytes(address, size))
        for at in range(address, address + len(data)):
            if page := self._pages.get((key.owner, at >> PAGE_SHIFT)):
                offset = at - page.start
                if page.fetched[page.line(offset)] or (page.stored and page.stored[offset]):
                    data[at - address] = page.data[offset]
        return bytes(data)

    def region(self, pointer: int) -> Region | None:
        """The page around a pointer, for a loop to sweep, once an access has tried the key."""
        address, key = pointer & ADDRESS_MASK, self._usable_key()
        if key is None or not key.covers(address, 1):
            return None
        page, _, _ = next(self._pieces(key, address, 1))
        return PageRegion(self, self._caller.hart, key, page)

    def lend(self, pointer: int) -> Loan | None:
        """The page around a pointer, for compiled code, if no check must see its fetches."""
        address, key = pointer & ADDRESS_MASK, self._usable_key()
        if key is None or self._order or self._coherence.has_suspects or not key.covers(address, 1):
            return None
        page = self._pages.get((key.owner, address >> PAGE_SHIFT))
        if page is None or page.key is not key or not isinstance(page.host, memoryview):
            return None
        return lend(page, self._coherence.mark(), self._stored_last)

    def _stored_last(self, page: Page, line: int) -> None:
        self._last_store = page, line

    def fetch(self, page: Page, offset: int, stop: int) -> None:
        """Prepare bytes of a page for a load."""
        first, last = page.line(offset), page.line(stop - 1) + 1
        if not all(page.fetched[first:last]):
            page.fetch(first, last, self._coherence.mark())
            self._coherence.refetched(page.start + offset, page.start + stop)
            if self._order is not None:
                self._order.fetched(page, offset, stop)

    def make_dirty(self, key: MemoryKey, page: Page, offset: int, stop: int) -> None:
        """Prepare bytes of a page for a store."""
        if not page.dirtied:
            self._dirty[page] = key
            _dirty_pages.setdefault(page.start >> PAGE_SHIFT, set()).add(page)
        page.make_dirty(page.line(offset), page.line(stop - 1) + 1, self._coherence.mark())
        self._last_store = page, page.line(stop - 1)

    def begin_write_back(self) -> bool:
        """Land one of several dirty lines, and tell whether the thread should pause for that.

        A write-back does not order the lines that it covers. So on a seeded device, the host and
        other threads get to see one line ahead of the rest: mostly the last that was stored to,
        which is where a flag would be.
        """
        if self._is_writing_back or not self._dirty or self._last_store is None:
            return False
        (page, line), random = self._last_store, self._caller.card.random
        if len(self._dirty) == 1 and len(page.dirty_lines()) == 1:
            return False
        if random.random() < _CHANCE_OF_ANOTHER_LINE:
            page = random.choice(list(self._dirty))
            line = random.choice(page.dirty_lines())
        self._is_writing_back = True
        self._announce(self._write_back_page(self._dirty[page], page.split_off(line)))
        return True

    def fence(self, predecessors: int, successors: int) -> None:
        if predecessors & FENCE_O:
            self.write_back()
        if (predecessors | successors) & FENCE_I:
            self.invalidate()
        if not (predecessors | successors) & (FENCE_I | FENCE_O):
            self._coherence.plain_fence()

    def write_back(self) -> None:
        if not (self._dirty or self._inherited):
            return
        changed = False
        for key, page in self._inherited:
            changed |= self._land(key, page)
            page.make_clean()
        for page, key in self._dirty.items():
            _unlist(page)
            changed |= self._write_back_page(key, page)
        self._inherited.clear()
        self._dirty.clear()
        self._coherence.wrote_back()
        self._is_writing_back = False
        self._announce(changed)

    def invalidate(self) -> None:
        """What this does to dirty bytes on a card is unknown. Here they are kept."""
        self._pages = {
            (key.owner, page.start >> PAGE_SHIFT): page for page, key in self._dirty.items()
        }
        for page in self._dirty:
            page.invalidate()

    def end(self) -> None:
        caller = self._caller
        if caller.outcome != "halted":
            self._coherence.report_suspects()
            if caller.kind == "rpc":
                self.write_back()
            self._coherence.report_unflushed(self._dirty, "ended")
            if caller.owner is not None and caller.outcome != "finish":
                unflushed = [(key, page) for page, key in self._dirty.items()]
                _left_over[caller.owner] = self._inherited + unflushed
        for page in self._dirty:
            _unlist(page)
        if caller.owner is not None:
            latest = list(self._pages.items())[-_PAGES_KEPT:]
            keys = caller.card.keys
            self.last_cached = [(keys[owner], page) for (owner, _), page in latest if owner in keys]
        self._dirty.clear()
        self._pages.clear()

    def wait_failed(self) -> None:
        self._coherence.report_unflushed(self._dirty, "is still running")

    def describe(self) -> list[str]:
        key = self.selection and self.selection.key
        if key is None:
            return []
        cached = sum(LINES - page.fetched.count(None) for page in self._pages.values())
        unflushed = sum(page.stored.count(1) for page in self._dirty)
        return [f"window on {key}: {cached} lines cached, {unflushed} bytes not written back"]

    def _usable_key(self) -> MemoryKey | None:
        return self._key if self.selection is not None and self.selection.is_open() else None

    def _land(self, key: MemoryKey, page: Page) -> bool:
        """Write a page's stores to the host, and tell whether that changed anything."""
        others = _dirty_pages.get(page.start >> PAGE_SHIFT, ())
        delivers = key.is_valid and (self.selection is None or self.selection.delivers(key))
        return delivers and page.land(others)

    def _write_back_page(self, key: MemoryKey, page: Page) -> bool:
        if key.is_valid:
            self._coherence.check_write_back(key, page)
        changed = self._land(key, page)
        if key.is_valid and self._order is not None:
            self._order.written_back(key, page)
        page.make_clean()
        return changed

    def _announce(self, changed: bool) -> None:
        card = self._caller.card
        self._caller.release(card.host.visible)
        if changed:
            card.wrote_for_host()

    def _resolve(self, address: int, size: int, verb: str) -> MemoryKey:
        key = self._usable_key()
        if key is None or not key.covers(address, size):
            access = _access(address, size, verb)
            if self.selection is None:
                raise Fault("window-not-configured", f"{access}, with no window in this activation")
            key = self.selection.resolve(self._caller, access, address, size)
            self._coherence.check_alignment(key)
            if self._borrower:
                call = "the call on {} at {}".format(*self._borrower)
                message = f"{access} is in {key}, but {call} selected another key"
                hint = "get the external pointer again after each get or set of that event"
                self._caller.warn("window-switched", message, hint=hint)
            elif key is self.selection.key:
                self._key = key
        if verb == "write" and not key.writable:
            message = f"{_access(address, size, verb)} is in {key}, which is read-only"
            hint = "register a writable array, with local write access"
            raise Fault("window-bad-key", message, hint=hint)
        return key

    def _pieces(self, key: MemoryKey, address: int, size: int) -> Iterator[tuple[Page, int, int]]:
        """Each page that a range touches, with the offsets at which it starts and stops there."""
        end = address + size
        while address < end:
            number = address >> PAGE_SHIFT
            limit = (number + 1) * PAGE
            page = self._pages.get((key.owner, number))
            if page is None:
                start = max(limit - PAGE, key.start)
                page = Page(key, start, limit - start)
                self._pages[key.owner, number] = page
            yield page, address - page.start, min(end, limit) - page.start
            address = limit

    def _load(self, key: MemoryKey, page: Page, offset: int, stop: int) -> bytearray:
        was_cached = any(page.fetched[page.line(offset) : page.line(stop - 1) + 1])
        self.fetch(page, offset, stop)
        if was_cached:
            self._coherence.check_load(key, page, offset, stop)
        return page.data[offset:stop]


def _access(address: int, size: int, verb: str) -> str:
    return f"{size}-byte window {verb} at host address {address:#x}"


def _unlist(page: Page) -> None:
    number = page.start >> PAGE_SHIFT
    pages = _dirty_pages.get(number, set())
    pages.discard(page)
    if not pages:
        _dirty_pages.pop(number, None)
