"""Builds for a card, with the test SDK's stand-in for dpacc. Nothing is loaded here."""

import re
import shutil
import subprocess

import pytest
from click.testing import CliRunner

import doca_py as dp
from doca_py._cli.main import main
from doca_py._program.dpacc import build as dpacc
from doca_py._program.dpacc.build import build_library
from tests.sdk.install import SDK_ONLY_HEADER, Sdk

SOURCE = """
#include <stdint.h>
struct pair { uint32_t a; uint64_t b; };
enum { DEPTH = 3 };
__dpa_rpc__ uint64_t read(struct pair p, uint16_t n) { return p.a + n; }
__dpa_global__ void idle(void) {}
"""
READ = "uint64_t read(struct pair p, uint16_t n)"
PROTOTYPES = ["struct pair { uint32_t a; uint64_t b; } /* }; */", READ]


@pytest.fixture
def install(monkeypatch):
    """Puts a variant of the test SDK in place, and returns the list of dpacc's command lines."""
    commands, run = [], dpacc.run

    def recording(command, directory):
        commands.extend([command] if command[0].endswith("dpacc") else [])
        return run(command, directory)

    def install(variant):
        for name, value in Sdk(variant).environment().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(dpacc, "run", recording)
        return commands

    return install


def option(command, name):
    return next((word.partition("=")[2] for word in command if word.startswith(f"{name}=")), None)


def test_awkward_paths_and_defines_never_reach_the_command_line(install, write, tmp_path):
    commands = install("3.6")
    folder = "a b, $(touch x)"
    header = write(f"{folder}/beside.h", "enum { SIZE = sizeof(TEXT) + arg };")
    write(f"{folder}/inc é/far.h", "long seven(void);")
    call = "__dpa_rpc__ uint64_t call(void) { return seven(); }"
    source = write(f"{folder}/k;1.c", f'#include "beside.h"\n#include <far.h>{SOURCE}{call}')
    assembly = write(f"{folder}/a.S", '.globl seven\nseven: li a0, arg\nret\n.ascii "\\"%;"\n')
    options = {
        "include_dirs": [tmp_path / folder / "inc é"],
        "defines": {"arg": 100, "TEXT": '"a, `b`"'},
        "cflags": ["-Wall", "-Werror"],
    }
    library = build_library(dp.Program(source, assembly, **options))

    assert all(re.fullmatch(r"[\w=+./:, -]+", word, re.ASCII) for word in commands[0][1:])
    assert option(commands[0], "--dpa-proc-attr")
    assert "-ldoca_dpa_dev_verbs" in option(commands[0], "-device-libs")
    assert library.interface.constant("SIZE") == 107
    assert str(library.interface.kernel("read")) == READ
    assert [library.interface.kernel(name).kind for name in ("read", "idle")] == ["rpc", "global"]
    assert dp.sizeof(library.interface.struct("doca_py_memcpy_job")) > 0
    dynamic = subprocess.check_output(["readelf", "-dW", library.path], text=True)
    assert all(
        word in dynamic for word in ("SYMBOLIC", "NODELETE", "libflexio.so", "libdoca_dpa.so")
    )

    assert build_library(dp.Program(source, assembly, **options)).path == library.path
    assert len(commands) == 1
    header.write_text("\nbroken")
    with pytest.raises(dp.BuildError) as caught:
        build_library(dp.Program(source, assembly, **options))
    assert (caught.value.file, caught.value.line) == (str(header), 2)


def test_sources_of_one_name_are_kept_apart(install, write):
    commands = install("3.6")
    write("common.h", "#define KERNEL(name) __dpa_global__ void name(void) {}")
    for name in ("one", "two"):
        write(f"{name}/name.h", f"#define NAME {name}")
    text = '#include "name.h"\n#include "../common.h"\nKERNEL(NAME)'
    library = build_library(dp.Program(write("one/k.c", text), write("two/k.c", text)))
    assert {"one", "two"} <= set(library.interface.kernels)
    names = [word.rpartition("/")[2] for word in commands[0] if word.endswith(".c")]
    assert len(set(names)) == len(names)


def test_a_flag_that_dpacc_would_split_is_refused(install):
    install("3.6")
    with pytest.raises(dp.BuildError, match="cannot take the flag '-Wa,-x'"):
        build_library(dp.Program(cflags=["-Wa,-x"]))


def test_an_older_dpacc_gets_one_target_and_no_attributes(install, write):
    commands = install("3.1")
    program = dp.Program(write("k.c", SOURCE), attributes={"Device_Emulation": True})
    with pytest.warns(dp.DpaWarning, match="cannot set Device_Emulation"):
        build_library(program)
    assert option(commands[-1], "-mcpu") == "nv-dpa-bf3"
    assert option(commands[-1], "--dpa-proc-attr") is None


