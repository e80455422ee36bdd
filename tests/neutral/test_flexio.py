"""FlexIO processes, windows, queues, streams and handlers, on any backend."""

import logging
import select
from pathlib import Path

import numpy as np
import pytest

import doca_py as dp

PROGRAM = dp.Program(Path(__file__).with_name("flexio_kernels.c"))
MIB = 1 << 20


@pytest.fixture
def process(dpa_device):
    with dpa_device.flexio(PROGRAM) as process:
        yield process


def view_of(process, array):
    window = process.window(array)
    return process.struct("view")(id=window.id, lkey=window.lkey, address=window.address)


def noise(size):
    return np.random.default_rng(size).integers(0, 256, size, np.uint8)


def test_call_passes_each_argument_at_its_own_type(process):
    assert process.call("mix", -3, 2**32 - 1, 2**40) == -3 + 2**32 - 1 + 2**40
    assert process.constant("ANSWER") == 42


def test_heap_reads_take_any_offset_and_length(process):
    data = noise(2 * MIB + 77).tobytes()
    buffer = process.to_device(data)
    assert buffer.read() == data
    for offset, count in [(0, 1), (1, 7), (63, 2), (61, 4099), (5, MIB), (len(data) - 1, 1)]:
        assert buffer.read(count=count, offset=offset) == data[offset : offset + count]


def test_heap_writes_and_fills_touch_only_their_bytes(process):
    buffer = process.to_device(b"abcdefgh")
    buffer[1:3].fill(ord("-"))
    buffer.write(b"XY", offset=5)
    assert buffer.read() == b"a--deXYh"


def test_bundled_kernel_scales_an_array(process):
    data = dp.host_array(1001, np.uint64)
    data[:] = np.arange(1001)
    window = process.window(data)
    assert window.nbytes == 8008
    assert process.call("doca_py_window_scale", window, window.lkey, window.address, 1000, 7) == 0
    assert data.tolist() == [*range(0, 7000, 7), 1000]


def test_bundled_kernel_serves_requests_until_it_is_stopped(dpa_device, process):
    box = dp.host_array(16 + 24, np.uint64)
    window = process.window(box)
    job = process.struct("doca_py_window_job")(
        window_id=window.id, lkey=window.lkey, address=window.address, count=24, factor=5
    )
    serving = process.submit("doca_py_window_poll", process.to_device(job))
    for request in (1, 2, 3):
        box[16:] = np.arange(24) + request
        box[0] = request
        dpa_device.wait_until(lambda request=request: box[8] == request)
        assert np.array_equal(box[16:], 5 * (np.arange(24) + request))
    assert not serving.done()
    box[0] = 2**64 - 1
    assert serving.result() is None


def test_each_call_sees_what_the_host_wrote_before_it(process):
    data = dp.host_array(16, np.uint64)
    view = view_of(process, data)
    for value in (1, 5):
        data[:] = value
        assert process.call("sum", view, 16) == 16 * value


def test_a_read_only_array_can_be_read(process):
    data = dp.host_array(8, np.uint64)
    data[:] = 3
    data.flags.writeable = False
    assert process.call("sum", view_of(process, data), 8) == 24


def test_a_kernel_switches_keys_between_two_windows(process):
    source, target = dp.host_array(20, np.uint64), dp.host_array(20, np.uint64)
    source[:] = np.arange(100, 120)
    process.call("copy_by_switching", view_of(process, target), view_of(process, source), 20)
    assert target.tolist() == list(range(100, 120))


def test_memcpy_and_memset_go_through_a_window(process):
    data = dp.host_array(3 * MIB)
    data[:] = noise(data.size)
    to, origin, size = MIB + 4001, 13, MIB + 5
    expected = data.copy()
    expected[to : to + size] = data[origin : origin + size]
    expected[origin : origin + size] = 0xAB
    process.call("rearrange", view_of(process, data), to, origin, size)
    assert np.array_equal(data, expected)


@pytest.mark.parametrize(("workers", "batch_size"), [(1, 1), (4, 1), (3, 5)])
def test_a_queue_runs_every_task_once(process, workers, batch_size):
    Tally = process.struct("tally")
    tally = process.to_device(Tally())
    queue = process.command_queue(workers, batch_size)
    futures = [queue.submit("add_one", tally) for _ in range(23)]
    queue.synchronize()
    assert [future.result() for future in futures] == [None] * 23
    assert tally.read(Tally).total == 23


def test_a_queue_takes_an_rpc_kernel(process):
    number = process.to_device(np.array([21], np.uint64))
    assert process.submit("double_it", number).result() is None
    assert number.read(np.uint64)[0] == 42


def test_a_context_starts_after_a_process(dpa_device, process):
    assert dpa_device.context().rpc("doca_py_sum", 1, 2, 3) == 6
    assert process.call("mix", 1, 2, 3) == 6


