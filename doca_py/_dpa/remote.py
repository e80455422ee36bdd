"""Memory and sync events that another process has exported."""

from __future__ import annotations

import doca_py as dp
from doca_py._core import arguments
from doca_py._core.handled import Handled
from doca_py._dpa.mmap import Access, Mmap
from doca_py._errors import ArgumentValueError


class RemoteMmap(Mmap):
    """Another process's memory. Its `address` is that process's, as device calls take it.

    Only RDMA reaches that of `Mmap.export`. That of `PciExport.export` is used like a local mmap.
    Its `access` is this side's, and says nothing of what the peer allows.
    """

    def __init__(self, context: dp.Context, exported: bytes) -> None:
        Handled.__init__(self, context)
        exported = arguments.blob(exported, "the exported mmap")
        self._access = Access.LOCAL_READ_ONLY
        driver = self._driver
        with self._creating(context), context._device._lock:
            raw = self._raw = driver.doca_mmap_create_from_export(None, exported, context._dev)
            self._own(raw, "doca_mmap_destroy")
            self._address, self._nbytes = driver.doca_mmap_get_memrange(raw)
            self._handle = driver.doca_mmap_dev_get_dpa_handle(raw, context._dev)

    def export(self) -> bytes:
        """Refused: only its owner can export an mmap."""
        raise ArgumentValueError("an imported mmap cannot be exported again")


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
