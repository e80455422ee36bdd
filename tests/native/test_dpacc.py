"""Programs that dpacc builds, loaded and run. tests/program checks its command line."""

import gc
import subprocess
from pathlib import Path

import pytest

import doca_py as dp
from doca_py._program.building.paths import INCLUDE_DIR
from tests.native.support import KERNELS, doca_py, script
from tests.sdk.install import DOCA, SDK_ONLY_HEADER

TWICE = "#include <stdint.h>\n__dpa_rpc__ uint64_t twice(uint32_t n) { return 2ull * n; }\n"
NEEDS_THE_SDK = f"""
#include <{SDK_ONLY_HEADER}>
struct job {{ sdk_only_handle_t queue; uint32_t count; }};
__dpa_rpc__ uint64_t total(struct job job) {{ return job.queue + job.count; }}
"""


@pytest.mark.sdk
class TestBuilding:
    def test_a_header_that_the_fake_lacks_builds_for_the_card(self, device):
        assert not Path(INCLUDE_DIR, SDK_ONLY_HEADER).exists()
        ctx = device.context(dp.Program.from_source(NEEDS_THE_SDK))
        assert ctx.rpc("total", {"queue": 2**40, "count": 2}) == 2**40 + 2

    def test_a_define_is_a_constant(self, device):
        source = f"{NEEDS_THE_SDK}#define BYTES (DEPTH * sizeof(struct job))\n"
        ctx = device.context(dp.Program.from_source(source, defines={"DEPTH": 3}))
        assert ctx.constant("BYTES") == 48

    def test_a_further_device_library_brings_its_host_library(self, device):
        program = dp.Program.from_source(TWICE, cflags=["-ldoca_pcc_dev"])
        assert device.context(program).rpc("twice", 4) == 8

    def test_a_forced_header_reaches_the_compiler(self, device, tmp_path):
        (tmp_path / "a, b.h").write_text("enum { FORCED = 12 };")
        source = "__dpa_rpc__ unsigned long get(void) { return FORCED; }"
        program = dp.Program.from_source(source, cflags=["-include", str(tmp_path / "a, b.h")])
        assert device.context(program).rpc("get") == 12

    def test_a_program_stays_loaded_when_it_is_collected(self, device):
        ctx = device.context(dp.Program(KERNELS))
        gc.collect()
        assert ctx.rpc("add", 1, 2) == 3

    @pytest.mark.parametrize("text", [None, "Feature_list:\r\n- Device_Emulation\r\n"])
    def test_attributes_reach_the_card(self, device, tmp_path, text):
        """With the default, notifications work, as the other tests show."""
        attributes = {"Generating_Empty_CQE": False}
        if text:
            attributes = tmp_path / "attributes.yaml"
            attributes.write_bytes(text.encode("utf-16"))
        source = "__dpa_global__ void mark(unsigned long at) { *(char *)at = 1; }"
        program = dp.Program.from_source(source, attributes=attributes)
        with device.context(program) as ctx:
            mark = ctx.to_device(b"\0")
            thread = ctx.thread("mark", mark)
            thread.run()
            thread.notify()
            with pytest.raises(dp.WaitTimeout):
                device.wait_until(lambda: mark.read() == b"\1", timeout=0.2)

    def test_an_attribute_that_the_tool_refuses_is_named(self, device):
        with pytest.raises(dp.BuildError, match="Faster_Than_Light"):
            device.context(dp.Program(attributes={"Faster_Than_Light": True}))

    def test_the_targets_can_be_chosen(self, device, monkeypatch):
        monkeypatch.setenv("DOCA_PY_MCPU", "nv-dpa-cx99")
        with pytest.raises(dp.BuildError, match="unknown target nv-dpa-cx99"):
            device.context(dp.Program())
        monkeypatch.setenv("DOCA_PY_MCPU", "a; b")
        with pytest.raises(dp.BuildError, match="DOCA_PY_MCPU"):
            device.context(dp.Program())

    def test_a_dpacc_that_lists_no_mcpu_is_not_given_one(self, device, tools):
        script(tools / "dpacc", 'echo "got: $*"; [ $# = 1 ]')
        with pytest.raises(dp.BuildError, match="got: ") as raised:
            device.context(dp.Program())
        assert "-mcpu" not in raised.value.output

    @pytest.mark.parametrize("name", ["mycc", "my-cc"])
    def test_the_host_compiler_can_be_chosen(self, device, tmp_path, monkeypatch, name):
        script(tmp_path / name, 'echo "my compiler was given $*"; exit 1')
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
        monkeypatch.setenv("CC", name)
        monkeypatch.setenv("DOCA_PY_MCPU", "nv-dpa-bf3")
        with pytest.raises(dp.BuildError, match=r"my compiler was given .*hostStubs\.c"):
            device.context(dp.Program())

    @pytest.mark.parametrize("text", ["#!/bin/sh\necho no licence; exit 1", "#!/no/such/shell"])
    def test_a_dpacc_that_does_not_run_is_reported(self, device, tools, text):
        (tools / "dpacc").write_text(text)
        with pytest.raises(dp.BackendError, match="reinstall dpacc"):
            device.context(dp.Program())

    def test_all_that_is_missing_is_listed(self, device, tmp_path, monkeypatch):
        monkeypatch.setenv("DOCA_PY_SDK_PREFIX", str(tmp_path))
        monkeypatch.setenv("CC", "no-such-cc")
        with pytest.raises(dp.BackendError, match=r"(?s)dpacc is neither.*doca-dpa.*no-such-cc"):
            device.context(dp.Program())
        monkeypatch.setenv("PKG_CONFIG", "no-such-pkg-config")
        with pytest.raises(dp.BackendError, match=r"pkg-config.* is not installed"):
            device.context(dp.Program())


