"""Activations, queues and output, in both modes."""

import logging

import numpy as np
import pytest

import doca_py as dp
from tests.fake.support import (
    BEHAVIOUR,
    DEFER,
    FLUSH,
    FOREVER,
    MODES,
    QUICK_RPC,
    codes,
    context,
    copier,
    line_of,
    words,
)

pytestmark = pytest.mark.filterwarnings("error::doca_py.DpaWarning")


@pytest.fixture(params=MODES, ids=["live", "seeded"])
def ctx(request):
    with context(seed=request.param) as ctx:
        yield ctx


def settle(ctx):
    """Let all that is under way end."""
    ctx.launch("rest", 500).result()


def test_retrigger_runs_again_without_an_event(ctx):
    State, done = ctx.struct("state"), ctx.sync_event()
    args = ctx.to_device(State(done=done, limit=5))
    thread = ctx.thread("again", args)
    thread.run()
    settle(ctx)
    assert args.read(State).activations == 0
    thread.notify()
    done.wait(1)
    assert args.read(State).activations == 5


def test_notifications_during_an_activation_merge_and_stay_pending(ctx):
    State, done = ctx.struct("state"), ctx.sync_event()
    args = ctx.alloc(dp.sizeof(State))
    thread = ctx.thread("rally", args)
    args.write(State(done=done, limit=3, peer=ctx.notification(thread)))
    thread.run()
    thread.notify()
    done.wait(1)
    settle(ctx)
    assert args.read(State).activations == 4


def test_work_waits_for_a_flush_and_deferred_reports_merge(ctx):
    rig = copier(ctx, user_data=77)
    ctx.rpc("copy", rig.state, DEFER)
    ctx.rpc("copy", rig.state, 0)
    settle(ctx)
    assert not rig.dst.any()
    ctx.rpc("copy", rig.state, FLUSH)
    rig.done.wait(2)
    settle(ctx)
    state = rig.args.read(rig.State)
    assert (rig.dst == 7).all()
    assert (state.elements, state.user_data, state.type) == (2, 77, 0)
    assert (state.counter, state.bytes) == (2, 64)
    assert 0 < state.timestamp < ctx.device.clock() * 1e9


def test_a_copy_reads_and_lands_only_when_it_completes():
    with context(seed=0) as ctx:
        rig = copier(ctx, 100_000)
        ctx.rpc("copy", rig.state, FLUSH)
        assert not rig.dst.any()
        rig.src[:] = 9
        rig.done.wait(1)
        assert (rig.dst == 9).all()


def test_a_posted_wait_holds_up_its_queue(ctx):
    rig = copier(ctx)
    ctx.rpc("wait_for_change", rig.state, 0)
    ctx.rpc("copy", rig.state, FLUSH)
    settle(ctx)
    assert (rig.done.value, rig.dst.any()) == (0, False)
    assert "held up by the wait posted at behaviour.c" in ctx.device.describe()
    rig.gate.set(1000)
    rig.done.wait(2)
    assert rig.dst.all()


def test_a_device_wait_is_strict_and_masked(ctx):
    gate = ctx.sync_event(publisher="cpu", subscriber="dpa")
    future = ctx.launch("await_event", gate, 3, 0xF)
    gate.set(0xF3)
    settle(ctx)
    assert not future.done()
    gate.add(1)
    future.result()


def test_a_launch_starts_at_its_threshold(ctx):
    gate, counter = ctx.sync_event(publisher="cpu", subscriber="dpa"), words(ctx, 1)
    future = ctx.launch("increment", counter, wait=(gate, 2))
    gate.set(1)
    settle(ctx)
    assert "launch of 'increment': waiting for a sync event" in ctx.device.describe()
    assert counter.read(np.uint64)[0] == 0
    gate.set(2)
    future.result()
    assert counter.read(np.uint64)[0] == 1


