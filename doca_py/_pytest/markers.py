"""What a test asks for, by its markers and its parameters."""

from __future__ import annotations

from typing import Any, NamedTuple

import pytest

from doca_py._choice import Backend
from doca_py._errors import ArgumentValueError
from doca_py._fake.report.catalogue import rule_of

SHARED_FIXTURES = ("dpa_session_device", "dpa_module_device", "dpa_class_device")
_NEEDS = {"dpa_hardware": "native", "dpa_fake": "fake"}


class Target(NamedTuple):
    backend: Backend
    seed: int | None = None

    def __str__(self) -> str:
        return self.backend if self.seed is None else f"{self.backend}-seed{self.seed}"


def target_of(item: pytest.Item) -> Target | None:
    """The target in the test's name, if the run has several."""
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    return next((each for each in parameters.values() if isinstance(each, Target)), None)


def shared_fixtures(item: pytest.Item) -> list[str]:
    return [name for name in SHARED_FIXTURES if name in getattr(item, "fixturenames", ())]


def needed_backends(item: pytest.Item) -> set[str]:
    return {backend for marker, backend in _NEEDS.items() if item.get_closest_marker(marker)}


def fake_options(node: pytest.Item | pytest.Collector) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for marker in reversed(list(node.iter_markers("dpa_fake"))):
        options.update(marker.kwargs)
    return options


def allowed_findings(item: pytest.Item) -> set[str]:
    return {code for marker in item.iter_markers("dpa_expect") for code in marker.args}


def required_findings(item: pytest.Item) -> set[str]:
    strict = [each for each in item.iter_markers("dpa_expect") if each.kwargs.get("strict", True)]
    return {code for marker in strict for code in marker.args}


def marker_error(item: pytest.Item) -> str | None:
    """A message if the test's markers are invalid; pytest itself would ignore the mistake."""
    if len(needed_backends(item)) > 1:
        return "dpa_hardware and dpa_fake exclude each other, so this test could never run"
    if len(shared := shared_fixtures(item)) > 1:
        return f"a test can use one shared device, and this uses {' and '.join(shared)}"
    if any(marker.args for marker in item.iter_markers("dpa_fake")):
        return 'dpa_fake takes only keywords, as in dpa_fake(checks="all")'
    for marker in item.iter_markers("dpa_expect"):
        if not marker.args or marker.kwargs.keys() - {"strict"}:
            return 'dpa_expect takes codes and strict=, as in dpa_expect("data-race", strict=False)'
        try:
            for code in marker.args:
                rule_of(code)
        except ArgumentValueError as error:
            return f"dpa_expect: {error}"
    return None
