"""Where the package keeps its C files."""

from __future__ import annotations

import os

PROGRAM_DIR = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
INCLUDE_DIR = os.path.join(PROGRAM_DIR, "rv64", "include")

_PACKAGE = os.path.dirname(PROGRAM_DIR)


def kernels_dir() -> str:
    """The bundled kernels: inside the package in a wheel, and beside it in a checkout."""
    installed = os.path.join(_PACKAGE, "_kernels")
    beside = os.path.join(os.path.dirname(_PACKAGE), "dpa_kernels")
    return installed if os.path.isdir(installed) else beside


def bundled_sources() -> list[str]:
    folder = kernels_dir()
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name[-2:] == ".c"]


def without_bundled(sources: list[str]) -> list[str]:
    """Every program links the bundled kernels anyway, so naming one must not link it twice."""
    bundled = {os.path.realpath(path) for path in bundled_sources()}
    return [path for path in sources if os.path.realpath(path) not in bundled]


def is_inside(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip(os.sep) + os.sep)
