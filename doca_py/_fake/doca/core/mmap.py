"""Memory maps, over host memory or over the heap."""

from __future__ import annotations

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle, HostBuffer
from doca_py._fake.abi.objects import HostCalls, HostObject, Refusal, require, require_range
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.doca.core.devices import Device, DeviceInfo
from doca_py._fake.doca.dpa.context import Context
from doca_py._fake.hw.card import Engine
from doca_py._fake.hw.heap import host_bytes
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.traps import count_bytes
from doca_py._fake.report.rule import Fault
from doca_py._values import address_of

LOCAL_WRITE = CONSTANTS["DOCA_ACCESS_FLAG_LOCAL_READ_WRITE"]
_ANY_WRITE = LOCAL_WRITE | sum(
    CONSTANTS[f"DOCA_ACCESS_FLAG_{name}"]
    for name in ("RDMA_WRITE", "RDMA_ATOMIC", "PCI_READ_WRITE")
)
_KNOWN_FLAGS = sum(v for name, v in CONSTANTS.items() if name.startswith("DOCA_ACCESS_FLAG_"))


class Mmap(HostObject):
    """Over host memory it has a `view`, and over the heap a `region` of a `process`."""

    kind = "mmap"
    handle_bits = 32

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.permissions = LOCAL_WRITE
        self.address = self.size = 0
        self.view: memoryview | None = None
        self.region: Region | None = None
        self.process: Process | None = None
        self.devices: list[Device] = []
        self.max_devices = 16
        self.buffers = 0
        self.exported = False
        self.imported = False

    def check(self, address: int, size: int, role: str, *, writing: bool = False) -> None:
        """Fault unless a copy's `role`, such as "source", lies within the mmap."""
        if not self.started:
            raise Fault(
                "bad-handle", f"{self.with_origin()} was destroyed while a copy still used it"
            )
        if writing and not self.permissions & LOCAL_WRITE:
            hint = "create the mmap with write access, and pass the destination first"
            message = f"the {role} is in {self.with_origin()}, which is read-only"
            raise Fault("copy-out-of-range", message, (), hint)
        end = self.address + self.size
        if self.address <= address and address + size <= end:
            return
        if self.address <= address <= end:
            problem = f"ends {count_bytes(address + size - end)} past"
        elif address + size <= self.size:
            problem = "looks like an offset, and is not an address in"
        else:
            problem = "lies outside"
        raise Fault(
            "copy-out-of-range",
            f"the {role}, {size} bytes at {address:#x}, {problem} {self.with_origin()}",
            [f"{self} covers {self.size} bytes at {self.address:#x}"],
        )

    def reading(self, address: int, size: int, actor: Actor, pc: int) -> memoryview:
        """The bytes themselves, in a range that `check` has passed."""
        if self.process is not None:
            return self.process.space.reading(address, size, actor, pc)
        return self.host(address, size)

    def writing(self, address: int, size: int, actor: Actor, pc: int) -> memoryview:
        """The same, for the caller to fill at once."""
        if self.process is not None:
            return self.process.space.writing(address, size, actor, pc)
        actor.release(self.engine.visible)
        return self.host(address, size)

    def host(self, address: int, size: int) -> memoryview:
        assert self.view is not None
        return self.view[address - self.address : address - self.address + size]

    def stop(self) -> None:
        self.require_unused("NOT_PERMITTED")
        if self.started and self.region is not None and self.region.kind == "heap":
            self.region.owner.users.remove(self)
        self.started = self.exported = False
        self.engine.host_memory.pop(self, None)
        self.engine.handles.retire(self)
        self.engine.stir()

    def require_no_range(self) -> None:
        self.require_not_started()
        require(not self.size, "NOT_PERMITTED", f"{self} already has a range")

    def require_local(self) -> None:
        require(not self.imported, "NOT_PERMITTED", f"{self} was created from an export")


