"""The translator's options, and its output."""

from types import CodeType
from typing import Any, NamedTuple


class Mode(NamedTuple):
    fine: bool = False  # can stop ahead of each access to shared memory
    counting: bool = False  # counts the blocks that run
    hoist: bool = True  # takes the checks out of counted loops
    tracked: bool = False  # keeps `Region.unwritten`, and tells the hart's tracker of new frames


class Unit(NamedTuple):
    """Code that defines `unit`, and what `Processor` must give it. Only plain data, for marshal."""

    code: CodeType
    labels: tuple[int, ...]
    sites: tuple[tuple[int, int, bool], ...]
    loops: tuple[tuple[Any, ...], ...]
    block_ends: dict[int, int]
