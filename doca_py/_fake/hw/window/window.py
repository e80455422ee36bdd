"""One activation's view of host memory.

A line is fetched by the first access to it and kept until an invalidate. Stores stay here until
a write-back, which lands only the bytes that were stored.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.region import Region, Shadow
from doca_py._fake.cpu.platform import FENCE_I, FENCE_O, Loan
from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.resource import Resource
from doca_py._fake.hw.window.coherence import Coherence
from doca_py._fake.hw.window.keys import ADDRESS_MASK, Selection, window_pointer
from doca_py._fake.hw.window.ordering import WindowOrder
from doca_py._fake.hw.window.page import LINE, LINE_SHIFT, LINES, PAGE, PAGE_SHIFT, Page
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.report.rule import Fault

_PAGES_KEPT = 8
_CHANCE_OF_ANOTHER_LINE = 0.25

_dirty_pages: dict[int, set[Page]] = {}
"""By page number, so that one thread's write-back is not taken for a store of the host's."""

_left_over: WeakKeyDictionary[Resource, list[Page]] = WeakKeyDictionary()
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
        self._pages: dict[tuple[MemoryKey, int], Page] = {}
        self._dirty: dict[Page, None] = {}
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
            page = self._pages.get((key, address >> PAGE_SHIFT))
            if page is not None and page.fetched[(address >> LINE_SHIFT) % LINES]:
                offset = address - page.start
                data = page.data[offset : offset + size]
                if data != page.host[offset : offset + size]:
                    self._coherence.check_load(page, offset, offset + size)
                return bytes(data)
        key = self._resolve(address, size, "read")
        return b"".join([self._load(*piece) for piece in self._pieces(key, address, size)])

    def write(self, pointer: int, data: bytes) -> None:
        address, size, key = pointer & ADDRESS_MASK, len(data), self._usable_key()
        if key is not None and address % LINE + size <= LINE and key.covers(address, size):
            page = self._pages.get((key, address >> PAGE_SHIFT))
            line = (address >> LINE_SHIFT) % LINES
            if page is not None and page.dirtied and page.dirtied[line] and page.fetched[line]:
                page.put(address - page.start, data)
                self._last_store = page, line
                return
        key = self._resolve(address, size, "write")
        self._coherence.check_atomic()
        rest = memoryview(data)
        for page, offset, stop in self._pieces(key, address, size):
            self.make_dirty(page, offset, stop)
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
            if page := self._pages.get((key, at >> PAGE_SHIFT)):
                offset = at - page.start
                if page.fetched[page.line(offset)] or (page.stored and page.stored[offset]):
                    data[at - address] = page.data[offset]
        return bytes(data)

    def region(self, pointer: int) -> Region | None:
        """The page around a pointer, for a counted loop. None until an access has used the key."""
        address, key = pointer & ADDRESS_MASK, self._usable_key()
        if key is None or not key.covers(address, 1):
            return None
        page, _, _ = next(self._pieces(key, address, 1))
        return _PageRegion(self, page)

    def lend(self, pointer: int) -> Loan | None:
        """Lend compiled code the page around a pointer, unless a check must see its fetches."""
        address, key = pointer & ADDRESS_MASK, self._usable_key()
        if key is None or self._order or self._coherence.has_suspects or not key.covers(address, 1):
            return None
        page = self._pages.get((key, address >> PAGE_SHIFT))
        if page is None or not isinstance(page.host, memoryview):
            return None
        mark, start = self._coherence.mark(), window_pointer(page.start)
        dirtied = page.dirtied or [None] * LINES
        lines = array("Q", [each is not None for each in page.fetched + dirtied])

        def settle(last_store: int) -> None:
            marks = {pc: mark._replace(pc=pc) for pc in set(lines) if pc > 1}
            if marks:
                every = list(map(marks.get, lines, page.fetched + dirtied))
                page.fetched[:], dirtied[:] = every[:LINES], every[LINES:]
            if 0 <= last_store - start < len(page.data):
                self._last_store = page, page.line(last_store - start)

        return Loan(start, page.data, page.host, page.stored, page.before, lines, settle)

    def fetch(self, page: Page, offset: int, stop: int) -> None:
        """Prepare bytes of a page for a load."""
        first, last = page.line(offset), page.line(stop - 1) + 1
        if not all(page.fetched[first:last]):
            page.fetch(first, last, self._coherence.mark())
            self._coherence.refetched(page.start + offset, page.start + stop)
            if self._order is not None:
                self._order.fetched(page, offset, stop)

    def make_dirty(self, page: Page, offset: int, stop: int) -> None:
        """Prepare bytes of a page for a store."""
        if not page.dirtied:
            self._dirty[page] = None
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
        self._announce(self._write_back_page(page.split_off(line)))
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
        for page in self._inherited:
            changed |= self._land(page)
            page.make_clean()
        for page in self._dirty:
            _unlist(page)
            changed |= self._write_back_page(page)
        self._inherited.clear()
        self._dirty.clear()
        self._coherence.wrote_back()
        self._is_writing_back = False
        self._announce(changed)

    def invalidate(self) -> None:
        """What this does to dirty bytes on a card is unknown. Here they are kept."""
        self._pages = {(page.key, page.start >> PAGE_SHIFT): page for page in self._dirty}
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
                _left_over[caller.owner] = [*self._inherited, *self._dirty]
        for page in self._dirty:
            _unlist(page)
        if caller.owner is not None:
            self.last_cached = [(page.key, page) for page in self._pages.values()][-_PAGES_KEPT:]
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

    def _land(self, page: Page) -> bool:
        """Write a page's stores to the host, and tell whether that changed anything."""
        key, others = page.key, _dirty_pages.get(page.start >> PAGE_SHIFT, ())
        delivers = key.is_valid and (self.selection is None or self.selection.delivers(key))
        return delivers and page.land(others)

    def _write_back_page(self, page: Page) -> bool:
        if page.key.is_valid:
            self._coherence.check_write_back(page)
        changed = self._land(page)
        if page.key.is_valid and self._order is not None:
            self._order.written_back(page)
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
            page = self._pages.get((key, number))
            if page is None:
                start = max(limit - PAGE, key.start)
                page = self._pages[key, number] = Page(key, start, limit - start)
            yield page, address - page.start, min(end, limit) - page.start
            address = limit

    def _load(self, page: Page, offset: int, stop: int) -> bytearray:
        was_cached = any(page.fetched[page.line(offset) : page.line(stop - 1) + 1])
        self.fetch(page, offset, stop)
        if was_cached:
            self._coherence.check_load(page, offset, stop)
        return page.data[offset:stop]


