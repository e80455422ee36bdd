"""The test SDK is as unkind as it claims, or the tests that rely on it prove nothing."""

import contextlib
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import doca_py as dp
from tests.native.support import KERNELS, PROGRAM, python
from tests.sdk.control import PATIENCE
from tests.sdk.install import MisuseError

HAZARDS = dp.Program(KERNELS.with_name("hazards.c"))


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


@pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
@pytest.mark.parametrize(
    "release", [pytest.param(name, marks=pytest.mark.sdk(name)) for name in ("2.10", "3.6")]
)
def test_an_rpcs_add_to_an_event_of_the_cpu_fails_the_run(device, misuse, release):
    ctx = device.context(HAZARDS)
    event = ctx.sync_event()
    with pytest.raises(dp.Error) if release == "2.10" else contextlib.nullcontext():
        ctx.rpc("add_in_rpc", event)
    assert "event-add-unsupported" in misuse()


@pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
@pytest.mark.sdk
def test_a_read_behind_a_held_launch_is_unfilled_and_fails_the_run(device, misuse):
    driver, ctx = device.driver, device.context(HAZARDS)
    gate, buffer = ctx.sync_event(publisher="cpu", subscriber="dpa"), ctx.to_device(b"data")
    nothing, target = device.load(HAZARDS).function("nothing"), bytearray(4)
    driver.doca_dpa_kernel_launch_update_set(ctx.raw, gate.raw, 1, None, 0, 1, nothing)
    driver.doca_dpa_d2h_memcpy(ctx.raw, target, buffer.address, 4)
    gate.set(1)
    assert target == bytes(4)
    assert "read-behind-launch" in misuse()


@pytest.mark.sdk
def test_a_call_on_an_event_of_the_dpa_during_an_rpc_fails_the_run(device, misuse):
    ctx = device.context(HAZARDS)
    arrived, go = ctx.sync_event(), ctx.sync_event(publisher="cpu", subscriber="dpa")
    with ThreadPoolExecutor() as pool:
        pool.submit(ctx.rpc, "meet", arrived, go)
        arrived.wait(1, timeout=PATIENCE)
        device.driver.doca_sync_event_update_set(go.raw, 1)
    [line] = misuse().splitlines()
    assert "doca_sync_event_update_set was called during another RPC" in line


@pytest.mark.sdk(alone=True)
def test_a_context_does_not_start_once_flexios_own_version_is_set(device):
    device.driver.flexio_version_set(device.driver.constant("FLEXIO_CURRENT_VERSION"))
    with pytest.raises(dp.DocaError, match="doca_dpa_start failed with DOCA_ERROR_DRIVER"):
        device.context(PROGRAM)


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
