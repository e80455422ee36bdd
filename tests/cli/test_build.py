from click.testing import CliRunner
from elftools.elf.elffile import ELFFile

from doca_py._cli.main import main

SOURCE = """
#include <doca_dpa_dev.h>
#include <width.h>
void doca_direct(void), doca_in_table(void), doca_by_pointer(void), doca_never_called(void);

static __attribute__((noinline)) void helper(void) { doca_direct(); }
static void tabled(void) { doca_in_table(); }
static void nothing(void) {}
void (*table[])(void) = {nothing, tabled};
void unused(void) { doca_never_called(); }

__dpa_rpc__ uint64_t clean(WIDTH count, const char *text) { return doca_dpa_dev_thread_rank() + N; }
__dpa_global__ void calls(void) { helper(); }
__dpa_global__ void looks_up(int i) { table[i](); }
__dpa_global__ void points(void) { void (*volatile call)(void) = doca_by_pointer; call(); }
"""


def build(*arguments):
    return CliRunner().invoke(main, ["build", *map(str, arguments)])


def test_kernels_are_listed_with_the_calls_that_the_fake_lacks(tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc/width.h").write_text("#ifdef NARROW\n#define WIDTH uint16_t\n#endif\n")
    (tmp_path / "k.c").write_text(SOURCE)
    result = build(tmp_path / "k.c", "-I", tmp_path / "inc", "-DN=3", "-D", "NARROW")
    assert result.exit_code == 0
    assert result.output.splitlines() == [
        "__dpa_rpc__    uint64_t clean(uint16_t count, const char *text)",
        "__dpa_global__ void calls(void)",
        "    not modelled by the fake: doca_direct",
        "__dpa_global__ void looks_up(int i)",
        "    not modelled by the fake: doca_in_table",
        "__dpa_global__ void points(void)",
        "    not modelled by the fake: doca_by_pointer",
    ]


def test_no_file_lists_the_bundled_kernels_all_modelled():
    result = build()
    assert result.exit_code == 0
    assert "doca_py_notify(" in result.output
    assert "not modelled" not in result.output


def test_a_program_with_no_kernel_says_so(tmp_path):
    (tmp_path / "k.c").write_text("void unmarked(void) {}")
    assert "no function marked __dpa_rpc__" in build(tmp_path / "k.c").output


def test_an_error_is_shown_without_a_traceback(tmp_path):
    (tmp_path / "k.c").write_text("\nint a = b[red];")
    result = build(tmp_path / "k.c")
    assert result.exit_code == 1
    assert f"{tmp_path}/k.c:2" in result.output
    assert "b[red]" in result.output


def test_a_native_build_lists_all_that_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCA_PY_SDK_PREFIX", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("CC", "PKG_CONFIG"):
        monkeypatch.delenv(name, raising=False)
    result = build("--backend", "native")
    assert result.exit_code == 1
    for missing in ("dpacc is neither in", "pkg-config", "C compiler"):
        assert missing in result.output


def test_a_release_is_chosen_by_option_or_variable(tmp_path, monkeypatch):
    (source := tmp_path / "k.c").write_text("#include <doca_dpa_dev_verbs.h>")
    assert "DOCA 2.10 has no doca_dpa_dev_verbs.h" in build(source, "--release", "2.10").output
    monkeypatch.setenv("DOCA_PY_RELEASE", "3.0")
    assert "DOCA 3.0 has no" in build(source).output
    assert build(source, "--release=3.1").exit_code == 0
    assert "one of 2.10, 3.0" in build(source, "--release=2.5").output
    assert "is for the fake" in build("--release=3.1", "--backend=native").output


def test_warnings_are_printed_each_time(tmp_path):
    (source := tmp_path / "k.c").write_text("\n#warning [red] careful")
    for _ in range(2):
        result = build(source)
        assert result.exit_code == 0
        assert f"{source}:2:2: warning: [red] careful" in result.output


def test_the_executable_is_kept_and_flags_reach_the_compiler(tmp_path):
    (source := tmp_path / "k.c").write_text("__dpa_global__ void NAME(void) { int unused; }")
    flags = "--cflags", "-O0 -DNAME=kept", "--cflags=-Wall"
    result = build(source, *flags, "-o", tmp_path / "k.elf")
    assert (result.exit_code, "unused variable" in result.output) == (0, True)
    with open(tmp_path / "k.elf", "rb") as file:
        elf = ELFFile(file)
        assert (elf["e_machine"], elf.has_dwarf_info()) == ("EM_RISCV", True)
        assert elf.get_section_by_name(".symtab").get_symbol_by_name("kept")
    assert "cannot write" in build(source, "-o", tmp_path / "missing/k.elf").output
    assert "is a source's" in build("-o", source).output
