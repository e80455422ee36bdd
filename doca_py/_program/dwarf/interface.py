"""Reads a program's kernels, structs and constants from its DWARF."""

from __future__ import annotations

from collections.abc import Container, Iterable

from elftools.dwarf.compileunit import CompileUnit
from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile

from doca_py._errors import BuildError
from doca_py._program.building.diagnostics import NO_FLOATING_POINT
from doca_py._program.building.paths import INCLUDE_DIR, is_inside
from doca_py._program.dwarf.entries import file_table, name_of, origin, unit_path, value
from doca_py._program.dwarf.types import RECORD_KINDS, TypeReader
from doca_py._program.types.ctype import Record
from doca_py._program.types.interface import ProgramInterface, is_bundled
from doca_py._program.types.signature import KernelKind, Parameter, Signature

_KINDS: dict[bytes, KernelKind] = {b"__dpa_global__": "global", b"__dpa_rpc__": "rpc"}
_SYSTEM_PREFIXES = ("_", "doca_", "DOCA_", "flexio_", "FLEXIO_", "memory_order", "atomic_")


def read_interface(
    file: ELFFile, *, kernel_names: Container[str] = (), skipped_units: Container[str] = ()
) -> tuple[ProgramInterface, dict[str, int]]:
    """The interface, and the address of each kernel.

    doca_py_prelude.h tags each kernel. dpacc does not, so for its output `kernel_names` lists them.
    """
    reader = _Reader(kernel_names)
    if file.get_section_by_name(".debug_info"):
        for unit in file.get_dwarf_info(relocate_dwarf_sections=False).iter_CUs():
            if unit_path(unit) not in skipped_units:
                reader.read_unit(unit)
    system_names = frozenset(reader.system_names)
    interface = ProgramInterface(reader.kernels, reader.records, reader.constants, system_names)
    return interface, reader.addresses


class _Reader:
    def __init__(self, kernel_names: Container[str]) -> None:
        self._kernel_names = kernel_names
        self._types = TypeReader()
        self._files: dict[int, str] = {}
        self._places: dict[str, str] = {}
        self._in_bundle = False
        self.kernels: dict[str, Signature] = {}
        self.addresses: dict[str, int] = {}
        self.records: dict[str, list[Record]] = {}
        self.constants: dict[str, list[int]] = {}
        self.system_names: set[str] = set()

    def read_unit(self, unit: CompileUnit) -> None:
        self._files = file_table(unit)
        entries = list(unit.get_top_DIE().iter_children())
        functions = [die for die in entries if die.tag == "DW_TAG_subprogram"]
        kernels = [name for die in functions if (name := self._read_function(die))]
        self._in_bundle = bool(kernels) and all(map(is_bundled, kernels))
        self._read_types(entries)

    def _read_types(self, entries: Iterable[DIE]) -> None:
        for die in entries:
            if die.tag == "DW_TAG_enumeration_type":
                for enumerator in die.iter_children():
                    self._add_constant(die, enumerator)
            elif die.tag == "DW_TAG_typedef" or (die.tag in RECORD_KINDS and name_of(die)):
                self._add_record(die)
            if die.tag in RECORD_KINDS:
                self._read_types(die.iter_children())  # In C, types defined inside are global.

    def _add_record(self, die: DIE) -> None:
        ctype = self._types.read(die)
        if ctype.record and self._admit(die, ctype.spelling):
            known = self.records.setdefault(ctype.spelling, [])
            if all(record.shape() != ctype.record.shape() for record in known):
                known.append(ctype.record)

    def _add_constant(self, enum: DIE, enumerator: DIE) -> None:
        name, number = name_of(enumerator), value(enumerator, "DW_AT_const_value")
        if enumerator.tag == "DW_TAG_enumerator" and self._admit(enum, name):
            known = self.constants.setdefault(name, [])
            if number not in known:
                known.append(number)

    def _admit(self, die: DIE, name: str) -> bool:
        """Whether a name belongs in the interface. Notes those that are not the user's own."""
        bare = name.rpartition(" ")[2]
        if self._in_bundle and not is_bundled(bare):
            return False
        is_ours = is_inside(self._files.get(value(die, "DW_AT_decl_file"), ""), INCLUDE_DIR)
        if is_ours or bare.startswith(_SYSTEM_PREFIXES) or bare == "max_align_t":
            self.system_names.add(name)
        return True

    def _read_function(self, die: DIE) -> str | None:
        """Record a function if it is a kernel, and return its name if so."""
        address = value(die, "DW_AT_low_pc")
        if address is None:
            return None
        function = origin(die)
        name, children = name_of(function), list(function.iter_children())
        tags = [value(child, "DW_AT_const_value") for child in (*children, *die.iter_children())]
        kinds = [_KINDS[tag] for tag in tags if isinstance(tag, bytes) and tag in _KINDS]
        if not kinds and name not in self._kernel_names:
            return None
        if "DW_AT_decl_line" not in function.attributes:
            return None  # With line tables only, a function seems to have no parameters.
        if not kinds and name in self.kernels and not value(function, "DW_AT_external"):
            return None  # Another file's static helper of the same name.
        result = self._types.type_of(function)
        parameters = tuple(
            Parameter(name_of(child), self._types.type_of(child))
            for child in children
            if child.tag == "DW_TAG_formal_parameter"
        )
        kind: KernelKind = kinds[0] if kinds else "rpc" if result.size else "global"
        file = file_table(function.cu).get(value(function, "DW_AT_decl_file"))
        line = value(function, "DW_AT_decl_line")
        if problem := self._problem(function, parameters, kind, tagged=bool(kinds)):
            raise BuildError(f"{file}:{line}: the kernel {name} {problem}", file=file, line=line)
        self.kernels[name] = Signature(name, kind, parameters, result.spelling)
        self.addresses[name] = address
        self._places[name] = f"{file}:{line}"
        return name

    def _problem(
        self, function: DIE, parameters: Iterable[Parameter], kind: KernelKind, tagged: bool
    ) -> str | None:
        result = self._types.type_of(function)
        if tagged and (place := self._places.get(name_of(function))):
            return f"is also defined at {place}, and the host can only call one by that name"
        if any(child.tag == "DW_TAG_unspecified_parameters" for child in function.iter_children()):
            return "is variadic, which an entry point cannot be"
        if any(ctype.kind == "float" for ctype in (result, *(p.type for p in parameters))):
            return f"takes or returns a floating-point number, but {NO_FLOATING_POINT}"
        # The host reads all 64 bits of the register, which a narrower result does not define.
        if result.is_aggregate or (kind == "rpc" and result.size != 8):
            return f"returns {result}, but an RPC returns uint64_t and any other kernel void"
        return None
