"""Choosing one of a backend's devices, and describing what it can do."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

from doca_py._driver.devices import why_no_dpa, with_dpa
from doca_py._driver.interface import Driver, Handle
from doca_py._errors import BackendError, DocaError
from doca_py._public import public
from doca_py._runtime.interface import Runtime


@public
class Limits(NamedTuple):
    """The DPA's size and limits, as DOCA reports them."""

    cores: int
    eus_per_core: int
    eus: int
    max_threads_per_launch: int
    max_run_time: int
    """Seconds for which one activation may run."""


@public
class DeviceInfo(NamedTuple):
    """One device. A field is None where the backend cannot tell."""

    backend: str
    name: str
    pci_address: str
    has_dpa: bool
    limits: Limits | None
    model: str | None
    firmware: str | None
    doca_version: str | None
    flexio_version: str | None
    dpacc_version: str | None


def as_dict(info: DeviceInfo) -> dict[str, Any]:
    """A device as the JSON reports hold it."""
    return {**info._asdict(), "limits": info.limits and info.limits._asdict()}


def read_limits(driver: Driver, dpa: Handle) -> Limits:
    return Limits(
        driver.doca_dpa_get_core_num(dpa),
        driver.doca_dpa_get_num_eus_per_core(dpa),
        driver.doca_dpa_get_total_num_eus_available(dpa),
        driver.doca_dpa_get_max_threads_per_kernel(dpa),
        driver.doca_dpa_get_kernel_max_run_time(dpa),
    )


def choose(driver: Driver, devinfos: Sequence[Handle], wanted: str | None) -> Handle:
    """The device of that PCI address or IB name, or else the best one that has a DPA."""
    if wanted is None:
        if capable := with_dpa(driver, devinfos):
            return min(capable, key=lambda devinfo: not _may_be_physical(driver, devinfo))
        problem = "no device has a DPA that DOCA can use"
    else:
        for devinfo in devinfos:
            name, pci_address = names(driver, devinfo)
            # The PCI domain may be left out, as lspci does.
            if wanted == name or pci_address.lower() in (wanted.lower(), f"0000:{wanted.lower()}"):
                return devinfo
        problem = f"no device is called {wanted!r}"
    present = ", ".join("{} ({})".format(*names(driver, devinfo)) for devinfo in devinfos)
    raise BackendError(f"{problem}; present: {present or 'none'}. `doca-py doctor` can tell more")


def names(driver: Driver, devinfo: Handle) -> tuple[str, str]:
    """A device's IB name and PCI address."""
    name = driver.doca_devinfo_get_ibdev_name(devinfo)
    return name, driver.doca_devinfo_get_pci_addr_str(devinfo)


def describe(runtime: Runtime, devinfo: Handle) -> DeviceInfo:
    driver = runtime.driver
    name, pci_address = names(driver, devinfo)
    capable = not why_no_dpa(driver, devinfo)
    identity = runtime.identify(name)
    return DeviceInfo(
        runtime.name,
        name,
        pci_address,
        capable,
        _limits(driver, devinfo) if capable else None,
        *(identity.get(key) for key in ("model", "firmware", "doca", "flexio", "dpacc")),
    )


def _may_be_physical(driver: Driver, devinfo: Handle) -> bool:
    """A base context needs a physical function. DOCA before 3.1 cannot tell which those are."""
    try:
        kind = driver.doca_devinfo_get_pci_func_type(devinfo)
    except (BackendError, DocaError):
        return True
    return kind == driver.constant("DOCA_PCI_FUNC_TYPE_PF")


def _limits(driver: Driver, devinfo: Handle) -> Limits | None:
    """Only a context knows the limits, and not every device lets us make one."""
    with suppress(DocaError), ExitStack() as cleanup:
        dev = driver.doca_dev_open(devinfo)
        cleanup.callback(driver.doca_dev_close, dev)
        dpa = driver.doca_dpa_create(dev)
        cleanup.callback(driver.doca_dpa_destroy, dpa)
        return read_limits(driver, dpa)
    return None
