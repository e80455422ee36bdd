"""Mistakes with message queues and imported memory, each beside its mended twin."""

import contextlib
import gc
import weakref

import numpy as np
import pytest

import doca_py as dp
from tests.fake.cpu.lines import line_of
from tests.fake.support import codes
from tests.neutral.message_ends import (
    FLUSH,
    PROGRAM,
    QUIET,
    SOURCE,
    Echo,
    dma_copy,
    outlet,
    post,
)

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")

CASES = []


def case(code, marker, words):
    def register(run):
        CASES.append(pytest.param(run, code, marker, words, id=run.__name__))
        return run

    return register


@pytest.fixture
def open_fake():
    with contextlib.ExitStack() as stack:
        yield lambda seed=0, **more: stack.enter_context(
            dp.open("fake", seed=seed, checks="all", **more)
        )


@pytest.fixture
def ctx(open_fake):
    return open_fake().context(PROGRAM)


def talk(echo, count=10):
    for n in range(count):
        assert echo.round_trip(bytes([n])) == bytes([n])


@case("comch-no-credit", None, "no kernel has granted it one")
def no_first_credit(ctx, broken):
    talk(Echo(ctx, credits=0 if broken else 1))


@case("comch-no-credit", "grant", "all 4 that it was granted are used")
def elements_acknowledged_and_no_credit_given(ctx, broken):
    talk(Echo(ctx, mistake="NO_CREDIT_BACK" if broken else "NONE"))


@case("queue-overflow", "credit", "read and not acknowledged")
def credit_given_and_no_element_acknowledged(ctx, broken):
    talk(Echo(ctx, slots=8, mistake="NO_ACK" if broken else "NONE"))


@case("comch-no-credit", "early", "found no free slot")
def credit_before_the_acknowledgement(ctx, broken):
    talk(Echo(ctx, 1, slots=1 if broken else 2, mistake="CREDIT_FIRST"))


@case("queue-overflow", "grant", "4 slots, and is granted 5 credits")
def too_many_credits(ctx, broken):
    talk(Echo(ctx, credits=4 + broken))


@case("use-after-free", "late", "a message of consumer completion 1, which was acknowledged at")
def message_read_after_its_acknowledgement(ctx, broken):
    talk(Echo(ctx, mistake="READ_LATE" if broken else "NONE"))


@case("use-after-free", "element", "which was acknowledged at")
def element_used_after_its_acknowledgement(ctx, broken):
    talk(Echo(ctx, mistake="ELEMENT_LATE" if broken else "NONE"))


@case("completion-not-armed", "asleep", "consumer completion 1 has 1 pending")
def not_armed_again(ctx, broken):
    echo = Echo(ctx, mistake="NO_ARM" if broken else "NONE")
    echo.round_trip(b"1")
    with contextlib.suppress(dp.WaitTimeout):
        echo.from_dpa.receive(timeout=1)
    echo.round_trip(b"2")


@case("thread-finished", "finish", "consumer completion 1 has 1 pending")
def finished_with_messages_to_come(ctx, broken):
    echo = Echo(ctx, mistake="FINISH" if broken else "NONE")
    echo.round_trip(b"1")
    with contextlib.suppress(dp.WaitTimeout):
        echo.from_dpa.receive(timeout=1)
    echo.round_trip(b"2")


def test_the_cure_for_a_sleeping_consumer_is_the_call_of_comch(ctx):
    with pytest.raises(dp.WaitTimeout, match="cure: call `doca_dpa_dev_comch_consumer_completion_"):
        not_armed_again(ctx, broken=True)


@case("comch-no-receive", "post", "has no receive posted")
def no_receive(ctx, broken):
    queue, _ = outlet(ctx, 4)
    post(ctx, queue, 4 + 2 * broken)
    assert [queue.receive()[0] for _ in range(4)] == [0, 1, 2, 3]
    post(ctx, queue, length=1)
    assert queue.receive() == b"\0"


@case("comch-message-too-long", "post", "33 bytes is lost")
def message_too_long(ctx, broken):
    queue, _ = outlet(ctx)
    post(ctx, queue, length=32 + broken)
    post(ctx, queue, length=1)
    assert len(queue.receive()) == (1 if broken else 32)


