"""RPCs, launches, sync events and the device log."""

import asyncio
import concurrent.futures
import logging

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.objects import PROGRAM


@pytest.fixture
def ctx(dpa_context):
    return dpa_context(PROGRAM)


@pytest.mark.parametrize("timeout", [None, 30])
def test_rpc_returns_the_result(ctx, timeout):
    assert ctx.rpc("add3", 2**63, np.uint32(2**32 - 1), -5, timeout=timeout) == 2**63 + 2**32 - 6


def test_fourteen_arguments_of_mixed_widths(ctx):
    values = [
        255,
        65535,
        2**32 - 1,
        2**40,
        -128,
        -32768,
        -(2**31),
        -(2**40),
        9,
        10,
        11,
        12,
        -13,
        14,
    ]
    assert ctx.rpc("weigh", *values) == sum(n * v for n, v in enumerate(values, 1)) % 2**64


def test_structs_by_value(ctx):
    pair = ctx.struct("pair")(tag=1, value=20)
    record = {"pairs": [{}, {"value": 300}], "high": 400, "delta": -21}
    assert ctx.rpc("digest", pair, record) == 700


def test_each_thread_of_a_launch_has_its_rank(ctx):
    out = ctx.alloc(20)
    assert ctx.launch("sign", out, threads=5).result() is None
    assert out.read(np.uint32).tolist() == [500, 501, 502, 503, 504]


def test_events_order_launches_against_the_order_of_the_calls(ctx):
    number = ctx.to_device(np.zeros(1, np.uint64))
    start = ctx.sync_event(publisher="cpu", subscriber="dpa")
    between = ctx.sync_event(subscriber="dpa")
    end = ctx.sync_event()
    second = ctx.launch("append", number, 2, wait=(between, 3), signal=(end, 1000))
    first = ctx.launch("append", number, 1, wait=(start, 1), signal=(between, 4))
    assert not first.done()
    start.set(2)
    second.result()
    assert (number.read(np.uint64)[0], end.value) == (12, 1000)


def test_a_future_follows_its_own_launch_when_a_signal_is_shared(ctx):
    gate = ctx.sync_event(publisher="cpu", subscriber="dpa")
    count = ctx.sync_event()
    free = [ctx.launch("nothing", signal=(count, 5), signal_op="add") for _ in range(3)]
    held = ctx.launch("nothing", wait=(gate, 1), signal=(count, 5), signal_op="add")
    for future in free:
        future.result()
    assert (count.value, held.done()) == (15, False)
    gate.set(2)
    held.result()
    assert count.value == 20


def test_launches_reuse_their_completion_events(dpa_device, ctx, monkeypatch):
    signal = ctx.sync_event()
    ctx.launch("nothing", signal=(signal, 1)).result()
    monkeypatch.setattr(dpa_device.driver, "doca_sync_event_create", pytest.fail)
    for value in range(250, 260):
        ctx.launch("nothing", signal=(signal, value)).result()
        assert signal.value == value


def test_a_future_can_be_awaited_and_polled(ctx):
    out = ctx.alloc(8)

    async def main():
        return await asyncio.gather(ctx.launch("sign", out[:4]), ctx.launch("sign", out[4:]))

    assert asyncio.run(main()) == [None, None]
    assert out.read(np.uint32).tolist() == [100, 100]
    future = ctx.launch("nothing")
    while not future.done():
        pass
    assert isinstance(future, concurrent.futures.Future)
    assert not future.cancel()


def test_a_launch_that_has_not_ended_is_running_and_cannot_be_cancelled(ctx):
    gate = ctx.sync_event(publisher="cpu", subscriber="dpa")
    future = ctx.launch("nothing", wait=(gate, 1))
    assert (future.cancel(), future.cancelled(), future.running()) == (False, False, True)
    gate.set(1)
    assert future.result() is None
    assert not future.running()


def test_a_done_callback_may_wait_for_the_device(dpa_device, ctx):
    results = []
    ctx.launch("nothing").add_done_callback(
        lambda _: results.append(ctx.launch("nothing").result())
    )
    assert dpa_device.wait_until(lambda: results) == [None]


