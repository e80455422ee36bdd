"""Verbs mistakes, each beside its mended twin, and verbs between fake devices."""

import contextlib
import gc
import sys
from pathlib import Path

import pytest

import doca_py as dp
from tests.fake.cpu.lines import line_of
from tests.neutral.verbs_ends import (
    CONTIGUOUS,
    FENCE,
    FETCH_ADD,
    LIGHT,
    LIGHT_UNFENCED,
    LINKED_LIST,
    NO_COMMIT,
    OTHER_DIRECTION,
    PLAIN,
    READ,
    RECV_ERR,
    RECV_SEND,
    SEND,
    SEND_ERR,
    SENT,
    SIGNALED,
    SOURCE,
    TERMINATOR,
    WRITE,
    End,
    connect,
)

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
KERNELS = Path(__file__).with_name("verbs_kernels.c")
BOTH = dp.Program(SOURCE, KERNELS)
Access = dp.Access
EVERYTHING = Access.LOCAL_READ_WRITE | Access.RDMA_READ | Access.RDMA_WRITE | Access.RDMA_ATOMIC
twins = pytest.mark.parametrize("mended", [False, True])


@pytest.fixture
def open_fake():
    with contextlib.ExitStack() as stack:
        yield lambda seed=0, checks="all", **options: stack.enter_context(
            dp.open("fake", seed=seed, checks=checks, **options)
        )


@pytest.fixture
def device(open_fake):
    return open_fake()


@pytest.fixture
def ctx(device):
    return device.context(BOTH)


def pair(near, far=None, **settings):
    return connect(End(near, 100, **settings), End(far or near, 200, **settings))


def side(own, peer):
    keys = {"own_key": own.mmap.handle, "peer_key": peer.mmap.handle}
    places = {"own": own.mmap.address, "peer": peer.mmap.address}
    return {"qp": own.qp, "completion": own.completion, **keys, **places}


def expect(device, code, words, marker="POST SEND", *, unless=False, source=SOURCE):
    if unless:
        assert not device.findings
        return
    [finding] = device.findings
    assert (finding.code, finding.line) == (code, line_of(source, marker))
    assert words in finding.message


def wait_in_vain(device):
    with pytest.raises(dp.WaitTimeout):
        device.wait_until(lambda: False, timeout=5)


@pytest.mark.parametrize("commit", [NO_COMMIT, OTHER_DIRECTION, PLAIN])
def test_a_send_needs_its_commit(device, ctx, commit):
    a, b = pair(ctx)
    a.send(WRITE, a.at(0), remote=b.at(0), commit=commit)
    wait_in_vain(device)
    assert b.words()[0] == (100 if commit == PLAIN else 200)
    expect(device, "verbs-not-committed", "1 send request", unless=commit == PLAIN)


@pytest.mark.parametrize("commit", [NO_COMMIT, OTHER_DIRECTION, PLAIN])
def test_a_receive_needs_its_commit(device, ctx, commit):
    a, b = pair(ctx)
    b.receive(b.at(0), commit=commit)
    a.send(SEND, a.at(0))
    wait_in_vain(device)
    assert b.words()[0] == (100 if commit == PLAIN else 200)
    expect(device, "verbs-not-committed", "1 receive", "POST RECEIVE", unless=commit == PLAIN)


@twins
def test_a_shared_receive_needs_its_commit(device, ctx, mended):
    shared = ctx.shared_receive_queue(2)
    a, b = connect(End(ctx, 100), End(ctx, 200, shared=shared))
    b.receive_shared(shared, b.at(0), commit=PLAIN if mended else NO_COMMIT)
    a.send(SEND, a.at(0))
    wait_in_vain(device)
    expect(device, "verbs-not-committed", "shared receive queue", "POST SHARED", unless=mended)


@twins
def test_a_lightweight_commit_needs_a_fence(device, ctx, mended):
    a, b = pair(ctx)
    a.send(WRITE, a.at(0), remote=b.at(0), commit=LIGHT if mended else LIGHT_UNFENCED)
    assert a.report().type == SENT
    expect(device, "verbs-no-fence", "no fence", "LIGHT COMMIT", unless=mended)


