"""The fake's driver for one C program, with what belongs to a process and not to a card."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.interface import Attributes, Handle
from doca_py._driver.status import doca_error
from doca_py._errors import BackendError
from doca_py._fake.capi.host.apps import LinkedApps
from doca_py._fake.capi.host.caller import ProcessCaller
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.driver import FakeDriver
from doca_py._fake.sim.lock import LOCK

_MODELS = (CONSTANTS["FLEXIO_HW_MODEL_DEF"], CONSTANTS["FLEXIO_HW_MODEL_BF3"])


def card_name(name: str) -> str:
    """Programs have names such as mlx5_0 built in, so that is what they call fake_0."""
    return name.replace("fake", "mlx5")


class Library:
    def __init__(
        self, driver: FakeDriver, pid: int, caller: ProcessCaller, apps: LinkedApps
    ) -> None:
        self._driver, self._pid, self._caller, self._apps = driver, pid, caller, apps
        self._flexio_version: int | None = None
        self._descriptors: dict[Handle, int] = {}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method: Callable[..., Any] = getattr(self._driver, name)
        return method

    def doca_devinfo_rep_cap_is_filter_net_supported(self, devinfo: Handle) -> int:
        """The fake has no representors, as a card has none on the side of an x86 host."""
        return 0

    def doca_devinfo_get_ibdev_name(self, devinfo: Handle) -> str:
        return card_name(self._driver.doca_devinfo_get_ibdev_name(devinfo))

    def ibv_get_device_name(self, device: Handle) -> str:
        return card_name(self._driver.ibv_get_device_name(device))

    def flexio_resources_create(self, *arguments: object) -> Handle:
        raise BackendError(
            "flexio_resources_create is not available: the fake does not know the layout of the "
            "files that dpa-resource-mgmt writes. Run the program without its resources file"
        )

    # Its apps

    def flexio_app_get_list(self) -> Sequence[Handle]:
        return self._apps.all()

    def flexio_app_get(self, fattr: Attributes | None) -> Handle:
        name, model = (fattr or {}).get("app_name"), (fattr or {}).get("hw_model_id", 0)
        for app in self._apps.all():
            if app.app_name == name and model in _MODELS:
                return app
        problem = f"the program has no app named {name!r} for a BlueField-3"
        raise doca_error("flexio_app_get", "FLEXIO_STATUS_FAILED", problem)

    # Its version of FlexIO

    def flexio_version_set(self, version: int) -> None:
        with self._own_flexio_version():
            self._driver.flexio_version_set(version)

    def doca_dpa_start(self, dpa: Handle) -> None:
        with self._own_flexio_version():
            self._driver.doca_dpa_start(dpa)

    @contextmanager
    def _own_flexio_version(self) -> Iterator[None]:
        driver = self._driver
        with LOCK:
            scripts, driver._flexio_version = driver._flexio_version, self._flexio_version
            try:
                yield
            finally:
                self._flexio_version, driver._flexio_version = driver._flexio_version, scripts

    # Its files

    def doca_dpa_create(self, dev: Handle) -> Handle:
        context = Context.of(self._driver.doca_dpa_create(dev))
        context.outputs = dict.fromkeys(context.outputs, self._caller.file(0))
        return context

    def doca_dpa_log_file_set_path(self, dpa: Handle, path: str | None) -> None:
        self._driver.doca_dpa_log_file_set_path(dpa, self._absolute(path))

    def doca_dpa_trace_file_set_path(self, dpa: Handle, path: str | None) -> None:
        self._driver.doca_dpa_trace_file_set_path(dpa, self._absolute(path))

    def flexio_crash_data(self, process: Handle, path: str | None) -> None:
        self._driver.flexio_crash_data(process, self._absolute(path or "flexio_dev"))

    def doca_pe_get_notification_handle(self, pe: Handle) -> int:
        return self._descriptor(pe, self._driver.doca_pe_get_notification_handle(pe))

    def flexio_err_handler_fd(self, process: Handle) -> int:
        return self._descriptor(process, self._driver.flexio_err_handler_fd(process))

    def _absolute(self, path: str | None) -> str | None:
        return path and os.path.join(os.path.realpath(f"/proc/{self._pid}/cwd"), path)

    def _descriptor(self, owner: Handle, ours: int) -> int:
        if owner not in self._descriptors:
            self._descriptors[owner] = self._caller.give_descriptor(ours)
        return self._descriptors[owner]
