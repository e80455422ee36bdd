"""One pytest run: opens the fixtures' devices, and charges each finding to a test."""

from __future__ import annotations

import os
import tempfile
import uuid
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from doca_py import _open
from doca_py._device import Device
from doca_py._pytest import markers
from doca_py._pytest.markers import SHARED_FIXTURES, Target
from doca_py._pytest.repeats import RepeatFilter
from doca_py._pytest.reporting import Reporting
from doca_py._pytest.run import TestRun
from doca_py._pytest.settings import Settings
from doca_py._pytest.summary import coverage_record, device_record
from doca_py._pytest.targets import Targets
from doca_py._pytest.termination import Termination
from doca_py._pytest.watched import WatchedDevice

if TYPE_CHECKING:
    from doca_py._pytest.card import Card

_RUN = pytest.StashKey[TestRun]()


class Session:
    """A pytest plugin, registered only when a project uses doca_py."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self.settings = settings = Settings(config)
        self.targets = Targets(settings)
        self._shared: dict[str, WatchedDevice] = {}
        """The open devices of wider scope, by fixture."""
        self._finishers: dict[str, Callable[[], None]] = {}
        self._coverage: list[dict[str, Any]] = []
        """A record for each device that has closed since the last report."""
        # Devices that tests open for themselves, also in scripts, follow the same settings.
        environment = _exported(
            backend=settings.backend if settings.backend in ("fake", "native") else None,
            device=settings.device,
            rdma_device=settings.rdma_device,
            seed=settings.seed,
            **settings.fake_options,
        )
        config.add_cleanup(environment.undo)
        self._reporting = Reporting(config, settings, self.targets)
        self._termination = Termination(config)
        for plugin in (self._reporting, self._termination, RepeatFilter()):
            config.pluginmanager.register(plugin)
        self._until_teardown = ExitStack()
        config.add_cleanup(self._until_teardown.close)
        worker = getattr(config, "workerinput", {})
        self._run_id: str = worker.get("testrunuid") or uuid.uuid4().hex
        if not worker:  # xdist's controller outlives the workers
            config.add_cleanup(self._remove_lost_marker)

    def add_report(self, report: pytest.TestReport) -> None:
        self._reporting.summary.add(report)
        self._termination.note_worker(report)
        if worker := getattr(getattr(report, "node", None), "workerinput", None):
            self._run_id = worker["testrunuid"]

    def set_up(self, item: pytest.Item) -> None:
        """Apply a test's markers, before any of its fixtures runs."""
        if error := markers.marker_error(item):
            pytest.fail(error, pytrace=False)
        needed, target = markers.needed_backends(item), markers.target_of(item)
        # A parameter's marker, or one that a hook adds, is not known when the targets are chosen.
        if not needed <= ({target.backend} if target else self.targets.backends.keys()):
            reason = "needs a card" if "native" in needed else "needs the fake backend"
            raise pytest.skip.Exception(reason, _use_item_location=True)
        run = _run_of(item)
        if markers.shared_fixtures(item):
            self._until_teardown.enter_context(self._using(run, self.targets.choose(item)))
            self._until_teardown.enter_context(run.listening())
        elif needed and "dpa_device" not in getattr(item, "fixturenames", ()):
            # It opens a device for itself, or starts a program that does.
            self._until_teardown.enter_context(self._using(run, self.targets.allowed_for(item)[0]))

    def own_device(self, request: pytest.FixtureRequest) -> Iterator[Device]:
        run = _run_of(request.node)
        with ExitStack() as cleanup:
            if run.target is None:
                cleanup.enter_context(self._using(run, self.targets.choose(run.item)))
            cleanup.enter_context(run.listening())
            yield cleanup.enter_context(self._opened(request, run)).device

    def shared_device(
        self, request: pytest.FixtureRequest, current_test: Callable[[], pytest.Item]
    ) -> Iterator[Device]:
        run, fixture = _run_of(current_test()), str(request.fixturename)
        if run.target is None:
            self._until_teardown.enter_context(self._using(run, self.targets.choose(run.item)))
        with self._opened(request, run) as watched:
            self._shared[fixture] = watched
            yield watched.device
            del self._shared[fixture]
            _run_of(current_test()).watch(watched)

    @contextmanager
    def _opened(self, request: pytest.FixtureRequest, run: TestRun) -> Iterator[WatchedDevice]:
        if hasattr(request, "param") and not isinstance(request.param, Target):
            hint = "Use the markers dpa_fake and dpa_hardware."
            pytest.fail(f"{request.fixturename} takes no parameter. {hint}", pytrace=False)
        assert run.target is not None
        backend, options = run.target.backend, self.targets.open_options(run.target, request.node)
        with ExitStack() as cleanup:
            if backend == "native":
                cleanup.enter_context(self._card.reserved())
                device = self._card.open(run.item.nodeid, options)
            else:
                device = _open.open("fake", **options)
            if options.get("coverage"):
                root = self._config.rootpath
                cleanup.callback(lambda: self._coverage.append(coverage_record(device, root)))
            rdma_device = self.settings.rdma_device_on(backend)
            watched = WatchedDevice(device, run.target, options, request.node, rdma_device)
            run.watch(watched)
            yield cleanup.enter_context(closing(watched))

    @contextmanager
    def _using(self, run: TestRun, target: Target) -> Iterator[None]:
        """Point `dp.open()` at the target. A card is reserved, and checked if the test fails."""
        with ExitStack() as cleanup:
            environment = _exported(backend=target.backend, seed=target.seed)
            cleanup.callback(environment.undo)
            if not self.settings.rdma_device_on(target.backend):
                environment.delenv("DOCA_PY_RDMA_DEVICE", raising=False)
            if target.backend == "native":
                cleanup.enter_context(self._card.reserved())
                cleanup.callback(self._check_card_after, run)
            run.target = target
            yield

    def _check_card_after(self, run: TestRun) -> None:
        if run.failed:
            self._card.check_health(run.item.nodeid)

    @cached_property
    def _card(self) -> Card:
        from doca_py._pytest.card import Card

        return Card(self.targets.backends["native"], self._lost_marker())

    def _lost_marker(self) -> Path:
        """A file, so that every xdist worker of the run learns that the card is lost."""
        return Path(tempfile.gettempdir(), f"doca_py-{self._run_id}.lost")

    def _remove_lost_marker(self) -> None:
        with suppress(OSError):
            self._lost_marker().unlink()

    def _shared_by(self, item: pytest.Item) -> dict[str, WatchedDevice]:
        names = markers.shared_fixtures(item)
        return {name: device for name, device in self._shared.items() if name in names}

    # Hooks.

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: pytest.FixtureRequest) -> None:
        if fixturedef.argname in SHARED_FIXTURES:
            self._finishers[fixturedef.argname] = partial(fixturedef.finish, request)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        run = _run_of(item)
        for name, device in self._shared_by(item).items():
            wanted = run.target and self.targets.open_options(run.target, item)
            if (run.target, wanted) != (device.target, device.options):
                cure = "Put the markers on all that share it, or use dpa_device"
                message = f"this test's markers cannot change {name}, which is shared. {cure}."
                pytest.fail(message, pytrace=False)
        yield
        if run.devices:
            run.check_findings(demand_expected=True)
        elif markers.required_findings(item):
            message = "dpa_expect watches only dpa_device, and this test does not use that fixture"
            pytest.fail(message, pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, None, None]:
        with self._until_teardown:
            yield
            # pytest would close a device that the next test replaces in that test's set-up, and
            # a finding at closing would then fail a test of another seed.
            if nextitem and (target := markers.target_of(nextitem)):
                for name, device in self._shared_by(nextitem).items():
                    if device.target != target:
                        self._finishers[name]()
        _run_of(item).check_findings(demand_expected=False)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        run, data = _run_of(item), dict[str, Any]()
        if run.target:
            data |= {"device": device_record(self.targets.backends[run.target.backend])}
            data |= {"pid": os.getpid()}
            for device in self._shared_by(item).values():
                run.watch(device)
        if report.failed and run.devices:
            run.explain(report)
            data["failure"] = run.describe_failure(call.excinfo)
        if report.failed or hasattr(report, "wasxfail"):
            run.failed = True
            run.excuse_findings()
        if report.when == "teardown":
            del item.stash[_RUN]  # A plugin may run the same item again.
            if self._coverage:
                data["coverage"], self._coverage = self._coverage, []
        if data:
            report.dpa = data  # type: ignore[attr-defined]
        return report


def _run_of(item: pytest.Item) -> TestRun:
    if _RUN not in item.stash:
        item.stash[_RUN] = TestRun(item)
    return item.stash[_RUN]


def _exported(**settings: object) -> pytest.MonkeyPatch:
    environment = pytest.MonkeyPatch()
    for name, value in settings.items():
        if value is not None:
            environment.setenv(f"DOCA_PY_{name.upper()}", str(value))
    return environment
