"""The test SDK is as unkind as it claims, or the tests that rely on it prove nothing."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import doca_py as dp
from tests.native.support import PROGRAM, python
from tests.sdk.control import PATIENCE
from tests.sdk.install import MisuseError


@pytest.fixture
def misuse(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_SDK_MISUSE", str(tmp_path / "misuse"))
    return (tmp_path / "misuse").read_text


@pytest.mark.sdk
def test_freed_objects_are_poisoned(device, misuse):
    driver = device.driver
    devices = driver.ibv_get_device_list()
    pd = driver.ibv_alloc_pd(driver.ibv_open_device(devices[0]))
    region = driver.ibv_reg_mr(pd, dp.host_array(64, "u1"), 64, 0)
    driver.ibv_dereg_mr(region)
    assert region.lkey == 0xDDDDDDDD
    with pytest.raises(dp.DocaError):
        driver.ibv_dereg_mr(region)
    assert "this ibv_mr has been freed" in misuse()


@pytest.mark.sdk
def test_concurrent_calls_on_one_object_are_rejected(device, control, misuse):
    driver, ctx = device.driver, device.context(PROGRAM)
    gate = control.block("doca_dpa_get_core_num")
    with ThreadPoolExecutor() as pool:
        pool.submit(driver.doca_dpa_get_core_num, ctx.raw)
        assert gate.entered.wait(PATIENCE)
        with pytest.raises(dp.DocaError):
            driver.doca_dpa_mem_alloc(ctx.raw, 8)
        gate.release.set()
    assert "another thread is in doca_dpa_get_core_num" in misuse()


@pytest.mark.sdk
def test_a_published_value_is_not_this_releases(device, misuse):
    with pytest.raises(dp.DocaError):
        device.driver.doca_mmap_set_permissions(device.driver.doca_mmap_create(), 1)
    assert "1 is not a value of enum doca_access_flag" in misuse()


def aborted(script):
    result = python(
        "3.6", "-c", f"import resource as r; r.setrlimit(r.RLIMIT_CORE, (0, 0))\n{script}"
    )
    assert result.returncode == -signal.SIGABRT, result.stderr
    return result.stderr


def test_calling_a_kernels_stub_aborts():
    script = (
        "import ctypes, doca_py as dp\n"
        "from doca_py._program.dpacc.build import build_library\n"
        "ctypes.CDLL(build_library(dp.Program()).path).doca_py_notify()"
    )
    assert "the host stub of doca_py_notify was called" in aborted(script)


def test_a_call_that_holds_the_gil_aborts():
    script = "import ctypes; ctypes.PyDLL('libdoca_dpa.so.3').doca_dpa_start(None)"
    assert "doca_dpa_start was called with the GIL held" in aborted(script)


def test_misuse_fails_the_run_even_if_the_caller_ignores_it():
    with pytest.raises(MisuseError, match="0x10 is not a doca_dpa"):
        python("3.6", "-c", "import ctypes; ctypes.CDLL('libdoca_dpa.so.3').doca_dpa_start(16)")


def test_the_benchmarks_rpcs_return_without_running():
    script = (
        "import doca_py as dp\n"
        "from tests.native.support import PROGRAM\n"
        "with dp.open() as device: print(device.context(PROGRAM).rpc('crash_in_rpc'))"
    )
    assert python("3.6", "-c", script, TEST_SDK_INSTANT_RPC="1").stdout == "0\n"
