"""`doca-py doctor` on a machine with a card and the SDK."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from doca_py._cli.doctor import command
from tests.native.support import doca_py, script


def by_name(output):
    return {check["name"]: check for check in json.loads(output)["checks"]}


def test_a_healthy_card_passes_every_check_and_live_step():
    result = doca_py("3.6", "doctor", COLUMNS="500")
    assert result.returncode == 0, result.stdout
    passed = {line.split()[1] for line in result.stdout.splitlines() if line.startswith("ok ")}
    assert passed >= {"card", "release", "cffi-module", "dpa", "rpc", "notify", "copy", "window"}
    assert "BlueField-3" in result.stdout
    assert "The card is ready." in result.stdout


def test_an_old_runtime_fails_with_its_cure():
    result = doca_py("old-runtime", "doctor", "--json")
    checks = by_name(result.stdout)
    assert result.returncode == 1
    assert "2.5.0108" in checks["doca-runtime"]["detail"]
    assert "Upgrade DOCA" in checks["doca-runtime"]["cure"]
    assert checks["dpa"]["status"] == checks["rpc"]["status"] == "skipped"


def test_a_dpacc_from_another_release_fails_with_its_cure():
    result = doca_py("other-dpacc", "doctor", "--json")
    checks = by_name(result.stdout)
    assert result.returncode == 1
    assert checks["release"]["status"] == checks["rpc"]["status"] == "failed"
    assert "dpacc 1.9.0" in checks["release"]["detail"]
    assert "one release" in checks["release"]["cure"]
    assert "NVDPAFBF" in checks["rpc"]["detail"]


@pytest.mark.sdk
@pytest.mark.parametrize("status", ["DOCA_ERROR_NOT_SUPPORTED", "DOCA_ERROR_DRIVER"])
def test_a_bluefield_3_whose_dpa_doca_cannot_use_fails_with_its_cure(control, status):
    control.fail("doca_dpa_cap_is_supported", status)
    result = CliRunner().invoke(command, ["--json"])
    check = by_name(result.output)["dpa"]
    assert (result.exit_code, check["status"]) == (1, "failed")
    assert "firmware" in check["cure"]


@pytest.mark.sdk
def test_a_live_step_that_hangs_is_reported(monkeypatch):
    monkeypatch.setattr("doca_py._cli.doctor._STEP_LIMIT", 0)
    checks = by_name(CliRunner().invoke(command, ["--json"]).output)
    assert (checks["rpc"]["status"], checks["copy"]["status"]) == ("failed", "skipped")
    assert "no answer" in checks["rpc"]["detail"]


@pytest.mark.sdk
def test_a_failed_notify_does_not_blame_the_attributes(monkeypatch):
    only_notify_fails = "import sys; sys.exit('no wake-up' if 'notify' in sys.argv else 0)"
    popen = subprocess.Popen

    def start(command, *args, **options):
        if "doca_py._probes.selftest" in command:
            command = [sys.executable, "-c", only_notify_fails, *command[3:]]
        return popen(command, *args, **options)

    monkeypatch.setattr(subprocess, "Popen", start)
    notify = by_name(CliRunner().invoke(command, ["--json"]).output)["notify"]
    assert (notify["status"], notify["detail"]) == ("failed", "no wake-up")
    assert "attributes" not in notify["cure"]


@pytest.mark.sdk
def test_a_live_step_that_dies_is_reported(sdk, tools):
    """This dpacc ends the step that asks it for a build."""
    script(tools / "dpacc", f'[ $# = 1 ] && exec {sdk.tools}/dpacc "$1"; kill -KILL $PPID')
    result = CliRunner().invoke(command, ["--json"])
    assert result.exit_code == 1
    assert by_name(result.output)["rpc"]["detail"].startswith("crashed: Killed")


@pytest.mark.sdk
def test_sigterm_reaches_a_live_step_which_then_stops_its_compiler(sdk, tools, tmp_path):
    """This dpacc sends SIGTERM to the doctor, which started the step that asks it for a build."""
    terminate = "kill -TERM $(cut -d' ' -f4 /proc/$PPID/stat)"
    build = f"echo $$ > {tmp_path}/pid; {terminate}; exec sleep 60"
    script(tools / "dpacc", f'[ $# = 1 ] && exec {sdk.tools}/dpacc "$1"; {build}')
    result = subprocess.run([sys.executable, "-m", "doca_py", "doctor"], capture_output=True)
    assert result.returncode == 143
    stat = Path("/proc", (tmp_path / "pid").read_text().strip(), "stat")
    assert not stat.exists() or stat.read_text().split()[2] == "Z"
