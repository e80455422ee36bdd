"""A window's part in the happens-before order. It exists only while races are checked."""

from __future__ import annotations

from typing import NamedTuple, cast

from doca_py._fake.cpu.memory.order import OrderedActor, SyncPoint
from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.flag_loads import classify
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.window.page import LINE, Page

_LINES_KEPT = 64


class _Known(NamedTuple):
    """A line of host memory as the thread last fetched it or wrote it back."""

    data: bytes
    written_after: int | None
    """If it was written back, how many signals the thread had received by then."""


class WindowOrder:
    """Tells the race check of the window's traffic, and finds lines that the host writes too.

    The host's stores show only as changed bytes. A line that changes between two write-backs has a
    second writer. That is safe only if the thread received a signal in between: it fetched a line
    that had changed, or was ordered after someone by an event, a flag or a completion.
    """

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._host = caller.card.host
        self._actor = cast(OrderedActor, caller.actor)
        self._known: dict[int, _Known] = {}  # by the line's address
        self._signals = 0
        self._order = self._present_order()

    def fetched(self, page: Page, offset: int, stop: int) -> None:
        """A load has fetched lines. They may hold a flag, so it now comes after the host."""
        pc = self._caller.hart.pc
        if (observer := self._host.observer) is not None:
            observer.load(page.key, self._actor, pc, page.start + offset, stop - offset)
        self._count_signals()
        self._host.release(point := SyncPoint())
        self._actor.acquire(point)
        self._order = self._present_order()

        line = page.line(offset)
        span = page.span(line, line + 1)
        address, data = page.start + span.start, bytes(page.host[span])
        known = self._known.get(address)
        is_own = known is not None and known.written_after is not None
        if is_own and not classify(self._caller.process.cpu.code, pc).may_be_tested:
            return  # the load of an update, such as `count += 1`
        if known is None or known.data != data or page.line(stop - 1) != line:
            self._signals += 1
            self._remember(address, _Known(data, None))

    def written_back(self, page: Page) -> None:
        """The stores of a page have landed, and it is not yet clean."""
        self._count_signals()
        lines = page.dirty_lines()
        for line in lines if len(lines) <= _LINES_KEPT // 4 else ():
            span = page.span(line, line + 1)
            address, mark = page.start + span.start, page.dirtied[line]
            known = self._known.get(address)
            is_unannounced = known is not None and known.written_after == self._signals
            if mark and known and is_unannounced and known.data != page.before[span]:
                self._report(page.key, address, mark.pc)
            self._remember(address, _Known(bytes(page.host[span]), self._signals))
        if (observer := self._host.observer) is not None:
            for run, mark in page.marked_runs():
                address, size = page.start + run.start, run.stop - run.start
                observer.write_back(page.key, self._actor, mark.pc, mark.epoch, address, size)

    def _report(self, key: MemoryKey, address: int, pc: int) -> None:
        message = (
            f"{self._caller} stores to the {LINE}-byte line at byte {address - key.start} of "
            f"{key}, which the host or another writer has changed since this thread wrote it "
            "back, with no handshake"
        )
        self._caller.card.reporter.warn("window-line-shared", message, self._caller.site(pc))

    def _remember(self, address: int, known: _Known) -> None:
        self._known.pop(address, None)
        self._known[address] = known
        if len(self._known) > _LINES_KEPT:
            del self._known[next(iter(self._known))]

    def _count_signals(self) -> None:
        order = self._present_order()
        self._signals += order != self._order
        self._order = order

    def _present_order(self) -> tuple[object, object]:
        return self._actor.clock.root, self._actor.received.root
