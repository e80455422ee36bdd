"""Changes to a fake that neither another thread nor Ctrl-C can cut in two."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from doca_py._driver.interrupts import InterruptsHeld
from doca_py._fake.hw.card import LOCK

T = TypeVar("T")


def atomically(function: Callable[..., T], *args: Any) -> T:
    with LOCK, InterruptsHeld():
        return function(*args)
