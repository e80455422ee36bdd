"""What the race check remembers about a byte, and which accesses to it conflict.

Programs make order with flags, so accesses to a flag are no race. A flag store is atomic, or is
the first store after a fence and does not update what was just loaded. `flag_loads` picks out the
flag loads. A store carries the clock of its writer's last fence to whoever loads it. For that
reader, the clock takes effect at its own next fence.

A store that only follows a fence may as well be data. It counts as data where it meets a plain
load or store, on bytes that nobody has polled.

A test of a `volatile` may read a flag too. It races only with a store whose thread had tested the
same bytes, or with data that a flag should have ordered.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from doca_py._fake.cpu.memory.order import HOST_SLOT, Clock, Interval, OrderedActor, join
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.flag_loads import NOT_A_LOAD, Load, is_plain_data
from doca_py._fake.hw.window.page import LINE
from doca_py._fake.report.location import SourceLocation

WORD = 8

_MAX_READERS = 64  # remembered for one byte
_MAX_OUTCOMES = 256
_READS_OF_A_PEER = ("read", "atomic add")

_SEEN, AWAITED = object(), object()
"""Keys of `actor.seen`. Each gives, by writer, the last flag that it loaded or waited for."""


class FlagUse(NamedTuple):
    """An access that may be to a flag. `step` is as in `Access`."""

    address: int
    step: int
    interval: Interval


class Trail:
    """What an activation has done with flags, for the advice. It outlasts the activation."""

    __slots__ = ("steps", "uses")

    def __init__(self) -> None:
        self.steps = 0
        self.uses: dict[int, FlagUse] = {}  # by instruction, in the last epoch in which it ran


class Access(NamedTuple):
    """`step` numbers an activation's instructions, in the order of their first runs in an epoch."""

    who: Any  # an Activation, a work request, or the host's call
    slot: int
    epoch: int
    interval: Interval
    pc: int
    verb: str  # "reads", "writes" or "atomically updates"
    is_flag: bool
    is_volatile_test: bool = False
    trail: Trail | None = None
    step: int = 0

    @classmethod
    def of(cls, actor: OrderedActor, pc: int, verb: str, is_flag: bool = False) -> Access:
        return cls(actor.name, *actor.stamp(), actor.interval, pc, verb, is_flag)

    @property
    def is_host(self) -> bool:
        return self.slot == HOST_SLOT

    @property
    def is_transfer(self) -> bool:
        return not (self.is_host or isinstance(self.who, Activation))

    @property
    def is_atomic(self) -> bool:
        return self.is_flag and (self.verb != "writes" or self.pc in self.who.process.image.atomics)

    @property
    def is_plain_data(self) -> bool:
        who = self.who
        return isinstance(who, Activation) and is_plain_data(who.process.cpu.code, self.pc)

    @property
    def reads_source(self) -> bool:
        """Whether a transfer reads its own side's data. What it reads from a peer may be a flag."""
        return (
            self.verb == "reads"
            and self.is_transfer
            and getattr(self.who, "name", "") not in _READS_OF_A_PEER
        )

    def precedes(self, actor: OrderedActor) -> bool:
        return actor.knows(self.slot, self.epoch)

    def site(self) -> SourceLocation | None:
        if isinstance(self.who, Activation):
            return self.who.site(self.pc)
        site: SourceLocation | None = getattr(self.who, "site", None)
        return site

    def __str__(self) -> str:
        """As the other side of a race. A work request and the host name their own place."""
        place = f" at {self.site()}" if isinstance(self.who, Activation) else ""
        return f"{self.who} {self.verb} the same bytes{place}"


@dataclass(slots=True, eq=False, repr=False)
class History:
    """A byte's last write, and the reads since. It is immutable, so that bytes can share it.

    `carried` is the order that the write hands to a reader. `watchers` are the slots that have
    tested the byte as a flag. `is_blind` says that the writer had not tested it first.
    `was_polled` says that it has served as a flag, and has had only flag stores since.
    """

    write: Access | None = None
    carried: Clock | None = None
    reads: tuple[Access, ...] = ()
    watchers: frozenset[int] = frozenset()
    is_blind: bool = False
    was_polled: bool = False

    def was_tested_by(self, slot: int) -> bool:
        return any(read.is_volatile_test and read.slot == slot for read in self.reads)

    def with_read(self, access: Access, actor: OrderedActor) -> History:
        if self.reads and self.reads[-1] == access:
            return self
        others = [read for read in self.reads[-_MAX_READERS:] if not read.precedes(actor)]
        watchers = self.watchers | {access.slot} if access.is_volatile_test else self.watchers
        reads, was_polled = (*others, access), self.was_polled or bool(watchers)
        return History(self.write, self.carried, reads, watchers, self.is_blind, was_polled)

    def polled(self) -> History:
        if self.was_polled:
            return self
        return History(self.write, self.carried, self.reads, self.watchers, self.is_blind, True)


UNTOUCHED = History()


class Judge(Protocol):
    def conflict(self, actor: OrderedActor, access: Access, earlier: Access) -> None:
        """Nothing orders `earlier` before `access`, and one of the two writes."""


