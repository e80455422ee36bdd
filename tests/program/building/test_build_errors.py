import sys

import pytest

import doca_py as dp
from doca_py._program.building import limits
from doca_py._program.rv64.clang import build_image


def failure(*sources, **options):
    with pytest.raises(dp.BuildError) as caught:
        build_image(dp.Program(*sources, **options))
    return caught.value


def kernel(body, before=""):
    """A source whose `body` is on line 3."""
    return f"{before}\n__dpa_rpc__ unsigned long k(long x) {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        (kernel("return y;"), 3, "undeclared identifier 'y'"),
        (kernel("", "#include <nowhere.h>"), 1, "'nowhere.h' file not found"),
        (kernel("return helper(x) + 1;", "long helper(long);"), 3, "undefined symbol: helper"),
        (kernel("return (long)malloc(x);", "void *malloc(long);"), 3, "undefined symbol: malloc"),
        (kernel("return odd();", 'long odd(void) asm("doca_a; b");'), 3, "symbol: doca_a; b"),
        (kernel("return x * 1.5;"), 3, "the card has no floating point"),
        (kernel("return (float)x > *(float *)x;"), 3, "the card has no floating point"),
        (kernel('asm("fadd.d f0, f1, f2");'), 3, "the card has no floating point"),
        (kernel("return __builtin_lround(*(double *)x);"), 3, "the card has no floating point"),
        (kernel("", "#include <math.h>"), 1, "the card has no floating point"),
        (kernel("", "#include <doca_dpa_dev_buf_array.h>"), 1, "code for DOCA 2.5"),
        (kernel('asm("c.addi a0, 1");'), 3, "the fake runs no compressed"),
        ("\nenum colour { RED } __dpa_global__;", 2, "pass the value as an integer"),
        ("\n__dpa_global__ void k(double x) {}", 2, "the card has no floating point"),
        ("\n__dpa_global__ void k(int n, ...) {}", 2, "k is variadic"),
        ("struct s { long a[3]; };\n__dpa_rpc__ struct s k(void) {}", 2, "returns struct s"),
        ("\n__dpa_rpc__ unsigned k(void) { return -1; }", 2, "returns unsigned int, but an RPC"),
        ("\n__dpa_rpc__ void k(void) {}", 2, "returns void, but an RPC"),
        (kernel("flexio_os_window_read_barrier();"), 3, "__dpa_thread_window_read_inv()"),
        (
            kernel("flexio_os_window_write_barrier();", "void flexio_os_window_write_barrier();"),
            3,
            "__dpa_thread_window_writeback()",
        ),
    ],
)
def test_an_error_names_its_cause_and_place(write, source, line, message):
    path = write("my kernel (é).c", source)
    error = failure(path)
    assert message in str(error)
    assert f"{path}:{line}" in str(error)
    assert f"{path}:0" not in str(error)
    assert (error.file, error.line) == (str(path), line)


@pytest.mark.parametrize(
    ("source", "blames_the_headers"),
    [
        (kernel("", "#include <doca_pcc_dev.h>"), True),
        (kernel("return flexio_dev_read_db_value(x);"), True),
        (kernel("return FLEXIO_NOT_A_NAME;"), True),
        (kernel("", "doca_not_a_type_t value;"), True),
        (kernel("__extract_fields(x);", "#include <dpaintrin.h>"), True),
        (kernel("return my_doca_value;"), False),
        (kernel("", "#include <nowhere.h>"), False),
        (kernel("", "#include <doca_dpa_dev_buf_array.h>"), False),
    ],
)
def test_an_unknown_sdk_name_may_be_missing_from_our_headers(write, source, blames_the_headers):
    assert ("only part of the SDK" in str(failure(write("k.c", source)))) == blames_the_headers


def test_an_error_in_a_header_names_the_header(write):
    header = write("h.h", "\n\nint broken = ;")
    error = failure(write("k.c", '#warning first\n#include "h.h"'))
    assert (error.file, error.line) == (str(header), 3)
    assert "first" in error.output


def test_an_error_in_text_names_a_file_that_holds_it():
    with pytest.raises(dp.BuildError) as caught:
        build_image(dp.Program.from_source("\nnonsense", name="mine.c"))
    with open(caught.value.file) as file:
        assert (file.name[-7:], file.read(), caught.value.line) == ("/mine.c", "\nnonsense", 2)


@pytest.mark.parametrize("storage", ["", "static"])
def test_a_kernel_defined_twice_names_both_places(write, storage):
    paths = [write(name, f"{storage} __dpa_global__ void k(void) {{}}") for name in ("a.c", "b.c")]
    message = str(failure(*paths))
    assert all(f"{path}:1" in message for path in paths)


