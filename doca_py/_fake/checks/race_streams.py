"""A stream's copy as one side of a race.

A bundled kernel posts the copy late, after whatever the host has done meanwhile. So its transfers
are judged by what the host knew when the copy became free to start, and are named by its line.
"""

from __future__ import annotations

from collections import OrderedDict
from typing import Any
from zlib import crc32

from doca_py._fake.checks.race_history import Access, Accessor, Judge
from doca_py._fake.cpu.memory.order import OrderedActor, SyncPoint
from doca_py._fake.hw.card import Card
from doca_py._fake.report.location import SourceLocation, script_line, script_place
from doca_py._fake.sim.lock import LOCK
from doca_py._runtime.interface import CopySide

_NO_SLOT = -1
_AWAIT_COPY = (
    "leave the memory alone until the copy has ended: call `.result()` on the copy, or "
    "`synchronize()` on its stream"
)
_ORDER_STREAMS = (
    "queue both in one stream, or `record` an event after the first and have the other stream "
    "`wait` for it, or `synchronize()` between them"
)


class StreamCopies:
    """The copies of one device that have started and not ended."""

    def __init__(self) -> None:
        self.started: dict[StreamCopy, None] = {}
        self.by_next_part: dict[tuple[int, int], dict[StreamCopy, None]] = {}
        """By the destination and the source of the transfer that each expects."""

    def claim(self, site: SourceLocation, to: int, start: int, size: int) -> StreamCopy | None:
        """The copy of which a transfer is the next part, if any."""
        copies = self.by_next_part.get((to, start))
        if not copies or not site.is_bundled():
            return None
        copy = next(iter(copies))
        copy.expect((to + size, start + size) if to + size < copy.end_address else None)
        return copy


class StreamCopy:
    """`actor` records nothing. It only holds the order by which the transfers are judged."""

    def __init__(
        self, card: Card, copies: StreamCopies, stream: tuple[int, str], *sides: CopySide
    ) -> None:
        self._card, self._copies = card, copies
        self.stream, self._stream_name = stream
        self._place, self._line = script_place(), script_line()
        destination, source = sides
        self._sides = {"destination": destination, "source": source}
        self._checksums: dict[str, int] = {}
        self._next_part: tuple[int, int] | None = None
        self._began = SyncPoint()
        self._left = source.nbytes
        self.end_address = destination.address + destination.nbytes
        self.actor = OrderedActor(OrderedDict(), str(self), _NO_SLOT, 0)

    def __str__(self) -> str:
        return f"the copy queued in {self._stream_name} at {self._line}"

    def start(self) -> None:
        with LOCK:
            self._card.host.release(self._began)
            self.actor.acquire(self._began)
            self._copies.started[self] = None
            self.expect((self._sides["destination"].address, self._sides["source"].address))
            for role, side in self._sides.items():
                if isinstance(side.memory, memoryview):
                    self._checksums[role] = crc32(side.memory)

    def end(self) -> None:
        with LOCK:
            self._copies.started.pop(self, None)
            self.expect(None)
            self._sides, self._checksums = {}, {}
            self.actor.end()

    def expect(self, part: tuple[int, int] | None) -> None:
        waiting = self._copies.by_next_part
        if self._next_part is not None:
            del waiting[self._next_part][self]
            if not waiting[self._next_part]:
                del waiting[self._next_part]
        if part is not None:
            waiting.setdefault(part, {})[self] = None
        self._next_part = part

    def landing(self, size: int) -> None:
        """A part is about to land. The host's stores show only as changed checksums."""
        self._left -= size
        for role in ("destination",) if self._left else ("destination", "source"):
            checksum, observer = self._checksums.pop(role, None), self._card.host.observer
            if checksum is None or observer is None:
                continue
            side = self._sides[role]
            is_changed = isinstance(side.memory, memoryview) and crc32(side.memory) != checksum
            if is_changed and not observer.written_since(self._began, side.address, side.nbytes):
                self.report(f"the host stored to the {role} of {self} while it was in flight")

    def forget(self, address: int, size: int) -> None:
        """There is no telling any more whether the device wrote these bytes of host memory."""
        for role, side in self._sides.items():
            if side.address < address + size and address < side.address + side.nbytes:
                self._checksums.pop(role, None)

    def report(self, message: str, *, is_with_host: bool = True) -> None:
        hint = _AWAIT_COPY if is_with_host else _ORDER_STREAMS
        self._card.reporter.warn("data-race", message, None, hint=hint, place=self._place)


def transfer_accessor(judge: Judge, actor: Any, verb: str, *, carries: bool) -> Accessor | None:
    """For an actor that is a part of a stream's copy."""
    copy: StreamCopy | None = getattr(actor.name, "part_of", None)
    if copy is None:
        return None
    access = Access.of(actor, 0, verb)._replace(who=copy)
    return Accessor(judge, actor, access, carries=carries, judged_as=copy.actor)


def are_in_one_stream(one: Access, other: Access) -> bool:
    are_copies = isinstance(one.who, StreamCopy) and isinstance(other.who, StreamCopy)
    return are_copies and one.who.stream == other.who.stream


def copy_among(*accesses: Access) -> StreamCopy | None:
    return next((each.who for each in accesses if isinstance(each.who, StreamCopy)), None)
