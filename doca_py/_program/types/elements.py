"""Compares the elements of an array with the C type that a kernel takes them for."""

from __future__ import annotations

from typing import Any

from doca_py._program.types.ctype import CType, Record

_WORD = 8


def element_of(target: CType) -> CType:
    """A pointer to an array also points to the array's first element."""
    while target.element is not None:
        target = target.element
    return target


def is_mismatch(dtype: Any, element: CType) -> bool:
    """Whether NumPy elements would be misread. Bytes suit any type, and a sign does not matter."""
    if element.size <= 1 or (not dtype.names and (dtype.itemsize == 1 or dtype.kind in "SV")):
        return False
    if element.record is not None:
        # An array of numbers is a common way to fill or to zero a struct.
        return dtype.names is not None and not _fits_record(dtype, element.record)
    if dtype.names is not None:
        return all(is_mismatch(dtype[name].base, element) for name in dtype.names)
    size = dtype.itemsize // 2 if dtype.kind == "c" else dtype.itemsize
    is_float = dtype.kind in "fc"
    return size != element.size or is_float != (element.kind == "float") or not dtype.isnative


def _fits_record(dtype: Any, record: Record) -> bool:
    """Whether the sizes agree, or the struct is a header with more data after it."""
    if dtype.itemsize == record.size:
        members = {field.name: field for field in record.fields() if not field.bits}
        return not any(
            dtype.fields[name][1] != members[name].offset
            or is_mismatch(dtype[name].base, element_of(members[name].type))
            for name in dtype.names
            if name in members
        )
    first = dtype[dtype.names[0]].base
    if first.names is not None and _fits_record(first, record):
        return True
    last = record.members[-1].type if record.members else None
    return last is not None and last.kind == "array" and (last.length or 0) <= 1


def checked_size(item_size: int, element: CType | None) -> int:
    """How many unwritten bytes in a row cannot be padding, when the host reads plain numbers.

    `element` is what kernels have taken the buffer for, if that is known. 0 means that there is
    no such number.
    """
    if element is not None and element.size > 1:
        return max(element.size, item_size)
    is_bytes = item_size == 1 and (element is None or not element.size)
    return 0 if is_bytes else max(_WORD, item_size)
