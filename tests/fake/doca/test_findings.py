"""Each finding has a broken program that raises it, and a mended twin that raises nothing."""

import inspect
import logging
import re
import types
import warnings
from contextlib import suppress

import numpy as np
import pytest

import doca_py as dp
from tests.fake.support import DEFER, FLUSH, HERE, MISTAKES, codes, context, line_of, words

CASES = []
NO_NOTIFY = dp.Program(HERE / "mistakes.c", attributes={"Generating_Empty_CQE": False})

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")


def case(code, marker, says, **options):
    def register(scenario):
        CASES.append(pytest.param(scenario, code, marker, says, options, id=scenario.__name__))
        return scenario

    return register


def job(ctx, kernel, *, ops_size=8, completion_size=8, run=True, access=None, **fields):
    rig = types.SimpleNamespace(src=dp.host_array(64), dst=dp.host_array(64))
    src, dst = ctx.mmap(rig.src), ctx.mmap(rig.dst, access=access)
    Job = ctx.struct("job")
    rig.args = ctx.alloc(dp.sizeof(Job))
    rig.thread = kernel and ctx.thread(kernel, rig.args)
    completion = ctx.completion(completion_size, thread=rig.thread)
    rig.done, rig.gate = ctx.sync_event(), ctx.sync_event(publisher="cpu", subscriber="dpa")
    usual = {
        "ops": ctx.async_ops(ops_size, completion=completion),
        "completion": completion,
        "done": rig.done,
        "gate": rig.gate,
        "src_mmap": src,
        "src": src.address,
        "dst_mmap": dst,
        "dst": dst.address,
        "size": 64,
        "copies": 1,
        "flags": FLUSH,
    }
    rig.args.write(Job(**{**usual, **fields}))
    if kernel and run:
        rig.thread.run()
    return rig


def chain(ctx, copies=1, **fields):
    rig = job(ctx, "copy_chain", copies=copies, **fields)
    rig.thread.notify()
    rig.done.wait(copies)


@case("out-of-bounds", "element", r"4 bytes past a 64-byte buffer allocated at support.py:\d+")
def past_the_end(ctx, broken):
    ctx.rpc("load", words(ctx, 8), 16 if broken else 15)


@case("out-of-bounds", "element", "4 bytes before a 64-byte buffer")
def before_the_start(ctx, broken):
    ctx.rpc("load", words(ctx, 8).address - 4 * broken, 0)


@case("use-after-free", "element", r"and freed at test_findings.py:\d+")
def freed_buffer(ctx, broken):
    buffer = words(ctx, 8)
    address = buffer.address
    if broken:
        buffer.close()
    ctx.rpc("load", address, 0)


@case("bad-address", "element", "null pointer")
def null_pointer(ctx, broken):
    ctx.rpc("load", 0 if broken else words(ctx, 8), 1)


@case("bad-address", "element", "cut to 32 bits from an address in a 64-byte buffer")
def truncated_pointer(ctx, broken):
    address = words(ctx, 8).address
    ctx.rpc("load", address & 0xFFFF_FFFF if broken else address, 0)


@case("bad-address", "element", "far from every allocation")
def wild_index(ctx, broken):
    ctx.rpc("load", words(ctx, 8), 1 << 24 if broken else 1)


@case("bad-address", "element", "no memory")
def made_up_pointer(ctx, broken):
    ctx.rpc("load", 0x1234_5678_9AB0 if broken else words(ctx, 8), 0)


@case("bad-address", "element", "in the heap of context 2, in a 64-byte buffer allocated at")
def buffer_of_another_context(ctx, broken):
    ctx.rpc("load", words(ctx.device.context(MISTAKES) if broken else ctx, 8).address, 0)


@case("bad-address", "null", "null pointer")
def null_pointer_that_the_compiler_sees(ctx, broken):
    ctx.rpc("store_through_null", broken)


@case("bad-address", "edit", "read-only")
def store_to_a_literal(ctx, broken):
    assert ctx.rpc("edit", broken) == ord("n")


@case("bad-address", "jump", "not code")
def wild_jump(ctx, broken):
    assert ctx.rpc("jump", 0x4000 * broken) == 8


