"""A FlexIO process's heap, its keys and its windows, as the host sees them."""

from __future__ import annotations

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle, HostBuffer
from doca_py._fake.abi.objects import HostCalls, HostObject, Refusal, blocking, require
from doca_py._fake.flexio.apps import given
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.hw.heap import Heap, host_bytes
from doca_py._fake.ibverbs import Domain, Keyed
from doca_py._fake.sim.lock import atomically

_WINDOW_IDS = 0xFFFF  # the device takes 16 bits, and 0 is left out so that an unset id fails
_HOST = CONSTANTS["FLEXIO_MEMTYPE_HOST"]


class HostWindow(HostObject):
    """Lets a process use the keys of one protection domain."""

    kind = "window"

    def __init__(self, owner: FlexioProcess, domain: Domain) -> None:
        require(len(owner.windows) < _WINDOW_IDS, "FULL", "all window ids are taken")
        super().__init__(owner.engine, owner, domain)
        self.owner = owner
        self.domain = domain
        self.id = (self.number - 1) % _WINDOW_IDS + 1
        while self.id in owner.windows:
            self.id = self.id % _WINDOW_IDS + 1
        owner.windows[self.id] = self
        self.started = True

    def destroy(self, status: str = "IN_USE") -> None:
        super().destroy(status)
        del self.owner.windows[self.id]
        self.engine.stir()


class HeapKey(Keyed):
    """Lets the NIC's queues reach the heap. The fake has none, so it only serves to be misused."""

    kind = "device mkey"


def _allocate(owner: FlexioProcess, size: int) -> int:
    address = owner.working().heap.allocate(size).base
    owner.requested_bytes += size
    return address


def _memcpy(heap: Heap, source: Attributes, target: Attributes, size: int) -> None:
    if source.get("mem_type") == _HOST:
        data = host_bytes(source.get("haddr"), size)
    else:
        heap.locate(source.get("daddr", 0), size)
        data = memoryview(bytearray(size))
        heap.read(data, source["daddr"], size)
    if target.get("mem_type") == _HOST:
        host_bytes(target.get("haddr"), size, writable=True)[:] = data
    else:
        heap.write(target.get("daddr", 0), data, size)


class MemoryCalls(HostCalls):
    def flexio_buf_dev_alloc(self, process: Handle, buff_bsize: int) -> int:
        return _allocate(FlexioProcess.of(process), buff_bsize)

    def flexio_recoverable_buf_dev_alloc(self, process: Handle, buff_bsize: int, mkey: int) -> int:
        FlexioProcess.of(process)
        raise Refusal("NOT_SUPPORTED", "the fake does not model recoverable buffers")

    def flexio_buf_dev_free(self, process: Handle, daddr: int) -> None:
        owner = FlexioProcess.of(process)
        if daddr:
            size = owner.process.heap.locate(daddr, 1).size
            owner.process.heap.free(daddr)
            owner.requested_bytes -= size

    @blocking
    def flexio_host2dev_memcpy(
        self, process: Handle, src_haddr: HostBuffer, buff_bsize: int, dest_daddr: int
    ) -> None:
        heap = FlexioProcess.of(process).working().heap
        self._copy(buff_bsize, lambda: heap.write(dest_daddr, src_haddr, buff_bsize))

    @blocking
    def flexio_memcpy(
        self, process: Handle, src: Attributes | None, dst: Attributes | None, buff_bsize: int
    ) -> None:
        heap = FlexioProcess.of(process).working().heap
        self._copy(buff_bsize, lambda: _memcpy(heap, given(src), given(dst), buff_bsize))

    @blocking
    def flexio_buf_dev_memset(
        self, process: Handle, value: int, buff_bsize: int, dest_daddr: int
    ) -> None:
        heap = FlexioProcess.of(process).working().heap
        self._copy(buff_bsize, lambda: heap.fill(dest_daddr, value, buff_bsize))

    @blocking
    def flexio_copy_from_host(self, process: Handle, src_haddr: HostBuffer, buff_bsize: int) -> int:
        owner, data = FlexioProcess.of(process), host_bytes(src_haddr, buff_bsize)
        address = atomically(_allocate, owner, buff_bsize)
        self._copy(buff_bsize, lambda: owner.process.heap.write(address, data, buff_bsize))
        return address

    def flexio_process_mem_info_get(self, process: Handle) -> Attributes:
        owner = FlexioProcess.of(process)
        return {
            "base_addr": owner.process.heap_base,
            "size": owner.process.heap.capacity,
            "requested": owner.requested_bytes,
            "allocated": owner.process.heap.used,
        }

    def flexio_device_mkey_create(self, process: Handle, fattr: Attributes | None) -> Handle:
        owner, attributes = FlexioProcess.of(process), given(fattr)
        owner.working().heap.locate(attributes.get("daddr", 0), attributes.get("len", 0))
        return HeapKey(Domain.of(attributes.get("pd")), owner)

    def flexio_device_mkey_destroy(self, mkey: Handle) -> None:
        if mkey is not None:
            HeapKey.of(mkey).destroy()

    def flexio_mkey_get_id(self, mkey: Handle) -> int:
        return HeapKey.of(mkey).lkey

    def flexio_window_create(self, process: Handle, pd: Handle) -> Handle:
        owner = FlexioProcess.of(process)
        owner.working()
        return HostWindow(owner, Domain.of(pd))

    def flexio_window_destroy(self, window: Handle) -> None:
        HostWindow.of(window).destroy()

    def flexio_window_get_id(self, window: Handle) -> int:
        return HostWindow.of(window).id
