"""What NVIDIA's compiled libraries do, and what differs between releases."""

import types
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import doca_py as dp
from tests.fake.cpu.lines import line_of
from tests.fake.support import codes, context

SOURCE = Path(__file__).with_name("observed.c")
PROGRAM = dp.Program(SOURCE)

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")


def add_from(ctx, caller, event):
    if caller == "thread":
        thread = ctx.thread("add_in_thread", event)
        thread.run()
        thread.notify()
    else:
        (ctx.rpc if caller == "rpc" else ctx.launch)(f"add_in_{caller}", event)
    event.wait(1)


@pytest.mark.parametrize("caller", ["thread", "rpc"])
@pytest.mark.parametrize(
    ("release", "checks", "severities"),
    [
        ("2.10", "none", ["error"]),
        ("3.1", "default", ["error"]),
        ("3.2", "default", []),
        ("3.6", "all", ["warning"]),
        (None, "all,event-add-unsupported", ["warning"]),
    ],
)
def test_only_a_launched_kernel_adds_to_a_cpu_event(caller, release, checks, severities):
    with context(PROGRAM, seed=0, release=release, checks=checks) as ctx, suppress(dp.KernelFault):
        add_from(ctx, caller, ctx.sync_event())
    line = line_of(SOURCE, f"add_in_{caller}")
    found = [(finding.code, finding.severity, finding.line) for finding in ctx.device.findings]
    assert found == [("event-add-unsupported", severity, line) for severity in severities]


@pytest.mark.filterwarnings("error::doca_py.DpaWarning")
def test_with_no_release_named_such_an_add_is_only_logged(caplog):
    with context(PROGRAM, seed=0, checks="all") as ctx:
        add_from(ctx, "thread", ctx.sync_event())
    assert ctx.device.findings == []
    (record,) = caplog.records
    assert f":{line_of(SOURCE, 'add_in_thread')}: warning" in record.message
    assert "[event-add-unsupported]" in record.message


@pytest.mark.parametrize(
    ("caller", "subscriber"), [("kernel", "cpu"), ("thread", "dpa"), ("rpc", "dpa")]
)
def test_the_other_adds_work(caller, subscriber):
    with context(PROGRAM, seed=0, release="2.10", checks="all") as ctx:
        add_from(ctx, caller, ctx.sync_event(subscriber=subscriber))
    assert codes(ctx.device) == []


@pytest.fixture
def raw():
    """Launches made through the driver, as a C host makes them."""
    with context(PROGRAM, seed=0) as ctx:
        driver, nothing = ctx.device.driver, ctx.device.load(PROGRAM).function("nothing")

        def launch(wait=None, signal=None, threads=1):
            events = wait and wait.raw, int(bool(wait)), signal and signal.raw, 1
            driver.doca_dpa_kernel_launch_update_set(ctx.raw, *events, threads, nothing)

        events = {name: ctx.sync_event() for name in ("gate", "between", "done")}
        yield types.SimpleNamespace(ctx=ctx, driver=driver, launch=launch, **events)


def test_a_held_launch_holds_up_the_launch_that_would_release_it(raw):
    raw.launch(wait=raw.gate, signal=raw.done)
    raw.launch(signal=raw.gate)
    with pytest.raises(dp.WaitTimeout, match="queued behind the launch of 'nothing'") as raised:
        raw.done.wait(1)
    assert [finding.code for finding in raised.value.findings] == ["launch-blocked"]


def test_held_launches_start_in_order_once_released(raw):
    raw.launch(wait=raw.gate, signal=raw.between, threads=2)
    raw.launch(wait=raw.between)
    raw.launch(signal=raw.done)
    raw.gate.set(1)
    raw.done.wait(1)
    assert raw.between.value == 1
    assert codes(raw.ctx.device) == []


def read_heap(raw):
    source, target = raw.ctx.to_device(b"\7" * 8), bytearray(8)
    raw.driver.doca_dpa_d2h_memcpy(raw.ctx.raw, target, source.address, 8)
    return bytes(target)


