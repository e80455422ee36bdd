import os
import shlex
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import doca_py as dp
from doca_py._program.building import cache
from doca_py._program.rv64 import compiling
from doca_py._program.rv64.clang import build_image
from doca_py._program.rv64.compiler import find_compiler

SOURCE = '#include "value.h"\nenum { RESULT = VALUE };\n'

SCRIPT = """
import sys
import doca_py as dp
from doca_py._program.rv64.clang import build_image
print(build_image(dp.Program(sys.argv[1])).interface.constant("RESULT"))
print([name for name in ("elftools", "subprocess", "numpy") if name in sys.modules])
"""


def result(*sources, **options):
    return build_image(dp.Program(*sources, **options)).interface.constant("RESULT")


def start(source):
    command = [sys.executable, "-c", SCRIPT, source]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.fixture
def source(write):
    write("value.h", "#define VALUE 1")
    return write("k.c", SOURCE)


@pytest.fixture
def compiled(monkeypatch):
    """The name of each file that gets compiled."""
    names, run = [], compiling.run

    def counting(command, directory):
        names.extend([Path(command[-1]).name] if "-c" in command else [])
        return run(command, directory)

    monkeypatch.setattr(compiling, "run", counting)
    return names


def test_only_what_is_new_is_compiled(source, write, compiled):
    assert result(source) == 1
    compiled.clear()
    os.utime(source)
    assert result(source) == 1
    assert compiled == []
    assert result(write("other.c", SOURCE), defines={"UNUSED": 1}) == 1
    assert compiled == ["other.c"]


