"""A processor that shows a debugger each instruction, and schedules as the plain one does.

The instructions that the debugger wants to see are stepped, and the rest run translated. Stepped
code must be preempted where translated code is, or a seed would take another path.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any, Protocol

from doca_py._fake.cpu.hart import EXIT, NO_PLATFORM, Entry, Hart
from doca_py._fake.cpu.idle.detector import Detector
from doca_py._fake.cpu.idle.polling import SkippedLoop
from doca_py._fake.cpu.idle.stepper import Step, plain_step, step
from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.cpu.platform import PREEMPTED, Platform, Stop
from doca_py._fake.cpu.processor import Processor
from doca_py._fake.cpu.translate.access import pause
from doca_py._fake.cpu.translate.code import Code
from doca_py._fake.debug.symbols import IDLE
from doca_py._runtime import wall_clock

_PROBE_GAP = 10_000  # instructions


class Observer(Protocol):
    """In each call, `hart.next_pc` is the next instruction. The observer may change it."""

    @property
    def edits(self) -> int:
        """Counts its changes to registers and memory."""

    def follows(self, hart: Hart, code: frozenset[int]) -> frozenset[int]:
        """Those of these instructions that it wants to see the hart run."""

    def stops_in(self, hart: Hart, code: frozenset[int]) -> bool:
        """Whether it steps the hart, or has a breakpoint in this code."""

    def before(self, hart: Hart) -> None: ...

    def after(self, hart: Hart, *, was_call: bool) -> None: ...


class ObservedProcessor(Processor):
    def __init__(self, observer: Observer, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._observer = observer
        self._parts: dict[tuple[frozenset[int], int], Entry] = {}
        self.entries[EXIT] = self._observed_call(self.entries[EXIT])

    def hart(self, platform: Platform = NO_PLATFORM) -> Hart:
        hart = super().hart(platform)
        hart.stepper = self._step
        return hart

    def enter(self, pc: int) -> Entry:
        if pc in self.code.imports:
            self.entries[pc] = self._observed_call(super().enter(pc))
            return self.entries[pc]
        return super().enter(pc) if self.code.fetch(pc) else self._jump_to_data

    def detector(self, hart: Hart) -> Callable[[], Stop | None]:
        return _ObservedDetector(hart, self._misses, self._observer).probe

    def _link(self, pc: int) -> tuple[Entry, tuple[int, ...]]:
        translated, labels = super()._link(pc)
        unit = frozenset(self.code.unit(pc, self.mode).block_ends)

        def entry(hart: Hart, label: int) -> int:
            hart.next_pc = label
            wanted = self._observer.follows(hart, unit)
            if not wanted and hart.next_pc == label:
                return translated(hart, label)
            while (pc := hart.next_pc) in unit:
                if pc in wanted:
                    with wall_clock.stopped():  # or stepping would use up the host's timeouts
                        pc = self._step_through(hart, wanted)
                else:
                    pc = self._part(unit - wanted, pc)(hart, pc)
                last = self.code.fetch(hart.pc)
                if pc not in unit or not (last and last.successors):
                    break
                hart.next_pc = pc
                wanted = self._observer.follows(hart, unit)
            return pc

        return entry, labels

    def _part(self, addresses: frozenset[int], pc: int) -> Entry:
        """A translation that leaves where these instructions end, such as at a breakpoint."""
        if (addresses, pc) not in self._parts:
            restricted = copy(self)
            restricted.code = _PartOfCode(self.code, addresses)
            self._parts[addresses, pc] = Processor._link(restricted, pc)[0]
        return self._parts[addresses, pc]

    def _step_through(self, hart: Hart, addresses: frozenset[int]) -> int:
        """Do what a translation of these instructions does, and pause where it would."""
        hart.x[:] = [value & MASK for value in hart.x]
        while (pc := hart.next_pc) in addresses and (instruction := self.code.fetch(pc)):
            if self.fine and instruction.is_shared_access:
                if hart.quantum <= 0:
                    return pause(hart, pc)
                hart.quantum -= 1
            is_write_back = self.fine and instruction.is_window_write_back
            if is_write_back and hart.platform.begin_write_back(pc):
                return pause(hart, pc)
            if isinstance(step(hart), Stop):
                return -1
            if hart.budget <= 0 and (instruction.kind == "jalr" or hart.next_pc <= pc):
                return pause(hart, hart.next_pc)
            if not instruction.successors:
                break
        return hart.next_pc

    def _step(self, hart: Hart) -> Step | Stop:
        if self.code.fetch(hart.next_pc) is None:
            return plain_step(hart)  # the call's own entry tells the observer
        hart.pc = hart.next_pc
        self._observer.before(hart)
        done = plain_step(hart)
        self._observer.after(hart, was_call=False)
        return done

    def _observed_call(self, call: Entry) -> Entry:
        def entry(hart: Hart, pc: int) -> int:
            if hart.quantum <= 0 and pc != EXIT:
                return call(hart, pc)  # it is preempted ahead of the call
            hart.next_pc = pc
            self._observer.before(hart)
            if hart.next_pc != pc:
                return hart.next_pc
            if (following := call(hart, pc)) >= 0:
                hart.next_pc = following
            elif pc == EXIT:
                hart.next_pc = IDLE
            self._observer.after(hart, was_call=True)
            return hart.next_pc if following >= 0 else following

        return entry

    def _jump_to_data(self, hart: Hart, pc: int) -> int:
        """A function that gdb has called returns to a breakpoint on the stack."""
        hart.next_pc = pc
        self._observer.before(hart)
        if hart.next_pc == pc:
            raise Trap("bad-jump", pc, 4, "execute", self.space.find(pc))
        return hart.next_pc


def code_of_loop(loop: SkippedLoop) -> frozenset[int]:
    return frozenset(each.instruction.pc for each in loop.proof.steps)


class _PartOfCode(Code):
    def __init__(self, whole: Code, addresses: frozenset[int]) -> None:
        super().__init__(whole.image, stored=False)
        self._addresses = addresses

    def fetch(self, pc: int) -> Instruction | None:
        return super().fetch(pc) if pc in self._addresses else None


class _ObservedDetector(Detector):
    """Skips the same iterations, and then runs them again if the observer wants to see them."""

    def __init__(self, hart: Hart, misses: dict[int, tuple[int, int]], observer: Observer) -> None:
        super().__init__(hart, misses)
        self._observer = observer
        self._edits = observer.edits

    def _skip(self, loop: SkippedLoop) -> Stop | None:
        hart, proof, code = self._hart, loop.proof, code_of_loop(loop)
        is_followed = self._observer.follows(hart, code)
        if self._is_outdated():
            return PREEMPTED
        if not is_followed:
            return super()._skip(loop)
        if not hart.processor.fine and self._observer.stops_in(hart, code):
            # With no seed there is no path to keep, so even a loop that waits is run in full.
            hart.probe, hart.probe_at = None, hart.retired + _PROBE_GAP
            return PREEMPTED
        cells = {cell: hart.space.peek(*cell) for cell in proof.cells}
        start, before = hart.retired, (hart.x[:], hart.next_pc, hart.deadline, hart.budget)
        stop = super()._skip(loop)
        if skipped := hart.retired - start:
            after = hart.deadline, hart.budget
            hart.x[:], hart.next_pc, hart.deadline, hart.budget = before
            for cell, value in cells.items():
                if value is not None and value != hart.space.peek(*cell):
                    hart.space.poke(*cell, value)
            with wall_clock.stopped():
                if not self._replay(skipped):
                    return PREEMPTED
            hart.deadline, hart.budget = after
        return stop

    def _replay(self, instructions: int) -> bool:
        processor = self._hart.processor
        hits, processor.hits = processor.hits, None  # the skip has counted them
        try:
            for _ in range(instructions):
                step(self._hart)
                if self._is_outdated():
                    return False
            return True
        finally:
            processor.hits = hits

    def _is_outdated(self) -> bool:
        """An edit voids what was proved, so the hart gets a new detector."""
        if self._edits != self._observer.edits:
            self._hart.probe = None
        return self._edits != self._observer.edits
