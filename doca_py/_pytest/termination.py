"""SIGTERM ends a pytest run as Ctrl-C does, so that fixtures close their devices."""

from __future__ import annotations

import os
import signal
from contextlib import suppress
from typing import Any

import pytest

from doca_py._driver.interrupts import SigtermAsInterrupt


class Termination:
    """A pytest plugin. A terminal sends Ctrl-C to xdist's workers too; this passes SIGTERM on."""

    def __init__(self, config: pytest.Config) -> None:
        self._sigterm = SigtermAsInterrupt().__enter__()
        config.add_cleanup(self._sigterm.__exit__)
        self._local_workers: dict[object, int] = {}

    def note_worker(self, report: pytest.TestReport) -> None:
        node, pid = getattr(report, "node", None), report.dpa.get("pid")
        if node and pid and node.gateway.spec.popen and not node.gateway.spec.via:
            self._local_workers[node] = pid

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._local_workers.pop(node, None)

    def pytest_keyboard_interrupt(self) -> None:
        if self._sigterm.received:
            for pid in self._local_workers.values():
                with suppress(OSError):
                    os.kill(pid, signal.SIGTERM)
