"""What a device is, and what it can do."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from doca_py._public import public

if TYPE_CHECKING:
    from doca_py._driver.interface import Driver, Handle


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
