"""Keeps a missing initialisation visible in optimised code.

An optimiser may give a variable with no value whatever value suits it, and then no trace of the
mistake is left. So, before optimisation, each scalar variable is loaded from a constant that the
fake treats as unwritten. Where the program sets the variable in time, that load is optimised away.
The same goes for a small struct of scalars that no call is given, as it is kept in registers.

In machine code, `mask |= bit` looks like the setting of a bit-field, which is harmless in unwritten
memory. So a variable that `|` or `&` updates is loaded from a constant of its own, at -O0 too.
"""

from __future__ import annotations

import re

FLAG = "-D__DOCA_PY_UNSET_LOCALS"
"""A build with this flag gets those loads."""
SYMBOL = "__doca_py_unset"
MASK_SYMBOL = "__doca_py_unset_mask"

# Weak, so that the optimiser cannot know its value.
_WORDS = ", ".join(["i64 6544266491339580919"] * 8)
_DEFINITIONS = "".join(
    f"\n@{symbol} = weak dso_local constant [8 x i64] [{_WORDS}], align 8\n"
    for symbol in (SYMBOL, MASK_SYMBOL)
)
_FUNCTION = r"(?ms)^define .*?^}$"
_SCALAR = "(?:i8|i16|i32|i64|ptr)"
_SMALL_STRUCT = rf"(?m)^(%struct\.[\w.]+) = type \{{ {_SCALAR}(?:, {_SCALAR}){{0,7}} \}}$"
_VARIABLE = rf"(?m)^  (%[\w.]+) = alloca ({_SCALAR}|%struct\.[\w.]+), align"
_DECLARATION = r"(?m)^  call void @llvm\.lifetime\.start\.p0\((?:i64 \d+, )?ptr (%[\w.]+)\).*$"
_ALLOCATION = r"(?m)^  (%[\w.]+) = alloca .*$"
_STEP = r"(?m)^  (%[\w.]+) = (load|or|and|zext|sext|trunc|icmp ne) (.*)$"


def mark_unset_locals(module: str) -> str:
    """The text of an LLVM module, with those loads added."""
    imported = set(re.findall(r"(?m)^declare .*?@(?!llvm\.)([\w.]+)\(", module))
    structs = set(re.findall(_SMALL_STRUCT, module))
    marked = re.sub(_FUNCTION, lambda function: _mark(function[0], imported, structs), module)
    return module if marked == module else marked + _DEFINITIONS


def _mark(function: str, imported: set[str], structs: set[str]) -> str:
    calls = "".join(re.findall(r"call (?!void @llvm\.(?:lifetime|dbg)).*\n", function))
    passed = set(re.findall(r"%[\w.]+", calls))
    types = {
        name: kind
        for name, kind in re.findall(_VARIABLE, function)
        if not kind.startswith("%") or (kind in structs and name not in passed)
    }
    # A variable that is volatile, or that a library call may fill, stays in the stack anyway.
    in_memory = re.findall(r"(?:load|store) volatile .*, ptr (%[\w.]+)", function)
    for callee, arguments in re.findall(r"call .*?@([\w.]+)\((.*)", function):
        in_memory += re.findall(r"%[\w.]+", arguments) if callee in imported else []
    for name in in_memory:
        types.pop(name, None)
    masks = {name for name in _masks(function) if types.get(name, "").startswith("i")}

    def load(declaration: re.Match[str]) -> str:
        if (kind := types.get(declaration[1])) is None:
            return declaration[0]
        value = f"%unset.{declaration.start()}"
        symbol = MASK_SYMBOL if declaration[1] in masks else SYMBOL
        return (
            f"{declaration[0]}\n  {value} = load {kind}, ptr @{symbol}"
            f"\n  store {kind} {value}, ptr {declaration[1]}"
        )

    if re.search(_DECLARATION, function):
        return re.sub(_DECLARATION, load, function)
    # Unoptimised code does not mark its declarations.
    types = {name: types[name] for name in masks}
    return re.sub(_ALLOCATION, load, function)


def _masks(function: str) -> set[str]:
    """The variables that are given the result of `|` or `&` on their own value."""
    sources: dict[str, set[tuple[str, bool]]] = {}  # the variables, and whether by `|` or `&`
    for value, op, operands in re.findall(_STEP, function):
        names = re.findall(r"%[\w.]+", operands)
        if op == "load":
            sources[value] = {(name, False) for name in names}
        else:
            found = (source for name in names for source in sources.get(name, ()))
            sources[value] = {(name, masked or op in ("or", "and")) for name, masked in found}
    stores = re.findall(r"(?m)^  store \w+ (%[\w.]+), ptr (%[\w.]+)", function)
    return {name for value, name in stores if (name, True) in sources.get(value, ())}
