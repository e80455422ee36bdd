"""The stand-in SDK: its headers, its tools, its helpers in C, and `doca-py sdk`."""

import os
import re
import shlex
from pathlib import Path

import pytest

import doca_py as dp
from tests.fake.capi.support import HERE, doca_py, shell
from tests.sdk import facts, sysfs
from tests.sdk.abi import spell_tag

OWN = "-DDOCA_PY_OWN_HEADERS"


def test_the_headers_agree_with_the_published_facts_in_c_and_cpp(device, tmp_path):
    functions = [f for f in facts.functions("3.6").values() if hasattr(device.driver, f.name)]
    lines = [f"#include <{header}>" for header in sorted({each.header for each in functions})]
    checks = [f"{each.name} == {each.value}" for each in facts.constants("3.6")]
    checks += [
        f"offsetof({spell_tag(each.struct)}, {each.name}) == {each.offset}"
        for each in facts.fields("3.0")
        if each.struct != "flexio_app_attr" and (each.struct, each.name) != ("ibv_pd", "handle")
    ]
    checks += [f"sizeof({each.name}) == sizeof({each.type})" for each in facts.typedefs("3.6")]
    checks += [f"sizeof(&{each.name})" for each in functions]
    lines += ["#include <assert.h>", *(f'static_assert({check}, "");' for check in checks)]
    (tmp_path / "facts.c").write_text("\n".join(lines))
    strict = "-fsyntax-only -Wall -Wextra -Werror -pedantic facts.c"
    shell(
        device, f"gcc -std=c11 {OWN} {strict}; g++ -xc++ {OWN} {strict}; gcc {strict}", cwd=tmp_path
    )


def test_it_follows_the_release(tmp_path):
    (tmp_path / "a.c").write_text(
        "#include <doca_version.h>\n"
        'int main(void) { printf("%d %s", DOCA_VERSION_MINOR, doca_version_runtime()); }'
    )
    with dp.open("fake", release="2.10") as device:
        assert shell(device, "gcc a.c -ldoca_common; ./a.out", cwd=tmp_path) == "10 2.10.0000"
        assert device.run(["pkg-config", "doca-verbs"]).returncode == 1
        assert "dpacc version 1." in device.run(["dpacc", "--version"]).stdout
        assert "dpa-proc-attr" not in device.run(["dpacc", "--help"]).stdout


def test_pkg_config_names_the_folders_that_cmake_files_expect(device, tmp_path):
    script = "pkg-config --cflags-only-I --libs-only-L doca"
    include, library = (Path(flag[2:]) for flag in shlex.split(shell(device, script, cwd=tmp_path)))
    assert (include / "doca_dpa.h").exists()
    assert (library / "libdoca.so").exists()


def test_builds_get_plain_paths_whatever_the_caches_path_is(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCA_PY_CACHE_DIR", str(tmp_path / "my cache, café:1"))
    (tmp_path / "a.c").write_text("#include <doca_log.h>\nint main(void) { puts(doca_version()); }")
    script = """
        gcc a.c $(pkg-config --cflags --libs doca-common)
        ./a.out
        ls $(pkg-config --variable=libdir doca-dpa)/libdoca_dpa.so
        command -v dpacc
    """
    with dp.open("fake", release="3.6") as device:
        version, _, dpacc = shell(device, script, cwd=tmp_path).splitlines()
    Path(dpacc).parents[2].unlink()
    assert version == "3.6.0000"


def test_sdk_ignores_the_fakes_other_variables_and_warns_of_a_space(tmp_path):
    result = doca_py("sdk", tmp_path / "my sdk", env=os.environ | {"DOCA_PY_SEED": "bad"})
    assert result.returncode == 0
    assert "has a space" in result.stderr


def test_dpacc_takes_objects_libraries_and_attributes(device, tmp_path):
    (tmp_path / "library.c").write_text("int twice(int x) { return 2 * x; }")
    (tmp_path / "my kernel.c").write_text(
        "#include <doca_dpa_dev.h>\nint twice(int);\n"
        "__dpa_rpc__ uint64_t greet(uint64_t x) { return twice(x) + EXTRA; }"
    )
    (tmp_path / "a.yaml").write_bytes(
        b"\xef\xbb\xbfFeature_list:\r\n  Generating_Empty_CQE: true\r\n"
    )
    script = """
        dpacc library.c --gen-libs -o libtwice -hostcc=gcc
        dpacc -c "my kernel.c" -hostcc gcc --devicecc-options -O1,-DEXTRA=3 \
            $(pkg-config --cflags doca-dpa)
        dpa-app-attributes2blob a.yaml a.blob
        dpacc "my kernel.dpa.o" -o app.a -hostcc=gcc -ldpa -flto --app-name=test_app \
            -mcpu=nv-dpa-bf3,nv-dpa-cx7 -device-libs="-L. -ltwice_device -ldoca_dpa_dev" \
            --dpa-proc-attr=a.blob
        gcc "$1/host.c" app.a libtwice_host.a -lflexio -Wl,--unresolved-symbols=ignore-all
        ./a.out flexio
    """
    assert shell(device, script, HERE, cwd=tmp_path).endswith("returned 13\n")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("bad.c", "bad.c:1"),
        ("missing.c", "no such file"),
        ("good.c -mcpu=bf3", "unknown target bf3"),
        ("good.c --app-name=a-b", "C identifier"),
        ("good.c -device-libs=-lmine", "device library -lmine"),
    ],
)
def test_dpacc_explains(device, tmp_path, arguments, words):
    (tmp_path / "bad.c").write_text("int f(void) { return }")
    (tmp_path / "good.c").write_text("__dpa_global__ void f(void) {}")
    result = device.run(["dpacc", "-hostcc=gcc", "-o", "a.a", *arguments.split()], cwd=tmp_path)
    assert result.returncode == 1
    assert words in result.stderr
    assert not (tmp_path / "a.a").exists()


