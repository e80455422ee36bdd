"""Reads a program's variables from DWARF: their types, and where they are kept."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from io import BytesIO
from typing import Any

from elftools.dwarf.die import DIE
from elftools.dwarf.dwarf_expr import DWARFExprParser
from elftools.dwarf.dwarfinfo import DWARFInfo
from elftools.dwarf.locationlists import BaseAddressEntry
from elftools.elf.elffile import ELFFile

from doca_py._program.dwarf.entries import name_of, origin, ranges, unit_path, value
from doca_py._program.dwarf.expression import Expression, Global, Local
from doca_py._program.dwarf.types import TypeReader

_VARIABLES = ("DW_TAG_formal_parameter", "DW_TAG_variable")
_SCOPES = ("DW_TAG_subprogram", "DW_TAG_lexical_block", "DW_TAG_inlined_subroutine")
_SIGNED_ENCODINGS = (5, 6)


def read_globals(elf: bytes) -> list[Global]:
    """The variables that have a fixed address, those inside functions included."""
    types, found = TypeReader(), []

    def search(scope: DIE, function: str, file: str) -> None:
        for die in scope.iter_children():
            if die.tag in _SCOPES:
                search(die, name_of(origin(die)) or function, file)
            elif die.tag == "DW_TAG_variable" and (name := name_of(origin(die))):
                location = value(die, "DW_AT_location")
                steps = _parse(die, location) if isinstance(location, list) else ()
                is_fixed = [operation for operation, _ in steps] == ["addr"]
                if is_fixed or not function:
                    address = steps[0][1] if is_fixed else None
                    ctype = types.type_of(die if "DW_AT_type" in die.attributes else origin(die))
                    found.append(Global(name, function, file, ctype, address))

    for unit in _dwarf(elf).iter_CUs():
        search(unit.get_top_DIE(), "", unit_path(unit))
    return found


def read_locals(elf: bytes, pc: int) -> list[list[Local]]:
    """What is in scope at an address, for each function as `Image.locate` lists them."""
    frames: list[list[Local]] = []
    types, base = TypeReader(), Expression()
    for scope in _scopes_around(_dwarf(elf), pc):
        if scope.tag == "DW_TAG_subprogram":
            base = _parse(scope, value(scope, "DW_AT_frame_base", []))
        if scope.tag != "DW_TAG_lexical_block":
            frames.insert(0, [])
        for die in scope.iter_children():
            if die.tag in _VARIABLES and (location := _location(die, pc)):
                named = origin(die)
                frames[0].append(Local(name_of(named), types.type_of(named), location, base))
    return [[each for each in frame if each.name] for frame in frames]


@lru_cache(maxsize=2)
def _dwarf(elf: bytes) -> DWARFInfo:
    return ELFFile(BytesIO(elf)).get_dwarf_info(relocate_dwarf_sections=False)


def _scopes_around(dwarf: DWARFInfo, pc: int) -> Iterator[DIE]:
    candidates: Iterator[DIE] = (unit.get_top_DIE() for unit in dwarf.iter_CUs())
    while scope := next((d for d in candidates if any(a <= pc < b for a, b in ranges(d))), None):
        if scope.tag in _SCOPES:
            yield scope
        candidates = (die for die in scope.iter_children() if die.tag in _SCOPES)


def _location(die: DIE, pc: int) -> Expression:
    if isinstance(constant := value(die, "DW_AT_const_value"), int):
        return ("constu", constant), ("stack_value", 0)
    location = value(die, "DW_AT_location", [])
    if isinstance(location, list):
        return _parse(die, location)
    lists: Any = die.dwarfinfo.location_lists()
    base = value(die.cu.get_top_DIE(), "DW_AT_low_pc", 0)
    for entry in lists.get_location_list_at_offset(location, die):
        if isinstance(entry, BaseAddressEntry):
            base = entry.base_address
        elif entry.begin_offset <= pc - (0 if entry.is_absolute else base) < entry.end_offset:
            return _parse(die, entry.loc_expr)
    return ()


def _parse(die: DIE, data: list[int]) -> Expression:
    """The operations in the few forms that `Local.read` evaluates."""
    unit: Any = die.cu
    steps: list[tuple[str, int]] = []
    for parsed in DWARFExprParser(unit.structs).parse_expr(data):
        name = parsed.op_name.removeprefix("DW_OP_")
        stem = name.rstrip("0123456789")
        operand = parsed.args[0] if parsed.args and isinstance(parsed.args[0], int) else 0
        if name == "addrx":
            steps.append(("addr", unit.dwarfinfo.get_addr(unit, operand)))
        elif stem in ("reg", "lit"):
            steps.append(("reg" if stem == "reg" else "constu", int(name[3:])))
        elif stem == "breg":
            steps += [("breg", int(name[4:])), ("plus_uconst", operand)]
        elif name.startswith("const") and name != "const_type":
            steps.append(("constu", operand))
        elif name == "convert" and operand:
            target = unit.get_DIE_from_refaddr(unit.cu_offset + operand)
            is_signed = value(target, "DW_AT_encoding") in _SIGNED_ENCODINGS
            bits = value(target, "DW_AT_bit_size") or 8 * value(target, "DW_AT_byte_size", 8)
            steps.append(("sign_extend" if is_signed else "zero_extend", bits))
        else:
            steps.append((name, operand))
    return tuple(steps)
