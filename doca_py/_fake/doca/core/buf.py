"""DOCA buffers, and the inventories and pools that they come from."""

from __future__ import annotations

from doca_py._driver.interface import Handle, HostBuffer
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import StatusError, host_bytes, require, require_range
from doca_py._fake.doca.core.mmap import Mmap
from doca_py._fake.hw.card import Card
from doca_py._values import address_of, byte_view


class Inventory(HostObject):
    kind = "buffer inventory"

    def __init__(self, card: Card, capacity: int) -> None:
        require_range("the number of elements", capacity, 1, 0xFFFF_FFFF)
        super().__init__(card)
        self.capacity = capacity


class Pool(Inventory):
    """An inventory whose buffers are the equal parts of one mmap."""

    kind = "buffer pool"

    def __init__(self, mmap: Mmap, capacity: int, element_size: int) -> None:
        require(element_size > 0, "INVALID_VALUE", "the element size is 0")
        super().__init__(mmap.card, capacity)
        self.depend_on(mmap)
        self.mmap = mmap
        self.element_size = element_size
        self.free: list[int] = []
        """The addresses of the elements that were used and returned."""


class Buf(HostObject):
    """A range of an mmap, with a stretch of data inside it. It may head a list of others."""

    kind = "buffer"

    def __init__(self, inventory: Inventory, mmap: Mmap, whole: range, data: range) -> None:
        inventory.require_started("INVALID_VALUE")
        mmap.require_started("INVALID_VALUE")
        require(mmap.process is None, "INVALID_VALUE", f"{mmap} is not over host memory")
        _require_inside(whole, range(mmap.address, mmap.address + mmap.size), mmap)
        _require_inside(data, whole, "the buffer")
        free = inventory.capacity - len(inventory.dependents)
        require(free, "NO_MEMORY", f"{inventory} has no free element")
        super().__init__(inventory.card, inventory, mmap)
        self.inventory = inventory
        self.mmap = mmap
        self.whole = whole
        self.data = data
        self.references = 1
        self.next: Buf | None = None
        self.is_head = True

    @classmethod
    def head(cls, handle: Handle) -> Buf:
        buf = cls.of(handle)
        require(buf.is_head, "NOT_PERMITTED", f"{buf} is not the head of its list")
        return buf

    def chain(self) -> list[Buf]:
        """This buffer, and those that follow it."""
        bufs = [self]
        while (following := bufs[-1].next) is not None:
            bufs.append(following)
        return bufs

    def room(self) -> int:
        """How many bytes a task can append to its data."""
        return self.whole.stop - self.data.stop

    def from_data(self) -> memoryview:
        """The bytes from the start of the data to the end of the buffer."""
        require(self.mmap.view is not None, "INVALID_VALUE", f"{self} is over a peer's memory")
        return self.mmap.key.host_bytes(self.data.start, self.whole.stop - self.data.start)

    def release(self) -> None:
        self.destroy("NOT_PERMITTED")
        if isinstance(self.inventory, Pool):
            self.inventory.free.append(self.whole.start)


def _range(buffer: HostBuffer, size: int) -> range:
    """A peer's memory has no buffer in this process, so an address is taken too."""
    if isinstance(buffer, int):
        return range(buffer, buffer + size)
    view = host_bytes(buffer, size) if size else byte_view(buffer, "the host buffer")
    return range(address_of(view), address_of(view) + size)


def _require_inside(inner: range, outer: range, name: object) -> None:
    inside = outer.start <= inner.start and inner.stop <= outer.stop
    require(inside, "INVALID_VALUE", f"the range is not inside {name}")


