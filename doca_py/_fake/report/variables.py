"""The arguments and locals of a faulting thread, in words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from doca_py._program.dwarf.expression import Local, Peek
from doca_py._program.rv64.image import Image
from doca_py._program.types.structs import codec_for

_MOST_VARIABLES = 12
_LONGEST_VALUE = 72
_LARGEST_VARIABLE = 1 << 13


def describe_variables(
    image: Image, pc: int, registers: Sequence[int], peek: Peek, frames: int
) -> list[str]:
    """A line, which may be empty, for each of the first `frames` of `Image.backtrace`."""
    lines: list[str] = []
    for address, known in image.unwind(pc, registers, lambda at: peek(at, 8)):
        if len(lines) >= frames:
            break
        count = len(image.locate(address))
        try:
            scopes = image.locals(address)
        except Exception:  # DWARF that cannot be read must not hide the fault
            scopes = []
        for scope in scopes if len(scopes) == count else [[]] * count:
            shown = [text for each in scope if (text := _describe(each, known, peek))]
            if len(shown) > _MOST_VARIABLES:
                shown[_MOST_VARIABLES:] = [f"and {len(shown) - _MOST_VARIABLES} more"]
            lines.append(", ".join(shown))
    return lines


def _describe(local: Local, registers: Mapping[int, int], peek: Peek) -> str:
    ctype = local.type
    data = local.read(registers, peek, ctype.size) if 0 < ctype.size <= _LARGEST_VARIABLE else None
    if data is None:
        return ""
    value = codec_for(ctype, local.name).decode(memoryview(data))
    is_address = ctype.kind == "pointer" or (type(value) is int and value >= 1 << 32)
    text = hex(value) if is_address else repr(value)
    cut = "..." if len(text) > _LONGEST_VALUE else ""
    return f"{local.name} = {text[:_LONGEST_VALUE]}{cut}"
