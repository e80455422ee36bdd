"""Runs build tools: never through a shell, and within limits of time and output."""

from __future__ import annotations

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from doca_py._errors import BuildError
from doca_py._program.building import limits
from doca_py._program.building.forking import NO_FORK

# These would change a build without changing its cache key.
_HIDDEN_VARIABLES = ("CPATH", "C_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS")


class Outcome(NamedTuple):
    status: int
    output: str


@contextlib.contextmanager
def work_directory() -> Iterator[Path]:
    """A private folder for one build's intermediate files."""
    try:
        # A TemporaryDirectory would also be removed when a forked child exits.
        with NO_FORK:
            folder = tempfile.mkdtemp(prefix="doca_py-")
        try:
            yield Path(folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise BuildError(f"the build could not use its files: {error}") from error


def run(command: Sequence[str], directory: str | Path) -> Outcome:
    """Run a tool to its end. Its two output streams come back as one."""
    environment = {k: v for k, v in os.environ.items() if k not in _HIDDEN_VARIABLES}
    try:
        with NO_FORK:
            process = subprocess.Popen(
                command,
                cwd=directory,
                env={**environment, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
    except OSError as error:
        raise BuildError(f"cannot run {command[0]}: {error}") from None
    with process:
        try:
            _limit_output(process.pid)
            output = process.communicate(timeout=limits.MAX_TOOL_SECONDS)[0]
        except subprocess.TimeoutExpired:
            raise BuildError(
                f"{command[0]} did not finish within {limits.MAX_TOOL_SECONDS} s"
            ) from None
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # Its child processes too.
    text = output.decode(errors="replace")
    if process.returncode == -signal.SIGXFSZ or (process.returncode and "File too large" in text):
        part = limits.mebibytes(limits.MAX_IMAGE_PART_BYTES)
        raise BuildError(
            f"the program is too large: the limit is {part} of code and {part} of static data"
        )
    return Outcome(process.returncode, text)


def _limit_output(pid: int) -> None:
    if sys.platform == "linux":
        with contextlib.suppress(OSError, ValueError):  # It has ended, or has a lower limit.
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (limits.MAX_OUTPUT_BYTES,) * 2)