@case("host-pointer", "element", "host memory, registered at test_findings.py")
def registered_host_pointer(ctx, broken):
    array = dp.host_array(16, np.uint32)
    ctx.rpc("load", ctx.mmap(array).address if broken else ctx.to_device(array), 0)


@case("host-pointer", "element", "a host address")
def plain_host_pointer(ctx, broken):
    array = dp.host_array(16, np.uint32)
    ctx.rpc("load", array.ctypes.data if broken else ctx.to_device(array), 0)


@case("misaligned", "element", "not aligned to 4 bytes, in a 64-byte buffer")
def odd_address(ctx, broken):
    ctx.rpc("load", words(ctx, 8).address + (2 if broken else 4), 0)


@case("stack-overflow", "descend", "has 8192")
def deep_recursion(ctx, broken):
    ctx.rpc("recurse", 9 if broken else 6)


@case("unsupported-instruction", "claim", "compare-and-swap")
def load_reserved(ctx, broken):
    ctx.rpc("claim", broken)


@case("trap", "give_up", "reached")
def builtin_trap(ctx, broken):
    ctx.rpc("give_up", broken)


@case("not-modelled", "exotic", "doca_dpa_dev_devemu_pci_msix_raise")
def unmodelled_call(ctx, broken):
    ctx.rpc("exotic", broken)


def wake_with(ctx, spoil):
    rig = job(ctx, "signal_and_end")
    ctx.rpc("wake", 0, spoil(rig, ctx.notification(rig.thread).handle))
    rig.done.wait(1)


@case("bad-handle", "wake", "sync event 1 .* of another kind")
def handle_of_another_kind(ctx, broken):
    wake_with(ctx, lambda rig, handle: rig.done.handle if broken else handle)


@case("bad-handle", "wake", "truncated to 32 bits")
def truncated_handle(ctx, broken):
    wake_with(ctx, lambda rig, handle: handle & 0xFFFF_FFFF if broken else handle)


@case("bad-handle", "wake", "the host's pointer")
def host_pointer_as_handle(ctx, broken):
    wake_with(ctx, lambda rig, handle: id(rig.thread.raw) if broken else handle)


@case("bad-handle", "wake", "never set")
def unset_handle(ctx, broken):
    wake_with(ctx, lambda rig, handle: 0 if broken else handle)


@case("bad-handle", "wake", "has been destroyed")
def destroyed_handle(ctx, broken):
    def spoil(rig, handle):
        if broken:
            rig.thread.close()
        return handle

    wake_with(ctx, spoil)


@case("bad-handle", "wake", "unrelated context")
def handle_of_another_context(ctx, broken):
    other = ctx.device.context(MISTAKES)
    rig = job(other, "signal_and_end")
    (ctx if broken else other).rpc("wake", 0, other.notification(rig.thread).handle)
    rig.done.wait(1)


@case("bad-handle", "inspect", "not an element")
def made_up_element(ctx, broken):
    ctx.rpc("inspect", 5) if broken else chain(ctx)


@case("watchdog", "pause", "2 s of device time", watchdog=2)
def outlasts_the_watchdog(ctx, broken):
    ctx.rpc("pause_us", 2_100_000 if broken else 1_900_000)


@case("long-activation", "pause", "more than 12 s")
def outlasts_the_stated_limit(ctx, broken):
    ctx.rpc("pause_us", 12_100_000 if broken else 11_900_000)


@case("copy-out-of-range", "post", "the destination, 65 bytes .* ends 1 byte past mmap 2")
def copy_too_long(ctx, broken):
    chain(ctx, size=64 + broken)


@case("copy-out-of-range", "post", "the source, .* looks like an offset")
def copy_by_offset(ctx, broken):
    chain(ctx, **({"src": 0} if broken else {}))


@case("copy-out-of-range", "post", "read-only")
def copy_to_a_read_only_mmap(ctx, broken):
    chain(ctx, access=dp.Access(0) if broken else None)


