"""Running device code, as the queues, windows and library calls that it uses see it."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.hw.atomics import AtomicUpdate
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.function import Function
from doca_py._fake.hw.output import Output, Sink
from doca_py._fake.hw.process import Process, Run
from doca_py._fake.hw.resource import Resource
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.sim.waitable import Waitable

Kind = Literal["rpc", "kernel", "thread", "handler", "task"]
Outcome = Literal["returned", "reschedule", "retrigger", "finish", "halted"]


class Departure(NamedTuple):
    """Where a rank has ended, and after how many atomic adds."""

    site: SourceLocation
    rank: int
    adds: int


@dataclass(slots=True, eq=False, repr=False)
class Caller(Run):
    """The base of `Activation`. `owner` is the thread, handler or worker that it belongs to."""

    process: Process
    kind: Kind
    function: Function
    _: KW_ONLY
    owner: Resource | None = None
    card: Card = field(init=False)
    hart: Hart = field(init=False)
    actor: Actor = field(init=False)
    """These two exist while `has_hart` is true."""

    unit: int | None = None
    rank: int = 0
    group_size: int = 1
    local_storage: int = 0
    selected: Resource | None = None
    """The network function whose queues it has chosen to use."""
    outcome: Outcome | None = None
    has_hart: bool = False
    has_posted: bool = False
    write_backs: int = 0
    """How many of its fences have written back its stores to the DPA's own memory."""
    argument_words: int = 0
    """How many registers the present library call takes as arguments."""
    departed_ranks: Sequence[Departure] = ()
    """Those of its launch or thread group that have ended."""
    adds: int = 0
    """Its atomic adds, to memory and to sync events."""
    last_add: AtomicUpdate | None = None
    last_atomic: AtomicUpdate | None = None
    atomic_before: AtomicUpdate | None = None
    """Its last two AMOs, even if they changed nothing."""
    _printed: int = 0

    def __str__(self) -> str:
        name = self.function.name
        if self.kind == "kernel":
            return f"kernel '{name}', rank {self.rank} of {self.group_size}"
        if self.kind == "rpc":
            return f"RPC '{name}'"
        return f"'{name}' on {self.owner}" if self.kind == "task" else str(self.owner)

    def has_ended(self) -> bool:
        return self.outcome is not None

    def release(self, point: SyncPoint) -> None:
        """Order what it has done before those who acquire `point`, if it ever ran."""
        if self.has_hart:
            self.actor.release(point)

    def no_effect(self, until: Waitable | None = None) -> None:
        """Say that the present call changed nothing, and that repeating it gives the same result.

        That holds until `until` changes. A loop can be parked only if all of its calls say this.
        """
        self.hart.no_effect(until, self.argument_words)

    def made_atomic(self, address: int, op: str, old: int, new: int) -> None:
        update = AtomicUpdate(self, self.hart.pc, address, old, new)
        self.atomic_before, self.last_atomic = self.last_atomic, update
        if new == old:
            return
        self.process.atomics.record(update, op)
        if op == "add":
            self.adds, self.last_add = self.adds + 1, update

    def departure(self) -> Departure:
        return Departure(self.site(), self.rank, self.adds)

    def site(self, pc: int | None = None) -> SourceLocation:
        """The present instruction or an earlier one, with no backtrace."""
        if pc is None:
            pc = self.hart.pc if self.has_hart else self.function.address
        return SourceLocation(self.process.image, pc, self)

    def backtrace(self) -> SourceLocation:
        site = self.site()
        if not self.has_hart:
            return site
        frames = site.image.backtrace(site.pc, self.hart.x, self.process.space.peek)
        return site._replace(backtrace=frames)

    def warn(
        self, code: str, message: str, details: Iterable[str] = (), hint: str | None = None
    ) -> None:
        """Report a warning at the present call."""
        if not self.repeats(code):
            self.card.reporter.warn(code, message, self.backtrace(), details, hint)

    def repeats(self, code: str) -> bool:
        """Count a warning at the present call, if it needs no new message."""
        return self.card.reporter.repeated(code, self.process.image, self.site().pc)

    def print(self, output: Output, text: str, level: int = logging.INFO) -> None:
        """Send text to the host. `level` is one of `logging`'s."""
        limit = self.card.profile.max_log_bytes
        self._printed += len(text) or 1
        if self._printed > limit:
            self.warn("log-overflow", f"{self} has printed more than {limit} bytes")
            return
        levels = (level,) if isinstance(output, Sink) else ()
        self.card.output.put(partial(output.write, text, *levels))
        self.card.scheduler.note_change(host_can_see=True)
