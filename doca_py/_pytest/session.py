"""One pytest run: which backends and seeds each test gets, and how it is judged."""

from __future__ import annotations

import os
import uuid
import warnings
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pytest

from doca_py import _open
from doca_py._choice import open_runtime
from doca_py._errors import Error
from doca_py._pytest import markers
from doca_py._pytest.markers import Target
from doca_py._pytest.run import TestRun
from doca_py._pytest.settings import read_settings
from doca_py._pytest.summary import Summary, device_record, header_line
from doca_py._pytest.termination import Termination

if TYPE_CHECKING:
    from doca_py._core.info import DeviceInfo
    from doca_py._device import Device
    from doca_py._pytest.card import Card

_RUN = pytest.StashKey[TestRun]()
_BACKEND = pytest.StashKey[str]()
_FAILED = pytest.StashKey[bool]()
_STASHED: tuple[pytest.StashKey[Any], ...] = _RUN, _BACKEND, _FAILED


class Session:
    """A pytest plugin, registered only when a project uses doca_py."""

    def __init__(self, config: pytest.Config) -> None:
        self.summary = Summary()
        self._config = config
        self.settings = settings = read_settings(config)
        self._infos: dict[str, DeviceInfo] = {}
        self._in_worker = hasattr(config, "workerinput")
        self._announced = False
        self._skipped = False
        self._lcov_note = ""
        # Devices that tests open for themselves, also in scripts, follow the same settings.
        backend = settings.backend if settings.backend in ("fake", "native") else None
        environment = _exported(
            backend=backend,
            device=settings.device,
            rdma_device=settings.rdma_device,
            seed=settings.seed,
            **settings.fake_options,
        )
        config.add_cleanup(environment.undo)
        self._termination = Termination(config)
        config.pluginmanager.register(self._termination)
        self._until_teardown = ExitStack()
        config.add_cleanup(self._until_teardown.close)

    # Choosing targets.

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        if self.settings.seeds or self.settings.backend == "both":
            targets = self._targets(metafunc.definition)
            if targets:
                metafunc.parametrize("dpa_device", targets, ids=str, indirect=True)

    def apply_markers(self, item: pytest.Item) -> None:
        if marker_error := markers.marker_error(item):
            pytest.fail(marker_error, pytrace=False)
        needed, target = markers.needed_backends(item), markers.target_of(item)
        # A parameter's marker, or one that a hook adds, is not known when the targets are chosen.
        if not needed <= ({target.backend} if target else self._backends().keys()):
            reason = "needs a card" if "native" in needed else "needs the fake backend"
            raise pytest.skip.Exception(reason, _use_item_location=True)
        if needed and "dpa_device" not in getattr(item, "fixturenames", ()):
            # It opens a device for itself, or starts a program that does.
            self._until_teardown.enter_context(self._using(item, self._targets(item)[0]))

    def _backends(self) -> dict[str, DeviceInfo]:
        """The backends of this run. One that will not open stops the run."""
        if not self._infos:
            try:
                self._infos = {name: self._describe(name) for name in self._backend_names()}
            except Error as error:
                message = f"--dpa-backend={self.settings.backend}: {error}"
                raise pytest.UsageError(message) from None
        return self._infos

    def _backend_names(self) -> list[str]:
        if self.settings.backend == "auto":
            with closing(open_runtime(None, _open.DEFAULT_TIMEOUT, {})) as runtime:
                return [runtime.name]
        return ["fake", "native"] if self.settings.backend == "both" else [self.settings.backend]

    def _describe(self, backend: str) -> DeviceInfo:
        with _open.open(backend, **self.settings.open_options(backend)) as device:
            return device.info

    def _targets(self, item: pytest.Item) -> list[Target]:
        needed = markers.needed_backends(item)
        seed, count = self.settings.seed, self.settings.seeds
        if seed is None and os.environ.get("DOCA_PY_SEED", "").isdecimal():
            seed = int(os.environ["DOCA_PY_SEED"])
        seeds = range(seed or 0, (seed or 0) + count) if count else [seed]
        pinned = markers.fake_options(item)
        if "seed" in pinned:
            seeds = [pinned["seed"]]
        return [
            Target(backend, seed)
            for backend in self._backends()
            if needed <= {backend}
            for seed in (seeds if backend == "fake" else [None])
        ]

    # Providing devices.

    def provide_device(self, request: pytest.FixtureRequest) -> Iterator[Device]:
        item = request.node
        target = self._target_for(request)
        options = self.settings.open_options(target.backend)
        if target.backend == "fake":
            options |= {"seed": target.seed, **markers.fake_options(item)}
        with ExitStack() as cleanup:
            if _BACKEND not in item.stash:
                cleanup.enter_context(self._using(item, target))
            card = self._card if target.backend == "native" else None
            device = _open_for(item, target.backend, options, card)
            run = item.stash[_RUN] = TestRun(item, device, options, self.settings)
            with run.listening(), closing(run):
                yield device
        if verdict := run.verdict(demand_expected=False):
            pytest.fail(verdict, pytrace=False)

    def _target_for(self, request: pytest.FixtureRequest) -> Target:
        if target := markers.target_of(request.node):
            return target
        if hasattr(request, "param"):
            message = "dpa_device takes no parameter. Use the markers dpa_fake and dpa_hardware."
            pytest.fail(message, pytrace=False)
        first, *others = targets = self._targets(request.node)
        chosen = next((each for each in targets if each.backend == "native"), first)
        if others:
            why = "pytest cannot repeat a unittest case, or a test that calls getfixturevalue"
            warnings.warn(pytest.PytestWarning(f"This runs only on {chosen}: {why}."), stacklevel=1)
        return chosen

    @contextmanager
    def _using(self, item: pytest.Item, target: Target) -> Iterator[None]:
        """Point `dp.open()` at the target. A card is held, and checked if the test went wrong."""
        with ExitStack() as cleanup:
            environment = _exported(backend=target.backend, seed=target.seed)
            cleanup.callback(environment.undo)
            if not self.settings.rdma_device_on(target.backend):
                environment.delenv("DOCA_PY_RDMA_DEVICE", raising=False)
            if target.backend == "native":
                cleanup.enter_context(self._card.reserved())
                cleanup.callback(self._check_card_after, item)
            item.stash[_BACKEND] = target.backend
            yield

    def _check_card_after(self, item: pytest.Item) -> None:
        if _FAILED in item.stash:
            self._card.check_health(item.nodeid)

    @cached_property
    def _card(self) -> Card:
        from doca_py._pytest.card import Card

        worker = getattr(self._config, "workerinput", {})
        return Card(self._backends()["native"], worker.get("testrunuid") or uuid.uuid4().hex)

    def add_report(self, report: pytest.TestReport) -> None:
        self.summary.add(report)
        self._termination.note_worker(report)

    # Hooks.

    def pytest_sessionstart(self) -> None:
        self.summary.devices |= {
            name: device_record(info) for name, info in self._backends().items()
        }

    def pytest_report_header(self) -> list[str]:
        self._announced = True
        return [header_line(device_record(info)) for info in self._backends().values()]

    def pytest_report_collectionfinish(self) -> list[str]:
        return [] if self._announced else self.pytest_report_header()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        yield
        if run := item.stash.get(_RUN, None):
            if verdict := run.verdict(demand_expected=True):
                pytest.fail(verdict, pytrace=False)
        elif markers.expected_findings(item).required:
            message = "dpa_expect watches only dpa_device, and this test does not use that fixture"
            pytest.fail(message, pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        with self._until_teardown:
            yield

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if (backend := item.stash.get(_BACKEND, None)) is None:
            return report
        data: dict[str, Any] = {
            "device": device_record(self._backends()[backend]),
            "pid": os.getpid(),
        }
        report.dpa = data  # type: ignore[attr-defined]
        run = item.stash.get(_RUN, None)
        if report.failed or hasattr(report, "wasxfail"):
            item.stash[_FAILED] = True
            if run:
                run.excuse_findings()
                if report.failed:
                    run.explain(report)
        if report.when == "teardown":
            if run and run.counts_lines:
                covered = run.device.coverage().items()
                data["coverage"] = {file: list(hits.items()) for file, hits in covered}
            # A plugin may run the same item again.
            for key in _STASHED:
                if key in item.stash:
                    del item.stash[key]
        return report

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._skipped |= report.skipped

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._skipped |= report.skipped

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._in_worker or self._config.getoption("collectonly"):
            return
        if self.settings.coverage_file:
            self._lcov_note = self._write_lcov(self.settings.coverage_file)
        for plugin in self._config.pluginmanager.get_plugins():
            # What record_testsuite_property calls. That fixture does nothing under xdist.
            if record := getattr(plugin, "add_global_property", None):
                for name, value in self.summary.properties().items():
                    record(name, value)
        if self._passed_by_skipping() and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._in_worker or self._config.getoption("collectonly"):
            return
        if not self._announced:
            for device in self.summary.devices.values():
                terminalreporter.line(header_line(device))
        if self._passed_by_skipping():
            message = f"--dpa-backend={self.settings.backend} fails: no test ran on the card"
            hint = "Tests count if they use its fixtures or are marked dpa_hardware."
            terminalreporter.line(f"{message}. {hint}", red=True)
        if self._lcov_note:
            terminalreporter.section("DPA kernel coverage")
            table = self.summary.coverage_table(self._config.invocation_params.dir)
            terminalreporter.line("\n".join([*table, self._lcov_note]))

    def _passed_by_skipping(self) -> bool:
        used = self.summary.backends_used
        return self.settings.needs_card and "native" not in used and bool(self._skipped or used)

    def _write_lcov(self, file: str) -> str:
        try:
            self.summary.write_lcov(self._config.invocation_params.dir / file)
        except OSError as error:
            return f"LCOV could not be written: {error}"
        return f"LCOV written to {file}"


def _exported(**settings: object) -> pytest.MonkeyPatch:
    environment = pytest.MonkeyPatch()
    for name, value in settings.items():
        if value is not None:
            environment.setenv(f"DOCA_PY_{name.upper()}", str(value))
    return environment


def _open_for(
    item: pytest.Item, backend: str, options: dict[str, Any], card: Card | None
) -> Device:
    try:
        return _open.open(backend, **options)
    except Error as error:
        if card is None:
            raise
        message = card.report_lost(item.nodeid, error)
    pytest.fail(message, pytrace=False)