def test_a_heap_read_behind_a_held_launch_is_left_unfilled(raw):
    raw.launch(wait=raw.gate)
    assert read_heap(raw) == bytes(8)
    raw.gate.set(1)
    assert read_heap(raw) == b"\7" * 8
    (finding,) = raw.ctx.device.findings
    assert (finding.code, finding.count, finding.file) == ("read-behind-launch", 1, __file__)


@pytest.mark.parametrize(("threads", "found"), [(2, []), (1, ["read-behind-launch"])])
def test_a_launch_that_follows_one_of_as_many_threads_holds_nothing_up(raw, threads, found):
    raw.launch(signal=raw.between, threads=2)
    raw.launch(wait=raw.between, signal=raw.done, threads=threads)
    read_heap(raw)
    raw.done.wait(1)
    assert codes(raw.ctx.device) == found


def test_blocking_calls_take_the_profiles_time():
    profile = dp.DeviceProfile(rpc_latency=0.02, blocking_copy_bandwidth=2**20 / 0.1)
    with context(PROGRAM, seed=0, profile=profile) as ctx:
        buffer, on_dpa, on_cpu = (
            ctx.alloc(2**20),
            ctx.sync_event(subscriber="dpa"),
            ctx.sync_event(),
        )
        for call, seconds in [
            (lambda: ctx.rpc("one"), 0.02),
            (lambda: buffer.write(bytes(2**20)), 0.1),
            (buffer.read, 0.1),
            (lambda: on_dpa.set(1), 0.02),
            (lambda: ctx.device.driver.doca_sync_event_get(on_dpa.raw), 0.02),
            (lambda: on_cpu.set(1), 0),
        ]:
            before = ctx.device.clock()
            call()
            assert ctx.device.clock() - before == pytest.approx(seconds, abs=1e-4)


@pytest.mark.parametrize(("overlapped", "seconds"), [(False, 0.24), (True, 0.14)])
def test_a_kernel_overlaps_a_blocking_copy_only_if_it_was_launched_first(overlapped, seconds):
    with context(PROGRAM, seed=0) as ctx:
        early = overlapped and ctx.launch("rest", 100_000)
        ctx.to_device(np.zeros(16 << 20, np.uint8))  # 0.14 s at 120 MB/s
        (early or ctx.launch("rest", 100_000)).result()
        assert ctx.device.clock() == pytest.approx(seconds, abs=1e-3)


@pytest.mark.parametrize("reads", [False, True])
@pytest.mark.parametrize(
    ("subscriber", "mended", "is_stale"), [("cpu", 0, True), ("cpu", 1, False), ("dpa", 0, False)]
)
def test_a_cpu_event_makes_an_external_pointer_stale(reads, subscriber, mended, is_stale):
    with context(PROGRAM, seed=0) as ctx:
        mmap, event = ctx.mmap(dp.host_array(64)), ctx.sync_event(subscriber=subscriber)
        ctx.launch("store_after_event", mmap, mmap.address, event, reads, mended).result()
    expected = [("window-switched", line_of(SOURCE, "store_after_event"))] * is_stale
    assert [(finding.code, finding.line) for finding in ctx.device.findings] == expected


@pytest.mark.parametrize("kernel", ["rank", "size"])
def test_an_rpc_has_no_rank(kernel):
    with context(PROGRAM) as ctx:
        ctx.rpc(kernel)
    (finding,) = ctx.device.findings
    assert finding.code == "wrong-caller"
    assert "thread storage" in finding.message


def test_a_script_that_silenced_a_plain_return_still_opens():
    with dp.open("fake", silence="thread-returned") as device:
        assert device.findings == []


def test_a_launched_kernel_yields_while_it_waits_for_an_event():
    with context(PROGRAM, seed=0, profile=dp.DeviceProfile(eus=2), timeout=500) as ctx:
        gate = ctx.sync_event()
        waiters = ctx.launch("await_event", gate, threads=2)
        ctx.launch("nothing").result()
        for _ in range(15):
            ctx.launch("rest", 10_000_000).result()
        gate.set(1)
        waiters.result()
    assert codes(ctx.device) == []