@twins
def test_waiting_on_unsignalled_work(device, ctx, mended):
    a, b = pair(ctx)
    a.send(WRITE, a.at(0), remote=b.at(0), flags=SIGNALED * mended)
    wait_in_vain(device)
    assert b.words()[0] == 100
    expect(device, "ops-not-reported", "not signalled", unless=mended)


@twins
def test_a_send_retries_without_end(device, ctx, mended):
    a, b = pair(ctx)
    a.send(SEND, a.at(0))
    if mended:
        b.receive(b.at(0))
    wait_in_vain(device)
    assert a.qp.state == "ready_to_send"
    expect(device, "rdma-no-receive", "has posted no receive", unless=mended)


@twins
@pytest.mark.parametrize("seed", [None, 0])
@pytest.mark.parametrize("rnr_retry", [0, 6])
def test_retries_run_out(open_fake, seed, rnr_retry, mended):
    device = open_fake(seed)
    ctx = device.context(BOTH)
    a, b = connect(End(ctx, 100), End(ctx, 200), rnr_retry=rnr_retry)
    if mended:
        b.receive(b.at(0))
    a.send(SEND, a.at(0))
    assert a.outcomes(1) == [(SENT, 0) if mended else (SEND_ERR, 0x16)]
    assert b.qp.state == "ready_to_send"
    expect(device, "rdma-no-receive", "has posted no receive", unless=mended)


def test_a_receive_within_the_retries_is_in_time(open_fake):
    device = open_fake(profile=dp.DeviceProfile(rpc_latency=1e-3))
    ctx = device.context(BOTH)
    a, b = connect(End(ctx, 100), End(ctx, 200), rnr_retry=6)  # 6 * 0.64 ms
    a.send(SEND, a.at(0))
    b.receive(b.at(0))
    assert (a.report().type, b.report().type, device.findings) == (SENT, RECV_SEND, [])


def test_a_send_before_connect(device, ctx):
    a, b = End(ctx, 100), End(ctx, 200)
    a.send(WRITE, a.at(0), remote=b.at(0), flags=0)
    assert (a.report().type, a.qp.state) == (SEND_ERR, "error")
    expect(device, "rdma-not-connected", "was never connected")


@twins
def test_connected_at_one_end_only(device, ctx, mended):
    a, b = End(ctx, 100), End(ctx, 200)
    a.qp.connect(b.qp.details)
    a.send(WRITE, a.at(0), remote=b.at(0))
    if mended:
        b.qp.connect(a.qp.details)
    assert a.outcomes(1) == [(SENT, 0) if mended else (SEND_ERR, 0x15)]
    expect(device, "rdma-not-connected", "has not connected", unless=mended)


@twins
def test_both_ends_need_one_mtu(device, ctx, mended):
    a, b = End(ctx, 100), End(ctx, 200)
    a.qp.connect(b.qp.details, mtu=1024)
    b.qp.connect(a.qp.details, mtu=1024 if mended else 256)
    source, target = (ctx.mmap(dp.host_array(512)) for _ in range(2))
    a.send(WRITE, (source.handle, source.address, 512), remote=(target.handle, target.address))
    assert a.report().type == (SENT if mended else SEND_ERR)
    expect(device, "rdma-refused", "its MTU is 256", unless=mended)


def test_a_closed_peer_leaves_the_context_usable(open_fake):
    near, far = open_fake(), open_fake()
    ctx = near.context(BOTH)
    a, b = pair(ctx, far.context(BOTH))
    details, remote = End(b.ctx, 0).qp.details, b.at(0)
    far.close()
    a.send(WRITE, a.at(0), remote=remote)
    assert a.outcomes(1) == [(SEND_ERR, 0x15)]
    expect(near, "rdma-not-connected", "lost its peer")
    c, d = End(ctx, 100), End(ctx, 200)
    with pytest.raises(dp.DocaError, match="closed, or in another process"):
        c.qp.connect(details)
    connect(c, d)
    c.send(WRITE, c.at(0), remote=d.at(0))
    assert (c.report().type, d.words()[0]) == (SENT, 100)


