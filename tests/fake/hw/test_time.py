"""Modelled time: clock loops, the watchdog, overlap and spans."""

import time

import pytest

import doca_py as dp
from tests.fake.support import FLUSH, FOREVER, MODES, QUICK_RPC, codes, context, copier, words
from tests.neutral.streams.support import spans_in

RPC = dp.DeviceProfile().rpc_latency

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")


def test_the_cycle_counter_and_the_timer_agree_with_the_profile():
    with context(seed=0) as ctx:
        assert ctx.rpc("count_cycles", 10 * 1_800_000_000) == pytest.approx(10e6, rel=1e-3)
        assert ctx.device.clock() == pytest.approx(10 + RPC, rel=1e-3)
    with context(seed=0, profile=dp.DeviceProfile(clock_hz=1e9)) as ctx:
        assert ctx.rpc("count_cycles", 1_000_000) == pytest.approx(1000, abs=2)


def test_a_live_clock_loop_ends_beside_a_kernel_that_is_slow_to_simulate():
    with context() as ctx:
        ctx.launch("churn", words(ctx, 128), FOREVER)
        assert ctx.rpc("count_cycles", 360_000_000, timeout=15) >= 200_000


@pytest.mark.parametrize("seed", MODES)
def test_the_watchdog_kills_what_polls_waits_or_computes(seed):
    for launch in (
        lambda ctx: ctx.launch("await_flag", words(ctx, 1)),
        lambda ctx: ctx.launch("await_event", ctx.sync_event(), 0, 1),
        lambda ctx: ctx.launch("churn", words(ctx, 128), FOREVER),
    ):
        with context(seed=seed, watchdog=0.001) as ctx, pytest.raises(dp.KernelFault):
            launch(ctx).result()
        assert codes(ctx.device) == ["watchdog"]


def test_by_default_an_activation_is_warned_of_at_12_s_and_killed_at_120():
    with context(seed=0) as ctx:
        with pytest.raises(dp.KernelFault):
            ctx.launch("rest", 500_000_000).result(timeout=1000)
        assert ctx.device.clock() == pytest.approx(120, abs=1e-3)
    assert codes(ctx.device) == ["long-activation", "watchdog"]


def test_the_limit_is_for_each_activation():
    with context(seed=0, watchdog=1) as ctx:
        State, done = ctx.struct("state"), ctx.sync_event()
        thread = ctx.thread("again", ctx.to_device(State(done=done, limit=5, pause=900_000)))
        thread.run()
        thread.notify()
        done.wait(1)
        assert ctx.device.clock() == pytest.approx(4.5, abs=1e-3)


def test_a_kernel_that_is_only_slow_to_simulate_is_not_killed():
    # 2 ms of device time, and many times that on the wall.
    with context(watchdog=0.005) as ctx:
        ctx.launch("churn", words(ctx, 128), 100_000).result()
    assert codes(ctx.device) == []


def test_a_seeded_timeout_is_in_device_time():
    with context(seed=0) as ctx:
        future = ctx.launch("rest", 3_000_000)
        with pytest.raises(dp.WaitTimeout, match=r"polling at .* on the clock"):
            future.result(timeout=2)
        assert ctx.device.clock() == pytest.approx(2, abs=1e-3)
        future.result(timeout=2)


@pytest.mark.parametrize("seed", range(5))
def test_kernels_and_copies_overlap_and_a_wait_ends_at_its_own_event(seed):
    with context(seed=seed, profile=QUICK_RPC) as ctx:
        rig = copier(ctx, 2_000_000)
        long = ctx.launch("rest", 3000, threads=8)
        ctx.rpc("copy", rig.state, FLUSH)
        rig.done.wait(1)
        assert ctx.device.clock() == pytest.approx(2e-3, rel=0.03)
        long.result()
        assert ctx.device.clock() == pytest.approx(3e-3, rel=0.03)


def test_a_trace_has_kernels_threads_and_copies_in_modelled_time(tmp_path):
    with context(seed=0) as ctx:
        rig = copier(ctx, 2_000_000)
        with ctx.device.trace(tmp_path / "run.json"):
            future = ctx.launch("rest", 3000)
            ctx.rpc("copy", rig.state, FLUSH)
            future.result()
    spans = spans_in(tmp_path / "run.json")
    (kernel,) = [span for span in spans if span["args"].get("kind") == "kernel"]
    (copy,) = [span for span in spans if span["args"].get("bytes") == 2_000_000]
    (thread,) = [span for span in spans if span["name"] == "collect"]
    assert (kernel["dur"], copy["dur"]) == pytest.approx((3000, 2000), rel=0.01)
    assert copy["ts"] + copy["dur"] <= thread["ts"] < kernel["ts"] + kernel["dur"]


def test_a_seeded_wait_does_not_count_the_time_for_which_python_was_held_up():
    pauses = [1.1]
    with context(seed=0) as ctx:
        future = ctx.launch("churn", words(ctx, 128), 2000)

        def is_done():
            if ctx.device.clock() > 0 and pauses:
                time.sleep(pauses.pop())
            return future.done()

        ctx.device.wait_until(is_done, timeout=1)
    assert not pauses


@pytest.mark.parametrize("seed", MODES)
def test_time_passes_beside_a_loop_that_stores_between_long_waits(seed):
    with context(seed=seed, timeout=10) as ctx:
        shared = words(ctx, 2)
        future = ctx.launch("heartbeat", shared)
        ctx.rpc("count_cycles", 54_000_000)
        assert shared.read("u8")[1] >= 99  # 30 ms, at a beat in each 300 us
        shared.write(b"\1")
        future.result()
