"""Host arrays that suit the DPA's 64-byte lines."""

from __future__ import annotations

import math
import mmap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from doca_py import _arguments as arguments
from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._program.types import structs
from doca_py._program.types.ctype import align_up
from doca_py._values import byte_view

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:
    Array = Any  # NumPy is slow to import, and typing.get_type_hints needs a value.

LINE = 64
MAX_BYTES = 2**40


class _Lines(mmap.mmap):
    """The memory under a host array, which uses the first `used` bytes."""

    used: int


def host_array(shape: int | Sequence[int], dtype: Any = "uint8") -> Array:
    """A zeroed NumPy array that has whole 64-byte lines to itself, as windows need.

    `dtype` is a NumPy dtype, or a struct type, whose instances can then be assigned to elements.
    """
    import numpy as np

    element = element_type(dtype)
    lengths = shape if isinstance(shape, (tuple, list)) else (shape,)
    lengths = [arguments.integer(length, "an array's length", 1, MAX_BYTES) for length in lengths]
    used = arguments.integer(
        math.prod(lengths) * element.itemsize, "an array's size in bytes", 1, MAX_BYTES
    )
    try:
        lines = _Lines(-1, align_up(used, LINE), flags=mmap.MAP_PRIVATE)
    except OSError as error:
        raise ArgumentValueError(f"the host cannot spare {used:,} bytes: {error}") from None
    lines.used = used
    if is_struct_type(dtype):
        from doca_py._program.types.struct_array import StructArray

        return StructArray(lengths, element, buffer=lines)
    return np.ndarray(lengths, element, buffer=lines)


def is_struct_type(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, structs.Struct)


def element_type(kind: Any) -> np.dtype[Any]:
    """A struct type, or anything that NumPy takes for a dtype, as a dtype."""
    import numpy as np

    if is_struct_type(kind):
        return structs.dtype(kind)
    try:
        dtype: np.dtype[Any] = np.dtype(kind)
    except (TypeError, ValueError):
        raise ArgumentTypeError(f"{kind!r} is neither a NumPy dtype nor a struct type") from None
    if dtype.hasobject:
        raise ArgumentTypeError(f"{kind!r} means Python objects, which the device cannot hold")
    return dtype


def registrable(buffer: Any) -> tuple[memoryview, int]:
    """The memory to register for a host buffer, and the buffer's own size.

    A whole `host_array` comes with the rest of its last line, which nothing else uses.
    """
    view = byte_view(buffer, "the buffer")
    if not view.nbytes:
        raise ArgumentValueError("the buffer is empty, so there is nothing to register")
    memory = buffer
    while getattr(memory, "base", None) is not None:
        memory = memory.base
    if not (isinstance(memory, _Lines) and memory.used == view.nbytes):
        return view, view.nbytes
    lines = memoryview(memory)
    return lines.toreadonly() if view.readonly else lines, view.nbytes
