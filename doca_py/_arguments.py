"""Checks of the arguments that users pass."""

from __future__ import annotations

import logging
import operator
from bisect import bisect_left
from collections.abc import Collection
from math import inf
from typing import Any, TypeVar

from doca_py._errors import ArgumentTypeError, ArgumentValueError

T = TypeVar("T")
S = TypeVar("S", bound=str)

UINT32_MAX = 2**32 - 1
UINT64_MAX = 2**64 - 1


def integer(value: Any, what: str, lowest: float = -inf, highest: float = inf) -> int:
    """`value` as an int within the bounds, both included."""
    try:
        number = operator.index(value)
    except TypeError:
        raise ArgumentTypeError(f"{what} must be an integer, not {type(value).__name__}") from None
    if not lowest <= number <= highest:
        shown = f"{number:,}" if number.bit_length() <= 256 else f"of {number.bit_length()} bits"
        raise ArgumentValueError(f"{what} must be from {lowest:,} to {highest:,}, not {shown}")
    return number


def instance(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise ArgumentTypeError(f"{what} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def one_of(value: S, choices: Collection[str], what: str) -> S:
    if not isinstance(value, str) or value not in choices:
        listed = " or ".join(map(repr, choices))
        raise ArgumentValueError(f"{what} must be {listed}, not {value!r}")
    return value


def seconds(timeout: Any, default: float) -> float:
    """A `timeout=` argument in seconds, where None stands for the device's default."""
    if timeout is None:
        return default
    if not hasattr(timeout, "__float__"):
        raise ArgumentTypeError(f"timeout must be a number of seconds, not {timeout!r}")
    if not float(timeout) >= 0:
        raise ArgumentValueError(f"timeout must be zero or more seconds, not {timeout!r}")
    return float(timeout)


def blob(value: object, what: str) -> bytes:
    """The bytes that an `export()` gave, however they travelled."""
    if not isinstance(value, (bytes, bytearray, memoryview)):
        raise ArgumentTypeError(f"{what} must be bytes, not {type(value).__name__}")
    if not value:
        raise ArgumentValueError(f"{what} is empty")
    return bytes(value)


def log_level(level: Any, what: str, names: tuple[str, str, str, str, str]) -> str:
    """An SDK's name for a `logging` level. `names` run from DEBUG to ERROR, and then to none."""
    levels = logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR
    return names[bisect_left(levels, integer(level, what, 0, UINT32_MAX))]
