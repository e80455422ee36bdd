"""Lets a counted loop run over a page of the window cache without a call for each access."""

from __future__ import annotations

from typing import Protocol, cast

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.memory.observer import Shadow
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.window.keys import window_pointer
from doca_py._fake.hw.window.page import LINE, Page


class Cache(Protocol):
    """The window that holds the page."""

    def fetch(self, page: Page, offset: int, stop: int) -> None: ...

    def make_dirty(self, key: MemoryKey, page: Page, offset: int, stop: int) -> None: ...


class PageRegion(Region):
    """The page as a loop sees it. It is its own shadow, and is only ever told of sweeps."""

    def __init__(self, window: Cache, hart: Hart, key: MemoryKey, page: Page) -> None:
        super().__init__(window_pointer(page.start), len(page.data), "host")
        self.writable = key.writable
        self.shadows = (cast(Shadow, self),)
        self._window = window
        self._hart = hart
        self._key = key
        self._page = page

    def view(self, address: int, size: int, *, overwrite: bool = False) -> memoryview:
        return memoryview(self._page.data)[address - self.base : address - self.base + size]

    def can_sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> bool:
        """Not if it skips lines, or may meet a stale one: the ordinary path sorts those out."""
        if addresses.step > LINE:
            return False
        return store or not self._page.holds_stale(*self._extent(addresses, size))

    def sweep(self, actor: Actor, pc: int, addresses: range, size: int, store: bool) -> None:
        self._hart.pc = pc
        offset, stop = self._extent(addresses, size)
        if not store:
            self._window.fetch(self._page, offset, stop)
            return
        self._window.make_dirty(self._key, self._page, offset, stop)
        for byte in range(size):
            self._page.stored[offset + byte : stop : addresses.step] = b"\1" * len(addresses)

    def _extent(self, addresses: range, size: int) -> tuple[int, int]:
        return addresses[0] - self.base, addresses[-1] + size - self.base
