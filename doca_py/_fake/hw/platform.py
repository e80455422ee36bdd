"""What the processor finds around it: the libraries, windows onto the host, and the clocks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from doca_py._fake.abi import device_calls as library
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.platform import CYCLE, Handler, Hooks
from doca_py._fake.hw.card import Engine
from doca_py._fake.hw.window.keys import in_window

if TYPE_CHECKING:
    from doca_py._fake.cpu.memory.region import Region
    from doca_py._fake.hw.window.window import Window


class Machine(Hooks):
    def __init__(self, engine: Engine) -> None:
        self._profile = engine.profile

    def handler(self, name: str) -> Handler:
        return library.handler(name)

    def read_outside(self, hart: Hart, address: int, size: int) -> bytes:
        if not in_window(address):
            return super().read_outside(hart, address, size)
        data: bytes = hart.owner.open_window().read(address, size)
        return data

    def write_outside(self, hart: Hart, address: int, data: bytes) -> None:
        if in_window(address):
            hart.owner.open_window().write(address, data)
        else:
            super().write_outside(hart, address, data)

    def region_outside(self, hart: Hart, address: int) -> Region | None:
        window: Window | None = hart.owner.window
        return window.region(address) if window is not None and in_window(address) else None

    def fence(self, hart: Hart, predecessors: int, successors: int) -> None:
        if hart.owner.window is not None:
            hart.owner.window.fence(predecessors, successors)

    def counter(self, hart: Hart, csr: int, later: int) -> int:
        rate = self._profile.clock_hz if csr == CYCLE else self._profile.timer_hz
        return int((hart.owner.clock() + hart.owner.skew + later * 1e-9) * rate)
