"""One run of one kernel function, from its wait for an execution unit to its end."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal

from doca_py._fake.abi.device_calls import handler
from doca_py._fake.abi.objects import HostObject, ObjectT
from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.cpu.platform import (
    BLOCKED,
    CYCLE,
    ENDED,
    POLLING,
    PREEMPTED,
    RETURNED,
    TRAPPED,
    YIELDED,
    Platform,
    Stop,
)
from doca_py._fake.hw.card import Event, cancel
from doca_py._fake.hw.output import Output, Sink
from doca_py._fake.hw.parking import Parking
from doca_py._fake.hw.traps import explain_trap
from doca_py._fake.hw.window.keys import in_window
from doca_py._fake.report.reporter import Site
from doca_py._fake.report.rule import Fault
from doca_py._fake.sim.policy import outrun_the_host

if TYPE_CHECKING:
    from doca_py._fake.cpu.hart import Hart
    from doca_py._fake.doca.dpa.context import Context
    from doca_py._fake.hw.app import Function
    from doca_py._fake.hw.process import Process
    from doca_py._fake.hw.window.window import Window

Kind = Literal["rpc", "kernel", "thread", "handler", "task"]
Outcome = Literal["returned", "reschedule", "retrigger", "finish", "halted"]
State = Literal["starting", "queued", "running", "polling", "blocked", "suspended", "ended"]

_SLICE = 20_000  # instructions: about a millisecond of simulation


class Activation(Platform):
    """Make one, set its rank, affinity, `on_end` and the like, and `submit` it.

    `host` is the thread or handler that it belongs to, and `after` is what caused it.
    """

    actor: Actor
    """Exists while `hart` does."""

    def __init__(
        self,
        process: Process,
        kind: Kind,
        function: Function,
        arguments: Sequence[int | bytes],
        *,
        after: SyncPoint,
        host: HostObject | None = None,
    ) -> None:
        self.process = process
        self.engine = process.engine
        self.kind = kind
        self.function = function
        self.host = host
        self.rank = 0
        self.group_size = 1
        self.local_storage = 0
        self.affinity: int | None = None
        self.selected: Context | None = None
        """The context that `doca_dpa_dev_device_set` chose."""
        self.on_end: Callable[[Activation], None] | None = None
        """Called however it ends. It may `release` to those who come after."""
        self.state: State = "starting"
        self.outcome: Outcome | None = None
        self.result = 0
        self.hart: Hart | None = None
        self.unit: int | None = None
        self.window: Window | None = None
        self.waits_for: object = None
        self.skew = 0.0
        """Time that its counters have seen and the device clock has not."""
        self._arguments = arguments
        self._after = after
        self._event: Event | None = None
        self._parking: Parking | None = None
        self._time = self._began = self._since = 0.0
        self._retired = 0
        self._alarm = math.inf
        self._yields = False
        self._leaving: Outcome = "returned"
        self.has_posted = False
        self._printed = 0

    def __str__(self) -> str:
        name = self.function.name
        if self.kind == "kernel":
            return f"kernel '{name}', rank {self.rank} of {self.group_size}"
        if self.kind == "rpc":
            return f"RPC '{name}'"
        return str(self.host) if self.kind == "thread" else f"'{name}' on {self.host}"

    def submit(self) -> None:
        engine = self.engine
        self.process.activations[self] = None
        self._event = engine.after(engine.jitter(engine.profile.activation_latency), self._arrive)

    def is_stuck(self) -> bool:
        """Whether it holds its unit only to wait for someone else."""
        poll = self.hart.poll if self.hart else None
        return self.state == "blocked" or (poll is not None and poll.wait_ns is None)

    def release(self, point: SyncPoint) -> None:
        """Order what it has done before those who acquire `point`, if it ever ran."""
        if self.hart is not None:
            self.actor.release(point)

    def clock(self) -> float:
        """Its own device time, which is a little ahead of the engine's while it runs."""
        retired = self.hart.retired - self._retired if self.hart else 0
        return self._time + retired * self.engine.instruction_time

    # For the handlers of device calls.

    def lookup(self, handle: int, kind: type[ObjectT]) -> ObjectT:
        """The object behind a device handle, or a `bad-handle` fault."""
        if kind.handle_bits == 32:
            handle &= 0xFFFF_FFFF
        target, process = self.engine.handles.live.get(handle, (None, None))
        if not isinstance(target, kind) or process not in (self.process, None):
            why = self.engine.handles.explain(handle, kind, self.process)
            raise Fault("bad-handle", f"the {kind.kind} handle {handle:#x} {why}")
        if target.context is not None and target.context.base.extensions:
            target.context.check_selected(self, target)
        return target

    def open_window(self) -> Window:
        if self.window is None:
            from doca_py._fake.hw.window.window import Window

            self.window = Window(self)
        return self.window

    def site(self, pc: int | None = None) -> Site:
        """The present instruction or an earlier one, with no backtrace."""
        if pc is None:
            pc = self.hart.pc if self.hart else self.function.address
        return Site(self.process.image, pc, self)

    def backtrace(self) -> Site:
        if self.hart is None:
            return self.site()
        image, pc = self.process.image, self.hart.pc
        return Site(image, pc, self, image.backtrace(pc, self.hart.x, self.process.space.peek))

    def warn(
        self, code: str, message: str, details: Iterable[str] = (), hint: str | None = None
    ) -> None:
        """Report a warning at the present call."""
        reporter = self.engine.reporter
        if not reporter.repeated(code, self.process.image, self.site().pc):
            reporter.warn(code, message, self.backtrace(), details, hint)

    def print(self, output: Output, text: str, level: int = logging.INFO) -> None:
        """Send text to the host. `level` is one of `logging`'s."""
        limit = self.engine.profile.max_log_bytes
        self._printed += len(text) or 1
        if self._printed > limit:
            self.warn("log-overflow", f"{self} has printed more than {limit} bytes")
            return
        levels = (level,) if isinstance(output, Sink) else ()
        self.engine.outbox.put(partial(output.write, text, *levels))
        self.engine.show()

    def leave(self, outcome: Outcome) -> Stop:
        """End the activation. The handler returns the result."""
        self._leaving = outcome
        return ENDED

    def block(self, what: object, yield_after: float | None = None) -> Stop:
        """Wait until `wake`, which calls the handler again. It keeps its unit until it yields."""
        self.waits_for = what
        if yield_after is not None:
            end, wall = self.clock() + yield_after, time.monotonic() + yield_after
            self._event = self.engine.sleep(end, wall, self._step_aside)
        return BLOCKED

    def suspend(self, what: object) -> Stop:
        """Give up the unit until `wake`, and then go on after the call."""
        self.waits_for = what
        return YIELDED

    def give_way(self) -> Stop | None:
        """Let others have the unit, if any wait for it. The run-time limit starts afresh."""
        assert self.hart is not None
        assert self.unit is not None
        if self.engine.units.contended(self.unit):
            return YIELDED
        self._yields = True
        self._restart_watchdog(self.clock())
        self.hart.looked(self.engine.units, 0)
        return None

    # What the hart asks of its platform.

    def call(self, hart: Hart, name: str) -> int | Stop | None:
        return handler(name)(hart)

    def read_outside(self, hart: Hart, address: int, size: int) -> bytes:
        if not in_window(address):
            return super().read_outside(hart, address, size)
        return self.open_window().read(address, size)

    def write_outside(self, hart: Hart, address: int, data: bytes) -> None:
        if in_window(address):
            self.open_window().write(address, data)
        else:
            super().write_outside(hart, address, data)

    def region_outside(self, hart: Hart, address: int) -> Region | None:
        window = self.window
        return window.region(address) if window is not None and in_window(address) else None

    def fence(self, hart: Hart, predecessors: int, successors: int) -> None:
        if self.window is not None:
            self.window.fence(predecessors, successors)

    def counter(self, hart: Hart, csr: int, later: int) -> int:
        profile = self.engine.profile
        rate = profile.clock_hz if csr == CYCLE else profile.timer_hz
        return int((self.clock() + self.skew + later * 1e-9) * rate)

    # For whoever schedules it.

    def wake(self) -> None:
        if self.state == "blocked":
            self.state = "running"
            cancel(self._event)
            self._event = self.engine.after(0, self._resume)
        elif self.state == "suspended":
            self.state = "starting"
            self.submit()

    def halt(self) -> None:
        """Stop it where it is."""
        if self.outcome is None:
            self._time = max(self._time, self.engine.now)
            self._end("halted")

    def granted(self, unit: int) -> None:
        arriving = self.state == "starting"
        self.unit = unit
        self.state = "running"
        if not arriving:
            self._event = self.engine.after(0, self._begin)

    def kill_time(self) -> float:
        """When the watchdog will end it, if it stays as it is."""
        return math.inf if self._yields else self._since + self.engine.options.kill_time - self.skew

    def patrol(self) -> None:
        if self.state in ("polling", "blocked") and not self._yields:
            self._watch(self.engine.now)
            self.engine.patrol_at = min(self.engine.patrol_at, self._alarm - self.skew)

    def _arrive(self) -> None:
        self.engine.units.request(self)
        if self.unit is not None:
            self._begin()
        else:
            self.state = "queued"
            self.engine.stir()

    def _begin(self) -> None:
        engine = self.engine
        self._time = self._began = engine.now
        self._restart_watchdog(engine.now)
        if self.hart is None:
            self.hart = self.process.cpu.hart(self)
            self.actor = engine.ordering.begin(self, (self._after,), self.kind)
            try:
                function = self.function
                self.hart.start(function.address, self.actor, self._arguments, function.types)
            except Trap as trap:
                self.process.fail(explain_trap(trap, self.process), self.site())
                return
        self._run()

    def _resume(self, slept_until: float = 0.0) -> None:
        self._time = max(self._time, self.engine.now)
        self.skew += max(slept_until - self._time, 0)
        self._run()

    def _run(self) -> None:
        engine, hart = self.engine, self.hart
        assert hart is not None
        self.waits_for = None
        self._yields = False
        stop = self._slice(hart)
        if self.outcome is not None:
            return
        ran = hart.retired - self._retired
        engine.effort += ran
        self._retired += ran
        self._time += ran * engine.instruction_time
        if engine.shown and self._time > engine.now:
            engine.now = self._time
        if self._time + self.skew >= self._alarm and self._watch(self._time):
            return
        if stop is PREEMPTED:
            self.state = "running"
            stall = 0 if engine.live else engine.temper.stall(hart)
            self._event = engine.at(self._time + stall, self._run)
        elif stop is POLLING:
            self._park(hart)
            return
        elif stop is BLOCKED:
            self._rest("blocked")
        elif stop is YIELDED:
            self._step_aside()
        else:
            self.result = hart.result
            self._end(self._leaving)
        engine.stir()

    def _slice(self, hart: Hart) -> Stop:
        """Run some instructions. A fault ends the process, and so the activation."""
        engine = self.engine
        engine.running = self
        try:
            if engine.live:
                stop = hart.run(_SLICE)
            else:
                stop = hart.run(_SLICE, engine.temper.turn(hart))
                if engine.shown and self.window is not None:
                    stop = outrun_the_host(hart, stop, _SLICE)
            if stop is TRAPPED and hart.trap is not None:
                raise explain_trap(hart.trap, self.process)
            if stop is RETURNED and self.kind in ("thread", "handler"):
                fault = Fault("thread-returned", f"{self} returned without reschedule or finish")
                self.process.fail(fault, self.function.entry(self))
        except Fault as fault:
            self.process.fail(fault, self.backtrace())
            return ENDED
        except BaseException as error:
            # Such as a signal handler's exception: the registers are lost, so it cannot go on.
            message = f"the simulator was stopped by {type(error).__name__}"
            self.process.fail(Fault("device-killed", message), self.site())
            raise
        finally:
            engine.running = None
        return stop

    def _rest(self, state: State) -> None:
        self.state = state
        self.engine.patrol_at = min(self.engine.patrol_at, self._alarm - self.skew)

    def _park(self, hart: Hart) -> None:
        assert hart.poll is not None
        fresh = self.state != "polling"
        self._rest("polling")
        self._parking = self._parking or Parking(self.engine, self._resume)
        self._parking.park(hart.poll, self._time, self._alarm - self.skew, fresh=fresh)

    def _step_aside(self) -> None:
        self.state = "suspended"
        self.engine.now = max(self.engine.now, self._time)
        self._release_unit()
        if self.waits_for is None:
            self.wake()

    def _restart_watchdog(self, now: float) -> None:
        self._since = now + self.skew
        self._alarm = self._since + self.engine.first_alarm

    def _watch(self, now: float) -> bool:
        """Warn of a long activation, or kill it and return True."""
        limit = self.engine.options.kill_time
        if now + self.skew < self._alarm - 1e-9:
            return False
        if self._alarm < self._since + limit:
            stated = self.engine.profile.max_run_time
            self.warn("long-activation", f"{self} has run for more than {stated:g} s")
            self._alarm = self._since + limit
            return self._watch(now)
        fault = Fault("watchdog", f"{self} has run for {limit:g} s of device time")
        self.process.fail(fault, self.backtrace())
        return True

    def _release_unit(self) -> None:
        unit, self.unit = self.unit, None
        if unit is None:
            return
        engine = self.engine
        if engine.tracer is not None and self.hart is not None:
            track = f"EU {unit}" if self.kind in ("rpc", "kernel") else str(self.host)
            details = {"kind": self.kind, "rank": self.rank, "eu": unit}
            engine.tracer.span(
                "device", track, self.function.name, self._began, self._time, **details
            )
        engine.units.release(unit)

    def _end(self, outcome: Outcome) -> None:
        engine = self.engine
        if self._parking is not None:
            self._parking.leave()
        if outcome == "halted":
            cancel(self._event)
        self.outcome = outcome
        self.state = "ended"
        if self._time > engine.now:
            engine.now = self._time
        if self.window is not None:
            self.window.end()
        for hook in engine.hooks.activation_ended:
            hook(self)
        del self.process.activations[self]
        self._release_unit()
        if self.on_end is not None:
            self.on_end(self)
        if self.hart is not None:
            if engine.ordering.enabled:
                self.actor.release(self.process.ended)
                self.actor.end()
            del self.actor  # it refers back to this activation
            self.process.cpu.recycle(self.hart)
        self.hart = self.window = self.on_end = self._event = self._parking = None
        if self.kind == "rpc":
            engine.shown = True
