"""Tells from /proc whether some processes wait only for the fake and for each other."""

from __future__ import annotations

import glob
import os
import signal
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from doca_py._fake.capi.host.processes import signals_in, status_of
from doca_py._fake.capi.host.program import HostProgram

CRASHES = {signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT, signal.SIGFPE, signal.SIGILL}

# The C library keeps some signals for itself, and those are not among the valid ones.
_WAKING = signal.valid_signals() - CRASHES - {signal.SIGCHLD}
_CALLS = {
    "x86_64": {"0": "read", "61": "wait4", "247": "waitid", "130": "sigsuspend"},
    "aarch64": {"63": "read", "260": "wait4", "95": "waitid", "133": "sigsuspend"},
}.get(os.uname().machine, {})

Switches = dict[int, tuple[str | None, str | None]]
"""By thread, its counts of context switches. They change whenever it runs."""


def blocked(family: set[int], programs: Collection[HostProgram]) -> Switches | None:
    """None if anything but the fake might wake one of the processes, or if /proc does not say.

    They are read one by one, so only two equal results show that all were blocked at the same time.
    """
    waiting = {program.pid: program.waiting() for program in programs}
    pids = family | waiting.keys()
    switches: Switches = {}
    pipes: set[str] = set()
    try:
        for pid in pids:
            if _expects_signal(pid, _WAKING if waiting.get(pid) else {signal.SIGALRM}):
                return None
            for thread in map(int, os.listdir(f"/proc/{pid}/task")):
                status = status_of(thread)
                switches[thread] = (
                    status.get("voluntary_ctxt_switches"),
                    status.get("nonvoluntary_ctxt_switches"),
                )
                if thread in waiting.get(pid, ()) or status["State"].startswith("Z"):
                    continue
                number, *arguments = _read(f"/proc/{pid}/task/{thread}/syscall").split()
                if (call := _CALLS.get(number)) == "read":
                    pipes.add(os.readlink(f"/proc/{pid}/fd/{int(arguments[0], 16)}"))
                elif call is None or (call == "sigsuspend" and not _catches_child(status)):
                    return None
    except OSError:
        return None
    if not all(name.startswith("pipe:") for name in pipes):
        return None
    return switches if not pipes or pipes.isdisjoint(_open_in_others(pids, programs)) else None


def _expects_signal(pid: int, numbers: Collection[int]) -> bool:
    """An alarm does not show in /proc, but its handler does."""
    with suppress(FileNotFoundError):  # some kernels do not list POSIX timers
        if _read(f"/proc/{pid}/timers"):
            return True
    return not _caught(status_of(pid)).isdisjoint(numbers)


def _catches_child(status: Mapping[str, str]) -> bool:
    """Some shells wait for their children in sigsuspend."""
    return signal.SIGCHLD in _caught(status)


def _caught(status: Mapping[str, str]) -> set[int]:
    return signals_in(status.get("SigCgt", "0"))


def _open_in_others(pids: set[int], programs: Collection[HostProgram]) -> Iterator[str]:
    # Only the device writes to our copies of the programs' streams.
    copies = {f"/proc/{os.getpid()}/fd/{n}" for each in programs for n in each.caller.copies()}
    for link in glob.iglob("/proc/[0-9]*/fd/*"):
        if int(link.split("/")[2]) not in pids and link not in copies:
            with suppress(OSError):
                yield os.readlink(link)


def _read(path: str) -> str:
    with open(path, encoding="latin-1") as file:
        return file.read()