def test_flags_and_log_levels(device, tmp_path):
    shell(device, 'g++ -Wall -Werror -pedantic "$1/flags.cpp" -ldoca_argp', HERE, cwd=tmp_path)

    def run(line):
        result = device.run([tmp_path / "a.out", *line.split()])
        return result.returncode, *(
            re.sub(r"(?m)^\[.*\] ", "", s) for s in (result.stdout, result.stderr)
        )

    assert run("-dev mlx5_0 --count=-12 -q") == (0, "mlx5_0 -12 1\n", "a warning\n")
    assert run("--device x -l 60") == (0, "x 0 0\ndetail\n", "a warning\n")
    assert run("--device x --log-level 30") == (0, "", "a warning\n")
    assert "--device <name>" in run("--help")[1]
    for line, words in {
        "": "device is mandatory",
        "-dev": "needs a value",
        "-dev a -dev b": "only once",
        "-dev a --count 1x": "takes an integer",
        "-dev a -l 55": "55 is not a log level",
        "-dev a --sdk-log-level 5": "the flag sdk-log-level was refused",
        "-dev a --other": "unknown flag '--other'",
    }.items():
        status, _, errors = run(line)
        assert status == 1
        assert words in errors


def test_sdk_replaces_only_its_own_files_and_is_never_taken_for_a_card(tmp_path, monkeypatch):
    root, real = tmp_path / "my sdk", tmp_path / "real"
    (real / "doca/include").mkdir(parents=True)
    assert "nothing was changed" in doca_py("sdk", real).stderr
    assert [path.name for path in real.rglob("*")] == ["doca", "include"]

    assert doca_py("sdk", root).returncode == 0
    (root / "doca/notes").write_text("mine")
    assert doca_py("sdk", root, "--release", "2.10").returncode == 0
    assert (root / "doca/notes").read_text() == "mine"
    assert not (root / "doca/include/doca_verbs.h").exists()
    assert (root / "flexio/include/libflexio/flexio.h").exists()

    environment = os.environ | {"DOCA_PY_SDK_PREFIX": str(root)}
    assert "stand-in" in doca_py("doctor", env=environment).stdout
    sysfs.write(tmp_path / "sys", {"0000:03:00.0": sysfs.BLUEFIELD_3})
    monkeypatch.setenv("DOCA_PY_SDK_PREFIX", str(root))
    monkeypatch.setenv("DOCA_PY_SYSFS", str(tmp_path / "sys"))
    monkeypatch.delenv("DOCA_PY_BACKEND", raising=False)
    with pytest.raises(dp.BackendError, match="stand-in, which cannot reach a card"):
        dp.open()

    (root / "doca/include/doca_dpa.h").write_text("edited")
    assert "doca_dpa.h is not as" in doca_py("sdk", root).stderr
    assert (root / "doca/include/doca_dpa.h").read_text() == "edited"
