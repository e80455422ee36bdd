"""SIGTERM closes devices in order: in the command, under pytest, and in the manual's script."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from doca_py._driver.interrupts import InterruptsHeld

MANUAL = Path(__file__).parents[2] / "docs" / "hardware.md"


def python(folder, *arguments):
    variables = {"DOCA_PY_BACKEND": "fake", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    environment = os.environ | variables
    environment.pop("PYTEST_XDIST_WORKER", None)
    options = {"cwd": folder, "env": environment, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, *arguments], **options, timeout=150)


@pytest.fixture
def handlers():
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("sigint", [signal.default_int_handler, signal.SIG_IGN])
def test_sigterm_waits_for_the_end_of_an_uninterruptible_step(handlers, sigint):
    events = []
    signal.signal(signal.SIGINT, sigint)
    signal.signal(signal.SIGTERM, lambda *_: events.append("signal"))
    with InterruptsHeld():
        with InterruptsHeld():
            signal.raise_signal(signal.SIGTERM)
        events.append("step")
    assert events == ["step", "signal"]


def test_one_held_signal_does_not_swallow_the_other(handlers):
    seen = []

    def step():
        with InterruptsHeld():
            signal.raise_signal(signal.SIGTERM)
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, note := lambda number, _: seen.append(number))
    with pytest.raises(KeyboardInterrupt):
        step()
    assert seen == [signal.SIGTERM]
    assert signal.getsignal(signal.SIGTERM) is note


def test_the_command_closes_its_device_although_sigterm_comes_twice(tmp_path):
    script = """
import signal
from doca_py._cli.main import main
from doca_py._probes import selftest

def copy(device, data):
    global ctx
    ctx = device.context()
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.raise_signal(signal.SIGTERM)
        print("cleaned up")

selftest.copy = copy
try:
    main(["demo"])
finally:
    print(ctx.closed, signal.getsignal(signal.SIGTERM).name)
"""
    result = python(tmp_path, "-c", script)
    assert (result.returncode, result.stderr) == (143, "Terminated.\n")
    assert result.stdout.endswith("cleaned up\nTrue SIG_DFL\n")


def test_the_library_installs_no_handler_and_the_manuals_script_does(tmp_path):
    blocks = re.findall(r"```py\w*\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (block,) = [block for block in blocks if "SIGTERM" in block]
    ending = "\n    signal.raise_signal(signal.SIGTERM)\n"
    report = "import atexit; atexit.register(lambda: print('closed', ctx.closed))\n"
    assert "closed True" in python(tmp_path, "-c", report + block + ending).stdout
    without = re.sub(r"(?m)^signal\.signal.*", "", block)
    assert python(tmp_path, "-c", without + ending).returncode == -signal.SIGTERM


TESTS = """
import multiprocessing, os, signal, time
from pathlib import Path
import pytest

@pytest.fixture
def witness():
    contexts = []
    yield contexts
    Path("closed").write_text(str([ctx.closed for ctx in contexts]))

def test_a_forked_child_still_dies_of_it(dpa_device):
    child = multiprocessing.get_context("fork").Process(
        target=signal.raise_signal, args=[signal.SIGTERM]
    )
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGTERM

def test_terminated(witness, dpa_context, worker_id):
    witness.append(dpa_context())
    while not Path("reported").exists():
        time.sleep(0.01)
    try:
        os.kill(os.getpid() if worker_id == "master" else os.getppid(), signal.SIGTERM)
        time.sleep(120)
    except KeyboardInterrupt as interrupt:
        Path("cause").write_text(str(interrupt))
        raise
"""
# xdist's controller learns that the project uses doca_py from a worker's first report.
CONFTEST = """
import os, pathlib
def pytest_runtest_logreport(report):
    if report.when == "teardown" and "PYTEST_XDIST_WORKER" not in os.environ:
        pathlib.Path("reported").touch()
"""


@pytest.mark.parametrize("workers", [0, 1])
def test_pytest_and_its_workers_tear_their_fixtures_down(tmp_path, workers):
    (tmp_path / "pytest.ini").touch()
    (tmp_path / "test_it.py").write_text(TESTS)
    (tmp_path / "conftest.py").write_text(CONFTEST)
    plugins = ["-pdoca_py.pytest_plugin", "-pxdist.plugin"]
    result = python(tmp_path, "-m", "pytest", *plugins, f"-n{workers}")
    assert result.returncode == pytest.ExitCode.INTERRUPTED, result.stdout
    assert "1 passed" in result.stdout
    assert (tmp_path / "cause").read_text() == "SIGTERM"
    assert (tmp_path / "closed").read_text() == "[True]"
