"""How Python values reach the device: objects as integers, and buffers as bytes."""

from __future__ import annotations

import mmap
from typing import Any, ClassVar

from doca_py._errors import ArgumentTypeError, ArgumentValueError


class DeviceValue:
    """An object that stands for an integer as a kernel argument or a struct field."""

    __slots__ = ()

    _c_type: ClassVar[str]
    """The SDK typedef of that integer. A heap address is a `doca_dpa_dev_uintptr_t`."""

    _c_size: ClassVar[int] = 8

    def _device_value(self) -> int:
        """The handle or the address. Raises ClosedError once the object is closed."""
        raise NotImplementedError


def byte_view(buffer: Any, what: str, *, writable: bool = False) -> memoryview:
    """A flat view of a contiguous buffer's bytes. `what` names the argument in errors."""
    dtype = getattr(buffer, "dtype", None)
    holds_objects = getattr(dtype, "hasobject", False)
    if getattr(dtype, "kind", None) == "V" and not holds_objects:
        # The buffer protocol cannot describe a union's overlapping fields.
        buffer = buffer.view(f"V{buffer.itemsize}")
    try:
        view = memoryview(buffer)
    except (TypeError, ValueError) as error:
        raise ArgumentTypeError(
            f"{what} must be a NumPy array or a bytes-like object, not {type(buffer).__name__}"
            + (f" ({error})" if isinstance(error, ValueError) else "")
        ) from None
    if view.format == "O" or holds_objects:
        raise ArgumentTypeError(f"{what} holds Python objects, which mean nothing to the device")
    if not view.c_contiguous:
        raise ArgumentValueError(
            f"{what} is not contiguous in C order; np.ascontiguousarray() makes a copy that is"
        )
    if writable and view.readonly:
        raise ArgumentValueError(f"{what} is read-only, so nothing can be written to it")
    return view.cast("B") if view.nbytes else memoryview(bytearray())


class ForeignMemory(mmap.mmap):
    """Bytes that belong to another process, which has them at `address`."""

    address: int


def address_of(view: memoryview) -> int:
    """The host address of a contiguous buffer, read-only or not."""
    if isinstance(memory := view.obj, ForeignMemory):
        return memory.address + _own_address(view) - _own_address(memory)
    return _own_address(view)


def _own_address(buffer: memoryview | ForeignMemory) -> int:
    import numpy as np

    address: int = np.frombuffer(buffer, np.uint8).__array_interface__["data"][0]
    return address
