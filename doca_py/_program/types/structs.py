"""Python classes for C structs and unions. An instance is a view of bytes in C's layout."""

from __future__ import annotations

import functools
import struct
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._program.types.ctype import CType, Field, Record
from doca_py._program.types.scalars import Integer
from doca_py._values import byte_view

if TYPE_CHECKING:
    import numpy as np

    _DType = np.dtype[Any]
else:
    _DType = Any  # so that get_type_hints() works without importing NumPy

S = TypeVar("S", bound="Struct")

_FLOAT_FORMATS = {2: "<e", 4: "<f", 8: "<d"}
_SHOWN_ELEMENTS = 16


class _StructType(type):
    # A property of the metaclass outranks a field of the same name, and instances never see it.
    from_bytes = property(lambda kind: functools.partial(from_bytes, kind))


class Struct(metaclass=_StructType):
    """The base of the classes that `struct(name)` returns. Fields left out are zero.

    `bytes(instance)` and `Type.from_bytes(data)` convert. An instance has no attributes but its
    fields, so that no C name can clash with one.
    """

    __slots__ = ("__view__",)
    __view__: memoryview
    __codec__: ClassVar[RecordCodec]

    def __init__(self, values: Mapping[str, Any] | None = None, /, **fields: Any) -> None:
        codec = _codec_of(self)
        if values is not None:
            if not isinstance(values, Mapping):
                raise ArgumentTypeError(f"{codec.record.name} takes its fields by name")
            fields = {**values, **fields}
        self.__view__ = memoryview(codec.build(fields))

    def __bytes__(self) -> bytes:
        return bytes(self.__view__)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Struct) or not self.__codec__.matches(other):
            return NotImplemented
        # By field, since padding that comes from the device holds junk.
        return self.__codec__.values(self) == other.__codec__.values(other)

    def __repr__(self) -> str:
        fields = (f"{name}={value!r}" for name, value in self.__codec__.values(self).items())
        return f"{type(self).__name__}({', '.join(fields)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.__codec__.record, bytes(self))

    if TYPE_CHECKING:

        @classmethod
        def from_bytes(cls: type[S], data: Any) -> S: ...
        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...


class Array(Sequence[Any]):
    """An array field. Assigning to an element changes the struct that holds it."""

    __slots__ = ("_codec", "_view")

    def __init__(self, codec: _ArrayCodec, view: memoryview) -> None:
        self._codec = codec
        self._view = view

    def __len__(self) -> int:
        return len(self._view) // (self._codec.stride or 1)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        return self._codec.element.decode(self._element(index))

    def __setitem__(self, index: int | slice, value: Any) -> None:
        indices = range(len(self))[index] if isinstance(index, slice) else [index]
        values = list(value) if isinstance(index, slice) else [value]
        if len(values) != len(indices):
            raise ArgumentValueError(
                f"that slice of {self._codec.where} has {len(indices)} elements, not {len(values)}"
            )
        encoded = [self._codec.element.encode(item) for item in values]
        for position, data in zip(indices, encoded, strict=True):
            self._element(position)[:] = data[: self._codec.stride]

    def _element(self, index: int) -> memoryview:
        if not -len(self) <= index < len(self):
            raise IndexError(f"{self._codec.where} has {len(self)} elements, so none at {index}")
        start = int(index) % len(self) * self._codec.stride
        return self._view[start : start + self._codec.stride]

    def __bytes__(self) -> bytes:
        return bytes(self._view)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, bytes | bytearray):
            return bytes(self) == other
        return list(self) == list(other) if isinstance(other, Sequence) else NotImplemented

    def __repr__(self) -> str:
        if self._codec.is_text:
            return repr(bytes(self).rstrip(b"\0"))
        shown = [repr(item) for item in self[:_SHOWN_ELEMENTS]]
        if len(self) > len(shown):
            shown.append(f"... {len(self) - len(shown)} more")
        return f"[{', '.join(shown)}]"


class _Codec(Protocol):
    """Converts between one C type's bytes and Python values."""

    def encode(self, value: Any) -> bytes | bytearray: ...
    def decode(self, view: memoryview) -> Any: ...


class _FloatCodec:
    """The device cannot compute with these, but it can carry them."""

    def __init__(self, ctype: CType, where: str) -> None:
        self._format = _FLOAT_FORMATS[ctype.size]
        self._where = f"{where} ({ctype})"

    def encode(self, value: Any) -> bytes:
        try:
            return struct.pack(self._format, value)
        except OverflowError:
            raise ArgumentValueError(f"{value} is out of range for {self._where}") from None
        except struct.error:
            raise ArgumentTypeError(
                f"{self._where} takes a number, not {type(value).__name__}"
            ) from None

    def decode(self, view: memoryview) -> Any:
        return struct.unpack(self._format, view)[0]


