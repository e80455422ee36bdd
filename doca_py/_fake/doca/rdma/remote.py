"""Mmaps and sync events that one side exports and another imports."""

from __future__ import annotations

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import require
from doca_py._fake.doca.core.devices import Device, always_supported
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.doca.core.exports import export, resolve
from doca_py._fake.doca.core.mmap import Mmap, RemoteMmap
from doca_py._fake.doca.core.pci import PciMmap
from doca_py._fake.doca.core.sync_event import SyncEvent

RIGHTS = {
    name: CONSTANTS[f"DOCA_ACCESS_FLAG_{name}"]
    for name in ("RDMA_READ", "RDMA_WRITE", "RDMA_ATOMIC")
}


class RemoteEvent(HostObject):
    kind = "remote sync event"

    def __init__(self, device: Device, original: SyncEvent) -> None:
        super().__init__(device.card, device)
        self.original = original


class RemoteCalls(HostCalls):
    doca_sync_event_remote_net_destroy = RemoteEvent.method("destroy")
    doca_sync_event_cap_is_export_to_remote_net_supported = always_supported
    doca_sync_event_cap_remote_net_is_create_from_export_supported = always_supported
    doca_sync_event_cap_remote_net_is_export_to_dpa_supported = always_supported

    def doca_mmap_export_rdma(self, mmap: Mmap, device: Device) -> bytes:
        mmap.require_local_and_started()
        shared = mmap.permissions & sum(RIGHTS.values())
        require(shared, "NOT_PERMITTED", f"{mmap} has none of {', '.join(RIGHTS)}")
        mmap.require_device(device)
        return mmap.export("rdma")

    def doca_mmap_create_from_export(
        self, user_data: Handle, data: bytes, device: Device
    ) -> Handle:
        original = resolve(data, Mmap)
        over_pci = original.exports.get("pci") == bytes(data)
        return (PciMmap if over_pci else RemoteMmap)(device, original)

    def doca_sync_event_export_to_remote_net(self, event: Handle) -> bytes:
        target = SyncEvent.running(event)
        remote = target.roles["publisher"] is None
        require(remote, "NOT_SUPPORTED", f'{target} needs a remote publisher (publisher="remote")')
        return export(target)

    def doca_sync_event_remote_net_create_from_export(self, dev: Device, data: bytes) -> Handle:
        return RemoteEvent(dev, resolve(data, SyncEvent))

    def doca_sync_event_remote_net_get_dpa_handle(self, event: Handle, dpa: Handle) -> int:
        return Context.of(dpa).process.export(RemoteEvent.of(event))
