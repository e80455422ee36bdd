"""Completion queues, and the queues of asynchronous operations that report to them."""

from __future__ import annotations

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.owner import Handled
from doca_py._core.resource import Stage
from doca_py._dpa.thread import Thread

MAX_QUEUE_SIZE = 2**22
"""The most entries that a queue or a table may be asked for. A device may allow fewer."""

_MAX_USER_DATA = 2**24 - 1


class Completion(Handled):
    """A queue of completion elements. It wakes its thread, or with none it is polled."""

    _c_type = "doca_dpa_dev_completion_t"
    _stage = Stage.COMPLETION

    def __init__(self, context: dp.Context, size: int, thread: Thread | None) -> None:
        super().__init__(context)
        size = arguments.integer(size, "the size of a completion queue", 1, MAX_QUEUE_SIZE)
        woken = [] if thread is None else [self._sibling(thread, Thread, "thread")]
        driver = self._driver
        with self._creating(context, *woken):
            raw = self._raw = driver.doca_dpa_completion_create(context._raw, size)
            self._own(raw, "doca_dpa_completion_destroy")
            if thread is not None:
                driver.doca_dpa_completion_set_thread(raw, thread._raw)
            driver.doca_dpa_completion_start(raw)
            self._handle = driver.doca_dpa_completion_get_dpa_handle(raw)


class AsyncOps(Handled):
    """A queue on which device code posts copies, and waits for sync events."""

    _c_type = "doca_dpa_dev_async_ops_t"
    _stage = Stage.QUEUE

    def __init__(
        self, context: dp.Context, size: int, completion: Completion, user_data: int
    ) -> None:
        super().__init__(context)
        size = arguments.integer(size, "the size of an async ops queue", 1, MAX_QUEUE_SIZE)
        user_data = arguments.integer(user_data, "user_data", 0, _MAX_USER_DATA)
        driver = self._driver
        with self._creating(context, self._sibling(completion, Completion, "completion")):
            raw = self._raw = driver.doca_dpa_async_ops_create(context._raw, size, user_data)
            self._own(raw, "doca_dpa_async_ops_destroy")
            driver.doca_dpa_async_ops_attach(raw, completion._raw)
            driver.doca_dpa_async_ops_start(raw)
            self._handle = driver.doca_dpa_async_ops_get_dpa_handle(raw)
