"""Lets compiled code load from and store to a page of the window cache, for one run."""

from __future__ import annotations

from array import array
from collections.abc import Callable

from doca_py._fake.cpu.platform import Loan
from doca_py._fake.hw.window.keys import window_pointer
from doca_py._fake.hw.window.page import LINES, Mark, Page


def lend(page: Page, mark: Mark, stored_last: Callable[[Page, int], None]) -> Loan:
    """`mark` is that of an access made now, but for its pc. `stored_last` is given a line."""
    start, dirtied = window_pointer(page.start), page.dirtied or [None] * LINES
    lines = array("Q", [each is not None for each in page.fetched + dirtied])

    def settle(last_store: int) -> None:
        marks = {pc: mark._replace(pc=pc) for pc in set(lines) if pc > 1}
        if marks:
            every = list(map(marks.get, lines, page.fetched + dirtied))
            page.fetched[:], dirtied[:] = every[:LINES], every[LINES:]
        if 0 <= last_store - start < len(page.data):
            stored_last(page, page.line(last_store - start))

    return Loan(start, page.data, page.host, page.stored, page.before, lines, settle)
