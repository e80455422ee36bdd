"""FlexIO's threads."""

from __future__ import annotations

from typing import Any

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.owner import Identified, device_integer
from doca_py._core.resource import Stage


class EventHandler(Identified):
    """A kernel that runs each time it is activated. Its handle is its `activation_id`."""

    _stage = Stage.THREAD

    def __init__(
        self,
        process: dp.Process,
        name: str,
        arg: Any,
        local_storage: Any,
        continuable: bool,
        eu: int | None,
    ) -> None:
        super().__init__(process)
        self._process = process
        self._name = name
        driver = self._driver
        function, value = process._entry_point(name, arg, "event_handler()")
        attributes = {
            "host_stub_func": function,
            "continuable": int(bool(continuable)),
            "arg": value,
            "name": name,
        }
        if local_storage is not None:
            storage = device_integer(local_storage, "local_storage")
            attributes["thread_local_storage_daddr"] = storage
        if eu is not None:
            attributes["affinity"] = {
                "type": driver.constant("FLEXIO_AFFINITY_STRICT"),
                "id": arguments.integer(eu, "eu", 0, arguments.UINT32_MAX),
            }
        with self._creating(process):
            raw = driver.flexio_event_handler_create(process._raw, attributes)
            self._raw = self._own(raw, "flexio_event_handler_destroy")
            self._handle = driver.flexio_event_handler_get_activation_id(raw)
            self._thread_id = driver.flexio_event_handler_get_id(raw)
            driver.flexio_event_handler_run(raw, value)

    @property
    def name(self) -> str:
        """The name of its kernel."""
        return self._name

    @property
    def activation_id(self) -> int:
        """What another kernel passes to `flexio_dev_event_handler_activate` to wake this one."""
        return self.handle

    @property
    def thread_id(self) -> int:
        """What `flexio_dev_get_thread_id` gives in this handler."""
        self._check_open()
        return self._thread_id

    def activate(self, *, timeout: float | None = None) -> None:
        """Wake the handler. Only device code can, so this costs an RPC."""
        self._check_open()
        self._process._require_bundled_kernels("activate()")
        self._process.call("doca_py_activate_handler", self._handle, timeout=timeout)

    def _summary(self) -> str:
        return self._name

    def _quiesce(self, problems: list[str]) -> bool:
        return super()._quiesce(problems) and self._runtime.halt(self._raw, lambda: True)
