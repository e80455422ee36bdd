"""RDMA mistakes, each beside its mended twin, and RDMA between fake devices."""

import contextlib
from pathlib import Path

import pytest

import doca_py as dp
from tests.neutral.rdma_ends import (
    FLUSH,
    PROGRAM,
    QUIET,
    RECV_ERR,
    RECV_SEND,
    SEND,
    SEND_ERR,
    End,
    at,
    connect,
)

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
Access = dp.Access
EVERYTHING = Access.LOCAL_READ_WRITE | Access.RDMA_READ | Access.RDMA_WRITE | Access.RDMA_ATOMIC


@pytest.fixture
def open_fake():
    with contextlib.ExitStack() as stack:
        yield lambda seed=0, checks="all": stack.enter_context(
            dp.open("fake", seed=seed, checks=checks)
        )


@pytest.fixture
def device(open_fake):
    return open_fake()


@pytest.fixture
def ctx(device):
    return device.context(PROGRAM)


def pair(near, far=None, **far_settings):
    a, b = End(near, 100), End(far or near, 200, **far_settings)
    connect(a.connection, b.connection)
    return a, b


def only_finding(device, code, words):
    [finding] = device.findings
    assert (finding.code, Path(finding.file).name) == (code, "rdma.c")
    assert words in finding.message


def wait_in_vain(device):
    with pytest.raises(dp.WaitTimeout):
        device.wait_until(lambda: False, timeout=5)


def test_send_waits_for_a_receive(device, ctx):
    a, b = pair(ctx)
    a.call("post_send", at(a.mmap), 8, FLUSH)
    wait_in_vain(device)
    only_finding(device, "rdma-no-receive", "has posted no receive")
    assert "held up by the send posted at rdma.c" in device.describe()

    device.findings[0].count = 0
    b.call("post_receive", at(b.mmap), 8)
    assert (b.report().type, a.report().type, b.words()[0]) == (RECV_SEND, SEND, 100)
    wait_in_vain(device)
    assert [finding.count for finding in device.findings] == [0]


def test_no_receive_is_explained_on_the_device_that_waits(open_fake):
    near, far = open_fake(), open_fake()
    a, b = pair(near.context(PROGRAM), far.context(PROGRAM))
    b.call("post_receive", at(b.mmap), 8)
    for _ in range(2):
        a.call("post_send", at(a.mmap), 8, FLUSH)
    wait_in_vain(far)
    only_finding(far, "rdma-no-receive", "has used all 1 of its receives")


def test_unflushed_work_waits(device, ctx):
    a, b = pair(ctx)
    remote = a.reach(b)
    a.call("post_write", at(remote), at(a.mmap), 8, 0)
    wait_in_vain(device)
    only_finding(device, "ops-not-flushed", "never flushed")
    assert b.words()[0] == 200
    a.call("post_write", at(remote, 1), at(a.mmap, 1), 8, FLUSH)
    a.report(), a.report()
    assert b.words()[:2] == [100, 101]


def test_a_flushed_send_has_read_its_source(device, ctx):
    a, b = pair(ctx)
    a.call("post_send", at(a.mmap), 8, FLUSH)
    a.memory[0] = 0
    b.call("post_receive", at(b.mmap), 8)
    b.report()
    assert b.words()[0] == 100
    assert not device.findings


def test_never_connected(device, ctx):
    a = End(ctx, 0)
    a.call("post_send", at(a.mmap), 8, FLUSH | QUIET)
    assert a.report().type == SEND_ERR
    only_finding(device, "rdma-not-connected", "was never connected")


@pytest.mark.parametrize("mended", [False, True])
def test_connected_at_one_end_only(device, ctx, mended):
    a, b = End(ctx, 100), End(ctx, 200)
    a.connection.connect(b.connection.details)
    a.call("post_write", at(a.reach(b)), at(a.mmap), 8, FLUSH)
    if mended:
        b.connection.connect(a.connection.details)
    wait_in_vain(device)
    assert b.words()[0] == (100 if mended else 200)
    if mended:
        assert not device.findings
    else:
        only_finding(device, "rdma-not-connected", "has not connected")


