"""The pytest plugin with a card, which is the test SDK."""

import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.sdk.install import Sdk

PREAMBLE = """
import os, signal, time
from pathlib import Path
import pytest

def use(device):
    assert device.context().rpc("doca_py_sum", 1, 2, 3) == 6
"""

# Each process has a card of its own, so a file tells them all that it has died.
MORTAL_CARD = """
from pathlib import Path
from doca_py._fake.capi.bridge.caller import Status
from tests.sdk.card import Card

def create_unless_dead(card, dev):
    if Path("dead").exists():
        with open("dead", "a") as tries:
            tries.write("x")
        raise Status("DOCA_ERROR_DRIVER")
    return card.runtime.driver.doca_dpa_create(dev)

Card.doca_dpa_create = create_unless_dead
"""


@pytest.fixture
def run(tmp_path):
    """Runs pytest on a test file. Gives the process, the JUnit suite, and each test's failure."""
    sdk = Sdk()
    # The lock lives in the temporary folder, and must not be shared with this run's other tests.
    variables = {"TMPDIR": tmp_path, "PYTHONPATH": Path(__file__).parents[2]}
    variables |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "DOCA_PY_BACKEND": None}
    variables |= {"DOCA_PY_SEED": None, "PYTEST_ADDOPTS": None, "DOCA_PY_WIRE": None}

    def run_pytest(text, *options):
        (tmp_path / "pytest.ini").touch()
        (tmp_path / "test_it.py").write_text(PREAMBLE + text.replace("\n    ", "\n"))
        junit = tmp_path / "junit.xml"
        junit.unlink(missing_ok=True)
        plugins = ["-pdoca_py.pytest_plugin", "-pxdist.plugin", "-pno:cacheprovider"]
        command = [sys.executable, "-m", "pytest", *plugins, f"--junitxml={junit}", *options]
        result = sdk.run(command, variables, cwd=tmp_path, capture_output=True, text=True)
        if junit.exists():
            result.suite = ElementTree.parse(junit).find("testsuite")
            result.tests = {case.get("name"): fate(case) for case in result.suite.iter("testcase")}
        return result

    return run_pytest


def fate(case):
    problems = [child for child in case if child.tag in ("skipped", "failure", "error")]
    return f"{problems[0].tag}: {problems[0].get('message')}" if problems else "passed"


def properties(result):
    return {each.get("name"): each.get("value") for each in result.suite.iter("property")}


MARKED = """
    def test_any(dpa_device):
        use(dpa_device)
    @pytest.mark.dpa_hardware
    def test_card(dpa_device):
        assert dpa_device.backend == "native"
    @pytest.mark.dpa_fake(checks="all")
    def test_fake(dpa_device):
        assert dpa_device.backend == "fake"
"""


def test_native_runs_on_the_card_and_records_its_versions(run):
    result = run(MARKED, "--dpa-backend=native", "--dpa-device=03:00.0")
    assert result.returncode == 0, result.stdout
    assert result.tests == {
        "test_any": "passed",
        "test_card": "passed",
        "test_fake": "skipped: needs the fake backend",
    }
    recorded = properties(result)
    assert recorded["dpa_backend"] == "native"
    assert recorded["dpa_card"] == "BlueField-3 (mlx5_0, 0000:03:00.0)"
    assert recorded["dpa_doca"].startswith("3.6")
    assert "unknown" not in recorded.values()
    header = result.stdout.partition("collected")[0]
    assert [value for value in recorded.values() if value not in header] == []


def test_both_runs_each_test_wherever_its_markers_allow(run):
    result = run(MARKED, "--dpa-backend=both")
    names = ["test_any[fake]", "test_any[native]", "test_card[native]", "test_fake[fake]"]
    assert (result.returncode, result.tests) == (0, dict.fromkeys(names, "passed")), result.stdout
    assert properties(result)["dpa_backend"] == "fake; native"


