"""What /proc says of other processes."""

from __future__ import annotations

import glob
import mmap
import os
import signal
from contextlib import suppress
from typing import NamedTuple

_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC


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
    start_time: int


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


def status_of(pid: int) -> dict[str, str]:
    """The status file of a process or a thread. Raises OSError if that has gone."""
    with open(f"/proc/{pid}/status", encoding="latin-1") as lines:
        return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def signals_in(mask: str) -> set[int]:
    """The signals of a mask in a status file."""
    return {number for number in range(1, signal.NSIG) if int(mask, 16) >> (number - 1) & 1}


def is_forked(pid: int) -> bool:
    """Whether it still runs the program of the process that forked it."""
    fields = _stat(pid)
    return bool(fields and int(fields[6]) & _FORKED_WITHOUT_EXEC)


def start_time(pid: int) -> int:
    fields = _stat(pid)
    return int(fields[19]) if fields else 0


def descendants(root: int, since: int, variable: str) -> set[int]:
    """The living processes that descend from `root`, or are in the session that it leads.

    An orphan in another session has neither link. It is known by the `variable`, given as
    NAME=value, that it has inherited since that start time.
    """
    everyone = []
    for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):
        if (fields := _stat(pid)) and (fields[0] != b"Z" or int(fields[17]) > 1):
            everyone.append(Process(pid, *(int(fields[i]) for i in (1, 3, 19))))
    # Our own session may hold strangers, such as the other commands of a pipeline.
    family = {root, *(each.pid for each in everyone if each.session == root != os.getpid())}
    younger = {each.pid for each in everyone if each.start_time >= since} - family
    family |= {pid for pid in younger if _has_variable(pid, variable)}
    while children := {each.pid for each in everyone if each.parent in family} - family:
        family |= children
    return (family & {each.pid for each in everyone}) - {os.getpid()}


def _stat(pid: int) -> list[bytes]:
    """The fields that follow the name, or none if the process has gone."""
    with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
        return file.read().rpartition(b")")[2].split()
    return []


def _has_variable(pid: int, variable: str) -> bool:
    with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
        return os.fsencode(variable) in file.read().split(b"\0")
    return False
