"""Writes `interface.py` from the C declarations: `python -m doca_py._driver.generate`."""

from __future__ import annotations

from pathlib import Path

from doca_py._driver.declarations import (
    USER_DATA,
    Function,
    Parameter,
    callbacks,
    functions,
    structs,
)

TARGET = Path(__file__).with_name("interface.py")

_LINE_LENGTH = 100
_MARKED_TYPES = {
    "ADDRESS": "int",
    "ARRAY": "list[int]",
    "ATTR": "Attributes | None",
    "BLOB": "bytes",
    "BUFFER": "HostBuffer",
    "BYTES": "bytes",
    "EXPORT": "bytes",
    "HANDLES": "Sequence[Handle]",
    "LIST": "Sequence[Handle]",
    "LISTED": "Sequence[Handle]",
    "TEXT": "str",
    "WRITABLE": "HostBuffer",
}
_HEAD = '''\
"""One method for each C function. Generated from `c/*.h` by `generate.py`: do not edit."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from doca_py._driver.base import DriverBase

Handle = Any
"""An opaque C pointer, or None for NULL."""

HostBuffer = Any
"""A contiguous object with the buffer protocol."""

Attributes = Mapping[str, Any]
"""A C struct by member name. Members that are left out are zero."""

SINCE: Mapping[str, tuple[int, int]] = {{
{since}}}
"""The functions that older DOCA releases lack, each with the first release that may have it."""


class Driver(DriverBase):
    """The C calls of a backend. Out-parameters are returned, and a bad status raises DocaError."""
'''


def render() -> str:
    since = "".join(
        f'    "{name}": ({function.marks["SINCE"].replace(".", ", ")}),\n'
        for name, function in functions().items()
        if "SINCE" in function.marks
    )
    return "\n".join([_HEAD.format(since=since), *map(_method, functions().values())])


def _method(function: Function) -> str:
    parameters = ["self", *(_argument(each) for each in function.parameters if each.passed)]
    if function.variadic:
        parameters.append("*args: int | bytes")
    head, tail = f"    def {function.name}(", f") -> {_result(function)}:"
    layouts = [
        head + ", ".join(parameters) + tail,
        f"{head}\n        {', '.join(parameters)}\n    {tail}",
        head + "".join(f"\n        {each}," for each in parameters) + f"\n    {tail}",
    ]
    signature = next(text for text in layouts if max(map(len, text.splitlines())) <= _LINE_LENGTH)
    return f'{signature}\n        raise self._lacks("{function.name}")\n'


def _argument(parameter: Parameter) -> str:
    kind = _marked_type(parameter) or _plain_type(parameter.type)
    return f"{parameter.name}: {'str | None' if kind == 'str' else kind}"


def _result(function: Function) -> str:
    kinds = [
        _marked_type(each) or _plain_type(each.type.removesuffix("*").strip())
        for each in function.parameters
        if each.returned
    ]
    if "LIST" in function.marks:
        kinds.insert(0, _MARKED_TYPES["LIST"])
    elif "SIZED" in function.marks:
        kinds.insert(0, "bytes")
    elif function.returns_value:
        kinds.insert(0, _plain_type(function.result))
    if len(kinds) > 1:
        return f"tuple[{', '.join(kinds)}]"
    return kinds[0] if kinds else "None"


def _marked_type(parameter: Parameter) -> str | None:
    return next((_MARKED_TYPES[mark] for mark in parameter.marks if mark in _MARKED_TYPES), None)


def _plain_type(c_type: str) -> str:
    if c_type == "const char *":
        return "str"
    if callback := callbacks().get(c_type):
        kinds = ", ".join(_plain_type(each.type) for each in callback.parameters)
        return f"Callable[[{kinds}], object] | None"
    if c_type in structs() and c_type != USER_DATA:
        return "Attributes"
    return "Handle" if c_type.endswith("*") else "int"


if __name__ == "__main__":
    TARGET.write_text(render(), "utf-8")
