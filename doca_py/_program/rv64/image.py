"""A program built for the fake: an RV64 executable, ready to load."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from doca_py._program.building import cache
from doca_py._program.building.inputs import Attributes
from doca_py._program.building.paths import INCLUDE_DIR, is_inside
from doca_py._program.building.reuse import reuse
from doca_py._program.program import DEFAULT_ATTRIBUTES
from doca_py._program.types.interface import ProgramInterface

if TYPE_CHECKING:
    from doca_py._program.dwarf.source_map import SourceMap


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


class Frame(NamedTuple):
    function: str
    file: str | None
    line: int | None

    def __str__(self) -> str:
        return f"{self.function} at {self.file}:{self.line}" if self.file else self.function


class Contents(NamedTuple):
    """What is read from an executable at once, and kept in the cache."""

    elf: bytes
    interface: ProgramInterface
    segments: tuple[Segment, ...]
    functions: Mapping[str, int]
    symbols: tuple[Symbol, ...]
    imports: Mapping[int, str]
    atomics: frozenset[int] = frozenset()
    """The instructions of C's atomic operations, if the compiler listed them."""


class Image:
    """`functions` holds the kernels' addresses, and `imports` the library function of each stub."""

    def __init__(self, contents: Contents, attributes: Attributes | None = None) -> None:
        self.elf = contents.elf
        self.interface = contents.interface
        self.segments = contents.segments
        self.functions = contents.functions
        self.symbols = contents.symbols
        self.imports = contents.imports
        self.atomics = contents.atomics
        self.attributes = DEFAULT_ATTRIBUTES if attributes is None else attributes
        self.key = cache.key_of(contents.elf)

    @classmethod
    def from_elf(cls, data: bytes, attributes: Attributes | None = None) -> Image:
        """An image from what `clang.compile_elf` returned."""

        def read(_watched: set[str]) -> Contents:
            from doca_py._program.rv64.elf import read_contents

            return read_contents(data)

        return cls(reuse(("contents", cache.key_of(data)), read), attributes)

    def locate(self, pc: int) -> list[Frame]:
        """The function at an address and those that it was inlined into, innermost first."""
        if pc in self.imports:
            return [Frame(self.imports[pc], None, None)]
        if frames := self._source_map.locate(pc):
            return frames
        return [Frame(s.name, None, None) for s in self.symbols if 0 <= pc - s.address < s.size][:1]

    def place(self, pc: int) -> Frame | None:
        """The line to blame for an address: the innermost one outside our own headers."""
        return user_frame(self.locate(pc))

    def backtrace(
        self, pc: int, registers: Sequence[int], read_u64: Callable[[int], int | None]
    ) -> list[Frame]:
        """The call stack, innermost first. It ends where `read_u64` returns None or raises."""
        addresses = self._source_map.unwind(pc, registers, read_u64)
        return [frame for address in addresses for frame in self.locate(address)]

    def line_table(self) -> list[tuple[int, int, str, int]]:
        """(start, end, file, line) for each run of instructions, in address order.

        Code inlined from our own headers counts for the line that uses it.
        """
        return self._source_map.user_lines()

    @cached_property
    def _source_map(self) -> SourceMap:
        def read(_watched: set[str]) -> SourceMap:
            from doca_py._program.dwarf.lines import read_source_map

            return read_source_map(self.elf, self.symbols)

        return reuse(("source map", self.key), read)


def user_frame(frames: Sequence[Frame]) -> Frame | None:
    """The first frame with a line outside our own headers."""
    return next((f for f in frames if f.file and not is_inside(f.file, INCLUDE_DIR)), None)
