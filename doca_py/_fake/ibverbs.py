"""The verbs objects under FlexIO: devices, protection domains and memory regions."""

from __future__ import annotations

from collections.abc import Sequence

from doca_py._driver.constants import CONSTANTS, family
from doca_py._driver.interface import Handle, HostBuffer
from doca_py._fake.abi.functions import FUNCTIONS, NetworkFunction
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import host_bytes, require
from doca_py._fake.cpu.memory.space import AddressSpace
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._values import address_of

LOCAL_WRITE = CONSTANTS["IBV_ACCESS_LOCAL_WRITE"]
_REMOTE_WRITE = CONSTANTS["IBV_ACCESS_REMOTE_WRITE"] | CONSTANTS["IBV_ACCESS_REMOTE_ATOMIC"]
_KNOWN_FLAGS = sum(family("IBV_ACCESS_").values())


class VerbsDevice(HostObject):
    kind = "verbs device"

    def __init__(self, card: Card, function: NetworkFunction) -> None:
        super().__init__(card)
        self.function = function


class VerbsContext(HostObject):
    kind = "verbs context"

    def __init__(self, device: VerbsDevice) -> None:
        super().__init__(device.card)
        self.function = device.function


class Domain(HostObject):
    kind = "protection domain"

    def __init__(self, verbs: VerbsContext) -> None:
        super().__init__(verbs.card, verbs)
        self.context = verbs


class MemoryRegion(HostObject):
    """Registered memory. Its lkey is a device handle that no one process owns."""

    kind = "memory region"
    handle_bits = 32

    def __init__(
        self,
        domain: Domain,
        memory: memoryview | AddressSpace,
        address: int,
        size: int,
        access: int,
    ) -> None:
        card, writable = domain.card, bool(access & LOCAL_WRITE)
        super().__init__(card, domain)
        self.access = access
        self.length = size
        key = MemoryKey(card.host, self, memory, address, size, writable=writable, domain=domain)
        self.key = card.register(key)
        self.lkey = self.rkey = card.handles.export(self, None)
        self.started = True


class VerbsCalls(HostCalls):
    ibv_get_device_name = VerbsDevice.getter("function.name")
    ibv_dealloc_pd = Domain.method("destroy")
    ibv_dereg_mr = MemoryRegion.method("destroy")
    ibv_open_device = VerbsContext.constructor()
    ibv_alloc_pd = Domain.constructor()

    def ibv_get_device_list(self) -> Sequence[Handle]:
        return [VerbsDevice(self._card, function) for function in FUNCTIONS]

    def ibv_free_device_list(self, list: Sequence[Handle]) -> None:
        for device in list:
            VerbsDevice.of(device).destroy()

    def ibv_close_device(self, verbs: VerbsContext) -> None:
        """As its manual says, what was made with it only leaks. Published hosts rely on that."""
        for user in list(verbs.dependents):
            user.stop_depending_on(verbs)
        verbs.destroy()

    def ibv_reg_mr(self, domain: Domain, addr: HostBuffer, length: int, access: int) -> Handle:
        view = host_bytes(addr, length)
        require(not access & ~_KNOWN_FLAGS, "EINVAL", "there is an unknown access flag")
        if access & _REMOTE_WRITE:
            require(access & LOCAL_WRITE, "EINVAL", "remote write access needs local write access")
        require(not (access & LOCAL_WRITE and view.readonly), "EFAULT", "the memory is read-only")
        return MemoryRegion(domain, view, address_of(view), length, access)