@case("queue-overflow", "post", "async ops 1 has 4 slots")
def too_many_posts(ctx, broken):
    ctx.rpc("post_all", job(ctx, None, ops_size=3, copies=4 + broken).args)
    ctx.rpc("pause_us", 1000)


@case("queue-overflow", "post", "completion 1 has 2 slots")
def too_many_completions(ctx, broken):
    ctx.rpc("post_all", job(ctx, None, completion_size=2, copies=2 + broken).args)
    ctx.rpc("pause_us", 1000)


@case("threshold-out-of-range", "post_wait", "254")
def threshold_too_high(ctx, broken):
    ctx.rpc("post_wait", job(ctx, None, threshold=254 + broken).args)
    ctx.rpc("pause_us", 100)


@case("completion-over-acked", "ack", "2 elements .* and 1 w")
def acknowledged_twice(ctx, broken):
    chain(ctx, extra_acks=int(broken))


@case("completion-not-armed", "chain_end", "1 pending and is not armed")
def never_armed_again(ctx, broken):
    rig = job(ctx, "copy_chain", copies=2, broken=broken)
    rig.thread.notify()
    rig.done.wait(2)


@case("ops-not-flushed", "post", "never flushed")
def never_flushed(ctx, broken):
    chain(ctx, flags=0 if broken else FLUSH)


@case("ops-not-reported", "post", "deferred")
def never_reported(ctx, broken):
    chain(ctx, flags=FLUSH | DEFER * broken)


@case("thread-returned", "signal_and_end", "returned without")
def plain_return(ctx, broken):
    rig = job(ctx, "signal_and_end", broken=broken)
    rig.thread.notify()
    rig.done.wait(1)
    ctx.rpc("pause_us", 100)


@case("notify-disabled", "wake", "Generating_Empty_CQE")
def attribute_missing(ctx, broken):
    wake_with(ctx.device.context(NO_NOTIFY) if broken else ctx, lambda rig, handle: handle)


@case("device-not-set", "wake", "extended context 2, and the kernel has selected no context")
def extended_context_not_selected(ctx, broken):
    extension = ctx.extend("fake_2")
    rig = job(extension, "signal_and_end")
    ctx.rpc("wake", 0 if broken else extension.handle, extension.notification(rig.thread).handle)
    rig.done.wait(1)


@case("thread-not-run", "wake", "notified before it was run")
def notified_too_early(ctx, broken):
    rig = job(ctx, "signal_and_end", run=not broken)
    ctx.rpc("wake", 0, ctx.notification(rig.thread).handle)
    rig.thread.run()
    rig.done.wait(1)


@case("thread-not-run", "signal_and_end", "has a completion pending")
def completed_and_never_run(ctx, broken):
    rig = job(ctx, "signal_and_end", run=False)
    ctx.rpc("post_all", rig.args)
    ctx.rpc("pause_us", 100)
    if not broken:
        rig.thread.run()
    rig.done.wait(1)


@case("thread-run-early", None, "after the thread was run")
def completion_attached_late(ctx, broken):
    ctx.completion(8, thread=job(ctx, "signal_and_end", run=broken).thread)


@case("thread-never-woken", "signal_and_end", "nothing has ever woken it")
def run_and_never_woken(ctx, broken):
    rig = job(ctx, "signal_and_end")
    if not broken:
        rig.thread.notify()
    rig.done.wait(1)


@case("thread-finished", "wake", "after it had finished")
def woken_after_finishing(ctx, broken):
    rig = job(ctx, "signal_once", broken=broken)
    for count in (1, 2):
        ctx.rpc("wake", 0, ctx.notification(rig.thread).handle)
        rig.done.wait(count)
        ctx.rpc("pause_us", 100)


@case("thread-abandoned", "signal_and_end", "closed before it could run")
def closed_without_waiting(ctx, broken):
    rig = job(ctx, "signal_and_end")
    rig.thread.notify()
    if not broken:
        rig.done.wait(1)
    rig.thread.close()


