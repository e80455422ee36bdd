"""Counts what a driver has made and not yet destroyed, and makes its calls fail on request."""

import threading
from collections import Counter

import doca_py as dp

MADE_BY = {
    "doca_dev_close": ["doca_dev_open"],
    "doca_devinfo_destroy_list": ["doca_devinfo_create_list"],
    "doca_dpa_destroy": ["doca_dpa_create", "doca_dpa_device_extend"],
    "doca_dpa_mem_free": ["doca_dpa_mem_alloc"],
    "doca_mmap_destroy": ["doca_mmap_create", "doca_mmap_create_from_export"],
    "doca_sync_event_remote_net_destroy": ["doca_sync_event_remote_net_create_from_export"],
    "doca_comch_consumer_destroy": ["doca_comch_msgq_consumer_create"],
    "doca_comch_producer_destroy": ["doca_comch_msgq_producer_create"],
    "doca_task_free": [
        "doca_comch_consumer_task_post_recv_alloc_init",
        "doca_comch_producer_task_send_alloc_init",
    ],
    "doca_ctx_stop": ["doca_ctx_start"],
    "flexio_buf_dev_free": ["flexio_buf_dev_alloc"],
    "ibv_close_device": ["ibv_open_device"],
    "ibv_free_device_list": ["ibv_get_device_list"],
    "ibv_dealloc_pd": ["ibv_alloc_pd"],
    "ibv_dereg_mr": ["ibv_reg_mr"],
}
UNDONE_BY = {maker: undoer for undoer, makers in MADE_BY.items() for maker in makers}


class Ledger:
    def __init__(self, device, failing=None):
        """`failing` is a function and which of its calls fails, counting from 1."""
        self.calls = Counter()
        self._live = Counter({"doca_dev_close": 1})
        self._failing = failing
        self._lock = threading.Lock()
        driver = device.driver
        for name in dir(driver):
            if name.startswith(("doca_", "flexio_", "ibv_")):
                setattr(driver, name, self._counted(name, getattr(driver, name)))

    def leaks(self):
        return {undoer: count for undoer, count in self._live.items() if count}

    def _counted(self, name, method):
        undoer = UNDONE_BY.get(name)
        if undoer is None and name.endswith("_create"):
            undoer = name.removesuffix("_create") + "_destroy"

        def call(*args):
            with self._lock:
                self.calls[name] += 1
                if (name, self.calls[name]) == self._failing:
                    raise dp.DocaError(name, "DOCA_ERROR_DRIVER", 21, "planted")
            try:
                result = method(*args)
            except dp.DocaError as error:
                if (name, error.name) == ("doca_ctx_stop", "DOCA_ERROR_IN_PROGRESS"):
                    with self._lock:
                        self._live[name] -= 1
                raise
            with self._lock:
                if undoer:
                    self._live[undoer] += 1
                elif name in MADE_BY or name.endswith("_destroy"):
                    self._live[name] -= 1
            return result

        return call


def reopen(device, **options):
    """Another device like the fixture's, for tests that use up several."""
    return dp.open(device.backend, device=device.info.name, **options)
