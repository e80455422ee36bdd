"""The fake backend's runtime."""

from __future__ import annotations

import itertools
import os
import threading
from collections.abc import Callable, Mapping
from typing import Any

from doca_py._driver.interface import Handle
from doca_py._errors import KernelFault, StateError
from doca_py._fake.abi.app import App
from doca_py._fake.abi.device_calls import never_returns
from doca_py._fake.abi.functions import FUNCTIONS
from doca_py._fake.checks import undefined
from doca_py._fake.driver import FakeDriver
from doca_py._fake.hw.activation import Activation, activations_of
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.output import Sink
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.resource import Part
from doca_py._fake.options import Options
from doca_py._fake.runner.live import LiveRunner
from doca_py._fake.runner.runner import Runner
from doca_py._fake.runner.slices import recheck_memory, run_slice, total_changes
from doca_py._fake.sim.lock import LOCK, atomically
from doca_py._finding import Finding
from doca_py._program.program import Program
from doca_py._program.rv64.image import Image
from doca_py._runtime.interface import CopySide, CopyWatch, Runtime, T, Tracer
from doca_py._runtime.link import Link

_GRACE_SLICES = 20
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
        self._faults: object = None
        self._long_runs: set[Activation] = set()
        """Those that have outlasted `let_finish` once, and are not waited for again."""
        self.blockers: dict[int, Callable[[Callable[[], object], object], None]] = {}
        """By thread, what waits in place of `block`, with another time limit or with none."""
        self.on_close: list[Callable[[], None]] = []
        self.card = card = Card(options)
        if os.environ.get("DOCA_PY_GDB", "").strip():
            from doca_py._fake.debug.server import attach

            attach(card)
        self._reporter = card.reporter
        self._runner = _make_runner(card, timeout)
        self.driver = FakeDriver(card, self)

    @property
    def tracer(self) -> Tracer | None:
        return self.card.tracer

    @tracer.setter
    def tracer(self, tracer: Tracer | None) -> None:
        with LOCK:
            self.card.tracer = tracer

    def load(self, program: Program) -> App:
        image = undefined.build_for(self.card, program)
        # Two programs can differ in their attributes alone.
        for number in itertools.count():
            name = f"doca_py_{image.key[:16]}_{number}"
            if name not in self.apps:
                break
            known = self.apps[name].image
            if (
                known.attributes == image.attributes
                and known.attributes_file == image.attributes_file
            ):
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

    def open_link(self, ibdev_name: str, interface: str | None) -> Link:
        """A card's interface name stands for the device's own port. The fake's choose a port."""
        from doca_py._fake.hw.net.link import PortLink
        from doca_py._fake.hw.net.port import port_of

        named = [each for each in FUNCTIONS if each.interface == interface]
        function, *_ = named or [each for each in FUNCTIONS if each.name == ibdev_name]
        with LOCK:
            return PortLink(port_of(self.card, function.pci_address))

    def clock(self) -> float:
        with LOCK:
            return self.card.scheduler.clock()

    def wait(self, done: Callable[[], object], what: str, timeout: float) -> None:
        thread, waiting = threading.get_ident(), self.card.host.waiting
        waiting.append(thread)
        try:
            self._runner.wait(done, what, timeout, in_c=False)
        finally:
            waiting.remove(thread)
        self._runner.deliver()

    def block(self, done: Callable[[], object], what: object) -> None:
        """Wait inside a driver call, for as long as `call` allows, or else `timeout`."""
        self.blockers.get(threading.get_ident(), self.block_for)(done, what)

    def block_for(
        self, done: Callable[[], object], what: object, timeout: float | None = None
    ) -> None:
        self._runner.wait(done, what, self.timeout if timeout is None else timeout, in_c=True)
        self._runner.deliver()

    def call(self, function: Callable[[], T], what: str, timeout: float) -> T:
        thread = threading.get_ident()
        outer = self.blockers.get(thread)
        self.blockers[thread] = lambda done, _: self.block_for(done, what, timeout)
        try:
            return function()
        finally:
            del self.blockers[thread]
            if outer is not None:
                self.blockers[thread] = outer

    def poll(self) -> bool:
        more = self._runner.poll()
        if self._reporter.undelivered:
            self._runner.deliver()
        return more

    def catch_up(self) -> None:
        # Under a seed this would order launches that the script has not waited for.
        if self.card.scheduler.live:
            run_slice(self.card)
            self.poll()

    def advance(self) -> None:
        # A wait's condition must leave the device to the wait, which keeps to its time limit.
        if not self.card.host.is_waiting():
            self.poll()

    def watch(self, poller: Callable[[], bool]) -> None:
        self._runner.watch(poller)

    def spawn(self, function: Callable[[], None]) -> None:
        self._runner.spawn(function)

    def halt(self, target: Handle, idle: Callable[[], bool]) -> bool:
        self.let_finish(idle)
        if isinstance(target, Part):
            atomically(target.halt)
        self.card.output.deliver()
        return True

    def close(self) -> None:
        for stop in list(self.on_close):
            stop()
        card = self.card
        with LOCK:
            for process in list(card.processes):
                process.fail(None)
        self._runner.close()
        with LOCK:
            card.close()
        self.apps.clear()
        self._runner.deliver()

    def has_unfinished_call(self, target: Handle) -> bool:
        with LOCK:
            owned = (p for p in self.card.processes if p.owner is target and isinstance(p, Process))
            return any(run.kind == "rpc" for process in owned for run in activations_of(process))

    def fault(self, target: Handle, summary: str) -> KernelFault:
        self._runner.deliver_before_error()
        with LOCK:
            failure = self.card.failures.get(target)
        if failure is None:
            return KernelFault(summary)
        finding, state = failure
        return KernelFault(f"device code has failed, and {target} is dead", [finding], state)

    def findings(self) -> list[Finding]:
        with LOCK:
            return list(self._reporter.findings)

    def describe(self) -> str:
        with LOCK:
            return self.card.describe()

    def silence(self, code: str, *, file: str | None = None, line: int | None = None) -> None:
        with LOCK:
            self._reporter.silence(code, file=file, line=line)

    def warn(self, code: str, message: str) -> None:
        with LOCK:
            self._reporter.warn(code, message, None)

    def check_written(self, address: int, nbytes: int, item_size: int) -> None:
        with LOCK:
            undefined.check_written(self.card, address, nbytes, item_size)
        self._runner.deliver()

    def watch_copy(
        self, stream: tuple[int, str], destination: CopySide, source: CopySide
    ) -> CopyWatch | None:
        observer = self.card.host.observer
        return None if observer is None else observer.watch_copy(stream, destination, source)

    def control(self, name: str) -> Any:
        if name == "faults":
            from doca_py._fake.injection import Faults

            self._faults = self._faults or Faults(self.card, self.driver)
            return self._faults
        if name == "debug":
            from doca_py._fake.debug.inspector import Inspector

            return Inspector(self.card)
        if self.card.coverage is None:
            raise StateError('coverage is counted only with dp.open("fake", coverage=True)')
        with LOCK:
            return self.card.coverage.lines(never_returns)

    def _close_sink(self, path: str) -> None:
        self.card.output.deliver()
        self.sinks.pop(path, None)

    def _computing(self) -> set[Activation]:
        """A thread that has just signalled the host is usually a few instructions from its end."""
        with LOCK:
            runs = self.card.units.holders.values()
            return {run for run in runs if isinstance(run, Activation) and run.state == "running"}

    def let_finish(self, idle: Callable[[], bool]) -> None:
        """Short work ends before a card could tear anything down, so it does here too."""
        card = self.card
        for _ in range(_GRACE_SLICES):
            if idle() and (not card.units.holders or self._computing() <= self._long_runs):
                return
            before = total_changes(card)
            recheck_memory(card)
            with LOCK:
                limit = card.scheduler.clock() + _GRACE_TIME
            run_slice(card, limit)
            if total_changes(card) == before:
                return
        self._long_runs = self._computing()


def _make_runner(card: Card, timeout: float) -> Runner:
    if card.scheduler.live:
        return LiveRunner(card)
    from doca_py._fake.runner.seeded import SeededRunner

    return SeededRunner(card, timeout)
