import signal

import pytest

import doca_py as dp
from doca_py._driver.intercept import intercept
from tests.neutral.streams.support import PROGRAM, Gate, counting_calls, noise, spans_in

pytestmark = pytest.mark.filterwarnings("error::doca_py.DpaWarning")

# A program's own function wins over the device library's, for the bundled kernels too.
DEAF = dp.Program.from_source("""
    #include <stdint.h>
    void doca_dpa_dev_sync_event_post_wait_ne(uint64_t ops, uint64_t event, uint64_t value) {}
""")
FAILING = dp.Program.from_source("""
    #include <doca_dpa_dev.h>
    static int failing;

    __dpa_rpc__ uint64_t fail_completions(int on) { return failing = on; }

    doca_dpa_dev_completion_type_t doca_dpa_dev_get_completion_type(uint64_t element)
    {
        return failing ? DOCA_DPA_DEV_COMP_SEND_ERR : DOCA_DPA_DEV_COMP_SEND;
    }
""")


@pytest.fixture
def device():
    with dp.open("fake", seed=1, checks="all") as device:
        yield device


def assert_copies(ctx, stream):
    data, back, buffer = noise(5000), bytearray(5000), ctx.alloc(5000)
    stream.copy(buffer, data)
    stream.copy(back, buffer)
    stream.synchronize()
    assert back == data.tobytes()


@pytest.mark.parametrize(
    ("inject", "cause"),
    [
        (lambda faults: faults.drop_copy(nth=None), "waiting for the copy"),
        (lambda faults: faults.drop_copy(nth=None, report=True), "data is wrong"),
        (lambda faults: faults.fail_call("doca_dpa_async_ops_start"), "doca_dpa_async_ops_start"),
    ],
)
def test_a_failed_self_test_warns_once_and_falls_back(device, inject, cause):
    ctx = device.context()
    inject(device.faults)
    with pytest.warns(dp.DpaWarning, match=f"{cause}.*fall back to blocking copies") as caught:
        streams = [ctx.stream(), ctx.stream()]
    assert [warning.filename for warning in caught] == [__file__]
    for stream in streams:
        assert stream.method == "blocking"
        assert_copies(ctx, stream)
    assert device.findings == []


def test_a_doorbell_that_wakes_nobody_falls_back_to_rpcs(device):
    ctx = device.context(DEAF)
    with pytest.warns(dp.DpaWarning, match="post_wait_ne did not wake"):
        stream = ctx.stream()
    assert stream.method == "rpc"
    gate, buffer = Gate(ctx, stream), ctx.alloc(20)
    for i in range(20):
        stream.copy(buffer[i : i + 1], bytes([i]))
    with counting_calls(device) as calls:
        gate.open()
        stream.synchronize()
    assert buffer.read() == bytes(range(20))
    assert calls["doca_dpa_rpc"] == 1
    assert device.findings == []


def test_a_doorbell_that_works_only_once_fails_the_self_test(device):
    program = dp.Program.from_source("""
        #include <doca_dpa_dev.h>
        #include <doca_dpa_dev_sync_event.h>
        void doca_dpa_dev_sync_event_post_wait_ne(uint64_t ops, uint64_t event, uint64_t value)
        {
            if (!value)
                doca_dpa_dev_sync_event_post_wait_gt(ops, event, value);
        }
    """)
    ctx = device.context(program)
    with pytest.warns(dp.DpaWarning, match="self-test"):
        stream = ctx.stream()
    assert_copies(ctx, stream)


def test_the_self_test_leaves_a_later_fault_to_the_users_copy(device):
    ctx = device.context()
    stream, target = ctx.stream(), bytearray(4)
    device.faults.drop_copy()
    lost = stream.copy(target, b"lost")
    with pytest.raises(dp.WaitTimeout, match="is at: copy host to host"):
        stream.synchronize()
    with pytest.warns(dp.DpaWarning, match="unfinished"):
        stream.close()
    assert isinstance(lost.exception(0), dp.ClosedError)
    assert target == bytes(4)


@pytest.mark.parametrize("nth", [1, 2, 4])
def test_a_copy_with_a_lost_chunk_never_ends(device, nth):
    ctx = device.context()
    stream = ctx.stream(chunk_size=4)
    device.faults.drop_copy(nth=nth)
    with pytest.raises(dp.WaitTimeout):
        stream.copy(bytearray(16), bytes(16)).result()
    with pytest.warns(dp.DpaWarning, match="unfinished"):
        stream.close()


def test_an_error_completion_fails_the_stream_and_a_new_thread_takes_over(device):
    ctx = device.context(FAILING)
    stream, targets = ctx.stream(), [bytearray(4), bytearray(4)]
    ctx.rpc("fail_completions", 1)
    futures = [stream.copy(target, b"data") for target in targets]
    with pytest.raises(dp.BackendError, match="error completion") as caught:
        stream.synchronize()
    assert [future.exception(0) for future in futures] == [caught.value] * 2
    assert targets[1] == bytes(4)
    ctx.rpc("fail_completions", 0)
    assert_copies(ctx, stream)


