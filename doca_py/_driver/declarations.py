"""Reads the C declarations in `c/`, from which the Driver interface and the binding derive.

Each prototype is plain C, with words in capitals that say what Python does with it.
A `union doca_data` is an int in Python. A typedef of a function pointer is a callback: Python
passes a callable, which gets the same parameters.

At the top of a file:
    #pragma package NAME   the pkg-config package that provides the declarations
    #pragma optional       all of them are OPTIONAL, and so are the headers
    #pragma since RELEASE  the same, and all of them are SINCE(RELEASE)

Before a prototype:
    OPTIONAL        the binding does without it if the SDK lacks it or declares it otherwise
    SINCE(release)  earlier DOCA releases are known to lack it, so it is OPTIONAL too
    VARIANT         another form of the prototype above it, which some version has instead
    NONNULL         NULL means failure, with the reason in errno
    ERRNO           a result other than zero is an errno value
    LIST            it returns an array of handles
    NEW             it returns a handle that lasts until it is RELEASED
    ALIAS           it returns its parameter as another type; releasing either releases both
    SIZED(function) it returns bytes, whose length that function gives for the same parameters

Any other handle that a call returns lasts as long as the call's first handle parameter.

Before a parameter that Python passes:
    ATTR            a struct, as a dict by member name
    BYTES           a struct that ends in an array, as the bytes of that array
    BLOB            bytes
    HANDLES         an array of handles, as a sequence
    BUFFER(size)    host memory of at least `size` bytes
    WRITABLE(size)  the same, and the call writes to it
    UNREAD          only that memory's address is used, which may be a peer's
    KEPT(handle)    the library goes on using it until `handle` is RELEASED
    RELEASED        the handle that the call destroys
    KERNEL          a function of a loaded program
    LISTED          what a LIST returned

Before a parameter that Python does not pass:
    OUT             a number, a handle or a struct, which is returned
    NEW             the same, for a handle that lasts until it is RELEASED
    OPTIONAL        a C caller may give NULL for it
    ADDRESS         a host address, returned as a number
    ARRAY(count)    `count` numbers, returned as a list
    EXPORT          bytes that the library owns, returned as a copy
    LIST            an array of handles, which is returned
    TEXT(capacity)  a string, which is returned
    LENGTH(name)    the length of another parameter or member, or of `return`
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
USER_DATA = "union doca_data"

_RETURNED = frozenset({"OUT", "NEW", "ADDRESS", "ARRAY", "EXPORT", "LIST", "TEXT"})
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

    @property
    def spelled(self) -> str:
        """The declaration in plain C."""
        item, bracket, length = self.type.partition("[")
        return f"{item} {self.name}{bracket}{length}"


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

    def entry_point(self, callback: Parameter) -> str:
        """The name of the C function that the binding passes for a callback parameter."""
        return f"doca_py_{self.name}_{callback.name}"


class Topic(NamedTuple):
    """One file of declarations."""

    package: str
    """The pkg-config package that provides them."""
    optional: bool
    headers: tuple[str, ...]
    types: tuple[str, ...]
    """Typedefs and enums, as cffi spells them."""
    structs: Mapping[str, tuple[Parameter, ...]]
    """Structs and unions, with the members that we use."""
    callbacks: Mapping[str, Function]
    functions: Mapping[str, tuple[Function, ...]]
    """The forms of each function, the usual one first."""


@functools.cache
def topics() -> tuple[Topic, ...]:
    return tuple(parse(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.h")))


@functools.cache
def functions() -> Mapping[str, Function]:
    """The usual form of every function, by name."""
    return {name: forms[0] for topic in topics() for name, forms in topic.functions.items()}


@functools.cache
def structs() -> Mapping[str, tuple[Parameter, ...]]:
    return {name: members for topic in topics() for name, members in topic.structs.items()}


@functools.cache
def callbacks() -> Mapping[str, Function]:
    """The prototype of every type of callback, by the name of its typedef."""
    return {name: each for topic in topics() for name, each in topic.callbacks.items()}


def parse(text: str) -> Topic:
    pragmas = dict(re.findall(r"^#pragma (\w+) ?(\S*)", text, re.MULTILINE))
    common = "OPTIONAL " if "optional" in pragmas else ""
    if "since" in pragmas:
        common = f"SINCE({pragmas['since']}) "
    types: list[str] = []
    structs: dict[str, tuple[Parameter, ...]] = {}
    callbacks: dict[str, Function] = {}
    forms: dict[str, tuple[Function, ...]] = {}
    code = " ".join(re.sub(r"(//|#).*", "", text).split())
    for statement in map(str.strip, _STATEMENT.findall(code)):
        if struct := re.fullmatch(r"((?:struct|union) \w+) \{(.*); \};", statement):
            structs[struct[1]] = tuple(map(_parameter, struct[2].split(";")))
        elif callback := re.fullmatch(r"typedef void \(\*(\w+)\)(.*)", statement):
            callbacks[callback[1]] = _function(f"void {callback[1]}{callback[2]}")
        elif statement.startswith("typedef") or statement.endswith("};"):
            types.append(statement)
        else:
            function = _function(common + statement)
            if (function.name in forms) != ("VARIANT" in function.marks):
                raise ValueError(f"{function.name}: every form but the first must be a VARIANT")
            forms[function.name] = (*forms.get(function.name, ()), function)
    headers = tuple(re.findall(r"^#include <(\S+)>", text, re.MULTILINE))
    return Topic(pragmas["package"], bool(common), headers, tuple(types), structs, callbacks, forms)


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
    text, bracket, length = text.partition("[")
    name = re.split(r"\W", text)[-1]
    return Parameter(name, text.removesuffix(name).strip() + bracket + length, marks)


def _marks(text: str) -> tuple[dict[str, str], str]:
    """The marks that the text begins with, and the rest of it."""
    marks = {}
    while mark := _MARK.match(text):
        marks[mark[1]] = mark[2] or ""
        text = text[mark.end() :]
    return marks, text
