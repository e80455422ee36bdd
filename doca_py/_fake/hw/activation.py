"""One run of one kernel function, from its wait for an execution unit to its end."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Literal

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.memory.order import SyncPoint
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.cpu.platform import (
    BLOCKED,
    CYCLE,
    ENDED,
    FENCE_W,
    POLLING,
    PREEMPTED,
    RETURNED,
    TRAPPED,
    YIELDED,
    Counter,
    Loan,
    Platform,
    Stop,
)
from doca_py._fake.hw.caller import Caller, Outcome
from doca_py._fake.hw.parking import Parking, describe_poll
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.traps import explain_trap
from doca_py._fake.hw.watchdog import RunTimer
from doca_py._fake.hw.window.keys import ADDRESS_MASK, in_window
from doca_py._fake.report.rule import Fault
from doca_py._fake.sim.scheduler import Event, Scheduler, cancel
from doca_py._runtime import wall_clock

if TYPE_CHECKING:
    from doca_py._fake.hw.window.window import Window

State = Literal["starting", "queued", "running", "polling", "blocked", "suspended", "ended"]

_SLICE = 20_000  # instructions: about a millisecond of simulation
_LONGEST_RUN = 200 * _SLICE  # of compiled code, which takes about as long
_MARGIN = 1e-8  # seconds: more than any rounding of times
_LOADS_AHEAD = 4


@dataclass(slots=True, eq=False, repr=False)
class Activation(Caller, Platform):
    """Make one, set its rank, affinity, `on_end` and the like, and `submit` it."""

    _arguments: Sequence[int | bytes]
    _after: SyncPoint
    """The point that it comes after."""
    affinity: int | None = None
    on_end: Callable[[Activation], None] | None = None
    """Called however it ends, while its hart is still there."""
    state: State = "starting"
    result: int = 0
    window: Window | None = None
    waits_for: object = None

    _time: float = 0.0
    _began: float = 0.0
    _counter_time: float = 0.0
    """The time that its counters show, less that of the instructions that it has retired."""
    _retired: int = 0
    _yields: bool = False
    _leaving: Outcome = "returned"
    _event: Event | None = None
    _parking: Parking | None = None
    _timer: RunTimer = field(init=False)
    _scheduler: Scheduler = field(init=False)

    def __post_init__(self) -> None:
        self.card = self.process.card
        self._scheduler = self.card.scheduler

    def submit(self) -> None:
        self.process.runs[self] = None
        latency = self.card.policy.jitter(self.card.profile.activation_latency)
        self._event = self._scheduler.after(latency, self._arrive)

    def clock(self) -> float:
        retired = self.hart.retired - self._retired if self.has_hart else 0
        return self._time + retired * self.card.instruction_time

    def is_stuck(self) -> bool:
        """Whether it holds its unit only to wait for someone else."""
        poll = self.hart.poll if self.has_hart else None
        return self.state == "blocked" or (poll is not None and poll.remaining is None)

    def doing(self) -> str:
        if self.state == "queued":
            return f"waiting for {'a free EU' if self.affinity is None else f'EU {self.affinity}'}"
        if not self.has_hart:
            return "about to start"
        if self.state == "polling" and (poll := self.hart.poll) is not None:
            return f"polling at {self.site(poll.pc)} on {describe_poll(poll, self.process)}"
        if self.waits_for is not None:
            return f"{self.state} at {self.site()}, waiting for {self.waits_for}"
        return f"running at {self.site()}"

    def group(self) -> object:
        return self.owner or self.function, self.doing()

    def summary(self, others: int) -> list[str]:
        if self.kind in ("thread", "handler"):
            return []  # its thread describes it
        more = f" and {others} more like it" if others else ""
        return [f"{self}{more}: {self.doing()}", *self.describe()]

    def describe(self) -> list[str]:
        return [f"  {line}" for line in self.window.describe()] if self.window else []

    def wait_failed(self) -> None:
        if self.window is not None:
            self.window.wait_failed()

    # For library calls. Those that give a Stop must return it.

    def open_window(self) -> Window:
        if self.window is None:
            from doca_py._fake.hw.window.window import Window  # slow, and many programs use none

            self.window = Window(self)
        return self.window

    def leave(self, outcome: Outcome) -> Stop:
        """End the activation."""
        self._leaving = outcome
        return ENDED

    def block(self, what: object, yield_after: float | None = None) -> Stop:
        """Wait until `wake`, which makes the call again. It keeps its unit until it yields."""
        self.waits_for = what
        if yield_after is not None and self.clock() + yield_after < self._timer.deadline:
            end, wall = self.clock() + yield_after, wall_clock.now() + yield_after
            self._event = self._scheduler.sleep(end, wall, self._step_aside)
        return BLOCKED

    def suspend(self, what: object) -> Stop:
        """Give up the unit until `wake`, and then go on after the call."""
        self.waits_for = what
        return YIELDED

    def give_way(self) -> Stop | None:
        """Let others have the unit, if any wait for it. The run-time limit starts afresh."""
        assert self.unit is not None
        if self.card.units.contended(self.unit):
            return YIELDED
        self._yields = True
        self._timer = RunTimer(self.card.watchdog, self, self.clock())
        self.no_effect(until=self.card.units.contention)
        return None

    # What the hart asks of its platform.

    def call(self, name: str) -> int | Stop | None:
        return self.card.library(name)(self)

    def read_outside(self, address: int, size: int) -> bytes | None:
        return self.open_window().read(address, size) if in_window(address) else None

    def write_outside(self, address: int, data: bytes) -> bool:
        if is_window := in_window(address):
            self.open_window().write(address, data)
        return is_window

    def region_outside(self, address: int) -> Region | None:
        window = self.window
        return window.region(address) if window is not None and in_window(address) else None

    def lend(self, address: int) -> Loan | None:
        window = self.window
        return window.lend(address) if window is not None and in_window(address) else None

    def allows_misaligned(self, address: int, size: int) -> bool:
        """Published packet kernels make such accesses to frames, within one 64-byte line."""
        holds_frames = self.process.holds_frames
        if holds_frames is None or address % 64 + size > 64:
            return False
        if not holds_frames(address & ADDRESS_MASK if in_window(address) else address, size):
            return False
        self.warn("frame-misaligned", f"misaligned {size}-byte access at {address:#x}")
        return True

    def begin_write_back(self, pc: int) -> bool:
        self.hart.pc = pc
        return self.window is not None and self.window.begin_write_back()

    def fence(self, predecessors: int, successors: int) -> None:
        self.write_backs += bool(predecessors & FENCE_W)
        if self.window is not None:
            self.window.fence(predecessors, successors)

    def counter(self, csr: int) -> Counter:
        profile = self.card.profile
        hertz = profile.clock_hz if csr == CYCLE else profile.timer_hz
        rate, divisor = _ticks_per_instruction(
            profile.cycles_per_instruction, hertz, profile.clock_hz
        )
        return Counter(int(self._counter_time * hertz * divisor), rate, divisor)

    def slices_ahead(self) -> tuple[int, int]:
        card, scheduler = self.card, self._scheduler
        if (
            not scheduler.live  # a seed draws numbers for each slice, and the host has a turn
            or scheduler.host_should_look
            or scheduler.budget_used >= _SLICE
            or self.state != "running"
            or card.memory.waiters
            or len(card.linked) > 1
        ):
            return 0, 0
        until = min(scheduler.next_time(), self._timer.alarm, card.watchdog.next_check) - _MARGIN
        if until <= scheduler.now:
            return 0, 0
        ahead = min((until - self._time) / card.instruction_time, _LONGEST_RUN)
        return _SLICE, self._retired + int(ahead)

    def began_slice(self, retired: int) -> None:
        self._time += (retired - self._retired) * self.card.instruction_time
        self._scheduler.spend(retired - self._retired)
        self._scheduler.reach(self._time)
        self._retired, self._yields = retired, False

    # Scheduling.

    def wake(self) -> None:
        if self.state == "blocked":
            self.state = "running"
            cancel(self._event)
            self._event = self._scheduler.after(0, self._resume)
        elif self.state == "suspended":
            self.state = "starting"
            self.submit()

    def unpark(self) -> None:
        """For a debugger that wants to see its waiting loop run."""
        if self._parking is not None:
            self._parking.disturb()

    def halt(self) -> None:
        if self.outcome is None:
            cancel(self._event)
            self._time = max(self._time, self._scheduler.now)
            self._end("halted")

    def granted(self, unit: int) -> None:
        was_queued, self.state, self.unit = self.state == "queued", "running", unit
        if was_queued:
            self._event = self._scheduler.after(0, self._begin)

    def _arrive(self) -> None:
        self.card.units.request(self)
        if self.unit is None:
            self.state = "queued"
        else:
            self._begin()

    def _begin(self) -> None:
        self._began = self._scheduler.now
        self._stall_until(self._began)
        self._timer = RunTimer(self.card.watchdog, self, self._time)
        if not self.has_hart:
            self.hart, self.has_hart = self.process.cpu.hart(self), True
            self.actor = self.card.ordering.begin(self, (self._after,), self.kind)
            function = self.function
            try:
                self.hart.start(function.address, self.actor, self._arguments, function.types)
            except Trap as trap:
                self.process.fail(explain_trap(trap, self.process), self.site())
                return
        self._run()

    def _stall_until(self, moment: float) -> None:
        """Let time pass in which it retires no instructions."""
        if moment > self._time:
            self._counter_time += moment - self._time
            self._time = moment

    def _resume(self) -> None:
        self.card.watchdog.discard(self._timer)
        self._stall_until(self._scheduler.now)
        self._run()

    def _unpark(self, reached: float) -> None:
        self.card.watchdog.discard(self._timer)
        # A busy live device wakes a sleeper by the wall clock, before its own clock gets there.
        early = max(reached - self._scheduler.now, 0.0)
        self._time, self._retired = self.clock() - early, self.hart.retired
        self._timer.add(early)
        self._run()

    def _run(self) -> None:
        scheduler, hart = self._scheduler, self.hart
        self.waits_for = None
        self._yields = False
        stop = self._run_slice(hart)
        if self.outcome is not None:
            return
        ran = hart.retired - self._retired
        self._time += ran * self.card.instruction_time
        self._retired += ran
        scheduler.budget_used += ran
        if self.state == "polling" and stop is not POLLING:
            self._stall_until(scheduler.now)  # only whole iterations are skipped
        if scheduler.host_should_look:
            scheduler.reach(self._time)
        if self._time >= self._timer.alarm or scheduler.now >= self._timer.alarm:
            self._timer.check(max(self._time, scheduler.now))
            if self.outcome is not None:
                return
        if stop is POLLING:
            self._park(hart)
            return
        if stop is PREEMPTED:
            self.state = "running"
            self._event = scheduler.at(self._time + self._stall(hart), self._run)
        elif stop is BLOCKED:
            self.state = "blocked"
            self.card.watchdog.add(self._timer)
        elif stop is YIELDED:
            self._step_aside()
        else:
            self.result = hart.result
            self._end(self._leaving)
        self.card.memory.notify()

    def _run_slice(self, hart: Hart) -> Stop:
        """Run some instructions. A fault ends the process, and so the activation."""
        scheduler = self._scheduler
        scheduler.running = self
        try:
            stop = hart.run(_SLICE, self.card.policy.quantum(hart))
            if self.window is not None and scheduler.host_should_look and not scheduler.live:
                stop = _finish_loads(hart, stop)
            if stop is TRAPPED and hart.trap is not None:
                raise explain_trap(hart.trap, self.process)
            if stop is RETURNED and self.kind in ("thread", "handler"):
                fault = Fault("thread-returned", f"{self} returned without reschedule or finish")
                self.process.fail(fault, self.function.entry(self))
        except Fault as fault:
            self.fail(fault)
            return ENDED
        except BaseException as error:
            # Such as a signal handler's exception: the registers are lost, so it cannot go on.
            message = f"the simulator was stopped by {type(error).__name__}"
            self.process.fail(Fault("device-killed", message), self.site())
            raise
        finally:
            scheduler.running = None
        return stop

    def _stall(self, hart: Hart) -> float:
        # A thread may still be at its start when the host's next RPC wakes another.
        ahead = self._scheduler.host_time - self._time if self.owner else 0.0
        host_busy = min(ahead, self.card.profile.rpc_latency) if ahead > 0 else 0.0
        return self.card.policy.stall(hart, has_posted=self.has_posted, host_busy=host_busy)

    def fail(self, fault: Fault) -> None:
        site = self.backtrace()
        if self.has_hart:
            site = site.with_variables(self.hart.x, self.process.space.peek)
        self.process.fail(fault, site)

    def _park(self, hart: Hart) -> None:
        assert hart.poll is not None
        self.state = "polling"
        if not self._yields:
            self.card.watchdog.add(self._timer)
        self._parking = self._parking or Parking(self.card, self.clock, self._unpark)
        self._parking.park(hart.poll, self._timer.alarm)

    def _step_aside(self) -> None:
        self.state = "suspended"
        self._scheduler.reach(self._time)
        self._release_unit()
        if self.waits_for is None:
            self.wake()

    def _release_unit(self) -> None:
        card, unit, self.unit = self.card, self.unit, None
        if unit is None:
            return
        if self.has_hart:
            card.watchdog.discard(self._timer)
            if card.tracer is not None:
                track, name = str(self.owner or f"EU {unit}"), self.function.name
                details = {"kind": self.kind, "rank": self.rank, "eu": unit}
                card.tracer.span("device", track, name, self._began, self._time, **details)
        card.units.release(unit)

    def _end(self, outcome: Outcome) -> None:
        if self._parking is not None:
            self._parking.leave()
        self.outcome, self.state = outcome, "ended"
        self._scheduler.reach(self._time)
        if self.window is not None:
            self.window.end()
        del self.process.runs[self]
        self._release_unit()
        if self.on_end is not None:
            self.on_end(self)
        if self.has_hart:
            self.actor.end()
            if self.card.coverage is not None:
                self.card.coverage.note_stack(self.function.name, self.hart)
            self.process.cpu.recycle(self.hart)
            self.has_hart = False
            del self.hart, self.actor, self._timer  # these refer back to this activation
        self.window = self.on_end = self._event = self._parking = None
        self._scheduler.note_change(host_can_see=self.kind == "rpc")


def activations_of(process: Process) -> list[Activation]:
    return [run for run in process.runs if isinstance(run, Activation)]


@cache
def _ticks_per_instruction(cycles: float, hertz: float, clock_hz: float) -> tuple[int, int]:
    """As an exact fraction, so that a skipped loop reads the same times as one that is run."""
    (a, b), (c, d), (e, f) = (float(each).as_integer_ratio() for each in (cycles, hertz, clock_hz))
    common = math.gcd(a * c * f, b * d * e)
    return a * c * f // common, b * d * e // common


def _finish_loads(hart: Hart, stop: Stop) -> Stop:
    """Make the loads that follow a signal to the host, which could not answer before they come.

    Otherwise many seeds would hide a loop that polls a window and never invalidates it.
    """
    for _ in range(_LOADS_AHEAD):
        following = hart.processor.code.fetch(hart.next_pc)
        if stop is not PREEMPTED or following is None or following.kind != "load":
            break
        stop = hart.run(_SLICE, 1)
    return stop