def test_a_peer_closes_under_a_waiting_send(device, ctx):
    a, b = pair(ctx)
    a.send(SEND, a.at(0))
    b.qp.close()
    assert (a.outcomes(1), device.findings) == ([(SEND_ERR, 0x15)], [])


def closed_key(end):
    mmap = end.ctx.mmap(end.memory)
    handle = mmap.handle
    mmap.close()
    return handle, *end.at(0)[1:]


def other_function(end):
    return end.ctx.extend("fake_1").mmap(end.memory).handle, *end.at(0)[1:]


WRONG = {
    "names nothing": lambda end: (0x1234, *end.at(0)[1:]),
    "never set": lambda end: (0, *end.at(0)[1:]),
    "has been destroyed": closed_key,
    "another context or protection domain": other_function,
    "ends 8 bytes past": lambda end: end.at(8),
}


@pytest.mark.parametrize("words", WRONG)
@pytest.mark.parametrize("where", ["local", "remote", "receive"])
def test_a_wrong_key_fails_the_request_and_not_the_context(device, ctx, words, where):
    a, b = pair(ctx, device.context(BOTH))
    if where == "local":
        a.send(WRITE, WRONG[words](a), remote=b.at(0))
    elif where == "remote":
        a.send(WRITE, a.at(0), remote=WRONG[words](b))
    else:
        b.receive(WRONG[words](b))
        a.send(SEND, a.at(0))
        assert b.outcomes(1) == [(RECV_ERR, 0x04)]
    assert a.outcomes(1) == [(SEND_ERR, {"local": 0x04, "remote": 0x13, "receive": 0x14}[where])]
    assert (b.words()[0], b.qp.state) == (200, "ready_to_send" if where == "local" else "error")
    expect(device, "rdma-refused", words)
    assert ("keep it for as long" in device.findings[0].hint) == (WRONG[words] is closed_key)


def test_the_own_key_is_no_remote_key(device, ctx):
    a, _ = pair(ctx, device.context(BOTH), heap=True)
    a.send(WRITE, a.at(0), remote=a.at(1))
    assert (a.report().type, a.words()[1]) == (SEND_ERR, 101)
    expect(device, "rdma-refused", "another context")


def test_an_imported_mmap_is_a_remote_key_only(open_fake):
    near = open_fake()
    a, b = pair(near.context(BOTH), open_fake(None).context(BOTH))
    imported = a.ctx.import_mmap(b.mmap.export())
    a.send(WRITE, a.at(0), remote=(imported.handle, imported.address))
    a.send(WRITE, (imported.handle, imported.address, 8), remote=b.at(1))
    assert (a.outcomes(2), b.words()[:2]) == ([(SENT, 0), (SEND_ERR, 0x04)], [100, 201])
    expect(near, "rdma-refused", "the import of a peer's")


@pytest.mark.parametrize("setting", ["access", "memory_access"])
@pytest.mark.parametrize(
    ("opcode", "right"),
    [(READ, Access.RDMA_READ), (WRITE, Access.RDMA_WRITE), (FETCH_ADD, Access.RDMA_ATOMIC)],
)
def test_permissions(device, ctx, opcode, right, setting):
    for access, outcome in [
        (Access.LOCAL_READ_WRITE | right, SENT),
        (EVERYTHING ^ right, SEND_ERR),
    ]:
        a, b = connect(End(ctx, 100), End(ctx, 200, **{setting: access}))
        a.send(opcode, a.at(0), remote=b.at(0), addend=1)
        assert a.report().type == outcome
        expect(device, "rdma-refused", f"lacks {right.name}", unless=outcome == SENT)


def test_a_message_that_is_too_long_flushes_both_ends(device, ctx):
    a, b = pair(ctx)
    b.receive(b.at(0))
    b.receive(b.at(1))
    a.send(SEND, a.at(0, 9))
    assert b.outcomes(2) + a.outcomes(1) == [(RECV_ERR, 0x01), (RECV_ERR, 0x05), (SEND_ERR, 0x12)]
    expect(device, "rdma-refused", "it has 9 bytes")


