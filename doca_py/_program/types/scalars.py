"""Python values as C integers: ranges, and which objects fit which typedefs."""

from __future__ import annotations

import operator
from typing import Any

from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._program.types.ctype import CType
from doca_py._values import DeviceValue

_ADDRESS = "doca_dpa_dev_uintptr_t"
_ADDRESS_TYPEDEFS = (_ADDRESS, "flexio_uintptr_t")


class Pointee(DeviceValue):
    """A device value that is told when it is passed as a pointer."""

    __slots__ = ()

    def _passed_as(self, target: CType, where: str) -> None:
        """`where` names the parameter or the field that points to a `target`."""
        raise NotImplementedError


class Integer:
    """Checks and encodes values for one parameter or field. `where` names it in errors."""

    def __init__(self, ctype: CType, where: str, bits: int = 0) -> None:
        self._where = f"{where} ({ctype}:{bits})" if bits else f"{where} ({ctype})"
        self._width = width = 1 if ctype.kind == "bool" else bits or 8 * ctype.size
        self._handle = _handle_kind(ctype)
        self._ctype = ctype
        self.low = -(1 << width - 1) if ctype.signed else 0
        self.high = self.low + (1 << width) - 1

    def convert(self, value: Any) -> int:
        if type(value) is int and self.low <= value <= self.high:
            return value
        if isinstance(value, DeviceValue):
            if self._handle not in (None, value._c_type) or 8 * value._c_size > self._width:
                raise self._wrong_object(value)
            if self._ctype.target is not None and isinstance(value, Pointee):
                value._passed_as(self._ctype.target, self._where)
            return value._device_value()
        try:
            # NumPy's bool is no index, or in older releases a deprecated one.
            is_bool = getattr(value, "shape", None) == () and getattr(value, "dtype", 0) == "bool"
            number = int(value) if is_bool else operator.index(value)
        except TypeError:
            raise self._not_an_integer(value) from None
        if not self.low <= number <= self.high:
            shown = number if number.bit_length() <= 256 else f"a {number.bit_length()}-bit number"
            raise ArgumentValueError(
                f"{self._where} takes {self.low} to {self.high}, and {shown} is out of range"
            )
        return int(number)

    def encode(self, value: Any) -> bytes:
        return self.convert(value).to_bytes(self._ctype.size, "little", signed=self._ctype.signed)

    def decode(self, view: memoryview) -> int:
        number = int.from_bytes(view, "little", signed=self._ctype.signed)
        return bool(number) if self._ctype.kind == "bool" else number

    def _not_an_integer(self, value: Any) -> ArgumentTypeError:
        message = f"{self._where} takes an integer or a device object, not {type(value).__name__}"
        if getattr(value, "shape", None) or isinstance(value, bytes | bytearray | list):
            message += "; to_device() copies data to the heap and returns a buffer to pass"
        return ArgumentTypeError(message)

    def _wrong_object(self, value: DeviceValue) -> ArgumentTypeError:
        given = f"{self._where} cannot take this {type(value).__name__}"
        if self._handle in (None, value._c_type):
            return ArgumentTypeError(
                f"{given}: its {8 * value._c_size} bits do not fit in {self._width}"
            )
        message = f"{given}, which stands for a {value._c_type}"
        if self._handle == _ADDRESS and hasattr(type(value), "address"):
            message += "; did you mean its .address?"
        return ArgumentTypeError(message)


def _handle_kind(ctype: CType) -> str | None:
    """The `_c_type` that an object must have to fit, or None if any object will do."""
    if ctype.kind == "pointer":
        return _ADDRESS
    if ctype.kind != "integer":
        return ctype.spelling
    # Innermost first: a user's own name for a handle type may start like the SDK's.
    for name in reversed(ctype.typedefs):
        if name in _ADDRESS_TYPEDEFS:
            return _ADDRESS
        if name.startswith("doca_dpa_dev_"):
            return name
    return None
