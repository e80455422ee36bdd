"""Has the compiler list the `volatile` loads and stores, which are instructions like any other."""

from __future__ import annotations

import re

FLAG = "-D__DOCA_PY_VOLATILES"
"""A build with this flag gets the list."""
STAMP_SECTION = ".volatiles_listed"
"""An object has this if it has the list, even an empty one."""

_SECTION = "doca_py_volatile"  # the linker script names it too
_ACCESS = r"(?m)^  (?:%[\w.]+ = load|store) volatile .*$"
_STAMP = f'module asm ".pushsection {STAMP_SECTION}; .byte 0; .popsection"'


def mark_volatiles(module: str) -> str:
    """The text of an LLVM module, in which those accesses have their addresses put in a section."""
    node = max(map(int, re.findall(r"(?m)^!(\d+) = ", module)), default=0) + 1
    marked = re.sub(_ACCESS, rf"\g<0>, !pcsections !{node}", module)
    return f'{marked}\n{_STAMP}\n!{node} = !{{!"{_SECTION}"}}\n'
