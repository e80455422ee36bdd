"""A C program's registered memory, which the fake and the program both reach with plain loads.

The program has a sparse memory file. To register a range, it copies the range's pages to that file,
at the offset that is their address, and maps them from there in place. The fake maps the same file.
When the last registration of a page ends, the page becomes private again.
A file that the program has mapped as shared stays where it is, and the fake maps it too.
"""

from __future__ import annotations

import errno
import mmap
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from weakref import WeakValueDictionary

from doca_py._fake.capi.bridge.caller import Misuse
from doca_py._fake.capi.host.connection import Connection, Gone, Kind
from doca_py._fake.capi.host.processes import Mapping, file_of, mappings
from doca_py._values import ForeignMemory

_FILE = "/memfd:doca_py (deleted)"
_SPARSE = 0x100  # as in sdk/c/internal.h
_EXTENT = 1 << 28  # each mapping holds a descriptor, so one serves many registrations


class RegisteredMemory:
    def __init__(self, pid: int, file: int, connection: Callable[[], Connection]) -> None:
        self._pid, self._file, self._connection = pid, file, connection
        self._registered: list[range] = []
        self._extents: dict[range, ForeignMemory] = {}
        self._shared_files: WeakValueDictionary[Mapping, ForeignMemory] = WeakValueDictionary()
        self.lock = threading.RLock()

    def register(self, address: int, size: int) -> AbstractContextManager[memoryview]:
        with self.lock:
            file = self._shared_file(address, size)
        if file is None or address + size > file.address + len(file):
            return self._moved(address, size)
        return nullcontext(memoryview(file)[address - file.address :][:size])

    def _shared_file(self, address: int, size: int) -> ForeignMemory | None:
        """The whole of the shared mapping that holds this range, if its file can be opened."""
        for each in mappings(self._pid):
            holds = each.start <= address <= address + size <= each.end
            if holds and each.is_shared and each.protection and each.path != _FILE:
                key = each._replace(path="")  # the file may lose its name while it is registered
                memory = self._shared_files.get(key)
                if memory is None and (memory := _map(self._pid, each)) is not None:
                    self._shared_files[key] = memory
                return memory
        return None

    @contextmanager
    def _moved(self, address: int, size: int) -> Iterator[memoryview]:
        pages = _rounded(address, size, mmap.PAGESIZE)
        with self.lock:
            parts = self._parts(pages)
            if sum(p.end - p.start for p in parts if p.protection) < pages.stop - pages.start:
                raise Misuse(f"the program has no memory at some of {size} bytes at {address:#x}")
            if any(part.is_shared and part.path != _FILE for part in parts):
                note = f"doca-py: the shared mapping at {address:#x} is registered, and from now on"
                text = f"{note} neither its file nor another process sees changes to it\n"
                self._connection().send(Kind.PRINT, data=text.encode())
            self._registered.append(pages)
        try:
            with self.lock:
                self._share(parts)
                view = self._view(address, size)
            yield view if all(p.protection & mmap.PROT_WRITE for p in parts) else view.toreadonly()
        finally:
            if pages in self._registered:  # or else the program has ended
                self._release(pages)

    def make_private(self) -> None:
        """For a fork. The fake must stand still until `share_again`."""
        for pages in self._registered:
            self._unshare(pages)

    def share_again(self) -> None:
        for pages in self._registered:
            self._share(self._parts(pages))

    def close(self) -> None:
        self._registered.clear()
        self._extents.clear()
        os.close(self._file)

    def _release(self, pages: range) -> None:
        with self.lock, suppress(Gone):
            self._registered.remove(pages)
            for unused in _without(pages, self._registered):
                self._unshare(unused)

    def _share(self, parts: list[Mapping]) -> None:
        for part in parts:
            if not (part.path == _FILE and part.offset == part.start):
                self._move(Kind.SHARE, part)

    def _unshare(self, pages: range) -> None:
        # The program may have freed the memory first, and have something else there by now.
        for part in self._parts(pages):
            if part.path == _FILE and part.protection:
                self._move(Kind.UNSHARE, part)
        extent = self._extent(pages.start, len(pages))
        extent.madvise(mmap.MADV_REMOVE, pages.start - extent.address, len(pages))

    def _move(self, kind: Kind, part: Mapping) -> None:
        size = part.end - part.start
        is_sparse = not part.inode if kind == Kind.SHARE else part.offset == part.start
        access = part.protection | _SPARSE * is_sparse
        if error := self._connection().ask(kind, part.start, size, access).a:
            hint = "; register huge pages whole" if error == errno.EINVAL else ""
            raise Misuse(f"the pages at {part.start:#x} cannot move: {os.strerror(error)}{hint}")

    def _parts(self, pages: range) -> list[Mapping]:
        """The program's mappings, cut to these pages."""
        parts = []
        for each in mappings(self._pid):
            start, end = max(each.start, pages.start), min(each.end, pages.stop)
            if start < end:
                offset = each.offset + start - each.start
                parts.append(each._replace(start=start, end=end, offset=offset))
        return parts

    def _view(self, address: int, size: int) -> memoryview:
        extent = self._extent(address, size)
        return memoryview(extent)[address - extent.address :][:size]

    def _extent(self, address: int, size: int) -> ForeignMemory:
        span = _rounded(address, size or 1, _EXTENT)
        if span not in self._extents:
            self._extents[span] = ForeignMemory(self._file, len(span), offset=span.start)
            self._extents[span].address = span.start
        return self._extents[span]


def _map(pid: int, mapping: Mapping) -> ForeignMemory | None:
    if (path := file_of(pid, mapping)) is None:
        return None
    writes = mapping.protection & mmap.PROT_WRITE
    with suppress(OSError, ValueError), open(path, "r+b" if writes else "rb") as file:
        size = min(mapping.end - mapping.start, os.fstat(file.fileno()).st_size - mapping.offset)
        access = mmap.ACCESS_WRITE if writes else mmap.ACCESS_READ
        memory = ForeignMemory(file.fileno(), max(size, 0), access=access, offset=mapping.offset)
        memory.address = mapping.start
        return memory
    return None


def _rounded(address: int, size: int, unit: int) -> range:
    start, end = address - address % unit, address + size
    return range(start, end + -end % unit if size else start)


def _without(whole: range, others: list[range]) -> Iterator[range]:
    start = whole.start
    for other in sorted(others, key=lambda other: other.start):
        if start < min(other.start, whole.stop):
            yield range(start, min(other.start, whole.stop))
        start = max(start, other.stop)
    if start < whole.stop:
        yield range(start, whole.stop)
