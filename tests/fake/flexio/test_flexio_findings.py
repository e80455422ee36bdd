"""How FlexIO processes, queues, handlers and streams go wrong, and the mended twins."""

import logging
import select
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import doca_py as dp
from tests.fake.cpu.lines import line_of

SOURCE = Path(__file__).with_name("flexio_mistakes.c")
PROGRAM = dp.Program(SOURCE)

line = partial(line_of, SOURCE)
pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
twins = pytest.mark.parametrize("mended", [False, True], ids=["broken", "mended"])


@pytest.fixture
def device():
    with dp.open("fake", seed=1, checks="all") as device:
        yield device


@pytest.fixture
def process(device):
    return device.flexio(PROGRAM)


def expect(device, mended, code, name=None):
    assert [finding.code for finding in device.findings] == ([] if mended else [code])
    if name and not mended:
        assert device.findings[0].line == line(name)


def settle(device):
    """Let the device do all that it can, by a wait that times out."""
    with pytest.raises(dp.WaitTimeout):
        device.wait_until(lambda: False)


@pytest.mark.parametrize(("code", "status"), [(0, 0), (0x80, 0x80), (0xFF, 0xFF), (5, 0x42)])
def test_a_programs_error_code_becomes_the_status(device, process, code, status):
    if code:
        with pytest.raises(dp.KernelFault, match=f"{status:#x}"):
            process.call("check", code)
    else:
        assert process.call("check", code) == 0
    assert process.error_status == status
    expect(device, not code, "flexio-error", "error")


def test_a_crash_rings_the_descriptor_and_leaves_crash_data(device, process, capsys):
    descriptor = process.error_fd
    pending = process.submit("spin")
    with pytest.raises(dp.KernelFault, match="null pointer"):
        process.call("load", 0)
    assert isinstance(pending.exception(), dp.KernelFault)
    assert select.select([descriptor], [], [], 0)[0] == [descriptor]
    assert 1 <= process.error_status <= 63
    assert "null pointer" in process.crash_data()
    assert "null pointer" in capsys.readouterr().out
    for use in (lambda: process.alloc(8), lambda: process.submit("task"), process.command_queue):
        with pytest.raises(dp.KernelFault):
            use()
    assert device.flexio(PROGRAM).call("count") == 0


def test_an_rpc_that_finishes_the_process_has_no_result(device, process):
    with pytest.raises(dp.KernelFault, match="flexio_dev_process_finish"):
        process.call("finish_process")
    assert (process.error_status, device.findings) == (0x40, [])


def test_flexio_gives_up_on_a_long_call(process):
    assert process.call("delay", 5_000_000) == 1
    buffer = process.alloc(8)
    with pytest.raises(dp.WaitTimeout, match=r"(?s)FLEXIO_STATUS_TIMEOUT.*process\.submit"):
        process.call("delay", 7_000_000)
    for use in (lambda: process.call("count"), buffer.read, lambda: process.submit("task")):
        with pytest.raises(dp.Error, match="cannot be used any more"):
            use()


def test_memory_is_kept_after_a_call_timed_out(device, process):
    buffer, window = process.alloc(8), process.window(dp.host_array(64))
    with pytest.raises(dp.WaitTimeout):
        process.call("delay", 3_000_000, timeout=0.01)
    raw_window = window.raw
    buffer.close()
    window.close()
    assert device.driver.flexio_process_mem_info_get(process.raw)["requested"] == 8
    assert device.driver.flexio_window_get_id(raw_window) > 0


@twins
def test_a_queue_that_is_never_started(device, process, mended):
    queue = process.command_queue(paused=True)
    future = queue.submit("task")
    if mended:
        queue.start()
        future.result()
    else:
        with pytest.raises(dp.WaitTimeout, match="paused; 0 of 1 tasks done"):
            future.result()
    expect(device, mended, "flexio-queue-paused", "task")


def test_each_worker_takes_a_batch(process):
    ids = process.alloc(4 * 6)
    queue = process.command_queue(workers=3, batch_size=2, paused=True)
    for at in range(0, 24, 4):
        queue.submit("note_worker", ids[at : at + 4])
    queue.start()
    queue.synchronize()
    workers = ids.read(np.uint32).tolist()
    assert workers[::2] == workers[1::2]
    assert len(set(workers)) == 3


