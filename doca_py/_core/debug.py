"""Looks inside the fake."""

from __future__ import annotations

from typing import Any

from doca_py import _arguments as arguments
from doca_py._core.buffer import DeviceBuffer
from doca_py._core.counts import Hotspots, StackUse
from doca_py._core.owner import Owner
from doca_py._errors import ArgumentTypeError
from doca_py._public import public


@public
class Debug:
    """What `device.debug` gives. It waits for nothing and changes nothing, even after a fault."""

    def __init__(self, inspector: Any) -> None:
        self._inspector = inspector

    def __repr__(self) -> str:
        return "<Debug of a fake device>"

    def read(
        self, buffer: DeviceBuffer, type: Any = None, count: int | None = None, offset: int = 0
    ) -> Any:
        """What a heap buffer holds now. The arguments and the result are as for `buffer.read`."""
        arguments.instance(buffer, DeviceBuffer, "buffer")._check_open()
        return _InspectedBuffer(buffer, self._inspector).read(type, count, offset)

    def variable(self, ctx: Owner, name: str) -> Any:
        """A copy of a global or static variable of a Context or a Process, by its C type.

        It is an int, a bool, a struct or a sequence. Where static variables share a name, say
        "function::name" or "file.c::name".
        """
        if not isinstance(ctx, Owner):
            raise ArgumentTypeError(f"ctx must be a Context or a Process, not {type(ctx).__name__}")
        ctx._check_open()
        return self._inspector.variable(ctx._base._raw, arguments.instance(name, str, "name"))

    def stack_use(self) -> StackUse:
        """Peak bytes by kernel name, on a fake that was opened with `coverage=True`."""
        return StackUse(self._inspector.stack_peaks(), self._inspector.stack_size)

    def hotspots(self) -> Hotspots:
        """Instructions by function and line, on a fake that was opened with `coverage=True`."""
        return Hotspots(self._inspector.instructions())


class _InspectedBuffer(DeviceBuffer):
    """A view whose reads bypass the driver, which refuses them once the context is dead."""

    def __init__(self, buffer: DeviceBuffer, inspector: Any) -> None:
        super().__init__(buffer._owner, buffer.address, buffer.nbytes, buffer._whole)
        self._inspector = inspector

    def read_into(self, destination: Any, offset: int = 0, *, timeout: float | None = None) -> None:
        if size := len(destination):
            address = self._locate(offset, size, "read")
            destination[:] = self._inspector.read(self._owner._base._raw, address, size)
