"""Sync events: 64-bit counters that the host and the device share."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from doca_py._core import arguments
from doca_py._core.handled import Handled
from doca_py._errors import ArgumentValueError

if TYPE_CHECKING:
    from doca_py._dpa.context import Context


class SyncEvent(Handled):
    """A counter that one side sets or adds to, and the other waits on."""

    _c_type = "doca_dpa_dev_sync_event_t"

    def __init__(self, context: Context, publisher: str, subscriber: str) -> None:
        super().__init__(context)
        self._publisher = arguments.one_of(publisher, ("dpa", "cpu", "remote"), "publisher")
        self._subscriber = arguments.one_of(subscriber, ("cpu", "dpa"), "subscriber")
        # A lock of its own lets one thread signal a kernel that another is blocked on.
        self._counter_lock = threading.RLock()
        self._launches_waiting = 0
        driver = self._driver
        with self._creating(context), context._device._lock:
            raw = self._raw = driver.doca_sync_event_create()
            self._undo.append(self._destroy)
            if publisher == "dpa":
                driver.doca_sync_event_add_publisher_location_dpa(raw, context._raw)
            elif publisher == "cpu":
                driver.doca_sync_event_add_publisher_location_cpu(raw, context._dev)
            else:
                driver.doca_sync_event_add_publisher_location_remote_net(raw)
            if subscriber == "dpa":
                driver.doca_sync_event_add_subscriber_location_dpa(raw, context._raw)
            else:
                driver.doca_sync_event_add_subscriber_location_cpu(raw, context._dev)
            driver.doca_sync_event_start(raw)
            if self._is_on_dpa:
                self._handle = driver.doca_sync_event_get_dpa_handle(raw, context._raw)

    @property
    def handle(self) -> int:
        """The integer by which device code knows this event."""
        if not self._is_on_dpa:
            raise ArgumentValueError(
                f'device code cannot use {self!r}: it needs "dpa" as its publisher or subscriber'
            )
        return super().handle

    @property
    def value(self) -> int:
        """The counter, as it is now."""
        self._check_open()
        self._runtime.poll()
        self._check_alive()
        return self._read()

    def set(self, value: int) -> None:
        """Set the counter."""
        value = arguments.integer(value, "value", 0, arguments.UINT64_MAX)
        self._check_alive()
        self._update("set", value)

    def add(self, value: int = 1) -> int:
        """Add to the counter, and return what it was before."""
        value = arguments.integer(value, "value", 0, arguments.UINT64_MAX)
        self._check_alive()
        return self._update("add", value)

    def wait(self, value: int = 1, *, timeout: float | None = None) -> None:
        """Wait until the counter is at least `value`."""
        value = arguments.integer(value, "value", 0, arguments.UINT64_MAX)
        self._check_open()
        self._owner._wait(lambda: self._read() >= value, f"a sync event to reach {value}", timeout)

    def export(self) -> bytes:
        """What a peer passes to `import_sync_event`, to signal this event over RDMA."""
        with self._calling(), self._counter_lock:
            return self._driver.doca_sync_event_export_to_remote_net(self._raw)

    @property
    def _is_on_dpa(self) -> bool:
        return "dpa" in (self._publisher, self._subscriber)

    def _summary(self) -> str:
        return f"from {self._publisher} to {self._subscriber}"

    def _read(self) -> int:
        with self._counter_lock:
            self._check_open()
            return self._driver.doca_sync_event_get(self._raw)

    def _update(self, operation: str, value: int) -> int:
        with self._counter_lock:
            self._check_open()
            if operation == "add":
                return self._driver.doca_sync_event_update_add(self._raw, value)
            self._driver.doca_sync_event_update_set(self._raw, value)
            return value

    def _quiesce(self, problems: list[str]) -> bool:
        return not self._launches_waiting and super()._quiesce(problems)

    def _destroy(self) -> None:
        with self._counter_lock:
            self._driver.doca_sync_event_destroy(self._raw)