@pytest.mark.parametrize(
    ("release", "accepted"), [("2.10", 25 << 24 | 1 << 16), ("3.2", 25 << 24 | 4 << 16)]
)
def test_a_context_needs_its_own_flexio_version(release, accepted):
    with dp.open("fake", release=release) as device:
        device.driver.flexio_version_set(accepted)
        device.context()
    with dp.open("fake", release=release) as device:
        device.driver.flexio_version_set(24 << 24 | 10 << 16)
        with pytest.raises(dp.DocaError, match="another version"):
            device.context()


def test_release_2_10_takes_256_bytes_of_arguments():
    with context(PROGRAM, release="2.10") as ctx:
        block = ctx.struct("block")()
        assert ctx.rpc("take_256", block, 5) == 5
        for call, name in (ctx.rpc, "take_257"), (ctx.launch, "launch_257"):
            with pytest.raises(dp.DocaError, match=r"INVALID_VALUE.* 257 bytes"):
                call(name, block, 5, 1)
    with context(PROGRAM) as ctx:
        assert ctx.rpc("take_257", ctx.struct("block")(), 5, 1) == 6


def test_a_host_call_that_the_release_lacks_fails_by_name():
    with context(PROGRAM, release="2.10") as ctx:
        assert ctx.device.driver.doca_version().startswith("2.10.")
        with pytest.raises(dp.BackendError, match=r"doca_dpa_thread_get_id .* 2\.10 lacks it"):
            ctx.device.driver.doca_dpa_thread_get_id(ctx.thread("nothing", 0).raw)
    with context(PROGRAM, release="3.0.0058") as ctx:
        assert ctx.device.driver.doca_dpa_thread_get_id(ctx.thread("nothing", 0).raw) == 1


def test_a_device_call_that_the_release_lacks_fails_the_build(monkeypatch):
    program = dp.Program.from_source(
        "#include <doca_dpa_dev.h>\n"
        "__dpa_global__ void again(uint64_t arg) { doca_dpa_dev_thread_retrigger(); }"
    )
    monkeypatch.setenv("DOCA_PY_RELEASE", "3.0")
    with dp.open("fake") as device, pytest.raises(dp.BuildError, match="thread_retrigger"):
        device.context(program)


@pytest.mark.parametrize(
    ("release", "says"), [(2.10, "a string"), ("2.1", "2.10, 3.0"), ("4", "3.6")]
)
def test_an_unknown_release_is_refused(release, says):
    with pytest.raises(dp.Error, match=says):
        dp.open("fake", release=release)


def waiters(ctx):
    """For each polling kernel: its object, and how the host changes that."""
    completion, mmap = ctx.completion(4), ctx.mmap(dp.host_array(64))
    ops, event, table = ctx.async_ops(4, completion=completion), ctx.sync_event(), ctx.hash_table(4)
    return {
        "completion": (completion, lambda size=8: ctx.rpc("post", ops, mmap, mmap.address, size)),
        "event": (event, lambda: event.set(1)),
        "table": (table, lambda: ctx.rpc("fill_table", table)),
    }


@pytest.mark.parametrize(
    ("kind", "name"),
    [("completion", "completion"), ("event", "sync event"), ("table", "hash table")],
)
@pytest.mark.parametrize("closed", [False, True])
def test_an_object_parks_its_poller_and_wakes_it(kind, name, closed):
    with context(PROGRAM, seed=0, timeout=1) as ctx:
        polled, change = waiters(ctx)[kind]
        future = ctx.launch(f"poll_{kind}", polled)
        with pytest.raises(dp.WaitTimeout, match=rf"polling at .* on {name} \d"):
            future.result()
        polled.close() if closed else change()
        assert isinstance(future.exception(), dp.KernelFault if closed else type(None))


def test_an_empty_copy_gives_no_completion():
    with context(PROGRAM, seed=0, timeout=1) as ctx:
        completion, post = waiters(ctx)["completion"]
        post(0)
        with pytest.raises(dp.WaitTimeout, match="0 pending"):
            ctx.launch("poll_completion", completion).result()
