"""Has the compiler list the `volatile` loads, which are otherwise instructions like any other."""

from __future__ import annotations

import re

FLAG = "-D__DOCA_PY_VOLATILE_LOADS"
"""A build with this flag gets the list."""

_SECTION = "doca_py_volatile"  # the linker script names it too
_LOAD = r"(?m)^  %[\w.]+ = load volatile .*$"


def mark_volatile_loads(module: str) -> str:
    """The text of an LLVM module, in which those loads have their addresses put in a section."""
    node = max(map(int, re.findall(r"(?m)^!(\d+) = ", module)), default=0) + 1
    marked, count = re.subn(_LOAD, rf"\g<0>, !pcsections !{node}", module)
    return f'{marked}\n!{node} = !{{!"{_SECTION}"}}\n' if count else module
