"""What /proc says of other processes."""

from __future__ import annotations

import glob
import mmap
import os
from contextlib import suppress
from typing import NamedTuple


class Mapping(NamedTuple):
    start: int
    end: int
    protection: int
    is_shared: bool
    offset: int
    inode: int
    path: str


class Process(NamedTuple):
    pid: int
    parent: int
    session: int
    threads: int


def mappings(pid: int) -> list[Mapping]:
    found = []
    with suppress(OSError), open(f"/proc/{pid}/maps", "rb") as lines:
        for line in lines:
            columns = os.fsdecode(line.rstrip(b"\n")).split(maxsplit=5)
            span, access, offset, _, inode, *path = columns
            start, end = (int(each, 16) for each in span.split("-"))
            bits = (mmap.PROT_READ, mmap.PROT_WRITE, mmap.PROT_EXEC)
            protection = sum(bit for bit, mark in zip(bits, access, strict=False) if mark != "-")
            source = int(offset, 16), int(inode), "".join(path)
            found.append(Mapping(start, end, protection, "s" in access, *source))
    return found


def file_of(pid: int, mapping: Mapping) -> str | None:
    """A path to the regular file that is mapped: its name, or a descriptor that is still open."""
    links = glob.glob(f"/proc/{pid}/fd/*")
    for path in [mapping.path, *links]:
        with suppress(OSError):
            is_named = path == mapping.path or os.readlink(path) == mapping.path
            if is_named and os.path.isfile(path) and os.stat(path).st_ino == mapping.inode:
                return path
    return None


def name_of(pid: int) -> str:
    try:
        return os.path.basename(os.readlink(f"/proc/{pid}/exe"))
    except OSError:
        return f"process {pid}"


def descendants(root: int) -> list[Process]:
    """The living processes that descend from `root`, or are in the session that it leads."""
    everyone = []
    for name in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
            if fields[0] != b"Z" or int(fields[17]) > 1:
                everyone.append(Process(int(name), *(int(fields[i]) for i in (1, 3, 17))))
    # Our own session may hold strangers, such as the other commands of a pipeline.
    family = {root, *(each.pid for each in everyone if each.session == root != os.getpid())}
    while children := {each.pid for each in everyone if each.parent in family} - family:
        family |= children
    return [each for each in everyone if each.pid in family and each.pid != os.getpid()]