def test_an_error_spares_shared_receives(ctx):
    shared = ctx.shared_receive_queue(2)
    (a, b), (c, d) = (connect(End(ctx, n), End(ctx, 0, shared=shared)) for n in (100, 200))
    b.receive_shared(shared, b.at(0))
    a.send(WRITE, a.at(0), remote=b.at(8))
    assert (a.report().type, b.qp.state) == (SEND_ERR, "error")
    c.send(SEND, c.at(0))
    assert (d.report().type, b.words()[0]) == (RECV_SEND, 200)


@pytest.mark.parametrize(
    ("words", "mistake"),
    [
        ("0 is no opcode", lambda a, b: a.send(0, a.at(0), remote=b.at(0))),
        ("takes 1 at most", lambda a, b: a.send(WRITE, a.at(0), a.at(1), remote=b.at(0))),
        ("needs 8 bytes", lambda a, b: a.send(FETCH_ADD, a.at(0, 4), remote=b.at(0))),
    ],
)
def test_a_malformed_send_fails(device, ctx, words, mistake):
    a, b = pair(ctx)
    mistake(a, b)
    assert (a.outcomes(1), b.words()[0]) == ([(SEND_ERR, 0x02)], 200)
    expect(device, "verbs-bad-request", words)


@pytest.mark.parametrize(("ending", "count"), [((), 1), ((TERMINATOR,), 1), ((TERMINATOR,), 2)])
def test_a_short_receive_list_must_be_terminated(device, ctx, ending, count):
    a, b = pair(ctx, max_sges=2)
    b.receive(b.at(0), *ending, count=count)
    a.send(SEND, a.at(0))
    assert (b.report().type, b.words()[0]) == (RECV_SEND, 100)
    expect(device, "verbs-bad-request", "TERMINATING_LKEY", "POST RECEIVE", unless=bool(ending))


@pytest.mark.parametrize(
    ("words", "marker", "mistake"),
    [
        ("is lost", "POST RECEIVE", lambda b, srq: b.receive(b.at(0))),
        ("a linked list", "POST SHARED", lambda b, srq: b.receive_shared(srq, kind=CONTIGUOUS)),
        ("no used receive", "ACKNOWLEDGE", lambda b, srq: b.ctx.rpc("acknowledge", b.ctx, srq, 1)),
    ],
)
def test_misuse_of_a_shared_queue(device, ctx, words, marker, mistake):
    shared = ctx.shared_receive_queue(2)
    mistake(End(ctx, 0, shared=shared), shared)
    expect(device, "verbs-bad-request", words, marker)


@twins
def test_a_linked_list_frees_a_slot_when_it_is_acknowledged(device, ctx, mended):
    shared = ctx.shared_receive_queue(1)
    a, b = connect(End(ctx, 100), End(ctx, 200, shared=shared))
    b.receive_shared(shared, b.at(0), kind=LINKED_LIST)
    a.send(SEND, a.at(0))
    counter = b.report().counter
    if mended:
        ctx.rpc("acknowledge", ctx, shared, counter)
    with contextlib.nullcontext() if mended else pytest.raises(dp.KernelFault, match="ack_wr"):
        b.receive_shared(shared, b.at(0))
    expect(device, "queue-overflow", "all are taken", "POST SHARED", unless=mended)


@pytest.mark.parametrize("marker", ["POST SEND", "POST RECEIVE"])
def test_queues_overflow_past_their_rounded_size(device, ctx, marker):
    a, _ = pair(ctx, send_size=3, receive_size=3)
    post = a.receive if marker == "POST RECEIVE" else lambda sge: a.send(SEND, sge)
    assert [post(a.at(0)) for _ in range(4)] == [0, 1, 2, 3]
    with pytest.raises(dp.KernelFault):
        post(a.at(0))
    expect(device, "queue-overflow", "all are taken", marker)


@pytest.mark.parametrize("checks", ["default", "all"])
@pytest.mark.parametrize("every_fourth", ["unsignalled", "signalled", "read"])
def test_a_slot_is_taken_until_a_completion_is_read(open_fake, checks, every_fourth):
    device = open_fake(checks=checks)
    a, b = pair(device.context(BOTH))
    for count in range(1, 11):
        is_signalled = count % 4 == 0 and every_fourth != "unsignalled"
        a.send(WRITE, remote=b.at(0), flags=SIGNALED * is_signalled)
        if is_signalled and every_fourth == "read":
            assert a.report().type == SENT
    is_fine = every_fourth == "read" or checks == "default"
    expect(device, "verbs-slot-reused", "request 4 takes that of request 0", unless=is_fine)


