"""DOCA's list of devices, and which of them have a DPA."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from doca_py._driver.interface import Driver, Handle
from doca_py._errors import DocaError


@contextmanager
def listing(driver: Driver) -> Iterator[Sequence[Handle]]:
    try:
        devinfos = driver.doca_devinfo_create_list()
    except DocaError as error:
        if error.name != "DOCA_ERROR_NOT_FOUND":
            raise
        yield ()
        return
    try:
        yield devinfos
    finally:
        driver.doca_devinfo_destroy_list(devinfos)


def with_dpa(driver: Driver, devinfos: Sequence[Handle]) -> list[Handle]:
    """The devices that have a DPA. A failed query raises only if there are none."""
    refusals = [why_no_dpa(driver, devinfo) for devinfo in devinfos]
    capable = [devinfo for devinfo, why in zip(devinfos, refusals, strict=True) if not why]
    failures = [why for why in refusals if why and why.name != "DOCA_ERROR_NOT_SUPPORTED"]
    if failures and not capable:
        raise failures[0]
    return capable


def why_no_dpa(driver: Driver, devinfo: Handle) -> DocaError | None:
    try:
        driver.doca_dpa_cap_is_supported(devinfo)
    except DocaError as error:
        return error
    return None
