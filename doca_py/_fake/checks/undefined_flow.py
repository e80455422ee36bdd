"""Follows unwritten bits through a hart's registers, and reports where they come to matter.

Compilers load such bits with no harm: to copy a struct with its padding, to set a bit-field, or to
fetch a value before they know that it is needed. So a load alone is no mistake. From such a load,
the hart runs an instruction at a time until no register in use holds an unwritten bit.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from doca_py._fake.abi.device_calls import DECLARED, prototype
from doca_py._fake.checks import look_ahead
from doca_py._fake.checks.undefined_bits import Operand, is_undecided, result_bits
from doca_py._fake.checks.uninitialised import Read, UninitialisedCheck
from doca_py._fake.cpu.hart import EXIT, Hart
from doca_py._fake.cpu.idle.stepper import step
from doca_py._fake.cpu.isa.abi import A0, MASK, SP, int32
from doca_py._fake.cpu.isa.decode import IMMEDIATE, Instruction, signed
from doca_py._fake.cpu.memory.trap import UnwrittenLoad
from doca_py._fake.cpu.platform import PREEMPTED, Stop
from doca_py._fake.hw.activation import Activation

# Stepping is slow, and a loop that is stepped cannot be parked. So following has limits.
_MOST_STEPS = 5000  # instructions after the last load of unwritten bits
_MOST_REPEATS = 100  # times that one load fetches the same bits from the same address
_LONGEST_CHAIN = 100  # operations on one value: no compiler does that many just in case
_PROBE_DELAY = 200  # instructions before the idle detector may look again
_BITWISE = frozenset(["or", "and", "orn", "andn", "bset", "bclr"])


class _Value(NamedTuple):
    """A register's unwritten bits. `chain` counts the operations that have computed with them."""

    bits: int
    read: Read
    chain: int = 0


