"""FlexIO's queue of kernels that run without blocking the host."""

from __future__ import annotations

from collections import deque
from typing import Any

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.future import DeviceFuture
from doca_py._core.owner import Child
from doca_py._core.resource import Stage
from doca_py._driver.interrupts import uninterrupted
from doca_py._errors import ClosedError, Error

MAX_WORKERS = 16384
MAX_BATCH_SIZE = 65536


class CommandQueue(Child):
    """Runs tasks on worker threads.

    FlexIO tells only when the whole queue has drained, so the futures of tasks that were queued
    together resolve together, and to None.
    """

    _stage = Stage.QUEUE

    def __init__(self, process: dp.Process, workers: int, batch_size: int, paused: bool) -> None:
        super().__init__(process)
        self._paused = bool(paused)
        self._futures: deque[DeviceFuture[None]] = deque()
        self._abandoned = False
        """Futures were failed while their tasks may still be running."""
        state = "FLEXIO_CMDQ_STATE_PENDING" if paused else "FLEXIO_CMDQ_STATE_RUNNING"
        attributes = {
            "workers": arguments.integer(workers, "workers", 1, MAX_WORKERS),
            "batch_size": arguments.integer(batch_size, "batch_size", 1, MAX_BATCH_SIZE),
            "state": self._driver.constant(state),
        }
        with self._creating(process):
            raw = self._driver.flexio_cmdq_create(process._raw, attributes)
            self._raw = self._own(raw, "flexio_cmdq_destroy")
            process._queues[self] = None
            self._undo.append(lambda: process._queues.pop(self))

    @property
    def paused(self) -> bool:
        """Whether tasks are being held until `start()`."""
        return self._paused

    def submit(self, name: str, arg: Any = 0) -> DeviceFuture[None]:
        """Queue a kernel with its one 64-bit argument, and return at once.

        An `__dpa_rpc__` kernel will do too, and its result is dropped.
        """
        self._check_usable()
        function, value = self._owner._entry_point(name, arg, "submit()", kind=None)
        future: DeviceFuture[None] = DeviceFuture(self._owner, f"the task {name}")
        with self._calling():
            self._owner._check_alive()
            self._driver.flexio_cmdq_task_add(self._raw, function, value)
            self._futures.append(future)
            self._runtime.watch(self._poll)
        return future

    def start(self) -> None:
        """Let a paused queue run. It cannot be paused again."""
        with self._calling():
            self._owner._check_alive()
            self._driver.flexio_cmdq_state_running(self._raw)
            self._paused = False

    def synchronize(self, *, timeout: float | None = None) -> None:
        """Wait until the queue has drained."""

        def drained() -> bool:
            self._check_open()
            return not self._poll()

        self._check_usable()
        self._owner._wait(drained, "the command queue to drain", timeout)

    def _summary(self) -> str:
        return f"{'paused' if self._paused else 'running'}, with {len(self._futures)} open tasks"

    def _poll(self) -> bool:
        """Settle the futures if the queue has drained or died, and tell whether any are left."""
        if self._futures:
            uninterrupted(self._settle_ended)
        return bool(self._futures)

    def _settle_ended(self) -> None:
        # Under the lock, no task can be added after the queue has been seen to be empty.
        ended, died = self._owner._fair_lock.for_poller(self._take_ended) or ([], False)
        for future in ended:
            future._settle(None, self._owner._fault() if died else None)

    def _take_ended(self) -> tuple[list[DeviceFuture[None]], bool]:
        """The futures to settle, and whether that is because the process died."""
        drained = bool(self._futures) and self._has_drained()
        return self._take_futures() if drained or self._owner._is_dead() else [], not drained

    def _has_drained(self) -> bool:
        try:
            return bool(self._driver.flexio_cmdq_is_empty(self._raw))
        except Error:
            return False  # a poller must not raise; the wait for the future has a time limit

    def _take_futures(self) -> list[DeviceFuture[None]]:
        taken = []
        while True:
            try:
                taken.append(self._futures.popleft())
            except IndexError:
                return taken

    def _is_idle(self) -> bool:
        if self._abandoned and not self._owner._is_dead():
            # Another thread that is closing the queue may have destroyed it by now.
            return bool(
                self._owner._fair_lock.if_free(lambda: not self._undo or self._has_drained())
            )
        return self._paused or not self._poll()

    def _abandon(self) -> None:
        self._poll()
        for future in self._take_futures():
            future._settle(None, ClosedError("the CommandQueue was closed before the task ended"))
            self._abandoned = not self._paused

    def _quiesce(self, problems: list[str]) -> bool:
        quiet = super()._quiesce(problems) and self._runtime.halt(self._raw, self._is_idle)
        self._abandon()
        if not quiet:
            problems.append("a task may still be running, so its CommandQueue is kept")
        return quiet