class BufCalls(HostCalls):
    doca_buf_inventory_destroy = Inventory.method("destroy")
    doca_buf_get_data = Buf.getter("data.start")
    doca_buf_get_head = Buf.getter("whole.start")
    doca_buf_get_refcount = Buf.getter("references")
    doca_buf_get_next_in_list = Buf.getter("next")
    doca_buf_pool_destroy = Pool.method("destroy")
    doca_buf_inventory_create = Inventory.constructor()

    def doca_buf_inventory_start(self, inventory: Inventory) -> None:
        inventory.started = True

    def doca_buf_inventory_stop(self, inventory: Inventory) -> None:
        inventory.started = False

    def doca_buf_inventory_buf_get_by_args(
        self,
        inventory: Inventory,
        mmap: Mmap,
        addr: HostBuffer,
        len: int,
        data: HostBuffer,
        size: int,
    ) -> Handle:
        return Buf(inventory, mmap, _range(addr, len), _range(data, size))

    def doca_buf_inventory_buf_get_by_addr(
        self, inventory: Inventory, mmap: Mmap, addr: HostBuffer, len: int
    ) -> Handle:
        return Buf(inventory, mmap, _range(addr, len), _range(addr, 0))

    def doca_buf_inventory_buf_get_by_data(
        self, inventory: Inventory, mmap: Mmap, data: HostBuffer, size: int
    ) -> Handle:
        return Buf(inventory, mmap, _range(data, size), _range(data, size))

    def doca_mmap_get_num_bufs(self, mmap: Handle) -> int:
        return sum(isinstance(user, Buf) for user in Mmap.of(mmap).dependents)

    def doca_buf_get_data_len(self, buf: Buf) -> int:
        return len(buf.data)

    def doca_buf_set_data(self, buf: Buf, data: HostBuffer, data_len: int) -> None:
        part = _range(data, data_len)
        _require_inside(part, buf.whole, buf)
        buf.data = part

    def doca_buf_set_data_len(self, buf: Buf, data_len: int) -> None:
        self.doca_buf_set_data(buf, buf.data.start, data_len)

    def doca_buf_reset_data_len(self, buf: Buf) -> None:
        buf.data = range(buf.data.start, buf.data.start)

    def doca_buf_get_len(self, buf: Buf) -> int:
        return len(buf.whole)

    # These two give the count before the call.

    def doca_buf_inc_refcount(self, buf: Handle) -> int:
        head = Buf.head(buf)
        require(head.references < 0xFFFF, "TOO_BIG", f"{head} has its most references")
        head.references += 1
        return head.references - 1

    def doca_buf_dec_refcount(self, buf: Handle) -> int:
        head = Buf.head(buf)
        if head.references == 1:
            for each in head.chain():
                each.release()
        head.references -= 1
        return head.references + 1

    def doca_buf_get_list_len(self, buf: Handle) -> int:
        return len(Buf.head(buf).chain())

    def doca_buf_chain_list(self, list1: Handle, list2: Handle) -> None:
        first, second = Buf.head(list1), Buf.head(list2)
        require(first is not second, "INVALID_VALUE", "the two lists are one")
        require(second.references == 1, "NOT_PERMITTED", f"{second} has other references")
        first.chain()[-1].next, second.is_head = second, False

    def doca_buf_unchain_list(self, list1: Handle, list2: Handle) -> None:
        second = Buf.of(list2)
        for buf in Buf.of(list1).chain():
            if buf.next is second:
                buf.next, second.is_head = None, True
                return
        raise StatusError("INVALID_VALUE", f"{second} does not follow {list1}")

    def doca_buf_pool_create(self, num_elements: int, element_size: int, mmap: Mmap) -> Handle:
        return Pool(mmap, num_elements, element_size)

    def doca_buf_pool_start(self, pool: Pool) -> None:
        pool.mmap.require_started()
        fits = pool.capacity * pool.element_size <= pool.mmap.size
        require(fits, "INITIALIZATION", f"{pool.mmap} is too small for the elements")
        pool.started = True

    def doca_buf_pool_stop(self, pool: Pool) -> None:
        pool.require_unused()
        pool.started = False

    def doca_buf_pool_buf_alloc(self, pool: Pool) -> Handle:
        pool.require_started()
        used = len(pool.dependents)
        require(used < pool.capacity, "EMPTY", f"{pool} has no free element")
        start = pool.free.pop() if pool.free else pool.mmap.address + used * pool.element_size
        return Buf(pool, pool.mmap, range(start, start + pool.element_size), range(start, start))
