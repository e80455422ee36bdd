"""Small helpers over pyelftools' view of DWARF."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from elftools.dwarf.compileunit import CompileUnit
from elftools.dwarf.die import DIE
from elftools.dwarf.ranges import BaseAddressEntry


def value(die: DIE, attribute: str, default: Any = None) -> Any:
    found = die.attributes.get(attribute)
    return default if found is None else found.value


def name_of(die: DIE) -> str:
    return os.fsdecode(value(die, "DW_AT_name", b""))


def follow(die: DIE, attribute: str) -> DIE | None:
    return die.get_DIE_from_attribute(attribute) if attribute in die.attributes else None


def origin(die: DIE) -> DIE:
    """The entry that describes a function, of which `die` may be one inlined or outlined copy."""
    while source := follow(die, "DW_AT_abstract_origin") or follow(die, "DW_AT_specification"):
        die = source
    return die


def ranges(die: DIE) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch of code that an entry covers."""
    if "DW_AT_high_pc" in die.attributes:
        start, high = value(die, "DW_AT_low_pc"), die.attributes["DW_AT_high_pc"]
        yield start, high.value if "addr" in high.form else start + high.value
    elif "DW_AT_ranges" in die.attributes and (lists := die.dwarfinfo.range_lists()):
        unit: Any = die.cu
        base = value(unit.get_top_DIE(), "DW_AT_low_pc", 0)
        for entry in lists.get_range_list_at_offset(value(die, "DW_AT_ranges"), unit):
            if isinstance(entry, BaseAddressEntry):
                base = entry.base_address
            else:
                shift = 0 if entry.is_absolute else base
                yield entry.begin_offset + shift, entry.end_offset + shift


def unit_path(unit: CompileUnit) -> str:
    top = unit.get_top_DIE()
    return os.path.join(os.fsdecode(value(top, "DW_AT_comp_dir", b"")), name_of(top))


def file_table(unit: Any) -> dict[int, str]:
    """The path that each file number stands for."""
    program = unit.dwarfinfo.line_program_for_CU(unit)
    if program is None:
        return {}
    home = value(unit.get_top_DIE(), "DW_AT_comp_dir", b"")
    first = 0 if program["version"] >= 5 else 1
    folders = [home] * first + list(program["include_directory"])
    return {
        number: os.path.normpath(os.fsdecode(os.path.join(home, folders[f.dir_index], f.name)))
        for number, f in enumerate(program["file_entry"], first)
    }