@case("log-suppressed", "whisper", "below the context's level")
def logged_below_the_level(ctx, broken):
    heard = []
    logger = logging.getLogger("doca_py.device")
    level = logger.level
    logger.addFilter(heard.append)
    logger.setLevel(logging.INFO)
    try:
        job(ctx, "whisper", broken=broken).thread.notify()
        ctx.device.wait_until(lambda: heard)
    finally:
        logger.removeFilter(heard.append)
        logger.setLevel(level)


@case("wrong-caller", "leave", "RPC 'leave' is not one")
def reschedule_in_an_rpc(ctx, broken):
    ctx.rpc("leave", broken)


@case("eu-starved", ..., "all 2 EUs", profile=dp.DeviceProfile(eus=2))
def barrier_of_more_threads_than_eus(ctx, broken):
    ctx.launch("meet", words(ctx, 1), broken, threads=3).result()


@case("log-overflow", "chatter", "100 bytes", profile=dp.DeviceProfile(max_log_bytes=100))
def too_much_output(ctx, broken):
    ctx.rpc("chatter", 10 + broken)


@case("device-killed", ..., "kill")
def killed_on_demand(ctx, broken):
    if broken:
        ctx.device.faults.kill()
    ctx.rpc("leave", 0)


@pytest.mark.parametrize(("scenario", "code", "marker", "says", "options"), CASES)
def test_the_broken_program_is_explained(scenario, code, marker, says, options):
    error = None
    with context(MISTAKES, seed=3, checks="all", **options) as ctx:
        try:
            scenario(ctx, True)
        except (dp.KernelFault, dp.WaitTimeout) as raised:
            error = raised
    (finding,) = ctx.device.findings
    assert finding.code == code
    assert re.search(says, finding.message)
    assert isinstance(error, dp.KernelFault) == (finding.severity == "error")
    if error:
        assert error.findings == (finding,)
        assert finding.hint in str(error)
    if marker is None:
        assert finding.file == __file__
    elif marker is not ...:
        assert (finding.file, finding.line) == (str(HERE / "mistakes.c"), line_of(marker))


@pytest.mark.parametrize(("scenario", "code", "marker", "says", "options"), CASES)
def test_the_mended_twin_is_clean(scenario, code, marker, says, options):
    for seed in range(3):
        with context(MISTAKES, seed=seed, checks="all", **options) as ctx:
            scenario(ctx, False)
        assert ctx.device.findings == []


def test_a_fault_names_the_callers_the_kernel_and_the_allocating_line():
    with context(MISTAKES) as ctx:
        buffer, line = ctx.alloc(64), inspect.currentframe().f_lineno
        with pytest.raises(dp.KernelFault) as raised:
            ctx.rpc("load", buffer, 16)
    text = str(raised.value)
    assert f"4 bytes past a 64-byte buffer allocated at test_findings.py:{line}" in text
    assert "in RPC 'load'" in text
    frames = re.findall(r"from (\w+) at .*mistakes.c:(\d+)", text)
    assert frames == [("element", str(line_of("element"))), ("load", str(line_of("load")))]


def test_a_fault_kills_only_its_own_context():
    with context(MISTAKES) as ctx, ctx.device.context(MISTAKES) as other:
        for _ in range(2):
            with pytest.raises(dp.KernelFault, match="null pointer"):
                ctx.rpc("load", 0, 0)
        assert other.rpc("jump", 0) == 8
    assert codes(ctx.device) == ["bad-address"]


@pytest.mark.parametrize(
    ("scenario", "code"),
    [(never_flushed, "ops-not-flushed"), (run_and_never_woken, "thread-never-woken")],
)
def test_a_live_wait_that_runs_out_is_explained_too(scenario, code):
    with context(MISTAKES, timeout=0.5) as ctx, pytest.raises(dp.WaitTimeout) as raised:
        scenario(ctx, True)
    assert [finding.code for finding in raised.value.findings] == [code]


def test_the_log_level_is_not_blamed_for_a_thread_that_is_still_in_its_kernel():
    with context(MISTAKES, seed=0, timeout=0.5) as ctx:
        rig = job(ctx, "whisper_and_wait")
        rig.thread.notify()
        with pytest.raises(dp.WaitTimeout) as raised:
            rig.done.wait(1)
        rig.gate.set(1)
    assert "log-suppressed" not in str(raised.value)
    assert "whisper_and_wait" in str(raised.value)


