"""Building the cffi module, and refusing one that does not suit the installation."""

import json
import shutil
import subprocess
import sys

import pytest

import doca_py as dp
from doca_py._native.ffi.build import build
from tests.native.support import KERNELS, doca_py, python
from tests.sdk.install import DOCA, REPOSITORY, Sdk
from tests.sdk.variants import MISMATCHES


@pytest.fixture(scope="module")
def mismatched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mismatched")
    return doca_py("mismatched", "build-ffi", DOCA_PY_FFI_DIR=folder), folder


@pytest.mark.parametrize("kind", MISMATCHES)
def test_a_prototype_that_disagrees_fails_the_build_by_name(mismatched, kind):
    result, _ = mismatched
    assert result.returncode == 1
    assert f" {MISMATCHES[kind][0]}(" in result.stderr


def test_a_failed_build_blames_nothing_else_and_leaves_no_module(mismatched):
    result, folder = mismatched
    assert result.stderr.count("(") == len(MISMATCHES)
    assert not list(folder.iterdir())


def test_functions_that_disagree_can_be_left_out_and_the_old_module_is_replaced(tmp_path):
    folder = shutil.copytree(Sdk("2.10").binding(), tmp_path / "ffi")
    without = [f"--without={name}" for name, _, _ in MISMATCHES.values()]
    built = doca_py("mismatched", "build-ffi", *without, DOCA_PY_FFI_DIR=folder)
    assert built.returncode == 0, built.stderr
    assert len(list(folder.glob("*.so"))) == 1
    report = json.loads(doca_py("3.6", "doctor", "--json", DOCA_PY_FFI_DIR=folder).stdout)
    [runtime] = [check for check in report["checks"] if check["name"] == "doca-runtime"]
    assert runtime["status"] == "warning"
    assert "doca_dpa_mem_alloc" in runtime["detail"]


def refusal(variant, **variables):
    result = python(variant, "-c", "import doca_py; doca_py.open('native')", **variables)
    assert result.returncode == 1, result.stderr
    return result.stderr.partition("BackendError: ")[2]


def test_an_old_runtime_is_refused_before_any_other_call():
    """In this variant every function but the one that tells the version aborts."""
    assert "runtime 2.5.0108 is too old" in refusal("old-runtime")


def test_a_module_built_against_the_test_sdk_does_not_load_outside_it():
    message = refusal("3.6", LD_LIBRARY_PATH=None, DOCA_PY_SDK_PREFIX=None, PKG_CONFIG_LIBDIR=None)
    assert "does not load" in message


def test_a_module_for_another_release_is_not_used():
    message = refusal("3.6", DOCA_PY_FFI_DIR=Sdk("2.10").binding())
    assert "stale" in message
    assert "2.10.0087" in message
    assert "doca-py build-ffi" in message


def test_a_runtime_of_another_release_on_the_library_path_is_noticed():
    """It has the same soname, and lacks symbols that the module needs."""
    other = Sdk("3.1").environment()["LD_LIBRARY_PATH"]
    message = refusal("3.6", LD_LIBRARY_PATH=other)
    assert "built for DOCA 3.6.0000, and the runtime that loads is 3.1.0105" in message


@pytest.fixture
def installation(tmp_path, monkeypatch):
    """A copy of an SDK's headers and package files that a test may damage."""
    sdk = Sdk("2.10")
    root = shutil.copytree(sdk.root, tmp_path / "sdk", symlinks=True)
    for package in root.rglob("*.pc"):
        package.write_text(package.read_text().replace(str(sdk.root), str(root)))
    for name, value in sdk.environment().items():
        monkeypatch.setenv(name, value.replace(str(sdk.root), str(root)))
    monkeypatch.setenv("DOCA_PY_FFI_DIR", str(tmp_path / "ffi"))
    return root


def edit(root, name, old, new):
    [path] = root.rglob(name)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def module(installation, tmp_path):
    """A copy of the module for `installation`."""
    return shutil.copytree(Sdk("2.10").binding(), tmp_path / "ffi")


def test_a_module_that_was_never_built_is_asked_for(installation):
    with pytest.raises(dp.BackendError, match=r"has not been built.*doca-py build-ffi"):
        dp.open("native")


def test_a_module_from_another_doca_py_is_not_used(module):
    edit(module, "stamp*", '"declarations": "', '"declarations": "0')
    with pytest.raises(dp.BackendError, match="another version of doca_py"):
        dp.open("native")


def test_a_damaged_module_is_reported(module):
    next(module.glob("*.so")).write_bytes(b"")
    with pytest.raises(dp.BackendError, match=r"does not load.*doca-py build-ffi"):
        dp.open("native")


def test_old_headers_are_refused(installation, module):
    edit(installation, "doca-common.pc", "2.10.0087", "2.5.0108")
    for attempt in (build, lambda: dp.open("native")):
        with pytest.raises(dp.BackendError, match=r"DOCA 2\.5\.0108 is too old"):
            attempt()


