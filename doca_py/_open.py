"""Opening a device, and listing those present."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, NoReturn

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._choice import Backend, open_runtime
from doca_py._core import discovery
from doca_py._device import Device
from doca_py._driver.devices import listing

DEFAULT_TIMEOUT = 60.0


def open(
    backend: Backend | None = None,
    *,
    device: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    seed: int | None = None,
    checks: str | Iterable[str] | None = None,
    watchdog: float | None = None,
    profile: dp.DeviceProfile | None = None,
    silence: str | Iterable[str] | None = None,
    coverage: bool | None = None,
    release: str | None = None,
    mode: str | None = None,
    jit: bool | None = None,
    **unknown: NoReturn,
) -> Device:
    """Open a card or a fake.

    `backend` is "native" or "fake". It defaults to `DOCA_PY_BACKEND`, and else to the card if there
    is one. `device` is a PCI address or an IB name, by default `DOCA_PY_DEVICE` or the first that
    has a DPA. `timeout` is the default of every wait, in seconds. The other options are the fake's.
    """
    fake_options = given(
        seed=seed,
        checks=checks,
        watchdog=watchdog,
        profile=profile,
        silence=silence,
        coverage=coverage,
        release=release,
        mode=mode,
        jit=jit,
    )
    if device is None:
        device = _default_device(backend)
    else:
        arguments.instance(device, str, "device")
    timeout = arguments.seconds(timeout, DEFAULT_TIMEOUT)
    runtime = open_runtime(backend, timeout, fake_options | unknown, needs_dpa=device is None)
    return Device(runtime, device)


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _default_device(backend: str | None) -> str | None:
    """DOCA_PY_DEVICE, unless it names a card and the fake is asked for."""
    name = os.environ.get("DOCA_PY_DEVICE", "")
    wants_fake = (backend or os.environ.get("DOCA_PY_BACKEND", "").strip().lower()) == "fake"
    return name if name and (name.startswith("fake") or not wants_fake) else None


def devices(backend: Backend | None = None) -> list[dp.DeviceInfo]:
    """Describe the devices of the backend that `open` would use."""
    runtime = open_runtime(backend, DEFAULT_TIMEOUT, {})
    try:
        with listing(runtime.driver) as devinfos:
            return [discovery.describe(runtime, devinfo) for devinfo in devinfos]
    finally:
        runtime.close()
