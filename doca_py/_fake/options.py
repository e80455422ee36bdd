"""The options of `dp.open("fake", ...)`, checked."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from typing import Any

from doca_py import _arguments as arguments
from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._fake.profile import DeviceProfile
from doca_py._fake.report.catalogue import rule_of
from doca_py._releases import NEWEST, named_release

_NAMES = ("seed", "checks", "watchdog", "profile", "silence", "coverage", "release", "mode", "jit")
_LEVELS = ("default", "all", "none")
_ON, _OFF = ("1", "true", "yes", "on"), ("", "0", "false", "no", "off")
_DEFAULT_PROFILE = DeviceProfile()
# Some releases may allow these, so they must not fail a suite that has named no release.
_DEPEND_ON_RELEASE = frozenset({"event-add-unsupported"})


class Options:
    def __init__(self, given: dict[str, Any]) -> None:
        for name in given.keys() - _NAMES:
            raise ArgumentTypeError(f"the fake has no option {name!r}; it has {', '.join(_NAMES)}")
        self.seed = _seed(given.get("seed"))
        self.checks = _checks(given.get("checks"))
        profile = _DEFAULT_PROFILE if given.get("profile") is None else given["profile"]
        self.profile = arguments.instance(profile, DeviceProfile, "profile")
        self.kill_time = _watchdog(given.get("watchdog"), self.profile)
        self.silence = _words("silence", given.get("silence") or ())
        self.coverage = bool(given.get("coverage"))
        named = named_release(given.get("release"))
        self.release = named or NEWEST
        self.only_logged = frozenset() if named else _DEPEND_ON_RELEASE - self.checks
        """The warnings that go to the log, and are no findings."""
        self.mode = _mode(given.get("mode"))
        self.jit = _jit(given.get("jit"))


def _mode(mode: Any) -> str | None:
    """The card's mode, or None for a program that should work in both."""
    source = "mode"
    if mode is None:
        source, mode = "DOCA_PY_MODE", os.environ.get("DOCA_PY_MODE", "").strip() or None
    if mode is not None and str(mode).lower() not in ("dpu", "nic"):
        raise ArgumentValueError(f"{source} must be 'dpu' or 'nic', not {mode!r}")
    return None if mode is None else str(mode).lower()


def _jit(jit: Any) -> bool:
    if jit is None:
        return parse_switch(os.environ.get("DOCA_PY_JIT", ""), "DOCA_PY_JIT")
    if jit not in (True, False):
        raise ArgumentTypeError(f"jit must be True or False, not {jit!r}")
    return bool(jit)


def parse_switch(text: str, source: str) -> bool:
    """Whether a variable, which `source` names, is on. A blank one is off."""
    word = text.strip().lower()
    if word not in (*_ON, *_OFF):
        raise ArgumentValueError(f"{source} must be 1 or 0, not {text!r}")
    return word in _ON


def parse_seed(text: str, source: str) -> int | None:
    """The seed in a variable or an option, which `source` names. A blank one has none."""
    try:
        return int(text) if text.strip() else None
    except ValueError:
        raise ArgumentValueError(f"{source} must be an integer, not {text!r}") from None


def _seed(seed: Any) -> int | None:
    if seed is None:
        return parse_seed(os.environ.get("DOCA_PY_SEED", ""), "DOCA_PY_SEED")
    return arguments.integer(seed, "seed")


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


def _watchdog(seconds: Any, profile: DeviceProfile) -> float:
    if seconds is None:
        return profile.kill_time
    if isinstance(seconds, bool) or not isinstance(seconds, (int, float)):
        raise ArgumentTypeError(f"watchdog must be seconds, not {type(seconds).__name__}")
    if not 0 < seconds <= math.inf:
        raise ArgumentValueError(f"watchdog must be more than 0 seconds, not {seconds!r}")
    return seconds
