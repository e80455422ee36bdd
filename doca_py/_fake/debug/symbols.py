"""The executable as gdb reads it, with a name for the address that kernels return to."""

from __future__ import annotations

import struct

from doca_py._fake.cpu.hart import EXIT

RUNTIME = range(EXIT - 4, EXIT + 12)
"""The addresses of the function `dpa_runtime`, which stands for the caller of every kernel."""
IDLE = EXIT + 4
"""Where a thread is while it runs no kernel."""

_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_SECTIONS_AT, _COUNT_AT = 40, 60
_SHT_SYMTAB, _SHT_NOBITS, _ALLOCATED_CODE, _GLOBAL_FUNCTION = 2, 8, 6, 0x12
_OFFSET, _SIZE, _LINK = 4, 5, 6
# A DWARF 3 entry whose rules are DW_CFA_def_cfa sp, 0 and DW_CFA_undefined ra.
_CIE = struct.pack("<Ii5B", 20, -1, 3, 0, 1, 0x78, 1) + bytes((0x0C, 2, 0, 0x07, 1)) + bytes(6)


def with_runtime_symbol(elf: bytes) -> bytes:
    """Add that function, with an unwinding rule that ends a backtrace there."""
    file = bytearray(elf)
    (start,) = struct.unpack_from("<Q", file, _SECTIONS_AT)
    count, names = struct.unpack_from("<HH", file, _COUNT_AT)
    sections = [list(_SECTION.unpack_from(file, start + n * _SECTION.size)) for n in range(count)]

    def extend(section: list[int], data: bytes) -> int:
        """Move a section to the end of the file and add to it. Returns its old size."""
        offset, size = section[_OFFSET], section[_SIZE]
        file.extend(bytes(-len(file) % 8))
        section[_OFFSET], section[_SIZE] = len(file), size + len(data)
        file.extend(elf[offset : offset + size] + data)
        return size

    symbols = next(section for section in sections if section[1] == _SHT_SYMTAB)
    name = extend(sections[symbols[_LINK]], b"dpa_runtime\0")
    extend(symbols, _SYMBOL.pack(name, _GLOBAL_FUNCTION, 0, count, RUNTIME.start, len(RUNTIME)))
    for section in sections:
        if elf.startswith(b".debug_frame\0", sections[names][_OFFSET] + section[0]):
            extend(
                section,
                _CIE + struct.pack("<IIQQ", 20, section[_SIZE], RUNTIME.start, len(RUNTIME)),
            )
    name = extend(sections[names], b".runtime\0")
    sections.append(
        [name, _SHT_NOBITS, _ALLOCATED_CODE, RUNTIME.start, 0, len(RUNTIME), 0, 0, 4, 0]
    )
    file.extend(bytes(-len(file) % 8))
    struct.pack_into("<Q", file, _SECTIONS_AT, len(file))
    struct.pack_into("<H", file, _COUNT_AT, count + 1)
    return bytes(file) + b"".join(_SECTION.pack(*section) for section in sections)
