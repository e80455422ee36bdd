"""The fake backend's runtime."""

from __future__ import annotations

import itertools
import math
import threading
from collections.abc import Callable, Mapping
from typing import Any

from doca_py._driver.interface import Handle
from doca_py._errors import KernelFault, StateError
from doca_py._fake.abi.objects import Part
from doca_py._fake.checks.registry import CHECKS
from doca_py._fake.driver import FakeDriver
from doca_py._fake.hw.app import App
from doca_py._fake.hw.card import LOCK, Engine
from doca_py._fake.hw.describe import describe
from doca_py._fake.hw.output import Sink
from doca_py._fake.options import Options
from doca_py._fake.report.reporter import Reporter
from doca_py._fake.runner.live import LiveHost
from doca_py._fake.runner.runner import HostSide
from doca_py._fake.runner.slices import burst, look_again, total_activity
from doca_py._fake.sim.lock import atomically
from doca_py._finding import Finding
from doca_py._program.program import Program
from doca_py._program.rv64.clang import build_image
from doca_py._program.rv64.image import Image
from doca_py._runtime.interface import Runtime, T, Tracer

_GRACE_BURSTS = 20
_GRACE_TIME = 1e-3


def open_fake(timeout: float, **options: Any) -> FakeRuntime:
    return FakeRuntime(timeout, Options(options))


class FakeRuntime(Runtime):
    name = "fake"
    modelled_time = True

    def __init__(self, timeout: float, options: Options) -> None:
        super().__init__(timeout)
        self.apps: dict[str, App] = {}
        self.sinks: dict[str, Sink] = {}
        self._sink_numbers = itertools.count(1)
        self._limits: dict[int, tuple[object, float]] = {}
        self._faults: object = None
        self._reporter = Reporter(options)
        self._engine = engine = Engine(options, self._reporter)
        self._host = _host_side(engine)
        self.driver = FakeDriver(engine, self)
        for check in CHECKS:
            if any(map(self._reporter.enabled, check.codes)):
                engine.hooks.add(check())
        if options.coverage:
            from doca_py._fake.cpu.coverage import Coverage

            engine.coverage = Coverage()

    @property
    def tracer(self) -> Tracer | None:
        return self._engine.tracer

    @tracer.setter
    def tracer(self, tracer: Tracer | None) -> None:
        with LOCK:
            self._engine.tracer = tracer

    def load(self, program: Program) -> App:
        image = build_image(program)
        # Two programs can differ in their attributes alone.
        for number in itertools.count():
            name = f"doca_py_{image.key[:16]}_{number}"
            if name not in self.apps:
                break
            if self.apps[name].image.attributes == image.attributes:
                return self.apps[name]
        return self.load_image(image, name)

    def load_image(self, image: Image, app_name: str) -> App:
        """Offer a program that is already built."""
        app = self.apps[app_name] = App(image, app_name)
        return app

    def identify(self, ibdev_name: str) -> Mapping[str, str | None]:
        return {"model": "fake DPA, not a card", "doca": f"{self.driver.doca_version()} (fake)"}

    def open_log(self, source: str) -> Sink:
        path = f"<fake {source} {next(self._sink_numbers)}>"
        sink = self.sinks[path] = Sink(path, self._close_sink)
        return sink

    def clock(self) -> float:
        with LOCK:
            return self._engine.clock()

    def wait(self, done: Callable[[], object], what: str, timeout: float) -> None:
        self._host.wait(done, what, timeout, in_c=False)
        self._host.catch_up()

    def block(self, done: Callable[[], object], what: object) -> None:
        """Wait inside a driver call, for as long as `call` allows, or else `timeout`."""
        what, timeout = self._limits.get(threading.get_ident(), (what, self.timeout))
        self._host.wait(done, what, timeout, in_c=True)
        self._host.catch_up()

    def elapse(self, seconds: float) -> None:
        """Let the device run for as long as a blocking driver call takes on a card."""
        engine = self._engine
        with LOCK:
            end = engine.clock() + seconds
            if engine.next_time() > end < engine.patrol_at and len(engine.linked) == 1:
                engine.now = end
                return
            engine.at(end, engine.show)
        self._host.wait(lambda: engine.now >= end, "a driver call", math.inf, in_c=True)
        self._host.catch_up()

    def call(self, function: Callable[[], T], what: str, timeout: float) -> T:
        thread = threading.get_ident()
        outer = self._limits.get(thread)
        self._limits[thread] = what, timeout
        try:
            return function()
        finally:
            del self._limits[thread]
            if outer is not None:
                self._limits[thread] = outer

    def poll(self) -> bool:
        more = self._host.poll()
        if self._reporter.undelivered:
            self._host.catch_up()
        return more

    def watch(self, poller: Callable[[], bool]) -> None:
        self._host.watch(poller)

    def spawn(self, function: Callable[[], None]) -> None:
        self._host.spawn(function)

    def halt(self, target: Handle, idle: Callable[[], bool]) -> bool:
        self._let_finish(idle)
        if isinstance(target, Part):
            atomically(target.halt)
        self._engine.outbox.deliver()
        return True

    def close(self) -> None:
        engine = self._engine
        with LOCK:
            for process in list(engine.processes):
                process.fail(None)
        self._host.close()
        with LOCK:
            engine.clear()
        self.apps.clear()
        self._host.catch_up()

    def has_unfinished_call(self, target: Handle) -> bool:
        with LOCK:
            process = next((p for p in self._engine.processes if p.owner is target), None)
            return process is not None and any(run.kind == "rpc" for run in process.activations)

    def fault(self, target: Handle, summary: str) -> KernelFault:
        self._host.catch_up_before_error()
        with LOCK:
            death = self._engine.deaths.get(target)
        if death is None:
            return KernelFault(summary)
        finding, state = death
        return KernelFault(f"device code has failed, and {target} is dead", [finding], state)

    def findings(self) -> list[Finding]:
        with LOCK:
            return list(self._reporter.findings)

    def describe(self) -> str:
        with LOCK:
            return describe(self._engine)

    def silence(self, code: str, *, file: str | None = None, line: int | None = None) -> None:
        with LOCK:
            self._reporter.silence(code, file=file, line=line)

    def control(self, name: str) -> Any:
        if name == "faults":
            from doca_py._fake.injection import Faults

            self._faults = self._faults or Faults(self._engine, self.driver)
            return self._faults
        if self._engine.coverage is None:
            raise StateError('coverage is counted only with dp.open("fake", coverage=True)')
        with LOCK:
            return self._engine.coverage.lines()

    def _close_sink(self, path: str) -> None:
        self._engine.outbox.deliver()
        self.sinks.pop(path, None)

    def _let_finish(self, idle: Callable[[], bool]) -> None:
        """Short work ends before a card could tear anything down, so it does here too."""
        engine = self._engine
        for _ in range(_GRACE_BURSTS):
            if idle():
                return
            before = total_activity(engine)
            look_again(engine)
            with LOCK:
                limit = engine.now + _GRACE_TIME
            burst(engine, limit)
            if total_activity(engine) == before:
                return


def _host_side(engine: Engine) -> HostSide:
    if engine.live:
        return LiveHost(engine)
    from doca_py._fake.runner.seeded import SeededHost

    return SeededHost(engine)
