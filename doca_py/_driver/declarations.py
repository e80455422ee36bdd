"""Reads the C declarations in `c/`, from which the Driver interface and the binding derive.

Each prototype is plain C, with words in capitals that say what Python does with it.

Before a prototype:
    OPTIONAL        some installations may lack it
    SINCE(release)  earlier DOCA releases are known to lack it, so it is OPTIONAL too
    VARIANT         another form of the prototype above it, which some version has instead
    NONNULL         NULL means failure, with the reason in errno
    ERRNO           a result other than zero is an errno value
    LIST            it returns an array of handles

Before a parameter that Python passes:
    ATTR            a struct, as a dict by member name
    BLOB            bytes
    BUFFER(size)    host memory of at least `size` bytes
    WRITABLE(size)  the same, and the call writes to it
    KEPT(handle)    the memory stays in use until `handle` is RELEASED
    RELEASED        the handle that the call destroys
    KERNEL          a function of a loaded program
    LISTED          what a LIST returned

Before a parameter that Python does not pass:
    OUT             a number, a handle or a struct, which is returned
    ADDRESS         a host address, returned as a number
    ARRAY(count)    `count` numbers, returned as a list
    EXPORT          bytes that the library owns, returned as a copy
    LIST            an array of handles, which is returned
    TEXT(capacity)  a string, which is returned
    LENGTH(name)    the length of another parameter, or of `return`
    MOST(count)     what that length is on the way in: how many to ask for
"""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("c")
STATUS_TYPES = ("doca_error_t", "flexio_status")

_RETURNED = frozenset({"OUT", "ADDRESS", "ARRAY", "EXPORT", "LIST", "TEXT"})
_MARK = re.compile(r"(?!FILE\b)([A-Z]+)(?:\(([\w.]+)\))? ")
_STATEMENT = re.compile(r"[^;{]+(?:\{[^}]*\})?;")


class Parameter(NamedTuple):
    """A parameter, or a member of a struct."""

    name: str
    type: str
    marks: Mapping[str, str]

    @property
    def returned(self) -> bool:
        return not _RETURNED.isdisjoint(self.marks)

    @property
    def passed(self) -> bool:
        return not self.returned and "LENGTH" not in self.marks


class Function(NamedTuple):
    name: str
    result: str
    parameters: tuple[Parameter, ...]
    variadic: bool
    marks: Mapping[str, str]

    @property
    def returns_value(self) -> bool:
        """Whether its C result is for the caller, and is no status to check."""
        return self.result not in ("void", *STATUS_TYPES) and "ERRNO" not in self.marks

    def spelled(self, name: str) -> str:
        """The prototype in plain C, under `name`, which may be empty to give the type."""
        types = [parameter.type for parameter in self.parameters] + ["..."] * self.variadic
        return f"{self.result} {name}({', '.join(types) or 'void'})"


class Topic(NamedTuple):
    """One file of declarations."""

    package: str
    """The pkg-config package that provides them."""
    headers: tuple[str, ...]
    types: tuple[str, ...]
    """Typedefs and enums, as cffi spells them."""
    structs: Mapping[str, tuple[Parameter, ...]]
    functions: Mapping[str, tuple[Function, ...]]
    """The forms of each function, the usual one first."""


@functools.cache
def topics() -> tuple[Topic, ...]:
    return tuple(parse(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.h")))


@functools.cache
def functions() -> Mapping[str, Function]:
    """The usual form of every function, by name."""
    return {name: forms[0] for topic in topics() for name, forms in topic.functions.items()}


def parse(text: str) -> Topic:
    types: list[str] = []
    structs: dict[str, tuple[Parameter, ...]] = {}
    forms: dict[str, tuple[Function, ...]] = {}
    code = " ".join(re.sub(r"(//|#).*", "", text).split())
    for statement in map(str.strip, _STATEMENT.findall(code)):
        if struct := re.fullmatch(r"(struct \w+) \{(.*); \};", statement):
            structs[struct[1]] = tuple(map(_parameter, struct[2].split(";")))
        elif statement.startswith("typedef") or statement.endswith("};"):
            types.append(statement)
        else:
            function = _function(statement)
            if (function.name in forms) != ("VARIANT" in function.marks):
                raise ValueError(f"{function.name}: every form but the first must be a VARIANT")
            forms[function.name] = (*forms.get(function.name, ()), function)
    [package] = re.findall(r"^#pragma package (\S+)", text, re.MULTILINE)
    headers = re.findall(r"^#include <(\S+)>", text, re.MULTILINE)
    return Topic(package, tuple(headers), tuple(types), structs, forms)


def _function(statement: str) -> Function:
    marks, prototype = _marks(statement)
    if "SINCE" in marks:
        marks["OPTIONAL"] = ""
    head, tail = prototype.removesuffix(");").split("(", 1)
    name, result, _ = _parameter(head)
    listed = [part.strip() for part in tail.split(",")]
    parameters = tuple(_parameter(part) for part in listed if part not in ("void", "..."))
    return Function(name, result, parameters, "..." in listed, marks)


def _parameter(text: str) -> Parameter:
    marks, text = _marks(text.strip())
    name = re.split(r"\W", text)[-1]
    return Parameter(name, text.removesuffix(name).strip(), marks)


def _marks(text: str) -> tuple[dict[str, str], str]:
    """The marks that the text begins with, and the rest of it."""
    marks = {}
    while mark := _MARK.match(text):
        marks[mark[1]] = mark[2] or ""
        text = text[mark.end() :]
    return marks, text
