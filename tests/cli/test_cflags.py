"""What editors get: `doca-py cflags` and `doca-py build --compile-commands`."""

import json
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from doca_py._cli.main import main
from doca_py._program.rv64.compiler import find_compiler

SOURCE = """
#include <doca_dpa_dev.h>
#include <dpaintrin.h>
#include <stdatomic.h>
#include <string.h>
typedef struct { int a; } __dpa_global__ job;
__dpa_global__ void k(job j) { __dpa_thread_window_writeback(); doca_dpa_dev_thread_retrigger(); }
__dpa_rpc__ uint64_t r(void) { return __NV_DPA + strlen("a"); }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("DOCA_PY_RELEASE", raising=False)
    (folder := tmp_path / "a b é").mkdir()
    (folder / "k.c").write_text(SOURCE)
    monkeypatch.chdir(folder)
    return folder


def doca_py(*arguments):
    return CliRunner().invoke(main, arguments)


def test_the_flags_let_clang_read_a_kernel_of_that_release():
    for release, status in [("3.6", 0), ("2.10", 1)]:
        flags = doca_py("cflags", "--release", release).output.splitlines()
        command = [*find_compiler().clang, *flags, "-Werror", "-c", "k.c"]
        assert subprocess.run(command).returncode == status


def test_the_database_keeps_other_files_and_is_written_for_broken_code(folder):
    database = folder / "compile_commands.json"
    host = {"directory": str(folder), "file": "host.c", "command": "cc -c host.c"}
    database.write_text(json.dumps([host, {**host, "file": "k.c"}]), "utf-8-sig")
    assert doca_py("build", "k.c", "--compile-commands", "-Dj=@").exit_code == 1
    kept, ours = json.loads(database.read_bytes())
    assert (kept, ours["file"], "-Dj=@" in ours["arguments"]) == (host, str(folder / "k.c"), True)
    database.write_text("[broken")
    assert "left alone" in doca_py("build", "k.c", "--compile-commands").output
    assert database.read_text() == "[broken"


@pytest.mark.skipif(not shutil.which("clangd"), reason="clangd is not installed")
@pytest.mark.parametrize("way", ["cflags", "compile-commands"])
def test_clangd_understands_a_kernel(folder, way):
    def errors():
        command = ["clangd", "--check=k.c", "--check-lines=1", "--log=error"]
        return subprocess.run(command, capture_output=True, text=True).stderr

    assert "doca_dpa_dev.h" in errors()
    if way == "cflags":
        (folder / "compile_flags.txt").write_text(doca_py("cflags").output)
    else:
        doca_py("build", "k.c", "--compile-commands")
    assert errors() == ""


def test_a_blank_release_variable_counts_as_unset(monkeypatch):
    monkeypatch.setenv("DOCA_PY_RELEASE", " ")
    assert doca_py("cflags").output == doca_py("cflags", "--release", "3.6").output
