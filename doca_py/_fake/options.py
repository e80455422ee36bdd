"""The options of `dp.open("fake", ...)`, checked."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Iterable
from typing import Any

from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._fake.profile import DeviceProfile
from doca_py._fake.report.catalogue import rule_of

_NAMES = ("seed", "checks", "watchdog", "profile", "silence", "coverage")
_LEVELS = ("default", "all", "none")
_DEFAULT_PROFILE = DeviceProfile()


class Options:
    def __init__(self, given: dict[str, Any]) -> None:
        for name in given.keys() - _NAMES:
            raise ArgumentTypeError(f"the fake has no option {name!r}; it has {', '.join(_NAMES)}")
        self.seed = _seed(given.get("seed"))
        self.checks = _checks(given.get("checks"))
        self.profile = _profile(given.get("profile"))
        self.kill_time = _watchdog(given.get("watchdog"), self.profile)
        self.silence = _words("silence", given.get("silence") or ())
        self.coverage = bool(given.get("coverage"))


def _seed(seed: Any) -> int | None:
    if seed is None:
        text = os.environ.get("DOCA_PY_SEED", "").strip()
        try:
            return int(text) if text else None
        except ValueError:
            raise ArgumentValueError(f"DOCA_PY_SEED must be an integer, not {text!r}") from None
    try:
        return operator.index(seed)
    except TypeError:
        raise ArgumentTypeError(f"seed must be an integer, not {type(seed).__name__}") from None


def _checks(checks: Any) -> frozenset[str]:
    if checks is None:
        checks = os.environ.get("DOCA_PY_CHECKS", "").strip() or "default"
    words = _words("checks", checks)
    for word in words:
        if word not in _LEVELS:
            rule_of(word, "'default', 'all', 'none' or a finding code")
    return frozenset(words)


def _words(option: str, value: Any) -> list[str]:
    """A list of strings, or one string with commas in it."""
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    words = list(value) if isinstance(value, Iterable) else [value]
    if not all(isinstance(word, str) for word in words):
        raise ArgumentTypeError(f"{option} must be a string or a list of strings, not {value!r}")
    return words


def _profile(profile: Any) -> DeviceProfile:
    if profile is None:
        return _DEFAULT_PROFILE
    if not isinstance(profile, DeviceProfile):
        raise ArgumentTypeError(f"profile must be a DeviceProfile, not {type(profile).__name__}")
    return profile


def _watchdog(seconds: Any, profile: DeviceProfile) -> float:
    if seconds is None:
        return profile.kill_time
    if isinstance(seconds, bool) or not isinstance(seconds, (int, float)):
        raise ArgumentTypeError(f"watchdog must be seconds, not {type(seconds).__name__}")
    if not 0 < seconds <= math.inf:
        raise ArgumentValueError(f"watchdog must be more than 0 seconds, not {seconds!r}")
    return seconds
