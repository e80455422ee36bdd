import numpy as np
import pytest

import doca_py as dp
from tests.neutral.rdma_ends import (
    FLUSH,
    PROGRAM,
    QUIET,
    RECV_SEND,
    RECV_SEND_IMM,
    RECV_WRITE_IMM,
    SEND,
    End,
    at,
    connect,
)


@pytest.fixture
def new_context(dpa_device, dpa_rdma_device):
    def make():
        base = dpa_device.context(PROGRAM)
        return base.extend(dpa_rdma_device) if dpa_rdma_device else base

    return make


@pytest.fixture
def ctx(new_context):
    return new_context()


@pytest.fixture(params=["host memory, one context", "heap, two contexts"])
def ends(request, new_context, ctx):
    heap = request.param.startswith("heap")
    a = End(ctx, 100, heap=heap)
    b = End(new_context() if heap else ctx, 200, heap=heap)
    connect(a.connection, b.connection)
    return a, b


def test_sends_fill_receives_in_order(ends):
    a, b = ends
    b.call("post_receive", at(b.mmap, 4), 24)
    b.call("post_receive", at(b.mmap, 0), 8)
    a.call("post_send", at(a.mmap, 1), 16, FLUSH)
    a.call("post_send_imm", at(a.mmap, 7), 8, 0xFEDC_BA98, FLUSH)
    first, second = b.report(), b.report()
    assert (first.type, second.type) == (RECV_SEND, RECV_SEND_IMM)
    assert second.immediate == 0xFEDC_BA98
    assert second.index == first.index + 1
    assert b.words() == [107, 201, 202, 203, 101, 102, 206, 207]
    assert [a.report().type, a.report().type] == [SEND, SEND]


def test_write_then_read(ends):
    a, b = ends
    remote = a.reach(b)
    assert (remote.address, remote.nbytes) == (b.mmap.address, 64)
    a.call("post_write", at(remote, 6), at(a.mmap, 0), 16, FLUSH)
    a.call("post_read", at(a.mmap, 2), at(remote, 5), 24, FLUSH)
    assert [a.report().type, a.report().type] == [SEND, SEND]
    assert b.words()[5:] == [205, 100, 101]
    assert a.words() == [100, 101, 205, 100, 101, 105, 106, 107]


@pytest.mark.parametrize(("size", "landed"), [(8, 103), (0, 202)])
def test_write_with_immediate_takes_a_receive_and_leaves_its_buffer(ends, size, landed):
    a, b = ends
    b.call("post_receive", at(b.mmap), size)
    a.call("post_write_imm", at(a.reach(b), 2), at(a.mmap, 3), size, 77, FLUSH)
    report = b.report()
    assert (report.type, report.immediate) == (RECV_WRITE_IMM, 77)
    assert b.words()[:3] == [200, 201, landed]


def test_atomic_add_wraps(ends):
    a, b = ends
    remote = a.reach(b)
    a.call("post_add", at(remote, 1), 5, FLUSH | QUIET)
    a.call("post_add", at(remote, 2), 2**64 - 2, FLUSH)
    a.report()
    assert b.words()[:4] == [200, 206, 200, 203]


def test_signal_follows_the_write_before_it(ends):
    a, b = ends
    event = b.ctx.sync_event(publisher="remote")
    remote_event = a.ctx.import_sync_event(event.export())
    a.call("post_write", at(a.reach(b)), at(a.mmap), 64, QUIET)
    a.call("signal_set", remote_event, 40)
    event.wait(40)
    assert b.words() == list(range(100, 108))
    a.call("signal_add", remote_event, 2)
    event.wait(41)
    assert event.value == 42


def test_a_signal_completes_the_batch_before_it(ends):
    a, b = ends
    event = a.ctx.import_sync_event(b.ctx.sync_event(publisher="remote").export())
    write = "post_write", at(a.reach(b)), at(a.mmap), 8
    a.call(*write, FLUSH)
    first = a.report()
    a.call(*write, QUIET)
    a.call("signal_set", event, 1)
    signal = a.report()
    assert (signal.type, signal.index - first.index) == (SEND, 3)


def test_operations_on_buffer_arrays(ctx):
    a, b = End(ctx, 100), End(ctx, 200)
    connect(a.connection, b.connection)
    b.call("receive_buffers", ctx.buffer_array(b.mmap, 3, 8))
    a.call("post_buffers", ctx.buffer_array(a.mmap, 6, 8), ctx.buffer_array(a.reach(b), 6, 8))
    assert [a.report().type for _ in range(6)] == [SEND] * 6
    plain, sent, written = b.report(), b.report(), b.report()
    assert (plain.type, sent.type, written.type) == (RECV_SEND, RECV_SEND_IMM, RECV_WRITE_IMM)
    assert (sent.immediate, written.immediate) == (11, 22)
    assert b.words() == [100, 101, 102, 103, 204, 1205, 206, 207]
    assert a.words() == [100, 101, 102, 103, 204, 105, 106, 107]


def test_connections_share_receives_and_are_told_apart(ctx):
    hub = End(ctx, 0, max_connections=2)
    left, right = End(ctx, 100), End(ctx, 200)
    second = hub.rdma.export()
    assert second.id != hub.connection.id
    connect(hub.connection, left.connection)
    connect(second, right.connection)
    for word, (sender, connection) in enumerate([(right, second), (left, hub.connection)]):
        hub.call("post_receive", at(hub.mmap, word), 8)
        sender.call("post_send", at(sender.mmap), 8, FLUSH | QUIET)
        assert hub.report().connection == connection.id
        hub.call("receive_ack", 1)
    assert hub.words()[:3] == [200, 100, 2]

    right.call("post_receive", at(right.mmap), 8)
    hub.call("post_send", at(hub.mmap, 2), 8, FLUSH, connection=second)
    right.report()
    assert (left.words()[0], right.words()[0]) == (100, 2)


def test_a_peer_releases_a_held_launch(ends):
    a, b = ends
    gate = b.ctx.sync_event(publisher="remote", subscriber="dpa")
    words = b.ctx.to_device(np.array([0, 20, 22, 0], np.uint64))
    held = b.ctx.launch("await_count", words, 0, wait=(gate, 2))
    a.call("signal_set", a.ctx.import_sync_event(gate.export()), 2)
    held.result()
    assert words.read(np.uint64)[3] == 42


def status_of(call, *args):
    with pytest.raises(dp.DocaError) as caught:
        call(*args)
    return caught.value.name.removeprefix("DOCA_ERROR_")


def test_documented_refusals(ctx):
    a, b = End(ctx, 0), End(ctx, 0)
    assert status_of(a.rdma.export) == "FULL"
    connect(a.connection, b.connection)
    assert status_of(a.connection.connect, b.connection.details) == "BAD_STATE"
    private = ctx.mmap(dp.host_array(8, np.uint64), access=dp.Access.LOCAL_READ_WRITE)
    assert status_of(private.export) == "NOT_PERMITTED"


def test_an_import_cannot_be_exported(ctx):
    a = End(ctx, 0)
    with pytest.raises(ValueError, match="imported"):
        a.reach(a).export()
