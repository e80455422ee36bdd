"""A value for each byte of a region. Long stretches of one value take little memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Generic, TypeVar

from doca_py._fake.cpu.memory.region import Region

T = TypeVar("T")

_PAGE = 4096


class ShadowMap(Generic[T]):
    """A page is stored as one value if all its bytes have that value, and otherwise as a list."""

    __slots__ = ("_initial", "_origin", "_pages", "_size")

    def __init__(self, region: Region, initial: T) -> None:
        self._origin = region.base & ~7  # so that no aligned access crosses a page
        self._size = region.end - self._origin
        self._initial = initial
        self._pages: dict[int, T | list[T]] = {}

    def uniform(self, address: int, size: int) -> T | None:
        """The value of an aligned access's bytes, if they all have the same."""
        number, start = divmod(address - self._origin, _PAGE)
        page = self._pages.get(number, self._initial)
        if not isinstance(page, list):
            return page
        return page[start] if page[start : start + size].count(page[start]) == size else None

    def update(self, address: int, size: int, change: Callable[[T], T]) -> None:
        """Replace each value by `change(value)`. One call may serve many equal bytes."""
        number, start = divmod(address - self._origin, _PAGE)
        while start + size > _PAGE:
            self._update_page(number, slice(start, _PAGE), _PAGE - start, change)
            number, start, size = number + 1, 0, start + size - _PAGE
        if size:
            self._update_page(number, slice(start, start + size), size, change)

    def update_each(self, addresses: range, size: int, change: Callable[[T], T]) -> None:
        """The same for `size` bytes at each of the aligned, ascending `addresses`."""
        if addresses.step == size:
            self.update(addresses[0], len(addresses) * size, change)
            return
        while addresses:
            number, start = divmod(addresses[0] - self._origin, _PAGE)
            count = min(len(range(start, _PAGE, addresses.step)), len(addresses))
            for first in range(start, start + size):
                lane = slice(first, first + (count - 1) * addresses.step + 1, addresses.step)
                self._update_page(number, lane, count, change)
            addresses = addresses[count:]

    def runs(self, address: int, size: int) -> Iterator[tuple[int, int, T]]:
        """(offset from `address`, length, value) for stretches of equal values."""
        done = 0
        while done < size:
            number, start = divmod(address + done - self._origin, _PAGE)
            length = min(size - done, _PAGE - start)
            page = self._pages.get(number, self._initial)
            if isinstance(page, list):
                stretches = [(v, len(list(g))) for v, g in groupby(page[start : start + length])]
            else:
                stretches = [(page, length)]
            for value, length in stretches:
                yield done, length, value
                done += length

    def _update_page(self, number: int, part: slice, count: int, change: Callable[[T], T]) -> None:
        page = self._pages.get(number, self._initial)
        if isinstance(page, list):
            cells = page[part]
            old = cells[0]
            if cells.count(old) != count:
                changed = {value: change(value) for value in dict.fromkeys(cells)}
                page[part] = map(changed.__getitem__, cells)
                return
        else:
            old = page
        new = change(old)
        if new is old:
            return
        length = len(page) if isinstance(page, list) else min(_PAGE, self._size - number * _PAGE)
        if count == length:
            self._pages[number] = new
            return
        if not isinstance(page, list):
            page = self._pages[number] = [old] * length
        page[part] = [new] * count
        # A loop that fills a page ends at its last byte, so test there whether it is uniform again.
        if part.stop == length and page[0] is new and page.count(new) == length:
            self._pages[number] = new
