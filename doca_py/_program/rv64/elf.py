"""Reads the segments and symbols of an executable."""

from __future__ import annotations

import struct
from collections.abc import Container
from io import BytesIO
from typing import NamedTuple

from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile

from doca_py._program.dwarf.interface import read_interface
from doca_py._program.rv64.image import Image, Segment, Symbol
from doca_py._program.rv64.volatiles import STAMP_SECTION
from doca_py._program.types.interface import ProgramInterface

STUBS_START = "__doca_py_stubs_start"
STUBS_END = "__doca_py_stubs_end"
_STUB_BYTES = 4

_STT_NOTYPE, _STT_OBJECT, _STT_FUNC = range(3)
_STB_LOCAL, _STB_WEAK = 0, 2


class ElfSymbol(NamedTuple):
    name: str
    value: int
    size: int
    info: int
    section: int
    """Zero for an undefined symbol."""

    @property
    def type(self) -> int:
        return self.info & 15

    @property
    def is_local(self) -> bool:
        return self.info >> 4 == _STB_LOCAL

    @property
    def is_weak_function(self) -> bool:
        return self.info >> 4 == _STB_WEAK and self.type == _STT_FUNC


def read_symbols(file: ELFFile) -> list[ElfSymbol]:
    """A 64-bit file's symbols, without the assembler's labels.

    A RISC-V object has thousands of those, and pyelftools takes 50 times as long over them.
    """
    table = file.get_section_by_name(".symtab")
    if table is None:
        return []
    names = file.get_section(table["sh_link"]).data()
    symbols = []
    for start, info, _, section, value, size in struct.iter_unpack("<IBBHQQ", table.data()):
        name = names[start : names.index(0, start)]
        if name and not name.startswith((b".L", b"$x", b"$d")):
            symbols.append(ElfSymbol(name.decode(errors="replace"), value, size, info, section))
    return symbols


def read_image(
    elf: bytes, bundled: ProgramInterface | None = None, skipped_units: Container[str] = ()
) -> Image:
    """Parse an executable. `bundled` stands in for `skipped_units`, which are parsed already."""
    file = ELFFile(BytesIO(elf))
    raw = [symbol for symbol in read_symbols(file) if symbol.section]
    exported = {symbol.name: symbol.value for symbol in raw if not symbol.is_local}
    stubs = range(exported.pop(STUBS_START, 0), exported.pop(STUBS_END, 0))
    segments = _segments(file)
    interface, functions = read_interface(file, skipped_units=skipped_units)
    if bundled:
        interface = interface.merged(bundled)
        addresses = {symbol.name: symbol.value for symbol in raw if symbol.type == _STT_FUNC}
        functions.update({name: addresses[name] for name in bundled.kernels})
    imports = {address: name for name, address in exported.items() if address in stubs}
    symbols = [Symbol(name, address, _STUB_BYTES, "function") for address, name in imports.items()]
    symbols += _symbols([s for s in raw if not stubs.start <= s.value <= stubs.stop], segments)
    symbols.sort(key=lambda symbol: symbol.address)
    is_stamped = file.get_section_by_name(STAMP_SECTION) is not None
    listed = _instructions(file, ".atomics"), _instructions(file, ".volatile"), is_stamped
    return Image(elf, interface, segments, functions, tuple(symbols), imports, *listed)


def _instructions(file: ELFFile, name: str) -> frozenset[int]:
    """The addresses that a section lists. Each entry holds an offset from its own address."""
    section = file.get_section_by_name(name)
    if section is None or section["sh_size"] % 8:
        return frozenset()
    entries = enumerate(struct.iter_unpack("<q", section.data()))
    return frozenset(section["sh_addr"] + 8 * index + offset for index, (offset,) in entries)


def _segments(file: ELFFile) -> tuple[Segment, ...]:
    return tuple(
        Segment(
            segment["p_vaddr"],
            segment.data(),
            segment["p_memsz"],
            writable=bool(segment["p_flags"] & P_FLAGS.PF_W),
            executable=bool(segment["p_flags"] & P_FLAGS.PF_X),
        )
        for segment in file.iter_segments("PT_LOAD")
        if segment["p_memsz"]
    )


def _symbols(raw: list[ElfSymbol], segments: tuple[Segment, ...]) -> list[Symbol]:
    symbols = []
    for segment in segments:
        end = segment.address + segment.size
        inside = [s for s in raw if segment.address <= s.value < end and s.type <= _STT_FUNC]
        # Hand-written assembly rarely gives types and sizes: an exported label runs to the next.
        named = [s for s in inside if s.type != _STT_NOTYPE or not s.is_local]
        for symbol in named:
            size = symbol.size
            if not size and symbol.type != _STT_OBJECT:
                size = min((s.value for s in named if s.value > symbol.value), default=end)
                size -= symbol.value
            kind = "function" if segment.executable and symbol.type != _STT_OBJECT else "object"
            symbols.append(Symbol(symbol.name, symbol.value, size, kind))
    return symbols
