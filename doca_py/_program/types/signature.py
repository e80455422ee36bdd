"""A kernel's C signature, and the check of a call's arguments against it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, NamedTuple

from doca_py._errors import ArgumentTypeError
from doca_py._program.types.ctype import CType, align_up
from doca_py._program.types.scalars import Integer
from doca_py._program.types.structs import codec_for

KernelKind = Literal["rpc", "global"]


class Parameter(NamedTuple):
    name: str
    type: CType

    def __str__(self) -> str:
        spelling = self.type.spelling
        return spelling + ("" if spelling.endswith("*") or not self.name else " ") + self.name


class Signature:
    """An entry point: `__dpa_rpc__` ("rpc") or `__dpa_global__` ("global")."""

    def __init__(
        self, name: str, kind: KernelKind, parameters: tuple[Parameter, ...], result: str
    ) -> None:
        self.name = name
        self.kind = kind
        self.parameters = parameters
        self.result = result

    def __str__(self) -> str:
        return f"{self.result} {self.name}({', '.join(map(str, self.parameters)) or 'void'})"

    def __repr__(self) -> str:
        return f"<Signature __dpa_{self.kind}__ {self}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Signature, (self.name, self.kind, self.parameters, self.result)

    def packed_size_range(self) -> tuple[int, int]:
        """The least and the most that dpacc's packed arguments can take; its layout is unknown."""
        loose = 0
        for _, ctype in self.parameters:
            loose = align_up(loose, ctype.alignment) + align_up(ctype.size, 8)
        alignment = max((ctype.alignment for _, ctype in self.parameters), default=1)
        return sum(ctype.size for _, ctype in self.parameters), max(8, align_up(loose, alignment))

    def check(self, args: tuple[Any, ...]) -> tuple[int | bytes, ...]:
        """The arguments as ints in range, and as bytes for aggregates."""
        if len(args) != (count := len(self.parameters)):
            plural = "" if count == 1 else "s"
            raise ArgumentTypeError(f"{self} takes {count} argument{plural}, not {len(args)}")
        return tuple([self._converters[index](arg) for index, arg in enumerate(args)])

    @cached_property
    def _converters(self) -> list[Callable[[Any], int | bytes]]:
        return [
            _converter(ctype, f"parameter {name or position!r} of {self.name}")
            for position, (name, ctype) in enumerate(self.parameters, 1)
        ]


def _converter(ctype: CType, where: str) -> Callable[[Any], int | bytes]:
    if not ctype.is_aggregate:
        return Integer(ctype, where).convert
    encode = codec_for(ctype, where).encode
    # As in C, a struct passed by value leaves its flexible array behind.
    return lambda value: bytes(encode(value)[: ctype.size])
