"""The warnings about one activation's use of its window."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple
from weakref import WeakKeyDictionary

from doca_py._fake.cpu.memory.order import OrderedActor
from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.resource import Resource
from doca_py._fake.hw.window.page import LINE, Mark, Page
from doca_py._fake.report.location import SourceLocation

_WRITE_BACK = "__dpa_thread_window_writeback()"
_INVALIDATE = "__dpa_thread_window_read_inv()"
_REMEMBERED_PAGES = 16


class _Landed(NamedTuple):
    """A page as it was written back."""

    site: SourceLocation
    marks: list[Mark | None]
    stored: bytearray
    data: bytes


_landed: WeakKeyDictionary[Resource, dict[int, _Landed]] = WeakKeyDictionary()
"""The latest write-backs to each registration, to name the other side of a stale read."""


class _Stale(NamedTuple):
    address: int
    fetch: Mark
    message: str
    details: list[str]
    plain_fence: int | None


class Coherence:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._reporter = caller.card.reporter
        self._write_backs = 0
        self._plain_fences = 0
        self._plain_fence_pc = 0
        self._suspects: dict[int, _Stale] = {}

    @property
    def has_suspects(self) -> bool:
        return bool(self._suspects)

    def mark(self) -> Mark:
        actor = self._caller.actor
        epoch = actor.stamp()[1] if isinstance(actor, OrderedActor) else 0
        return Mark(self._pc(), self._write_backs, self._plain_fences, epoch)

    def plain_fence(self) -> None:
        self._plain_fences += 1
        self._plain_fence_pc = self._pc()

    def check_alignment(self, key: MemoryKey) -> None:
        if key.start % LINE or key.end % LINE:
            extent = f"{key.size} bytes that start {key.start % LINE} bytes into a line"
            message = f"{key} is not whole {LINE}-byte lines: it has {extent}"
            self._caller.warn("window-unaligned", message)

    def check_atomic(self) -> None:
        instruction = self._caller.process.cpu.code.fetch(self._pc())
        if instruction is not None and instruction.kind == "amo":
            message = "an atomic update through a window changes only this thread's cached copy"
            self._caller.warn("window-atomic", message)

    def check_load(self, page: Page, offset: int, stop: int) -> None:
        """Check a load that was served from the cache.

        A correct polling loop can read a stale word once, as `while (!*flag) invalidate();` does
        in its first iteration. So the first stale load at a place is only a suspect. It is cleared
        if a loop fetches the line again before the thread has written back a reply.
        """
        at = page.first_stale(offset, stop)
        if at is None or not self._reporter.enabled("window-stale-read"):
            return
        pc = self._pc()
        if pc in self._suspects:
            self._report_stale(pc, self._suspects.pop(pc))
        if not self._reporter.repeated("window-stale-read", self._caller.process.image, pc):
            self._suspects[pc] = self._describe_stale(page, at, stop)

    def refetched(self, start: int, end: int) -> None:
        """A load has fetched the lines of these host addresses."""
        for pc, stale in list(self._suspects.items()):
            if start // LINE <= stale.address // LINE <= (end - 1) // LINE:
                del self._suspects[pc]
                here = self._pc()
                if here not in (pc, stale.fetch.pc) and not self._is_in_loop(here):
                    self._report_stale(pc, stale)

    def wrote_back(self) -> None:
        for pc, stale in list(self._suspects.items()):
            # A second write-back since the fetch is a reply that was built on the stale value.
            if stale.fetch.write_backs < self._write_backs:
                self._report_stale(pc, self._suspects.pop(pc))
        self._write_backs += 1

    def report_suspects(self) -> None:
        while self._suspects:
            self._report_stale(*self._suspects.popitem())

    def check_write_back(self, page: Page) -> None:
        key = page.key
        for offset, mark in page.changed_while_dirty():
            message = (
                f"the host stored to byte {page.start + offset - key.start} of {key} while a "
                f"store to the same {LINE}-byte line was waiting for its write-back"
            )
            details = [f"written back at {self._caller.site()}"]
            self._warn("window-line-shared", message, mark.pc, details)
        if self._reporter.enabled("window-stale-read"):
            pages = _landed.setdefault(key.owner, {})
            pages.pop(page.start, None)
            site = self._caller.site()._replace(who=str(self._caller))
            pages[page.start] = _Landed(site, page.dirtied, page.stored, bytes(page.data))
            if len(pages) > _REMEMBERED_PAGES:
                del pages[next(iter(pages))]

    def report_unflushed(self, dirty: Collection[Page], state: str) -> None:
        count = sum(page.stored.count(1) for page in dirty)
        stores = {mark.pc: (mark, page.key) for page in dirty for mark in page.dirtied if mark}
        for pc, (mark, key) in stores.items():
            message = (
                f"{self._caller} {state} with {count} bytes that it stored through a window "
                f"and did not write back, so the host does not see them in {key}"
            )
            self._warn("window-no-writeback", message, pc)
            if mark.plain_fences < self._plain_fences:
                self._wrong_fence(self._plain_fence_pc, "publish the store", pc, _WRITE_BACK)

    def _describe_stale(self, page: Page, at: int, stop: int) -> _Stale:
        key, fetch = page.key, page.fetched[page.line(at)]
        assert fetch is not None
        word = slice(at, min(stop, at + 8))
        cached, now = (int.from_bytes(side[word], "little") for side in (page.data, page.host))
        message = (
            f"the load from byte {page.start + at - key.start} of {key} gives {cached:#x} from "
            f"the thread's cache, and host memory now holds {now:#x}"
        )
        details = [
            f"the line was cached at {self._caller.site(fetch.pc)}, and not invalidated since",
            f"it was then changed by {_writer(page, at)}",
        ]
        fence = self._plain_fence_pc if fetch.plain_fences < self._plain_fences else None
        return _Stale(page.start + at, fetch, message, details, fence)

    def _report_stale(self, pc: int, stale: _Stale) -> None:
        self._warn("window-stale-read", stale.message, pc, stale.details)
        if stale.plain_fence is not None:
            self._wrong_fence(stale.plain_fence, "refresh the load", pc, _INVALIDATE)

    def _wrong_fence(self, fence_pc: int, purpose: str, access_pc: int, cure: str) -> None:
        caller = self._caller
        message = (
            f"this fence covers only the DPA's own memory, so it does not {purpose} at "
            f"{caller.site(access_pc)}"
        )
        site = caller.site(fence_pc)
        self._reporter.warn("window-wrong-fence", message, site, hint=f"call {cure}")

    def _warn(self, code: str, message: str, pc: int, details: Collection[str] = ()) -> None:
        self._reporter.warn(code, message, self._caller.site(pc), details)

    def _is_in_loop(self, pc: int) -> bool:
        code = self._caller.process.cpu.code
        function = code.function_at(pc)
        later = code.fetch_all(range(pc, function.stop, 4))
        jumps = (each for each in later if each.kind in ("branch", "jal") and not each.rd)
        return any(function.start <= jump.imm <= pc for jump in jumps)

    def _pc(self) -> int:
        return self._caller.hart.pc


def _writer(page: Page, offset: int) -> str:
    landed = _landed.get(page.key.owner, {}).get(page.start)
    if landed and landed.stored[offset] and landed.data[offset] == page.host[offset]:
        store = landed.marks[page.line(offset)]
        assert store is not None
        site = landed.site
        return f"{site.who}, which stored at {site._replace(pc=store.pc)} and wrote back at {site}"
    return "the host, or by a copy into host memory"