class Accessor:
    """One instruction of one actor in one epoch. Its effect on a history is worked out once."""

    __slots__ = ("_access", "_actor", "_judge", "_load", "_outcomes", "_updated", "_written")

    def __init__(
        self,
        judge: Judge,
        actor: OrderedActor,
        access: Access,
        load: Load = NOT_A_LOAD,
        *,
        carries: bool = True,
        judged_as: OrderedActor | None = None,
    ) -> None:
        self._judge = judge
        self._actor = judged_as or actor
        self._access = access
        self._load = load
        # A transfer is whole when it lands, so any byte of it may serve as a flag.
        carried = actor.snapshot() if access.is_transfer else actor.published
        self._written = History(access, carried if carries else None, is_blind=True)
        self._updated = History(access, self._written.carried)
        self._outcomes: dict[History, History] = {}

    def touch(self, old: History) -> History:
        new = self._outcomes.get(old)
        if new is None:
            if len(self._outcomes) > _MAX_OUTCOMES:
                self._outcomes.clear()
            access, write = self._access, old.write
            is_unordered = write is not None and not write.precedes(self._actor)
            if write is not None and is_unordered and self._races_with_write(old, write):
                self._judge.conflict(self._actor, access, write)
                is_poll = False
            elif is_poll := access.verb != "writes":
                self._receive(old)
                is_poll = is_unordered
            new = self._read(old) if access.verb == "reads" else self._write(old)
            if is_poll or (old.was_polled and access.is_flag):
                new = new.polled()
            self._outcomes[old] = new
        return new

    def _races_with_write(self, old: History, write: Access) -> bool:
        access, actor = self._access, self._actor
        if write.is_host:
            return not self._load.may_poll(self._flag_size(write.who.size))
        if access.reads_source:
            return not write.is_atomic
        if access.verb == "reads" and (access.is_flag or write.is_flag):
            is_data = self._is_data(write) or _is_no_flag(old, write, access)
            return not access.is_flag and is_data
        if access.is_volatile_test and old.is_blind and not write.is_transfer:
            return self._follows_flag(write)
        if access.is_flag and write.is_flag:
            return _is_no_flag(old, write, access) and write.is_plain_data
        # Whoever has seen a flag raised may read it again, and lower it.
        was_awaited = flags_of(actor, AWAITED).get(write.slot, UNTOUCHED).write == write
        was_awaited |= old.is_blind and old.was_tested_by(access.slot)
        was_raised = write.is_flag or was_awaited or (old.carried is not None and access.is_flag)
        return not (was_raised and access.slot in old.watchers)

    def _flag_size(self, size: int) -> bool:
        """Whether a host's write is small enough to be a flag, or a command for a thread."""
        who = self._access.who
        runs_again = isinstance(who, Activation) and who.kind in ("thread", "handler")
        return size <= (LINE if runs_again else WORD)

    def _follows_flag(self, write: Access) -> bool:
        """Whether this actor has loaded another flag, which the writer stored no earlier."""
        flag = flags_of(self._actor, _SEEN).get(write.slot, UNTOUCHED).write
        return flag is not None and flag != write and flag.epoch >= write.epoch

    def _is_data(self, write: Access) -> bool:
        """Whether a store that follows a fence was itself followed by a flag, with no fence."""
        flag = flags_of(self._actor, _SEEN).get(write.slot, UNTOUCHED).write
        if flag is None or flag == write or flag.interval is not write.interval:
            return False
        return flag.epoch >= write.epoch and not write.is_atomic

    def _receive(self, old: History) -> None:
        actor, write = self._actor, old.write
        if write is None:
            return
        if old.carried:
            # The host's call has returned before its next begins, so its flags need no acquire.
            join(actor.clock if write.is_host else actor.received, old.carried)
        if (self._access.is_flag or self._access.is_volatile_test) and write.slot != actor.slot:
            flags_of(actor, _SEEN)[write.slot] = old
            if self._load.waits:
                flags_of(actor, AWAITED)[write.slot] = old

    def _read(self, old: History) -> History:
        access = self._access
        if not access.is_flag:
            return old.with_read(access, self._actor)
        if access.slot in old.watchers or not self._load.may_be_tested:
            return old
        watchers = old.watchers | {access.slot}
        return History(old.write, old.carried, old.reads, watchers, old.is_blind, was_polled=True)

    def _write(self, old: History) -> History:
        access, actor = self._access, self._actor
        is_blind = not old.was_tested_by(access.slot)
        if old.reads and not access.is_atomic:
            reads = [read for read in old.reads if not read.precedes(actor)]
            if access.is_flag:
                reads = [r for r in reads if r.reads_source or _is_no_flag(old, access, r)]
            if is_blind and not access.is_transfer:
                reads = [read for read in reads if not read.is_volatile_test]
            # The judge may excuse the host's read, so that must not hide another.
            for read in {read.is_host: read for read in reads}.values():
                self._judge.conflict(actor, access, read)
        if access.verb == "writes" or not old.carried:
            return self._written if is_blind else self._updated
        if old.write == access:
            return old
        # An AMO passes on what those before it have published.
        carried = old.carried.copy()
        join(carried, actor.published or Clock())
        return History(access, carried)


def _is_no_flag(history: History, store: Access, other: Access) -> bool:
    """Whether another access to its bytes shows that a store after a fence is one of data."""
    return not (history.was_polled or store.is_atomic) and other.is_plain_data


def flags_of(actor: OrderedActor, kind: object) -> dict[int, History]:
    flags: dict[int, History] = actor.seen.setdefault(kind, {})
    return flags
