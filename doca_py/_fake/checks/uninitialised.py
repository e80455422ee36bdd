"""`uninitialised-read`: which bits of memory nobody has written, and the findings about them.

A copy of unwritten bits is unwritten too. `undefined_flow` follows them through registers.
"""

from __future__ import annotations

import mmap
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from doca_py._fake.checks.shadow_map import ShadowMap
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.region import Region, Shadow, Span
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.traps import name_bytes

CODE = "uninitialised-read"

Gap = tuple[int, int, int]
"""An offset, a length, and the unwritten bits of each of those bytes."""

_EQUAL_BYTES = re.compile(rb"\xff+|[^\0]")
_STACK_HINT = (
    "give the variable a value on every path, and check the status of a call that should fill it"
)
_HOST_HINT = (
    "have the kernel write every item, read only those that it wrote (`count=` in Python), or fill "
    "the buffer first"
)


class Read(NamedTuple):
    """An access that met unwritten bytes: `length` of them from `first`. A load has `bits`."""

    shadow: UnwrittenShadow
    pc: int
    address: int
    first: int
    length: int
    bits: int = 0

    @property
    def is_unset_local(self) -> bool:
        """Whether it loads the constant of `unset_locals`. Such a load has no line of its own."""
        return not self.shadow.region.writable


class _SparseBits:
    """For the heap, whose buffers can be huge."""

    def __init__(self, region: Region) -> None:
        self._map = ShadowMap(region, 0xFF)

    def is_written(self, address: int, size: int) -> bool:
        return self._map.uniform(address, size) == 0

    def gaps(self, address: int, size: int) -> list[Gap]:
        return [run for run in self._map.runs(address, size) if run[2]]

    def fill(self, address: int, size: int, bits: int) -> None:
        self._map.update(address, size, lambda _: bits)

    def are_written(self, addresses: range, size: int) -> bool:
        found = set()

        def look(bits: int) -> int:
            found.add(bits)
            return bits

        self._map.update_each(addresses, size, look)
        return not any(found)

    def write_each(self, addresses: range, size: int) -> None:
        self._map.update_each(addresses, size, lambda _: 0)


class _DenseBits:
    """For stacks and the program's own memory. Translated code uses these bits directly."""

    def __init__(self, region: Region) -> None:
        self._origin = region.base & ~7
        size = region.end - self._origin + 7 & ~7
        self._bytes = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        region.unwritten = Span()
        region.unwritten.attach(self._origin, memoryview(self._bytes))

    def is_written(self, address: int, size: int) -> bool:
        start = address - self._origin
        return self._bytes[start : start + size] == bytes(size)

    def gaps(self, address: int, size: int) -> list[Gap]:
        start = address - self._origin
        runs = _EQUAL_BYTES.finditer(self._bytes[start : start + size])
        return [(run.start(), len(run[0]), run[0][0]) for run in runs]

    def fill(self, address: int, size: int, bits: int) -> None:
        start = address - self._origin
        self._bytes[start : start + size] = bytes((bits,)) * size

    def are_written(self, addresses: range, size: int) -> bool:
        return not any(any(self._bytes[lane]) for lane in self._lanes(addresses, size))

    def write_each(self, addresses: range, size: int) -> None:
        for lane in self._lanes(addresses, size):
            self._bytes[lane] = bytes(len(addresses))

    def _lanes(self, addresses: range, size: int) -> list[slice]:
        first, last = addresses[0] - self._origin, addresses[-1] - self._origin
        return [slice(first + byte, last + byte + 1, addresses.step) for byte in range(size)]


