"""Looks inside the archive that dpacc writes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from doca_py._errors import BuildError
from doca_py._program.building.inputs import is_identifier
from doca_py._program.rv64.elf import read_symbols

_MAGIC = b"!<arch>\n"
_HEADER_BYTES = 60
_SIZE_FIELD = slice(48, 58)
_DEVICE_SECTION = ".dpa_bin_"
_RESERVED = ("_dpacc", "__dpacc")
_REGISTRATION = re.compile(r"_dpacc_lib_libdoca_([a-z0-9]+)_\w+")
_RISCV_ELF = re.compile(rb"\x7fELF\x02\x01.{12}\xf3\0", re.DOTALL)


class App(NamedTuple):
    kernels: list[str]
    """The names of the host stubs."""
    device_elf: bytes | None
    """The DPA executable for the first target, where it is stored as it is."""
    packages: list[str]
    """The DOCA packages, such as doca-pcc, whose device libraries it has linked."""


def read_app(archive: bytes, app_name: str, path: str) -> App:
    """The app of that name in an archive. `path` names the archive in errors."""
    apps = []
    try:
        for member in objects_in(archive):
            file = ELFFile(BytesIO(member))
            if (section := file.get_section_by_name(_DEVICE_SECTION + app_name)) is not None:
                return App(_stubs(file), _device_elf(section.data()), _packages(file))
            names = [section.name for section in file.iter_sections()]
            apps += [n[len(_DEVICE_SECTION) :] for n in names if n.startswith(_DEVICE_SECTION)]
    except (ELFError, ValueError) as error:
        raise BuildError(f"{path} is not an archive from dpacc: {error}", file=path) from None
    found = f"its app is called {', '.join(apps)}" if apps else "it holds no DPA executable"
    raise BuildError(f"{path} has no app called {app_name}: {found}", file=path)


def objects_in(archive: bytes) -> Iterator[bytes]:
    if not archive.startswith(_MAGIC):
        raise ValueError("it does not start like a static library")
    position = len(_MAGIC)
    while position < len(archive):
        start = position + _HEADER_BYTES
        size = archive[position:start][_SIZE_FIELD].strip()
        if not size.isdigit() or start + int(size) > len(archive):
            raise ValueError("it is cut short or damaged")
        position = start + int(size)
        if archive.startswith(b"\x7fELF\x02\x01", start):
            yield archive[start:position]
        position += position % 2


def _stubs(file: ELFFile) -> list[str]:
    weak = [symbol for symbol in read_symbols(file) if symbol.section and symbol.is_weak_function]
    # dpacc's own packing and registration functions are weak too.
    return [s.name for s in weak if is_identifier(s.name) and not s.name.startswith(_RESERVED)]


def _packages(file: ELFFile) -> list[str]:
    # The constructor calls a function for each device library, which its host library defines.
    calls = (_REGISTRATION.fullmatch(symbol.name) for symbol in read_symbols(file))
    return sorted({f"doca-{call[1]}" for call in calls if call})


def _device_elf(container: bytes) -> bytes | None:
    # The container's format is not published, but an ELF file's header says where its parts are.
    found = _RISCV_ELF.search(container)
    return container[found.start() :] if found else None
