"""The manual's xdist commands on the example project. Each machine is a folder and a process."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.sdk.install import Sdk

ROOT = Path(__file__).parents[2]


def manual_command(word):
    page = (ROOT / "docs" / "testing.md").read_text().replace("\\\n", "")
    (line,) = [line for line in re.findall(r"(?m)^pytest .*--tx.*", page) if word in line]
    return line


@pytest.fixture
def run(tmp_path):
    """Runs a command on a machine with no binding. `binding` is that of the other machines."""

    def machine(match, binding):
        folder = shutil.copytree(ROOT / "examples" / "project", tmp_path / match[1] / "project")
        return f"popen//chdir={folder}//python={sys.executable}//env:DOCA_PY_FFI_DIR={binding}"

    def run_command(line, binding, *more):
        home = shutil.copytree(ROOT / "examples" / "project", tmp_path / "home")
        line = re.sub(r"(?:8\*)?ssh=(\w+)[^ ']*", lambda match: machine(match, binding), line)
        assert "ssh=" not in line
        plugins = ["-pdoca_py.pytest_plugin", "-pxdist.plugin"]
        command = [sys.executable, "-m", *shlex.split(line), *plugins, *more]
        variables = {"DOCA_PY_FFI_DIR": tmp_path, "TMPDIR": tmp_path, "PYTHONPATH": ROOT}
        variables |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "DOCA_PY_SEED": None}
        return Sdk().run(command, variables, cwd=home, capture_output=True, text=True, timeout=120)

    return run_command


def test_a_suite_runs_on_the_card_of_another_machine(run, tmp_path):
    result = run(manual_command("native"), Sdk().binding(), "--junitxml=run.xml")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "3 passed, 1 skipped" in result.stdout
    assert "dpa: backend native, card BlueField-3" in result.stdout
    assert 'name="dpa_backend" value="native"' in (tmp_path / "home" / "run.xml").read_text()


def test_another_machine_with_no_usable_card_fails_the_run_with_the_cure(run, tmp_path):
    result = run(manual_command("native"), tmp_path)
    assert result.returncode != 0
    assert "doca-py build-ffi" in result.stdout + result.stderr


def test_seeds_spread_over_machines_and_their_coverage_merges(run, tmp_path):
    result = run(manual_command("seeds"), tmp_path, "--dpa-seeds=3", "-v")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "9 passed" in result.stdout
    assert set(re.findall(r"\[(gw\d)\].* PASSED", result.stdout)) == {"gw0", "gw1"}
    files = re.findall("SF:(.*)", (tmp_path / "home" / "dpa-coverage.lcov").read_text())
    assert files == [str(tmp_path / "home" / "kernels" / "histogram.c")]
