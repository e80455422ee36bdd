"""Races in host memory, among transfers and the kernels that reach it through windows.

The host's own loads and stores leave no trace. It is taken to have seen whatever has landed.
"""

from __future__ import annotations

from typing import Any

from doca_py._fake.checks.race_advice import AWAIT_COMPLETION
from doca_py._fake.checks.race_history import UNTOUCHED, Access, Accessor
from doca_py._fake.checks.race_streams import (
    StreamCopies,
    StreamCopy,
    are_in_one_stream,
    copy_among,
    transfer_accessor,
)
from doca_py._fake.checks.shadow_map import ShadowMap
from doca_py._fake.cpu.memory.order import OrderedActor, SyncPoint
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.flag_loads import classify
from doca_py._fake.hw.host import Registration
from doca_py._runtime.interface import CopySide

_HAND_OVER = (
    "give each thread its own 64-byte lines, or hand them over: write back, and only then set an "
    "event or release a lock that the other thread waits for before it invalidates"
)


class HostMemoryCheck:
    """It goes by host address, since several keys may cover one array."""

    def __init__(self, card: Card) -> None:
        self._card = card
        self._reporter = card.reporter
        self._copies = StreamCopies()
        self.claim = self._copies.claim
        self._histories = ShadowMap(Region(0, 1 << 63, "host"), UNTOUCHED)
        self._touched: set[Registration] = set()
        self._place: tuple[Registration, int] | None = None  # of the present access

    def watch_copy(
        self, stream: tuple[int, str], destination: CopySide, source: CopySide
    ) -> StreamCopy:
        return StreamCopy(self._card, self._copies, stream, destination, source)

    def transfer(
        self, key: Registration, actor: Any, address: int, size: int, *, writing: bool
    ) -> None:
        """Transfers that the host posts are left out: how it learns of their end is not seen."""
        if isinstance(actor, OrderedActor) and getattr(actor.name, "site", None) is not None:
            verb = "writes" if writing else "reads"
            if accessor := transfer_accessor(self, actor, verb, carries=False):
                self._update(key, accessor, address, size)
            else:
                self._touch(key, actor, Access.of(actor, 0, verb), address, size)

    def load(self, key: Registration, actor: Any, pc: int, address: int, size: int) -> None:
        if not classify(actor.name.process.cpu.code, pc).is_flag:
            self._touch(key, actor, Access.of(actor, pc, "reads"), address, size)

    def write_back(
        self, key: Registration, actor: Any, pc: int, epoch: int, address: int, size: int
    ) -> None:
        access = Access.of(actor, pc, "writes")._replace(epoch=epoch)
        self._touch(key, actor, access, address, size)

    def written_since(self, point: SyncPoint, address: int, size: int) -> bool:
        writes = (history.write for _, _, history in self._histories.runs(address, size))
        return any(write and write.epoch > point.clock[write.slot] for write in writes)

    def revoked(self, key: Registration) -> None:
        if key in self._touched:
            self._touched.remove(key)
            self._histories.update(key.start, key.size, lambda _: UNTOUCHED)
            for copy in self._copies.started:
                copy.forget(key.start, key.size)

    def conflict(self, actor: OrderedActor, access: Access, earlier: Access) -> None:
        if self._may_poll(access) or self._may_poll(earlier) or are_in_one_stream(access, earlier):
            return
        assert self._place is not None
        key, address = self._place
        message = (
            f"{access.who} {access.verb} host memory from byte {address - key.start} of {key}, "
            f"and {earlier}, with nothing to order the two"
        )
        if copy := copy_among(access, earlier):
            copy.report(message, is_with_host=False)
            return
        hint = AWAIT_COMPLETION if access.is_transfer or earlier.is_transfer else _HAND_OVER
        self._reporter.warn("data-race", message, access.site(), hint=hint)

    def _may_poll(self, access: Access) -> bool:
        """A window load that is tested counts as the load of a flag, even with no loop."""
        if access.is_transfer or access.verb != "reads":
            return False
        return classify(access.who.process.cpu.code, access.pc).may_be_tested

    def _touch(
        self, key: Registration, actor: OrderedActor, access: Access, address: int, size: int
    ) -> None:
        accessor = actor.accesses.get((self, access))
        if accessor is None:
            # Order reaches a reader of host memory through `Host.visible`, and not with the bytes.
            accessor = actor.accesses[self, access] = Accessor(self, actor, access, carries=False)
        self._update(key, accessor, address, size)

    def _update(self, key: Registration, accessor: Accessor, address: int, size: int) -> None:
        self._touched.add(key)
        self._place = key, address
        self._histories.update(address, size, accessor.touch)
