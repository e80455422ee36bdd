"""What `device.debug` asks of the fake. It runs no device code, and no check sees it."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any

from doca_py._errors import ArgumentValueError, StateError, UnknownNameError
from doca_py._fake.cpu.coverage import Coverage
from doca_py._fake.hw.activation import activations_of
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.process import Process
from doca_py._fake.sim.lock import LOCK
from doca_py._program.dwarf.expression import Global
from doca_py._program.types.structs import codec_for


class Inspector:
    """`owner` is the C handle of a base context or of a FlexIO process."""

    def __init__(self, card: Card) -> None:
        self._card = card
        self.stack_size = card.profile.stack_size

    def read(self, owner: object, address: int, size: int) -> bytes:
        with LOCK:
            region = self._process(owner).space.find(address)
            if region is None or region.freed or address + size > region.end:
                raise ArgumentValueError(f"there are no {size} bytes of memory at {address:#x}")
            return bytes(region.view(address, size))

    def variable(self, owner: object, name: str) -> Any:
        with LOCK:
            image = self._process(owner).image
        found = _choose(image.globals(), name)
        if found.address is None:
            raise StateError(
                f"the optimiser has removed or split the variable {name!r}; make it volatile, "
                'or build with cflags=["-O0"]'
            )
        data = self.read(owner, found.address, found.type.size)
        return codec_for(found.type, name).decode(memoryview(bytearray(data)))

    def stack_peaks(self) -> dict[str, int]:
        coverage = self._coverage("stack use is")
        with LOCK:
            for process in self._card.processes:
                for run in activations_of(process) if isinstance(process, Process) else ():
                    if run.has_hart:
                        coverage.note_stack(run.function.name, run.hart)
            return dict(coverage.stack_peaks)

    def instructions(self) -> Counter[tuple[str, str | None, int | None]]:
        """By function, file and line. Code from our own headers counts where it is used."""
        coverage = self._coverage("instructions are")
        with LOCK:
            images = coverage.instructions()
        counts: Counter[tuple[str, str | None, int | None]] = Counter()
        for image, runs in images:
            for pc, count in (+runs).items():
                function, file, line = image.place(pc) or [*image.locate(pc), ("?", None, None)][0]
                counts[function, file, line] += count
        return counts

    def _coverage(self, what: str) -> Coverage:
        if self._card.coverage is None:
            raise StateError(f'{what} counted only with dp.open("fake", coverage=True)')
        return self._card.coverage

    def _process(self, owner: object) -> Process:
        for process in self._card.processes:
            if process.owner is owner and isinstance(process, Process):
                return process
        raise ArgumentValueError("that context or process is not running on this device")


def _choose(variables: list[Global], name: str) -> Global:
    """As in gdb, `scope::name` picks a static variable by its function or its file."""
    scope, _, bare = name.rpartition("::")
    named = list({each.address or each: each for each in variables if each.name == bare}.values())
    if scope:
        named = [each for each in named if scope == _scope_of(each)]
    else:
        named = [each for each in named if not each.function] or named
    named = [each for each in named if each.address is not None] or named[:1]
    if not named:
        from difflib import get_close_matches

        similar = get_close_matches(bare, {each.name for each in variables}, 1)
        hint = f"; did you mean {similar[0]!r}?" if similar else ""
        raise UnknownNameError(f"the program has no global or static variable {name!r}{hint}")
    if len(named) > 1:
        choices = ", ".join(repr(f"{_scope_of(each)}::{bare}") for each in named)
        raise ArgumentValueError(f"{name!r} names several static variables: {choices}")
    return named[0]


def _scope_of(variable: Global) -> str:
    return variable.function or os.path.basename(variable.file)