@pytest.mark.parametrize("how", ["set", "left out", "zeroed"])
def test_a_field_that_was_never_set(device, ctx, how):
    ctx.rpc("forget", side(*pair(ctx)), ["set", "left out", "zeroed"].index(how))
    is_fine = how != "left out"
    expect(device, "uninitialised-read", "fence_mode", "FORGET", unless=is_fine, source=KERNELS)


def test_a_kernel_must_select_the_extended_context(device, ctx):
    a, b = pair(ctx.extend("fake_2"))
    a.send(WRITE, a.at(0), remote=b.at(0))
    assert (a.report().type, device.findings) == (SENT, [])
    ctx.rpc("forget", side(a, b), 0)
    assert {finding.code for finding in device.findings} == {"device-not-set"}


def test_raw_entries_are_not_modelled(device, ctx):
    with pytest.raises(dp.KernelFault, match="post_send_raw_wqe"):
        ctx.rpc("raw_entry", side(*pair(ctx)))
    assert [finding.code for finding in device.findings] == ["not-modelled"]


@pytest.mark.parametrize("seed", [None, 0, 1, 2])
@pytest.mark.parametrize("devices", [1, 2])
def test_spinning_on_a_word_that_a_peer_writes_is_no_race(open_fake, seed, devices):
    near = open_fake(seed)
    far = near if devices == 1 else open_fake(seed)
    a, b = connect(End(near.context(BOTH), 0, heap=True), End(far.context(BOTH), 0, heap=True))
    launches = [b.ctx.launch("rally", side(b, a), 2, 10), a.ctx.launch("rally", side(a, b), 1, 10)]
    for launch in launches:
        launch.result()
    assert (a.words()[0], b.words()[0]) == (10, 9)
    assert near.findings + far.findings == []


@pytest.mark.parametrize("seed", [None, 0, 1])
@pytest.mark.parametrize("opcode", [SEND, WRITE])
@pytest.mark.parametrize("when", [0, 1, 2], ids=["posted", "committed", "completed"])
def test_a_source_belongs_to_the_card_until_the_completion(open_fake, seed, opcode, when):
    device = open_fake(seed)
    a, b = pair(device.context(BOTH), heap=True)
    b.receive(b.at(0))
    a.ctx.rpc("rewrite", side(a, b), opcode, when)
    assert [finding.code for finding in device.findings] == ["data-race"] * (when < 2)
    if when == 2:
        assert b.words()[0] == 101


@twins
def test_only_a_fence_waits_for_what_a_read_fetches(device, ctx, mended):
    a, b = pair(ctx, heap=True)
    a.send(READ, a.at(0), remote=b.at(5), flags=0, commit=NO_COMMIT)
    a.send(WRITE, a.at(0), remote=b.at(0), fence=FENCE * mended)
    assert a.report().type == SENT
    expect(device, "data-race", "the read posted at", unless=mended)


@twins
def test_two_threads_post_to_one_queue_under_a_lock(device, ctx, mended):
    a, b = pair(ctx)
    ctx.launch(
        "post_from_each_rank", side(a, b), ctx.to_device(bytes(8)), mended, threads=2
    ).result()
    assert a.outcomes(2) == [(SENT, 0)] * 2
    expect(device, "data-race", "posts to queue pair", "POST", unless=mended, source=KERNELS)


@pytest.mark.parametrize("checks", ["default", "all"])
def test_a_message_leaves_nothing_behind(open_fake, scale, checks):
    device, count = open_fake(checks=checks), scale(300, 50_000)
    a, b = pair(device.context(BOTH), device.context(BOTH), heap=True)

    def blocks_after(count):
        consumer = b.ctx.launch("consume", side(b, a), count)
        assert a.ctx.rpc("produce", side(a, b), count, timeout=600) == count
        consumer.result(timeout=600)
        assert b.words()[1] == count
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(count)
    assert blocks_after(count) - before < count // 2
    assert not device.findings
