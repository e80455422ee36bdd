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
    flexio_mkey_get_id = HeapKey.getter("lkey")
    flexio_device_mkey_destroy = HeapKey.destructor()

    def flexio_buf_dev_alloc(self, process: FlexioProcess, size: int) -> int:
        return _allocate(process, size)

    def flexio_recoverable_buf_dev_alloc(self, process: FlexioProcess, size: int, mkey: int) -> int:
        raise StatusError("NOT_SUPPORTED", "the fake does not model recoverable buffers")

    def flexio_buf_dev_free(self, owner: FlexioProcess, daddr: int) -> None:
        if daddr:
            size = owner.process.heap.locate(daddr, 1).size
            owner.process.heap.free(daddr)
            owner.requested_bytes -= size

    def flexio_host2dev_memcpy(
        self, process: FlexioProcess, source: HostBuffer, size: int, to: int
    ) -> None:
        process.working().heap.write(to, host_bytes(source, size))
        self._charge_copy(size)

    def flexio_memcpy(
        self, process: FlexioProcess, src: Attributes | None, dst: Attributes | None, size: int
    ) -> None:
        heap = process.working().heap
        source, target = given(src), given(dst)
        if source.get("mem_type") == _HOST:
            data = host_bytes(source.get("haddr"), size)
        else:
            data = heap.reading(source.get("daddr", 0), size)
        if target.get("mem_type") == _HOST:
            host_bytes(target.get("haddr"), size, writable=True)[:] = data
        else:
            heap.write(target.get("daddr", 0), data)
        self._charge_copy(size)

    def flexio_buf_dev_memset(self, process: FlexioProcess, value: int, size: int, to: int) -> None:
        process.working().heap.fill(to, value, size)
        self._charge_copy(size)

    def flexio_copy_from_host(self, owner: FlexioProcess, source: HostBuffer, size: int) -> int:
        data = host_bytes(source, size)
        address = _allocate(owner, size)
        owner.process.heap.write(address, data)
        self._charge_copy(size)
        return address

    def flexio_process_mem_info_get(self, owner: FlexioProcess) -> Attributes:
        return {
            "base_addr": owner.process.heap_base,
            "size": owner.process.heap.capacity,
            "requested": owner.requested_bytes,
            "allocated": owner.process.heap.used,
        }

    def flexio_device_mkey_create(self, owner: FlexioProcess, fattr: Attributes | None) -> Handle:
        attributes = given(fattr)
        address, size = attributes.get("daddr", 0), attributes.get("len", 0)
        owner.working().heap.locate(address, size)
        domain, access = Domain.of(attributes.get("pd")), attributes.get("access", 0)
        key = HeapKey(domain, owner.process.space, address, size, access)
        key.depend_on(owner)
        return key
