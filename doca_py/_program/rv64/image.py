"""A program built for the fake: an RV64 executable, ready to load."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from doca_py._program.building import cache
from doca_py._program.building.attributes import DEFAULT_ATTRIBUTES
from doca_py._program.building.inputs import Attributes
from doca_py._program.building.reuse import reuse
from doca_py._program.dwarf.source_map import Frame, SourceMap, span_at, user_frame
from doca_py._program.types.interface import ProgramInterface

if TYPE_CHECKING:
    from doca_py._program.dwarf.expression import Global, Local


class Segment(NamedTuple):
    """`size` bytes of memory, of which those past `data` are zero."""

    address: int
    data: bytes
    size: int
    writable: bool
    executable: bool


class Symbol(NamedTuple):
    """`kind` is "function" or "object"."""

    name: str
    address: int
    size: int
    kind: str


@dataclass(eq=False, repr=False)
class Image:
    """`functions` holds the kernels' addresses, and `imports` the library function of each stub."""

    elf: bytes
    interface: ProgramInterface
    segments: tuple[Segment, ...]
    functions: Mapping[str, int]
    symbols: tuple[Symbol, ...]
    imports: Mapping[int, str]
    atomics: frozenset[int] = frozenset()
    """The instructions of C's atomic operations, if the compiler listed them."""
    volatiles: frozenset[int] = frozenset()
    """Likewise, the `volatile` loads and stores, in a build that asked for them."""
    lists_all_volatiles: bool = False
    attributes: Attributes = field(default_factory=lambda: DEFAULT_ATTRIBUTES)
    attributes_file: str | None = None
    build_plain: Callable[[], Image] | None = None
    """For an image that the checks have instrumented, builds the same program without that."""

    @cached_property
    def key(self) -> str:
        return cache.key_of(self.elf)

    def column(self, pc: int) -> int:
        """Within the line of the innermost frame, or 0 if that is not known."""
        row = span_at(self._source_map.lines, pc)
        return row.column if row else 0

    def locate(self, pc: int) -> list[Frame]:
        """The function at an address and those that it was inlined into, innermost first."""
        if pc in self.imports:
            return [Frame(self.imports[pc], None, None)]
        if frames := self._source_map.locate(pc):
            return frames
        return [Frame(s.name, None, None) for s in self.symbols if 0 <= pc - s.address < s.size][:1]

    def inlined_into(self, pc: int) -> frozenset[str]:
        """The functions that were inlined anywhere in the function at an address."""
        function = span_at(self._source_map.functions, pc)
        return frozenset(scope.function for scope in function.inlined) if function else frozenset()

    def place(self, pc: int) -> Frame | None:
        """The line to report for an address: the innermost one outside our own headers."""
        return user_frame(self.locate(pc))

    def backtrace(
        self, pc: int, registers: Sequence[int], read_u64: Callable[[int], int | None]
    ) -> list[Frame]:
        """The call stack, innermost first. It ends where `read_u64` returns None or raises."""
        calls = self.unwind(pc, registers, read_u64)
        return [frame for address, _ in calls for frame in self.locate(address)]

    def unwind(
        self, pc: int, registers: Sequence[int], read_u64: Callable[[int], int | None]
    ) -> list[tuple[int, dict[int, int]]]:
        """`pc` and each call that led to it, with the registers that are known there."""
        return self._source_map.unwind(pc, registers, read_u64)

    def locals(self, pc: int) -> list[list[Local]]:
        """For each function that `locate` gives, the variables that DWARF can locate."""

        def read(_watched: set[str]) -> list[list[Local]]:
            from doca_py._program.dwarf.variables import read_locals

            return read_locals(self.elf, pc)

        return reuse(("locals", self.key, pc), read)

    def globals(self) -> list[Global]:
        def read(_watched: set[str]) -> list[Global]:
            from doca_py._program.dwarf.variables import read_globals

            return read_globals(self.elf)

        return reuse(("globals", self.key), read)

    def line_table(self) -> list[tuple[int, int, str, int]]:
        """(start, end, file, line) for each run of instructions, in address order.

        Code inlined from our own headers counts for the line that uses it.
        """
        rows = []
        for row in self._source_map.lines:
            frame = user_frame([Frame("", row.file, row.line)]) or self.place(row.start)
            if frame and frame.file and frame.line:
                rows.append((row.start, row.end, frame.file, frame.line))
        return rows

    @cached_property
    def _source_map(self) -> SourceMap:
        def read(_watched: set[str]) -> SourceMap:
            from doca_py._program.dwarf.lines import read_source_map

            functions = (s[:3] for s in self.symbols if s.kind == "function")
            return read_source_map(self.elf, functions)

        return reuse(("source map", self.key), read)
