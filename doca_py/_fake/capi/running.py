"""`device.run` and `device.spawn`."""

from __future__ import annotations

import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from doca_py._errors import BackendError, WaitTimeout
from doca_py._fake.capi.command import TICK, Command, Word
from doca_py._fake.runtime import FakeRuntime
from doca_py._runtime import wall_clock
from doca_py._runtime.interface import Runtime

_CAPTURED = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "errors": "replace"}


def run(
    runtime: Runtime, words: Word | Sequence[Word], timeout: float, options: dict[str, Any]
) -> subprocess.CompletedProcess[str]:
    fake = _fake(runtime, "run")
    with tempfile.TemporaryFile("w+") as stdin:
        stdin.write(options.pop("input", None) or "")
        stdin.seek(0)
        options = {**_CAPTURED, "stdin": stdin, **options, "start_new_session": True}
        command = Command(fake, words, options)
    deadline, output = wall_clock.now() + timeout, None
    with command.process as process:
        try:
            while output is None:
                with suppress(subprocess.TimeoutExpired):
                    output = process.communicate(timeout=TICK)
                command.tick()
                is_late = wall_clock.now() > deadline
                if process.poll() is not None and (output is not None or not is_late):
                    command.kill()  # what it left running would keep the pipes open
                elif is_late or command.is_deadlocked():
                    raise WaitTimeout(*command.stuck(timeout if is_late else None))
        finally:
            command.close()
    fake.card.reporter.deliver()
    return subprocess.CompletedProcess(process.args, process.returncode, *output)


def spawn(
    runtime: Runtime, words: Word | Sequence[Word], options: dict[str, Any]
) -> subprocess.Popen[Any]:
    command = Command(_fake(runtime, "spawn"), words, {**options, "start_new_session": True})

    def watch() -> None:
        while command.process.poll() is None:
            time.sleep(TICK)
            command.tick()
        command.close()

    # It is not a BackgroundThread: while the command runs, a seeded wait is not a deadlock.
    threading.Thread(target=watch, name="doca_py-command", daemon=True).start()
    return command.process


def _fake(runtime: Runtime, method: str) -> FakeRuntime:
    if not isinstance(runtime, FakeRuntime):
        raise BackendError(
            f"device.{method} needs the fake backend, and this one is {runtime.name}"
        )
    return runtime
