import pytest

import doca_py as dp
from tests.neutral.verbs_ends import (
    CONTIGUOUS,
    FENCE,
    FETCH_ADD,
    LIGHT,
    LINKED_LIST,
    NO_COMMIT,
    PROGRAM,
    READ,
    RECV_ERR,
    RECV_SEND,
    RECV_SEND_IMM,
    RECV_WRITE_IMM,
    SEND,
    SEND_ERR,
    SEND_IMM,
    SENT,
    TERMINATOR,
    WRITE,
    WRITE_IMM,
    End,
    connect,
    skip_before,
)


@pytest.fixture
def new_context(dpa_device, dpa_rdma_device):
    skip_before(dpa_device, (3, 1), "verbs")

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
    return connect(End(ctx, 100, heap=heap), End(new_context() if heap else ctx, 200, heap=heap))


def test_sends_fill_receives_in_order(ends):
    a, b = ends
    assert [b.receive(b.at(4, 24)), b.receive(b.at(0), commit=LIGHT)] == [0, 1]
    assert a.send(SEND, a.at(1, 16)) == 0
    assert a.send(SEND_IMM, a.at(7), immediate=0xFEDC_BA98, commit=LIGHT) == 1
    first, second = b.report(), b.report()
    assert (first.type, first.counter, first.bytes) == (RECV_SEND, 0, 16)
    assert (second.type, second.counter, second.immediate) == (RECV_SEND_IMM, 1, 0xFEDC_BA98)
    assert first.queue_pair == b.qp.number
    assert b.words() == [107, 201, 202, 203, 101, 102, 206, 207]
    sent = [(r.type, r.counter, r.opcode, r.queue_pair) for r in (a.report(), a.report())]
    assert sent == [(SENT, 0, SEND, a.qp.number), (SENT, 1, SEND_IMM, a.qp.number)]


def test_write_read_and_atomic(ends):
    a, b = ends
    a.send(WRITE, a.at(0, 16), remote=b.at(6))
    a.send(READ, a.at(2, 16), remote=b.at(0))
    a.send(FETCH_ADD, a.at(7), remote=b.at(3), addend=2**32)
    assert [a.report().opcode for _ in range(3)] == [WRITE, READ, FETCH_ADD]
    assert a.words() == [100, 101, 200, 201, 104, 105, 106, 203]
    assert b.words() == [200, 201, 202, 203 + 2**32, 204, 205, 100, 101]


def test_a_write_with_an_immediate_leaves_its_receive_alone(ends):
    a, b = ends
    b.receive(b.at(0))
    a.send(WRITE_IMM, a.at(0), remote=b.at(1), immediate=7)
    report = b.report()
    assert (report.type, report.immediate, report.bytes) == (RECV_WRITE_IMM, 7, 8)
    assert (a.report().type, b.words()[:2]) == (SENT, [200, 100])


def test_one_commit_and_one_element_serve_a_batch(ends):
    a, b = ends
    for word in range(3):
        a.send(WRITE, a.at(word), remote=b.at(word), flags=0, commit=NO_COMMIT)
    assert b.words()[:4] == [200, 201, 202, 203]
    a.send(WRITE, a.at(3), remote=b.at(3))
    assert (a.report().counter, b.words()[:4]) == (3, [100, 101, 102, 103])


def test_a_fence_lets_a_write_pass_on_what_a_read_has_fetched(ends):
    a, b = ends
    a.send(READ, a.at(0), remote=b.at(5), flags=0, commit=NO_COMMIT)
    a.send(WRITE, a.at(0), remote=b.at(0), fence=FENCE)
    assert (a.report().type, b.words()[0]) == (SENT, 205)


def test_a_send_waits_for_its_receive(ends):
    a, b = ends
    a.send(SEND, a.at(0))
    b.receive(b.at(0))
    assert (b.report().type, a.report().type, b.words()[0]) == (RECV_SEND, SENT, 100)


def test_lists_gather_and_scatter(ctx):
    a, b = connect(End(ctx, 100, max_sges=4), End(ctx, 200, max_sges=4))
    b.receive(b.at(7), b.at(0, 24), TERMINATOR)
    a.send(SEND, a.at(5), a.at(0), a.at(3))
    assert (b.report().bytes, b.words()) == (24, [100, 103, 202, 203, 204, 205, 206, 105])
    a.send(READ, a.at(7), a.at(6), remote=b.at(2))
    assert a.outcomes(2)[1][0] == SENT
    assert a.words()[6:] == [203, 202]


def test_an_empty_message_and_a_completion_for_each_direction(ctx):
    arrivals = ctx.completion(4)
    a, b = End(ctx, 100), End(ctx, 200, receive_completion=arrivals)
    b.receive()
    connect(a, b)
    a.send(SEND_IMM, immediate=5)
    report = b.report(arrivals)
    assert (report.type, report.bytes, report.immediate) == (RECV_SEND_IMM, 0, 5)
    assert a.report().type == SENT