def test_a_warning_is_issued_once_from_the_users_line_and_counted():
    with context(MISTAKES) as ctx, pytest.warns(dp.DpaWarning) as caught:
        assert [ctx.rpc("leave", 1) is not None for _ in range(3)] == [True] * 3
    (warning,) = caught
    assert warning.filename == __file__
    assert warning.message.finding.count == 3
    assert ctx.device.findings == [warning.message.finding]


def test_a_timeout_outranks_warnings_that_are_errors():
    with context(MISTAKES, seed=0) as ctx, warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(dp.WaitTimeout, match="ops-not-flushed"):
            never_flushed(ctx, True)


@pytest.mark.parametrize(
    ("place", "silent"),
    [
        ({}, True),
        ({"file": "mistakes.c"}, True),
        ({"file": HERE / "mistakes.c", "line": line_of("leave")}, True),
        ({"file": "takes.c"}, False),
        ({"file": "mistakes.c", "line": 1}, False),
    ],
)
def test_silence_by_code_and_place(place, silent):
    with context(MISTAKES) as ctx:
        ctx.device.silence("wrong-caller", **place)
        ctx.rpc("leave", 1)
    assert codes(ctx.device) == ([] if silent else ["wrong-caller"])


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ({"checks": "none"}, []),
        ({"checks": ["data-race"]}, []),
        ({"checks": "none,wrong-caller"}, ["wrong-caller"]),
        ({"silence": [f"wrong-caller:mistakes.c:{line_of('leave')}"]}, []),
    ],
)
def test_options_choose_the_warnings_and_errors_stay(options, found):
    with context(MISTAKES, **options) as ctx, suppress(dp.KernelFault):
        ctx.rpc("leave", 1)
        ctx.rpc("load", 0, 0)
    assert codes(ctx.device) == [*found, "bad-address"]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"checks": "race"}, "data-race"),
        ({"checks": 3}, "list of strings"),
        ({"silence": "out-of-bounds"}, "cannot be silenced"),
        ({"silence": "data-race:k.c:x"}, "CODE"),
        ({"seed": "one"}, "integer"),
        ({"watchdog": 0}, "more than 0"),
        ({"watchdog": float("nan")}, "more than 0"),
        ({"profile": {}}, "DeviceProfile"),
        ({"sead": 1}, "no option 'sead'"),
    ],
)
def test_bad_options_are_refused(options, says):
    with pytest.raises(dp.Error, match=says):
        dp.open("fake", **options)


def test_a_failed_wait_leaves_out_what_only_an_earlier_one_found():
    def failure(count):
        with pytest.raises(dp.WaitTimeout) as raised:
            rig.done.wait(count, timeout=0.01)
        return [finding.code for finding in raised.value.findings]

    with context(MISTAKES, seed=0) as ctx:
        rig = job(ctx, "signal_once")
        assert failure(1) == failure(1) == ["thread-never-woken"]
        rig.thread.notify()
        assert failure(2) == []
    assert codes(ctx.device) == ["thread-never-woken"]


@pytest.mark.parametrize("seed", range(8))
def test_no_seed_hides_a_burst_of_posts_past_the_size_of_a_queue(seed):
    with context(MISTAKES, seed=seed) as ctx, pytest.raises(dp.KernelFault, match="queue-overflow"):
        ctx.rpc("post_and_count", job(ctx, None, ops_size=4, copies=5).args)


def test_a_thread_that_has_just_signalled_ends_before_the_driver_stops_it():
    for seed in range(10):
        with context(MISTAKES, seed=seed, checks="all") as ctx:
            rig = job(ctx, None)
            thread = ctx.thread("signal_and_end", rig.args)
            notification = ctx.notification(thread)
            thread.run()
            thread.notify()
            rig.done.wait(1)
            ctx.device.driver.doca_dpa_notification_completion_stop(notification.raw)
            ctx.device.driver.doca_dpa_thread_stop(thread.raw)
        assert ctx.device.findings == []
