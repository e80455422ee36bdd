"""Links objects into an executable, with a stub for each call into a device library."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from io import BytesIO

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from doca_py._errors import BuildError
from doca_py._program.building import limits
from doca_py._program.building.diagnostics import NO_CONSTRUCTORS, link_error, warnings_in
from doca_py._program.building.inputs import is_identifier
from doca_py._program.building.tools import run, work_directory
from doca_py._program.rv64.compiler import Compiler
from doca_py._program.rv64.elf import STUBS_END, STUBS_START, read_symbols
from doca_py._program.rv64.headers import absent_names, declared_names, hints_for
from doca_py._program.rv64.volatiles import STAMP_SECTION

IMAGE_BASE = 0x1000_0000
_EBREAK = 0x0010_0073

_SDK_NAME = re.compile(r"(?:doca_(?!py_)|flexio_(?!os_window_(?:read|write)_barrier$))\w+")
_BUILTIN = re.compile(
    r"mem(?:cpy|move|set|cmp)|bcmp|__(?:atomic|sync)_\w+"
    r"|__ubsan_handle_(?:out_of_bounds|divrem_overflow|shift_out_of_bounds)"
    r"|__(?:u?(?:div|mod|divmod|cmp)|mulo?|ashl|ashr|lshr|neg|clz|ctz|ffs|popcount|parity|bswap)"
    r"[sdt]i[234]"
)

# Unmapped pages between the segments turn an overrun of one into a fault. Sections go by their
# flags, so that one with a name of the user's own still gets the right permissions.
_SCRIPT = """
PHDRS {{ text PT_LOAD FLAGS(5); rodata PT_LOAD FLAGS(4); data PT_LOAD FLAGS(6); }}
SECTIONS {{
  /DISCARD/ : {{
    *(sanmd_covered* .text.__sanitizer_metadata_* .init_array.2 .fini_array.2 {dropped})
  }}
  . = {base:#x};
  .text : {{
    {start} = .; {stubs} {end} = .; LONG({trap:#x})
    INPUT_SECTION_FLAGS(SHF_ALLOC & SHF_EXECINSTR) unit*(*)
  }} :text
  . = ALIGN(0x1000) + 0x1000;
  .eh_frame : {{ *(.eh_frame) }} :rodata
  .atomics : {{ *(sanmd_atomics*) }} :rodata
  .volatile : {{ *(doca_py_volatile) }} :rodata
  .constructors : {{ *(.preinit_array* .init_array* .ctors*) }} :rodata
  .destructors : {{ *(.fini_array* .dtors*) }} :rodata
  .rodata : {{ INPUT_SECTION_FLAGS(SHF_ALLOC & !SHF_WRITE) unit*(*) }} :rodata
  . = ALIGN(0x1000) + 0x1000;
  .data : {{ *(.data .data.* .sdata .sdata.* .got .got.*) }} :data
  .bss : {{ *(.sbss .sbss.* .bss .bss.* COMMON) }} :data
  .other : {{ INPUT_SECTION_FLAGS(SHF_ALLOC) unit*(*) }} :data
  .debug_info 0 : {{ {bundled} *(.debug_info) }}
}}
"""


def link(
    compiler: Compiler,
    objects: Mapping[str, bytes],
    warnings: list[str],
    *,
    runnable: bool = True,
    bundled: Collection[str] = (),
) -> bytes:
    """Link each source's object. Unless it is to be `runnable`, undefined symbols are allowed.

    The `bundled` sources come first in the debug information, since gdb starts in the last source.
    """
    files = {source: _open_object(source, data) for source, data in objects.items()}
    _check_sections(files)
    stubs = " ".join(f'"{name}" = .; LONG({_EBREAK:#x})' for name in _imports(compiler, files))
    names = [f"unit{index}.o" for index in range(len(objects))]
    first = (name for name, source in zip(names, objects, strict=True) if source in bundled)
    # The executable keeps the stamp only if all of the program's own objects have it.
    own = (file for source, file in files.items() if source not in bundled)
    is_listed = all(file.get_section_by_name(STAMP_SECTION) is not None for file in own)
    script = _SCRIPT.format(
        base=IMAGE_BASE,
        start=STUBS_START,
        stubs=stubs,
        end=STUBS_END,
        trap=_EBREAK,
        dropped="" if is_listed else STAMP_SECTION,
        bundled=" ".join(f"{name}(.debug_info)" for name in first),
    )
    with work_directory() as work:
        (work / "image.ld").write_text(script)
        for name, data in zip(names, objects.values(), strict=True):
            (work / name).write_bytes(data)
        options = ["-m", "elf64lriscv", "-T", "image.ld", "-e", "0", "--threads=1", "--no-demangle"]
        if not runnable:
            options.append("--noinhibit-exec")
        outcome = run([*compiler.linker, *options, *names, "-o", "image.elf"], work)
        if outcome.status:
            raise link_error(outcome, hints_for(compiler, outcome.output))
        warnings += warnings_in(outcome.output)
        return (work / "image.elf").read_bytes()


def _open_object(source: str, data: bytes) -> ELFFile:
    if data[:4] != b"\x7fELF" or data[18:20] != b"\xf3\0":
        raise BuildError(
            f"{source} did not compile to a RISC-V object; check cflags and DOCA_PY_CC", file=source
        )
    return ELFFile(BytesIO(data))


def _check_sections(files: Mapping[str, ELFFile]) -> None:
    sizes = {"code": 0, "static data": 0}
    for source, file in files.items():
        for section in file.iter_sections():
            flags = section["sh_flags"]
            if flags & SH_FLAGS.SHF_TLS:
                raise BuildError(
                    f"{source}: C thread-local variables are not supported; give the thread "
                    "local storage from the host instead",
                    file=source,
                )
            # The linker script discards this priority, for the compiler's own grouped section.
            if section.name == ".init_array.2" and not flags & SH_FLAGS.SHF_GROUP:
                raise BuildError(f"{source}: {NO_CONSTRUCTORS}", file=source)
            part = "code" if flags & SH_FLAGS.SHF_EXECINSTR else "static data"
            sizes[part] += section["sh_size"] if flags & SH_FLAGS.SHF_ALLOC else 0
            if sizes[part] > limits.MAX_IMAGE_PART_BYTES:
                raise BuildError(
                    f"{source}: the program is too large: it has {limits.mebibytes(sizes[part])} "
                    f"of {part}, and the limit is {limits.mebibytes(limits.MAX_IMAGE_PART_BYTES)}",
                    file=source,
                )


def _imports(compiler: Compiler, files: Mapping[str, ELFFile]) -> list[str]:
    """The undefined names that the SDK's libraries would supply. The linker reports the rest."""
    symbols = [symbol for file in files.values() for symbol in read_symbols(file)]
    defined = {symbol.name for symbol in symbols if symbol.section and not symbol.is_local}
    missing = {symbol.name for symbol in symbols if not symbol.section} - defined
    declared = declared_names(compiler)
    return sorted(
        name
        for name in filter(is_identifier, missing - absent_names(compiler))
        if name in declared or _SDK_NAME.fullmatch(name) or _BUILTIN.fullmatch(name)
    )
