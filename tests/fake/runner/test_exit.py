"""A script that has no `with` closes its devices as it exits."""

import subprocess
import sys

import pytest

from tests.fake.support import MODES

SCRIPT = """
import time
import doca_py as dp

ctx = dp.open("fake", seed={seed}, timeout=3600).context()
slow = ctx.stream()
slow.call(time.sleep, {sleep})
slow.call(print, "drained")
for _ in range({stuck}):
    ctx.stream(method="blocking").wait(ctx.event())
    ctx.stream(method="blocking").call(ctx.sync_event().wait, 1)
{ending}
"""


def run(**values):
    command = [sys.executable, "-c", SCRIPT.format(**values)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


@pytest.mark.parametrize("seed", MODES)
@pytest.mark.parametrize("error", ["KeyboardInterrupt", "ValueError"])
def test_a_failed_script_does_not_wait_out_its_timeout_for_stuck_streams(seed, error):
    ended = run(seed=seed, sleep=0, stuck=3, ending=f"raise {error}")
    assert error in ended.stderr
    assert "operations unfinished" in ended.stderr


@pytest.mark.parametrize("ending", ["", "raise SystemExit(0)"])
def test_a_script_that_ends_well_still_waits_for_its_streams(ending):
    ended = run(seed=None, sleep=1.3, stuck=0, ending=ending)
    assert (ended.stdout, ended.stderr) == ("drained\n", "")
