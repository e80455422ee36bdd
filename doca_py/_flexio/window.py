"""Host memory that FlexIO kernels can reach."""

from __future__ import annotations

from typing import Any

import doca_py as dp
from doca_py._core.host_memory import registrable
from doca_py._core.owner import Identified
from doca_py._core.resource import Memory, Stage
from doca_py._values import address_of


class Window(Memory, Identified):
    """A registered host buffer and a FlexIO window. The buffer stays alive while this is open.

    Close it only once no kernel uses it. Its handle is its `id`, and its `address` is what
    `flexio_dev_window_ptr_acquire` takes.
    """

    _stage = Stage.MAPPING

    def __init__(self, process: dp.Process, buffer: Any) -> None:
        super().__init__(process)
        memory, self._nbytes = registrable(buffer)
        self._address = address_of(memory)
        driver = self._driver
        access = 0 if memory.readonly else driver.constant("IBV_ACCESS_LOCAL_WRITE")
        with self._creating(process):
            domain = process._protection_domain()
            region = driver.ibv_reg_mr(domain, memory, memory.nbytes, access)
            self._lkey: int = self._own(region, "ibv_dereg_mr").lkey
            raw = driver.flexio_window_create(process._raw, domain)
            self._raw = self._own(raw, "flexio_window_destroy")
            self._handle = driver.flexio_window_get_id(raw)

    @property
    def id(self) -> int:
        """The window id that `flexio_dev_window_config` takes."""
        return self.handle

    @property
    def lkey(self) -> int:
        """The buffer's key, for `flexio_dev_window_config` or `flexio_dev_window_mkey_config`."""
        self._check_open()
        return self._lkey
