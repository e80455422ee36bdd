"""DOCA buffers and their inventories."""

from __future__ import annotations

from doca_py._driver.interface import Handle, HostBuffer
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import host_bytes, require, require_range
from doca_py._fake.doca.core.mmap import Mmap
from doca_py._fake.hw.card import Card
from doca_py._values import address_of, byte_view


class Inventory(HostObject):
    kind = "buffer inventory"

    def __init__(self, card: Card, capacity: int) -> None:
        require_range("the number of elements", capacity, 1, 0xFFFF_FFFF)
        super().__init__(card)
        self.capacity = capacity


class Buf(HostObject):
    """A range of an mmap, with a stretch of data inside it."""

    kind = "buffer"

    def __init__(self, inventory: Inventory, mmap: Mmap, whole: range, data: range) -> None:
        inventory.require_started("INVALID_VALUE")
        mmap.require_started("INVALID_VALUE")
        require(mmap.view is not None, "INVALID_VALUE", f"{mmap} is not over host memory")
        _require_inside(whole, range(mmap.address, mmap.address + mmap.size), mmap)
        _require_inside(data, whole, "the buffer")
        free = inventory.capacity - len(inventory.dependents)
        require(free, "NO_MEMORY", f"{inventory} has no free element")
        super().__init__(inventory.card, inventory, mmap)
        self.mmap = mmap
        self.whole = whole
        self.data = data
        mmap.buffers += 1

    def from_data(self) -> memoryview:
        """The bytes from the start of the data to the end of the buffer."""
        return self.mmap.key.host_bytes(self.data.start, self.whole.stop - self.data.start)


def _range(buffer: HostBuffer, size: int) -> range:
    view = host_bytes(buffer, size) if size else byte_view(buffer, "the host buffer")
    return range(address_of(view), address_of(view) + size)


def _require_inside(inner: range, outer: range, name: object) -> None:
    inside = outer.start <= inner.start and inner.stop <= outer.stop
    require(inside, "INVALID_VALUE", f"the range is not inside {name}")


class BufCalls(HostCalls):
    def doca_buf_inventory_create(self, num_elements: int) -> Handle:
        return Inventory(self._card, num_elements)

    def doca_buf_inventory_start(self, inventory: Handle) -> None:
        Inventory.of(inventory).started = True

    def doca_buf_inventory_stop(self, inventory: Handle) -> None:
        Inventory.of(inventory).started = False

    def doca_buf_inventory_destroy(self, inventory: Handle) -> None:
        Inventory.of(inventory).destroy()

    def doca_buf_inventory_buf_get_by_args(
        self,
        inventory: Handle,
        mmap: Handle,
        addr: HostBuffer,
        len: int,
        data: HostBuffer,
        data_len: int,
    ) -> Handle:
        whole, part = _range(addr, len), _range(data, data_len)
        return Buf(Inventory.of(inventory), Mmap.of(mmap), whole, part)

    def doca_buf_inventory_buf_get_by_addr(
        self, inventory: Handle, mmap: Handle, addr: HostBuffer, len: int
    ) -> Handle:
        return Buf(Inventory.of(inventory), Mmap.of(mmap), _range(addr, len), _range(addr, 0))

    def doca_buf_inventory_buf_get_by_data(
        self, inventory: Handle, mmap: Handle, data: HostBuffer, data_len: int
    ) -> Handle:
        whole = _range(data, data_len)
        return Buf(Inventory.of(inventory), Mmap.of(mmap), whole, whole)

    def doca_buf_get_data(self, buf: Handle) -> int:
        return Buf.of(buf).data.start

    def doca_buf_get_data_len(self, buf: Handle) -> int:
        return len(Buf.of(buf).data)

    def doca_buf_set_data(self, buf: Handle, data: HostBuffer, data_len: int) -> None:
        target, part = Buf.of(buf), _range(data, data_len)
        _require_inside(part, target.whole, target)
        target.data = part

    def doca_buf_dec_refcount(self, buf: Handle) -> int:
        target = Buf.of(buf)
        target.destroy("NOT_PERMITTED")
        target.mmap.buffers -= 1
        return 1  # the count before the call
