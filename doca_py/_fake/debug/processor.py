"""A processor that shows a debugger each instruction, and schedules as the plain one does.

Code in which the debugger has no interest runs translated. The rest is stepped, and must be
preempted at the same instructions, or a seed would take another path.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, Protocol

from doca_py._fake.cpu.hart import EXIT, NO_PLATFORM, Entry, Hart
from doca_py._fake.cpu.idle.detector import Detector
from doca_py._fake.cpu.idle.polling import SkippedLoop
from doca_py._fake.cpu.idle.stepper import Step, plain_step, step
from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.cpu.platform import PREEMPTED, Platform, Stop
from doca_py._fake.cpu.processor import Processor
from doca_py._fake.cpu.translate.access import pause
from doca_py._fake.debug.symbols import IDLE


class Observer(Protocol):
    """In each call, `hart.next_pc` is the next instruction. The observer may change it."""

    @property
    def edits(self) -> int:
        """Counts its changes to registers and memory."""

    def follows(self, hart: Hart, code: Collection[int]) -> bool:
        """Whether it wants to see the hart run the instructions at these addresses."""

    def before(self, hart: Hart) -> None: ...

    def after(self, hart: Hart, *, was_call: bool) -> None: ...


class ObservedProcessor(Processor):
    def __init__(self, observer: Observer, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._observer = observer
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
        unit = self.code.unit(pc, self.mode).block_ends.keys()

        def entry(hart: Hart, label: int) -> int:
            hart.next_pc = label
            is_followed = self._observer.follows(hart, unit)
            if hart.next_pc != label:
                return hart.next_pc
            return self._step_through(hart, unit) if is_followed else translated(hart, label)

        return entry, labels

    def _step_through(self, hart: Hart, unit: Collection[int]) -> int:
        """Do what a translated unit does, and leave it where that would."""
        hart.x[:] = [value & MASK for value in hart.x]
        # A unit stores its budget only as it leaves or reads a counter, and the device's clock
        # lags accordingly.
        budget = shown = hart.budget
        try:
            while hart.next_pc in unit and (instruction := self.code.fetch(hart.next_pc)):
                if self.fine and instruction.is_shared_access:
                    if hart.quantum <= 0:
                        return pause(hart, instruction.pc)
                    hart.quantum -= 1
                hart.budget = shown = budget if instruction.kind == "csr" else shown
                if isinstance(step(hart), Stop):
                    return -1
                budget -= 1
                if budget <= 0 and (instruction.kind == "jalr" or hart.next_pc <= instruction.pc):
                    return pause(hart, hart.next_pc)
                if not instruction.successors:
                    break
            return hart.next_pc
        finally:
            hart.budget = budget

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


class _ObservedDetector(Detector):
    """Skips the same iterations, and then runs them again if the observer wants to see them."""

    def __init__(self, hart: Hart, misses: dict[int, tuple[int, int]], observer: Observer) -> None:
        super().__init__(hart, misses)
        self._observer = observer
        self._edits = observer.edits

    def _skip(self, loop: SkippedLoop) -> Stop | None:
        hart, proof = self._hart, loop.proof
        is_followed = self._observer.follows(hart, {each.instruction.pc for each in proof.steps})
        if self._is_outdated():
            return PREEMPTED
        if not is_followed:
            return super()._skip(loop)
        cells = {cell: hart.space.peek(*cell) for cell in proof.cells}
        start, before = hart.retired, (hart.x[:], hart.next_pc, hart.deadline, hart.budget)
        stop = super()._skip(loop)
        if skipped := hart.retired - start:
            after = hart.deadline, hart.budget
            hart.x[:], hart.next_pc, hart.deadline, hart.budget = before
            for cell, value in cells.items():
                if value is not None and value != hart.space.peek(*cell):
                    hart.space.poke(*cell, value)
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
