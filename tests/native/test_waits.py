"""Calls that block inside C, and what ends a wait."""

import gc
import os
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import doca_py as dp
from doca_py._fake.capi.bridge.caller import Status
from tests.native.support import PROGRAM
from tests.sdk.control import PATIENCE

pytestmark = pytest.mark.sdk


@pytest.fixture
def ctx(device):
    return device.context(PROGRAM)


@pytest.fixture
def hasty():
    """A device that gives up on closing at once, for tests that leave a call running."""
    with dp.open("native", timeout=0.05) as device:
        yield device


def test_python_runs_while_an_rpc_blocks_in_c(ctx, control):
    gate = control.block("doca_dpa_rpc")
    helper = threading.Thread(target=lambda: gate.entered.wait(PATIENCE) and gate.release.set())
    helper.start()
    assert ctx.rpc("add", 2, 3) == 5
    assert gate.release.is_set()
    helper.join()


def test_a_blocked_context_does_not_hold_up_another(device, ctx, control):
    process = device.flexio(PROGRAM)
    gate = control.block("doca_dpa_rpc")
    with ThreadPoolExecutor() as pool:
        blocked = pool.submit(ctx.rpc, "add", 1, 1)
        assert gate.entered.wait(PATIENCE)
        assert process.call("add", 2, 2) == 4
        assert not blocked.done()
        gate.release.set()
        assert blocked.result() == 2


def test_threads_never_enter_one_object_together(ctx):
    """The libraries reject the second caller, and that fails the test."""
    event, buffer = ctx.sync_event(publisher="cpu"), ctx.alloc(64)

    def work(number):
        event.add(1)
        buffer.write(bytes(64))
        ctx.launch("store", buffer, number, threads=2).result()
        event.wait(1)
        return ctx.rpc("add", number, 1)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(24))) == list(range(1, 25))
    assert event.value == 24


def test_a_wait_polls_and_times_out(ctx, control):
    event = ctx.sync_event()
    calls = control.record()
    with pytest.raises(dp.WaitTimeout):
        event.wait(1, timeout=0.02)
    assert set(calls) == {"doca_sync_event_get", "doca_dpa_peek_at_last_error"}
    assert ctx.rpc("add", 1, 2) == 3


