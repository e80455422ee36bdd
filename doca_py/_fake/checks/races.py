"""`data-race`: two actors touch the same bytes, one of them writes, and nothing orders them.

Flags are how order is made, so their own accesses are no race. A flag store is atomic, or is the
first store after a fence and no update of what was just loaded. A flag load is one that
`flag_loads` picks out. A store carries the clock of its writer's last fence to whoever loads it,
for whom that takes effect at their own next fence.
"""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple, cast

from doca_py._fake.checks.flag_loads import is_flag_load
from doca_py._fake.checks.shadow_map import ShadowMap
from doca_py._fake.cpu.memory.order import Actor, Clock, OrderedActor, join
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.queues.work import WorkRequest
from doca_py._fake.hw.traps import name_bytes, name_memory
from doca_py._fake.report.location import SourceLocation

_MAX_READERS = 64  # remembered for one byte
_MAX_OUTCOMES = 256
_AT_REST = ("polling", "blocked", "suspended")
_FENCE_TOO = (
    "the other side has fenced; after loading the flag, this one needs an acquire too, such as "
    "`__dpa_thread_memory_fence(__DPA_R, __DPA_RW)`"
)


class _Access(NamedTuple):
    who: Any
    slot: int
    epoch: int
    pc: int
    verb: str  # "reads", "writes" or "atomically updates"
    is_flag: bool

    def precedes(self, actor: OrderedActor) -> bool:
        return self.epoch <= actor.clock.get(self.slot, 0)

    def site(self) -> SourceLocation | None:
        if isinstance(self.who, Activation):
            return self.who.site(self.pc)
        return cast(WorkRequest, self.who).site


class _History:
    """What has happened to a byte: its last write, and the reads since. It never changes.

    `watchers` have loaded it as a flag, and `carried` is the order that it hands to a reader.
    """

    __slots__ = ("carried", "reads", "watchers", "write")

    def __init__(
        self,
        write: _Access | None = None,
        carried: Clock | None = None,
        reads: tuple[_Access, ...] = (),
        watchers: frozenset[int] = frozenset(),
    ) -> None:
        self.write = write
        self.carried = carried
        self.reads = reads
        self.watchers = watchers


_UNTOUCHED = _History()


class _Accessor:
    """One instruction of one actor in one epoch. What it does to a history is worked out once."""

    __slots__ = ("_access", "_actor", "_shadow", "_written", "outcomes")

    def __init__(self, shadow: _RaceShadow, actor: OrderedActor, access: _Access) -> None:
        self._shadow = shadow
        self._actor = actor
        self._access = access
        # What a copy brings is whole when it lands, so any byte of it may serve as a flag.
        is_copy = not isinstance(access.who, Activation)
        self._written = _History(access, actor.clock.copy() if is_copy else actor.published)
        self.outcomes: dict[_History, _History] = {}

    def touch(self, old: _History) -> _History:
        new = self.outcomes.get(old)
        if new is None:
            if len(self.outcomes) > _MAX_OUTCOMES:
                self.outcomes.clear()
            if old.write is not None and self._races_with_write(old, old.write):
                self._shadow.report(self._actor, self._access, old.write)
            reads = self._access.verb == "reads"
            new = self.outcomes[old] = self._read(old) if reads else self._write(old)
        return new

    def _races_with_write(self, old: _History, write: _Access) -> bool:
        access = self._access
        if write.precedes(self._actor):
            return False
        if access.verb == "reads" and (access.is_flag or write.is_flag):
            return False
        has_seen_it = access.slot in old.watchers and (old.carried is not None or write.is_flag)
        return not (has_seen_it or (access.is_flag and write.is_flag))

    def _read(self, old: _History) -> _History:
        access, actor = self._access, self._actor
        if old.carried:
            join(actor.received, old.carried)
        if access.is_flag:
            if access.slot in old.watchers:
                return old
            return _History(old.write, old.carried, old.reads, old.watchers | {access.slot})
        if any(read.slot == access.slot and read.epoch == access.epoch for read in old.reads):
            return old
        others = [read for read in old.reads[-_MAX_READERS:] if not read.precedes(actor)]
        return _History(old.write, old.carried, (*others, access), old.watchers)

    def _write(self, old: _History) -> _History:
        access, actor = self._access, self._actor
        if not access.is_flag:
            for read in old.reads:
                if not read.precedes(actor):
                    self._shadow.report(actor, access, read)
                    break
        if access.verb == "writes" or not old.carried:
            return self._written
        # An AMO reads too, and passes on what those before it have published.
        join(actor.received, old.carried)
        if old.write == access:
            return old
        carried = old.carried.copy()
        join(carried, actor.published or {})
        return _History(access, carried)