@pytest.mark.parametrize("subscriber", ["cpu", "dpa"])
def test_a_sync_event_counts_for_both_sides(ctx, subscriber):
    event = ctx.sync_event(subscriber=subscriber)
    event.set(2**40)
    assert event.add(2) == 2**40
    ctx.launch("count_up", event, 3)
    event.wait(2**40 + 5)
    assert event.value == 2**40 + 5


def test_an_rpc_adds_to_an_event_on_the_dpa(ctx):
    event = ctx.sync_event(subscriber="dpa")
    event.set(2**40, timeout=30)
    assert event.add(2, timeout=30) == 2**40
    assert ctx.rpc("add_to", event, 3) == 2**40 + 5


def test_a_wait_that_runs_out_leaves_the_context_usable(dpa_device, ctx):
    with pytest.raises(TimeoutError, match="sync event to reach 1"):
        ctx.sync_event().wait(1, timeout=0.01)
    with pytest.raises(dp.WaitTimeout, match="wait_until"):
        dpa_device.wait_until(lambda: False, timeout=0.01)
    assert ctx.rpc("add3", 1, 2, 3) == 6


def test_another_thread_can_signal_an_rpc_that_is_blocked(ctx, monkeypatch):
    monkeypatch.setenv("TEST_SDK_ALLOW", "concurrent-rpcs")
    arrived, go = ctx.sync_event(), ctx.sync_event(publisher="cpu", subscriber="dpa")
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        answer = pool.submit(ctx.rpc, "meet", arrived, go)
        arrived.wait(1)
        go.set(1)
        assert answer.result(30) == 42


@pytest.mark.parametrize(
    ("level", "first"), [(None, 1), (logging.DEBUG, 0), (logging.WARNING, 2)], ids=str
)
def test_device_log_lines_reach_logging(dpa_context, caplog, level, first):
    with dpa_context(PROGRAM, log_level=level) as ctx, caplog.at_level(10, "doca_py.device"):
        ctx.rpc("chatter", 42)
        ctx.close()
    lines = [(10, "whisper 42"), (20, "note 00042 apples"), (40, "shout 0x2a")]
    assert [(record.levelno, record.getMessage()) for record in caplog.records] == lines[first:]


BAD_CALLS = {
    "unknown kernel": (lambda c: c.rpc("ad3"), LookupError, "add3.*weigh"),
    "not a name": (lambda c: c.rpc(["add3"]), TypeError, "name must be a str"),
    "launching an rpc": (lambda c: c.launch("add3", 1, 2, 3), TypeError, "__dpa_global__"),
    "calling a kernel": (lambda c: c.rpc("nothing"), TypeError, "__dpa_rpc__"),
    "too few": (lambda c: c.rpc("add3", 1, 2), TypeError, "add3"),
    "out of range": (lambda c: c.rpc("add3", 1, 2**32, 3), ValueError, "uint32_t"),
    "wrong handle": (lambda c: c.rpc("add_to", c.completion(2), 1), TypeError, "sync_event_t"),
    "no threads": (lambda c: c.launch("nothing", threads=0), ValueError, "threads must be"),
    "many threads": (lambda c: c.launch("nothing", threads=10**6), ValueError, "threads must be"),
    "threshold": (lambda c: c.launch("nothing", wait=(c.sync_event(), 255)), ValueError, "254"),
    "bare event": (lambda c: c.launch("nothing", signal=c.sync_event()), TypeError, "pair"),
    "operation": (lambda c: c.launch("nothing", signal_op="xor"), ValueError, "'set' or 'add'"),
    "role": (lambda c: c.sync_event(publisher="gpu"), ValueError, "publisher must be"),
    "host event": (lambda c: c.sync_event(publisher="cpu").handle, ValueError, 'needs "dpa"'),
}


@pytest.mark.parametrize("case", BAD_CALLS)
def test_a_bad_call_is_named_and_leaves_the_context_usable(ctx, case):
    misuse, kind, words = BAD_CALLS[case]
    with pytest.raises(kind, match=f"(?s){words}") as caught:
        misuse(ctx)
    assert isinstance(caught.value, dp.Error)
    assert ctx.rpc("add3", 1, 2, 3) == 6