def test_a_paused_queue_holds_its_tasks(process):
    Tally = process.struct("tally")
    tally = process.to_device(Tally())
    queue = process.command_queue(paused=True)
    future = queue.submit("add_one", tally)
    assert (tally.read(Tally).total, future.done(), queue.paused) == (0, False, True)
    queue.start()
    future.result()
    assert (tally.read(Tally).total, queue.paused) == (1, False)


def test_closing_a_paused_queue_fails_its_futures(process):
    with process.command_queue(paused=True) as queue:
        future = queue.submit("fail_with", 0x80)
    with pytest.raises(dp.Error, match="closed before the task ended"):
        future.result()
    assert process.call("mix", 1, 2, 3) == 6


def test_messages_reach_logging_by_stream_and_level(dpa_device, process, caplog):
    def messages():
        return {record.getMessage() for record in caplog.records if record.name == "doca_py.device"}

    caplog.set_level(logging.DEBUG, "doca_py.device")
    stream = process.message_stream(level=logging.DEBUG)
    process.call("say", stream, 26)
    stream.set_level(logging.ERROR)
    process.call("say", stream.id, 27)
    expected = {"default 26 ok", "debug 1a", "error 26", "default 27 ok", "error 27"}
    dpa_device.wait_until(lambda: expected <= messages())
    assert "debug 1b" not in messages()


def test_a_handler_has_its_own_id_and_storage(dpa_device, process):
    shown = dp.host_array(3, np.uint64)
    storage = process.to_device(np.array([77], np.uint64))
    view = process.to_device(view_of(process, shown))
    handler = process.event_handler("show_identity", view, local_storage=storage)
    handler.activate()
    dpa_device.wait_until(lambda: shown[0])
    assert shown.tolist() == [1, handler.thread_id, 77]


def test_a_handler_retriggers_itself_and_then_waits_for_the_next_event(dpa_device, process):
    shown = dp.host_array(1, np.uint64)
    report = process.struct("report")(view=view_of(process, shown), last_run=3)
    handler = process.event_handler("count_runs", process.to_device(report))
    for runs in (3, 4, 5):
        handler.activate()
        dpa_device.wait_until(lambda runs=runs: shown[0] == runs)


def test_a_continuable_handler_goes_on_where_it_yielded(dpa_device, process):
    shown = dp.host_array(1, np.uint64)
    view = process.to_device(view_of(process, shown))
    handler = process.event_handler("count_on_the_stack", view, continuable=True)
    for count in (1, 2, 3):
        handler.activate()
        dpa_device.wait_until(lambda count=count: shown[0] == count)


def test_process_finish_is_a_clean_end(dpa_device, process):
    assert process.error_status == 0
    assert select.select([process.error_fd], [], [], 0)[0] == []
    with pytest.raises(dp.Error, match="has not crashed"):
        process.crash_data()
    with pytest.raises(dp.KernelFault, match="flexio_dev_process_finish"):
        process.submit("finish_process").result()
    assert process.error_status == 0x40
    assert dpa_device.findings == []


BAD_INPUT = {
    "not contiguous": lambda process: process.window(np.zeros(64)[::2]),
    "is empty": lambda process: process.window(b""),
    "bytes-like": lambda process: process.window([1, 2]),
    "count_runs": lambda process: process.call("no_such_kernel"),
    "marked __dpa_rpc__": lambda process: process.call("add_one", 0),
    "marked __dpa_global__": lambda process: process.submit("mix"),
    "int8_t": lambda process: process.call("mix", 128, 0, 0),
    "workers must be from 1": lambda process: process.command_queue(workers=0),
    "batch_size must be an integer": lambda process: process.command_queue(batch_size=1.5),
    "level must be an integer": lambda process: process.message_stream(level="loud"),
    "eu must be from 0": lambda process: process.event_handler("count_runs", eu=-1),
    "flexio_buf_dev_alloc": lambda process: process.alloc(1 << 39),
}


def test_bad_input_is_named_and_leaves_the_process_usable(process):
    for complaint, mistake in BAD_INPUT.items():
        with pytest.raises(dp.Error, match=complaint):
            mistake(process)
    assert process.call("mix", 1, 2, 3) == 6


def test_closing_the_process_closes_what_it_made(process):
    window, queue = process.window(dp.host_array(64)), process.command_queue()
    stream, handler = process.message_stream(), process.event_handler("count_runs")
    buffer = process.alloc(8)
    process.close()
    uses = [lambda: window.lkey, queue.start, lambda: stream.id, handler.activate, buffer.read]
    for use in [*uses, lambda: process.submit("add_one"), lambda: process.error_status]:
        with pytest.raises(dp.Error, match="closed"):
            use()
