"""The verbs objects under FlexIO: devices, protection domains and memory regions."""

from __future__ import annotations

from collections.abc import Sequence

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Handle, HostBuffer
from doca_py._fake.abi.objects import HostCalls, HostObject, require
from doca_py._fake.doca.core.devices import PORTS, Port
from doca_py._fake.hw.card import Engine
from doca_py._fake.hw.heap import host_bytes
from doca_py._values import address_of

LOCAL_WRITE = CONSTANTS["IBV_ACCESS_LOCAL_WRITE"]
_REMOTE_WRITE = CONSTANTS["IBV_ACCESS_REMOTE_WRITE"] | CONSTANTS["IBV_ACCESS_REMOTE_ATOMIC"]
_KNOWN_FLAGS = sum(value for name, value in CONSTANTS.items() if name.startswith("IBV_ACCESS_"))


class VerbsDevice(HostObject):
    kind = "verbs device"

    def __init__(self, engine: Engine, port: Port) -> None:
        super().__init__(engine)
        self.port = port


class VerbsContext(HostObject):
    kind = "verbs context"

    def __init__(self, device: VerbsDevice) -> None:
        super().__init__(device.engine)
        self.port = device.port


class Domain(HostObject):
    kind = "protection domain"

    def __init__(self, verbs: VerbsContext) -> None:
        super().__init__(verbs.engine, verbs)


class Keyed(HostObject):
    """Has a memory key, which is a device handle that no one process owns."""

    handle_bits = 32

    def __init__(self, domain: Domain, *parents: HostObject) -> None:
        super().__init__(domain.engine, domain, *parents)
        self.domain = domain
        self.lkey = self.rkey = self.engine.handles.export(self, None)
        self.started = True


class MemoryRegion(Keyed):
    kind = "memory region"

    def __init__(self, domain: Domain, view: memoryview, access: int) -> None:
        super().__init__(domain)
        self.view = view
        self.address = address_of(view)
        self.length = len(view)
        self.access = access
        self.engine.host_memory[self] = self.address, self.length

    def destroy(self, status: str = "IN_USE") -> None:
        super().destroy(status)
        del self.engine.host_memory[self]
        self.view = memoryview(b"")
        self.engine.stir()


class VerbsCalls(HostCalls):
    def ibv_get_device_list(self) -> Sequence[Handle]:
        return [VerbsDevice(self._engine, port) for port in PORTS]

    def ibv_free_device_list(self, list: Sequence[Handle]) -> None:
        for device in list:
            VerbsDevice.of(device).destroy()

    def ibv_get_device_name(self, device: Handle) -> str:
        return VerbsDevice.of(device).port.name

    def ibv_open_device(self, device: Handle) -> Handle:
        return VerbsContext(VerbsDevice.of(device))

    def ibv_close_device(self, context: Handle) -> None:
        VerbsContext.of(context).destroy()

    def ibv_alloc_pd(self, context: Handle) -> Handle:
        return Domain(VerbsContext.of(context))

    def ibv_dealloc_pd(self, pd: Handle) -> None:
        Domain.of(pd).destroy()

    def ibv_reg_mr(self, pd: Handle, addr: HostBuffer, length: int, access: int) -> Handle:
        domain, view = Domain.of(pd), host_bytes(addr, length)
        require(not access & ~_KNOWN_FLAGS, "EINVAL", "there is an unknown access flag")
        if access & _REMOTE_WRITE:
            require(access & LOCAL_WRITE, "EINVAL", "remote write access needs local write access")
        require(not (access & LOCAL_WRITE and view.readonly), "EFAULT", "the memory is read-only")
        return MemoryRegion(domain, view, access)

    def ibv_dereg_mr(self, mr: Handle) -> None:
        MemoryRegion.of(mr).destroy()