class _PageRegion(Region, Shadow):
    """Lets a counted loop run over a cached page without a call for each access.

    It is its own shadow, which is how it learns what the loop has read or written.
    """

    def __init__(self, window: Window, page: Page) -> None:
        super().__init__(window_pointer(page.start), len(page.data), "host")
        self.writable = page.key.writable
        self.shadows = (self,)
        self._window = window
        self._page = page

    def view(self, address: int, size: int, *, overwrite: bool = False) -> memoryview:
        return memoryview(self._page.data)[address - self.base : address - self.base + size]

    def can_sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> bool:
        """A loop that skips lines, or may load a stale one, has to go access by access."""
        if addresses.step > LINE:
            return False
        return store or not self._page.holds_stale(*self._extent(addresses, size))

    def sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> None:
        self._window._caller.hart.pc = pc
        offset, stop = self._extent(addresses, size)
        if not store:
            self._window.fetch(self._page, offset, stop)
            return
        self._window.make_dirty(self._page, offset, stop)
        for byte in range(size):
            self._page.stored[offset + byte : stop : addresses.step] = b"\1" * len(addresses)

    def _extent(self, addresses: range, size: int) -> tuple[int, int]:
        return addresses[0] - self.base, addresses[-1] + size - self.base


def _access(address: int, size: int, verb: str) -> str:
    return f"{size}-byte window {verb} at host address {address:#x}"


def _unlist(page: Page) -> None:
    number = page.start >> PAGE_SHIFT
    pages = _dirty_pages.get(number, set())
    pages.discard(page)
    if not pages:
        _dirty_pages.pop(number, None)
