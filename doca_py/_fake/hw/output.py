"""Where device code prints."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Protocol

from doca_py._runtime.device_log import log_device_line

_LONGEST_LINE = 1 << 16


class Output(Protocol):
    """A sink, an open file, or anything else with `write`."""

    def write(self, text: str, /) -> object: ...


class Sink:
    """The fake's LogSink: whole lines go to the device logger."""

    def __init__(self, path: str, forget: Callable[[str], object]) -> None:
        self.path = path
        self._forget = forget
        self._unfinished = ""

    @property
    def file(self) -> Sink:
        return self

    def write(self, text: str, level: int = logging.INFO) -> None:
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        if len(self._unfinished) > _LONGEST_LINE:
            lines, self._unfinished = [*lines, self._unfinished], ""
        for line in lines:
            log_device_line(level, line)

    def close(self) -> None:
        self._forget(self.path)
        if self._unfinished:
            self.write("\n")


class LogFile:
    """An ordinary path. It is opened for each write, so that no descriptor is held."""

    def __init__(self, path: str) -> None:
        self._path = path
        open(path, "w").close()

    def write(self, text: str) -> None:
        """A line that cannot be written is dropped, as on a card."""
        with suppress(OSError), open(self._path, "a", encoding="utf-8", errors="replace") as file:
            file.write(text)


STANDARD_OUTPUT: Output = SimpleNamespace(write=lambda text: sys.stdout.write(text))
"""Looks `sys.stdout` up each time, since a test runner replaces it."""