def test_thread_local_variables_are_refused(write):
    assert "thread-local" in str(failure(write("k.c", "_Thread_local int mine;")))


def test_a_utf16_file_gets_its_cure(write):
    assert "UTF-8" in str(failure(write("k.c", "int a;".encode("utf-16"))))


def test_the_image_limit(write):
    source = write("k.c", "char a[100 << 20], b[SIZE << 20];")
    assert build_image(dp.Program(source, defines={"SIZE": 27})).segments[-1].size >= 127 << 20
    for size in ("29", "(1ul << 20)"):
        assert "the limit is 128 MiB" in str(failure(source, defines={"SIZE": size}))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a running process")
def test_a_vast_initialised_array_does_not_fill_the_disk(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OUTPUT_BYTES", 1 << 20)
    assert "too large" in str(failure(write("k.c", "char a[64 << 20] = {1};")))


def test_a_compiler_that_hangs_is_stopped(write, monkeypatch):
    compiler = write("clang", "#!/bin/sh\nsleep 600\n")
    compiler.chmod(0o755)
    monkeypatch.setenv("DOCA_PY_CC", str(compiler))
    monkeypatch.setattr(limits, "MAX_TOOL_SECONDS", 0.1)
    assert "did not finish" in str(failure(write("k.c", "")))


@pytest.mark.parametrize(
    ("compiler", "message"), [("/no/such/clang", "not a program"), ("gcc", "builds with clang")]
)
def test_a_wrong_compiler(write, monkeypatch, compiler, message):
    monkeypatch.setenv("DOCA_PY_CC", compiler)
    assert message in str(failure(write("k.c", "")))


def test_sources_that_are_not_sources(write, tmp_path):
    assert "no such source file" in str(failure(tmp_path / "missing.c"))
    assert "not a regular file" in str(failure(tmp_path))
    assert "from_archive" in str(failure(write("k.a", "")))
    assert "from_source" in str(failure("void k(void) {}"))
    with open(write("huge.c", ""), "wb") as file:
        file.truncate(33 << 20)
    assert "limit of 32 MiB" in str(failure(file.name))


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"defines": {"A B": 1}}, ValueError),
        ({"defines": {"-o": 1}}, ValueError),
        ({"defines": {"A": "1\n#include <x>"}}, ValueError),
        ({"defines": {"A": 1.5}}, TypeError),
        ({"defines": ["A"]}, TypeError),
        ({"cflags": "-D'A"}, ValueError),
        ({"cflags": [2]}, TypeError),
        ({"include_dirs": [None]}, TypeError),
        ({"attributes": {"a: b": True}}, ValueError),
        ({"attributes": {"Generating_Empty_CQE": "no"}}, TypeError),
        ({"name": "../k.c"}, ValueError),
    ],
)
def test_bad_options(options, error):
    with pytest.raises(error) as caught:
        dp.Program.from_source("", **options)
    assert isinstance(caught.value, dp.Error)


def test_an_archive_does_not_run_on_the_fake(write):
    program = dp.Program.from_archive(write("k.a", ""), app_name="app")
    with dp.open("fake") as device, pytest.raises(dp.BackendError, match="only on a card"):
        device.context(program)


@pytest.mark.parametrize(
    ("use", "header"),
    [
        ("doca_dpa_dev_sync_event_update_add(0, 1)", "doca_dpa_dev_sync_event.h"),
        ("doca_dpa_dev_buf_get_len(0)", "doca_dpa_dev_buf.h"),
        ("doca_dpa_dev_mmap_t m", "doca_dpa_dev_buf.h"),
        ("x = DOCA_DPA_DEV_COMP_SEND", "doca_dpa_dev.h"),
        ("__dpa_thread_window_writeback()", "dpaintrin.h"),
        ('flexio_dev_print("a")', "libflexio-dev/flexio_dev.h"),
        ("doca_dpa_dev_verbs_qp_commit_send(0)", "doca_dpa_dev_verbs.h"),
        ("memset(&x, 0, 1)", "string.h"),
    ],
)
def test_an_undeclared_name_gets_the_header_that_cures_it(write, use, header):
    body = f"{use}; return 0;"
    assert f"needs #include <{header}>" in str(failure(write("k.c", kernel(body))))
    build_image(dp.Program(write("k.c", kernel(body, f"#include <{header}>"))))


def test_a_parameters_name_in_our_headers_gets_no_header(write):
    assert "#include" not in str(failure(write("k.c", kernel("return size + count;"))))