def test_an_sdk_without_verbs_links_none(install, write):
    commands = install("3.0")
    build_library(dp.Program(write("k.c", SOURCE)))
    assert "verbs" not in option(commands[-1], "-device-libs")


def test_with_no_debug_information_clang_reads_the_installed_headers(install, write, monkeypatch):
    commands = install("no-dwarf")
    monkeypatch.setenv("DOCA_PY_MCPU", "nv-dpa-cx8")
    extra = f"#include <{SDK_ONLY_HEADER}>\nvoid leaf(void); void other(void) {{ leaf(); }}"
    sources = write("k.c", SOURCE + extra), write("leaf.s", ".globl leaf\nleaf: ret")
    interface = build_library(dp.Program(*sources)).interface
    assert (str(interface.kernel("read")), interface.constant("DEPTH")) == (READ, 3)
    assert interface.kernel("doca_py_notify").kind == "rpc"
    assert [option(command, "-mcpu") for command in commands] == ["nv-dpa-cx8"]


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    """Archives as a user's own build makes them, by app name."""
    folder, sdk = tmp_path_factory.mktemp("archives"), Sdk("3.6")
    (folder / "k.c").write_text(SOURCE)
    for app, flags in {"plain": "-O2", "debug": "-O2,-g"}.items():
        command = [sdk.tools / "dpacc", "k.c", "-o", f"{app}.a", f"--app-name={app}", "-hostcc=gcc"]
        command += ["-mcpu=nv-dpa-bf3", "-hostcc-options=-fPIC", f"--devicecc-options={flags}"]
        subprocess.run(command, cwd=folder, check=True)
    return {path.stem: path for path in folder.glob("*.a")}


@pytest.fixture
def load(install, archives, monkeypatch):
    install("3.6")
    monkeypatch.setattr(dpacc, "_apps", {})

    def load(app, path=None, **options):
        program = dp.Program.from_archive(path or archives[app], app_name=app, **options)
        return build_library(program).interface

    return load


def test_an_archive_with_debug_information_needs_no_signatures(load):
    interface = load("debug")
    assert str(interface.kernel("read")) == READ
    with pytest.raises(dp.Error, match="from an archive lacks"):
        interface.kernel("doca_py_notify")


def test_an_archive_without_it_takes_prototypes(load):
    with pytest.raises(
        dp.BuildError, match=r"(?s)signatures of (read, idle|idle, read).*signatures="
    ):
        load("plain")
    interface = load(
        "plain", signatures=[*PROTOTYPES, "__dpa_global__ void idle();", "#define N 4"]
    )
    assert interface.constant("N") == 4
    assert sorted(map(str, interface.kernels.values())) == [READ, "void idle(void)"]
    assert dp.sizeof(interface.struct("pair")) == 16
    with pytest.raises(dp.BackendError, match="own --app-name"):
        load("plain", signatures="void idle(doca_dpa_dev_mmap_t)")


@pytest.mark.parametrize(
    ("signatures", "message"),
    [
        ("uint64_t read(uint64_t a, uint16_t n)", "but the program has uint64_t read"),
        ("void idle(void); __dpa_rpc__ uint64_t write(void)", "declares write, but the kernels"),
        ("void idel(void)", "declares none of the program's kernels"),
        ("void idle(nonsense_t x)", "signatures.c:1"),
    ],
)
def test_wrong_prototypes(load, signatures, message):
    with pytest.raises(dp.BuildError, match=message):
        load("debug", signatures=signatures)


def test_wrong_archives(load, archives, write, tmp_path):
    with pytest.raises(dp.BuildError, match="no app called other: its app is called debug"):
        load("other", archives["debug"])
    for content in (b"text", archives["debug"].read_bytes()[:500]):
        with pytest.raises(dp.BuildError, match="not an archive from dpacc"):
            load("debug", write("bad.a", content))
    with pytest.raises(ValueError, match="C identifier"):
        load('a"); b', archives["debug"])
    assert load("debug", shutil.copy(archives["debug"], tmp_path / "-a b.a")).kernel("idle")


def test_the_command_builds_the_bundled_kernels(install, tmp_path):
    install("3.6")
    result = CliRunner().invoke(main, ["build", "--backend", "native", "-o", f"{tmp_path}/k.elf"])
    assert (tmp_path / "k.elf").read_bytes().startswith(b"\x7fELF")
    assert (result.exit_code, "doca_py_notify(" in result.output) == (0, True)


def test_the_warnings_of_dpacc_name_the_users_file_also_from_the_cache(install, write):
    commands = install("3.6")
    source = write("a b/k-1.c", "\n#warning careful")
    for _ in range(2):
        with pytest.warns(dp.DpaWarning, match=re.escape(f"\n{source}:2:2: warning: careful")):
            build_library(dp.Program(source))
    assert len(commands) == 1
