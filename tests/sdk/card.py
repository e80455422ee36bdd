"""What answers the C calls: one live fake for the whole process, and what the fake has no use for.

The methods follow the driver's conventions.
"""

import contextlib
import math
import os
import threading
from collections import Counter

from doca_py._fake.capi.bridge.caller import Status
from doca_py._fake.runtime import open_fake
from tests.sdk import wire
from tests.sdk.misuse import report_hazard

# The fake's findings that fail the run. A card would go on, with a lost signal or unfilled data.
_HAZARDS = ("event-add-unsupported", "read-behind-launch")


def _open_live_fake(release):
    """A card runs by itself, whatever seed the environment holds."""
    seed = os.environ.pop("DOCA_PY_SEED", None)
    try:
        return open_fake(math.inf, checks=_HAZARDS, release=release)
    finally:
        if seed is not None:
            os.environ["DOCA_PY_SEED"] = seed


class Card:
    def __init__(self, abi):
        self.runtime = _open_live_fake(abi.release.doca)
        wire.attach(self.runtime)
        self._abi = abi
        self._flexio_version = None
        self._log_limit = abi.published["DOCA_LOG_LEVEL_INFO"]
        self._log_backends = []
        self._lock = threading.Lock()
        self._reported = {}
        """How often each finding had occurred when it was last looked at, by its position."""
        self._subscribers = {}
        """The context of each event that the DPA subscribes to."""
        self._rpcs = Counter()
        """How many RPCs each context has in progress."""

    def __getattr__(self, name):
        return getattr(self.runtime.driver, name)

    def report_findings(self):
        findings = self.runtime.findings()
        with self._lock:
            for index, finding in enumerate(findings):
                if finding.code in _HAZARDS and finding.count > self._reported.get(index, 0):
                    self._reported[index] = finding.count
                    report_hazard(finding.code, finding.message)

    def doca_error_get_name(self, error):
        errors = (each for each in self._abi.constants if each.enum == "doca_error")
        return next((each.name for each in errors if each.value == error), "Unrecognized error")

    def doca_error_get_descr(self, error):
        return self.doca_error_get_name(error).removeprefix("DOCA_ERROR_").capitalize()

    def doca_log_backend_create_with_fd_sdk(self, fd):
        self._log_backends.append({"fd": fd, "level": self._log_limit})
        return self._log_backends[-1]

    def doca_log_backend_set_sdk_level(self, backend, level):
        backend["level"] = level

    def doca_log_level_get_global_sdk_limit(self):
        return self._abi.from_published("doca_log_level", self._log_limit)

    def doca_log_level_set_global_sdk_limit(self, level):
        self._log_limit = level

    def log_error(self, text):
        for backend in self._log_backends:
            if backend["level"] >= self._abi.published["DOCA_LOG_LEVEL_ERROR"]:
                os.write(backend["fd"], f"[DOCA][ERR] {text}\n".encode())

    def doca_devinfo_get_ibdev_name(self, devinfo):
        return self.runtime.driver.doca_devinfo_get_ibdev_name(devinfo).replace("fake", "mlx5")

    def ibv_get_device_name(self, device):
        return self.runtime.driver.ibv_get_device_name(device).replace("fake", "mlx5")

    def doca_dpa_start(self, dpa):
        # DOCA 2.10 asks for FlexIO 25.1, and NVIDIA's later samples for 25.4.
        self.flexio_version_set(min(self._abi.flexio_version, 25 << 24 | 4 << 16))
        self.runtime.driver.doca_dpa_start(dpa)

    def flexio_version_set(self, version):
        if version == self._abi.values["FLEXIO_VER_LATEST"]:
            version = self._abi.flexio_version
        if version > self._abi.flexio_version or self._flexio_version not in (None, version):
            raise Status("FLEXIO_STATUS_FAILED")
        self._flexio_version = version

    # Each host call on an event that the DPA subscribes to is an RPC of that context.

    def doca_sync_event_add_subscriber_location_dpa(self, event, dpa):
        self.runtime.driver.doca_sync_event_add_subscriber_location_dpa(event, dpa)
        self._subscribers[event] = dpa

    def doca_sync_event_destroy(self, event):
        self.runtime.driver.doca_sync_event_destroy(event)
        self._subscribers.pop(event, None)

    def doca_sync_event_get(self, event):
        with self._in_rpc(self._subscribers.get(event), "doca_sync_event_get"):
            return self.runtime.driver.doca_sync_event_get(event)

    def doca_sync_event_update_add(self, event, value):
        with self._in_rpc(self._subscribers.get(event), "doca_sync_event_update_add"):
            return self.runtime.driver.doca_sync_event_update_add(event, value)

    def doca_sync_event_update_set(self, event, value):
        with self._in_rpc(self._subscribers.get(event), "doca_sync_event_update_set"):
            return self.runtime.driver.doca_sync_event_update_set(event, value)

    def doca_dpa_rpc(self, dpa, func, *args):
        with self._in_rpc(dpa, "doca_dpa_rpc"):
            return self.runtime.driver.doca_dpa_rpc(dpa, func, *args)

    @contextlib.contextmanager
    def _in_rpc(self, dpa, function):
        with self._lock:
            if dpa is not None and self._rpcs[dpa]:
                report_hazard("concurrent-rpcs", f"{function} was called during another RPC")
            self._rpcs[dpa] += 1
        try:
            yield
        finally:
            with self._lock:
                self._rpcs -= Counter([dpa])
