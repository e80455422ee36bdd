import copy
import gc
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import doca_py as dp
from tests.neutral.objects import PROGRAM

pytestmark = pytest.mark.filterwarnings("error::doca_py.DpaWarning")


@pytest.fixture
def ctx(dpa_context):
    return dpa_context(PROGRAM)


def record(monkeypatch, driver, *endings):
    calls = []
    for name in dir(driver):
        if name.startswith("doca_") and name.endswith(endings):
            method = getattr(driver, name)
            monkeypatch.setattr(
                driver, name, lambda *args, n=name, m=method: (calls.append(n), m(*args))[1]
            )
    return calls


def test_teardown_follows_the_order_of_doca(dpa_device, ctx, monkeypatch):
    thread = ctx.thread("worker")
    ctx.async_ops(2, completion=ctx.completion(2, thread=thread))
    ctx.mmap(ctx.alloc(64))
    thread.run()
    calls = record(monkeypatch, dpa_device.driver, "_destroy", "_free", "_close")
    dpa_device.close()
    assert calls == [
        "doca_dpa_async_ops_destroy",
        "doca_dpa_notification_completion_destroy",
        "doca_dpa_completion_destroy",
        "doca_dpa_thread_destroy",
        "doca_mmap_destroy",
        "doca_dpa_mem_free",
        "doca_dpa_destroy",
        "doca_dev_close",
    ]


def test_closing_takes_dependents_along_and_nothing_else(ctx):
    thread, buffer = ctx.thread("worker"), ctx.alloc(64)
    completion = ctx.completion(2, thread=thread)
    ops, mmap = ctx.async_ops(2, completion=completion), ctx.mmap(buffer[8:])
    thread.close()
    assert [completion.closed, ops.closed, mmap.closed, ctx.closed] == [True, True, False, False]
    buffer.close()
    buffer.close()
    assert mmap.closed


def test_every_use_after_close_raises(dpa_device, ctx):
    buffer, event, thread = ctx.alloc(8), ctx.sync_event(), ctx.thread("worker")
    ctx.rpc("add3", 1, 2, 3)
    with pytest.raises(ZeroDivisionError), dpa_device:
        _ = 1 / 0
    uses = [
        *(buffer.read, event.add, event.wait, thread.run, thread.notify, ctx.sync_event),
        *(dpa_device.context, dpa_device.flexio, dpa_device.describe, ctx.__enter__),
        *(lambda: ctx.rpc("add3", 1, 2, 3), lambda: ctx.launch("nothing"), lambda: ctx.alloc(1)),
        *(lambda: buffer.address, lambda: event.handle, lambda: event.value, lambda: ctx.raw),
    ]
    for use in uses:
        with pytest.raises(dp.ClosedError, match="is closed"):
            use()


def test_a_closed_argument_is_refused(ctx):
    with ctx.alloc(40) as buffer:
        pass
    with pytest.raises(dp.ClosedError):
        ctx.rpc("bump", buffer)


def test_an_object_outlives_its_last_reference(ctx):
    address = ctx.to_device(ctx.struct("record")()).address
    gc.collect()
    assert ctx.rpc("bump", address) == 40


def test_an_event_that_a_launch_needs_outlasts_its_close(ctx):
    gate, signal = ctx.sync_event(publisher="cpu", subscriber="dpa"), ctx.sync_event()
    future = ctx.launch("nothing", wait=(gate, 1), signal=(signal, 1))
    signal.close()
    gate.set(2)
    assert future.result() is None


def test_the_driver_takes_raw_handles(dpa_device, ctx):
    driver = dpa_device.driver
    thread = driver.doca_dpa_thread_create(ctx.raw)
    with pytest.raises(dp.DocaError) as caught:
        driver.doca_dpa_thread_run(thread)
    driver.doca_dpa_thread_destroy(thread)
    assert (caught.value.function, caught.value.name) == (
        "doca_dpa_thread_run",
        "DOCA_ERROR_BAD_STATE",
    )


