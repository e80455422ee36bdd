"""Reads lines, inlined scopes and unwinding rules from DWARF."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import pairwise
from typing import Any

from elftools.dwarf.callframe import FDE, RegisterRule
from elftools.dwarf.compileunit import CompileUnit
from elftools.dwarf.die import DIE
from elftools.dwarf.dwarfinfo import DWARFInfo
from elftools.elf.elffile import ELFFile

from doca_py._program.dwarf.entries import file_table, name_of, origin, ranges, value
from doca_py._program.dwarf.source_map import Function, Line, Scope, SourceMap, Unwind


def read_source_map(elf: bytes, symbols: Iterable[tuple[str, int, int]]) -> SourceMap:
    """`symbols` holds each function's name, address and size."""
    functions = {start: Function(start, start + size, name, []) for name, start, size in symbols}
    dwarf = ELFFile(BytesIO(elf)).get_dwarf_info(relocate_dwarf_sections=False)
    lines: list[Line] = []
    for unit in dwarf.iter_CUs() if dwarf.has_debug_info else ():
        files = file_table(unit)
        lines += _lines(unit, files)
        for die in unit.get_top_DIE().iter_children():
            if die.tag == "DW_TAG_subprogram" and (f := functions.get(value(die, "DW_AT_low_pc"))):
                f.inlined.extend(_inlined(die, files))
    unwinding = sorted(_unwinding(dwarf), key=lambda rule: rule.start)
    return SourceMap(sorted(lines), sorted(functions.values()), unwinding)


def _lines(unit: CompileUnit, files: dict[int, str]) -> Iterator[Line]:
    program = unit.dwarfinfo.line_program_for_CU(unit)
    states = [entry.state for entry in program.get_entries() if entry.state] if program else []
    place = None
    for state, following in pairwise(states):
        if state.end_sequence:
            place = None
            continue
        # Line 0 marks code that the optimiser merged; the line before it is the best guess.
        if state.line and state.file in files:
            place = files[state.file], state.line
        if place and following.address > state.address:
            yield Line(state.address, following.address, *place, state.line and state.column)


def _inlined(die: DIE, files: dict[int, str]) -> Iterator[Scope]:
    for child in die.iter_children():
        if child.tag == "DW_TAG_inlined_subroutine":
            call = files.get(value(child, "DW_AT_call_file")), value(child, "DW_AT_call_line")
            for start, end in ranges(child):
                yield Scope(start, end, name_of(origin(child)), *call)
        yield from _inlined(child, files)


def _unwinding(dwarf: DWARFInfo) -> Iterator[Unwind]:
    for entry in dwarf.CFI_entries() if dwarf.has_CFI() else ():
        if not isinstance(entry, FDE):
            continue
        rows = entry.get_decoded().table
        last = entry["initial_location"] + entry["address_range"]
        for row, end in zip(rows, [*(row["pc"] for row in rows[1:]), last], strict=False):
            saved: dict[int, Any] = {
                register: rule.arg
                for register, rule in row.items()
                if isinstance(rule, RegisterRule) and rule.type == RegisterRule.OFFSET
            }
            if row["cfa"].reg is not None and end > row["pc"]:
                yield Unwind(row["pc"], end, row["cfa"].reg, row["cfa"].offset, saved)
