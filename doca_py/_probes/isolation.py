"""Runs a task in a process of its own, which may crash or hang without harm to the caller.

The process is a fork, so that it starts in milliseconds with all modules and builds in memory.
The caller must therefore have no threads, and must never have opened a card.
"""

from __future__ import annotations

import json
import math
import os
import select
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

Send = Callable[[str, Any], None]

_KILL_TIMEOUT = 10
"""Seconds to wait for a killed process to exit. One that is stuck in a driver may never."""
_OUTPUT_TAIL = 2000


class Child(NamedTuple):
    messages: list[tuple[str, Any]]
    status: int | None
    """As `subprocess` gives it, or None if the time ran out."""
    output: str
    """The end of what it printed."""


def isolated(task: Callable[[Send], None], limit: float) -> Child:
    with tempfile.TemporaryDirectory(prefix="doca_py-", ignore_cleanup_errors=True) as scratch:
        messages, output = Path(scratch, "messages"), Path(scratch, "output")
        messages.touch()
        output.touch()
        sys.stdout.flush()
        sys.stderr.flush()
        alive, held = os.pipe()
        if not (pid := os.fork()):
            _in_child(task, limit, messages, output)
        os.close(held)
        try:
            # The pipe reads as ended once the child, its only writer, is gone.
            ended = bool(select.select([alive], [], [], limit)[0])
        finally:
            os.close(alive)
            status = _reap(pid)
        # The last line is empty, or was cut short.
        lines = messages.read_text(encoding="utf-8").split("\n")[:-1]
        tail = output.read_bytes()[-_OUTPUT_TAIL:].decode(errors="replace").strip()
        return Child([tuple(json.loads(line)) for line in lines], status if ended else None, tail)


def _in_child(task: Callable[[Send], None], limit: float, messages: Path, output: Path) -> NoReturn:
    status = 1
    try:
        # In its own process group, its compilers are killed with it, and it gets no Ctrl-C.
        os.setpgid(0, 0)
        # Should the parent be killed, this still ends the child, even inside C.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(math.ceil(limit) + _KILL_TIMEOUT)
        tempfile.tempdir = str(output.parent)
        with output.open("a", 1, errors="replace") as printed, messages.open("a", 1) as sent:
            sys.stdout = sys.stderr = printed
            for descriptor in (1, 2):
                os.dup2(printed.fileno(), descriptor)
            try:
                task(lambda kind, value: print(json.dumps([kind, value]), file=sent))
                status = 0
            except BaseException:
                traceback.print_exc()
    finally:
        os._exit(status)


def _reap(pid: int) -> int | None:
    """Kill the child and its group. A child that is already exiting keeps its own status."""
    for kill in (os.kill, os.killpg):
        with suppress(ProcessLookupError):
            kill(pid, signal.SIGKILL)
    deadline = time.monotonic() + _KILL_TIMEOUT
    while time.monotonic() < deadline:
        reaped, status = os.waitpid(pid, os.WNOHANG)
        if reaped:
            return os.waitstatus_to_exitcode(status)
        time.sleep(0.002)
    return None
