"""A processor that runs each stretch of code as Python or as compiled C, whichever is faster.

Both leave a hart in the same state and stop it at the same instructions, so no choice that is made
here can change a run.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from doca_py._fake.cpu.hart import Entry, Hart
from doca_py._fake.cpu.idle.stepper import step
from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.jit.functions import Function, Functions, functions_of
from doca_py._fake.cpu.jit.runtime import LEFT, MISSED, PAUSED
from doca_py._fake.cpu.processor import Processor
from doca_py._fake.cpu.translate.access import pause
from doca_py._fake.cpu.translate.mode import Mode
from doca_py._program.building.forking import NO_FORK

if TYPE_CHECKING:
    from doca_py._fake.cpu.jit.machine import Machine

# Costs, as the number of instructions that translated Python runs in the same time.
_SWITCH_COST = 60  # into compiled code and back
_STEP_COST = 40
_LOAN_COST = 100
_MOST_CREDIT = 50_000.0
_RETRY_SHARE = 32  # Python runs this many times a loss before compiled code is tried again


class JitProcessor(Processor):
    @cached_property
    def functions(self) -> Functions:
        return functions_of(self.code, self.fine)

    @cached_property
    def machine(self) -> Machine:
        with NO_FORK:
            from doca_py._fake.cpu.jit.machine import Machine  # cold kernels never need cffi

        return Machine(self.functions, self.space)

    @cached_property
    def _translated(self) -> dict[int, Entry]:
        return {}

    def enter(self, pc: int) -> Entry:
        is_plain = self.mode == Mode(fine=self.fine, hoist=self.mode.hoist)
        if not is_plain or self.code.fetch(pc) is None:
            return super().enter(pc)
        return self.entries.setdefault(pc, _Choice(self, self.functions.at(pc)).run)

    def translated(self, pc: int) -> Entry:
        """The entry that a plain `Processor` would have."""
        if pc not in self._translated:
            unit, labels = self._link(pc)
            for label in labels:
                self._translated.setdefault(label, unit)
        return self._translated[pc]


class _Choice:
    """The entry for one pc. `_credit` is what compiled code has lately saved when it began here.

    Code that soon needs Python again, for a library call or a window, is faster left in Python.
    """

    __slots__ = ("_credit", "_function", "_processor", "_python")

    def __init__(self, processor: JitProcessor, function: Function) -> None:
        self._processor = processor
        self._function = function
        self._python: Entry | None = None
        self._credit = _MOST_CREDIT / 8

    def run(self, hart: Hart, pc: int) -> int:
        function = self._function
        if function.until_hot <= 0 and function.library is None:
            function.prepare()
        # A step would show the hart's own frame to a watchpoint, which translated code does not.
        if function.library is not None and self._credit > 0 and not hart.stack.shadows:
            self._processor.machine.link(function, function.library)
            return self._run_compiled(hart, pc)
        if self._python is None:
            self._python = self._processor.translated(pc)
        budget = hart.budget
        pc = self._python(hart, pc)
        if function.library is None:
            function.until_hot -= budget - hart.budget + _SWITCH_COST
        else:
            self._credit += (budget - hart.budget) / _RETRY_SHARE
        return pc

    def _run_compiled(self, hart: Hart, pc: int) -> int:
        machine, began = self._processor.machine, hart.deadline - hart.budget
        if pc not in machine.entries:
            hart.x[:] = [value & MASK for value in hart.x]
            return self._step_to_entry(hart, pc)
        why, pc = machine.run(hart, pc)
        if why == PAUSED and pc in machine.entries:
            length, horizon = hart.platform.slices_ahead()
            if hart.deadline - hart.budget < (horizon := min(horizon, hart.probe_at)):
                hart.deadline, hart.budget = hart.retired + length, length
                why, pc = machine.run(hart, pc, length, horizon)
                hart.platform.began_slice(hart.deadline - length)
        saved = hart.deadline - hart.budget - began - _SWITCH_COST - machine.loans * _LOAN_COST
        self._credit = min(self._credit + saved, _MOST_CREDIT)
        if why == PAUSED:
            return pause(hart, pc)
        if why == LEFT:
            return pc
        if why == MISSED and (access := self._processor.code.fetch(pc)):
            machine.missed(hart, hart.x[access.rs1] + access.imm & MASK)
        return self._step_to_entry(hart, pc)

    def _step_to_entry(self, hart: Hart, pc: int) -> int:
        """Step at least once, and stop where translated code would."""
        processor = self._processor
        while (instruction := processor.code.fetch(pc)) is not None:
            if processor.fine and instruction.is_window_write_back:  # it may pause
                return processor.translated(pc)(hart, pc)
            if processor.fine and instruction.is_shared_access:
                if hart.quantum <= 0:
                    return pause(hart, pc)
                hart.quantum -= 1
            hart.next_pc = pc
            step(hart)
            self._credit -= _STEP_COST
            pc = hart.next_pc
            if hart.budget <= 0 and (pc <= instruction.pc or instruction.kind == "jalr"):
                return pause(hart, pc)
            if (
                pc in processor.machine.entries
                or not self._function.start <= pc < self._function.end
            ):
                break
        return pc
