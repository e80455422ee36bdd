"""The base of the objects that device code knows by a handle."""

from __future__ import annotations

from doca_py._core.owner import Child
from doca_py._values import DeviceValue


class Handled(Child, DeviceValue):
    """As a kernel argument or a struct field, it stands for its handle."""

    _handle = 0

    @property
    def handle(self) -> int:
        """The integer by which device code knows this object."""
        self._check_open()
        return self._handle

    def _summary(self) -> str:
        return f"with handle {self._handle:#x}"

    def _device_value(self) -> int:
        return self.handle


class Identified(Handled):
    """A FlexIO object, whose handle is a plain 32-bit id."""

    _c_type = "uint32_t"
    _c_size = 4
