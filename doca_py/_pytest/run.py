"""One test's use of one device: what it expected, and what to show if it fails."""

from __future__ import annotations

import logging
import os
import re
import shlex
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import pytest

from doca_py._errors import DpaWarning
from doca_py._pytest.markers import expected_findings, fake_options, target_of
from doca_py._pytest.settings import FAKE_OPTIONS, Settings
from doca_py._runtime.interface import DEVICE_LOGGER

if TYPE_CHECKING:
    from doca_py._device import Device

_LOG_LINES = 200
_CLOSING_HINT = "(To expect one that comes with closing, close its context within the test.)"


class _LogTail(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: deque[str] = deque(maxlen=_LOG_LINES)

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(f"{record.levelname:8} {record.getMessage()}")


class TestRun:
    def __init__(
        self, item: pytest.Item, device: Device, options: dict[str, Any], settings: Settings
    ) -> None:
        self.device = device
        self.counts_lines = bool(options.get("coverage"))
        self._item = item
        self._options = options | {"rdma_device": settings.rdma_device_on(device.backend)}
        self._log = _LogTail()
        self._judged = 0
        self._last_state = ""
        self._allowed, self._required = expected_findings(item)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Keep the device log, and keep expected findings out of pytest's warnings."""
        for code in self._allowed:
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

    def close(self) -> None:
        """Close the device, and keep its state for any finding that this brings out."""
        with ExitStack() as cleanup:
            cleanup.callback(self.device.close)
            self._last_state = self._state()

    def excuse_findings(self) -> None:
        """The test has failed or was expected to, so the findings until now need not fail it."""
        self._judged = len(self.device.findings)

    def verdict(self, *, demand_expected: bool) -> str:
        """Why the findings that are not yet excused fail the test. Empty if they do not."""
        findings = self.device.findings
        fresh = findings[self._judged :]
        problems = [f"unexpected finding: {f}" for f in fresh if f.code not in self._allowed]
        missing = self._required - {finding.code for finding in findings}
        if missing and demand_expected and self.device.backend == "fake":
            problems += [f"the expected finding {code} did not occur" for code in sorted(missing)]
            problems.append(_CLOSING_HINT)
        return "\n".join(problems)

    def explain(self, report: pytest.TestReport) -> None:
        """Add to a failure's report whatever it does not show already."""
        shown = report.longreprtext
        findings = [text for text in map(str, self.device.findings) if _headline(text) not in shown]
        logged = any(DEVICE_LOGGER in text for _, text in report.sections)
        sections = {
            "DPA findings": "\n".join(findings),
            "DPA device log": "" if logged else "\n".join(self._log.lines),
            "DPA device state": self._state(),
            "DPA replay": self._replay(),
        }
        report.sections += [(title, text) for title, text in sections.items() if text]

    def _state(self) -> str:
        return self._last_state if self.device.closed else self.device.describe()

    def _replay(self) -> str:
        item, backend = self._item, self.device.backend
        file = os.path.relpath(item.path, item.config.invocation_params.dir)
        test = f"{file}::{item.nodeid.partition('::')[2]}"
        flags = [f"--dpa-backend={backend}"]
        for name in ("device", "rdma_device", *FAKE_OPTIONS, "timeout"):
            # A marker's options apply again by themselves.
            if self._options.get(name) is not None and name not in fake_options(item):
                flags.append(f"--dpa-{name.replace('_', '-')}={self._options[name]}")
        target = target_of(item)
        seed = target.seed if target else self._options.get("seed")
        if seed is not None:
            flags += [f"--dpa-seed={seed}", *(["--dpa-seeds=1"] if target else [])]
            return shlex.join(["pytest", test, *flags])
        if backend == "native":
            # A count of seeds keeps the backend in the test's name, and changes nothing on a card.
            return shlex.join(["pytest", test, *flags, *(["--dpa-seeds=1"] if target else [])])
        search = shlex.join(["pytest", test.partition("[")[0], *flags, "--dpa-seeds=50"])
        return f"This run had no seed. To look for one that repeats the failure:\n{search}"


def _headline(finding: str) -> str:
    """Its first line, less the count, which may have grown since it was shown."""
    return finding.partition("\n")[0].rpartition("]")[0]
