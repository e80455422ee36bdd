"""Breadth-first search, for paths through code and for what a wait depends on."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(
    starts: Iterable[Node], following: Callable[[Node], Iterable[Node]]
) -> Iterator[Node]:
    """Each node once, the nearest first. It goes on from a node only when the next is asked for."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        yield node
        fresh = [each for each in dict.fromkeys(following(node)) if each not in seen]
        found += fresh
        seen.update(fresh)
