"""Memory in the DPA heap."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, overload

from doca_py import _arguments as arguments
from doca_py._core.host_memory import MAX_BYTES, Array, element_type, is_struct_type
from doca_py._core.owner import Child, Owner
from doca_py._core.resource import Memory
from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._program.types.ctype import CType
from doca_py._program.types.elements import checked_size, element_of, is_mismatch
from doca_py._program.types.scalars import Pointee
from doca_py._program.types.structs import Struct, from_bytes, has_flexible_array, sizeof
from doca_py._values import DeviceValue, byte_view

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

S = TypeVar("S", bound=Struct)


class DeviceBuffer(Memory, Child, Pointee):
    """A block of DPA heap, or a view of one. As an argument it stands for its address."""

    _c_type = "doca_dpa_dev_uintptr_t"
    # For the checks. A view uses those of its whole buffer.
    _dtype: Any = None  # of the array that filled it
    _element: CType | None = None  # the largest type that a kernel has taken it for

    def __init__(self, owner: Owner, address: int, nbytes: int, whole: DeviceBuffer | None) -> None:
        super().__init__(owner)
        self._raw = self._address = address
        self._nbytes = nbytes
        self._viewed = whole

    @classmethod
    def _allocate(cls, owner: Owner, nbytes: int) -> DeviceBuffer:
        nbytes = arguments.integer(nbytes, "the size of a heap buffer in bytes", 1, MAX_BYTES)
        buffer = cls(owner, 0, nbytes, None)
        with buffer._creating(owner):
            address = buffer._raw = buffer._address = owner._heap_alloc(nbytes)
            buffer._undo.append(lambda: owner._heap_free(address))
        return buffer

    @property
    def closed(self) -> bool:
        """Whether this buffer, the one that it is a view of, or their parent has been closed."""
        return self._closed or self._whole._closed

    def __len__(self) -> int:
        return self._nbytes

    def __getitem__(self, span: slice) -> DeviceBuffer:
        """A view of some of the bytes. Closing it frees nothing."""
        self._check_open()
        if not isinstance(span, slice) or span.step not in (None, 1):
            raise ArgumentTypeError("a DeviceBuffer takes only slices of bytes, as in buffer[8:16]")
        try:
            start, stop, _ = span.indices(self._nbytes)
        except TypeError:
            raise ArgumentTypeError("the bounds of a slice must be integers") from None
        if stop <= start:
            raise ArgumentValueError(
                f"the slice [{span.start}:{span.stop}] of a {self._nbytes}-byte buffer is empty"
            )
        return DeviceBuffer(self._owner, self._address + start, stop - start, self._whole)

    def write(self, data: Any, offset: int = 0, *, timeout: float | None = None) -> None:
        """Copy in anything that `to_device` takes, starting `offset` bytes into the buffer."""
        source = source_bytes(data)
        address = self._locate(offset, source.nbytes, "write")
        if source.nbytes:
            self._transfer(lambda: self._owner._heap_write(address, source), timeout)
            self._note_contents(getattr(data, "dtype", None), source.nbytes)

    def fill(self, byte: int = 0, *, timeout: float | None = None) -> None:
        """Set every byte to one value."""
        byte = arguments.integer(byte, "byte", 0, 255)
        self._transfer(lambda: self._owner._heap_fill(self._address, byte, self._nbytes), timeout)
        self._note_contents(None, self._nbytes)

    @overload
    def read(
        self,
        type: None = None,
        count: int | None = None,
        offset: int = 0,
        *,
        timeout: float | None = None,
    ) -> bytes: ...

    @overload
    def read(
        self, type: type[S], count: None = None, offset: int = 0, *, timeout: float | None = None
    ) -> S: ...

    @overload
    def read(
        self, type: type[S], count: int, offset: int = 0, *, timeout: float | None = None
    ) -> list[S]: ...

    @overload
    def read(
        self,
        type: DTypeLike,
        count: int | None = None,
        offset: int = 0,
        *,
        timeout: float | None = None,
    ) -> Array: ...

    def read(
        self,
        type: Any = None,
        count: int | None = None,
        offset: int = 0,
        *,
        timeout: float | None = None,
    ) -> Any:
        """Copy out `count` items, starting `offset` bytes into the buffer.

        With no type the result is bytes, and with a NumPy dtype an array; `count` defaults to all
        that is left. With a struct type it is one struct, or a list of `count` of them.
        """
        if type is None:
            return bytes(self._read_bytes(1, count, offset, timeout))
        if not is_struct_type(type):
            return self._read_array(type, count, offset, timeout)
        if count is None and has_flexible_array(type):
            self._locate(offset, sizeof(type), "read")
            return from_bytes(type, self._read_bytes(1, None, offset, timeout))
        size = sizeof(type)
        data = self._read_bytes(size, 1 if count is None else count, offset, timeout)
        self._check_written(offset, len(data), size)
        structs = [from_bytes(type, data[at : at + size]) for at in range(0, len(data), size)]
        return structs[0] if count is None else structs

    def read_into(self, destination: Any, offset: int = 0, *, timeout: float | None = None) -> None:
        """Fill a writable host buffer, starting `offset` bytes into this one."""
        target = byte_view(destination, "destination", writable=True)
        address = self._locate(offset, target.nbytes, "read")
        if target.nbytes:
            self._transfer(lambda: self._owner._heap_read(address, target), timeout)
            if (dtype := getattr(destination, "dtype", None)) is not None:
                self._check_array(offset, target.nbytes, dtype)

    @property
    def _whole(self) -> DeviceBuffer:
        return self if self._viewed is None else self._viewed

    def _check_open(self) -> None:
        super()._check_open()
        if self._viewed is not None:
            self._viewed._check_open()

    def _device_value(self) -> int:
        return self.address

    def _note_contents(self, dtype: Any, nbytes: int) -> None:
        whole = self._whole
        if nbytes == whole._nbytes:
            whole._dtype = dtype if hasattr(dtype, "isnative") else None
        elif dtype is None or dtype != whole._dtype:
            whole._dtype = None

    def _passed_as(self, target: CType, where: str) -> None:
        whole, element = self._whole, element_of(target)
        if whole._element is None or element.size > whole._element.size:
            whole._element = element
        if whole._dtype is not None and is_mismatch(whole._dtype, element):
            message = f"{where} is given a buffer that was filled from an array of {whole._dtype}"
            self._runtime.warn("dtype-mismatch", message)

    def _locate(self, offset: int, nbytes: int, verb: str) -> int:
        self._check_open()
        offset = arguments.integer(offset, "offset", 0, self._nbytes)
        if offset + nbytes > self._nbytes:
            raise ArgumentValueError(
                f"cannot {verb} {nbytes} bytes at offset {offset} of a {self._nbytes}-byte buffer"
            )
        return self._address + offset

    def _transfer(self, copy: Callable[[], None], timeout: float | None) -> None:
        def while_open() -> None:
            self._check_open()
            self._owner._check_alive()
            copy()

        self._check_open()
        self._owner._blocking(while_open, "a heap copy", timeout)

    def _read_bytes(
        self, item_size: int, count: int | None, offset: int, timeout: float | None
    ) -> bytearray:
        if not item_size:
            raise ArgumentValueError("cannot read items that have no size")
        if count is None:
            self._locate(offset, 0, "read")
            count, rest = divmod(self._nbytes - offset, item_size)
            if rest:
                raise ArgumentValueError(
                    f"{self._nbytes - offset} bytes are not a whole number of {item_size}-byte "
                    "items; pass count="
                )
        nbytes = arguments.integer(count, "count", 0, MAX_BYTES) * item_size
        self._locate(offset, nbytes, "read")
        data = bytearray(nbytes)
        self.read_into(data, offset, timeout=timeout)
        return data

    def _read_array(
        self, kind: Any, count: int | None, offset: int, timeout: float | None
    ) -> Array:
        import numpy as np

        dtype = element_type(kind)
        data = self._read_bytes(dtype.itemsize, count, offset, timeout)
        self._check_array(offset, len(data), dtype)
        return np.frombuffer(data, dtype)

    def _check_array(self, offset: int, nbytes: int, dtype: Any) -> None:
        """Report unwritten elements in an array that was read."""
        if dtype.names is not None:
            self._check_written(offset, nbytes, dtype.itemsize)
            return
        element = self._whole._element
        if element is not None and element.record is not None and nbytes < element.size:
            return  # a part of a struct
        if size := checked_size(dtype.itemsize, element):
            # The units are counted from the start of the buffer, as a kernel's structs are.
            skipped = (self._whole._address - self._address - offset) % size
            self._check_written(offset + skipped, nbytes - skipped, size)

    def _check_written(self, offset: int, nbytes: int, item_size: int) -> None:
        if nbytes >= item_size:
            self._runtime.check_written(self._address + offset, nbytes, item_size)


def source_bytes(data: Any) -> memoryview:
    """The bytes that `data` has in device memory."""
    if isinstance(data, Struct):
        return memoryview(bytes(data))
    if isinstance(data, (list, tuple)):
        return memoryview(_table(data))
    return byte_view(data, "data")


def _table(items: list[Any] | tuple[Any, ...]) -> bytes:
    if all(isinstance(item, Struct) for item in items):
        entries = [bytes(item) for item in items]
    elif all(isinstance(item, DeviceValue) for item in items):
        entries = [item._device_value().to_bytes(item._c_size, "little") for item in items]
    else:
        raise ArgumentTypeError(
            "a list must hold only structs, or only objects that have a handle or an address; "
            "numbers need a width, as in np.array(numbers, np.uint32)"
        )
    if len(set(map(len, entries))) > 1:
        kinds = ", ".join(sorted({type(item).__name__ for item in items}))
        raise ArgumentTypeError(f"the entries of a table must be of one size, unlike {kinds}")
    return b"".join(entries)
