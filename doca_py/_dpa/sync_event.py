"""Sync events: 64-bit counters that the host and the device share."""

from __future__ import annotations

import heapq
import itertools
import math
import threading
from collections.abc import Callable
from typing import Any, Literal, cast

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.owner import Handled
from doca_py._driver.interrupts import InterruptsHeld
from doca_py._errors import ArgumentValueError, DocaError, Error, WaitTimeout

Publisher = Literal["dpa", "cpu", "remote"]
Subscriber = Literal["cpu", "dpa"]
Update = Literal["set", "add"]

Waiter = Callable[[Error | None], None]
"""Called once, with the error if the counter could not be read. It must not block."""

_arrivals = itertools.count()


class SyncEvent(Handled):
    """A counter that one side sets or adds to, and the other waits on.

    With `subscriber="dpa"` the counter lies in the DPA's heap, and each call from the host is a
    blocking RPC.
    """

    _c_type = "doca_dpa_dev_sync_event_t"

    def __init__(self, context: dp.Context, publisher: Publisher, subscriber: Subscriber) -> None:
        super().__init__(context)
        self._publisher = arguments.one_of(publisher, ("dpa", "cpu", "remote"), "publisher")
        self._subscriber = arguments.one_of(subscriber, ("cpu", "dpa"), "subscriber")
        self._context = context
        self._needs_rpc = subscriber == "dpa"
        self._counter_lock = threading.RLock()
        self._last_value = 0
        self._shared = False
        """Whether its handle has been given out. Until then only this object changes it."""
        self._waiters: list[tuple[int, int, Waiter]] = []
        """A heap, by threshold and then by arrival."""
        self._launches: dict[object, None] = {}
        """The unfinished launches that wait for it or signal it."""
        driver = self._driver
        # Kernels reach a counter in host memory through a window, which only the base device has.
        in_window = (publisher, subscriber) == ("dpa", "cpu")
        home = cast(dp.Context, context._base) if in_window else context
        with self._creating(context), context._device._lock:
            raw = self._raw = driver.doca_sync_event_create()
            self._undo.append(self._destroy)
            if publisher == "dpa":
                driver.doca_sync_event_add_publisher_location_dpa(raw, home._raw)
            elif publisher == "cpu":
                driver.doca_sync_event_add_publisher_location_cpu(raw, home._dev)
            else:
                driver.doca_sync_event_add_publisher_location_remote_net(raw)
            if subscriber == "dpa":
                driver.doca_sync_event_add_subscriber_location_dpa(raw, home._raw)
            else:
                driver.doca_sync_event_add_subscriber_location_cpu(raw, home._dev)
            driver.doca_sync_event_start(raw)
            if self._is_on_dpa:
                self._handle = driver.doca_sync_event_get_dpa_handle(raw, home._raw)

    @property
    def raw(self) -> Any:
        """The C-level handle, for use with `device.driver`."""
        self._check_open()
        self._share()
        return self._raw

    @property
    def handle(self) -> int:
        """The integer by which device code knows this event."""
        self._check_on_dpa()
        self._check_open()
        self._share()
        return self._handle

    @property
    def value(self) -> int:
        """The counter, as it is now."""
        self._check_open()
        self._runtime.poll()
        self._check_alive()
        return self._read()

    def set(self, value: int, *, timeout: float | None = None) -> None:
        """Set the counter. After a `WaitTimeout` the change may still take place."""
        self._update_within("set", value, timeout)

    def add(self, value: int = 1, *, timeout: float | None = None) -> int:
        """Add to the counter, and return what it was before. `timeout` is as for `set`."""
        return self._update_within("add", value, timeout)

    def wait(self, value: int = 1, *, timeout: float | None = None) -> None:
        """Wait until the counter is at least `value`."""
        value = arguments.integer(value, "value", 0, arguments.UINT64_MAX)
        limit = self._limit(timeout)

        what, seen = f"a sync event to reach {value}", 0

        def reached() -> bool:
            nonlocal seen
            self._check_open()
            known = self._needs_rpc and not self._shared
            seen = self._last_value if known else self._read(limit)
            return seen >= value

        try:
            self._owner._wait(reached, what, timeout)
        except WaitTimeout as error:
            error.args = (str(error).replace(what, f"{what} (it is {seen})", 1),)
            raise

    def export(self) -> bytes:
        """What a peer passes to `import_sync_event`, to signal this event over RDMA."""
        with self._calling(), self._counter_lock:
            self._share()
            return self._driver.doca_sync_event_export_to_remote_net(self._raw)

    @property
    def _is_on_dpa(self) -> bool:
        return "dpa" in (self._publisher, self._subscriber)

    def _check_on_dpa(self) -> None:
        if not self._is_on_dpa:
            raise ArgumentValueError(
                f'device code cannot use {self!r}: it needs "dpa" as its publisher or subscriber'
            )

    def _summary(self) -> str:
        return f"from {self._publisher} to {self._subscriber}"

    # Waiters.

    def _when_reached(self, threshold: int, waiter: Waiter) -> None:
        """Call `waiter` when a later read or update finds the counter at `threshold` or above.

        The caller holds `_counter_lock`.
        """
        heapq.heappush(self._waiters, (threshold, next(_arrivals), waiter))
        if self._shared:
            self._context._watcher.add(self)

    def _has_reached(self, threshold: int) -> bool:
        """Whether the counter is known to be that high, without an RPC."""
        if not self._shared:
            return self._last_value >= threshold
        return not threshold or (not self._needs_rpc and self._read() >= threshold)

    def _share(self) -> None:
        """From now on, poll the counter while anything waits for it."""
        if self._shared:
            return
        with self._counter_lock:
            self._shared = True
            if self._waiters:
                self._context._watcher.add(self)

    def _call_waiters(self, error: Error | None) -> None:
        """Call those that the last value satisfies, or with an error, all of them."""
        waiters, taken = self._waiters, []
        with InterruptsHeld():
            with self._counter_lock:
                while waiters and (error or waiters[0][0] <= self._last_value):
                    taken.append(heapq.heappop(waiters)[2])
                if not waiters:
                    self._context._watcher.discard(self)
            for waiter in taken:
                waiter(error)

    def _poll(self) -> None:
        """Read the counter for the waiters, who get any error."""
        try:
            self._access(self._get, math.inf, beside_rpc=False)
        except Error as error:
            self._call_waiters(error)

    # The driver's calls.

    def _read(self, timeout: float | None = None) -> int:
        return self._access(self._get, timeout)

    def _update(self, operation: Update, value: int, timeout: float | None = None) -> int:
        def update() -> int:
            with self._counter_lock:
                self._check_not_destroyed()
                before = 0
                if operation == "add":
                    before = self._driver.doca_sync_event_update_add(self._raw, value)
                else:
                    self._driver.doca_sync_event_update_set(self._raw, value)
                self._last_value = (before + value) & arguments.UINT64_MAX
                return before

        if self._waiters and self._shared and operation == "set":
            self._read(timeout)  # The value that this overwrites may be one that a launch awaits.
        try:
            return self._access(update, timeout)
        except BaseException:
            self._share()  # After Ctrl-C or an error, only a read can tell the value.
            raise

    def _update_within(self, operation: Update, value: int, timeout: float | None) -> int:
        value = arguments.integer(value, "value", 0, arguments.UINT64_MAX)
        limit = self._limit(timeout)
        self._check_alive()
        if timeout is None or not self._needs_rpc:
            return self._update(operation, value)
        what = "the RPC that changes a sync event"
        return self._runtime.call(lambda: self._update(operation, value, limit), what, limit)

    def _get(self) -> int:
        with self._counter_lock:
            self._check_not_destroyed()
            self._last_value = self._driver.doca_sync_event_get(self._raw)
            return self._last_value

    def _access(
        self, call: Callable[[], int], timeout: float | None, *, beside_rpc: bool = True
    ) -> int:
        """Make a driver call on the counter, and then call the waiters that its value satisfies.

        A call that is an RPC waits up to `timeout` for the context's lock. With `beside_rpc` it
        does not wait for another thread's `ctx.rpc`, whose kernel may be waiting for this event.
        """

        try:
            if self._needs_rpc:
                base = self._context._base
                limit = self._runtime.timeout if timeout is None else timeout
                result = base._fair_lock.run(
                    call, limit, lambda: beside_rpc and self._shared and base._in_rpc
                )
            else:
                result = call()
        except DocaError as error:
            self._raise_explained(error)
        if (first := self._waiters[:1]) and first[0][0] <= self._last_value:
            self._call_waiters(None)
        return result

    def _check_not_destroyed(self) -> None:
        """A closed event lives on while launches need it."""
        if not self._undo:
            raise self._closed_error()

    def _quiesce(self, problems: list[str]) -> bool:
        return not self._launches and super()._quiesce(problems)

    def _destroy(self) -> None:
        with self._counter_lock:
            self._driver.doca_sync_event_destroy(self._raw)


class RemoteSyncEvent(Handled):
    """A peer's sync event, for `doca_dpa_dev_rdma_signal_set` and `_add`."""

    _c_type = "doca_dpa_dev_sync_event_remote_net_t"

    def __init__(self, context: dp.Context, exported: bytes) -> None:
        super().__init__(context)
        exported = arguments.blob(exported, "the exported sync event")
        driver = self._driver
        with self._creating(context), context._device._lock:
            raw = driver.doca_sync_event_remote_net_create_from_export(context._dev, exported)
            self._raw = self._own(raw, "doca_sync_event_remote_net_destroy")
            self._handle = driver.doca_sync_event_remote_net_get_dpa_handle(raw, context._raw)
