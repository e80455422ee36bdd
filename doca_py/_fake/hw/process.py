"""A program on the card: what a DOCA context and a FlexIO process have in common."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Sequence
from typing import ClassVar

from doca_py._fake.cpu.memory.space import AddressSpace, Observer
from doca_py._fake.cpu.processor import Processor
from doca_py._fake.cpu.translate.code import code_of
from doca_py._fake.hw.atomics import AtomicLog
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.heap import Heap, unused_heap_base
from doca_py._fake.hw.output import STANDARD_OUTPUT, Output
from doca_py._fake.hw.resource import Part, Refused, Resource
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.report.rule import Fault
from doca_py._finding import Finding
from doca_py._program.building.forking import NO_FORK
from doca_py._program.rv64.image import Image

_MOST_LINES = 100


class CheckHooks:
    """The moments at which a check sees a process. It is made if one of its `codes` is on."""

    codes: ClassVar[tuple[str, ...]]

    def observers(self, process: Process) -> list[Observer]:
        """What is to see each access to the memory of a new process."""
        return []

    def prepare(self, process: Process) -> None:
        """A new process has its processor, and has run nothing yet."""

    def halting(self, part: Part) -> None:
        """The host is about to tear down a part of a living process."""

    def wait_failed(self, process: Process) -> None:
        """A host wait has failed, and this process is alive."""


class Run(Part):
    """An activation, as its process sees it."""

    __slots__ = ("__weakref__",)
    unit: int | None

    def group(self) -> object:
        """Runs that follow each other and give equal values here are described as one."""

    def summary(self, others: int) -> list[str]:
        """Its lines in `device.describe()`, where it stands for that many others too."""
        return []


class Process:
    """`owner` is the host's object for it."""

    def __init__(
        self, card: Card, image: Image, owner: Resource, checks: Sequence[CheckHooks]
    ) -> None:
        self.card = card
        self.image = image
        self.owner = owner
        self.checks = checks
        self.output: Output = STANDARD_OUTPUT
        """Where the C library prints."""
        self.parts: dict[Part, None] = {}
        self.runs: dict[Run, None] = {}
        self.atomics = AtomicLog()
        self.threads = 0
        self.dead = self.halted = False
        self.failure: Finding | None = None
        self.on_death: list[Callable[[], None]] = []
        self.holds_frames: Callable[[int, int], bool] | None = None
        """Whether that many bytes at an address are in the buffers of a packet queue."""
        self.heap_base = unused_heap_base(card)
        observers = [observer for check in checks for observer in check.observers(self)]
        self.space = AddressSpace(observers, self.heap_base)
        self.heap = Heap(self)
        self.cpu = self._processor_type(is_observed=bool(observers))(
            code_of(image),
            self.space,
            stack_size=card.profile.stack_size,
            fine=not card.scheduler.live,
            coverage=card.coverage,
        )
        for check in checks:
            check.prepare(self)
        card.processes.append(self)

    def _processor_type(self, *, is_observed: bool) -> Callable[..., Processor]:
        card = self.card
        if card.debugger:
            return card.debugger.processor_type(self)
        if card.options.jit and not is_observed and card.coverage is None:
            with NO_FORK:
                from doca_py._fake.cpu.jit.processor import JitProcessor
            return JitProcessor
        return Processor

    def export(self, target: Resource) -> int:
        """The handle by which kernels know a resource, until it is retired."""
        return self.card.handles.export(target, self)

    def add_threads(self, count: int) -> None:
        """Count threads against the limit. A negative count gives them back."""
        limit = self.card.profile.max_threads
        if self.threads + count > limit:
            raise Refused(f"a process has {limit} threads at most (max_threads)")
        self.threads += count

    def describe(self) -> list[str]:
        lines: list[str] = []
        for _, alike in itertools.groupby(self.runs, lambda run: run.group()):
            first, *others = alike
            lines += first.summary(len(others))
        for part in self.parts:
            lines += part.describe()
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES} more lines"]
        health = f": dead of {self.failure.code}" if self.failure else ": ended"
        state = health if self.dead else "" if lines else ": idle"
        return [self.owner.with_origin() + state, *(f"  {line}" for line in lines)]

    def diagnose(self) -> None:
        """Report what may be the reason why a host wait has failed."""
        if not self.dead:
            for part in (*self.parts, *self.runs):
                part.wait_failed()
            for check in self.checks:
                check.wait_failed(self)

    def fail(self, fault: Fault | None, site: SourceLocation | None = None) -> None:
        """Enter the fatal state. With no fault, the program has ended of its own accord."""
        if self.dead:
            return
        if fault is not None:
            self.failure = self.card.reporter.error(fault, site)
            state = self.describe() if self.parts or len(self.runs) > 1 else []
            self.card.failures[self.owner] = self.failure, "\n".join(state)
        self.dead = True
        self.halt()
        for callback in self.on_death:
            callback()

    def halting(self, part: Part) -> None:
        """Show the checks what the host is about to tear down. After a failure that is no news."""
        if not self.dead and sys.exc_info()[0] is None:
            for check in self.checks:
                check.halting(part)

    def halt(self) -> None:
        """Stop all device code and drop all pending work."""
        self.halted = True
        for run in self.runs:
            self.halting(run)
        for part in list(self.parts):
            part.halt()
        # Those without a unit go first, or each would be handed one on its way out.
        for run in sorted(self.runs, key=lambda run: run.unit is not None):
            run.halt()
        self.card.wrote_for_host()

    def close(self) -> None:
        self.halt()
        self.space.close()
        self.parts.clear()
        self.on_death.clear()
        self.card.processes.remove(self)
