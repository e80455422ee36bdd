"""The plugin's settings, from the command line and the ini file."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from typing import Any

import pytest

from doca_py._errors import ArgumentValueError
from doca_py._fake.options import parse_seed, parse_switch

_BACKENDS = ("auto", "fake", "native", "both")
FAKE_OPTIONS = ("checks", "release", "mode")
"""Settings that go to the fake as they are. Each is also in a table of pytest_plugin.py."""


class Settings:
    def __init__(self, config: pytest.Config) -> None:
        self.backend = backend = _text(config, "backend") or "auto"
        if backend not in _BACKENDS:
            known = ", ".join(_BACKENDS)
            raise pytest.UsageError(f"--dpa-backend must be {known}, not {backend!r}")
        self.needs_card = backend in ("native", "both")
        self.device = _text(config, "device")
        self.rdma_device = _text(config, "rdma_device") or _variable("rdma_device")
        self.wire = _text(config, "wire") or _variable("wire")
        self.seed = _seed(config)
        # One seed on the command line means that seed alone, whatever count the ini file has.
        one_seed = config.getoption("dpa_seed") and not config.getoption("dpa_seeds")
        self.seeds: int | None = None if one_seed else _number(config, "seeds", int, 1)
        given = {name: _text(config, name) or _variable(name) for name in FAKE_OPTIONS}
        given["checks"] = ",".join((given["checks"] or "").replace(",", " ").split())
        self.fake_options = {name: value for name, value in given.items() if value}
        self.timeout: float | None = _number(config, "timeout", float, 0)
        self.jit = _jit(config)
        self.least_coverage: float | None = _number(config, "cov_fail_under", float, 0, 100)
        asked = config.getoption("dpa_cov") or config.getoption("dpa_cov_file")
        asked = asked or config.getini("dpa_cov") or self.least_coverage is not None
        self.coverage_file = (_text(config, "cov_file") or "dpa-coverage.lcov") if asked else None
        """None unless coverage was asked for."""

    def open_options(self, backend: str) -> dict[str, Any]:
        """Keywords for `dp.open`, except the seed."""
        options: dict[str, Any] = {"timeout": self.timeout}
        if backend == "fake":
            options.update(self.fake_options, coverage=bool(self.coverage_file) or None)
            options.update(jit=self.jit or None)
        else:
            options.update(device=self.device)
        return {name: value for name, value in options.items() if value is not None}

    def rdma_device_on(self, backend: str) -> str | None:
        """The second function's name, unless it belongs to the other backend."""
        name = self.rdma_device
        return name if name and name.startswith("fake") == (backend == "fake") else None


def _text(config: pytest.Config, name: str) -> str | None:
    value = config.getoption(f"dpa_{name}") or config.getini(f"dpa_{name}")
    return (",".join(value) if isinstance(value, list) else str(value)).strip() or None


def _variable(name: str) -> str | None:
    return os.environ.get(f"DOCA_PY_{name.upper()}", "").strip() or None


def _seed(config: pytest.Config) -> int | None:
    option = _text(config, "seed")
    source, text = ("--dpa-seed", option) if option else ("DOCA_PY_SEED", _variable("seed") or "")
    try:
        return parse_seed(text, source)
    except ArgumentValueError:
        raise pytest.UsageError(f"{source} must be a whole number, not {text!r}") from None


def _jit(config: pytest.Config) -> bool:
    try:
        variable = parse_switch(_variable("jit") or "", "DOCA_PY_JIT")
    except ArgumentValueError as error:
        raise pytest.UsageError(str(error)) from None
    return bool(config.getoption("dpa_jit") or config.getini("dpa_jit") or variable)


def _number(
    config: pytest.Config,
    name: str,
    parse: Callable[[str], Any],
    least: int,
    most: float = math.inf,
) -> Any:
    text = _text(config, name)
    if text is None:
        return None
    try:
        if least <= (number := parse(text)) <= most:
            return number
    except ValueError:
        pass
    kind = "a whole number" if parse is int else "a number"
    bounds = f"{least} or more" if most == math.inf else f"from {least} to {most}"
    option = f"--dpa-{name.replace('_', '-')}"
    raise pytest.UsageError(f"{option} must be {kind}, {bounds}, not {text!r}")
