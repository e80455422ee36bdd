"""Gives tests the card one at a time, and fails them at once after it stops answering."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

import doca_py as dp
from doca_py import _open
from doca_py._core.card_lock import card_lock

_HEALTH_TIMEOUT = 10.0


class Card:
    def __init__(self, info: dp.DeviceInfo, lost_marker: Path) -> None:
        self._name = info.name
        self._pci_address = info.pci_address
        self._lost_marker = lost_marker

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Hold the card's lock. A shared device's reservation overlaps those of its tests."""
        with card_lock(self._pci_address):
            if self._lost_marker.exists():
                pytest.fail(self._lost_marker.read_text(encoding="utf-8"), pytrace=False)
            yield

    def open(self, test: str, options: dict[str, Any]) -> dp.Device:
        try:
            return _open.open("native", **options)
        except dp.Error as error:
            message = self._report_lost(test, error)
        pytest.fail(message, pytrace=False)

    def check_health(self, test: str) -> None:
        """After a failure, see whether the card still answers an RPC."""
        try:
            with _open.open("native", device=self._name) as device, device.context() as ctx:
                ctx.rpc("doca_py_sum", 0, 0, 0, timeout=_HEALTH_TIMEOUT)
        except dp.Error as error:
            self._report_lost(test, error)

    def _report_lost(self, test: str, error: dp.Error) -> str:
        message = f"the card {self._name} was lost at {test}, and is not tried again: {error}"
        self._lost_marker.write_text(message, encoding="utf-8")
        return message
