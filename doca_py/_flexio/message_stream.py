"""The path from `flexio_dev_msg` to Python's logging."""

from __future__ import annotations

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.owner import Identified

_BUFFER_BYTES = 1 << 16
_LEVELS = "DEBUG", "INFO", "WARN", "ERROR", "NO_PRINT"


class MessageStream(Identified):
    """Forwards what kernels print to the logger "doca_py.device". Its handle is its `id`."""

    def __init__(self, process: dp.Process, level: int) -> None:
        super().__init__(process)
        driver = self._driver
        attributes = {
            "data_bsize": _BUFFER_BYTES,
            "sync_mode": driver.constant("FLEXIO_MSG_DEV_SYNC_MODE_SYNC"),
            "stream_name": "doca_py",
            "level": self._device_level(level),
        }
        with self._creating(process):
            sink = self._runtime.open_log("flexio")
            self._undo.append(sink.close)
            raw = driver.flexio_msg_stream_create(process._raw, attributes, sink.file, None)
            self._raw = self._own(raw, "flexio_msg_stream_destroy")
            self._handle = driver.flexio_msg_stream_get_id(raw)

    @property
    def id(self) -> int:
        """The stream id that `flexio_dev_msg` takes."""
        return self.handle

    def set_level(self, level: int) -> None:
        """Have the device drop messages below this `logging` level."""
        device_level = self._device_level(level)
        with self._calling():
            self._driver.flexio_msg_stream_level_set(self._raw, device_level)

    def _device_level(self, level: int) -> int:
        name = arguments.log_level(level, "level", _LEVELS)
        return self._driver.constant(f"FLEXIO_MSG_DEV_{name}")

    def _summary(self) -> str:
        return str(self._handle)
