"""The raw socket, on a veth pair in a network namespace that only the test can see."""

import subprocess
import sys
from pathlib import Path

import pytest

import doca_py as dp

PRIVATE = ["unshare", "--user", "--map-root-user", "--net", "sh", "-ec"]
CABLE = "ip link add near type veth peer name far; ip link add spare type veth peer name other"


def test_the_wire_on_a_veth_pair(tmp_path):
    try:
        subprocess.run([*PRIVATE, CABLE], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("a network namespace with a veth pair cannot be made here")
    script = f'{CABLE}; ip link set near up; ip link set far up; exec "$@"'
    command = [*PRIVATE, script, "sh", sys.executable, "-m", "tests.fake.packets.veth", tmp_path]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "passed\n"), run.stderr


@pytest.mark.sdk("3.6")
def test_a_card_has_no_default_interface():
    with dp.open("native") as device:
        with pytest.raises(ValueError, match="there is no default"):
            device.wire()
        with pytest.raises(ValueError, match="no network interface called 'no such one'"):
            device.wire("no such one")
