"""Reads C types from DWARF."""

from __future__ import annotations

from elftools.dwarf.die import DIE

from doca_py._program.dwarf.entries import follow, name_of, value
from doca_py._program.types.ctype import CType, Field, Kind, Record

VOID = CType("opaque", "void", 0, 1)

RECORD_KINDS: dict[object, Kind] = {
    "DW_TAG_structure_type": "struct",
    "DW_TAG_union_type": "union",
}
_QUALIFIERS: dict[object, str] = {
    "DW_TAG_const_type": "const",
    "DW_TAG_volatile_type": "volatile",
    "DW_TAG_restrict_type": "restrict",
    "DW_TAG_atomic_type": "_Atomic",
}
_ENCODINGS: dict[int, Kind] = {2: "bool", 4: "float"}  # DW_ATE_*
_SIGNED_ENCODINGS = (5, 6)


class TypeReader:
    def __init__(self, *, targets: bool = True) -> None:
        self._known: dict[int, CType] = {}
        self._targets = TypeReader(targets=False) if targets else None

    def type_of(self, die: DIE) -> CType:
        """The type of a member, parameter or typedef, or a function's result."""
        target = follow(die, "DW_AT_type")
        return VOID if target is None else self.read(target)

    def read(self, die: DIE) -> CType:
        if die.offset not in self._known:
            self._known[die.offset] = self._read(die)
        return self._known[die.offset]

    def _read(self, die: DIE) -> CType:
        spelling, size = _spell(die), value(die, "DW_AT_byte_size", 0)
        if die.tag == "DW_TAG_typedef":
            return self._typedef(die)
        if die.tag in _QUALIFIERS:
            return self.type_of(die)._replace(spelling=spelling)
        if die.tag == "DW_TAG_base_type":
            encoding = value(die, "DW_AT_encoding")
            kind = _ENCODINGS.get(encoding, "integer")
            return CType(kind, spelling, size, size or 1, encoding in _SIGNED_ENCODINGS)
        if die.tag == "DW_TAG_pointer_type":
            target = self._targets.type_of(die) if self._targets else None
            return CType("pointer", spelling, 8, 8, target=target)
        if die.tag == "DW_TAG_enumeration_type":
            return CType("enum", spelling, size, size or 1, self.type_of(die).signed)
        if die.tag == "DW_TAG_array_type":
            return self._array(die)
        if die.tag in RECORD_KINDS and "DW_AT_declaration" not in die.attributes:
            record = self._record(die, size)
            return CType(RECORD_KINDS[die.tag], spelling, size, record.alignment, record=record)
        return VOID._replace(spelling=spelling)

    def _typedef(self, die: DIE) -> CType:
        name, target = name_of(die), self.type_of(die)
        record = target.record
        if record and record.name in RECORD_KINDS.values():
            record = record._replace(name=name)
        return target._replace(
            spelling=name,
            typedefs=(name, *target.typedefs),
            alignment=value(die, "DW_AT_alignment", target.alignment),
            record=record,
        )

    def _array(self, die: DIE) -> CType:
        ctype = self.type_of(die)
        base, suffix = ctype.spelling, ""
        for length in reversed(_dimensions(die)):
            suffix = f"[{length or ''}]{suffix}"
            size = ctype.size * (length or 0)
            alignment = size if "DW_AT_GNU_vector" in die.attributes else ctype.alignment
            ctype = CType("array", base + suffix, size, alignment, element=ctype, length=length)
        return ctype

    def _record(self, die: DIE, size: int) -> Record:
        entries = [child for child in die.iter_children() if child.tag == "DW_TAG_member"]
        members = [self._member(entry) for entry in entries]
        natural = max((member.type.alignment for member in members), default=1)
        # DWARF does not record packing, but it shows wherever it has moved something.
        alignment = natural
        while alignment > 1 and (
            size % alignment or any(_is_misaligned(m, alignment) for m in members)
        ):
            alignment //= 2
        packed = alignment < natural
        alignment = max(value(die, "DW_AT_alignment", alignment), 1 if packed else natural)
        name = name_of(die) or RECORD_KINDS[die.tag]
        least = max([value(die, "DW_AT_alignment", 1), *map(self._raised_alignment, entries)])
        return Record(name, size, alignment, packed, tuple(members), least)

    def _raised_alignment(self, member: DIE) -> int:
        """The alignment that a member's own attribute gives it, which packing does not undo."""
        stated: int = value(member, "DW_AT_alignment", 1)
        return stated if stated > self.type_of(member).alignment else 1

    def _member(self, die: DIE) -> Field:
        ctype = self.type_of(die)
        ctype = ctype._replace(alignment=value(die, "DW_AT_alignment", ctype.alignment))
        offset = value(die, "DW_AT_data_member_location", 0)
        bits = value(die, "DW_AT_bit_size", 0)
        if not bits:
            return Field(name_of(die), ctype, offset)
        position = value(die, "DW_AT_data_bit_offset", 8 * offset)
        if "DW_AT_bit_offset" in die.attributes:
            # The older form counts from the top of a storage unit, and may be negative.
            unit_bits = 8 * value(die, "DW_AT_byte_size", ctype.size)
            from_top = (value(die, "DW_AT_bit_offset") + (1 << 63)) % (1 << 64) - (1 << 63)
            position += unit_bits - from_top - bits
        return Field(name_of(die), ctype, position // 8, bits, position % 8)


def _is_misaligned(member: Field, alignment: int) -> bool:
    """Whether a record of this alignment could not have a member at this offset."""
    needed = min(member.type.alignment, alignment)
    if member.bits:
        return member.offset % needed + member.end - member.offset > member.type.size
    return member.offset % needed != 0


def _dimensions(die: DIE) -> list[int | None]:
    """An array's lengths. `[0]` is the older spelling of a flexible array."""
    lengths = []
    for subrange in die.iter_children():
        bound = value(subrange, "DW_AT_upper_bound", -1)
        count = subrange.attributes.get("DW_AT_count")
        is_variable = count is not None and "ref" in count.form
        lengths.append(None if is_variable else (count.value if count else bound + 1) or None)
    return lengths


def _spell(die: DIE | None) -> str:
    """A type as C writes it. Spelling stops at names, so a linked list does not recurse."""
    if die is None:
        return "void"
    if die.tag in RECORD_KINDS or die.tag == "DW_TAG_enumeration_type":
        return f"{RECORD_KINDS.get(die.tag, 'enum')} {name_of(die) or '{...}'}"
    if name := name_of(die):
        return name
    target = follow(die, "DW_AT_type")
    inner = _spell(target)
    if die.tag in _QUALIFIERS:
        qualifier = _QUALIFIERS[die.tag]
        return inner + qualifier if inner.endswith("*") else f"{qualifier} {inner}"
    if die.tag == "DW_TAG_array_type":
        return inner + "".join(f"[{length or ''}]" for length in _dimensions(die))
    if die.tag == "DW_TAG_subroutine_type":
        parameters = [p for p in die.iter_children() if p.tag == "DW_TAG_formal_parameter"]
        listed = ", ".join(_spell(follow(parameter, "DW_AT_type")) for parameter in parameters)
        return f"typeof({inner} ({listed or 'void'}))"
    return inner + ("*" if inner.endswith("*") else " *")
