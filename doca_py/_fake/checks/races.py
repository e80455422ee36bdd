"""`data-race`: two actors touch the same bytes, one of them writes, and nothing orders them."""

from __future__ import annotations

from functools import partial
from typing import Any

from doca_py._fake.checks.race_advice import advice
from doca_py._fake.checks.race_history import UNTOUCHED, Access, Accessor, FlagUse, Trail
from doca_py._fake.checks.race_host import HostAccesses
from doca_py._fake.checks.race_host_memory import HostMemoryCheck
from doca_py._fake.checks.race_streams import are_in_one_stream, copy_among, transfer_accessor
from doca_py._fake.checks.shadow_map import ShadowMap
from doca_py._fake.cpu.memory.order import OrderedActor, join
from doca_py._fake.cpu.memory.region import Region, Shadow
from doca_py._fake.cpu.memory.space import Observer
from doca_py._fake.hw.flag_loads import NOT_A_LOAD, Load, classify
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.queues.wqe import NIC
from doca_py._fake.hw.traps import name_bytes


class _RaceShadow(Shadow):
    """Ordering is on whenever this check is, so every actor here is an OrderedActor."""

    def __init__(self, process: Process, region: Region) -> None:
        self._process = process
        self._region = region
        self._atomics = process.image.atomics
        self._histories = ShadowMap(region, UNTOUCHED)
        self._host = HostAccesses(process, region, self._histories)
        self._address = region.base  # of the present access

    def load(self, actor: Any, pc: int, address: int, size: int) -> None:
        actor.last_load = self._address = address
        accessor = actor.accesses.get((self, pc)) or self._loader(actor, pc, "reads")
        self._histories.update(address, size, accessor.touch)

    def store(self, actor: Any, pc: int, address: int, size: int) -> None:
        is_flag = (actor.just_fenced and actor.last_load != address) or pc in self._atomics
        actor.just_fenced, actor.has_stored = False, True
        self._touch(actor, pc, address, size, "writes", is_flag)

    def atomic(self, actor: Any, pc: int, address: int, size: int, ordering: int) -> None:
        if ordering & 1:
            actor.fence(publishes=True, receives=False)
        self._address = address
        accessor = actor.accesses.get((self, pc)) or self._loader(actor, pc, "atomically updates")
        self._histories.update(address, size, accessor.touch)
        actor.just_fenced, actor.last_load = False, -1
        if ordering & 2:
            actor.fence(publishes=False, receives=True)

    def read(self, actor: Any, pc: int, address: int, size: int) -> None:
        if actor.is_host:
            self._host.read(actor, address, size)
        elif accessor := transfer_accessor(self, actor, "reads", carries=True):
            self._address = address
            self._histories.update(address, size, accessor.touch)
            # The host may poll a flag by copying it.
            join(actor.clock, actor.name.part_of.actor.received)
        else:
            self._touch(actor, pc, address, size, "reads", False)

    def write(self, actor: Any, pc: int, address: int, size: int, copied: Any = None) -> None:
        if actor.is_host:
            self._host.write(actor, address, size)
        elif actor is NIC:
            self._histories.update(address, size, lambda _: UNTOUCHED)
        elif accessor := transfer_accessor(self, actor, "writes", carries=True):
            self._address = address
            self._histories.update(address, size, accessor.touch)
        else:
            actor.just_fenced, actor.has_stored = False, True
            self._touch(actor, pc, address, size, "writes", False)

    def sweep(self, actor: Any, pc: int, addresses: range, size: int, store: bool) -> None:
        self._address = addresses[0]
        if store:
            actor.just_fenced, actor.has_stored = False, True
            accessor = self._accessor(actor, pc, "writes", pc in self._atomics)
        else:
            accessor = actor.accesses.get((self, pc)) or self._loader(actor, pc, "reads")
        self._histories.update_each(addresses, size, accessor.touch)

    def conflict(self, actor: OrderedActor, access: Access, earlier: Access) -> None:
        if earlier.is_host:
            self._host.overtaken(earlier, access, self._address)
        elif access.is_flag and earlier.is_flag:
            # Threads may raise one flag together, so these stores race only if their values differ.
            store = self._process.cpu.code.fetch(access.pc)
            value = partial(self._process.space.peek, self._address, store.size if store else 1)
            report = partial(self._report, actor, access, earlier, self._address)
            before = value()
            access.interval.on_end[self, access.pc, earlier] = lambda: (
                None if value() in (before, None) else report()
            )
        elif not are_in_one_stream(access, earlier):
            self._report(actor, access, earlier, self._address)

    def _report(self, actor: OrderedActor, access: Access, earlier: Access, address: int) -> None:
        reporter, site = self._process.card.reporter, access.site()
        if site is None or not reporter.repeated("data-race", site.image, site.pc):
            memory = name_bytes(self._process, self._region, address)
            message = (
                f"{access.who} {access.verb} {memory}, and {earlier}, with nothing to order the two"
            )
            if copy := copy_among(access, earlier):
                copy.report(message, is_with_host=False)
            else:
                reporter.warn("data-race", message, site, hint=advice(actor, access, earlier))

    def _touch(
        self, actor: OrderedActor, pc: int, address: int, size: int, verb: str, is_flag: bool
    ) -> None:
        self._address = address
        self._histories.update(address, size, self._accessor(actor, pc, verb, is_flag).touch)

    def _accessor(self, actor: OrderedActor, pc: int, verb: str, is_flag: bool) -> Accessor:
        key = (self, pc, verb, is_flag)
        accessor: Accessor | None = actor.accesses.get(key)
        if accessor is None:
            access = self._first_run(actor, pc, verb, is_flag, NOT_A_LOAD)
            accessor = actor.accesses[key] = Accessor(self, actor, access, NOT_A_LOAD)
        return accessor

    def _loader(self, actor: OrderedActor, pc: int, verb: str) -> Accessor:
        load = classify(self._process.cpu.code, pc)
        access = self._first_run(actor, pc, verb, load.is_flag, load)
        accessor = Accessor(self, actor, access, load)
        actor.accesses[self, pc] = accessor
        return accessor

    def _first_run(
        self, actor: OrderedActor, pc: int, verb: str, is_flag: bool, load: Load
    ) -> Access:
        """The access of an instruction that has not run in this epoch."""
        trail = actor.seen.get(Trail) or actor.seen.setdefault(Trail, Trail())
        step = trail.steps = trail.steps + 1
        if is_flag or pc in self._process.image.volatiles:
            trail.uses[pc] = FlagUse(self._address, step, actor.interval)
        stamp = *actor.stamp(), actor.interval
        return Access(actor.name, *stamp, pc, verb, is_flag, load.is_volatile_test, trail, step)

    def on_free(self) -> None:
        self._host.settle()


def observe_races(process: Process) -> Observer:
    """Watch the card's host memory, and the process's shared regions."""
    host = process.card.host
    host.observer = host.observer or HostMemoryCheck(process.card)
    return lambda region: _RaceShadow(process, region) if region.kind in ("heap", "data") else None
