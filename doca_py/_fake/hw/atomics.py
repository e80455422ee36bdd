"""Remembers who last changed a word atomically, so that a hang can name the holder of a lock."""

from __future__ import annotations

from typing import NamedTuple, TypeVar

from doca_py._fake.hw.resource import Part

K = TypeVar("K")

_REMEMBERED = 4096


class AtomicUpdate(NamedTuple):
    who: Part
    pc: int
    address: int
    old: int
    new: int


class AtomicLog:
    """The latest atomic updates in one process."""

    def __init__(self) -> None:
        self.adds: dict[tuple[int, int], AtomicUpdate] = {}
        """By address and old value, which is the ticket in a ticket lock."""
        self.others: dict[int, AtomicUpdate] = {}
        """By address."""

    def record(self, update: AtomicUpdate, op: str) -> None:
        if op == "add":
            _put(self.adds, (update.address, update.old), update)
        # A swap of one mark for another is a failed attempt, which must not hide the holder.
        elif not (op == "swap" and update.old and update.new and update.address in self.others):
            _put(self.others, update.address, update)


def _put(table: dict[K, AtomicUpdate], key: K, update: AtomicUpdate) -> None:
    if len(table) >= _REMEMBERED:
        table.clear()
    table[key] = update