class _RaceShadow:
    """Ordering is on whenever this check is, so every actor here is an OrderedActor."""

    def __init__(self, process: Process, region: Region) -> None:
        self._process = process
        self._region = region
        self._atomics = process.image.atomics
        self._histories = ShadowMap(region, _UNTOUCHED)
        self._address = region.base  # of the access at work

    def load(self, actor: Any, pc: int, address: int, size: int) -> None:
        actor.last_load = self._address = address
        accessor = actor.accesses.get((self, pc, "load")) or self._loader(actor, pc)
        self._histories.update(address, size, accessor.touch)

    def store(self, actor: Any, pc: int, address: int, size: int) -> None:
        is_flag = (actor.just_fenced and actor.last_load != address) or pc in self._atomics
        actor.just_fenced = False
        self._touch(actor, pc, address, size, "writes", is_flag)

    def atomic(self, actor: Any, pc: int, address: int, size: int, ordering: int) -> None:
        if ordering & 1:
            actor.fence(publishes=True, receives=False)
        self._touch(actor, pc, address, size, "atomically updates", True)
        actor.just_fenced, actor.last_load = False, -1
        if ordering & 2:
            actor.fence(publishes=False, receives=True)

    def read(self, actor: Any, pc: int, address: int, size: int) -> None:
        if actor.is_host:
            self._address = address
            self._histories.update(address, size, partial(self._host_read, actor))
        else:
            self._touch(actor, pc, address, size, "reads", False)

    def write(self, actor: Any, pc: int, address: int, size: int, copied: Any = None) -> None:
        if actor.is_host:
            history = _History(carried=actor.clock.copy())
            self._histories.update(address, size, lambda _: history)
        else:
            actor.just_fenced = False
            self._touch(actor, pc, address, size, "writes", False)

    def can_sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> bool:
        return True

    def sweep(self, actor: Any, pc: int, addresses: range, size: int, store: bool) -> None:
        actor.just_fenced &= not store
        self._address = addresses[0]
        accessor = (
            self._accessor(actor, pc, "writes", pc in self._atomics)
            if store
            else self._loader(actor, pc)
        )
        self._histories.update_each(addresses, size, accessor.touch)

    def report(self, actor: OrderedActor, access: _Access, earlier: _Access) -> None:
        reporter, site = self._process.card.reporter, access.site()
        if site is None or not reporter.repeated("data-race", site.image, site.pc):
            memory = name_bytes(self._process, self._region, self._address)
            message = (
                f"{access.who} {access.verb} {memory}, and {_doing(earlier)}, "
                "with nothing to order the two"
            )
            lacks_a_fence = earlier.epoch <= actor.received.get(earlier.slot, 0)
            reporter.warn("data-race", message, site, hint=_FENCE_TOO if lacks_a_fence else None)

    def _touch(
        self, actor: OrderedActor, pc: int, address: int, size: int, verb: str, is_flag: bool
    ) -> None:
        self._address = address
        self._histories.update(address, size, self._accessor(actor, pc, verb, is_flag).touch)

    def _accessor(self, actor: OrderedActor, pc: int, verb: str, is_flag: bool) -> _Accessor:
        key = (self, pc, verb, is_flag)
        accessor: _Accessor | None = actor.accesses.get(key)
        if accessor is None:
            access = _Access(actor.name, actor.slot, actor.clock[actor.slot], pc, verb, is_flag)
            accessor = actor.accesses[key] = _Accessor(self, actor, access)
        return accessor

    def _loader(self, actor: OrderedActor, pc: int) -> _Accessor:
        accessor = self._accessor(actor, pc, "reads", is_flag_load(self._process.cpu.code, pc))
        actor.accesses[self, pc, "load"] = accessor
        return accessor

    def _host_read(self, host: OrderedActor, history: _History) -> _History:
        """The host races with nobody. But it cannot count on a store that was never fenced."""
        join(host.clock, history.carried or {})
        write = history.write
        if write is None or write.is_flag or not isinstance(write.who, Activation):
            return history
        # One that is still running may be about to fence.
        is_at_rest = write.who.state in _AT_REST
        if is_at_rest and write.epoch > cast("OrderedActor", write.who.actor).last_signal:
            memory = name_memory(self._process, self._region, self._address)
            message = f"the host reads {memory}, which {write.who} has stored to and not fenced"
            self._process.card.reporter.warn("heap-no-writeback", message, write.site())
        return history


def _doing(access: _Access) -> str:
    """A work request names its own place."""
    place = f" at {access.site()}" if isinstance(access.who, Activation) else ""
    return f"{access.who} {access.verb} the same bytes{place}"


class RaceCheck:
    def __init__(self, process: Process) -> None:
        self._process = process

    def shadow(self, region: Region) -> _RaceShadow | None:
        shared = region.kind in ("heap", "data")
        return _RaceShadow(self._process, region) if shared else None
