"""The parts of an executable that the fake loads. They are cached, so that it is parsed once."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from doca_py._program.types.interface import ProgramInterface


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


class Contents(NamedTuple):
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