POINTERS = """
#include "beside.h"
__dpa_rpc__ uint64_t pick(const uint32_t *, uint32_t, uint8_t [][2]); /* __dpa_rpc__ f(int *p) { */
static const char quote = '"', text[] = "__dpa_rpc__ uint64_t g(int *p) {";

__dpa_global__ __attribute__((aligned(8))) void fill(volatile uint32_t *const restrict out, // a, *b
                                                     uint32_t n, void *spare)
{
    out[n] = __LINE__;
}

__dpa_rpc__ uint64_t pick(const uint32_t *values, uint32_t n, uint8_t pairs[][2])
{
    return values[n] + BESIDE * pairs[1][0] + sizeof(text) + quote;
}
"""


@pytest.mark.sdk
class TestADpaccThatRefusesPointers:
    @pytest.fixture
    def source(self, sdk, tools, tmp_path):
        refusal = (
            'for word; do case $word in *.c) if grep -q "^__dpa.*([^)]*\\*[a-z,].*[^;/]$" "$word"; '
            'then echo "$word:1:1: error: a kernel takes a pointer"; exit 1; fi; esac; done\n'
        )
        script(tools / "dpacc", f'{refusal}exec {sdk.tools}/dpacc "$@"')
        (tmp_path / "beside.h").write_text("#include <stdint.h>\nenum { BESIDE = 1000 };")
        return tmp_path / "pointers.c"

    def test_is_given_integers(self, device, source):
        source.write_text(POINTERS)
        ctx = device.context(dp.Program(source))
        values, pairs = ctx.to_device(bytes(12)), ctx.to_device(bytes([1, 2, 3, 4]))
        ctx.launch("fill", values, 2, 0).result()
        line, text = 9, "__dpa_rpc__ uint64_t g(int *p) {"
        assert ctx.rpc("pick", values, 2, pairs) == line + 3000 + len(text) + 1 + ord('"')
        with pytest.raises(TypeError, match=r"pick\(const uint32_t \*values, uint32_t n"):
            ctx.rpc("pick")

    def test_is_quoted_on_the_text_as_written(self, device, source):
        source.write_text(POINTERS + "not C")
        with pytest.raises(dp.BuildError, match="a kernel takes a pointer") as raised:
            device.context(dp.Program(source))
        assert raised.value.file == str(source)


@pytest.mark.sdk("no-dwarf")
class TestWithoutDebugInformation:
    def test_signatures_come_from_clang_over_the_installed_headers(self, device):
        ctx = device.context(dp.Program.from_source(NEEDS_THE_SDK))
        assert ctx.rpc("total", {"queue": 5, "count": 2}) == 7
        with pytest.raises(TypeError):
            ctx.rpc("total", 5)

    def test_and_failing_that_from_prototypes(self, device, sdk, tools):
        script(
            tools / "dpacc",
            f'[ $# = 1 ] || set -- "$@" --devicecc-options=-DONLY_DPACC=0\n'
            f'exec {sdk.tools}/dpacc "$@"',
        )
        source = TWICE + "int known_to_dpacc_alone = ONLY_DPACC;\n"
        with pytest.raises(
            dp.BuildError, match=r"(?s)signatures of twice.*ONLY_DPACC.*signatures="
        ):
            device.context(dp.Program.from_source(source))
        program = dp.Program.from_source(source, signatures="uint64_t twice(uint32_t n);")
        assert device.context(program).rpc("twice", 2**32 - 1) == 2**33 - 2


@pytest.mark.sdk("2.10")
def test_a_device_call_that_the_release_lacks_fails_the_build_by_name(device):
    source = "#include <doca_dpa_dev.h>\n"
    source += "__dpa_global__ void again(void) { doca_dpa_dev_thread_retrigger(); }"
    with pytest.raises(dp.BuildError, match="undefined symbol: doca_dpa_dev_thread_retrigger"):
        device.context(dp.Program.from_source(source))


def test_a_dpacc_from_another_release_is_blamed():
    result = doca_py("other-dpacc", "build", "--backend", "native", DOCA_PY_FFI_DIR=None)
    assert result.returncode == 1
    assert "dpacc 1.9.0" in result.stderr
    assert "NVDPAFBF" in result.stderr


