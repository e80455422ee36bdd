"""C types, as far as the host needs them to lay out and check values."""

from __future__ import annotations

from typing import Literal, NamedTuple

Kind = Literal["integer", "bool", "enum", "pointer", "float", "array", "struct", "union", "opaque"]


class CType(NamedTuple):
    """A type, with its typedefs and qualifiers resolved. Void and functions are "opaque"."""

    kind: Kind
    spelling: str
    size: int
    alignment: int
    signed: bool = False
    typedefs: tuple[str, ...] = ()
    """The typedef names that lead to it, outermost first."""
    element: CType | None = None
    length: int | None = None
    """An array's number of elements, or None for a flexible array."""
    record: Record | None = None
    target: CType | None = None
    """What a pointer points to. It is None for pointers within a target, to stop recursion."""

    @property
    def is_aggregate(self) -> bool:
        """Whether an argument of this type travels as bytes: a struct, a union or an __int128."""
        return self.record is not None or self.size > 8

    def __str__(self) -> str:
        return self.spelling


class Field(NamedTuple):
    """A member. A bit-field takes `bits` bits from bit `shift` of the byte at `offset`."""

    name: str
    type: CType
    offset: int
    bits: int = 0
    shift: int = 0

    @property
    def end(self) -> int:
        return self.offset + ((self.shift + self.bits + 7) // 8 if self.bits else self.type.size)


class Record(NamedTuple):
    """The layout of a struct or a union. An anonymous member's name is empty."""

    name: str
    size: int
    alignment: int
    packed: bool
    members: tuple[Field, ...]
    least_alignment: int = 1
    """The alignment that attributes require. DWARF may not show that packing lowered the rest."""

    def fields(self) -> list[Field]:
        """The members that C code can name, those of anonymous members included."""
        fields = []
        for member in self.members:
            if member.name:
                fields.append(member)
            elif member.type.record:
                inner = member.type.record.fields()
                fields += [field._replace(offset=member.offset + field.offset) for field in inner]
        return fields

    def shape(self) -> object:
        """A key that is equal for equal layouts, whatever typedefs their members use."""
        return self.name, self.size, [(*_shape(f.type), f.name, f[2:]) for f in self.members]


def _shape(ctype: CType) -> tuple[object, ...]:
    if ctype.element:
        return ctype.length, _shape(ctype.element)
    return ctype.kind, ctype.size, ctype.signed, ctype.record and ctype.record.shape()


def align_up(value: int, alignment: int) -> int:
    return -(-value // alignment) * alignment