@pytest.mark.parametrize("backend", ["native", "both"])
def test_a_run_in_which_nothing_ran_on_the_card_fails(run, backend):
    text = """
    @pytest.mark.dpa_fake
    def test_fake(dpa_device): pass
    def test_shy(dpa_device): pytest.skip("not today")
    """
    result = run(text, f"--dpa-backend={backend}")
    assert result.returncode == 1
    assert "no test ran on the card" in result.stdout


def test_a_skipped_module_does_not_pass_for_a_run_on_the_card(run, tmp_path):
    (tmp_path / "test_kernels.py").write_text("import pytest; pytest.importorskip('absent')")
    assert run("def test_plain(): pass", "--dpa-backend=native").returncode == 1


def test_tests_of_every_shape_reach_the_backend_that_they_need(run):
    text = """
    import unittest, doca_py as dp
    card, fake = pytest.mark.dpa_hardware, pytest.mark.dpa_fake
    cases = [pytest.param("native", marks=card), pytest.param("fake", marks=fake)]
    @pytest.mark.parametrize("need", cases)
    def test_marked(dpa_device, need):
        with dp.open() as peer:
            assert dpa_device.backend == peer.backend == need
    class Old(unittest.TestCase):
        @pytest.fixture(autouse=True)
        def keep(self, dpa_device): self.device = dpa_device
        def test_case(self): assert self.device.backend == "native"
    """
    result = run(text, "--dpa-backend=both", "--dpa-device=mlx5_0")
    assert result.tests == {
        "test_marked[fake-native]": "skipped: needs a card",
        "test_marked[fake-fake]": "passed",
        "test_marked[native-native]": "passed",
        "test_marked[native-fake]": "skipped: needs the fake backend",
        "test_case": "passed",
    }
    assert "This runs only on native" in result.stdout


def test_a_marked_test_with_no_fixture_holds_the_card_and_counts(run):
    text = """
    from filelock import FileLock, Timeout
    import doca_py as dp
    lock = FileLock("doca_py-0000-03-00.lock", blocking=False)
    @pytest.mark.dpa_hardware
    def test_own():
        pytest.raises(Timeout, lock.acquire)
        dp.explore(use, seeds=1)
    def test_after():
        lock.acquire()
        pytest.skip()
    """
    result = run(text, "--dpa-backend=native", "--dpa-device=mlx5_0")
    assert result.returncode == 0, result.stdout


def test_the_replay_command_names_the_card_and_the_one_case(run):
    text = """
    @pytest.mark.parametrize("n", [0, 1])
    def test_it(dpa_device, n): assert n or dpa_device.backend == "fake"
    """
    lines = run(text, "--dpa-backend=both", "--dpa-device=mlx5_0").stdout.splitlines()
    (command,) = [line for line in lines if line.startswith("pytest ")]
    assert "--dpa-device=mlx5_0" in command
    assert list(run(text, *shlex.split(command)[1:]).tests) == ["test_it[native-0]"]


def test_only_the_card_is_given_the_name_of_its_second_function(run):
    text = """
    def test_it(dpa_device, dpa_rdma_device):
        assert os.environ.get("DOCA_PY_RDMA_DEVICE") == dpa_rdma_device
        assert dpa_rdma_device is None, dpa_rdma_device
    """
    result = run(text, "--dpa-backend=both", "--dpa-rdma-device=mlx5_2")
    assert result.tests["test_it[fake]"] == "passed"
    assert result.tests["test_it[native]"].startswith("failure: AssertionError: mlx5_2")
    assert "--dpa-backend=native --dpa-rdma-device=mlx5_2" in result.stdout


def test_a_card_has_a_wire_only_if_one_is_named(run):
    text = """
    def test_it(dpa_device, dpa_wire):
        assert dpa_device.backend == "fake", dpa_wire
    """
    result = run(text, "--dpa-backend=both", "-rs")
    assert "1 passed, 1 skipped" in result.stdout
    assert "needs --dpa-wire=NAME" in result.stdout
    result = run(text, "--dpa-backend=native", "--dpa-wire=test-sdk-port")
    assert "<Wire on test-sdk-port>" in result.stdout
    assert "--dpa-backend=native --dpa-wire=test-sdk-port" in result.stdout


