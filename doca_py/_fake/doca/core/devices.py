"""The devices that the fake lists, and the calls of DOCA Core that need none."""

from __future__ import annotations

from collections.abc import Sequence

from doca_py._driver.constants import CONSTANTS, family
from doca_py._driver.interface import Handle
from doca_py._fake.abi.functions import FUNCTIONS, NetworkFunction
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import require
from doca_py._fake.hw.card import Card
from doca_py._fake.ibverbs import Domain

_SDK_LEVELS = family("DOCA_LOG_LEVEL_").values()
_ERRORS = {code: f"DOCA_ERROR_{name}" for name, code in family("DOCA_ERROR_").items()}
_ERRORS[CONSTANTS["DOCA_SUCCESS"]] = "DOCA_SUCCESS"


class DeviceInfo(HostObject):
    kind = "devinfo"

    def __init__(self, card: Card, function: NetworkFunction) -> None:
        super().__init__(card)
        self.function = function
        self.name = function.name
        self.is_physical = function.type == "PF"
        self.opened: Device | None = None
        self.listed = True


class Device(HostObject):
    """Opening one devinfo twice gives the same device, to be closed twice."""

    kind = "device"
    domain: Domain | None = None
    """Its protection domain, which is made when it is first asked for."""

    def __init__(self, info: DeviceInfo) -> None:
        super().__init__(info.card)
        self.info = info
        self.references = 0


class LogBackend(HostObject):
    """The fake has no messages of the SDK's, so a backend only keeps its level."""

    kind = "log backend"
    level = CONSTANTS["DOCA_LOG_LEVEL_INFO"]


always_supported = DeviceInfo.constant(None)
"""The host call that asks for a capability which every device has."""


def _sdk_level(level: int) -> int:
    require(level in _SDK_LEVELS, "INVALID_VALUE", f"{level} is not a log level")
    return level


class DeviceCalls(HostCalls):
    _sdk_limit = CONSTANTS["DOCA_LOG_LEVEL_INFO"]

    doca_dev_as_devinfo = Device.getter("info")
    doca_devinfo_get_ibdev_name = DeviceInfo.getter("name")
    doca_devinfo_get_iface_name = DeviceInfo.getter("function.interface")
    doca_devinfo_get_pci_addr_str = DeviceInfo.getter("function.pci_address")

    def doca_version(self) -> str:
        return f"{self._card.release}.0000"

    doca_version_runtime = doca_version

    def doca_error_get_name(self, error: int) -> str:
        return _ERRORS.get(error, "DOCA_ERROR_UNKNOWN")

    def doca_error_get_descr(self, error: int) -> str:
        name = _ERRORS.get(error, "DOCA_ERROR_UNKNOWN")
        return name.removeprefix("DOCA_").removeprefix("ERROR_").replace("_", " ").capitalize()

    def doca_log_backend_create_standard(self) -> None:
        LogBackend(self._card)

    def doca_log_backend_create_with_fd_sdk(self, fd: int) -> Handle:
        require(fd >= 0, "INVALID_VALUE", f"{fd} is not a file descriptor")
        return LogBackend(self._card)

    def doca_log_backend_create_with_file_sdk(self, fptr: Handle) -> Handle:
        require(fptr is not None, "INVALID_VALUE", "the file is NULL")
        return LogBackend(self._card)

    def doca_log_backend_set_sdk_level(self, backend: Handle, level: int) -> None:
        LogBackend.of(backend).level = _sdk_level(level)

    def doca_log_level_get_global_sdk_limit(self) -> int:
        return self._sdk_limit

    def doca_log_level_set_global_sdk_limit(self, level: int) -> None:
        self._sdk_limit = _sdk_level(level)

    def doca_devinfo_create_list(self) -> Sequence[Handle]:
        return [DeviceInfo(self._card, function) for function in FUNCTIONS]

    def doca_devinfo_destroy_list(self, dev_list: Sequence[Handle]) -> None:
        require(isinstance(dev_list, Sequence), "INVALID_VALUE", "the argument is not a list")
        infos = [DeviceInfo.of(info) for info in dev_list]
        require(all(info.listed for info in infos), "INVALID_VALUE", "it is already destroyed")
        for info in infos:
            info.listed = False
            if info.opened is None:
                info.destroy()

    def doca_dev_open(self, info: DeviceInfo) -> Handle:
        device = info.opened = info.opened or Device(info)
        device.references += 1
        return device

    def doca_dev_close(self, device: Device) -> None:
        if device.references == 1:
            device.destroy()
            device.info.opened = None
            if not device.info.listed:
                device.info.destroy()
        device.references -= 1

    def doca_devinfo_get_pci_func_type(self, devinfo: DeviceInfo) -> int:
        return CONSTANTS[f"DOCA_PCI_FUNC_TYPE_{devinfo.function.type}"]

    def doca_devinfo_is_equal_pci_addr(self, devinfo: DeviceInfo, pci_addr_str: str | None) -> int:
        address = devinfo.function.pci_address
        require(pci_addr_str, "INVALID_VALUE", "the address is empty")
        return int(str(pci_addr_str).lower() in (address, address.removeprefix("0000:")))

    def doca_dpa_cap_is_supported(self, info: DeviceInfo) -> None:
        require(info.is_physical, "NOT_SUPPORTED", f"{info.name} is not a physical function")
