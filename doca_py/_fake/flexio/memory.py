"""A FlexIO process's heap and its keys, as the host sees them."""

from __future__ import annotations

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle, HostBuffer
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import StatusError, given, host_bytes
from doca_py._fake.flexio.process import FlexioProcess
from doca_py._fake.ibverbs import Domain, MemoryRegion

_HOST = CONSTANTS["FLEXIO_MEMTYPE_HOST"]


class HeapKey(MemoryRegion):
    """Lets the NIC's queues reach the heap."""

    kind = "device mkey"


def _allocate(owner: FlexioProcess, size: int) -> int:
    address = owner.working().heap.allocate(size).base
    owner.requested_bytes += size
    return address


class MemoryCalls(HostCalls):
    def flexio_buf_dev_alloc(self, process: Handle, buff_bsize: int) -> int:
        return _allocate(FlexioProcess.of(process), buff_bsize)

    def flexio_recoverable_buf_dev_alloc(self, process: Handle, buff_bsize: int, mkey: int) -> int:
        FlexioProcess.of(process)
        raise StatusError("NOT_SUPPORTED", "the fake does not model recoverable buffers")

    def flexio_buf_dev_free(self, process: Handle, daddr: int) -> None:
        owner = FlexioProcess.of(process)
        if daddr:
            size = owner.process.heap.locate(daddr, 1).size
            owner.process.heap.free(daddr)
            owner.requested_bytes -= size

    def flexio_host2dev_memcpy(
        self, process: Handle, src_haddr: HostBuffer, buff_bsize: int, dest_daddr: int
    ) -> None:
        heap = FlexioProcess.of(process).working().heap
        heap.write(dest_daddr, host_bytes(src_haddr, buff_bsize))
        self._charge_copy(buff_bsize)

    def flexio_memcpy(
        self, process: Handle, src: Attributes | None, dst: Attributes | None, buff_bsize: int
    ) -> None:
        heap = FlexioProcess.of(process).working().heap
        source, target = given(src), given(dst)
        if source.get("mem_type") == _HOST:
            data = host_bytes(source.get("haddr"), buff_bsize)
        else:
            data = heap.reading(source.get("daddr", 0), buff_bsize)
        if target.get("mem_type") == _HOST:
            host_bytes(target.get("haddr"), buff_bsize, writable=True)[:] = data
        else:
            heap.write(target.get("daddr", 0), data)
        self._charge_copy(buff_bsize)

    def flexio_buf_dev_memset(
        self, process: Handle, value: int, buff_bsize: int, dest_daddr: int
    ) -> None:
        FlexioProcess.of(process).working().heap.fill(dest_daddr, value, buff_bsize)
        self._charge_copy(buff_bsize)

    def flexio_copy_from_host(self, process: Handle, src_haddr: HostBuffer, buff_bsize: int) -> int:
        owner, data = FlexioProcess.of(process), host_bytes(src_haddr, buff_bsize)
        address = _allocate(owner, buff_bsize)
        owner.process.heap.write(address, data)
        self._charge_copy(buff_bsize)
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
        address, size = attributes.get("daddr", 0), attributes.get("len", 0)
        owner.working().heap.locate(address, size)
        domain, access = Domain.of(attributes.get("pd")), attributes.get("access", 0)
        key = HeapKey(domain, owner.process.space, address, size, access)
        key.depend_on(owner)
        return key

    def flexio_device_mkey_destroy(self, mkey: Handle) -> None:
        if mkey is not None:
            HeapKey.of(mkey).destroy()

    def flexio_mkey_get_id(self, mkey: Handle) -> int:
        return HeapKey.of(mkey).lkey
