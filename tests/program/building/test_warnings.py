"""What a build that succeeds has to say."""

import warnings
from pathlib import Path

import pytest

import doca_py as dp
from doca_py._program.building.paths import INCLUDE_DIR, bundled_sources
from doca_py._program.rv64.clang import build_image
from doca_py._releases import NEWEST, OLDEST
from tests.program.helpers import link_alone, rpc

ROOT = Path(__file__).parents[3]
SLOPPY = """__dpa_rpc__ unsigned long k(int n)
{
    int items[4] = {0}, unused; /* warning: this is no second one */
    return n ? items[4] : 7;
}
"""


def said(program, *options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        build_image(program, *options)
    return "\n".join(str(warning.message) for warning in caught)


def test_warnings_come_from_a_build_and_from_the_cache(write):
    path = write("k.c", SLOPPY)
    for _ in range(2):
        with pytest.warns(dp.DpaWarning, match=r"k\.c:4:.*past the end") as caught:
            assert rpc(dp.Program(path), "k", 0) == 7
        assert [Path(warning.filename).name for warning in caught] == ["helpers.py"]
    assert f"{path}:3:25: warning: unused variable" in said(dp.Program(path, cflags="-Wall"))
    assert said(dp.Program(path, cflags="-w")) == ""


def test_a_program_that_merely_warns_runs_where_warnings_are_errors():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("error")
        program = dp.Program.from_source(SLOPPY)
        assert dp.explore(lambda device: device.context(program).rpc("k", 0), 2) == [7, 7]
    assert len(caught) == 1


@pytest.mark.filterwarnings("error")
def test_a_warning_is_no_finding_for_the_plugin(dpa_device, monkeypatch):
    monkeypatch.setattr(warnings, "showwarning", lambda *shown: None)
    assert dpa_device.context(dp.Program.from_source(SLOPPY)).rpc("k", 0) == 7
    assert not dpa_device.findings


def test_a_shared_header_warns_once_and_a_flood_is_cut(write):
    write("h.h", "".join(f"#warning number {n}.\n" for n in range(25)))
    text = said(dp.Program(*(write(name, '#include "h.h"') for name in ("a.c", "b.c"))))
    assert text.count("warning: number 0.") == 1
    assert text.endswith("(and 5 more)")


def test_compare_and_swap_is_named_with_its_line(write):
    source = """long word; int half; char byte;
    __dpa_global__ void a(void) { __sync_val_compare_and_swap(&word, 0, 1); }
    __dpa_global__ void b(void) { __atomic_fetch_add(&word, 1, __ATOMIC_SEQ_CST); }
    __dpa_global__ void c(void) { __atomic_fetch_add(&byte, 1, __ATOMIC_RELAXED); }
    __dpa_global__ void d(int *was) { __atomic_compare_exchange_n(&half, was, 1, 1, 2, 2); }
    """
    path = write("k.c", source)
    lines = said(dp.Program(path)).splitlines()[1:]
    assert [line.partition(": ")[0] for line in lines] == [f"{path}:{n}" for n in (2, 4, 5)]
    assert all("compare-and-swap" in line for line in lines)


@pytest.mark.parametrize(
    ("mark", "line"), [("constructor", 2), ("constructor(200)", 2), ("constructor(2)", None)]
)
def test_a_constructor_is_refused(write, mark, line):
    path = write("k.c", f"volatile int a;\n__attribute__(({mark})) static void f(void) {{ a++; }}")
    with pytest.raises(dp.BuildError, match="runs no constructors") as caught:
        build_image(dp.Program(path))
    assert (caught.value.file, caught.value.line) == (str(path), line)


def test_a_destructor_is_said_not_to_run():
    source = "volatile int a;\n__attribute__((destructor)) static void f(void) { a++; }"
    assert "kernel.c:2: warning: the fake runs no destr" in said(dp.Program.from_source(source))


def test_our_own_c_builds_with_no_warning(write):
    headers = sorted(Path(INCLUDE_DIR).rglob("*.h"))
    # Included by path, so that they are not system headers, whose warnings are hidden.
    text = "".join(f'#include "{path}"\n' for path in headers if "prelude" not in path.name)
    _, said_by_tools = link_alone([write("all.c", text), *bundled_sources()], "-Wall", "-Wextra")
    assert said_by_tools == []
    for path in set((ROOT / "examples").rglob("*.c")) - {ROOT / "examples/c_host/host.c"}:
        assert said(dp.Program(path), NEWEST) == ""
    assert said(dp.Program(), OLDEST) == ""
