"""Export over PCI, by which a program on the Arm cores reaches the x86 host's memory."""

from __future__ import annotations

from doca_py._driver.constants import CONSTANTS
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import require
from doca_py._fake.doca.core.devices import Device, DeviceInfo
from doca_py._fake.doca.core.mmap import ImportedMmap, Mmap
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.net.order import link

_READ_ONLY = CONSTANTS["DOCA_ACCESS_FLAG_PCI_READ_ONLY"]
_READ_WRITE = CONSTANTS["DOCA_ACCESS_FLAG_PCI_READ_WRITE"]


class PciMmap(ImportedMmap):
    """It has a key of its own to the exporter's memory, so kernels use it like a local mmap."""

    def __init__(self, device: Device, original: Mmap) -> None:
        super().__init__(device, original)
        assert original.view is not None
        card, writable = self.card, bool(original.permissions & _READ_WRITE)
        key = MemoryKey(card.host, self, original.view, self.address, self.size, writable=writable)
        self.key, self.view = card.register(key), original.view
        original.on_stop[self] = self._lose_memory
        link(card, original.card)

    def stop(self) -> None:
        super().stop()
        self.original.on_stop.pop(self, None)

    def has_lost_memory(self) -> bool:
        return self.started and not self.key.is_valid

    def _lose_memory(self) -> None:
        self.key.revoke()
        self.view = None
        self.card.handles.revoked.notify()


class PciCalls(HostCalls):
    def doca_mmap_export_pci(self, mmap: Mmap, device: Device) -> bytes:
        mmap.require_local_and_started()
        shared = mmap.permissions & (_READ_ONLY | _READ_WRITE)
        require(shared, "NOT_PERMITTED", f"{mmap} has neither PCI_READ_ONLY nor PCI_READ_WRITE")
        require(device in mmap.devices, "NOT_FOUND", f"the device was not added to {mmap}")
        return mmap.export("pci")

    # A fake stands for either side of the bus.

    doca_mmap_cap_is_export_pci_supported = DeviceInfo.constant(1)
    doca_mmap_cap_is_create_from_export_pci_supported = DeviceInfo.constant(1)