class _ArrayCodec:
    def __init__(self, ctype: CType, element: CType, where: str) -> None:
        self._length = ctype.length
        self.where = f"{where} ({ctype})"
        self.element = codec_for(element, f"an element of {where}")
        self.stride = element.size
        self.is_text = element.spelling.split()[-1] == "char" and "signed" not in element.spelling

    def encode(self, value: Any) -> bytes:
        if isinstance(value, str) and self.stride == 1:
            value = value.encode()
        is_bytes = isinstance(value, bytes | bytearray) and self.stride == 1
        is_ordered = isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0
        if not is_bytes and (not is_ordered or isinstance(value, str | bytes | bytearray)):
            raise ArgumentTypeError(f"{self.where} takes a sequence, not {type(value).__name__}")
        if self._length is not None and len(value) > self._length:
            raise ArgumentValueError(
                f"{self.where} holds {self._length} elements, not {len(value)}"
            )
        items = [value] if is_bytes else [self.element.encode(x)[: self.stride] for x in value]
        return b"".join(items).ljust((self._length or 0) * self.stride, b"\0")

    def decode(self, view: memoryview) -> Array:
        return Array(self, view)


class _NestedCodec:
    """A struct as a field, an element or an argument."""

    def __init__(self, ctype: CType, record: Record, where: str) -> None:
        self._class = struct_class(record)
        self._where = f"{where} ({ctype})"

    def encode(self, value: Any) -> bytes | bytearray:
        codec = self._class.__codec__
        if isinstance(value, Struct) and codec.matches(value):
            return bytes(value.__view__)
        if isinstance(value, Mapping):
            try:
                return codec.build(value)
            except (ArgumentTypeError, ArgumentValueError) as error:
                raise type(error)(f"{self._where}: {error}") from None
        given = type(value).__name__
        if given == self._class.__name__:
            given = f"another program's {given}, whose layout differs"
        raise ArgumentTypeError(f"{self._where} takes that struct or a dict, not {given}")

    def decode(self, view: memoryview) -> Struct:
        return _over(self._class, view)


def codec_for(ctype: CType, where: str) -> _Codec:
    """The codec of a type. `where` names the field or the parameter in errors."""
    if ctype.record:
        return _NestedCodec(ctype, ctype.record, where)
    if ctype.element:
        return _ArrayCodec(ctype, ctype.element, where)
    if ctype.kind == "float" and ctype.size in _FLOAT_FORMATS:
        return _FloatCodec(ctype, where)
    return Integer(ctype, where)


class _Member:
    """The descriptor of one field."""

    def __init__(self, field: Field, where: str, flexible: bool) -> None:
        self._where = where
        self._codec = codec_for(field.type, where)
        self._span = slice(field.offset, None if flexible else field.end)

    def __get__(self, instance: Struct | None, owner: type | None = None) -> Any:
        return self if instance is None else self._codec.decode(instance.__view__[self._span])

    def __set__(self, instance: Struct, value: Any) -> None:
        self.store(instance.__view__, value)

    def store(self, memory: memoryview | bytearray, value: Any) -> None:
        """Only a bytearray, which is a struct being built, grows for a flexible array."""
        data = self._codec.encode(value)
        room = len(memory[self._span])
        if len(data) > room and not (self._span.stop is None and isinstance(memory, bytearray)):
            raise ArgumentValueError(
                f"{self._where} has room for {room} bytes, not {len(data)}; a flexible array "
                "gets its length when the struct is created"
            )
        memory[self._span] = data.ljust(room, b"\0")


class _BitField(_Member):
    def __init__(self, field: Field, where: str) -> None:
        self._field = field
        self._span = slice(field.offset, field.end)
        self._integer = Integer(field.type, where, field.bits)
        self._mask = (1 << field.bits) - 1

    def __get__(self, instance: Struct | None, owner: type | None = None) -> Any:
        if instance is None:
            return self
        unit = int.from_bytes(instance.__view__[self._span], "little")
        number = unit >> self._field.shift & self._mask
        if number > self._integer.high:
            number -= self._mask + 1
        return bool(number) if self._field.type.kind == "bool" else number

    def store(self, memory: memoryview | bytearray, value: Any) -> None:
        bits = (self._integer.convert(value) & self._mask) << self._field.shift
        old = memory[self._span]
        others = int.from_bytes(old, "little") & ~(self._mask << self._field.shift)
        memory[self._span] = (others | bits).to_bytes(len(old), "little")


