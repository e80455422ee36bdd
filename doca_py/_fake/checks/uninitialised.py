"""`uninitialised-read`: a kernel depends on heap bytes that nobody has written.

Copying a struct that has such bytes is no mistake, and they are unwritten in the copy too. But a
copy is reported where it can be no such struct: the buffer was never written at all, or a lone load
or a library call takes nothing but unwritten bytes, from a stretch too long for padding.
"""

from __future__ import annotations

from typing import Any

from doca_py._fake.checks.shadow_map import ShadowMap
from doca_py._fake.checks.undefined_flow import fate_of
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.traps import name_bytes

_WORD = 8


class _UnwrittenShadow:
    """An actor's `notes` hold, for each store that is about to copy unwritten bits, its load."""

    def __init__(self, process: Process, region: Region) -> None:
        self._process = process
        self._region = region
        self._unwritten = ShadowMap(region, True)
        self._untouched = True
        self._complete = False  # spares the look-up in a buffer that was written in one go

    def load(self, actor: Actor, pc: int, address: int, size: int) -> None:
        if actor.notes:
            actor.notes = {store: note for store, note in actor.notes.items() if note[0] != pc}
        if self._complete or self._unwritten.uniform(address, size) is False:
            return
        gaps = self._gaps(address, size)
        undefined = sum((1 << 8 * length) - 1 << 8 * offset for offset, length in gaps)
        fate = fate_of(self._process.cpu.code, pc, undefined)
        is_no_struct = self._untouched or (fate.is_lone_copy and self._is_blank(address, size))
        if fate.used or (is_no_struct and not fate.merged):
            self._report(actor, pc, address + gaps[0][0], gaps[0][1])
        else:
            actor.notes.update({store: (pc, bits) for store, bits in fate.copies.items()})

    def store(self, actor: Actor, pc: int, address: int, size: int) -> None:
        if pc in actor.notes:
            bits = actor.notes.pop(pc)[1]
            gaps = [(byte, 1) for byte in range(size) if bits >> 8 * byte & 255 == 255]
            self.write(actor, pc, address, size, gaps)
        elif not self._complete and self._unwritten.uniform(address, size) is not False:
            self.write(actor, pc, address, size)

    def atomic(self, actor: Actor, pc: int, address: int, size: int, ordering: int) -> None:
        if self._unwritten.uniform(address, size) is False:
            return
        amo = self._process.cpu.code.fetch(pc)
        if amo is not None and (amo.rd or amo.op != "swap"):  # else it is only a store
            offset, length = self._gaps(address, size)[0]
            self._report(actor, pc, address + offset, length)
        self.write(actor, pc, address, size)

    def read(self, actor: Actor, pc: int, address: int, size: int) -> list[tuple[int, int]]:
        """Return what is to be unwritten in a copy."""
        if actor.is_host or self._complete:
            return []
        if isinstance(actor.name, Activation) and self._is_blank(address, size):
            self._report(actor, pc, address, size)
            return []
        return self._gaps(address, size)

    def write(self, actor: Actor, pc: int, address: int, size: int, copied: Any = None) -> None:
        self._untouched = False
        self._complete = not copied and (self._complete or size == self._region.size)
        self._unwritten.update(address, size, lambda _: False)
        for offset, length in copied or ():
            self._unwritten.update(address + offset, length, lambda _: True)

    def can_sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> bool:
        if store:
            return pc not in actor.notes
        found = set()

        def look(unwritten: bool) -> bool:
            found.add(unwritten)
            return unwritten

        self._unwritten.update_each(addresses, size, look)
        return True not in found

    def sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> None:
        if store:
            self._untouched = False
            self._unwritten.update_each(addresses, size, lambda _: False)

    def _gaps(self, address: int, size: int) -> list[tuple[int, int]]:
        """The offset and length of each stretch that is unwritten."""
        return [(at, length) for at, length, gap in self._unwritten.runs(address, size) if gap]

    def _is_blank(self, address: int, size: int) -> bool:
        """Whether nothing was written to the whole words that these bytes lie in."""
        start = max(address & -_WORD, self._region.base)
        length = min(address + size + _WORD - 1 & -_WORD, self._region.end) - start
        return self._gaps(start, length) == [(0, length)]

    def _report(self, actor: Actor, pc: int, address: int, length: int) -> None:
        process, region, activation = self._process, self._region, actor.name
        # The bundled kernels copy for the host, which may read what it likes.
        if not isinstance(activation, Activation) or activation.site(pc).is_bundled():
            return
        if process.card.reporter.repeated("uninitialised-read", process.image, pc):
            return
        what = "1 byte that was" if length == 1 else f"{length} bytes that were"
        message = f"read of {what} never written, at {name_bytes(process, region, address)}"
        process.card.reporter.warn("uninitialised-read", message, activation.site(pc))


class UninitialisedCheck:
    def __init__(self, process: Process) -> None:
        self._process = process

    def shadow(self, region: Region) -> _UnwrittenShadow | None:
        return _UnwrittenShadow(self._process, region) if region.kind == "heap" else None