def test_a_kernel_that_never_ends_blocks_neither_others_nor_close(ctx):
    future = ctx.launch("churn", words(ctx, 128), FOREVER, threads=2)
    assert ctx.rpc("sum", 2, 3) == 5
    ctx.close()
    assert isinstance(future.exception(), dp.ClosedError)
    assert codes(ctx.device) == []


def test_a_parked_kernel_sees_the_heap_change(ctx):
    flag = words(ctx, 1)
    future = ctx.launch("await_flag", flag, threads=3)
    settle(ctx)
    flag.write(np.uint64(1))
    future.result()


def test_threads_pinned_to_one_eu_take_turns():
    def elapsed(eus):
        with context(seed=0, profile=QUICK_RPC) as ctx:
            State, done = ctx.struct("state"), ctx.sync_event()
            for eu in eus:
                thread = ctx.thread("again", ctx.to_device(State(done=done, pause=1000)), eu=eu)
                thread.run()
                thread.notify()
            done.wait(2)
            return ctx.device.clock()

    assert elapsed([4, 5]) == pytest.approx(1e-3, rel=0.05)
    assert elapsed([4, 4]) == pytest.approx(2e-3, rel=0.05)


def test_traces_wait_for_a_flush_and_logs_keep_their_level(ctx, caplog):
    caplog.set_level(logging.INFO, "doca_py.device")
    ctx.rpc("report", 1, 0)
    assert caplog.record_tuples == [("doca_py.device", logging.WARNING, "value 1")]
    ctx.rpc("report", 255, 1)
    assert caplog.messages[2:] == ["trace: 0x1 0x2 0x3 0x4 0x5", "trace: 0xff 0x2 0x3 0x4 0x5"]


def test_describe_says_what_everything_waits_for(ctx):
    rig = copier(ctx)
    ctx.rpc("copy", rig.state, 0)
    ctx.launch("await_flag", words(ctx, 1), threads=4)
    ctx.launch("await_event", rig.gate, 5, 255)
    settle(ctx)
    text = ctx.device.describe()
    for expected in [
        "5 of 190 EUs busy",
        f"and 3 more like it: polling at behaviour.c:{line_of('await_flag', 'behaviour.c')}",
        "on offset 0 of an 8-byte buffer allocated at support.py",
        f"blocked at behaviour.c:{line_of('await_event', 'behaviour.c')}",
        "to be > 5; it is 0",
        "thread 1 'collect': runnable, waiting to be woken; 0 activations",
        "completion 1: armed, for thread 1",
        "async ops 1: 0 in flight, 1 not flushed",
    ]:
        assert expected in text


def correct_programs(device):
    ctx = device.context(BEHAVIOUR)
    lock, flag = words(ctx, 2), words(ctx, 3)
    ctx.launch("locked_increment", lock, threads=3).result()
    ctx.launch("hand_over", flag, threads=2).result()
    first, counter = ctx.sync_event(subscriber="dpa"), words(ctx, 1)
    second = ctx.launch("increment", counter, wait=(first, 1))
    ctx.launch("increment", counter, signal=(first, 1))
    second.result()
    rig = copier(ctx)
    ctx.rpc("copy", rig.state, FLUSH)
    ctx.rpc("copy", rig.state, FLUSH)
    rig.done.wait(2)
    return [int(buffer.read(np.uint64)[-1]) for buffer in (lock, flag, counter)]


def test_correct_programs_raise_no_finding_over_100_seeds():
    assert dp.explore(correct_programs, seeds=100, checks="all") == [[6, 42, 2]] * 100


def test_a_thread_that_is_active_has_one_line_in_the_state():
    with context(seed=0) as ctx:
        thread = ctx.thread("await_flag", words(ctx, 1))
        thread.run()
        thread.notify()
        ctx.device.wait_until(lambda: "polling" in ctx.device.describe())
        (line,) = [line for line in ctx.device.describe().splitlines() if "'await_flag'" in line]
    assert f"polling at behaviour.c:{line_of('await_flag', 'behaviour.c')} on" in line
    assert line.endswith("in activation 1")