def test_peer_closed(open_fake):
    near, far = open_fake(), open_fake()
    a, _ = pair(near.context(PROGRAM), far.context(PROGRAM))
    far.close()
    a.call("post_send", at(a.mmap), 8, FLUSH)
    assert a.report().type == SEND_ERR
    only_finding(near, "rdma-not-connected", "lost its peer")


def test_peer_closes_under_a_waiting_send(device, ctx):
    a, b = pair(ctx)
    a.call("post_send", at(a.mmap), 8, FLUSH)
    b.rdma.close()
    assert a.report().type == SEND_ERR
    assert not device.findings


OPERATIONS = {
    Access.RDMA_READ: lambda a, place: a.call("post_read", at(a.mmap), place, 8, FLUSH),
    Access.RDMA_WRITE: lambda a, place: a.call("post_write", place, at(a.mmap), 8, FLUSH),
    Access.RDMA_ATOMIC: lambda a, place: a.call("post_add", place, 1, FLUSH),
}


@pytest.mark.parametrize("right", OPERATIONS)
@pytest.mark.parametrize("setting", ["access", "memory_access"])
def test_permissions(device, ctx, right, setting):
    a, b = pair(ctx, **{setting: Access.LOCAL_READ_WRITE | right})
    OPERATIONS[right](a, at(a.reach(b)))
    assert a.report().type == SEND
    assert not device.findings

    a, b = pair(ctx, **{setting: EVERYTHING ^ right})
    OPERATIONS[right](a, at(a.reach(b)))
    assert a.report().type == SEND_ERR
    assert (a.words()[0], b.words()[0]) == (100, 200)
    only_finding(device, "rdma-refused", f"lacks {right.name}")


@pytest.mark.parametrize("right", OPERATIONS)
def test_remote_range_and_the_broken_connection_after_it(device, ctx, right):
    a, b = pair(ctx)
    remote = a.reach(b)
    OPERATIONS[right](a, at(remote, 7))
    OPERATIONS[right](a, at(remote, 8))
    a.call("post_write", at(remote), at(a.mmap), 8, FLUSH | QUIET)
    assert [a.report().type for _ in range(3)] == [SEND, SEND_ERR, SEND_ERR]
    assert b.words()[0] == 200
    only_finding(device, "rdma-refused", "ends 8 bytes past")


def test_misaligned_atomic(device, ctx):
    a, b = pair(ctx)
    a.call("post_add", {"mmap": a.reach(b), "address": b.mmap.address + 4}, 1, FLUSH)
    assert a.report().type == SEND_ERR
    only_finding(device, "rdma-refused", "not a multiple of 8")


def test_message_longer_than_the_receive(device, ctx):
    a, b = pair(ctx)
    b.call("post_receive", at(b.mmap), 8)
    a.call("post_send", at(a.mmap), 9, FLUSH)
    assert (a.report().type, b.report().type, b.words()[0]) == (SEND_ERR, RECV_ERR, 200)
    only_finding(device, "rdma-refused", "it has 9 bytes")


def test_peer_closed_its_mmap(device, ctx):
    a, b = pair(ctx)
    remote = a.reach(b)
    b.mmap.close()
    a.call("post_write", at(remote), at(a.mmap), 8, FLUSH)
    assert (a.report().type, b.words()[0]) == (SEND_ERR, 200)
    only_finding(device, "rdma-refused", "has been destroyed")
    assert "keep it for as long" in device.findings[0].hint


@pytest.mark.parametrize("what", ["mmap", "event"])
def test_export_of_a_third_device(open_fake, what):
    near, far, third = (open_fake() for _ in range(3))
    a, _ = pair(near.context(PROGRAM), far.context(PROGRAM))
    c = End(third.context(PROGRAM), 300)
    event = c.ctx.sync_event(publisher="remote")
    if what == "mmap":
        a.call("post_write", at(a.reach(c)), at(a.mmap), 8, FLUSH)
    else:
        a.call("signal_set", a.ctx.import_sync_event(event.export()), 1)
    assert (a.report().type, c.words()[0], event.value) == (SEND_ERR, 300, 0)
    only_finding(near, "rdma-refused", "device")


