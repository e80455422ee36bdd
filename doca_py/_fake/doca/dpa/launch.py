"""Kernel launches.

A context dispatches its launches in order, and one whose wait event is not met holds up the rest.
There is one exception. A launch that waits for the completion event of an unfinished launch with as
many threads is queued on those threads, and waits there.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import require_range
from doca_py._fake.cpu.memory.order import SyncPoint, join
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.doca.core.sync_event import SyncEvent
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.caller import Departure
from doca_py._fake.hw.function import Function
from doca_py._fake.hw.resource import Part
from doca_py._fake.report.location import script_line

_CHAIN_DEPTH = 8


class Launch(Part):
    wait: SyncEvent | None = None
    signal: SyncEvent | None = None
    threshold = count = 0
    adds = False
    origin = ""
    _chain = 0
    """How many launches are ahead of it on its threads."""

    def __init__(
        self, context: Context, function: Function, arguments: Sequence[int | bytes], threads: int
    ) -> None:
        self.process = context.process
        self.function = function
        self.arguments = arguments
        self.threads = self.left = threads
        self.point = SyncPoint()
        self._departed: list[Departure] = []
        self._queue: deque[Launch] = context.launches

    def __str__(self) -> str:
        return f"launch of '{self.function.name}' at {self.origin}"

    def submit(self) -> None:
        self.process.card.host.release(self.point)
        is_ready = self._is_ready()
        if self.wait is not None and not is_ready:
            # The latest is enough: a chain is built by launches that follow each other.
            ahead = next(reversed(self.wait.signallers), None)
            if isinstance(ahead, Launch) and ahead.threads == self.threads:
                self._chain = (ahead._chain + 1) % _CHAIN_DEPTH
        if self.signal is not None:
            self.signal.signallers[self] = None
        if is_ready and not self._queue:
            self._start()
            return
        self.origin = script_line()
        self.process.parts[self] = None
        self._queue.append(self)
        if len(self._queue) == 1:
            self._dispatch()

    def describe(self) -> list[str]:
        is_behind = self._queue and self._queue[0] is not self and self in self._queue
        state = f"queued behind the {self._queue[0]}" if is_behind else self._awaited()
        return [f"launch of '{self.function.name}': {state}"]

    def wait_failed(self) -> None:
        queue = self._queue
        if len(queue) > 1 and queue[0] is self:
            message = f"the {queue[1]} cannot start, since it is queued behind the {self}"
            details = [f"that one is {self._awaited()}"]
            site = self.function.entry()
            self.process.card.reporter.warn("launch-blocked", message, site, details)

    def halt(self) -> None:
        if self.wait is not None:
            self.wait.changes.discard(self._wait_changed)
        self._queue.clear()
        self.process.parts.pop(self, None)

    def _awaited(self) -> str:
        assert self.wait is not None
        event = self.wait
        return f"waiting for {event.with_origin()} to reach {self.threshold}; it is {event.value}"

    def _is_ready(self) -> bool:
        return self.wait is None or self.wait.value >= self.threshold

    def _dispatch(self) -> None:
        """Take launches off the context's queue, up to the first that holds it."""
        queue = self._queue
        while queue:
            launch = queue[0]
            if launch._is_ready():
                del self.process.parts[launch]
                launch._start()
            elif launch.wait is not None:
                launch.wait.changes.add(launch._wait_changed)
                if not launch._chain:
                    return
            queue.popleft()

    def _wait_changed(self) -> bool:
        if not self._is_ready():
            return False
        if self._chain:
            del self.process.parts[self]
            self._start()
        else:
            self._dispatch()
        return True

    def _start(self) -> None:
        after = self.point
        if self.wait is not None:
            join(after.clock, self.wait.point.clock)
        if self.threads > 1:
            self.point = SyncPoint()  # so that a rank's end is not ordered before another's start
        for rank in range(self.threads):
            run = Activation(self.process, "kernel", self.function, self.arguments, after)
            run.rank, run.group_size, run.on_end = rank, self.threads, self._ended
            run.departed_ranks = self._departed
            run.submit()

    def _ended(self, activation: Activation) -> None:
        if activation.outcome == "halted":
            return
        self.left -= 1
        if self.left:
            self._departed.append(activation.departure())
        signal = self.signal
        if signal is not None and not self.left:
            del signal.signallers[self]
        if self.left or signal is None or not signal.started:
            activation.actor.release(self.point)
            return
        activation.actor.acquire(self.point)
        signal.update(self.count + (signal.value if self.adds else 0), activation.actor)


def _launch_call(*, adds: bool) -> Callable[..., None]:
    """The two calls differ only in how they update the completion event."""

    def submit(
        self: HostCalls,
        dpa: Context,
        wait_event: Handle,
        wait_threshold: int,
        comp_event: Handle,
        comp_count: int,
        num_threads: int,
        func: Handle,
        *args: int | bytes,
    ) -> None:
        function, profile = dpa.kernel(func, "global", len(args)), dpa.card.profile
        require_range("the number of threads", num_threads, 1, profile.max_threads_per_kernel)
        require_range("the wait threshold", wait_threshold, 0, profile.max_wait_threshold)
        launch = Launch(dpa, function, args, num_threads)
        if wait_event is not None:
            launch.wait, launch.threshold = SyncEvent.running(wait_event), wait_threshold
        if comp_event is not None:
            launch.signal, launch.count = SyncEvent.running(comp_event), comp_count
        launch.adds = adds
        launch.submit()

    return submit


class LaunchCalls(HostCalls):
    doca_dpa_kernel_launch_update_set = _launch_call(adds=False)
    doca_dpa_kernel_launch_update_add = _launch_call(adds=True)
