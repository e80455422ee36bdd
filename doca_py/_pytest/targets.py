"""Chooses the backends and the seeds that each test runs on."""

from __future__ import annotations

import warnings
from contextlib import closing
from functools import cached_property
from typing import Any

import pytest

from doca_py import _open
from doca_py._choice import Backend, open_runtime
from doca_py._core.discovery import DeviceInfo
from doca_py._errors import Error
from doca_py._pytest import markers
from doca_py._pytest.markers import SHARED_FIXTURES, Target
from doca_py._pytest.settings import Settings


class Targets:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def backends(self) -> dict[Backend, DeviceInfo]:
        """The backends of this run. One that will not open stops the run."""
        try:
            return {name: self._describe(name) for name in self._backend_names()}
        except Error as error:
            raise pytest.UsageError(f"--dpa-backend={self._settings.backend}: {error}") from None

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        """Repeat a test for each target. Its widest device fixture carries the parameter."""
        repeats = self._settings.seeds or self._settings.backend == "both"
        if repeats and (targets := self.allowed_for(metafunc.definition)):
            fixture = next(
                name for name in (*SHARED_FIXTURES, "dpa_device") if name in metafunc.fixturenames
            )
            metafunc.parametrize(fixture, targets, ids=str, indirect=True)

    def allowed_for(self, item: pytest.Item) -> list[Target]:
        needed = markers.needed_backends(item)
        seed, count = self._settings.seed, self._settings.seeds
        seeds = range(seed or 0, (seed or 0) + count) if count else [seed]
        pinned = markers.fake_options(item)
        if "seed" in pinned:
            seeds = [pinned["seed"]]
        return [
            Target(backend, seed)
            for backend in self.backends
            if needed <= {backend}
            for seed in (seeds if backend == "fake" else [None])
        ]

    def choose(self, item: pytest.Item) -> Target:
        """The target of a test that uses a device fixture."""
        if target := markers.target_of(item):
            return target
        first, *others = targets = self.allowed_for(item)
        chosen = next((each for each in targets if each.backend == "native"), first)
        if others:
            why = "pytest cannot repeat a unittest case, or a test that calls getfixturevalue"
            warnings.warn(pytest.PytestWarning(f"This runs only on {chosen}: {why}."), stacklevel=1)
        return chosen

    def open_options(self, target: Target, node: pytest.Item | pytest.Collector) -> dict[str, Any]:
        """Keywords for `dp.open`, with those of the markers on `node` and above it."""
        options = self._settings.open_options(target.backend)
        if target.backend == "fake":
            options |= {"seed": target.seed, **markers.fake_options(node)}
        return options

    def _backend_names(self) -> list[Backend]:
        backend = self._settings.backend
        if backend == "auto":
            with closing(open_runtime(None, _open.DEFAULT_TIMEOUT, {})) as runtime:
                backend = runtime.name
        names: list[Backend] = ["fake", "native"]
        return [name for name in names if backend in (name, "both")]

    def _describe(self, backend: Backend) -> DeviceInfo:
        with _open.open(backend, **self._settings.open_options(backend)) as device:
            return device.info
