"""A NumPy array of structs, whose elements can be assigned from struct instances."""

from __future__ import annotations

from typing import Any

import numpy as np

from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._program.types import structs


class StructArray(np.ndarray[Any, Any]):
    """A plain array, except that struct instances can be assigned to its elements."""

    def __setitem__(self, index: Any, value: Any) -> None:
        plain = self.view(np.ndarray)
        if not _holds_structs(value):
            plain[index] = value
            return
        if isinstance(index, str):
            plain, index = plain[index], ...
        # Whole elements are copied, since the dtype has no field for a bit-field.
        raw = np.dtype((np.void, plain.itemsize))
        elements = np.array(_as_bytes(value, plain.dtype), raw)
        plain.view(raw)[index] = elements

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # A sum over a field is a number, and not an array of this class with no dimensions.
        plain = array.view(np.ndarray)
        return plain if plain.ndim else plain[()]

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.view(np.ndarray).__reduce_ex__(protocol)


def _holds_structs(value: Any) -> bool:
    while isinstance(value, list | tuple | structs.Array) and len(value):
        value = value[0]
    return isinstance(value, structs.Struct)


def _as_bytes(value: Any, dtype: np.dtype[Any]) -> Any:
    """A struct's bytes, or nested lists of them."""
    if isinstance(value, list | tuple | structs.Array):
        return [_as_bytes(item, dtype) for item in value]
    name = type(value).__name__
    if not isinstance(value, structs.Struct) or structs.dtype(type(value)) != dtype:
        raise ArgumentTypeError(f"an element of this array is {dtype}, which {name} does not match")
    if structs.sizeof(value) > dtype.itemsize:
        raise ArgumentValueError(f"an element has no room for the flexible array of {name}")
    return bytes(value)