def _is_flexible(ctype: CType) -> bool:
    """Whether a last member of this type takes all the bytes that follow."""
    if ctype.kind == "struct" and ctype.record and ctype.record.members:
        return _is_flexible(ctype.record.members[-1].type)
    return ctype.kind == "array" and ctype.length is None


class RecordCodec:
    """The fields of one struct class."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.members: dict[str, _Member] = {}
        fields = record.fields()
        self.is_flexible = bool(fields) and _is_flexible(fields[-1].type)
        for field in fields:
            where = f"field {record.name}.{field.name}"
            flexible = self.is_flexible and field is fields[-1]
            member = _BitField(field, where) if field.bits else _Member(field, where, flexible)
            self.members[field.name] = member

    def build(self, values: Mapping[str, Any]) -> bytearray:
        memory = bytearray(self.record.size)
        for name, value in values.items():
            member = self.members.get(name)
            if member is None:
                raise ArgumentTypeError(
                    f"{self.record.name} has no field {name!r}; it has {', '.join(self.members)}"
                )
            member.store(memory, value)
        return memory

    def values(self, instance: Struct) -> dict[str, Any]:
        return {name: member.__get__(instance) for name, member in self.members.items()}

    def matches(self, instance: Struct) -> bool:
        other = instance.__codec__
        return other is self or other.record.shape() == self.record.shape()


@functools.lru_cache(maxsize=4096)
def struct_class(record: Record) -> type[Struct]:
    """The class of a layout. Equal layouts share one."""
    codec = RecordCodec(record)
    fields = {n: m for n, m in codec.members.items() if not n[:2] == n[-2:] == "__"}
    namespace = {**fields, "__slots__": (), "__codec__": codec, "__module__": "doca_py"}
    return type(record.name, (Struct,), namespace)


def _over(kind: type[S], view: memoryview) -> S:
    instance = object.__new__(kind)
    instance.__view__ = view
    return instance


def _restore(record: Record, data: bytes) -> Struct:
    return from_bytes(struct_class(record), data)


def _codec_of(kind: object) -> RecordCodec:
    codec = getattr(kind, "__codec__", None)
    if not isinstance(codec, RecordCodec):
        raise ArgumentTypeError(f"expected a type that struct(name) returned, not {kind!r}")
    return codec


def from_bytes(kind: type[S], data: Any) -> S:
    """A struct from a copy of its bytes. Any bytes past its size go to its flexible array."""
    record = _codec_of(kind).record
    view = byte_view(data, "data")
    if len(view) < record.size:
        raise ArgumentValueError(f"{record.name} takes {record.size} bytes, not {len(view)}")
    size = None if has_flexible_array(kind) else record.size
    return _over(kind, memoryview(bytearray(view[:size])))


def has_flexible_array(kind: type[Struct]) -> bool:
    """Whether instances may be longer than `sizeof(kind)`."""
    return _codec_of(kind).is_flexible


def sizeof(kind: type[Struct] | Struct) -> int:
    """The size in bytes of a struct type, as in C, or of an instance with its flexible array."""
    return len(kind.__view__) if isinstance(kind, Struct) else _codec_of(kind).record.size


def dtype(kind: type[Struct]) -> _DType:
    """A struct type as a NumPy dtype of the same size and offsets.

    NumPy has no bit-fields or flexible arrays, so those are left unnamed, like padding.
    """
    return _record_dtype(_codec_of(kind).record)


def _record_dtype(record: Record) -> _DType:
    import numpy as np

    fields = [field for field in record.fields() if not field.bits and field.type.size]
    return np.dtype(
        {
            "names": [field.name for field in fields],
            "formats": [_field_dtype(field.type) for field in fields],
            "offsets": [field.offset for field in fields],
            "itemsize": record.size,
        }
    )


def _field_dtype(ctype: CType) -> Any:
    shape = []
    while ctype.element:
        shape.append(ctype.length)
        ctype = ctype.element
    base: Any
    if ctype.record:
        base = _record_dtype(ctype.record)
    elif ctype.size > 8:
        base = f"V{ctype.size}"
    else:
        code = {"bool": "b", "float": "f"}.get(ctype.kind, "i" if ctype.signed else "u")
        base = f"<{code}{ctype.size}"
    return (base, tuple(shape)) if shape else base