def test_a_card_that_is_not_there_stops_the_run(run):
    result = run(MARKED, "--dpa-backend=both", "--dpa-device=mlx5_9")
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert "no device is called 'mlx5_9'" in result.stderr


def test_a_failure_alone_does_not_lose_the_card_and_a_loss_is_told_at_once(run, tmp_path):
    (tmp_path / "conftest.py").write_text(MORTAL_CARD)
    text = """
    def test_fails(dpa_device): assert False
    def test_unharmed(dpa_device): use(dpa_device)
    def test_killer(dpa_device):
        if dpa_device.backend == "native":
            Path("dead").touch()
        use(dpa_device)
    def test_later(dpa_device): use(dpa_device)
    """
    tests = run(text, "--dpa-backend=both").tests
    assert tests["test_unharmed[native]"] == tests["test_later[fake]"] == "passed"
    assert "was lost at test_it.py::test_killer[native]" in tests["test_later[native]"]
    assert (tmp_path / "dead").read_text() == "xx", "only the killer and the health check try"
    assert not list(tmp_path.glob("*.lost"))


def test_every_xdist_worker_learns_of_a_loss(run, tmp_path):
    (tmp_path / "conftest.py").write_text(MORTAL_CARD)
    text = """
    @pytest.mark.parametrize("n", range(6))
    def test_it(dpa_device, n):
        Path("dead").touch()
        use(dpa_device)
    """
    result = run(text, "--dpa-backend=native", "-n2", "--dist=load")
    assert sum("was lost at test_it.py::test_it" in fate for fate in result.tests.values()) == 5
    assert (tmp_path / "dead").read_text() == "xx"
    assert not list(tmp_path.glob("*.lost"))
    assert "[gw0]" in result.stdout
    assert "[gw1]" in result.stdout


def test_xdist_workers_take_turns_on_the_card_and_share_the_fake(run, tmp_path):
    text = """
    @pytest.mark.dpa_fake
    def test_meet(dpa_device, worker_id):
        Path(worker_id).touch()
        deadline = time.monotonic() + 120
        while len(list(Path().glob("gw?"))) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)
    @pytest.mark.dpa_hardware
    @pytest.mark.parametrize("n", range(3))
    def test_turn(dpa_device, worker_id, n):
        for step in ("in", "out"):
            with open("turns", "a") as turns:
                print(step, worker_id, file=turns)
            time.sleep(0.1)
    """
    result = run(text, "--dpa-backend=both", "-n2", "--dist=each")
    assert result.returncode == 0, result.stdout
    steps, workers = zip(
        *map(str.split, (tmp_path / "turns").read_text().splitlines()), strict=True
    )
    assert steps == ("in", "out") * 6
    assert set(workers) == {"gw0", "gw1"}
    assert properties(result)["dpa_backend"] == "fake; native"


def test_a_shared_device_holds_the_card_until_it_closes(run):
    text = """
    from filelock import FileLock, Timeout
    lock = FileLock("doca_py-0000-03-00.lock", blocking=False)
    class TestShared:
        def test_beside_its_own(self, dpa_class_device, dpa_device):
            assert dpa_class_device.backend == dpa_device.backend
            use(dpa_class_device)
        def test_between(self): pytest.raises(Timeout, lock.acquire)
    def test_after(): lock.acquire()
    """
    result = run(text, "--dpa-backend=both")
    assert (result.returncode, len(result.tests)) == (0, 4), result.stdout


def test_a_killed_holder_leaves_no_lock(run):
    killed = "def test_it(dpa_device): os.kill(os.getpid(), signal.SIGKILL)"
    assert run(killed, "--dpa-backend=native").returncode == -9
    assert run(MARKED, "--dpa-backend=native").returncode == 0
