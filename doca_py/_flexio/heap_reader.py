"""Reads the DPA heap through a window, since FlexIO may have no copy to the host."""

from __future__ import annotations

from typing import TYPE_CHECKING

from doca_py._core.host_memory import LINE, host_array
from doca_py._errors import BackendError

if TYPE_CHECKING:
    from doca_py._flexio.process import Process
    from doca_py._flexio.window import Window

_KERNEL = "doca_py_window_read_heap"

STAGING_BYTES = 1 << 20
"""An RPC can cost 10 ms, so pieces are large, but far within FlexIO's time limit."""


class HeapReader:
    """Used with the process's lock held. The window is made for the first read."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._staging: tuple[Window, memoryview] | None = None

    def read(self, address: int, destination: memoryview) -> None:
        process = self._process
        process._require_bundled_kernels("reading a FlexIO heap buffer")
        _, function = process._kernel(_KERNEL, "rpc", "read()")
        window, staging = self._staging = self._staging or self._open()
        while destination:
            # With both sides aligned alike, the kernel's copy can move whole words.
            skew = address % LINE
            size = min(len(destination), STAGING_BYTES - skew)
            values = (window.id, window.lkey, window.address + skew, address, size)
            if process._call(_KERNEL, function, values):
                raise BackendError("the kernel that reads the heap could not use its window")
            destination[:size] = staging[skew : skew + size]
            address, destination = address + size, destination[size:]

    def _open(self) -> tuple[Window, memoryview]:
        staging = host_array(STAGING_BYTES)
        return self._process.window(staging), staging.data