@case("bad-handle", "post", "no consumer with the id 0; it has 1")
def unknown_consumer(ctx, broken):
    queue, _ = outlet(ctx)
    ctx.rpc("post", queue, 0 if broken else queue.consumer_id, 1, 4, FLUSH)


@case("ops-not-flushed", "post", "a message was posted to producer 1 of message queue 1")
def not_flushed(ctx, broken):
    queue, _ = outlet(ctx)
    post(ctx, queue, flags=0 if broken else FLUSH)
    queue.receive()


@case("ops-not-reported", "post", "its completion is deferred")
def not_reported(ctx, broken):
    queue, sent = outlet(ctx)
    post(ctx, queue, flags=FLUSH | QUIET * broken)
    ctx.device.wait_until(lambda: ctx.rpc("reports", sent), timeout=0.1)


@case("queue-overflow", "post", "completion 1 has 2 slots")
def reports_never_acknowledged(ctx, broken):
    queue = ctx.queue_from_dpa(4, completion=ctx.completion(2))
    for _ in range(4):
        post(ctx, queue, flags=FLUSH if broken else FLUSH | QUIET)
        queue.receive()


def copy(ctx, size):
    (queue, _), source, target = outlet(ctx), dp.host_array(16384), dp.host_array(16384)
    source[:] = 7
    dma_copy(ctx, queue, ctx.mmap(target), ctx.mmap(source), size)
    queue.receive()
    assert target.sum() == 7 * size


@case("comch-copy-limit", "dma", "8320 bytes, and 8192 is the limit")
def copy_too_long(ctx, broken):
    copy(ctx, 8192 + 128 * broken)


@case("comch-copy-limit", "dma", "above 128 and no multiple of it")
def copy_of_an_odd_length(ctx, broken):
    copy(ctx, 129 if broken else 127)


@case("copy-out-of-range", "dma", "read-only")
def copy_to_a_read_only_export(ctx, broken):
    access = dp.Access.PCI_READ_ONLY if broken else None
    imported = ctx.import_mmap(ctx.device.export_pci(dp.host_array(64), access=access).export())
    dma_copy(ctx, outlet(ctx)[0], imported, ctx.mmap(dp.host_array(64)), 64)


@case("bad-handle", "dma", "is a peer's")
def copy_from_an_rdma_export(ctx, broken):
    export = (ctx.mmap if broken else ctx.device.export_pci)(dp.host_array(64))
    imported = ctx.import_mmap(export.export())
    dma_copy(ctx, outlet(ctx)[0], ctx.mmap(dp.host_array(64)), imported, 64)


def import_then_close(ctx, broken):
    export = ctx.device.export_pci(dp.host_array(64))
    imported = ctx.import_mmap(export.export())
    if broken:
        export.close()
    return imported


@case("pci-export-closed", "dma", "has closed it")
def copy_from_a_closed_export(ctx, broken):
    queue, _ = outlet(ctx)
    dma_copy(ctx, queue, ctx.mmap(dp.host_array(64)), import_then_close(ctx, broken), 64)
    with pytest.raises(dp.WaitTimeout) if broken else contextlib.nullcontext():
        queue.receive()
    talk(Echo(ctx), 1)


@case("pci-export-closed", "async", "has closed it")
def async_copy_from_a_closed_export(ctx, broken):
    local, done = ctx.mmap(dp.host_array(64)), ctx.completion(4)
    imported = import_then_close(ctx, broken)
    ends = local, local.address, imported, imported.address
    ctx.rpc("async_copy", ctx.async_ops(4, completion=done), *ends, 64)
    ctx.device.wait_until(lambda: ctx.rpc("reports", done), timeout=0.1)


@case("window-bad-key", "double", "which has been closed")
def pointer_into_a_closed_export(ctx, broken):
    imported = import_then_close(ctx, broken)
    ctx.rpc("double_word", imported, imported.address)


@case("data-race", None, "with nothing to order the two")
def state_shared_with_no_message_between(ctx, broken):
    echo = Echo(ctx)
    for _ in range(20):
        echo.to_dpa.send(b"x")
        if not broken:
            echo.from_dpa.receive()
        ctx.rpc("touch", echo.args)
        if broken:
            echo.from_dpa.receive()


