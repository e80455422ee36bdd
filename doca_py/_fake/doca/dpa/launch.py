"""Kernel launches."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import cast

from doca_py._driver.interface import Handle
from doca_py._fake.abi.objects import HostCalls, Part, require_range, script_line
from doca_py._fake.cpu.memory.order import SyncPoint, join
from doca_py._fake.doca.core.sync_event import SyncEvent
from doca_py._fake.doca.dpa.context import Context
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.app import Function


class Launch(Part):
    __slots__ = (
        "adds",
        "arguments",
        "context",
        "count",
        "function",
        "left",
        "origin",
        "point",
        "process",
        "signal",
        "threads",
        "threshold",
        "wait",
    )

    def __init__(
        self, context: Context, function: Function, arguments: Sequence[int | bytes], threads: int
    ) -> None:
        self.context = context
        self.process = context.process
        self.origin = ""
        self.function = function
        self.arguments = arguments
        self.threads = self.left = threads
        self.wait: SyncEvent | None = None
        self.signal: SyncEvent | None = None
        self.threshold = self.count = 0
        self.adds = False
        self.point = SyncPoint()

    def __str__(self) -> str:
        return f"launch of '{self.function.name}' at {self.origin}"

    def submit(self) -> None:
        self.process.engine.host_release(self.point)
        queue = self.context.launches
        if not queue and self._is_ready():
            self._start()
            return
        self.origin = script_line()
        queue.append(self)
        self.process.members[self] = None
        if len(queue) == 1:
            assert self.wait is not None
            self.wait.waiters[self._dispatch] = None

    def describe(self) -> list[str]:
        held = self.context.launches[0]
        state = self._awaited() if held is self else f"queued behind the {held}"
        return [f"launch of '{self.function.name}': {state}"]

    def wait_failed(self) -> None:
        queue = self.context.launches
        if queue[0] is self and len(queue) > 1:
            message = f"the {queue[1]} cannot start, since it is queued behind the {self}"
            details = [f"that one is {self._awaited()}"]
            site = self.function.entry()
            self.process.engine.reporter.warn("launch-blocked", message, site, details)

    def halt(self) -> None:
        if self.wait is not None:
            self.wait.waiters.pop(self._dispatch, None)
        self.context.launches.clear()
        self.process.members.pop(self, None)

    def _awaited(self) -> str:
        assert self.wait is not None
        event = self.wait
        return f"waiting for {event.with_origin()} to reach {self.threshold}; it is {event.value}"

    def _is_ready(self) -> bool:
        return self.wait is None or self.wait.value >= self.threshold

    def _dispatch(self) -> bool:
        """Start this launch, if it may, and those behind it up to the next that must wait."""
        if not self._is_ready():
            return False
        queue = cast("deque[Launch]", self.context.launches)
        while queue and queue[0]._is_ready():
            launch = queue.popleft()
            del self.process.members[launch]
            launch._start()
        if queue and queue[0].wait is not None:
            queue[0].wait.waiters[queue[0]._dispatch] = None
        return True

    def _start(self) -> None:
        after = self.point
        if self.wait is not None:
            join(after.clock, self.wait.point.clock)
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
    context = Context.of(dpa)
    profile = context.working().engine.profile
    require_range("the number of threads", threads, 1, profile.max_threads_per_kernel)
    function = context.kernel(func, "global", len(arguments))
    launch = Launch(context, function, arguments, threads)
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
