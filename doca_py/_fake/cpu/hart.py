"""A hardware thread: its registers and stack, and the loop that runs it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from doca_py._fake.cpu.isa import abi
from doca_py._fake.cpu.isa.abi import MASK, RA, SP
from doca_py._fake.cpu.isa.decode import INSTRET, Instruction
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.region import Region, Span
from doca_py._fake.cpu.memory.space import AddressSpace
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.cpu.platform import PREEMPTED, TRAPPED, Counter, Platform, Poll, Stop
from doca_py._program.types.ctype import CType

Entry = Callable[["Hart", int], int]
"""Runs from a pc. It returns the next one, or -1 once it has set `stop` and `next_pc`."""
Hits = defaultdict[tuple[int, int], int]  # runs of each block, by its start and end

NO_PLATFORM = Platform()
EXIT = 0xFFFF_FFF0  # an entry function returns here
UNLIMITED = (1 << 30) - 1
IDLE_CALL_LIMIT = 8  # library calls with no effect, after which it may be polling

_FIRST_PROBE = 128  # instructions before its loop is first examined
_FIRST_RUN = 2000  # instructions at most, so that a hart that polls from the start is soon parked
_STRING_STEP = 256


class Instructions(Protocol):
    def fetch(self, pc: int) -> Instruction | None: ...


class Executor(Protocol):
    """What a hart needs of its `Processor`."""

    space: AddressSpace
    entries: dict[int, Entry]
    hits: Hits | None
    fine: bool

    @property
    def code(self) -> Instructions: ...

    def enter(self, pc: int) -> Entry: ...

    def detector(self, hart: Hart) -> Callable[[], Stop | None]: ...


class Tracker(Protocol):
    """Follows one hart's unwritten values and its use of the stack."""

    def start(self) -> None:
        """An activation begins, with its arguments in place."""

    def run(self, advance: Callable[[], Stop]) -> Stop:
        """Run the hart by `advance`, except where that raises UnwrittenLoad."""

    def grow_stack(self, pc: int, old: int, new: int) -> None:
        """The stack pointer is about to go down. It is for the tracker to keep `lowest_sp`."""

    def use_register(self, number: int) -> None:
        """A library call depends on this register."""

    def use_memory(self, address: int, size: int) -> None:
        """A library call depends on these bytes."""


class CallRecord(NamedTuple):
    """What a library call did while the hart was being stepped."""

    arguments: list[int]
    reads: list[tuple[object, int]]  # what it passed to `Hart.no_effect`
    stores: list[tuple[int, bytes]]