@pytest.mark.parametrize(
    ("name", "kind"), [("linked_list", LINKED_LIST), ("contiguous", CONTIGUOUS)]
)
def test_two_queue_pairs_share_receives(ctx, name, kind):
    skip_before(ctx.device, (3, 3), "shared receive queues")
    shared, arrivals = ctx.shared_receive_queue(2, kind=name), ctx.completion(8)
    links = [
        connect(End(ctx, first), End(ctx, 0, completion=arrivals, shared=shared))
        for first in (100, 200)
    ]
    hub = links[0][1]
    assert ctx.rpc("numbers", ctx, hub.qp, shared) == hub.qp.number << 32 | shared.number
    for word, (sender, receiver) in enumerate(links * 2):
        counter = hub.receive_shared(shared, hub.at(word), kind=kind, commit=1 + word % 2)
        sender.send(SEND, sender.at(word))
        report = hub.report()
        assert (report.queue_pair, report.shared) == (receiver.qp.number, shared.number)
        assert (report.counter, sender.report().type) == (counter, SENT)
        if kind == LINKED_LIST:
            ctx.rpc("acknowledge", ctx, shared, report.counter)
    assert hub.words()[:4] == [100, 201, 102, 203]
    shared.close()
    assert [(a.qp.closed, b.qp.closed) for a, b in links] == [(False, True)] * 2


@pytest.mark.dpa_expect("rdma-refused", strict=False)
def test_an_error_flushes_all_other_work(ends):
    a, b = ends
    a.receive(a.at(0))
    a.send(WRITE, a.at(0), remote=b.at(8), flags=0, commit=NO_COMMIT)
    a.send(WRITE, a.at(0), remote=b.at(0), flags=0)
    assert sorted(a.outcomes(3)) == [(SEND_ERR, 0x05), (SEND_ERR, 0x13), (RECV_ERR, 0x05)]
    a.receive(a.at(0))
    assert (a.outcomes(1), b.words()[0]) == ([(RECV_ERR, 0x05)], 200)


@pytest.mark.dpa_expect("rdma-no-receive", strict=False)
def test_retries_run_out(ctx):
    a, _ = connect(End(ctx, 100), End(ctx, 200), rnr_retry=2)
    a.send(SEND, a.at(0))
    assert a.outcomes(1) == [(SEND_ERR, 0x16)]
    skip_before(ctx.device, (3, 3), "a query of the state")
    assert a.qp.state == "error"


def test_a_work_request_gives_back_what_was_set(ctx):
    assert ctx.rpc("getters") == 0xFF


def test_bad_details_leave_the_queue_pair_usable(ctx):
    a, b = End(ctx, 100), End(ctx, 200)
    details = b.qp.details
    flipped = details[:15] + bytes([details[15] ^ 1]) + details[16:]
    for bad in (details[:-1], details[:5], details + b"\0", flipped, b.mmap.export()):
        with pytest.raises(dp.ArgumentValueError, match="cut short or damaged"):
            a.qp.connect(bad)
    for settings in ({"mtu": 1500}, {"rnr_retry": 8}):
        with pytest.raises(dp.ArgumentValueError, match=next(iter(settings))):
            a.qp.connect(details, **settings)
    with pytest.raises(dp.ArgumentTypeError, match="bytes"):
        a.qp.connect(b.qp)
    assert a.qp.state == "init"
    connect(a, b, mtu=256)
    assert (a.qp.state, b.qp.state) == ("ready_to_send", "ready_to_send")
    with pytest.raises(dp.StateError, match="connected"):
        a.qp.connect(details)
    a.send(WRITE, a.at(0), remote=b.at(0))
    assert (a.report().type, b.words()[0]) == (SENT, 100)


def test_bad_settings_are_refused(new_context, ctx):
    good = {"completion": ctx.completion(4), "send_size": 4, "receive_size": 4}
    for change, words in [
        ({"send_size": 0}, "send_size"),
        ({"receive_size": None}, "receive_size"),
        ({"max_sges": 0}, "max_sges"),
        ({"gid_index": 255}, "gid_index"),
        ({"completion": new_context().completion(4)}, "another Context"),
    ]:
        with pytest.raises(dp.ArgumentValueError, match=words):
            ctx.queue_pair(**good | change)
    with pytest.raises(dp.DocaError):
        ctx.queue_pair(**good | {"send_size": 2**22})
    with pytest.raises(dp.ArgumentValueError, match="linked_list"):
        ctx.shared_receive_queue(4, kind="ring")
    qp = ctx.queue_pair(**good)
    good["completion"].close()
    with pytest.raises(dp.ClosedError):
        _ = qp.state