class UndefinedFlow:
    """One hart's. `grow` is told of each new stack frame, and may refuse it."""

    def __init__(
        self, check: UninitialisedCheck, hart: Hart, grow: Callable[[int, int, int], None]
    ) -> None:
        self._check = check
        self._code = check.process.cpu.code
        self._hart = hart
        self._grow = grow
        self._stack = check.shadow_of(hart.stack)
        self._registers: dict[int, _Value] = {}
        self._spilled: dict[int, _Value] = {}  # by the address of each byte in the hart's stack
        self._repeats: dict[int, tuple[object, int]] = {}
        self._choice: tuple[int, dict[int, _Value]] | None = None  # steps left, and what it selects
        self._blind_copy: Read | None = None
        self._loaded: _Value | None = None
        self._steps_left = 0
        self._is_stepping = False

    def start(self) -> None:
        self._forget()
        self._spilled, self._repeats, self._is_stepping = {}, {}, False
        top = self._hart.x[SP]
        self._stack.fill(top, self._hart.stack.end - top, 0)

    def grow_stack(self, pc: int, old: int, new: int) -> None:
        self._grow(pc, old, new)
        self._stack.fill(new, old - new, 0xFF)
        if self._spilled:
            self._spilled = {at: value for at, value in self._spilled.items() if at >= old}

    def use_register(self, number: int) -> None:
        if number in self._registers:
            self._report(self._registers[number].read, "is passed to a library call")

    def use_memory(self, address: int, size: int) -> None:
        if read := self._check.first_unwritten(self._hart.pc, address, size):
            self._report(read, "is read by a library call")

    def loading(self, read: Read) -> None:
        """A shadow has found unwritten bits in a load that is about to happen."""
        earlier = self._spilled.get(read.first)
        fetched = read.address, read.bits, earlier and earlier.chain
        before, count = self._repeats.get(read.pc, (None, 0))
        count = count + 1 if fetched == before else 0
        if count > _MOST_REPEATS:
            return
        if not self._is_stepping:
            raise UnwrittenLoad
        self._repeats[read.pc] = fetched, count
        self._steps_left = _MOST_STEPS
        self._loaded = earlier._replace(bits=read.bits) if earlier else _Value(read.bits, read)

    def run(self, advance: Callable[[], Stop]) -> Stop:
        while True:
            if self._is_stepping and (stop := self._follow()):
                if stop is not PREEMPTED:
                    self._judge_copy()
                return stop
            try:
                return advance()
            except UnwrittenLoad as load:
                self._take_over(load.narrow)

    def _take_over(self, narrow: int) -> None:
        """Put the hart just ahead of the load that was interrupted."""
        hart = self._hart
        hart.x[:] = [(int32(v) if narrow >> r & 1 else v) & MASK for r, v in enumerate(hart.x)]
        hart.next_pc, hart.probe, hart.poll = hart.pc, None, None
        hart.probe_at = max(hart.probe_at, hart.retired + _PROBE_DELAY)
        if (hits := hart.processor.hits) is not None:
            hits[hart.pc, hart.pc + 4] -= 1
        hart.quantum += 1
        self._is_stepping = True

    def _follow(self) -> Stop | None:
        """Step until the hart stops, or until translated code can go on."""
        hart = self._hart
        while True:
            pc = hart.next_pc
            instruction = self._code.fetch(pc)
            if hart.processor.fine and (instruction is None or instruction.is_shared_access):
                if hart.quantum <= 0:
                    return PREEMPTED
                hart.quantum -= 1
            if instruction is None:
                if stop := self._leave_code(pc):
                    return stop
            else:
                self._execute(instruction)
            self._steps_left -= 1
            if self._steps_left <= 0:
                self._judge_copy()
                self._forget()
            has_jumped = hart.next_pc != pc + 4
            if has_jumped or hart.next_pc in hart.processor.entries:
                self._is_stepping = self._has_more_to_follow()
                if has_jumped and hart.budget <= 0 and hart.next_pc != EXIT:
                    return PREEMPTED
                if not self._is_stepping:
                    return None

    def _has_more_to_follow(self) -> bool:
        registers, pc = self._registers, self._hart.next_pc
        for register in list(registers):
            if not look_ahead.is_live(self._code, pc, register):
                del registers[register]
        if self._blind_copy and self._blind_copy.shadow.was_read:
            self._blind_copy = None
        return bool(registers or self._choice or self._blind_copy)

    def _leave_code(self, pc: int) -> Stop | None:
        """Make a library call, or return from the entry function."""
        caller = self._hart.platform
        if pc == EXIT and A0 in self._registers:
            if isinstance(caller, Activation) and caller.kind == "rpc":
                self._report(self._registers[A0].read, "is returned to the host")
        elif (name := self._code.imports.get(pc)) and name in DECLARED:
            for register in look_ahead.ARGUMENTS[: _parameter_count(name)]:
                self.use_register(register)
        done = step(self._hart)
        for register in look_ahead.CALLER_SAVED:
            self._registers.pop(register, None)
        return done if isinstance(done, Stop) else None

    def _execute(self, instruction: Instruction) -> None:
        hart, registers = self._hart, self._registers
        pc, kind, op, rd, rs1, rs2, imm, size = instruction
        first, second = registers.get(rs1), registers.get(rs2)
        hart.pc, result, self._loaded = pc, None, None
        address = hart.x[rs1] + imm & MASK
        if kind in ("alu", "branch"):
            if source := first or second:
                a = Operand(hart.x[rs1], first.bits if first else 0)
                value = imm & MASK if rs2 == IMMEDIATE else hart.x[rs2]
                b = Operand(value, second.bits if second else 0)
                if first and second and second.chain > first.chain:
                    source = second
                if kind == "alu":
                    result = self._compute(instruction, a, b, source)
                elif not self._choice and is_undecided(op, a, b):
                    self._branch(instruction, source)
        elif first:
            self._report(first.read, "is used as an address")
        elif second and kind == "amo":
            self._report(second.read, "goes into an atomic operation")
        step(hart)
        if kind == "store" and rs2 in registers:
            self._store(instruction, address, registers[rs2])
        elif loaded := self._loaded:
            bits = signed(loaded.bits, 8 * size) & MASK if op == "signed" else loaded.bits
            result = loaded._replace(bits=bits)
        registers.pop(rd, None)
        if result and rd:
            registers[rd] = result
        if self._choice:
            steps, selected = self._choice
            self._choice = (steps - 1, selected) if steps else None
            if not steps:
                self._select(selected)

    def _compute(
        self, instruction: Instruction, a: Operand, b: Operand, source: _Value
    ) -> _Value | None:
        bits, is_computed = result_bits(instruction, a, b)
        if not bits:
            return None
        if source.chain >= _LONGEST_CHAIN:
            self._report(source.read, "is computed with")
            return None
        is_computed |= source.chain > 0 and instruction.rs2 != IMMEDIATE
        # An `or` packs members into one word, which may then be copied like any struct.
        chain = 0 if instruction.op == "or" else source.chain + is_computed
        read = source.read
        if self._is_mask(read) and instruction.op in _BITWISE:
            # Packing leaves the unwritten bits as they are, and an update settles some of them.
            settled = (a.unwritten | b.unwritten) & ~bits & (1 << 8 * read.length) - 1
            is_computed = bool(settled)
            chain = source.chain or int(is_computed)
        is_sum = instruction.op in ("add", "addw") and instruction.rs2 != IMMEDIATE
        if read.is_unset_local and read.bits and (is_computed or is_sum):
            read = read._replace(pc=instruction.pc, bits=0)  # its first use is the line to name
        return _Value(bits, read, chain)

    def _is_mask(self, read: Read) -> bool:
        return read.address == self._check.unset_mask

    def _branch(self, branch: Instruction, source: _Value) -> None:
        if meeting := look_ahead.rejoin(self._hart, branch):
            steps, differences = meeting
            chain = source.chain + 1
            selected = {r: _Value(bits, source.read, chain) for r, bits in differences.items()}
            self._choice = steps, selected
        else:
            self._report(source.read, "decides a branch")

    def _select(self, selected: dict[int, _Value]) -> None:
        for register, value in selected.items():
            own = self._registers.get(register)
            self._registers[register] = value._replace(bits=value.bits | (own.bits if own else 0))

    def _store(self, store: Instruction, address: int, value: _Value) -> None:
        bits, read = value.bits & (1 << 8 * store.size) - 1, value.read
        if not bits:
            return
        region = self._hart.space.find(address)
        is_update = value.chain > 0 and address == read.address
        if region is self._hart.stack and not is_update:
            for byte in range(address, address + store.size):
                if read.is_unset_local and read.bits and not self._is_mask(read):
                    self._spilled.pop(byte, None)  # the load from the stack will have a line
                else:
                    self._spilled[byte] = value
        elif value.chain:
            # A compiler may work out a member that the source left unset, and store it too.
            is_own = is_update or self._is_mask(read)
            if is_own or not look_ahead.stores_a_member(self._code, store):
                self._report(read, "goes into a result that is stored")
                return
        elif address != read.address and not read.shadow.was_read:
            self._blind_copy = self._blind_copy or read
        if region is not None:
            self._check.shadow_of(region).set_bits(address, store.size, bits)

    def _judge_copy(self) -> None:
        """A copy of a struct reads some written bytes too. This one has read none."""
        read, self._blind_copy = self._blind_copy, None
        if read and not read.shadow.was_read:
            self._check.report(self._hart, read)

    def _report(self, read: Read, use: str) -> None:
        self._check.report(self._hart, read, use)
        # One mistake gets one finding.
        for values in (self._registers, self._spilled):
            for key in [key for key, value in values.items() if value.read is read]:
                if values is self._spilled:
                    self._stack.fill(key, 1, 0)
                del values[key]

    def _forget(self) -> None:
        self._registers.clear()
        self._choice = self._blind_copy = None


@cache
def _parameter_count(name: str) -> int:
    return len(prototype(DECLARED[name]).parameters)
