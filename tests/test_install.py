"""The package as a user gets it: built from a source archive, and used from another folder."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NOT_SOURCE = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "tests")


@pytest.fixture(scope="module")
def run_installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    source = shutil.copytree(ROOT, folder / "source", ignore=NOT_SOURCE)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps"]
    subprocess.run([*pip, "--no-build-isolation", "--target", folder / "site", source], check=True)
    shutil.rmtree(source)
    environment = {**os.environ, "PYTHONPATH": str(folder / "site"), "DOCA_PY_BACKEND": "fake"}

    def run(*args, cwd=folder):
        done = subprocess.run(
            [sys.executable, *args], cwd=cwd, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert run("-c", "import doca_py; print(doca_py.__file__)").startswith(str(folder))
    assert (folder / "site/doca_py/py.typed").exists()
    return run


def test_the_demo_runs(run_installed):
    output = run_installed("site/bin/doca-py", "demo")
    assert "ok  memcpy kernel" in output
    assert "ok  window kernel" in output


def test_the_example_project_passes(run_installed, tmp_path):
    project = shutil.copytree(ROOT / "examples/project", tmp_path / "project")
    output = run_installed("-m", "pytest", "--dpa-cov", cwd=project)
    assert "30 passed, 1 skipped" in output
    assert "100%" in output.partition("kernels/histogram.c")[2].splitlines()[0]


@pytest.mark.parametrize(
    "build", ["meson setup build && ninja -C build", "cmake -B build -G Ninja && ninja -C build"]
)
def test_the_example_c_host_builds_and_runs(run_installed, tmp_path, build):
    project = shutil.copytree(ROOT / "examples/c_host", tmp_path / "c_host")
    tools = f"PATH=$PATH:{shlex.quote(os.path.dirname(sys.executable))}"
    script = f"{tools}; {build} && build/squares --count 10"
    output = run_installed("-m", "doca_py", "run", "--checks=all", "sh", "-c", script, cwd=project)
    assert output.endswith(f"add up to {sum(n * n for n in range(11))}\n")
