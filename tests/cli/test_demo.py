"""`doca-py demo` and `doca-py info`."""

import hashlib
import json

import pytest
from click.testing import CliRunner

from doca_py._cli.main import main


def run(*args):
    return CliRunner().invoke(main, [*map(str, args), "--backend", "fake"])


def test_demo_copies_a_file_and_names_the_backend(tmp_path):
    data = bytes(range(256)) * 1100 + b"odd"
    file = tmp_path / "[bold]résumé 1.bin"
    file.write_bytes(data)
    result = run("demo", file)
    assert result.exit_code == 0, result.output
    assert "Backend: fake (a simulation, not a card)" in result.output
    assert (
        f"281,603 bytes of {file}, SHA-256 {hashlib.sha256(data).hexdigest()[:16]}" in result.output
    )
    assert "[3, 6, 9, 12]" in result.output


def test_demo_names_a_file_that_the_terminal_cannot_spell(tmp_path):
    (tmp_path / "é").write_bytes(b"abc")
    arguments = ["demo", str(tmp_path / "é"), "--backend", "fake"]
    result = CliRunner(charset="ascii").invoke(main, arguments)
    assert result.exit_code == 0, result.exception
    assert f"3 bytes of {tmp_path}/\\xe9" in result.output


@pytest.mark.parametrize(("size", "words"), [(0, "is empty"), (2**28 + 1, "256 MiB limit")])
def test_demo_refuses_a_file_it_cannot_copy(tmp_path, size, words):
    with open(tmp_path / "data", "wb") as file:
        file.truncate(size)
    result = run("demo", tmp_path / "data")
    assert result.exit_code == 1
    assert words in result.output


def test_a_library_error_is_a_message_and_not_a_traceback():
    result = run("demo", "--device", "eth9")
    assert result.exit_code == 1
    assert result.output.startswith("Error: no device is called 'eth9'")


def test_info_lists_devices_and_limits():
    assert "190 usable, in 12 cores of 16" in run("info").output
    report = json.loads(run("info", "--json").output)
    assert report["version"] == 1
    assert report["devices"][0]["limits"]["max_threads_per_launch"] == 128


def test_help_lists_every_command():
    lines = CliRunner().invoke(main, ["--help"]).output.partition("Commands:")[2].splitlines()
    commands = {line.split()[0] for line in lines if line}
    assert commands == {
        "demo",
        "build",
        "info",
        "doctor",
        "build-ffi",
        "cflags",
        "run",
        "sdk",
        "debug",
        "probe",
        "bench",
        "timeline",
    }
