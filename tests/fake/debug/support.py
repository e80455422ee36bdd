"""Runs host.py under a real gdb."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.fake.cpu import lines

HERE = Path(__file__).parent
DEBUG = [sys.executable, "-m", "doca_py", "debug"]

needs_gdb = pytest.mark.skipif(
    not shutil.which("gdb-multiarch"), reason="needs gdb-multiarch (apt install gdb-multiarch)"
)


def line_of(marker):
    return lines.line_of(HERE / "kernels.c", marker)


def at(marker):
    return f"kernels.c:{line_of(marker)}"


def host(script):
    return [sys.executable, str(HERE / "host.py"), script]


def environment(**changes):
    """With no seed from pytest's own options, and no ~/.gdbinit of the developer's."""
    kept = {k: v for k, v in os.environ.items() if k not in ("DOCA_PY_SEED", "DOCA_PY_CHECKS")}
    return {**kept, "DOCA_PY_BACKEND": "fake", "XDG_CONFIG_HOME": str(HERE), **changes}


def debug(folder, command, commands, *options, status=0):
    """All that gdb and the command print."""
    script = folder / "commands.gdb"
    script.write_text(commands)
    run = subprocess.run(
        [*DEBUG, "--batch", "-x", script, *options, "--", *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        stdin=subprocess.DEVNULL,
        text=True,
        cwd=folder,
        env=environment(),
        timeout=150,
    )
    assert run.returncode == status, run.stdout
    return run.stdout


@contextmanager
def waiting(command, **variables):
    """A command whose first kernel is waiting for gdb."""
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=environment(**variables), text=True, **pipes) as process:
        try:
            assert "waiting for gdb" in process.stderr.readline()
            yield process
        finally:
            process.kill()


def assert_in_order(output, *texts):
    position = 0
    for text in texts:
        assert text in output[position:], f"no {text!r} after offset {position} of:\n{output}"
        position = output.index(text, position) + len(text)
