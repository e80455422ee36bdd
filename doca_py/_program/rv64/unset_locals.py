"""Keeps a missing initialisation visible in optimised code.

An optimiser may give a variable with no value whatever value suits it, and then no trace of the
mistake is left. So, before optimisation, each scalar variable is loaded from a constant that the
fake treats as unwritten. Where the program sets the variable in time, that load is optimised away.
"""

from __future__ import annotations

import re

FLAG = "-D__DOCA_PY_UNSET_LOCALS"
"""Among a build's flags, it asks for this."""
SYMBOL = "__doca_py_unset"

# Weak, so that the optimiser cannot know its value.
_DEFINITION = f"\n@{SYMBOL} = weak dso_local constant i64 6544266491339580919, align 8\n"
_FUNCTION = r"(?ms)^define .*?^}$"
_SCALAR = r"(?m)^  (%[\w.]+) = alloca (i8|i16|i32|i64|ptr), align"
_DECLARATION = r"(?m)^  call void @llvm\.lifetime\.start\.p0\((?:i64 \d+, )?ptr (%[\w.]+)\).*$"


def mark_unset_locals(module: str) -> str:
    """The text of an LLVM module, with those loads added."""
    imported = set(re.findall(r"(?m)^declare .*?@(?!llvm\.)([\w.]+)\(", module))
    marked = re.sub(_FUNCTION, lambda function: _mark(function[0], imported), module)
    return module if marked == module else marked + _DEFINITION


def _mark(function: str, imported: set[str]) -> str:
    types = dict(re.findall(_SCALAR, function))
    # A variable that is volatile, or that a library call may fill, stays in the stack anyway.
    in_memory = re.findall(r"(?:load|store) volatile .*, ptr (%[\w.]+)", function)
    for callee, arguments in re.findall(r"call .*?@([\w.]+)\((.*)", function):
        in_memory += re.findall(r"%[\w.]+", arguments) if callee in imported else []
    for name in in_memory:
        types.pop(name, None)

    def load(declaration: re.Match[str]) -> str:
        if (kind := types.get(declaration[1])) is None:
            return declaration[0]
        value = f"%unset.{declaration.start()}"
        return (
            f"{declaration[0]}\n  {value} = load {kind}, ptr @{SYMBOL}"
            f"\n  store {kind} {value}, ptr {declaration[1]}"
        )

    return re.sub(_DECLARATION, load, function)
