"""Probes and benchmarks wait for a card that a test run holds."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from tests.probes.conftest import OPTIONS
from tests.sdk.install import Sdk


@pytest.mark.parametrize("arguments", ["probe limits", "bench rpc --seconds 0.001"])
def test_a_command_waits_for_the_lock_and_says_so(tmp_path, arguments):
    command = [sys.executable, "-m", "doca_py", *arguments.split()]
    reading, writing = os.pipe()

    def run():
        with open(writing, "w") as stderr:
            streams = {"stdout": subprocess.PIPE, "stderr": stderr}
            return Sdk().run(command, {"TMPDIR": tmp_path}, **streams, **OPTIONS)

    with open(reading) as stderr, ThreadPoolExecutor() as pool:
        with FileLock(tmp_path / "doca_py-0000-03-00.lock"):
            running = pool.submit(run)
            assert stderr.readline().startswith("Waiting for mlx5_0")
            assert not running.done()
        assert running.result().returncode == 0
