"""Finds code that builds, but that a card or the fake would not run as written."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from io import BytesIO

from elftools.elf.elffile import ELFFile

import doca_py._program.dwarf.lines  # noqa: F401  (Image would import it outside NO_FORK)
from doca_py._errors import BuildError
from doca_py._program.building.diagnostics import NO_CONSTRUCTORS
from doca_py._program.rv64.image import Image

_LR_MASK, _LR = 0xF9F0_607F, 0x1000_202F  # lr.w and lr.d, with any ordering
_NO_CAS = (
    "BlueField-3 is reported to lack compare-and-swap (LR/SC), which atomic nand and atomic "
    "updates of 8 or 16 bits need too; use atomic add, swap, and, or or xor on 32 or 64 bits"
)


def check_image(image: Image) -> list[str]:
    """The warnings. Raises BuildError for a constructor, whose work would silently be missing."""
    file = ELFFile(BytesIO(image.elf))
    for pc in _listed(file, ".constructors"):
        place = image.place(pc)
        raise BuildError(
            f"{_where(image, pc)}: error: {NO_CONSTRUCTORS}",
            file=place.file if place else None,
            line=place.line if place else None,
        )
    problems = [(pc, "the fake runs no destructors") for pc in _listed(file, ".destructors")]
    problems += [(pc, _NO_CAS) for pc in _load_reserved(image)]
    return [f"{_where(image, pc)}: warning: {problem}" for pc, problem in problems]


def _listed(file: ELFFile, name: str) -> list[int]:
    """The function addresses that a section holds."""
    section = file.get_section_by_name(name)
    data = section.data() if section else b""
    return [pc for (pc,) in struct.iter_unpack("<Q", data[: len(data) // 8 * 8])]


def _load_reserved(image: Image) -> Iterator[int]:
    for segment in image.segments:
        if segment.executable:
            words = struct.iter_unpack("<I", segment.data[: len(segment.data) // 4 * 4])
            for index, (word,) in enumerate(words):
                if word & _LR_MASK == _LR:
                    yield segment.address + 4 * index


def _where(image: Image, pc: int) -> str:
    if place := image.place(pc):
        return f"{place.file}:{place.line}"
    return next((frame.function for frame in image.locate(pc)), hex(pc))
