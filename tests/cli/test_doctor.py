"""The doctor on machines with no working SDK. tests/native has the machines with one."""

import json

import pytest
from click.testing import CliRunner

from doca_py._cli.main import main
from tests.driver.machine import install_packages, pretend
from tests.sdk.sysfs import BLUEFIELD_2, BLUEFIELD_3, CONNECTX_7


def doctor():
    result = CliRunner().invoke(main, ["doctor", "--json"], catch_exceptions=False)
    report = json.loads(result.output)
    assert report["version"] == 1
    assert result.exit_code == (0 if report["ok"] else 1)
    checks = {check["name"]: check for check in report["checks"]}
    assert all(check["cure"] for check in checks.values() if check["status"] == "failed")
    return report, checks


def install(folder, doca, flexio, dpacc):
    versions = {"doca-common": doca, "doca-dpa": doca, "libflexio": flexio, "libibverbs": "1.14"}
    install_packages(folder, versions)
    tool = folder / "doca" / "tools" / "dpacc"
    tool.parent.mkdir(parents=True)
    tool.write_text(f"#!/bin/sh\necho dpacc version {dpacc}\n")
    tool.chmod(0o755)


@pytest.mark.parametrize("cards", [[], [CONNECTX_7], [BLUEFIELD_2]])
def test_a_machine_with_nothing_to_drive_is_healthy(monkeypatch, tmp_path, cards):
    pretend(monkeypatch, tmp_path, *cards)
    report, checks = doctor()
    assert (report["ok"], report["backend"]) == (True, "fake")
    assert checks["doca-headers"]["status"] == "absent"
    assert checks["rpc"]["status"] == "skipped"


def test_a_bluefield_2_is_said_to_have_no_dpa(monkeypatch, tmp_path):
    pretend(monkeypatch, tmp_path, BLUEFIELD_2)
    output = CliRunner().invoke(main, ["doctor"]).output
    assert "BlueField-2 at 0000:03:00.0 has no DPA" in output
    assert "uses the fake" in output


def test_a_bluefield_3_with_no_sdk_fails_with_cures(monkeypatch, tmp_path):
    pretend(monkeypatch, tmp_path, BLUEFIELD_3)
    report, checks = doctor()
    assert (report["ok"], report["backend"]) == (False, None)
    failed = {name for name, check in checks.items() if check["status"] == "failed"}
    assert failed == {"doca-headers", "flexio", "dpacc", "cffi-module"}
    assert checks["cffi-module"]["cure"] == "Run `doca-py build-ffi`."
    assert "modprobe" in checks["permissions"]["cure"]
    assert "not ready" in CliRunner().invoke(main, ["doctor"]).output


@pytest.mark.parametrize(
    ("doca", "flexio", "dpacc", "stranger"),
    [
        ("3.1.0105", "25.07.2812", "1.12.0.26", None),
        ("3.2.1025", "25.10.3060", "2.0.1.84", None),
        ("3.3.0001", "26.01.1", "2.0.9", None),
        ("3.1.0105", "25.07.2812", "1.9.0", "dpacc 1.9.0"),
        ("3.1.0105", "24.10.2454", "1.12.0.26", "FlexIO 24.10.2454"),
        ("3.0.0058", "25.4.1", "2.0.1.84", "dpacc 2.0.1.84"),
        ("3.3.0001", "25.10.3060", "2.1.0", "FlexIO 25.10.3060"),
    ],
)
def test_parts_of_other_releases_are_named(monkeypatch, tmp_path, doca, flexio, dpacc, stranger):
    pretend(monkeypatch, tmp_path, BLUEFIELD_3)
    install(tmp_path, doca, flexio, dpacc)
    release = doctor()[1]["release"]
    assert release["status"] == ("failed" if stranger else "ok")
    assert release["detail"].endswith(stranger or "")


@pytest.mark.parametrize(
    ("doca", "status", "word"), [("2.9.3008", "failed", "too old"), ("4.0.1", "warning", "newer")]
)
def test_an_unsupported_version_is_reported(monkeypatch, tmp_path, doca, status, word):
    pretend(monkeypatch, tmp_path, BLUEFIELD_3)
    install(tmp_path, doca, "24.10.2454", "1.9.0")
    headers = doctor()[1]["doca-headers"]
    assert headers["status"] == status
    assert word in headers["detail"]


@pytest.mark.parametrize(
    ("doca", "has_tool", "status"),
    [("3.1.0105", False, "skipped"), ("3.2.1025", False, "warning"), ("3.2.1025", True, "ok")],
)
def test_attributes_are_blamed_only_if_their_tool_is_missing(
    monkeypatch, tmp_path, doca, has_tool, status
):
    pretend(monkeypatch, tmp_path, BLUEFIELD_3)
    install(tmp_path, doca, "25.10.3060", "2.0.1.84")
    if has_tool:
        (tmp_path / "doca" / "tools" / "dpa-app-attributes2blob").touch(0o755)
    assert doctor()[1]["attributes"]["status"] == status


@pytest.mark.parametrize("field", ["Requires", "Requires.private"])
def test_doca_2_5_is_too_old_although_a_requirement_is_missing(monkeypatch, tmp_path, field):
    """That release has one package, doca, which requires DPDK and more."""
    pretend(monkeypatch, tmp_path, BLUEFIELD_3)
    folder = tmp_path / "doca" / "lib64" / "pkgconfig"
    folder.mkdir(parents=True)
    (folder / "doca.pc").write_text(f"Name: x\nDescription: x\nVersion: 2.5.0108\n{field}: dpdk\n")
    for command in ("doctor", "build-ffi", "info"):
        assert "DOCA 2.5.0108 is too old" in CliRunner().invoke(main, [command]).output


def test_permissions_are_checked(monkeypatch, tmp_path):
    pretend(monkeypatch, tmp_path, BLUEFIELD_3)
    (tmp_path / "infiniband").mkdir()
    node = tmp_path / "infiniband" / "uverbs0"
    node.symlink_to("nowhere")  # which not even root can open
    assert doctor()[1]["permissions"]["status"] == "failed"

    node.unlink()
    node.touch()
    monkeypatch.setattr("os.geteuid", lambda: 1000)
    monkeypatch.setattr("resource.getrlimit", lambda _: (65536, 65536))
    assert doctor()[1]["permissions"]["detail"] == "only 64 KiB may be locked"
    monkeypatch.setattr("resource.getrlimit", lambda _: (-1, -1))
    assert doctor()[1]["permissions"]["status"] == "ok"
