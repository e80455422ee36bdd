"""Kernel launches in a stream."""

from __future__ import annotations

from typing import TYPE_CHECKING

from doca_py._streams.queue import Failure, Operation, StreamQueue, outcome_of

if TYPE_CHECKING:
    from doca_py._core.future import DeviceFuture
    from doca_py._dpa.launch import Launch
    from doca_py._streams.keep_alive import KeepAlive


class KernelLaunch(Operation):
    kind = "kernel"

    def __init__(self, queue: StreamQueue, launch: Launch, kept: KeepAlive) -> None:
        super().__init__(queue, launch.name, threads=launch.threads)
        self._launcher = queue.context._launcher
        self._launch = launch
        self._kept = kept
        self._launched: DeviceFuture[None] | None = None
        self._making_event = False
        self._setup_failure: Failure | None = None

    def advance(self) -> bool:
        if self._launched is None:
            return self._start()
        # The launcher's poller may run after ours, and a wait may time out in between.
        self._launcher.poll()
        if self._launched._settled and (error := self._launched._exception) is not None:
            self.failure = Failure(error)
        return self._launched._settled

    def describe(self) -> str:
        return f"the launch of {self.name}"

    def end(self) -> None:
        if self._launched is None or self._launched._settled:
            self._kept.release()
        else:
            self._launched.add_done_callback(lambda _: self._kept.release())
        super().end()

    def _start(self) -> bool:
        if self._setup_failure is not None:
            self.failure = self._setup_failure
            return True
        self.queue.context._check_usable()
        self._launched = self._launcher.try_start(self._launch)
        if self._launched is None and not self._launcher.stocked and not self._making_event:
            self._making_event = True
            self.queue.context._runtime.spawn(self._make_event)
        return False

    def _make_event(self) -> None:
        _, self._setup_failure = outcome_of(self._launcher.stock)
        self._making_event = False
        self.queue.scheduler.wake()
