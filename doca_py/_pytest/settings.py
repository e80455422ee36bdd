"""The plugin's settings, from the command line and the ini file."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import pytest

_BACKENDS = ("auto", "fake", "native", "both")
FAKE_OPTIONS = ("checks", "release")
"""Settings that go to the fake as they are. Each is also in a table of pytest_plugin.py."""


class Settings(NamedTuple):
    backend: str
    device: str | None
    rdma_device: str | None
    seed: int | None
    seeds: int | None
    fake_options: dict[str, str]
    timeout: float | None
    coverage_file: str | None
    """None unless coverage was asked for."""

    @property
    def needs_card(self) -> bool:
        return self.backend in ("native", "both")

    def open_options(self, backend: str) -> dict[str, Any]:
        """Keywords for `dp.open`, the seed apart."""
        options: dict[str, Any] = {"timeout": self.timeout}
        if backend == "fake":
            options.update(self.fake_options, coverage=bool(self.coverage_file) or None)
        else:
            options.update(device=self.device)
        return {name: value for name, value in options.items() if value is not None}

    def rdma_device_on(self, backend: str) -> str | None:
        """A card's name means nothing to the fake, nor the fake's to a card."""
        name = self.rdma_device
        return name if name and name.startswith("fake") == (backend == "fake") else None


def read_settings(config: pytest.Config) -> Settings:
    backend = _text(config, "backend") or "auto"
    if backend not in _BACKENDS:
        raise pytest.UsageError(f"--dpa-backend must be {', '.join(_BACKENDS)}, not {backend!r}")
    # One seed on the command line means that seed alone, whatever count the ini file has.
    one_seed = config.getoption("dpa_seed") and not config.getoption("dpa_seeds")
    coverage = config.getoption("dpa_cov") or config.getoption("dpa_cov_file")
    coverage = coverage or config.getini("dpa_cov")
    given = {name: _text(config, name) or _variable(name) for name in FAKE_OPTIONS}
    given["checks"] = ",".join((given["checks"] or "").replace(",", " ").split())
    return Settings(
        backend,
        _text(config, "device"),
        _text(config, "rdma_device") or _variable("rdma_device"),
        _number(config, "seed", int, 0),
        None if one_seed else _number(config, "seeds", int, 1),
        {name: value for name, value in given.items() if value},
        _number(config, "timeout", float, 0),
        (_text(config, "cov_file") or "dpa-coverage.lcov") if coverage else None,
    )


def _text(config: pytest.Config, name: str) -> str | None:
    value = config.getoption(f"dpa_{name}") or config.getini(f"dpa_{name}")
    return (",".join(value) if isinstance(value, list) else str(value)).strip() or None


def _variable(name: str) -> str | None:
    return os.environ.get(f"DOCA_PY_{name.upper()}", "").strip() or None


def _number(config: pytest.Config, name: str, parse: Callable[[str], Any], least: int) -> Any:
    text = _text(config, name)
    if text is None:
        return None
    try:
        if (number := parse(text)) >= least:
            return number
    except ValueError:
        pass
    kind = "a whole number" if parse is int else "a number"
    raise pytest.UsageError(f"--dpa-{name} must be {kind}, {least} or more, not {text!r}")
