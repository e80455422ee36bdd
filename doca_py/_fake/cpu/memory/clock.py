"""Vector clocks whose cost does not grow with the number of actors.

With thousands of launches in flight, a clock has thousands of entries and differs from the next
clock in a few. So the entries are kept in an immutable radix tree. A copy shares the whole tree,
and a join skips the subtrees that both sides share.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any


class _Node(dict[int, Any]):
    """Its values are nodes, or epochs at height 0. It never changes, and compares by identity."""

    __slots__ = ()
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__
    __ne__ = object.__ne__


_EMPTY = _Node()
_HEIGHT = 3


class Clock:
    """For each slot, the latest epoch that is known."""

    root = _EMPTY

    def __bool__(self) -> bool:
        return self.root is not _EMPTY

    def __len__(self) -> int:
        """How many slots it knows of."""
        nodes = [self.root]
        for _ in range(_HEIGHT):
            nodes = [child for node in nodes for child in node.values()]
        return sum(map(len, nodes))

    def __getitem__(self, slot: int) -> int:
        node = self.root.get(slot >> 12, _EMPTY).get(slot >> 8, _EMPTY)
        epoch: int = node.get(slot >> 4, _EMPTY).get(slot, 0)
        return epoch

    def copy(self) -> Clock:
        clock = Clock()
        clock.root = self.root
        return clock

    def with_entry(self, slot: int, epoch: int) -> Clock:
        clock = Clock()
        clock.root = _with_entry(self.root, _HEIGHT, slot, epoch)
        return clock


def join(into: Clock, other: Clock) -> None:
    """Raise each entry of `into` to that of `other`."""
    ours, theirs = into.root, other.root
    if theirs is not _EMPTY and theirs is not ours:
        into.root = theirs if ours is _EMPTY else _MERGES[_HEIGHT](ours, theirs, _HEIGHT)


def _with_entry(node: _Node, height: int, slot: int, epoch: int) -> _Node:
    key, copy = slot >> 4 * height, _Node(node)
    copy[key] = _with_entry(node.get(key, _EMPTY), height - 1, slot, epoch) if height else epoch
    return copy


def _merge(left: _Node, right: _Node, height: int) -> _Node:
    """The join of two nodes. It is one of the two if possible, so that clocks go on sharing."""
    changes = {}
    is_right = left.keys() <= right.keys()
    for key, theirs in right.items():
        ours = left.get(key)
        if ours is None:
            changes[key] = theirs
        elif ours is not theirs:
            both = _MERGES[height - 1](ours, theirs, height - 1) if height else max(ours, theirs)
            is_right = is_right and both == theirs
            if both != ours:
                changes[key] = both
    if is_right:
        return right
    return _Node(left | changes) if changes else left


# Successive joins differ along one path, so a cache answers for the rest of the tree. Each height
# has its own, or a miss near the root would push out the others there, which would then miss too.
_MERGES = [lru_cache(maxsize=256)(_merge) for _ in range(_HEIGHT + 1)]