class MmapCalls(HostCalls):
    def doca_mmap_create(self) -> Handle:
        return Mmap(self._engine)

    def doca_mmap_set_permissions(self, mmap: Handle, access_mask: int) -> None:
        target = Mmap.of(mmap)
        target.require_not_started()
        require(not access_mask & ~_KNOWN_FLAGS, "INVALID_VALUE", "there is an unknown flag")
        target.permissions = access_mask

    def doca_mmap_set_memrange(self, mmap: Handle, addr: HostBuffer, len: int) -> None:
        target = Mmap.of(mmap)
        target.require_no_range()
        target.view = host_bytes(addr, len)
        target.address, target.size = address_of(target.view), len

    def doca_mmap_set_dpa_memrange(
        self, mmap: Handle, dpa: Handle, dpa_addr: int, len: int
    ) -> None:
        target, context = Mmap.of(mmap), Context.of(dpa)
        target.require_no_range()
        require(not target.devices, "NOT_PERMITTED", "an mmap over the heap takes no device")
        region = context.process.heap.locate(dpa_addr, len, writing=True)
        target.region, target.process = region, context.process
        target.address, target.size = dpa_addr, len
        target.depend_on(context)

    def doca_mmap_get_memrange(self, mmap: Handle) -> tuple[int, int]:
        target = Mmap.of(mmap)
        require(target.size, "BAD_STATE", f"{target} has no range")
        return target.address, target.size

    def doca_mmap_add_dev(self, mmap: Handle, dev: Handle) -> None:
        target, device = Mmap.of(mmap), Device.of(dev)
        target.require_not_started("NOT_PERMITTED")
        require(target.region is None, "NOT_PERMITTED", "an mmap over the heap takes no device")
        require(device not in target.devices, "ALREADY_EXIST", f"{target} already has the device")
        require(len(target.devices) < target.max_devices, "NO_MEMORY", "it has its most devices")
        target.devices.append(device)
        target.depend_on(device)

    def doca_mmap_rm_dev(self, mmap: Handle, dev: Handle) -> None:
        target, device = Mmap.of(mmap), Device.of(dev)
        target.require_not_started("NOT_PERMITTED")
        require(device in target.devices, "NOT_FOUND", f"{target} does not have the device")
        target.devices.remove(device)
        target.let_go(device)

    def doca_mmap_set_max_num_devices(self, mmap: Handle, max_num_devices: int) -> None:
        target = Mmap.of(mmap)
        target.require_not_started("NOT_PERMITTED")
        require_range("the number of devices", max_num_devices, len(target.devices) or 1, 1 << 16)
        target.max_devices = max_num_devices

    def doca_mmap_get_max_num_devices(self, mmap: Handle) -> int:
        return Mmap.of(mmap).max_devices

    def doca_mmap_enable_thread_safety(self, mmap: Handle) -> None:
        Mmap.of(mmap).require_not_started("NOT_PERMITTED")

    def doca_mmap_start(self, mmap: Handle) -> None:
        target = Mmap.of(mmap)
        target.require_not_started("NOT_PERMITTED")
        require(target.size, "NOT_PERMITTED", f"{target} has no range")
        if target.view is not None:
            if target.view.readonly and target.permissions & _ANY_WRITE:
                raise Refusal("NOT_PERMITTED", "write access was asked for read-only memory")
            target.engine.host_memory[target] = target.address, target.size
        elif target.region is not None and target.region.kind == "heap":
            require(not target.region.freed, "BAD_STATE", f"the memory under {target} is freed")
            target.region.owner.users.append(target)
        target.started = True

    def doca_mmap_stop(self, mmap: Handle) -> None:
        target = Mmap.of(mmap)
        target.require_local()
        target.require_started("NOT_PERMITTED")
        target.stop()

    def doca_mmap_destroy(self, mmap: Handle) -> None:
        target = Mmap.of(mmap)
        target.stop()
        target.destroy("NOT_PERMITTED")
        target.view = target.region = target.process = None

    def doca_mmap_dev_get_dpa_handle(self, mmap: Handle, dev: Handle) -> int:
        target, device = Mmap.of(mmap), Device.of(dev)
        target.require_started("NOT_PERMITTED")
        known = target.region is not None or device in target.devices
        require(known, "NOT_FOUND", f"the device was not added to {target}")
        return target.engine.handles.export(target, target.process)

    def doca_mmap_get_exported(self, mmap: Handle) -> int:
        return int(Mmap.of(mmap).exported)

    def doca_mmap_get_from_export(self, mmap: Handle) -> int:
        return int(Mmap.of(mmap).imported)

    def doca_mmap_get_num_bufs(self, mmap: Handle) -> int:
        return Mmap.of(mmap).buffers

    def doca_mmap_cap_is_export_pci_supported(self, devinfo: Handle) -> int:
        DeviceInfo.of(devinfo)
        return 0

    def doca_mmap_cap_is_create_from_export_pci_supported(self, devinfo: Handle) -> int:
        DeviceInfo.of(devinfo)
        return 0

    def doca_mmap_export_pci(self, mmap: Handle, dev: Handle) -> bytes:
        Mmap.of(mmap), Device.of(dev)
        raise Refusal("NOT_SUPPORTED", "the fake has no Arm cores to export to")