def test_ctrl_c_ends_a_wait(ctx, control, ctrl_c):
    event, interrupts = ctx.sync_event(), [signal.SIGINT]

    def interrupt_once(name, call, *args):
        if interrupts:
            os.kill(os.getpid(), interrupts.pop())
        return call(*args)

    control.wrap(["doca_sync_event_get"], interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        event.wait(1, timeout=float("inf"))
    assert ctx.rpc("add", 1, 2) == 3


def test_a_device_crash_ends_a_wait(ctx):
    event = ctx.sync_event()
    ctx.launch("crash")
    with pytest.raises(dp.KernelFault, match="DOCA_PY_BACKEND=fake"):
        event.wait(1, timeout=float("inf"))


def test_a_crash_ends_an_rpc(ctx):
    with pytest.raises(dp.KernelFault):
        ctx.rpc("crash_in_rpc")


def test_a_flexio_error_ends_a_wait(device):
    process = device.flexio(PROGRAM)
    with pytest.raises(dp.KernelFault, match="0x91"):
        process.submit("give_up", 0x91).result(timeout=float("inf"))


def test_an_rpc_that_outlasts_its_timeout_keeps_its_memory(hasty, control):
    ctx = hasty.context(PROGRAM)
    ctx.alloc(64)
    calls, gate = control.record(), control.block("doca_dpa_rpc")
    with pytest.raises(dp.WaitTimeout):
        ctx.rpc("add", 1, 2, timeout=0.5)
    assert gate.entered.wait(PATIENCE)
    with pytest.raises(dp.Error, match="cannot be used any more"):
        ctx.rpc("add", 1, 2)
    with pytest.warns(dp.DpaWarning, match="kept"):
        hasty.close()
    assert not {"doca_dpa_mem_free", "doca_dpa_destroy", "doca_dev_close"} & set(calls)


def test_buffers_outlive_a_call_that_flexio_gave_up_on(hasty, control):
    process, array = hasty.flexio(PROGRAM), dp.host_array(8, "u8")
    window, heap = process.window(array), process.alloc(64)
    late = []

    def give_up(name, call, *args):
        late.append(lambda: call(*args))
        raise Status("FLEXIO_STATUS_TIMEOUT")

    control.wrap(["flexio_process_call"], give_up)
    with pytest.raises(dp.WaitTimeout, match="FLEXIO_STATUS_TIMEOUT"):
        process.call("poke", window.id, window.lkey, window.address, 42)

    calls, alive = control.record(), weakref.ref(array.base)
    with pytest.warns(dp.DpaWarning, match="kept"):
        heap.close(), window.close(), hasty.close()
    del array, window, heap, process
    gc.collect()
    assert not {"flexio_buf_dev_free", "ibv_dereg_mr", "flexio_process_destroy"} & set(calls)
    late[0]()
    assert alive()[0] == 42


def test_an_rpc_that_doca_gives_up_on_keeps_its_memory(hasty, control, monkeypatch):
    ctx = hasty.context(PROGRAM)
    heap, mmap = ctx.alloc(64), ctx.mmap(dp.host_array(8, "u8"))
    control.fail("doca_dpa_rpc", "DOCA_ERROR_DRIVER")
    # An error that comes at once is no timeout, and one after six seconds is.
    clock = iter([0, 0.1, 1, 7])
    monkeypatch.setattr("doca_py._native.driver.monotonic", lambda: next(clock))
    with pytest.raises(dp.DocaError):
        ctx.rpc("add", 1, 2)
    with pytest.raises(dp.WaitTimeout, match="gave up on the RPC add after 6 s"):
        ctx.rpc("add", 1, 2)
    with pytest.raises(dp.Error, match="cannot be used any more"):
        ctx.alloc(8)

    calls = control.record()
    with pytest.warns(dp.DpaWarning, match="kept"):
        heap.close(), mmap.close(), hasty.close()
    assert not {"doca_dpa_mem_free", "doca_mmap_destroy", "doca_dpa_destroy"} & set(calls)


def test_an_rpc_given_up_on_an_extension_keeps_the_memory_of_its_base(hasty, control, monkeypatch):
    ctx = hasty.context(PROGRAM)
    ctx.alloc(64), ctx.mmap(dp.host_array(8, "u8"))
    extension = ctx.extend(dp.devices("native")[-1].name)
    control.fail("doca_dpa_rpc", "DOCA_ERROR_DRIVER")
    clock = iter([0, 7])
    monkeypatch.setattr("doca_py._native.driver.monotonic", lambda: next(clock))
    with pytest.raises(dp.WaitTimeout, match="gave up"):
        extension.rpc("add", 1, 2)

    calls = control.record()
    with pytest.warns(dp.DpaWarning, match="kept"):
        hasty.close()
    assert not {"doca_dpa_mem_free", "doca_mmap_destroy", "doca_dpa_destroy"} & set(calls)


def test_a_call_given_up_through_the_driver_keeps_the_process_too(hasty, control):
    process, add = hasty.flexio(PROGRAM), hasty.load(PROGRAM).function("add")
    control.fail("flexio_process_call", "FLEXIO_STATUS_TIMEOUT")
    with pytest.raises(dp.DocaError, match="FLEXIO_STATUS_TIMEOUT"):
        hasty.driver.flexio_process_call(process.raw, add, 1, 2)
    with pytest.warns(dp.DpaWarning, match="kept"):
        hasty.close()


def test_closing_frees_all_that_was_made(control):
    before = control.handles.live()
    with dp.open("native") as device:
        ctx, process = device.context(PROGRAM), device.flexio(PROGRAM)
        thread = ctx.thread("increment", ctx.alloc(8), eu=1)
        ctx.async_ops(4, completion=ctx.completion(4, thread=thread))
        ctx.buffer_array(ctx.mmap(dp.host_array(64, "u1")), 2, 32)
        ctx.launch("store", ctx.alloc(4), 1).result()
        process.window(dp.host_array(64, "u1"))
        process.submit("increment", process.to_device(bytes(8))).result()
        assert len(control.handles.live()) > len(before) + 10
    assert control.handles.live() == before
