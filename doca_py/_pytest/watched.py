"""A fixture's device, which serves one test or several."""

from __future__ import annotations

import os
import shlex
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import pytest

from doca_py._device import Device
from doca_py._finding import Finding
from doca_py._pytest.markers import Target, fake_options
from doca_py._pytest.settings import FAKE_OPTIONS


@dataclass(eq=False)
class WatchedDevice:
    device: Device
    target: Target
    options: dict[str, Any]
    scope: pytest.Item | pytest.Collector
    """The test, class, module or session that the fixture belongs to."""
    rdma_device: str | None
    _counts: dict[int, int] = field(default_factory=dict)
    _last_state: str = ""

    def take_findings(self) -> dict[int, Finding]:
        """The findings that are new or have recurred since the last call, by their index."""
        new = {}
        for index, finding in enumerate(self.device.findings):
            if (count := finding.count) > self._counts.get(index, 0):
                self._counts[index] = count
                new[index] = finding
        return new

    def close(self) -> None:
        """Close the device, and keep its state for any finding that closing causes."""
        with closing(self.device):
            self._last_state = self.state()

    def state(self) -> str:
        return self._last_state if self.device.closed else self.device.describe()

    def replay(self, *, parametrized: bool) -> str:
        """The command that runs this device's tests again, since each may affect the next."""
        flags = [f"--dpa-backend={self.target.backend}"]
        options = self.options | {"rdma_device": self.rdma_device}
        if self.target.backend == "native":
            options["wire"] = self.scope.config.getoption("dpa_wire")
        for name in ("device", "rdma_device", "wire", *FAKE_OPTIONS, "timeout"):
            # A marker's options apply again by themselves.
            if options.get(name) is not None and name not in fake_options(self.scope):
                flags.append(f"--dpa-{name.replace('_', '-')}={options[name]}")
        if options.get("jit") and "jit" not in fake_options(self.scope):
            flags.append("--dpa-jit")
        tests = self._tests()
        if self.target.seed is not None:
            flags.append(f"--dpa-seed={self.target.seed}")
        elif self.target.backend == "fake":
            tests = [test.partition("[")[0] for test in tests]
            search = shlex.join(["pytest", *tests, *flags, "--dpa-seeds=50"])
            return f"This run had no seed. To look for one that repeats the failure:\n{search}"
        # --dpa-seeds=1 keeps the target in the test's id, and changes nothing on a card.
        return shlex.join(["pytest", *tests, *flags, *(["--dpa-seeds=1"] if parametrized else [])])

    def _tests(self) -> list[str]:
        node = self.scope
        if isinstance(node, pytest.Session):
            return node.config.args
        file = os.path.relpath(node.path, node.config.invocation_params.dir)
        return [file + "".join(node.nodeid.partition("::")[1:])]