@dataclass(slots=True, eq=False, repr=False)
class Hart:
    """Get one from `Processor.hart`, `start` it, and `run` it until it is done.

    `x` holds the registers, unsigned. `retired` counts instructions since `start`. `platform` is
    whoever runs the hart. In a library call, and after BLOCKED, `pc` is the call instruction.
    """

    processor: Executor
    stack: Region
    space: AddressSpace = field(init=False)
    stack_span: Span = field(init=False)
    actor: Actor = field(init=False)
    platform: Platform = NO_PLATFORM
    x: list[int] = field(default_factory=lambda: [0] * 32)
    pc: int = 0
    next_pc: int = 0
    lowest_sp: int = 0  # kept only where coverage is counted
    tracker: Tracker | None = None
    trap: Trap | None = None
    poll: Poll | None = None
    stop: Stop = PREEMPTED
    call_record: CallRecord | None = None
    probe: Callable[[], Stop | None] | None = None
    stepper: Callable[[Hart], Any] | None = None  # a debugger's, in place of `step`
    deadline: int = 0  # in instructions
    budget: int = 0  # what is left to the deadline
    quantum: int = 0  # loads and stores that are left in this run
    accesses: int = 0  # those made so far
    probe_at: int = 0
    idle_calls: int = 0
    idle_call_limit: int = 0

    def __post_init__(self) -> None:
        self.space = self.processor.space
        self.stack_span = self.stack.private_span()

    @property
    def retired(self) -> int:
        return self.deadline - self.budget

    @property
    def result(self) -> int:
        return self.x[abi.A0]

    def start(
        self,
        entry: int,
        actor: Actor,
        arguments: Sequence[int | bytes] = (),
        types: Sequence[CType] | None = None,
    ) -> None:
        """Begin an activation. Raises Trap if the arguments alone overflow the stack."""
        self.x = x = [0] * 32
        x[RA] = EXIT
        x[SP] = self.stack.end
        self.pc = self.next_pc = entry
        self.actor = actor
        self.trap = self.poll = self.probe = None
        self.deadline = self.budget = self.accesses = self.idle_calls = 0
        self.probe_at, self.idle_call_limit = _FIRST_PROBE, IDLE_CALL_LIMIT
        if arguments:
            abi.place(self, arguments, types)
        if self.tracker is not None:
            self.tracker.start()
        self.lowest_sp = x[SP]

    def run(self, budget: int, accesses: int = UNLIMITED) -> Stop:
        """Run up to about `budget` instructions, and say why it stopped.

        The budget is tested at backward branches and calls. On a `fine` processor it also stops
        ahead of a load or store, other than to its own frame, once it has made `accesses` of them.
        After POLLING, running it again finds out whether the loop is still waiting.
        """
        if self.probe_at == _FIRST_PROBE and budget > _FIRST_RUN:
            budget = _FIRST_RUN
        self.deadline += budget - self.budget
        self.budget = budget
        self.quantum = accesses
        try:
            stop = self._advance() if self.tracker is None else self.tracker.run(self._advance)
        except Exception as trap:
            self.x[:] = [value & MASK for value in self.x]
            if not isinstance(trap, Trap):
                raise
            trap.pc = self.pc
            self.trap = trap.with_traceback(None)
            return TRAPPED
        finally:
            self.accesses += accesses - self.quantum
        if stop is PREEMPTED and self.processor.code.fetch(self.next_pc):
            self.pc = self.next_pc
        return stop

    def _advance(self) -> Stop:
        if self.deadline - self.budget >= self.probe_at:
            self.probe = self.probe or self.processor.detector(self)
            if stop := self.probe():
                return stop
        entries = self.processor.entries
        pc = self.next_pc
        while pc >= 0:
            pc = (entries.get(pc) or self.processor.enter(pc))(self, pc)
        return self.stop

    def no_effect(self, what: object = None, arguments: int = 1) -> None:
        """Say that repeating this library call would change nothing and give the same result.

        That holds until `what` changes. The call has read that many `arguments`, and no memory.
        A loop can be skipped only if each call in it says this.
        """
        if self.call_record is not None:
            self.call_record.reads.append((what, arguments))
        elif what is not None:
            self.idle_calls += 1
            if self.idle_calls >= self.idle_call_limit:
                self.idle_calls = self.probe_at = 0
                self.idle_call_limit *= 4
                self.cut_short(0)

    def counter(self, csr: int) -> Counter:
        return Counter(0, 1, 1) if csr == INSTRET else self.platform.counter(csr)

    def cut_short(self, budget: int) -> None:
        """End the present run after at most that many more instructions."""
        if budget < self.budget:
            self.deadline -= self.budget - budget
            self.budget = budget

    # Memory as the kernel sees it, for library calls. It includes windows, and needs no alignment.

    def read(self, address: int, size: int) -> bytes:
        if not size:
            return b""
        if self.space.find(address) is None:
            return self.read_outside(address, size)
        return bytes(self.space.reading(address, size, self.actor, self.pc))

    def write(self, address: int, data: bytes) -> None:
        if not data:
            return
        if self.call_record is not None:
            self.call_record.stores.append((address, bytes(data)))
        if self.space.find(address) is None:
            self.write_outside(address, data)
        else:
            self.space.writing(address, len(data), self.actor, self.pc)[:] = data

    def read_outside(self, address: int, size: int) -> bytes:
        if (data := self.platform.read_outside(address, size)) is None:
            raise self.space.explain(address, size, "load")
        return data

    def write_outside(self, address: int, data: bytes) -> None:
        if not self.platform.write_outside(address, data):
            raise self.space.explain(address, len(data), "store")

    def examine(self, address: int, size: int) -> bytes:
        """Read bytes whose values matter to the call, so that none may be unwritten."""
        if self.tracker is not None:
            self.tracker.use_memory(address, size)
        return self.read(address, size)

    def register(self, number: int) -> int:
        if self.tracker is not None:
            self.tracker.use_register(number)
        return self.x[number]

    def load(self, address: int, size: int) -> int:
        """An unsigned integer."""
        return int.from_bytes(self.examine(address, size), "little")

    def store(self, address: int, size: int, value: int) -> None:
        self.write(address, (value % (1 << 8 * size)).to_bytes(size, "little"))

    def copy(self, target: int, source: int, size: int) -> None:
        """`memmove`."""
        if size and self.space.find(target) and self.space.find(source):
            self.space.copy(target, source, size, self.actor, self.pc)
        else:
            self.write(target, self.read(source, size))

    def fill(self, address: int, byte: int, size: int) -> None:
        """`memset`. It works in pieces, so that a huge size faults before it takes up memory."""
        if size and self.space.find(address):
            self.space.locate(address, size, "store")
        piece = bytes([byte & 0xFF]) * min(size, 1 << 20)
        for offset in range(0, size, 1 << 20):
            self.write(address + offset, piece[: size - offset])

    def read_string(
        self, address: int, limit: int, end: int = 0, step: int = _STRING_STEP
    ) -> bytes:
        """The bytes before the first `end`, `limit` at most. Nothing past that byte is touched."""
        text = bytearray()
        while len(text) < limit:
            at, size = address + len(text), 1
            region = self.space.find(at)
            if region is not None and not region.freed:
                size = min(limit - len(text), region.end - at, step)
                size = bytes(region.view(at, size)).find(end) + 1 or size
            text += self.examine(at, size)
            if text[-1] == end:
                return bytes(text[:-1])
        return bytes(text)
