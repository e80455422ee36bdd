"""The device clock and the queue of events that everything in one fake runs from."""

from __future__ import annotations

import itertools
import math
import os
import random
import threading
import time
from collections.abc import Callable
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from doca_py._fake.checks.hooks import Hooks
from doca_py._fake.cpu.memory.order import Ordering, SyncPoint
from doca_py._fake.hw.eu import ExecutionUnits
from doca_py._fake.hw.handles import Handles
from doca_py._fake.sim.pending_output import Outbox
from doca_py._fake.sim.policy import Temper

if TYPE_CHECKING:
    from doca_py._fake.abi.objects import HostObject
    from doca_py._fake.cpu.coverage import Coverage
    from doca_py._fake.hw.activation import Activation
    from doca_py._fake.hw.process import Process
    from doca_py._fake.hw.queues.work import Work
    from doca_py._fake.options import Options
    from doca_py._fake.report.reporter import Reporter
    from doca_py._finding import Finding
    from doca_py._runtime.interface import Tracer

LOCK = threading.RLock()
"""Guards every fake in this process.

Under the GIL one lock costs no parallelism, and linked devices can then reach into each other
freely. Host calls, device calls, events and hooks all run with it held; user code never does.
"""

# Otherwise a child forked in mid-event could never open a fake of its own.
os.register_at_fork(
    before=LOCK.acquire,
    after_in_parent=LOCK.release,
    after_in_child=getattr(LOCK, "_at_fork_reinit", LOCK.release),
)

Action = Callable[[], object]
Event = list[Any]
"""[device time, order of arrival, action or None once cancelled, wall time if it is a sleep]"""

_OVERDUE = 0.1
"""How far a busy live device may fall behind the wall clock before its sleepers wake anyway."""


def cancel(event: Event | None) -> None:
    if event is not None:
        event[2] = None


