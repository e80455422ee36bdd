"""What gdb calls an inferior: one program, with the threads of every context that runs it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.debug.memory import peek
from doca_py._fake.hw.activation import Activation, activations_of
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.thread import Thread
from doca_py._fake.hw.window.keys import in_window
from doca_py._program.rv64.image import Image

IDLE_THREAD = 1
"""gdb needs a thread even while no kernel runs. This one never runs anything."""

_WATCHED_KINDS = {
    "watch": ("store", "amo"),
    "rwatch": ("load", "amo"),
    "awatch": ("load", "store", "amo"),
}


class ThreadId(NamedTuple):
    pid: int
    tid: int

    def __str__(self) -> str:
        return f"p{self.pid:x}.{self.tid:x}"


class DebugThread(NamedTuple):
    """A rank, an RPC or a DPA thread. A DPA thread that is asleep has no `run`."""

    id: ThreadId
    name: str
    process: Process | None = None
    run: Activation | None = None
    thread: Thread | None = None

    @property
    def hart(self) -> Hart | None:
        return self.run.hart if self.run and self.run.has_hart else None

    def describe(self) -> str:
        if self.thread is not None and self.run is None:
            return self.thread.describe()[0]
        if self.run is None:
            return "runs no kernel"
        return f"{self.run}: {self.run.doing()}"


class Watch:
    """A watchpoint. `kind` is a key of _WATCHED_KINDS."""

    def __init__(self, kind: str, address: int, size: int) -> None:
        self.kind = kind
        self.address = address
        self.size = size
        self._seen: WeakKeyDictionary[object, bytes] = WeakKeyDictionary()
        self._changer: Activation | None = None

    def is_hit_by(self, instruction: Instruction, hart: Hart) -> bool:
        """Whether the instruction is about to use the bytes. gdb expects a stop ahead of it."""
        if instruction.kind not in _WATCHED_KINDS[self.kind]:
            return False
        offset = 0 if instruction.kind == "amo" else instruction.imm
        start = hart.x[instruction.rs1] + offset & MASK
        return start < self.address + self.size and self.address < start + instruction.size

    def look(self, process: Process, run: Activation | None) -> None:
        """Notice what no instruction has stored: a library call, a copy or the host."""
        viewer = run if in_window(self.address) else process
        if self.kind != "rwatch" and viewer is not None:
            data = peek(process, run, self.address, self.size)
            if data and self._seen.get(viewer, data) != data:
                self._changer = run
            if data:
                self._seen[viewer] = data

    def take_change(self, run: Activation) -> bool:
        """Whether there is a change for this run to report."""
        changer = self._changer
        if changer is None or not (changer is run or changer.has_ended()):
            return False
        self._changer = None
        return True


class Inferior:
    def __init__(self, pid: int, image: Image, path: str, cards: Iterable[Card]) -> None:
        self.pid = pid
        self.image = image
        self.path = path
        self.breakpoints: set[int] = set()
        self.watches: dict[tuple[str, int, int], Watch] = {}
        self.has_failed = False
        self.is_attached = True
        self._cards = cards
        self._tids: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._next_tid = itertools.count(IDLE_THREAD + 1)

    def processes(self) -> list[Process]:
        residents = (each for card in list(self._cards) for each in card.processes)
        return [p for p in residents if isinstance(p, Process) and p.image.key == self.image.key]

    def id_of(self, run: Activation | None) -> ThreadId:
        """A DPA thread keeps its number from one activation to the next."""
        if run is None:
            return ThreadId(self.pid, IDLE_THREAD)
        return self._id(run.owner if run.kind in ("thread", "handler") else run)

    def threads(self, latest: Process | None) -> Iterator[DebugThread]:
        """The idle thread sees the memory of `latest`, or else of the newest context."""
        processes = self.processes()
        seen = latest if latest in processes else processes[-1] if processes else None
        yield DebugThread(self.id_of(None), "idle", seen)
        for process in processes:
            for run in activations_of(process):
                yield DebugThread(self.id_of(run), run.function.name, process, run)
            for part in process.parts:
                if isinstance(part, Thread) and not (part.activation or process.dead):
                    yield DebugThread(self._id(part.owner), part.function.name, process, None, part)

    def _id(self, key: object) -> ThreadId:
        if key not in self._tids:
            self._tids[key] = next(self._next_tid)
        return ThreadId(self.pid, self._tids[key])