@pytest.fixture
def dpacc(sdk, tmp_path):
    """Builds an archive as NVIDIA's samples do, with none of the bundled kernels."""

    def build(app, device_options="-O2", host_options="-fPIC"):
        source = tmp_path / f"{app}.c"
        source.write_text(TWICE + "__dpa_global__ void idle(uint64_t unused) {}\n")
        command = [
            *(sdk.tools / "dpacc", source, "-o", source.with_suffix(".a"), "-mcpu=nv-dpa-bf3"),
            *("-hostcc=gcc", f"-hostcc-options=-DFLEXIO_ALLOW_EXPERIMENTAL_API {host_options}"),
            *(f"--devicecc-options={device_options}", f"--app-name={app}"),
            f"-device-libs=-L{sdk.library_folder(DOCA)} -ldoca_dpa_dev",
        ]
        subprocess.run(command, check=True)
        return source.with_suffix(".a")

    return build


@pytest.mark.sdk
class TestArchives:
    def test_one_with_debug_information_needs_no_signatures(self, device, dpacc):
        program = dp.Program.from_archive(dpacc("with_dwarf", "-g"), app_name="with_dwarf")
        ctx = device.context(program)
        assert ctx.rpc("twice", 21) == device.flexio(program).call("twice", 21) == 42

        thread = ctx.thread("idle")
        thread.run()
        for needs_the_bundled_kernels in (thread.notify, ctx.stream):
            with pytest.raises(dp.BackendError, match="bundled kernels"):
                needs_the_bundled_kernels()

    def test_one_without_runs_by_its_prototypes(self, device, dpacc):
        signatures = "typedef uint32_t count; uint64_t twice(count n);"
        program = dp.Program.from_archive(dpacc("plain"), app_name="plain", signatures=signatures)
        assert device.context(program).rpc("twice", 4) == 8

    def test_a_prototype_of_another_size_than_dpacc_packed_is_refused(self, device, dpacc):
        program = dp.Program.from_archive(
            dpacc("sized"), app_name="sized", signatures="uint64_t twice(uint64_t a, uint64_t b);"
        )
        for _ in range(2):
            with pytest.raises(dp.BuildError, match=r"twice\(.*takes 4 bytes"):
                device.context(program)

    def test_one_built_for_an_executable_runs(self, device, dpacc):
        """NVIDIA's script does not pass -fPIC, and gcc's default is -fPIE."""
        archive = dpacc("sample", "-g", host_options="-fPIE")
        program = dp.Program.from_archive(archive, app_name="sample")
        assert device.context(program).rpc("twice", 4) == 8

    def test_one_built_without_fpic_is_explained(self, device, dpacc):
        archive = dpacc("fixed", "-g", host_options="-fno-pic")
        with pytest.raises(dp.BuildError, match="-fPIC"):
            device.context(dp.Program.from_archive(archive, app_name="fixed"))

    def test_one_whose_constructor_registers_nothing_is_refused(self, device, dpacc):
        archive = dpacc("silent", "-g", host_options="-fPIC -Dconstructor=used -Ddestructor=used")
        with pytest.raises(dp.BackendError, match="did not register the app silent"):
            device.context(dp.Program.from_archive(archive, app_name="silent"))

    def test_a_weak_function_that_is_no_kernel_is_named(self, device, dpacc, tmp_path):
        (tmp_path / "stray.h").write_text("__attribute__((weak)) void stray(void) {}")
        archive = dpacc("extra", "-g", host_options=f"-fPIC -include {tmp_path}/stray.h")
        program = dp.Program.from_archive(archive, app_name="extra", signatures="void stray(void);")
        with pytest.raises(dp.BuildError, match="stray is not an entry point"):
            device.context(program)

    def test_a_library_that_the_loader_refuses_is_reported(self, device, dpacc, tmp_path):
        (tmp_path / "tls.h").write_text(
            '__thread char huge[1 << 24] __attribute__((tls_model("initial-exec")));'
            "char *use(void) { return huge; }"
        )
        archive = dpacc("heavy", "-g", host_options=f"-fPIC -include {tmp_path}/tls.h")
        with pytest.raises(dp.BackendError, match=r"does not load.*TLS"):
            device.context(dp.Program.from_archive(archive, app_name="heavy"))

    @pytest.mark.parametrize("damage", [(0, b"zstd"), (40, b"\xff" * 7)], ids=["packed", "cut"])
    def test_an_executable_that_cannot_be_read_needs_signatures(self, device, dpacc, damage):
        archive = dpacc("opaque", "-g")
        content, (offset, junk) = bytearray(archive.read_bytes()), damage
        start = content.index(b"\x7fELF", content.index(b"NVDPAFBF")) + offset
        content[start : start + len(junk)] = junk
        archive.write_bytes(content)
        with pytest.raises(dp.BuildError, match="no debug information"):
            device.context(dp.Program.from_archive(archive, app_name="opaque"))