def test_a_missing_package_is_named(installation):
    next(installation.rglob("doca-dpa.pc")).unlink()
    with pytest.raises(dp.BackendError, match="does not find doca-dpa,"):
        build()


def test_a_package_that_the_sdk_requires_is_named_in_its_place(installation):
    edit(installation, "doca-common.pc", "Requires.private:", "Requires.private: libnl-9.0")
    with pytest.raises(dp.BackendError, match=r"does not find libnl-9\.0, which the SDK"):
        build()


@pytest.mark.parametrize(
    ("variable", "error", "words"),
    [("PKG_CONFIG", dp.BackendError, "pkg-config is not installed"), ("CC", dp.BuildError, "gcc")],
)
def test_a_missing_tool_is_named(installation, monkeypatch, variable, error, words):
    monkeypatch.setenv(variable, str(installation / "nothing"))
    with pytest.raises(error, match=words):
        build()


def test_missing_python_headers_are_named(installation, monkeypatch):
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(installation))
    with pytest.raises(dp.BuildError, match="python3-dev"):
        build()


def test_the_compilers_complaint_about_the_module_is_shown(installation, monkeypatch):
    (installation / "Python.h").touch()
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(installation))
    with pytest.raises(dp.BuildError, match=r"(?s)did not compile.*pyconfig\.h"):
        build()


def test_headers_that_do_not_compile_are_named(installation):
    (installation / DOCA / "include/doca_mmap.h").unlink()
    with pytest.raises(dp.BuildError, match=r"(?s)doca-common do not compile.*doca_mmap\.h"):
        build()


def test_a_struct_member_of_another_type_fails_the_build_by_name(installation):
    edit(installation, "flexio.h", "int batch_size;", "short batch_size;")
    with pytest.raises(dp.BuildError, match=r"flexio_cmdq_attr.*batch_size"):
        build()


NAME_WHAT_IS_LACKING = """
import doca_py as dp
with dp.open("native") as device:
    for name in {!r}:
        try:
            getattr(device.driver, name)(*[None] * (4 if "conf" in name else 1))
        except dp.BackendError:
            print(name)
        except dp.DocaError:
            pass
"""


def test_what_an_optional_library_lacks_or_declares_otherwise_is_left_out(
    installation, monkeypatch
):
    (installation / DOCA / "include/doca_rdma_bridge.h").unlink()
    next(installation.rglob("doca-dma.pc")).unlink()
    edit(installation, "doca_comch_msgq.h", "msgq_start(struct", "msgq_start(const struct")
    edit(installation, "doca_comch_producer.h", "union doca_data ctx_user", "void *ctx_user")
    edit(installation, "flexio.h", "uint8_t always_armed;", "bool always_armed;")
    build()
    gone = [
        "doca_rdma_bridge_get_dev_pd",
        "doca_dma_create",
        "doca_comch_msgq_start",
        "doca_comch_producer_task_send_set_conf",
    ]
    # The bridge connects to the original rig, and not to its copy.
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Sdk("2.10").rig.parent))
    script = NAME_WHAT_IS_LACKING.format([*gone, "doca_comch_msgq_stop"])
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout.split()) == (0, gone), result.stderr


def test_the_version_check_cannot_be_left_out(installation):
    with pytest.raises(dp.BuildError, match="cannot do without doca_version_runtime"):
        build(without=["doca_version_runtime"])
    with pytest.raises(ValueError, match="no function called doca_typo"):
        build(without=["doca_typo"])


def test_a_folder_that_cannot_be_written_is_named(installation):
    with pytest.raises(dp.BuildError, match="cannot write"):
        build(installation / "complete" / "ffi")


USE_A_WINDOW = """
import doca_py as dp
with dp.open("native") as device:
    process, array = device.flexio(dp.Program({!r})), dp.host_array(8, "u8")
    window = process.window(array)
    process.call("poke", window.id, window.lkey, window.address, 42)
    print(array[0], dp.__file__)
"""


def test_pip_builds_the_module_even_for_an_sdk_with_macros_and_missing_symbols(tmp_path):
    source = tmp_path / "source"
    for folder in ("doca_py", "dpa_kernels"):
        ignored = shutil.ignore_patterns("__pycache__", "built")
        shutil.copytree(REPOSITORY / folder, source / folder, ignore=ignored)
    for name in ("pyproject.toml", "setup.py", "build_ffi.py", "README.md", "MANIFEST.in"):
        shutil.copy(REPOSITORY / name, source)
    site = tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    installed = python(
        "sparse", "-m", "pip", "install", *offline, "--target", site, source, DOCA_PY_FFI_DIR=None
    )
    assert installed.returncode == 0, installed.stderr
    result = Sdk("sparse").run(
        [sys.executable, "-c", USE_A_WINDOW.format(str(KERNELS))],
        {"DOCA_PY_FFI_DIR": None, "XDG_DATA_HOME": tmp_path},
        cwd=site,
        stdout=subprocess.PIPE,
        text=True,
    )
    assert result.stdout.split() == ["42", str(site / "doca_py/__init__.py")]
