"""Kernel launches."""

from __future__ import annotations

from collections.abc import Sequence

from doca_py._driver.interface import Handle
from doca_py._fake.abi.objects import HostCalls, Part, require_range
from doca_py._fake.cpu.memory.order import SyncPoint, join
from doca_py._fake.doca.core.sync_event import SyncEvent
from doca_py._fake.doca.dpa.context import Context
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.app import Function
from doca_py._fake.hw.process import Process


class Launch(Part):
    __slots__ = (
        "adds",
        "arguments",
        "count",
        "function",
        "left",
        "point",
        "process",
        "signal",
        "threads",
        "threshold",
        "wait",
    )

    def __init__(
        self, process: Process, function: Function, arguments: Sequence[int | bytes], threads: int
    ) -> None:
        self.process = process
        self.function = function
        self.arguments = arguments
        self.threads = self.left = threads
        self.wait: SyncEvent | None = None
        self.signal: SyncEvent | None = None
        self.threshold = self.count = 0
        self.adds = False
        self.point = SyncPoint()

    def submit(self) -> None:
        self.process.engine.host_release(self.point)
        if self.wait is None:
            self._start()
        elif not self._try_start():
            self.wait.waiters[self._try_start] = None
            self.process.members[self] = None

    def describe(self) -> list[str]:
        assert self.wait is not None
        return [
            f"launch of '{self.function.name}': waiting for {self.wait.with_origin()} "
            f"to reach {self.threshold}; it is {self.wait.value}"
        ]

    def halt(self) -> None:
        if self.wait is not None:
            self.wait.waiters.pop(self._try_start, None)
        self.process.members.pop(self, None)

    def _try_start(self) -> bool:
        assert self.wait is not None
        if self.wait.value < self.threshold:
            return False
        self.process.members.pop(self, None)
        join(self.point.clock, self.wait.point.clock)
        self._start()
        return True

    def _start(self) -> None:
        after = self.point
        if self.threads > 1:
            self.point = SyncPoint()  # or a late rank would seem to come after an early one
        for rank in range(self.threads):
            run = Activation(self.process, "kernel", self.function, self.arguments, after=after)
            run.rank, run.group_size, run.on_end = rank, self.threads, self._ended
            run.submit()

    def _ended(self, activation: Activation) -> None:
        if activation.outcome == "halted":
            return
        self.left -= 1
        signal = self.signal
        if self.left or signal is None or not signal.started:
            activation.actor.release(self.point)
            return
        activation.actor.acquire(self.point)
        signal.update(self.count + (signal.value if self.adds else 0), activation.actor)


def _launch(
    dpa: Handle,
    wait: tuple[Handle, int],
    signal: tuple[Handle, int],
    threads: int,
    func: Handle,
    arguments: Sequence[int | bytes],
    *,
    adds: bool,
) -> None:
    process = Context.of(dpa).working()
    profile = process.engine.profile
    require_range("the number of threads", threads, 1, profile.max_threads_per_kernel)
    function = process.app.kernel(func, "global", len(arguments))
    launch = Launch(process, function, arguments, threads)
    if wait[0] is not None:
        require_range("the wait threshold", wait[1], 0, profile.max_wait_threshold)
        launch.wait, launch.threshold = SyncEvent.running(wait[0]), wait[1]
    if signal[0] is not None:
        launch.signal, launch.count, launch.adds = SyncEvent.running(signal[0]), signal[1], adds
    launch.submit()


class LaunchCalls(HostCalls):
    def doca_dpa_kernel_launch_update_set(
        self,
        dpa: Handle,
        wait_event: Handle,
        wait_threshold: int,
        comp_event: Handle,
        comp_count: int,
        num_threads: int,
        func: Handle,
        *args: int | bytes,
    ) -> None:
        wait, signal = (wait_event, wait_threshold), (comp_event, comp_count)
        _launch(dpa, wait, signal, num_threads, func, args, adds=False)

    def doca_dpa_kernel_launch_update_add(
        self,
        dpa: Handle,
        wait_event: Handle,
        wait_threshold: int,
        comp_event: Handle,
        comp_count: int,
        num_threads: int,
        func: Handle,
        *args: int | bytes,
    ) -> None:
        wait, signal = (wait_event, wait_threshold), (comp_event, comp_count)
        _launch(dpa, wait, signal, num_threads, func, args, adds=True)
