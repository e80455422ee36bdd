"""One run of one test: the findings that it caused, and what to show if it fails."""

from __future__ import annotations

import logging
import os
import re
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from doca_py._errors import DpaWarning
from doca_py._finding import Finding
from doca_py._pytest.markers import Target, allowed_findings, required_findings, target_of
from doca_py._pytest.watched import WatchedDevice
from doca_py._runtime.interface import DEVICE_LOGGER

_LOG_LINES = 200
_CLOSING_HINT = "(To expect one that comes with closing, close its context within the test.)"


class _LogTail(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: deque[str] = deque(maxlen=_LOG_LINES)

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(f"{record.levelname:8} {record.getMessage()}")


class TestRun:
    def __init__(self, item: pytest.Item) -> None:
        self.item = item
        self.target: Target | None = None
        """None until the test has a device, or a marker that names a backend."""
        self.devices: list[WatchedDevice] = []
        self.failed = False
        self._log = _LogTail()
        self._seen: dict[tuple[WatchedDevice, int], Finding] = {}
        self._excused = 0
        self._verdict: BaseException | None = None

    def watch(self, device: WatchedDevice) -> None:
        if device not in self.devices:
            self.devices.append(device)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Keep the device log, and keep expected findings out of pytest's warnings."""
        for code in allowed_findings(self.item):
            warnings.filterwarnings("ignore", rf"(?s).*\[{re.escape(code)}\]", DpaWarning)
        logger = logging.getLogger(DEVICE_LOGGER)
        level = logger.level
        if not logger.isEnabledFor(logging.INFO):
            logger.setLevel(logging.INFO)
        logger.addHandler(self._log)
        try:
            yield
        finally:
            logger.removeHandler(self._log)
            logger.setLevel(level)

    def check_findings(self, *, demand_expected: bool) -> None:
        """Fail the test on an unexpected finding, and if asked on a missing one."""
        problems = [f"unexpected finding: {finding}" for finding in self._unexpected()]
        if demand_expected and self.target and self.target.backend == "fake":
            missing = required_findings(self.item) - {f.code for f in self._findings()}
            problems += [f"the expected finding {code} did not occur" for code in sorted(missing)]
            problems += [_CLOSING_HINT] if missing else []
        if problems:
            self._verdict = pytest.fail.Exception("\n".join(problems), pytrace=False)
            raise self._verdict

    def excuse_findings(self) -> None:
        """The test has failed or was expected to, so the findings until now need not fail it."""
        self._excused = len(self._findings())

    def explain(self, report: pytest.TestReport) -> None:
        """Add to a failure's report whatever it does not show already."""
        shown = report.longreprtext
        logged = any(DEVICE_LOGGER in text for _, text in report.sections)
        parametrized = target_of(self.item) is not None
        sections = {
            "DPA findings": [str(f) for f in self._findings() if _headline(f) not in shown],
            "DPA device log": [] if logged else self._log.lines,
            "DPA device state": [each.state() for each in self.devices],
            "DPA replay": [each.replay(parametrized=parametrized) for each in self.devices],
        }
        report.sections += [(title, "\n".join(text)) for title, text in sections.items() if text]

    def describe_failure(self, error: pytest.ExceptionInfo[BaseException] | None) -> dict[str, Any]:
        """What `repeats.py` compares failures by, in plain values that xdist can send."""
        causes = [f"{f.code}{_at(f.file, f.line)}" for f in self._unexpected()]
        if error is None:
            causes.append("a failure with no exception")
        elif not (causes and (error.value is self._verdict or _is_finding(error.value))):
            frames = [each for each in error.traceback if each.path == self.item.path]
            place = _at(str(self.item.path), frames[-1].lineno + 1) if frames else ""
            causes.append(error.typename + place)
        target = target_of(self.item)
        before, _, after = self.item.nodeid.rpartition(str(target))
        return {
            "test": f"{before}fake{after}",
            "seed": target and target.seed,
            "causes": list(dict.fromkeys(causes)),
            "headlines": [_headline(finding) for finding in self._findings()],
        }

    def _findings(self) -> list[Finding]:
        for device in self.devices:
            self._seen |= {(device, key): each for key, each in device.take_findings().items()}
        return list(self._seen.values())

    def _unexpected(self) -> list[Finding]:
        findings = self._findings()[self._excused :]
        return [each for each in findings if each.code not in allowed_findings(self.item)]


def _is_finding(error: BaseException) -> bool:
    return bool(getattr(error, "findings", None) or getattr(error, "finding", None))


def _at(file: str | None, line: int | None) -> str:
    return f" at {os.path.basename(file)}:{line}" if file else ""


def _headline(finding: Finding) -> str:
    """A finding's first line without its count, which may have grown since it was shown."""
    return str(finding).partition("\n")[0].rpartition("]")[0]
