"""A program's functions, how hot each is, and its compiled form. All contexts share them."""

from __future__ import annotations

import atexit
import os
import threading
from bisect import bisect_right
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING

from doca_py._errors import BuildError
from doca_py._fake.cpu.isa.abi import RA
from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.translate.code import Code, translator_version
from doca_py._program.building import cache as build_cache
from doca_py._program.building.forking import NO_FORK
from doca_py._runtime.threaded import BackgroundThread

if TYPE_CHECKING:
    from doca_py._fake.cpu.jit.library import Library

HOT = 500_000
"""A function is compiled once Python has run that many of its instructions."""
IN_BACKGROUND = True
"""Whether Python goes on running a function while it is compiled."""

_RECHECK = 20_000  # instructions between looks at a build
_LONGEST = 4 * 2048  # bytes: a longer function is compiled in pieces, to keep each build short
_MOST_CONSTANTS = 1 << 20  # bytes that are searched for jump tables
_EXIT_TIMEOUT = 2.0


class Function:
    """The code from `start` to `end`. Call `prepare` whenever `until_hot` is used up."""

    def __init__(self, functions: Functions, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.until_hot = HOT
        self.library: Library | None = None
        self._functions = functions
        self._binary: bytes | None = None

    def prepare(self) -> None:
        """Load the library if it has been built, and else see to it that it will be."""
        self.until_hot = _RECHECK
        if self._functions.problem or _builder().is_busy_with(self):
            return
        with NO_FORK:
            from doca_py._fake.cpu.jit import library
        try:
            self._binary = self._binary or library.cached(self._key())
            if self._binary is None:
                _builder().start(self)
            if self._binary is not None:
                self.library, self._binary = library.load(self._binary), None
        except (BuildError, OSError) as error:
            self._functions.problem = str(error)

    def build(self) -> None:
        with NO_FORK:
            from doca_py._fake.cpu.jit import library
        try:
            binary = library.build(self.source(), library.host_machine())
            build_cache.put(self._key(), binary)
            self._binary = binary
        except BuildError as error:
            self._functions.problem = str(error)

    def source(self) -> str:
        with NO_FORK:
            from doca_py._fake.cpu.jit.source import c_source
        functions = self._functions
        fetched = map(functions.code.fetch, range(self.start, self.end, 4))
        instructions = {each.pc: each for each in fetched if each is not None}
        jumps = any(map(_is_indirect_jump, instructions.values()))
        return c_source(instructions, functions.pointers if jumps else (), functions.fine)

    def _key(self) -> str:
        functions = self._functions
        place = functions.code.image.key, self.start, self.end, functions.fine
        return build_cache.key_of("jit", translator_version(), os.uname().machine, place)


class Functions:
    """`problem` says why they cannot be compiled here, once that has been tried."""

    def __init__(self, code: Code, fine: bool) -> None:
        self.code = code
        self.fine = fine
        self.problem = ""
        text = [each for each in code.image.segments if each.executable]
        self.start = min((each.address for each in text), default=0) & ~3
        self.end = max((each.address + len(each.data) for each in text), default=0) + 3 & ~3
        starts = {body.start & ~3 for body in code.functions}
        self._bounds = sorted({self.start, self.end} | starts)
        self._functions: dict[int, Function] = {}

    def at(self, pc: int) -> Function:
        index = bisect_right(self._bounds, pc)
        start = pc - (pc - self._bounds[index - 1]) % _LONGEST
        if start not in self._functions:
            end = min(start + _LONGEST, self._bounds[index])
            self._functions[start] = Function(self, start, end)
        return self._functions[start]

    @cached_property
    def pointers(self) -> set[int]:
        """The words among the constants that point into the code, as those of jump tables do."""
        found: set[int] = set()
        for segment in self.code.image.segments:
            if not segment.writable:
                data = memoryview(segment.data)[: min(len(segment.data) & ~3, _MOST_CONSTANTS)]
                found.update(word for word in data.cast("I") if self.start <= word < self.end)
        return found


@lru_cache(maxsize=64)
def functions_of(code: Code, fine: bool) -> Functions:
    return Functions(code, fine)


def _is_indirect_jump(instruction: Instruction) -> bool:
    return instruction.kind == "jalr" and not instruction.rd and instruction.rs1 != RA


class _Builder:
    """Builds one function at a time, on a thread, so that timeouts and Ctrl-C stay prompt.

    In a forked child the thread is no longer alive, so the child starts a build of its own.
    """

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._function: Function | None = None
        atexit.register(self._finish)

    def is_busy_with(self, function: Function) -> bool:
        return self._function is function and self._is_busy()

    def start(self, function: Function) -> None:
        if not IN_BACKGROUND:
            function.build()
        elif not self._is_busy():
            self._function, self._thread = function, BackgroundThread("jit", function.build)
            try:
                self._thread.start()
            except RuntimeError:  # the interpreter is exiting, or is out of threads
                self._thread = None

    def _is_busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _finish(self) -> None:
        """Let a short script leave its build in the cache, for its next run."""
        if self._thread is not None:
            self._thread.join(_EXIT_TIMEOUT)


_builder = cache(_Builder)