def test_a_changed_header_is_noticed_whatever_its_date(source, write):
    assert result(source) == 1
    before = (source.parent / "value.h").stat()
    os.utime(write("value.h", "#define VALUE 2"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert result(source) == 2
    (source.parent / "value.h").unlink()
    with pytest.raises(dp.BuildError, match="not found"):
        result(source)


@pytest.mark.parametrize("include", ['#include "sub/v.h"', '#define H "sub/v.h"\n#include H'])
def test_a_header_that_newly_shadows_another_is_noticed(write, tmp_path, include):
    source = write("src/k.c", include + "\nenum { RESULT = VALUE };")
    folders = [tmp_path / "first", tmp_path / "second"]
    for value, folder in enumerate(["second", "first", "src"]):
        write(f"{folder}/sub/v.h", f"#define VALUE {value}")
        assert result(source, include_dirs=folders) == value


def test_a_header_that_was_only_asked_about_is_noticed(write):
    source = write("k.c", '#if __has_include("x.h")\n#error found\n#endif\nenum { RESULT };')
    assert result(source) == 0
    write("x.h", "")
    with pytest.raises(dp.BuildError, match="found"):
        result(source)


def test_a_file_included_by_assembly_is_noticed(write, tmp_path):
    source = write("k.S", '.data\n.incbin "table.bin"\n')
    for content in (b"old table", b"new table"):
        write("table.bin", content)
        assert content in build_image(dp.Program(source, include_dirs=[tmp_path])).elf


def test_a_changed_define_is_noticed(write):
    source = write("k.c", "enum { RESULT = N };")
    assert [result(source, defines={"N": n}) for n in (1, 2, 1)] == [1, 2, 1]


def test_a_changed_compiler_is_noticed(write, monkeypatch):
    source, real = write("k.c", "enum { RESULT = N };"), find_compiler()
    headers = ["-idirafter", real.builtin_headers] if real.builtin_headers else []
    for value in (1, 22):
        wrapper = write(
            "my clang", f'#!/bin/sh\nexec {shlex.join([*real.clang, *headers])} -DN={value} "$@"'
        )
        wrapper.chmod(0o755)
        monkeypatch.setenv("DOCA_PY_CC", str(wrapper))
        assert result(source) == value


def test_a_header_saved_during_the_build_is_not_taken_for_built(source, write, monkeypatch):
    run = compiling.run

    def save_afterwards(command, directory):
        outcome = run(command, directory)
        write("value.h", "#define VALUE 2")
        return outcome

    with monkeypatch.context() as patch:
        patch.setattr(compiling, "run", save_afterwards)
        assert result(source) == 1
    assert result(source) == 2


def test_two_processes_share_a_cold_cache_and_damage_is_mended(source, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCA_PY_CACHE_DIR", str(tmp_path / "cache"))
    for process in [start(source), start(source)]:
        assert process.communicate()[0].startswith("1\n")
    assert start(source).communicate()[0] == "1\n[]\n"

    (folder,) = (tmp_path / "cache").iterdir()
    assert all(path.stat().st_mode & 0o077 == 0 for path in [folder, *folder.iterdir()])
    for entry in folder.iterdir():
        data = entry.read_bytes()
        entry.write_bytes(data.replace(b"RESULT", b"RESULX") if b"RESULT" in data else data[:99])
    assert result(source) == 1
    assert start(source).communicate()[0] == "1\n[]\n"


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


@pytest.mark.parametrize(
    ("xdg", "expected"), [("{}/xdg", "xdg"), ("", "home/.cache"), ("relative", "home/.cache")]
)
def test_the_default_folder_follows_the_xdg_standard(source, tmp_path, monkeypatch, xdg, expected):
    monkeypatch.delenv("DOCA_PY_CACHE_DIR", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", xdg.format(tmp_path))
    assert result(source) == 1
    assert any((tmp_path / expected).glob("doca_py/user-*/*"))


def test_a_home_that_cannot_be_written_still_builds(source, temporary, monkeypatch):
    # Nothing can be made under a file, not even by root.
    monkeypatch.setenv("HOME", str(source))
    for name in ("XDG_CACHE_HOME", "DOCA_PY_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    assert result(source) == 1
    (folder,) = temporary.iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


@pytest.mark.parametrize("exposure", ["writable", "link"])
def test_a_folder_that_others_could_fill_is_not_trusted(tmp_path, temporary, monkeypatch, exposure):
    monkeypatch.setenv("DOCA_PY_CACHE_DIR", str(tmp_path / "cache"))
    cache.put("key", b"planted")
    assert cache.get("key") == b"planted"
    folder = Path(cache.directory())
    if exposure == "writable":
        folder.chmod(0o777)
    else:
        folder.symlink_to(shutil.move(folder, tmp_path / "elsewhere"))
    assert cache.get("key") is None


def test_the_entries_used_longest_ago_are_pruned(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCA_PY_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    for key in ("old", "used"):
        cache.put(key, bytes(1000))
    stored = cache.store_file("k.c", bytes(1000))
    for entry in Path(cache.directory()).iterdir():
        os.utime(entry, (0, 0))
    cache.get("used")
    cache.put("new", bytes(1000))
    assert [key for key in ("old", "used", "new") if cache.get(key)] == ["used", "new"]
    assert not os.path.exists(stored)


def test_a_header_is_watched_in_a_folder_with_a_backslash(write):
    source = write("a\\b/k.c", '#define HEADER "h.h"\n#include HEADER\nenum { SEEN = VALUE };')
    for value in (1, 2):
        write("a\\b/h.h", f"#define VALUE {value}")
        assert build_image(dp.Program(source)).interface.constant("SEEN") == value


@pytest.mark.parametrize("module", ["_program/rv64/image.py", "_fake/cpu/translate/unit.py"])
def test_entries_expire_with_the_code_that_made_them(tmp_path, module):
    for name in ("doca_py", "dpa_kernels"):
        shutil.copytree(Path(dp.__file__).parents[1] / name, tmp_path / name)
    script = (
        "import doca_py as dp\n"
        "program = dp.Program.from_source('__dpa_rpc__ unsigned long one(void) { return 1; }')\n"
        "assert dp.open('fake').context(program).rpc('one') == 1"
    )

    def entries_after_a_run():
        variables = os.environ | {"DOCA_PY_CACHE_DIR": str(tmp_path / "cache")}
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=variables, check=True)
        return set(tmp_path.glob("cache/*/*"))

    first = entries_after_a_run()
    assert entries_after_a_run() == first
    with open(tmp_path / "doca_py" / module, "a") as file:
        file.write("# upgraded\n")
    assert entries_after_a_run() > first