def test_workers_run_side_by_side(process):
    queue = process.command_queue(workers=2)
    spinning = queue.submit("spin")
    queue.submit("task")
    assert spinning.result() is None


def test_closing_a_queue_stops_a_task_that_never_ends(device, process):
    with process.command_queue() as queue:
        spinning = queue.submit("spin")
    with pytest.raises(dp.Error, match="closed before the task ended"):
        spinning.result()
    assert "spin" not in device.describe()
    assert process.submit("task").result() is None


@twins
def test_a_task_that_ends_like_a_handler(device, process, mended):
    process.submit("task_that_reschedules", mended).result()
    expect(device, mended, "wrong-caller", "reschedules")


@twins
def test_a_handler_that_returns(device, process, mended):
    with pytest.raises(dp.WaitTimeout if mended else dp.KernelFault):  # noqa: PT012
        process.event_handler("returns", mended).activate()
        device.wait_until(lambda: False)
    expect(device, mended, "thread-returned")


@twins
def test_a_handler_that_is_never_activated(device, process, mended):
    handler = process.event_handler("serve", True)
    if mended:
        handler.activate()
    settle(device)
    assert process.call("count") == mended
    expect(device, mended, "thread-never-woken")


@twins
def test_a_handler_that_has_finished(device, process, mended):
    handler = process.event_handler("serve", mended)
    for _ in range(2):
        process.call("wake", handler)
        settle(device)
    assert process.call("count") == 1 + mended
    expect(device, mended, "thread-finished", "wake")


@twins
def test_a_handler_that_was_not_run(device, process, mended):
    driver = device.driver
    attributes = {"host_stub_func": process._loaded.function("serve")}
    handler = driver.flexio_event_handler_create(process.raw, attributes)
    if mended:
        driver.flexio_event_handler_run(handler, 1)
    process.call("wake", driver.flexio_event_handler_get_activation_id(handler))
    expect(device, mended, "thread-not-run", "wake")
    driver.flexio_event_handler_destroy(handler)


def test_a_handler_of_another_process_cannot_be_activated(device, process):
    stranger = device.flexio(PROGRAM).event_handler("serve")
    with pytest.raises(dp.KernelFault, match="unrelated"):
        process.call("wake", stranger.activation_id)
    expect(device, False, "bad-handle", "wake")


@twins
def test_a_yield_needs_a_continuable_handler(device, process, mended):
    process.event_handler("yields", continuable=mended).activate()
    settle(device)
    assert process.call("count") == 2
    expect(device, mended, "flexio-yield-ignored", "yields")


def test_a_handler_knows_its_name_and_its_execution_unit_must_exist(device, process):
    name = process.alloc(10)
    process.event_handler("tell_name", name, eu=3).activate()
    settle(device)
    assert (name.read(), device.findings) == (b"tell_name\0", [])
    with pytest.raises(dp.DocaError, match="the EU is 5000"):
        process.event_handler("tell_name", name, eu=5000)


@twins
def test_a_message_to_a_closed_stream(device, process, caplog, mended):
    stream = process.message_stream()
    id = stream.id
    if not mended:
        stream.close()
    assert process.call("say", id, 2) == len("level 2\n")
    assert caplog.record_tuples == [("doca_py.device", logging.ERROR, "level 2")] * mended
    expect(device, mended, "flexio-no-stream", "say")


def test_levels_broadcasts_and_puts(process, caplog):
    caplog.set_level(logging.DEBUG, "doca_py.device")
    process.message_stream(level=logging.WARNING)
    for level in range(6):
        process.call("say", 0xFF, level)
    process.call("put")
    assert caplog.messages == [*(f"level {n}" for n in (1, 1, 2, 2, 3, 3, 4)), "100% plain"]


def test_a_doca_kernel_may_print_with_flexio(device, caplog):
    device.context(PROGRAM).rpc("say", 0, 3)
    assert caplog.record_tuples == [("doca_py.device", logging.WARNING, "level 3")]