class UnwrittenShadow(Shadow):
    """`was_read` says whether a kernel has read any written byte of the region."""

    def __init__(self, check: UninitialisedCheck, region: Region) -> None:
        is_heap = region.kind == "heap"
        self.region = region
        self.was_read = not is_heap
        self._check = check
        self._bits = _SparseBits(region) if is_heap else _DenseBits(region)
        self._untouched = is_heap
        self._complete = False  # spares the look-up in a buffer that was written in one go
        self.fill = self._bits.fill
        self.gaps = self._bits.gaps

    def load(self, actor: Actor, pc: int, address: int, size: int) -> None:
        if self._complete:
            return
        read = None if self._bits.is_written(address, size) else self.find(pc, address, size)
        if read is None:
            self.was_read = True
            return
        bits = 0
        for offset, length, mask in self.gaps(address, size):
            bits |= int.from_bytes(bytes((mask,)) * length, "little") << 8 * offset
        self.was_read |= bits != (1 << 8 * size) - 1
        self._check.loading(actor, read._replace(bits=bits))

    def store(self, actor: Actor, pc: int, address: int, size: int) -> None:
        if not self._complete and not self._bits.is_written(address, size):
            self._untouched = False
            self.fill(address, size, 0)

    def atomic(self, actor: Actor, pc: int, address: int, size: int, ordering: int) -> None:
        if self._complete or self._bits.is_written(address, size):
            return
        amo, read = self._check.process.cpu.code.fetch(pc), self.find(pc, address, size)
        is_store = amo is not None and amo.op == "swap" and not amo.rd
        if read and not is_store and isinstance(actor.name, Activation):
            self._check.report(actor.name.hart, read)
        self.store(actor, pc, address, size)

    def read(self, actor: Actor, pc: int, address: int, size: int) -> list[Gap]:
        """Return what is to be unwritten in a copy."""
        if actor.is_host or self._complete:
            return []
        if self._untouched and isinstance(actor.name, Activation):
            self._check.report(actor.name.hart, Read(self, pc, address, address, size))
            return []
        gaps = self.gaps(address, size)
        self.was_read |= sum(length for _, length, bits in gaps if bits == 0xFF) < size
        return gaps

    def write(self, actor: Actor, pc: int, address: int, size: int, copied: Any = None) -> None:
        self._untouched = False
        if self.region.kind == "heap":
            self._complete = not copied and (self._complete or size == self.region.size)
            self.was_read |= self._complete
        self.fill(address, size, 0)
        for offset, length, bits in copied or ():
            self.fill(address + offset, length, bits)

    def can_sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> bool:
        return store or self._complete or self._bits.are_written(addresses, size)

    def sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> None:
        if not store:
            self.was_read = True
        elif not self._complete:
            self._untouched = False
            self._bits.write_each(addresses, size)

    def set_bits(self, address: int, size: int, bits: int) -> None:
        """Note the unwritten bits of a value that has just been stored."""
        self._complete = False
        for offset, mask in enumerate(bits.to_bytes(size, "little")):
            self.fill(address + offset, 1, mask)

    def find(self, pc: int, address: int, size: int) -> Read | None:
        """The first unwritten stretch among these bytes."""
        gaps = [] if self._complete else self.gaps(address, size)
        return Read(self, pc, address, address + gaps[0][0], gaps[0][1]) if gaps else None


class UninitialisedCheck:
    """`followers` holds, for each hart, what is told of its loads of unwritten bits."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.followers: dict[Hart, Callable[[Read], None]] = {}
        self.unset_mask = -1
        """The address from which `unset_locals` loads the variables that `|` or `&` updates."""
        self._is_bundled: dict[int, bool] = {}

    @staticmethod
    def shadow_of(region: Region) -> UnwrittenShadow:
        return next(shadow for shadow in region.shadows if isinstance(shadow, UnwrittenShadow))

    def first_unwritten(self, pc: int, address: int, size: int) -> Read | None:
        region = self.process.space.find(address)
        if region is None or region.freed:
            return None
        return self.shadow_of(region).find(pc, address, min(size, region.end - address))

    def loading(self, actor: Actor, read: Read) -> None:
        caller = actor.name
        if isinstance(caller, Activation) and not self._is_settled(caller, read.pc):
            self.followers[caller.hart](read)

    def report(self, hart: Hart, read: Read, use: str = "") -> None:
        """`use` completes "the value ...", and says what the hart does with it now."""
        caller, region = hart.platform, read.shadow.region
        if read.is_unset_local and read.bits:
            read = read._replace(pc=hart.pc, bits=0)
        if not isinstance(caller, Activation) or self._is_settled(caller, read.pc):
            return
        what = "1 byte that was" if read.length == 1 else f"{read.length} bytes that were"
        where = "at" if region.kind == "heap" else "in"
        message = f"read of {what} never written, {where} "
        message += name_bytes(self.process, region, read.first)
        if read.is_unset_local:
            message = "use of a local variable that was never written"
        if read.pc == hart.pc and not read.bits and region.kind != "heap":
            site = caller.backtrace()
        else:
            site = caller.site(read.pc)
        details = [f"the value {use} at {caller.site()}"] if use else []
        hint = _STACK_HINT if region.kind == "stack" or read.is_unset_local else None
        self.process.card.reporter.warn(CODE, message, site, details, hint)

    def _is_settled(self, caller: Activation, pc: int) -> bool:
        """Whether a read here needs no new finding. A repeat of one is counted."""
        if self.process.card.reporter.repeated(CODE, self.process.image, pc):
            return True
        # The bundled kernels only copy bytes for the host.
        if pc not in self._is_bundled:
            self._is_bundled[pc] = caller.site(pc).is_bundled()
        return self._is_bundled[pc]


def check_host_read(process: Process, address: int, size: int, item_size: int) -> None:
    """Report the items, among those that the host has read, of which no bit was written."""
    region = process.space.find(address)
    if region is None or region.freed:
        return
    shadow = UninitialisedCheck.shadow_of(region)
    if shadow.find(0, address, size) is None:
        return
    blank: list[range] = []
    start = end = 0
    for offset, length, bits in (*shadow.gaps(address, size), (size + 1, 0, 0xFF)):
        if bits != 0xFF:
            continue
        if offset != end:
            blank += filter(None, [range(-(-start // item_size), end // item_size)])
            start = offset
        end = offset + length
    if blank:
        count = sum(map(len, blank)) * item_size
        where = name_bytes(process, region, address + blank[0].start * item_size)
        message = f"the host read {size} bytes, of which {count} were never written, from {where}"
        process.card.reporter.warn(CODE, message, None, hint=_HOST_HINT)
