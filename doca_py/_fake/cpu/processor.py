"""One program loaded into one address space, with the harts that run it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from doca_py._fake.cpu.hart import EXIT, NO_PLATFORM, Entry, Hart, Tracker
from doca_py._fake.cpu.isa.abi import A0, MASK, RA
from doca_py._fake.cpu.memory.region import Region, RegionKind
from doca_py._fake.cpu.memory.space import GAP, AddressSpace
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.cpu.platform import BLOCKED, RETURNED, Platform, Stop
from doca_py._fake.cpu.translate.access import AccessSite, pause, unit_globals
from doca_py._fake.cpu.translate.code import Code
from doca_py._fake.cpu.translate.mode import Mode

if TYPE_CHECKING:
    from doca_py._fake.cpu.coverage import Coverage

_STACKS = 0x2800_0000  # above any image, and low, because Python is fastest on numbers under 2**30


class Processor:
    """Maps the image's segments into `space`, and runs its code.

    With `fine`, a hart can be stopped between any two loads or stores. With `coverage`, what
    runs is counted there. Stacks are regions of kind "stack", whose `owner` is their hart.
    """

    def __init__(
        self,
        code: Code,
        space: AddressSpace,
        *,
        stack_size: int = 8192,
        fine: bool = False,
        coverage: Coverage | None = None,
    ) -> None:
        self.code = code
        self.space = space
        self.fine = fine
        self.mode = Mode(fine=fine, counting=coverage is not None)
        self.hits = coverage.counters(code.image) if coverage is not None else None
        self.entries: dict[int, Entry] = {EXIT: _finish}
        self._misses: dict[int, tuple[int, int]] = {}
        self._stack_size = stack_size & -16
        self._next_stack = _STACKS
        self._new_tracker: Callable[[Hart], Tracker] | None = None
        self._idle: list[Hart] = []
        for address, data, size, writable, executable in code.image.segments:
            kind: RegionKind = "code" if executable else "data" if writable else "constants"
            if size:
                space.add(Region(address, size, kind, data=data))

    def track(self, new_tracker: Callable[[Hart], Tracker], stack_size: int) -> None:
        """Give each hart a tracker, and a stack of this size. Call it before anything runs."""
        self.mode = self.mode._replace(tracked=True)
        self._new_tracker, self._stack_size = new_tracker, stack_size & -16

    def hart(self, platform: Platform = NO_PLATFORM) -> Hart:
        """A hart with a stack of its own. Hand it to `recycle` when it is no longer needed."""
        if self._idle:
            hart = self._idle.pop()
        else:
            stack = self.space.add(Region(self._next_stack, self._stack_size, "stack"))
            self._next_stack = (stack.end + 2 * GAP - 1) & -GAP
            stack.owner = hart = Hart(self, stack)
            hart.tracker = self._new_tracker(hart) if self._new_tracker else None
        hart.platform = platform
        return hart

    def recycle(self, hart: Hart) -> None:
        hart.platform, hart.poll, hart.probe = NO_PLATFORM, None, None
        self.space.shared_stacks.discard(hart.stack)
        self._idle.append(hart)

    def enter(self, pc: int) -> Entry:
        """Make the entry for a pc that has none yet."""
        if pc in self.code.imports:
            return self.entries.setdefault(pc, _library_call(self.code.imports[pc]))
        if self.code.fetch(pc) is None:
            raise Trap("bad-jump", pc, 4, "execute", self.space.find(pc))
        function, labels = self._link(pc)
        for label in labels:
            self.entries.setdefault(label, function)
        return self.entries[pc]

    def detector(self, hart: Hart) -> Callable[[], Stop | None]:
        """What examines the hart's present loop, to skip it if possible."""
        from doca_py._fake.cpu.idle.detector import Detector  # short kernels never need it

        return Detector(hart, self._misses).probe

    def _link(self, pc: int) -> tuple[Entry, tuple[int, ...]]:
        unit = self.code.unit(pc, self.mode)
        names = unit_globals(self.hits, unit.block_ends)
        for index, description in enumerate(unit.sites):
            names[f"p{index}"] = AccessSite(names, f"s{index}", *description)
        for index, arguments in enumerate(unit.loops):
            from doca_py._fake.cpu.translate.sweep import Loop  # many programs have no counted loop

            names[f"c{index}"] = Loop(*arguments)
        exec(unit.code, names)
        return names["unit"], unit.labels


def _finish(hart: Hart, _: int) -> int:
    hart.stop = RETURNED
    hart.next_pc = EXIT
    return -1


def _library_call(name: str) -> Entry:
    def call(hart: Hart, stub: int) -> int:
        if hart.quantum <= 0:
            return pause(hart, stub)
        hart.quantum -= 1
        result, x = hart.platform.call(name), hart.x
        if isinstance(result, Stop):
            hart.stop = result
            hart.next_pc = stub if result is BLOCKED else x[RA] & ~1
            return -1
        if result is not None:
            x[A0] = result & MASK
        hart.budget -= 1
        return pause(hart, x[RA] & ~1) if hart.budget <= 0 and x[RA] != EXIT else x[RA] & ~1

    return call
