"""The run's header and summary, and the rules that can fail a run in which no test failed."""

from __future__ import annotations

import platform
from typing import Any

import pytest

from doca_py._pytest.settings import Settings
from doca_py._pytest.summary import Summary, device_record, header_line
from doca_py._pytest.targets import Targets


class Reporting:
    """A pytest plugin."""

    def __init__(self, config: pytest.Config, settings: Settings, targets: Targets) -> None:
        self.summary = Summary(config.rootpath)
        self._config = config
        self._settings = settings
        self._targets = targets
        self._in_worker = hasattr(config, "workerinput")
        self._concludes = not self._in_worker and not config.getoption("collectonly")
        # A controller that hands its tests to other machines may have no card itself.
        is_local = all(spec.rpartition("*")[2] == "popen" for spec in config.getoption("tx", []))
        self._opens_at_start = is_local and not self._in_worker
        self._announced = False
        self._skipped = False
        self._lcov_note = ""

    def pytest_sessionstart(self) -> None:
        for info in self._targets.backends.values() if self._opens_at_start else ():
            self.summary.add_device(device_record(info))

    def pytest_report_header(self) -> list[str]:
        if not self._opens_at_start:
            return []
        self._announced = True
        return [header_line(device_record(info)) for info in self._targets.backends.values()]

    def pytest_report_collectionfinish(self) -> list[str]:
        return [] if self._announced else self.pytest_report_header()

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> pytest.CollectReport | None:
        """Report a worker's missing card. If the worker raised, xdist would restart it for ever."""
        if self._in_worker and isinstance(collector, pytest.Session):
            try:
                _ = self._targets.backends
            except pytest.UsageError as error:
                return pytest.CollectReport("", "failed", f"{platform.node()}: {error}", [])
        return None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._skipped |= report.skipped

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._skipped |= report.skipped

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._concludes:
            return
        if file := self._settings.coverage_file:
            try:
                self.summary.write_lcov(self._config.invocation_params.dir / file)
                self._lcov_note = f"LCOV written to {file}"
            except OSError as error:
                self._lcov_note = f"LCOV could not be written: {error}"
        for plugin in self._config.pluginmanager.get_plugins():
            # What record_testsuite_property calls. That fixture does nothing under xdist.
            if record := getattr(plugin, "add_global_property", None):
                for name, value in self.summary.properties().items():
                    record(name, value)
        if self._problems() and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._concludes:
            return
        if not self._announced:
            for line in sorted(self.summary.devices):
                terminalreporter.line(line)
        if self._lcov_note:
            terminalreporter.section("DPA kernel coverage")
            table = self.summary.coverage_table(self._config.invocation_params.dir)
            terminalreporter.line("\n".join([*table, self._lcov_note]))
            if counts := self.summary.counts_tables():
                terminalreporter.section("DPA stack use and hotspots")
                terminalreporter.line(counts)
        for problem in self._problems():
            terminalreporter.line(problem, red=True)

    def _problems(self) -> list[str]:
        problems, settings, used = [], self._settings, self.summary.backends_used
        if settings.needs_card and "native" not in used and (self._skipped or used):
            problems.append(
                f"--dpa-backend={settings.backend} fails: no test ran on the card. "
                "Tests count if they use its fixtures or are marked dpa_hardware."
            )
        hit, lines = self.summary.covered_lines()
        if (least := settings.least_coverage) and (not lines or 100 * hit / lines < least):
            ran = f"{hit} of {lines} lines ran" if lines else "no C kernel ran on the fake"
            problems.append(f"--dpa-cov-fail-under={least:g} fails: {ran}.")
        return problems
