"""Describes the host and the card for a report, and takes the card's lock."""

from __future__ import annotations

import platform
import re
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import metadata
from pathlib import Path
from typing import Any

from doca_py._core.card_lock import card_lock
from doca_py._core.discovery import as_dict
from doca_py._device import Device
from doca_py._driver.declarations import functions
from doca_py._native.ffi.module import load_module


def describe_host() -> dict[str, str]:
    return {
        "doca_py": metadata.version("doca-py"),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()}",
        "machine": platform.machine(),
    }


def describe_device(device: Device) -> dict[str, Any]:
    info = device.info
    description = as_dict(info)
    if info.backend == "native":
        maps = Path("/proc/self/maps").read_text(errors="replace")
        found = re.findall(r"/(lib(?:doca|flexio|ibverbs|mlx5)[^/\s]*)$", maps, re.MULTILINE)
        description["libraries"] = sorted(set(found))
        bound = load_module().lib
        description["functions_missing"] = [
            name for name in functions() if not hasattr(bound, name)
        ]
    return description


def lock_card(device: dict[str, Any] | None) -> AbstractContextManager[None]:
    """Wait until no test, probe or benchmark is using a described card, and hold it."""
    if device is None or device["backend"] == "fake":
        return nullcontext()
    notice = f"Waiting for {device['name']}, which a test, a probe or a benchmark is using."
    return card_lock(device["pci_address"], lambda: print(notice, file=sys.stderr, flush=True))


def headline(device: dict[str, Any]) -> str:
    """One line on a described card."""
    labels = {"firmware": "firmware", "DOCA": "doca_version"}
    labels |= {"FlexIO": "flexio_version", "dpacc": "dpacc_version"}
    versions = ", ".join(f"{label} {device[key] or 'unknown'}" for label, key in labels.items())
    return f"{device['model'] or 'A card'} ({device['name']}, {device['pci_address']}): {versions}"
