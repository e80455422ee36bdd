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

from doca_py._errors import BuildError, Error

Send = Callable[[str, Any], None]
"""Passes a "fact", a "remark" or the "end" of the task to the parent at once."""

_KILL_TIMEOUT = 10
"""Seconds to wait for a killed process to exit. One that is stuck in a driver may never."""
_MAX_REMARK_LENGTH = 2000


class Outcome(NamedTuple):
    status: str
    """"completed", "failed", "build-failed", "crashed" or "hung"."""
    facts: dict[str, Any]
    reason: str
    """Why it did not complete."""
    remarks: list[str]


def run_isolated(task: Callable[[Send], None], limit: float) -> Outcome:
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
        printed = output.read_bytes()[-_MAX_REMARK_LENGTH:].decode(errors="replace").strip()
    return _outcome([json.loads(line) for line in lines], printed, status if ended else None, limit)


def _outcome(messages: list[Any], printed: str, exit_status: int | None, limit: float) -> Outcome:
    if exit_status is None:
        exited = ["hung", f"no end in {limit:g} s"]
    elif exit_status < 0:
        exited = ["crashed", signal.strsignal(-exit_status) or f"signal {-exit_status}"]
    else:
        exited = ["crashed", f"exit status {exit_status}"]
    status, reason = next((value for kind, value in messages if kind == "end"), exited)
    remarks = [value[:_MAX_REMARK_LENGTH] for kind, value in messages if kind == "remark"]
    if exit_status != 0 and [status, reason] != exited:
        remarks.append("while closing, it {}: {}".format(*exited))
    if printed:
        remarks.append(f"printed: {printed}")
    facts = dict(value for kind, value in messages if kind == "fact")
    return Outcome(status, facts, reason, remarks)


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
                _run(task, lambda kind, value: print(json.dumps([kind, value]), file=sent))
                status = 0
            except BaseException:
                traceback.print_exc()
    finally:
        os._exit(status)


def _run(task: Callable[[Send], None], send: Send) -> None:
    try:
        task(send)
    except Error as error:
        send("end", ["build-failed" if isinstance(error, BuildError) else "failed", str(error)])
    except Exception as error:
        send("end", ["failed", repr(error)])
        traceback.print_exc()
    else:
        send("end", ["completed", ""])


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
