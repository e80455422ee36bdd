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
Checker = Callable[[tuple[Any, ...]], tuple[int | bytes, ...]]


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

    @cached_property
    def check(self) -> Checker:
        """Turns a tuple of arguments into ints in range, and bytes for aggregates.

        Every RPC runs it, so it is generated without a loop. Only numbers enter its source.
        """
        scope: dict[str, Any] = {"wrong_count": self._wrong_count}
        names, results = "", ""
        for index, (name, ctype) in enumerate(self.parameters):
            where = f"parameter {name or index + 1!r} of {self.name}"
            value = f"a{index}"
            names += f"{value}, "
            if ctype.is_aggregate:
                scope[f"convert{index}"] = _aggregate_converter(ctype, where)
            else:
                integer = Integer(ctype, where)
                scope[f"convert{index}"] = integer.convert
                in_range = f"{integer.low:d} <= {value} <= {integer.high:d}"
                results += f"{value} if type({value}) is int and {in_range} else "
            results += f"convert{index}({value}), "
        source = (
            "def check(args):\n"
            f"    try: ({names}) = args\n"
            "    except ValueError: raise wrong_count(len(args)) from None\n"
            f"    return ({results})"
        )
        # Under a name in the package, so that a warning is not placed at this code.
        exec(compile(source, f"{__file__} (generated)", "exec"), scope)
        checker: Checker = scope["check"]
        return checker

    def _wrong_count(self, given: int) -> ArgumentTypeError:
        count = len(self.parameters)
        plural = "" if count == 1 else "s"
        return ArgumentTypeError(f"{self} takes {count} argument{plural}, not {given}")


def _aggregate_converter(ctype: CType, where: str) -> Callable[[Any], bytes]:
    encode = codec_for(ctype, where).encode
    # As in C, a struct passed by value leaves its flexible array behind.
    return lambda value: bytes(encode(value)[: ctype.size])
