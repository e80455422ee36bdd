"""`--dpa-cov` prints stack use and hotspots."""

import re
import subprocess
import sys

from tests.fake.debug.support import HERE, at, environment

TESTS = f"""
import pytest, doca_py as dp

@pytest.mark.parametrize("levels", [3, 0])
def test_it(dpa_device, levels):
    ctx = dpa_device.context(dp.Program({str(HERE / "kernels.c")!r}, cflags=["-O0"]))
    ctx.rpc("deep", levels)
    ctx.rpc("count", 500)
"""


def test_peaks_are_the_largest_of_all_tests_and_counts_their_sum(tmp_path):
    (tmp_path / "test_it.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "--dpa-cov"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, env=environment())
    assert re.search(r"of 8,192 bytes .*\n.*\n +4,\d\d\d +5\d%  deep\n", output)
    assert "not a card's times" in output
    # The line is a load, an addition, a store and a jump.
    assert re.search(rf"4,000 +\d+%  {at('counts')} in count", output)
