"""What a program offers the host: its kernels, structs and constants."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from doca_py._errors import ArgumentValueError, UnknownNameError
from doca_py._program.types.ctype import Record
from doca_py._program.types.signature import Signature
from doca_py._program.types.structs import Struct, struct_class

_MOST_LISTED = 40


def is_bundled(name: str) -> bool:
    """Whether a kernel, struct or constant belongs to the bundled kernels."""
    return name.startswith(("doca_py_", "DOCA_PY_"))


class SourceMacros(Protocol):
    """The #defines of one source file."""

    def own_names(self) -> list[str]: ...
    def definition(self, name: str) -> str | None: ...
    def value(self, name: str) -> int | None: ...


class ProgramInterface(NamedTuple):
    """Source files may define one name in different ways, so a name has a list of meanings."""

    kernels: Mapping[str, Signature]
    records: Mapping[str, list[Record]]
    """By `struct tag`, `union tag` and typedef name."""
    constants: Mapping[str, list[int]]
    system_names: frozenset[str] = frozenset()
    """The records and constants that come from the SDK's headers. Errors do not list them."""
    macros: tuple[SourceMacros, ...] = ()

    def kernel(self, name: str) -> Signature:
        if name in self.kernels:
            return self.kernels[name]
        if is_bundled(name) and not any(map(is_bundled, self.kernels)):
            raise UnknownNameError(
                f"this needs the bundled kernel {name}, which a program from an archive lacks; "
                "build the program from its sources to use notify(), streams and FlexIO heap reads"
            )
        hint = "Kernels are the functions marked __dpa_rpc__ or __dpa_global__."
        raise self._unknown("kernel", name, self.kernels, hint)

    def struct(self, name: str) -> type[Struct]:
        for spelling in (" ".join(name.split()), f"struct {name}", f"union {name}"):
            if records := self.records.get(spelling):
                if len(records) > 1:
                    raise _ambiguous(spelling, (f"{record.size} bytes" for record in records))
                return struct_class(records[0])
        raise self._unknown("struct", name, self.records, "A struct goes by its tag or typedef.")

    def constant(self, name: str) -> int:
        values = self.constants.get(name) or self._macro_values(name)
        if not values:
            known = [*self.constants, *(n for source in self.macros for n in source.own_names())]
            hint = "Constants are enum values and integer #defines."
            raise self._unknown("constant", name, known, hint)
        if len(values) > 1:
            raise _ambiguous(name, map(str, values))
        return values[0]

    def _macro_values(self, name: str) -> list[int]:
        values = []
        for source in self.macros if name.isidentifier() else ():
            if definition := source.definition(name):
                if (value := source.value(name)) is None:
                    raise UnknownNameError(
                        f"the program's macro {name} is not an integer constant: {definition[:200]}"
                    )
                values.append(value)
        return list(dict.fromkeys(values))

    def merged(self, other: ProgramInterface) -> ProgramInterface:
        """This interface, and the names that only `other` has."""
        return ProgramInterface(
            {**self.kernels, **{n: k for n, k in other.kernels.items() if n not in self.kernels}},
            {**other.records, **self.records},
            {**other.constants, **self.constants},
            self.system_names | other.system_names,
            self.macros + other.macros,
        )

    def _unknown(self, what: str, name: str, known: Iterable[str], hint: str) -> UnknownNameError:
        from difflib import get_close_matches

        own = {_bare(other) for other in known if other not in self.system_names}
        listed = sorted(other for other in own if not is_bundled(other))
        if len(listed) > _MOST_LISTED:
            listed[_MOST_LISTED:] = [f"and {len(listed) - _MOST_LISTED} more"]
        close = get_close_matches(name, {_bare(other) for other in known}, 1, 0.75)
        return UnknownNameError(
            f"the program has no {what} {name!r}"
            + (f" (did you mean {close[0]!r}?)" if close else "")
            + f"; it has {', '.join(listed) or 'none of its own'}. {hint}"
        )


def _bare(name: str) -> str:
    return name.rpartition(" ")[2]


def _ambiguous(name: str, meanings: Iterable[str]) -> ArgumentValueError:
    return ArgumentValueError(
        f"the program's source files define {name} in different ways ({', '.join(meanings)}); "
        "rename one, or share one definition through a header"
    )