def test_a_c_host_can_be_ported_call_for_call(dpa_device):
    driver, loaded = dpa_device.driver, dpa_device.load(PROGRAM)
    dpa = driver.doca_dpa_create(dpa_device.raw)
    driver.doca_dpa_set_app(dpa, loaded.app)
    driver.doca_dpa_start(dpa)
    try:
        assert driver.doca_dpa_rpc(dpa, loaded.function("add3"), 1, 20, 300) == 321
        structs = loaded.struct("pair")(value=5), loaded.struct("record")(delta=2)
        assert driver.doca_dpa_rpc(dpa, loaded.function("digest"), *map(bytes, structs)) == 7
    finally:
        driver.doca_dpa_destroy(dpa)
    with pytest.raises(dp.UnknownNameError, match="add3"):
        loaded.function("ad3")


def test_objects_refuse_to_be_copied(ctx):
    with pytest.raises(dp.StateError, match="cannot be copied"):
        copy.copy(ctx.alloc(8))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_use_after_fork_is_refused_and_the_parent_goes_on(ctx):
    buffer = ctx.to_device(b"parent")
    child = os.fork()
    if not child:
        try:
            buffer.read()
        except dp.StateError as error:
            ctx.device.close()
            os._exit(7 if "after a fork" in str(error) else 1)
        finally:
            os._exit(2)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    assert buffer.read() == b"parent"


@pytest.mark.parametrize("ending", ["pass", "raise KeyboardInterrupt", "1 / 0"])
def test_what_is_left_open_closes_at_exit(dpa_device, ending):
    script = f"""
import doca_py as dp
device = dp.open({dpa_device.backend!r}, device={dpa_device.info.name!r})
device.context().alloc(64)
for name in "doca_dpa_mem_free", "doca_dpa_destroy", "doca_dev_close":
    call = getattr(device.driver, name)
    setattr(device.driver, name, lambda *args, n=name, c=call: (c(*args), print(n)))
{ending}
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.split() == ["doca_dpa_mem_free", "doca_dpa_destroy", "doca_dev_close"]


def test_a_device_is_found_by_either_name(dpa_device):
    info = dpa_device.info
    assert info in dp.devices(info.backend)
    assert info.has_dpa
    for name in (info.name, info.pci_address.upper(), info.pci_address.removeprefix("0000:")):
        with dp.open(info.backend, device=name) as same:
            assert same.info == info
    with pytest.raises(dp.BackendError, match=f"no device is called 'eth9'.*{info.name}"):
        dp.open(info.backend, device="eth9")


@pytest.mark.parametrize(
    "call",
    [
        *("doca_dpa_create", "doca_dpa_mem_alloc", "doca_dpa_thread_create", "doca_dpa_mem_free"),
        *("doca_dpa_kernel_launch_update_set", "doca_dpa_destroy", "flexio_process_create"),
        *("flexio_window_create", "flexio_cmdq_task_add", "flexio_process_destroy"),
    ],
)
def test_ctrl_c_just_after_a_c_call_leaves_nothing_behind(dpa_device, monkeypatch, call, ctrl_c):
    original, interrupts = getattr(dpa_device.driver, call), [signal.SIGINT]

    def interrupted(*args):
        result = original(*args)
        if interrupts:
            signal.raise_signal(interrupts.pop())
        return result

    def work():
        with dpa_device.context(PROGRAM) as ctx:
            ctx.thread("worker", ctx.alloc(64))
            ctx.launch("nothing").result()
        with dpa_device.flexio(PROGRAM) as process:
            process.window(dp.host_array(64))
            process.submit("nothing").result()

    monkeypatch.setattr(dpa_device.driver, call, interrupted)
    with pytest.raises(KeyboardInterrupt):
        work()
    # DOCA refuses to destroy what still has children, and closing would warn of that.
    dpa_device.close()


def test_a_context_that_is_still_starting_is_not_taken_for_dead(dpa_device, monkeypatch):
    create = dpa_device.driver.doca_dpa_create

    def create_while_another_thread_waits(dev):
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(dpa_device.wait_until, lambda: True).result()
        return create(dev)

    monkeypatch.setattr(dpa_device.driver, "doca_dpa_create", create_while_another_thread_waits)
    assert dpa_device.context(PROGRAM).rpc("add3", 1, 2, 3) == 6
