"""Reuses a build's result for as long as the files that went into it are unchanged."""

from __future__ import annotations

import functools
import os
import pickle
import time
from collections.abc import Callable
from typing import TypeVar

from doca_py._program.building import cache
from doca_py._program.building.paths import PROGRAM_DIR

T = TypeVar("T")
Digests = dict[str, str | None]
"""A hash of each file's content, or None if there is no such file."""


def reuse(identity: object, build: Callable[[set[str]], T]) -> T:
    """The cached result for `identity`, or a new one.

    `build` adds to its argument each path whose content matters, and each whose absence does.
    """
    return reuse_with_digests(identity, build)[0]


def reuse_with_digests(identity: object, build: Callable[[set[str]], T]) -> tuple[T, Digests]:
    """As `reuse`, with the state of the files that the result was built from."""
    # Entries hold pickled classes of the build code, so they expire with it.
    key = cache.key_of(code_version(PROGRAM_DIR), identity)
    result: T
    if stored := cache.get(key):
        digests, result = pickle.loads(stored)
        if not changed_files(digests):
            return result, digests
    started = time.time_ns()
    watched: set[str] = set()
    result = build(watched)
    digests = {path: _digest(path) for path in watched}
    # If a file was saved during the build, there is no telling which version the compiler read.
    if not any(_changed_since(path, started) for path, digest in digests.items() if digest):
        cache.put(key, pickle.dumps((digests, result), protocol=5))
    return result, digests


def changed_files(digests: Digests) -> list[str]:
    return sorted(path for path, digest in digests.items() if _digest(path) != digest)


def file_identity(path: str) -> tuple[str, int, int]:
    """A tool's path, size and date, which identify its version without reading it."""
    status = os.stat(path)
    return os.path.realpath(path), status.st_size, status.st_mtime_ns


@functools.cache
def code_version(folder: str) -> str:
    """A hash of the modules under a folder: by size and date, as Python checks its bytecode."""
    entries = [each for each in os.scandir(folder) if each.name != "__pycache__"]
    below = [code_version(each.path) for each in entries if each.is_dir()]
    modules = [(each.path, each.stat()) for each in entries if each.name.endswith(".py")]
    return cache.key_of(sorted(below), sorted((p, s.st_size, s.st_mtime_ns) for p, s in modules))


def _digest(path: str) -> str | None:
    content = cache.read(path) if os.path.isfile(path) else None
    return None if content is None else cache.key_of(content)


def _changed_since(path: str, moment: int) -> bool:
    try:
        return moment <= os.stat(path).st_ctime_ns <= time.time_ns()
    except OSError:
        return True