@pytest.mark.parametrize(
    ("method", "function"),
    [
        ("auto", "doca_sync_event_update_set"),
        ("auto", "doca_sync_event_get"),
        ("auto", "doca_dpa_kernel_launch_update_set"),
        ("rpc", "doca_dpa_rpc"),
        ("blocking", "doca_dpa_h2d_memcpy"),
    ],
)
def test_a_failed_driver_call_reaches_synchronize(device, method, function):
    ctx = device.context(PROGRAM)
    stream, buffer = ctx.stream(method=method), ctx.alloc(16)
    assert_copies(ctx, stream)
    device.faults.fail_call(function)
    stream.copy(buffer, bytes(16))
    last = stream.launch("scale", buffer, 4, 2)
    with pytest.raises(dp.DocaError, match=function) as caught:
        stream.synchronize()
    assert last.exception(0) is caught.value
    assert_copies(ctx, stream)


@pytest.mark.parametrize("seed", [None, 1])
def test_a_kernel_fault_ends_the_work_of_every_stream(seed):
    with dp.open("fake", seed=seed) as device, device.context(PROGRAM) as ctx:
        stream, bystander, buffer = ctx.stream(), ctx.stream(), ctx.to_device(bytes(16))
        futures, gate = [bystander.wait(ctx.event())], Gate(ctx, stream)
        futures += [stream.launch("scale", buffer, 5, 2), stream.copy(bytearray(16), buffer)]
        gate.open()
        for future in futures:
            assert [finding.code for finding in future.exception().findings] == ["out-of-bounds"]
        with pytest.raises(dp.KernelFault):
            stream.synchronize()


def test_a_stream_that_stays_full_times_out_and_queues_nothing(device):
    ctx = device.context()
    stream, ran = ctx.stream(depth=1), []
    gate = Gate(ctx, stream)
    with pytest.raises(dp.WaitTimeout, match="room in stream 1"):
        stream.call(ran.append, 1)
    gate.open()
    stream.synchronize()
    assert ran == []


def test_a_launch_that_outlives_its_stream_keeps_its_buffer(device):
    ctx = device.context(PROGRAM)
    stream, gate, buffer = (
        ctx.stream(),
        ctx.sync_event(publisher="cpu", subscriber="dpa"),
        ctx.alloc(4),
    )
    future = stream.launch("store_when_open", gate, buffer, 7)
    with pytest.raises(dp.WaitTimeout):
        future.result(0.01)
    with pytest.warns(dp.DpaWarning, match="unfinished"):
        stream.close()
    buffer.close()
    gate.set(1)
    ctx.launch("scale", 0, 0, 0).result()
    ctx.close()
    assert device.findings == []


def test_ctrl_c_as_a_kernel_starts_neither_repeats_nor_loses_it(device, ctrl_c):
    def interrupt(name, call, *args):
        call(*args)
        signal.raise_signal(signal.SIGINT)

    ctx = device.context(PROGRAM)
    stream, buffer = ctx.stream(), ctx.alloc(4)
    stream.copy(buffer, (1).to_bytes(4, "little"))
    stream.launch("scale", buffer, 1, 3)
    stop = intercept(device.driver, interrupt, ["doca_dpa_kernel_launch_update_set"])
    with pytest.raises(KeyboardInterrupt):
        stream.synchronize()
    stop()
    stream.synchronize()
    assert buffer.read("<u4") == [3]


def test_a_stream_of_an_extended_context(device):
    extension = device.context(PROGRAM).extend("fake_2")
    stream = extension.stream()
    assert stream.method == "doorbell"
    assert_copies(extension, stream)
    stream.launch("scale", extension.to_device(bytes(4)), 1, 2).result()
    assert device.findings == []


@pytest.mark.parametrize(
    ("nbytes", "chunk_size", "batches"),
    [(6400, 100, 1), (6401, 100, 2), (2**24, 2**22, 2), (2**24 + 1, 2**24, 2)],
)
def test_a_batch_of_chunks_takes_one_activation(tmp_path, nbytes, chunk_size, batches):
    with dp.open("fake", seed=0) as device, device.context() as ctx:
        stream, buffer, data = ctx.stream(chunk_size=chunk_size), ctx.alloc(nbytes), noise(nbytes)
        with device.trace(tmp_path / "run.json"):
            stream.copy(buffer, data).result()
        assert buffer.read() == data.tobytes()
    spans = [s for s in spans_in(tmp_path / "run.json") if "doca_py_stream" in s["track"]]
    # One posts each batch. The last, which reports the end, may outlast the trace.
    assert batches <= len(spans) <= batches + 1


def test_large_copies_are_cut_into_chunks(device, tmp_path):
    ctx = device.context()
    stream, buffer = ctx.stream(), ctx.alloc(300_000)
    with device.trace(tmp_path / "run.json"):
        stream.copy(buffer, noise(300_000)).result()
    chunks = [s for s in spans_in(tmp_path / "run.json") if s["track"].startswith("async ops")]
    assert [chunk["args"]["bytes"] for chunk in chunks] == [131_072, 131_072, 37_856]
