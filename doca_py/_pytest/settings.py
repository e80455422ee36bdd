"""The plugin's settings, from the command line and the ini file."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import pytest

_BACKENDS = ("auto", "fake", "native", "both")


class Settings(NamedTuple):
    backend: str
    device: str | None
    seed: int | None
    seeds: int | None
    checks: str | None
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
            options.update(checks=self.checks, coverage=bool(self.coverage_file) or None)
        else:
            options.update(device=self.device)
        return {name: value for name, value in options.items() if value is not None}


def read_settings(config: pytest.Config) -> Settings:
    backend = _text(config, "backend") or "auto"
    if backend not in _BACKENDS:
        raise pytest.UsageError(f"--dpa-backend must be {', '.join(_BACKENDS)}, not {backend!r}")
    # One seed on the command line means that seed alone, whatever count the ini file has.
    one_seed = config.getoption("dpa_seed") and not config.getoption("dpa_seeds")
    coverage = config.getoption("dpa_cov") or config.getoption("dpa_cov_file")
    coverage = coverage or config.getini("dpa_cov")
    checks = _text(config, "checks") or os.environ.get("DOCA_PY_CHECKS", "")
    return Settings(
        backend,
        _text(config, "device"),
        _number(config, "seed", int, 0),
        None if one_seed else _number(config, "seeds", int, 1),
        ",".join(checks.replace(",", " ").split()) or None,
        _number(config, "timeout", float, 0),
        (_text(config, "cov_file") or "dpa-coverage.lcov") if coverage else None,
    )


def _text(config: pytest.Config, name: str) -> str | None:
    value = config.getoption(f"dpa_{name}") or config.getini(f"dpa_{name}")
    return (",".join(value) if isinstance(value, list) else str(value)).strip() or None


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