@pytest.mark.parametrize(
    ("code", "words", "mistake"),
    [
        ("copy-out-of-range", "source", lambda a, b: a.call("post_send", at(a.mmap, 7), 9, FLUSH)),
        ("copy-out-of-range", "receive", lambda a, b: a.call("post_receive", at(a.mmap), 65)),
        (
            "bad-handle",
            "no connection 1",
            lambda a, b: a.call("post_send", at(a.mmap), 8, FLUSH, connection=1),
        ),
        (
            "bad-handle",
            "must be local",
            lambda a, b: a.call("post_write", at(a.mmap), at(a.reach(b)), 8, FLUSH),
        ),
        (
            "queue-overflow",
            "holds 2 receives",
            lambda a, b: [b.call("post_receive", at(b.mmap), 8) for _ in range(3)],
        ),
    ],
)
def test_local_mistakes_are_fatal(device, ctx, code, words, mistake):
    with pytest.raises(dp.KernelFault):
        mistake(*pair(ctx, receive_queue_size=2))
    only_finding(device, code, words)


def test_a_full_completion_queue_kills_only_its_owner(open_fake):
    near, far = open_fake(), open_fake()
    a, b = pair(near.context(PROGRAM), far.context(PROGRAM))
    for _ in range(17):
        b.call("post_receive", at(b.mmap), 8)
        a.call("post_send", at(a.mmap), 8, FLUSH)
        assert a.report().type == SEND
    only_finding(far, "queue-overflow", "16 not read")
    assert not near.findings


@pytest.mark.parametrize("seed", [None, 0, 1])
@pytest.mark.parametrize("devices", [1, 2])
@pytest.mark.parametrize("signal_first", [False, True])
def test_a_signal_orders_only_the_writes_before_it(open_fake, seed, devices, signal_first):
    near = open_fake(seed)
    far = near if devices == 1 else open_fake(seed)
    a, b = pair(near.context(PROGRAM), far.context(PROGRAM), heap=True)
    event, out = b.ctx.sync_event(publisher="remote", subscriber="dpa"), b.ctx.alloc(8)
    steps = [
        ("post_write", at(a.reach(b)), at(a.mmap), 8, FLUSH),
        ("signal_set", a.ctx.import_sync_event(event.export()), 1),
    ]
    leave = b.ctx.sync_event(publisher="cpu", subscriber="dpa")
    reader = b.ctx.launch("read_word", event, b.memory, out, leave)
    for step in steps[::-1] if signal_first else steps:
        a.call(*step)
    a.report(), a.report()
    leave.set(1)
    reader.result()
    assert [finding.code for finding in far.findings] == ["data-race"] * signal_first


def overwrite_after_a_signal(near, far, which):
    """`far` reads a word between two signals, and `near` replaces it after one of them."""
    a, b = pair(near.context(PROGRAM), far.context(PROGRAM), heap=True)
    events = [a.ctx.sync_event(publisher="remote", subscriber="dpa") for _ in range(2)]
    signals = [b.ctx.import_sync_event(event.export()) for event in events]
    leave = b.ctx.sync_event(publisher="cpu", subscriber="dpa")
    a.ctx.launch("write_after", events[which], a.end, at(a.reach(b)), at(a.mmap))
    reader = b.ctx.launch("read_between_signals", b.end, *signals, b.memory, b.ctx.alloc(8), leave)
    a.report()
    leave.set(1)
    reader.result()
    assert b.words()[0] == 100
    return [finding.code for finding in far.findings]


@pytest.mark.parametrize("seed", [None, 0, 1, 2])
@pytest.mark.parametrize("devices", [1, 2])
@pytest.mark.parametrize(("which", "codes"), [(0, ["data-race"]), (1, [])])
def test_a_peer_knows_only_what_it_has_waited_for(open_fake, seed, devices, which, codes):
    near = open_fake(seed)
    far = near if devices == 1 else open_fake(seed)
    assert overwrite_after_a_signal(near, far, which) == codes


@pytest.mark.parametrize("seed", [None, 0, 1])
def test_a_peer_without_the_race_check_gives_no_false_race(open_fake, seed):
    assert overwrite_after_a_signal(open_fake(seed, "default"), open_fake(seed), 1) == []