class Engine:
    """One device. Its time is in seconds, and moves from event to event."""

    def __init__(self, options: Options, reporter: Reporter) -> None:
        self.options = options
        self.profile = options.profile
        self.release = options.release
        self.flexio_version: int | None = None
        self.reporter = reporter
        self.live = options.seed is None
        self.instruction_time = self.profile.cycles_per_instruction / self.profile.clock_hz
        self.first_alarm = min(self.profile.max_run_time, options.kill_time)
        self.random = random.Random(options.seed or 0)
        self.temper = Temper(self.random)
        self.hooks = Hooks()
        self.handles = Handles(repeatable=not self.live)
        self.outbox = Outbox()
        self.units = ExecutionUnits(self.profile.eus)
        self.ordering = Ordering(any(map(reporter.enabled, ("data-race", "heap-no-writeback"))))
        self.visible = SyncPoint()
        """Takes a release from whoever writes to host memory, where the host may see it."""
        self.host_memory: dict[HostObject, tuple[int, int]] = {}
        """The address and size of each registration, to tell a host pointer from a wild one."""
        self.heap_exhausted = False
        self.coverage: Coverage | None = None
        self.running: Activation | None = None
        self.processes: list[Process] = []
        self.deaths: WeakKeyDictionary[HostObject, tuple[Finding, str]] = WeakKeyDictionary()
        """For each dead context or process, the cause and the state that it died in."""
        self.linked = [self]
        self.tracer: Tracer | None = None
        self.tamper: Callable[[Work], None] | None = None
        """Set while faults are to be injected into copies."""
        self.serve_host: Callable[[], None] | None = None
        """Runs the host work that follows this device."""
        self.on_work: Callable[[], None] | None = None
        """Set while nobody looks at the queue unless told to."""
        self.now = 0.0
        self.epoch = 0.0
        """Where the clock stood when the linked devices last agreed on the time."""
        self.patrol_at = math.inf
        """No activation that is at rest can outlast its run time before this."""
        self.activity = 0
        self.effort = 0
        self.shown = False
        self.parked: dict[Action, None] = {}
        """For each kernel that polls unchanged memory, what makes it look again."""
        self._work: list[Event] = []
        self._sleeps: list[Event] = []
        self._order = itertools.count()
        self._idle_since: float | None = None

    def at(self, moment: float, action: Action) -> Event:
        """Run `action` at that device time, as soon as the simulator gets there."""
        event = [moment, next(self._order), action]
        heappush(self._work, event)
        if self.on_work is not None:
            self.on_work()
        return event

    def after(self, delay: float, action: Action) -> Event:
        return self.at(self.clock() + delay, action)

    def sleep(self, moment: float, wall: float, action: Action) -> Event:
        """As `at`, except that a live device does not skip ahead to it before the `wall` time."""
        event = [moment, next(self._order), action, wall]
        heappush(self._sleeps, event)
        if self.on_work is not None:
            self.on_work()
        return event

    def jitter(self, delay: float) -> float:
        """A latency, stretched as the seed pleases."""
        return delay if self.live else self.temper.jitter(delay)

    def transfer_time(self, size: int) -> float:
        """How long a copy takes. The seed picks its latency."""
        stretch = 1 if self.live else 1 + 4 * self.random.random() ** 2
        return self.profile.copy_latency * stretch + size / self.profile.copy_bandwidth

    def host_release(self, point: SyncPoint) -> None:
        """Order all that the host has done, or may have seen, before those who acquire `point`."""
        if self.ordering.enabled:
            self.ordering.host.acquire(self.visible)
            self.ordering.host.release(point)

    def clock(self) -> float:
        """The device time, with the wall time spent idle since the last event added to it."""
        if self.running is not None:
            return self.running.clock()
        if self._idle_since is not None and not self._work:
            wall = time.monotonic()
            moment = self.now + wall - self._idle_since
            self.now = max(self.now, min(moment, _first(self._sleeps))) if self._sleeps else moment
            self._idle_since = wall
        return self.now

    def advance(self, moment: float) -> None:
        """Let idle time pass, up to the next event at most."""
        self.now = max(self.now, min(moment, self.next_time()))

    def stir(self) -> None:
        """Note that something changed which a polling kernel could be waiting for."""
        self.activity += 1
        if self.parked:
            self.look_again()

    def show(self) -> None:
        """Note that something changed which the host could be waiting for."""
        self.shown = True
        self.stir()

    def look_again(self) -> None:
        """Have the parked kernels poll once more: the host may have written to its memory."""
        parked, self.parked = self.parked, {}
        for look in parked:
            look()

    def link(self, other: Engine) -> None:
        """From now on, whoever waits for one of the two devices runs both."""
        if other not in self.linked:
            group = self.linked + other.linked
            for engine in group:
                engine.linked = group
                engine.epoch = engine.now

    def unlink(self) -> None:
        group = [engine for engine in self.linked if engine is not self]
        for engine in group:
            engine.linked = group
        self.linked = [self]

    def next_time(self) -> float:
        """When the next event is due, or infinity."""
        return min(_first(self._work), _first(self._sleeps))

    def has_work(self) -> bool:
        """Whether there is anything to do but sleep."""
        return bool(self._work) and _first(self._work) < math.inf

    def backlog(self) -> int:
        return len(self._work) + len(self._sleeps)

    def next_wall(self) -> float:
        """The wall time at which the next sleeper of a live device wakes, or infinity."""
        return self._sleeps[0][3] if _first(self._sleeps) < math.inf else math.inf

    def step(self, limit: float = math.inf) -> bool:
        """Run the next event, if one is ready no later than the device time `limit`."""
        queue = self._work
        moment = queue[0][0] if queue and queue[0][2] is not None else _first(queue)
        if self._sleeps and _first(self._sleeps) < moment:
            queue = self._sleeps
            if moment == math.inf and self.live and queue[0][3] > time.monotonic():
                return False
            moment = queue[0][0]
        if moment > limit or not queue:
            return False
        action = heappop(queue)[2]
        self._idle_since = None
        if moment > self.now:
            self.now = moment
        action()
        return True

    def end_burst(self) -> None:
        """Look after what has no event of its own."""
        if self.now >= self.patrol_at:
            self.patrol_at = math.inf
            for activation in list(self.units.holders.values()):
                activation.patrol()
        if not self.live:
            return
        if not self.has_work():
            self._idle_since = self._idle_since or time.monotonic()
        elif self._sleeps:
            self._wake_overdue()

    def _wake_overdue(self) -> None:
        """Wake sleepers that a slowly simulated neighbour keeps from their time."""
        late = time.monotonic() - _OVERDUE
        for event in self._sleeps:
            if event[2] is not None and event[3] < late:
                self.at(self.now, event[2])
                cancel(event)

    def clear(self) -> None:
        self._work.clear()
        self._sleeps.clear()
        self.parked.clear()
        self.on_work = self.tamper = self.serve_host = None
        self.unlink()


def _first(queue: list[Event]) -> float:
    while queue:
        if queue[0][2] is not None:
            moment: float = queue[0][0]
            return moment
        heappop(queue)
    return math.inf
