"""The elements of buffer arrays, as the device library reads them."""

from __future__ import annotations

from typing import NamedTuple

from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.doca.dpa.copy_calls import post_copy
from doca_py._fake.doca.dpa.hash_table import BUFFER
from doca_py._fake.report.rule import Fault


class Buffer(NamedTuple):
    """Some bytes, as a kernel names them. `mmap` is a device handle."""

    mmap: int
    address: int
    size: int


def read_buf(hart: Hart, handle: int) -> Buffer:
    # `nearest` scans all the neighbours, so only a handle outside every region pays for it.
    if hart.space.find(handle) is None and hart.space.nearest(handle) is None:
        hint = "take the handle from `doca_dpa_dev_buf_array_get_buf`"
        raise Fault("bad-handle", f"the buffer handle {handle:#x} names no buffer", hint=hint)
    address, size, mmap = BUFFER.unpack(hart.read(handle, BUFFER.size))
    return Buffer(mmap, address, size)


def read_pair(hart: Hart, target_handle: int, source_handle: int) -> tuple[Buffer, Buffer]:
    """The two sides of a transfer, which is as long as its source."""
    target, source = read_buf(hart, target_handle), read_buf(hart, source_handle)
    if source.size > target.size:
        message = f"a buffer of {source.size} bytes is copied into one of {target.size}"
        hart.platform.warn("buffer-too-small", message)
    return target._replace(size=source.size), source


@device_call()
def doca_dpa_dev_post_buf_memcpy(hart: Hart) -> None:
    ops, target_handle, source_handle, flags = hart.x[10:14]
    target, source = read_pair(hart, target_handle, source_handle)
    post_copy(hart.platform, ops, target[:2], source[:2], source.size, flags)