@pytest.mark.parametrize(("run", "code", "marker", "words"), CASES)
def test_a_mistake_is_found_and_its_twin_is_clean(open_fake, run, code, marker, words):
    mended = open_fake()
    run(mended.context(PROGRAM), False)
    assert mended.findings == []

    broken = open_fake()
    with contextlib.suppress(dp.KernelFault, dp.WaitTimeout):
        run(broken.context(PROGRAM), True)
    assert set(codes(broken)) == {code}
    assert words in str(broken.findings[0])
    if marker:
        assert broken.findings[0].line == line_of(SOURCE, marker)


def test_a_kernel_that_never_looks_at_its_completion_may_defer_every_report(ctx):
    echo = Echo(ctx)
    talk(echo, 1)
    with pytest.raises(dp.WaitTimeout) as failure:
        echo.from_dpa.receive()
    assert ctx.device.findings == []
    assert "4 receives posted" in str(failure.value)


@pytest.mark.parametrize("seed", range(3))
def test_a_completion_that_is_smaller_than_its_queue_only_holds_the_sender_back(open_fake, seed):
    ctx = open_fake(seed).context(PROGRAM)
    echo = Echo(ctx, 4, slots=1)
    for n in range(5):
        echo.to_dpa.send(bytes([n]))
    assert [echo.from_dpa.receive()[0] for _ in range(5)] == [0, 1, 2, 3, 4]
    assert ctx.device.findings == []


def test_the_limits_of_a_copy_are_the_profiles(open_fake):
    device = open_fake(profile=dp.DeviceProfile(comch_max_copy=16384, comch_copy_block=1))
    copy(device.context(PROGRAM), 16383)
    assert device.findings == []


def test_doca_2_10_has_completions_of_1024_messages_at_most(open_fake):
    ctx = open_fake(release="2.10").context(PROGRAM)
    with pytest.raises(dp.DocaError, match="from 1 to 1024"):
        Echo(ctx, slots=1025)
    talk(Echo(ctx, slots=1024), 1)


def test_a_seeded_receive_keeps_to_its_timeout(ctx):
    queue, _ = outlet(ctx)
    ctx.device.faults.delay_copy(10)
    dma_copy(ctx, queue, ctx.mmap(dp.host_array(64)), ctx.mmap(dp.host_array(64)), 64)
    with pytest.raises(dp.WaitTimeout):
        queue.receive(timeout=5)
    assert queue.receive(timeout=20) == (64).to_bytes(4, "little")


def test_messages_from_before_a_fault_are_still_received(ctx):
    echo = Echo(ctx)
    echo.to_dpa.send(b"last")
    ctx.device.wait_until(lambda: "3 receives posted" in ctx.device.describe())
    ctx.device.wait_until(lambda: "1 in flight" not in ctx.device.describe())
    ctx.device.faults.kill()
    assert echo.from_dpa.receive() == b"last"
    for call in echo.from_dpa.receive, lambda: echo.to_dpa.send(b"x"):
        with pytest.raises(dp.KernelFault):
            call()


@pytest.mark.parametrize("seeds", [(0, 1), (None, 2), (3, None)])
def test_an_export_ends_with_its_device_and_lets_go_of_the_memory(open_fake, seeds):
    x86, arm = map(open_fake, seeds)
    ctx, words = arm.context(PROGRAM), np.full(8, 21, np.uint64)
    exported, held = x86.export_pci(words).export(), weakref.ref(words)
    imported = ctx.import_mmap(exported)
    (queue, _), local = outlet(ctx), dp.host_array(8, np.uint64)
    dma_copy(ctx, queue, ctx.mmap(local), imported, 64)
    x86.wait_until(lambda: local[7] == 21)
    del words
    x86.close()
    gc.collect()
    assert held() is None
    with pytest.raises(dp.DocaError, match="something that is closed"):
        ctx.import_mmap(exported)
    with pytest.raises(dp.DocaError, match="not what a fake device exported"):
        ctx.import_mmap(bytes(len(exported)))
    assert (queue.receive(), arm.findings) == ((64).to_bytes(4, "little"), [])