@pytest.mark.parametrize("checks", ["all", "default"])
def test_the_host_carries_order_between_devices(open_fake, checks):
    near, far = open_fake(0, checks), open_fake()
    a, b = End(near.context(PROGRAM), 100), End(far.context(PROGRAM), 200, heap=True)

    def read():
        ready = b.ctx.sync_event(publisher="cpu", subscriber="dpa")
        ready.set(1)
        b.ctx.launch("read_word", ready, b.memory, b.ctx.alloc(8), ready).result()

    read()
    connect(a.connection, b.connection)
    for _ in range(2):
        a.call("post_write", at(a.reach(b)), at(a.mmap), 8, FLUSH)
        a.report()
        read()
    assert not far.findings


@pytest.mark.parametrize("seed", [None, 0, 1])
@pytest.mark.parametrize("devices", [1, 2])
def test_a_kernel_can_poll_a_counter_that_two_peers_add_to(open_fake, seed, devices):
    near = open_fake(seed)
    far = near if devices == 1 else open_fake(seed)
    hub, ctx = End(far.context(PROGRAM), 0, heap=True, max_connections=2), near.context(PROGRAM)
    waiting = hub.ctx.launch("await_count", hub.memory, 2)
    for word, connection in [(1, hub.connection), (2, hub.rdma.export())]:
        sender = End(ctx, 100 * word)
        connect(sender.connection, connection)
        remote = sender.reach(hub)
        sender.call("post_write", at(remote, word), at(sender.mmap), 8, QUIET)
        sender.call("post_add", at(remote), 1, FLUSH | QUIET)
    waiting.result()
    assert hub.words()[:4] == [2, 100, 200, 300]
    assert not near.findings
    assert not far.findings


@pytest.mark.parametrize("kind", ["mmap", "event", "connection"])
def test_bad_exports_are_refused(ctx, kind):
    a, b = End(ctx, 0), End(ctx, 0)
    event = ctx.sync_event(publisher="remote")
    kinds = {
        "mmap": (ctx.import_mmap, b.mmap.export(), b.mmap),
        "event": (ctx.import_sync_event, event.export(), event),
        "connection": (a.connection.connect, b.connection.details, b.rdma),
    }
    take, blob, original = kinds.pop(kind)
    bad = {blob[:-1]: "cut short", blob[:-4] + bytes(b ^ 1 for b in blob[-4:]): "another process"}
    bad |= {other: "takes the export of" for _, other, _ in kinds.values()}
    for data, why in bad.items():
        with pytest.raises(dp.DocaError, match=why):
            take(data)
    original.close()
    with pytest.raises(dp.DocaError, match="closed"):
        take(blob)


def test_only_an_event_with_a_remote_publisher_is_exported(ctx):
    with pytest.raises(dp.DocaError, match='publisher="remote"'):
        ctx.sync_event().export()


REUSE = """
#include <doca_dpa_dev_rdma.h>
#include <dpaintrin.h>

__dpa_rpc__ uint64_t say(doca_dpa_dev_rdma_t rdma, doca_dpa_dev_mmap_t mmap, uint64_t at,
                         uint32_t flags)
{
    for (uint64_t word = 1; word <= 2; word++) {
        *(volatile uint64_t *)at = word;
        __dpa_thread_memory_writeback();
        doca_dpa_dev_rdma_post_send(rdma, 0, mmap, at, 8,
                                    word == 2 ? DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH : flags);
    }
    return 0;
}
"""


@pytest.mark.parametrize(("flags", "words"), [(0, [2, 2]), (FLUSH, [1, 2])])
def test_a_source_that_is_rewritten_before_its_flush(device, ctx, flags, words):
    a, b = End(device.context(dp.Program.from_source(REUSE)), 100, heap=True), End(ctx, 200)
    connect(a.connection, b.connection)
    for word in range(2):
        b.call("post_receive", at(b.mmap, word), 8)
    a.ctx.rpc("say", a.rdma, a.mmap, a.mmap.address, flags)
    b.report(), b.report()
    assert b.words()[:2] == words
    assert [finding.code for finding in device.findings] == ["data-race"] * (not flags)
