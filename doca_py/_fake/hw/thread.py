"""The thread that an event wakes. DOCA threads, event handlers and queue workers are all one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from doca_py._fake.cpu.memory.order import SyncPoint, join
from doca_py._fake.cpu.platform import FENCE_I, FENCE_O, Stop
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.caller import Caller, Departure, Kind
from doca_py._fake.hw.function import Function
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.resource import Owned, Resource
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.report.words import counted

if TYPE_CHECKING:
    from doca_py._fake.hw.window.page import Page


class Thread(Owned):
    """Each wake-up enters `function` from the top. Those that come during a run merge into one."""

    argument = 0
    local_storage = 0
    eu: int | None = None
    rank = 0
    group_size = 1
    awaits_input = False
    """Frames or messages wake it, so it is no mistake if none ever comes."""
    on_end: Callable[[Activation], None] | None = None

    def __init__(self, process: Process, owner: Resource, kind: Kind, function: Function) -> None:
        self.process = process
        self.owner = owner
        self.kind = kind
        self.function = function
        self.runnable = self.finished = self.halted = False
        self.woken = False
        """An event has come that it has not begun to serve."""
        self.activation: Activation | None = None
        self.activations = 0
        self.last_site: SourceLocation | None = None
        self.missed: SourceLocation | None = None
        """The last notification that came to nothing."""
        self.departed_ranks: list[Departure] = []
        """Those of its group that have finished. The group's threads share the list."""
        self.cached: Sequence[tuple[MemoryKey, Page]] = ()
        """The host memory that its last activation had read."""
        self.woken_after_write = 0
        """The number of the host's last write to the heap before that activation was due."""
        self._yielded = False
        self._point = SyncPoint()
        """All that comes before its next activation."""

    def run(self) -> None:
        """Let events wake it. This runs nothing by itself."""
        self.runnable = True
        self._activate()

    def wake(self, after: SyncPoint) -> None:
        """An event has come. One that comes before `run` is kept until then."""
        join(self._point.clock, after.clock)
        self.woken = True
        self._activate()

    def notify(self, caller: Caller) -> None:
        """A wake-up from device code, which is lost unless the thread is runnable."""
        if self.runnable and not self.finished:
            caller.release(point := SyncPoint())
            self.wake(point)
            return
        self.missed = caller.site()
        if not self.runnable:
            message = f"{self}, created at {self.owner.origin}, is notified before it was run"
            caller.warn("thread-not-run", message)

    def yield_until_woken(self, *, retrigger: bool) -> Stop | None:
        """For a thread that keeps its stack: the next event resumes it after this call."""
        assert self.activation is not None
        self.activations += 1
        if retrigger or self.woken:
            self._resume(self.activation)
            return self.activation.give_way()
        self._yielded = True
        return self.activation.suspend("its next activation")

    def is_asleep(self) -> bool:
        return self.runnable and not (self.finished or self.halted or self.activation)

    def halt(self) -> None:
        if self.halted:
            return
        self.process.halting(self)
        self.halted = True
        if self.activation is not None:
            self.activation.release(self._point)
            self.activation.halt()
        self.process.card.host.actor.acquire(self._point)  # the host knows that it has stopped

    def describe(self) -> list[str]:
        if (activation := self.activation) is not None:
            state = f"{activation.doing()}; in activation {self.activations + 1}"
            return [f"{self}: {state}", *activation.describe()]
        if self.finished or self.halted:
            state = "finished" if self.finished else "stopped"
        else:
            state = "runnable, waiting to be woken" if self.runnable else "started, not yet run"
        left = f", last left at {self.last_site}" if self.last_site else ""
        return [f"{self}: {state}; {counted(self.activations, 'activation')}{left}"]

    def _activate(self) -> None:
        if self.woken and self.is_asleep():
            self.woken = False
            self.process.card.host.release(self._point)
            self._start()
        elif self.woken and self._yielded and self.activation is not None:
            self._resume(self.activation)
            self.activation.wake()

    def _start(self) -> None:
        function, arguments = self.function, (self.argument,) if self.function.types else ()
        run = Activation(
            self.process, self.kind, function, arguments, self._point, owner=self.owner
        )
        run.rank, run.group_size, run.local_storage = self.rank, self.group_size, self.local_storage
        run.affinity, run.on_end, run.departed_ranks = self.eu, self._ended, self.departed_ranks
        self.activation, self.woken_after_write = run, self.process.heap.writes
        run.submit()

    def _resume(self, activation: Activation) -> None:
        self.woken = self._yielded = False
        self.process.card.host.release(self._point)
        activation.actor.acquire(self._point)
        if activation.window is not None:
            # The library configures the window again, which fences.
            activation.window.fence(FENCE_I | FENCE_O, FENCE_I | FENCE_O)

    def _ended(self, activation: Activation) -> None:
        self.activation = None
        if activation.outcome == "halted":
            return
        self.activations += 1
        self.last_site = activation.site()
        self.cached = activation.window.last_cached if activation.window else ()
        activation.release(self._point)
        if activation.outcome == "finish":
            self.departed_ranks.append(activation.departure())
        if self.kind != "task":
            self.finished = activation.outcome == "finish"
            self.woken |= activation.outcome == "retrigger"
        if self.on_end is not None:
            self.on_end(activation)
        self._activate()
