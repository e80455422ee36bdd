"""What the streams of one context share."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from doca_py._core.fair_lock import FairLock
from doca_py._core.owner import Child
from doca_py._core.resource import Stage
from doca_py._driver.interrupts import uninterrupted
from doca_py._streams.copy_thread import CopyThread
from doca_py._streams.keep_alive import RegistrationCache
from doca_py._streams.self_test import SELF_TEST_TIMEOUT, try_copy_thread

if TYPE_CHECKING:
    from doca_py._dpa.context import Context
    from doca_py._streams.queue import StreamQueue


class StreamScheduler(Child):
    """Advances all the streams of a context, and remembers the results of the self-tests.

    It belongs to a base context, since an extended context's threads cannot read host memory.
    """

    _stage = Stage.STREAM

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.context = context
        self.cache = RegistrationCache(context)
        self.queue_lock = threading.RLock()
        """Guards the queues and the events. Nothing waits while it holds this."""
        self.busy: dict[StreamQueue, None] = {}
        """The queues that hold operations."""
        self.runnable: dict[StreamQueue, None] = {}
        """Those of them that are polled. One that waits for an event is left out meanwhile."""
        self.stream_count = 0
        self._polling = False
        self._testing = FairLock(threading.RLock(), self._runtime, "a self-test")
        self._methods = {"blocking": "blocking"}
        self._tested: dict[str, CopyThread] = {}
        self._depend_on(context)

    def working_method(self, method: str, notices: list[str]) -> str:
        """`method` if it passes its self-test, or else the first fallback that does."""
        # The test has a lock of its own, since a worker may need the context's for an RPC.
        while method not in self._methods:
            if self._testing.if_free(lambda: self._choose(method, notices)) is None:
                self.context._wait(self._testing.is_free, "a self-test", 7 * SELF_TEST_TIMEOUT)
        return self._methods[method]

    def new_copy_thread(self, method: str) -> CopyThread:
        tested = self._tested.pop(method, None)
        return tested or CopyThread(self.context, doorbell=method == "doorbell")

    def retire(self, thread: CopyThread, problems: list[str]) -> None:
        thread.stop(problems)
        self.cache.deferred.append(thread.release)
        self.cache.run_deferred()

    def resume(self, queues: list[StreamQueue]) -> None:
        """Poll these queues again. The caller holds `queue_lock`."""
        self.runnable.update((queue, None) for queue in queues if queue in self.busy)

    def wake(self) -> None:
        """Start the operations that can start now, and have the runtime poll for the rest."""
        if self._poll():
            self._runtime.watch(self.poll)

    def poll(self) -> bool:
        """Advance every stream as far as it goes, and tell whether any has work left."""
        # If Ctrl-C came between a launch and its bookkeeping, the kernel would be launched twice.
        return uninterrupted(self._poll)

    def _poll(self) -> bool:
        with self.queue_lock:
            if self._polling:
                return True
            try:
                self._polling = True
                # Repeat, since a record can make another stream runnable.
                while sum(queue.advance() for queue in list(self.runnable)):
                    pass
                if self.busy and self.context._is_dead():
                    for queue in list(self.busy):
                        queue.advance(fault=self.context._fault())
            finally:
                self._polling = False
            return bool(self.busy)

    def _choose(self, method: str, notices: list[str]) -> str:
        if method not in self._methods:
            self._methods[method] = self._test(method, notices)
        return self._methods[method]

    def _test(self, method: str, notices: list[str]) -> str:
        result = try_copy_thread(self.context, doorbell=method == "doorbell")
        if result.thread is not None:
            self._tested[method] = result.thread
            return method
        if method == "doorbell" and result.never_woke:
            notices.append(
                "doca_dpa_dev_sync_event_post_wait_ne did not wake the copy thread in the "
                f"self-test ({result.problem}), so waking an idle copy thread costs an RPC"
            )
            return self._choose("rpc", notices)
        notices.append(
            f"an asynchronous copy failed its self-test ({result.problem}), so this context's "
            "streams fall back to blocking copies on a worker thread"
        )
        return "blocking"

    def _drain(self, problems: list[str]) -> None:
        for stream in list(self._dependents)[::-1]:
            stream._close(problems)
        while self._tested:
            self._tested.popitem()[1].stop(problems)
