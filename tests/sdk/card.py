"""What answers the C calls: one live fake for the whole process, and what the fake has no use for.

The methods follow the driver's conventions.
"""

import math
import os

from doca_py._fake.runtime import open_fake
from tests.sdk.calls import Status


def _open_live_fake():
    """A card runs by itself, whatever seed the environment holds."""
    seed = os.environ.pop("DOCA_PY_SEED", None)
    try:
        return open_fake(math.inf, checks="none")
    finally:
        if seed is not None:
            os.environ["DOCA_PY_SEED"] = seed


class Card:
    def __init__(self, abi):
        self.runtime = _open_live_fake()
        self._abi = abi
        self._flexio_version = None
        self._log_limit = abi.published["DOCA_LOG_LEVEL_INFO"]
        self._log_backends = []

    def __getattr__(self, name):
        return getattr(self.runtime.driver, name)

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

    def doca_dpa_create(self, dev):
        # libdoca_dpa 2.10 asks for its own release's FlexIO, and fails if it is refused.
        self.flexio_version_set(self._abi.flexio_version)
        return self.runtime.driver.doca_dpa_create(dev)

    def flexio_version_set(self, version):
        if version == self._abi.values["FLEXIO_VER_LATEST"]:
            version = self._abi.flexio_version
        if version > self._abi.flexio_version or self._flexio_version not in (None, version):
            raise Status("FLEXIO_STATUS_FAILED")
        self._flexio_version = version
