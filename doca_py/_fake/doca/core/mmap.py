"""Memory maps, over host memory or over the heap."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from doca_py._driver.constants import CONSTANTS, family
from doca_py._driver.interface import HostBuffer
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import StatusError, host_bytes, require, require_range
from doca_py._fake.doca.core.devices import Device
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.doca.core.exports import export, withdraw
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.process import Process
from doca_py._values import address_of

LOCAL_WRITE = CONSTANTS["DOCA_ACCESS_FLAG_LOCAL_READ_WRITE"]
_ANY_WRITE = LOCAL_WRITE | sum(
    CONSTANTS[f"DOCA_ACCESS_FLAG_{name}"]
    for name in ("RDMA_WRITE", "RDMA_ATOMIC", "PCI_READ_WRITE")
)
_KNOWN_FLAGS = sum(family("DOCA_ACCESS_FLAG_").values())


class Mmap(HostObject):
    """Over host memory it has a `view`, and over the heap a `process`."""

    kind = "mmap"
    handle_bits = 32
    key: MemoryKey
    """Made by each start. A RemoteMmap has none."""

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.permissions = LOCAL_WRITE
        self.address = self.size = 0
        self.view: memoryview | None = None
        self.process: Process | None = None
        self.devices: list[Device] = []
        self.max_devices = 16
        self.exports: dict[str, bytes] = {}
        """Its descriptors, by transport."""
        self.on_stop: dict[Mmap, Callable[[], None]] = {}
        """Tells each of its imports over PCI that the memory is gone."""

    def start(self) -> None:
        self.require_not_started("NOT_PERMITTED")
        memory = self.process.space if self.process is not None else self.view
        if memory is None:
            raise StatusError("NOT_PERMITTED", f"{self} has no range")
        if self.process is not None:
            self.process.heap.locate(self.address, self.size)
        elif self.view is not None and self.view.readonly and self.permissions & _ANY_WRITE:
            raise StatusError("NOT_PERMITTED", "write access was asked for read-only memory")
        writable = bool(self.permissions & LOCAL_WRITE)
        key = MemoryKey(self.card.host, self, memory, self.address, self.size, writable=writable)
        self.key, self.started = self.card.register(key), True

    def stop(self) -> None:
        self.require_unused("NOT_PERMITTED")
        self.started = False
        self.card.retire(self)
        while self.exports:
            withdraw(self.exports.popitem()[1])
        while self.on_stop:
            self.on_stop.popitem()[1]()

    def export(self, transport: Literal["pci", "rdma"]) -> bytes:
        if transport not in self.exports:
            self.exports[transport] = export(self)
        return self.exports[transport]

    def require_device(self, device: Device) -> None:
        """An mmap over the heap takes no device, and so suits any."""
        known = self.process is not None or device in self.devices
        require(known, "NOT_FOUND", f"the device was not added to {self}")

    def require_no_range(self) -> None:
        self.require_not_started()
        require(not self.size, "NOT_PERMITTED", f"{self} already has a range")

    def require_local_and_started(self) -> None:
        is_local = not isinstance(self, ImportedMmap)
        require(is_local, "NOT_PERMITTED", f"{self} was created from an export")
        self.require_started("NOT_PERMITTED")


class ImportedMmap(Mmap):
    """`original` is the exporter's mmap, which may be gone by now."""

    def __init__(self, device: Device, original: Mmap) -> None:
        super().__init__(device.card)
        self.original = original
        self.address, self.size = original.address, original.size
        self.permissions = original.permissions
        self.devices.append(device)
        self.depend_on(device)
        self.started = True


class RemoteMmap(ImportedMmap):
    """It has no memory and no key: only RDMA reaches the peer's."""


class MmapCalls(HostCalls):
    doca_mmap_get_max_num_devices = Mmap.getter("max_devices")
    doca_mmap_start = Mmap.method("start")
    doca_mmap_create = Mmap.constructor()
    doca_mmap_enable_thread_safety = Mmap.method("require_not_started", "NOT_PERMITTED")

    def doca_mmap_set_permissions(self, mmap: Mmap, access_mask: int) -> None:
        mmap.require_not_started()
        require(not access_mask & ~_KNOWN_FLAGS, "INVALID_VALUE", "there is an unknown flag")
        mmap.permissions = access_mask

    def doca_mmap_set_memrange(self, mmap: Mmap, addr: HostBuffer, len: int) -> None:
        mmap.require_no_range()
        mmap.view = host_bytes(addr, len)
        mmap.address, mmap.size = address_of(mmap.view), len

    def doca_mmap_set_dpa_memrange(
        self, mmap: Mmap, context: Context, start: int, len: int
    ) -> None:
        mmap.require_no_range()
        require(not mmap.devices, "NOT_PERMITTED", "an mmap over the heap takes no device")
        context.process.heap.locate(start, len, writing=True)
        mmap.process = context.process
        mmap.address, mmap.size = start, len
        mmap.depend_on(context)

    def doca_mmap_get_memrange(self, mmap: Mmap) -> tuple[int, int]:
        require(mmap.size, "BAD_STATE", f"{mmap} has no range")
        return mmap.address, mmap.size

    def doca_mmap_add_dev(self, mmap: Mmap, device: Device) -> None:
        mmap.require_not_started("NOT_PERMITTED")
        require(mmap.process is None, "NOT_PERMITTED", "an mmap over the heap takes no device")
        require(device not in mmap.devices, "ALREADY_EXIST", f"{mmap} already has the device")
        require(len(mmap.devices) < mmap.max_devices, "NO_MEMORY", "it has its most devices")
        mmap.devices.append(device)
        mmap.depend_on(device)

    def doca_mmap_rm_dev(self, mmap: Mmap, device: Device) -> None:
        mmap.require_not_started("NOT_PERMITTED")
        require(device in mmap.devices, "NOT_FOUND", f"{mmap} does not have the device")
        mmap.devices.remove(device)
        mmap.stop_depending_on(device)

    def doca_mmap_set_max_num_devices(self, mmap: Mmap, max_num_devices: int) -> None:
        mmap.require_not_started("NOT_PERMITTED")
        require_range("the number of devices", max_num_devices, len(mmap.devices) or 1, 1 << 16)
        mmap.max_devices = max_num_devices

    def doca_mmap_stop(self, mmap: Mmap) -> None:
        mmap.require_local_and_started()
        mmap.stop()

    def doca_mmap_destroy(self, mmap: Mmap) -> None:
        mmap.stop()
        mmap.destroy("NOT_PERMITTED")
        mmap.view = mmap.process = None

    def doca_mmap_dev_get_dpa_handle(self, mmap: Mmap, device: Device) -> int:
        mmap.require_started("NOT_PERMITTED")
        mmap.require_device(device)
        return mmap.card.handles.export(mmap, mmap.process)

    def doca_mmap_get_exported(self, mmap: Mmap) -> int:
        return int(bool(mmap.exports))

    def doca_mmap_get_from_export(self, mmap: Mmap) -> int:
        return int(isinstance(mmap, ImportedMmap))
