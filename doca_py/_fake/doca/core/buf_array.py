"""Buffer arrays."""

from __future__ import annotations

import struct

from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject, Idle
from doca_py._fake.abi.status import StatusError, require, require_range
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.doca.core.mmap import Mmap
from doca_py._fake.hw.card import Card

BUFFER = struct.Struct("<QQI12x")
"""`struct doca_dpa_dev_buf`: an address, a length and an mmap handle."""

_ARRAY = struct.Struct("<Q56x")
_MOST_ENTRIES = 2**32 - 1


class BufferArray(HostObject):
    """Its records lie in the heap, where the inline functions of the header read them."""

    kind = "buffer array"

    def __init__(self, card: Card, count: int) -> None:
        require_range("the number of elements", count, 1, _MOST_ENTRIES)
        super().__init__(card)
        self.count = count
        self.mmap: Mmap | None = None
        self.target: Context | None = None
        self.element_size = self.offset = self.address = 0

    def start(self) -> None:
        mmap, target = self.mmap, self.target
        require(not self.address, "BAD_STATE", f"{self} has been started before")
        if mmap is None or target is None:
            raise StatusError("BAD_STATE", f"{self} has no {'target' if mmap else 'mmap'}")
        mmap.require_started()
        end = self.offset + self.count * self.element_size
        require(end <= mmap.size, "NO_MEMORY", f"it needs {end} bytes, and {mmap} has {mmap.size}")
        heap = target.working().heap
        self.address = heap.allocate(_ARRAY.size + self.count * BUFFER.size).base
        handle = mmap.card.handles.export(mmap, mmap.process)
        records = bytearray(_ARRAY.pack(self.address + _ARRAY.size))
        for offset in range(self.offset, end, self.element_size):
            records += BUFFER.pack(mmap.address + offset, self.element_size, handle)
        heap.write(self.address, records)
        self.depend_on(mmap)
        self.depend_on(target)
        self.started = True

    def stop(self) -> None:
        if self.started and self.target is not None:
            self.target.process.heap.free(self.address)
            self.started = False


class BufferArrayCalls(HostCalls):
    doca_buf_arr_start = BufferArray.method("start")
    doca_buf_arr_stop = BufferArray.method("stop")
    doca_buf_arr_create = BufferArray.constructor()

    def doca_buf_arr_set_params(
        self, array: Idle[BufferArray], memory: Mmap, elem_size: int, start_offset: int
    ) -> None:
        require(elem_size > 0, "INVALID_VALUE", "the element size is 0")
        array.mmap, array.element_size, array.offset = memory, elem_size, start_offset

    def doca_buf_arr_set_target_dpa(self, array: Idle[BufferArray], context: Context) -> None:
        array.target = context

    def doca_buf_arr_destroy(self, array: BufferArray) -> None:
        array.stop()
        array.destroy()

    def doca_buf_arr_get_dpa_handle(self, array: BufferArray) -> int:
        array.require_started()
        return array.address
