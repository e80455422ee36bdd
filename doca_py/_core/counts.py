"""Stack use and instruction counts, as data that prints as a table."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from doca_py._public import public

_ROWS = 10
_NOT_A_CARD = "from the fake's clang build; dpacc's code differs"


@public
class StackUse(dict[str, int]):
    """The most bytes of stack that each kernel has used, largest first. It prints as a table.

    The device library's own frames are not counted.
    """

    def __init__(self, peaks: Mapping[str, int], limit: int) -> None:
        super().__init__(sorted(peaks.items(), key=lambda item: (-item[1], item[0])))
        self.limit = limit
        """The bytes of stack that a thread has."""

    def __str__(self) -> str:
        rows = [(f"{size:,}", _share(size, self.limit), name) for name, size in self.items()]
        title = f"Peak stack use, of {self.limit:,} bytes (counts {_NOT_A_CARD})"
        return "\n".join([title, *_table(("Bytes", "Share", "Kernel"), rows)])


@public
class Hotspot(NamedTuple):
    """How many instructions ran for one line of C."""

    function: str
    file: str | None
    line: int | None
    instructions: int


@public
class Hotspots(list[Hotspot]):
    """Each line that has run, busiest first. It prints as tables of the ten busiest."""

    def __init__(self, counts: Mapping[tuple[str, str | None, int | None], int]) -> None:
        spots = (Hotspot(*place, count) for place, count in counts.items())
        super().__init__(sorted(spots, key=lambda spot: (-spot.instructions, str(spot))))

    def by_function(self) -> dict[str, int]:
        """The instructions of each function, less those of its callees, busiest first."""
        totals: Counter[str] = Counter()
        for spot in self:
            totals[spot.function] += spot.instructions
        return dict(totals.most_common())

    def __str__(self) -> str:
        functions = self.by_function()
        total = sum(functions.values())
        lines = [(f"{_place(spot)} in {spot.function}", spot.instructions) for spot in self]
        text = [f"Instructions run, not a card's times (counts {_NOT_A_CARD})"]
        for heading, counts in (("Function", list(functions.items())), ("Line", lines)):
            rows = [(f"{count:,}", _share(count, total), name) for name, count in counts[:_ROWS]]
            text += _table(("Instructions", "Share", heading), rows)
        return "\n".join(text)


def _place(spot: Hotspot) -> str:
    return f"{os.path.basename(spot.file)}:{spot.line}" if spot.file else "no line"


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%}"


def _table(headings: tuple[str, str, str], rows: list[tuple[str, str, str]]) -> list[str]:
    width = max(len(row[0]) for row in (headings, *rows))
    return [f"  {count:>{width}}  {share:>5}  {name}" for count, share, name in (headings, *rows)]
