"""When a wait fails, and what it then says."""

import asyncio
import re
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest

import doca_py as dp
from tests.fake.support import FOREVER, MODES, context, words


@contextmanager
def idle_thread(name):
    over = threading.Event()
    thread = threading.Thread(target=over.wait, name=name)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def outcome(kernel, *, timeout, **options):
    with context(seed=0, **options) as ctx:
        argument = words(ctx, 1) if kernel == "await_flag" else 2_000_000
        with pytest.raises(dp.Error) as raised:
            ctx.launch(kernel, argument).result(timeout)
        return type(raised.value), str(raised.value).splitlines()[0]


@pytest.mark.parametrize("name", ["pytest_timeout-x", "doca_py-x", "Dummy-1", "plain"])
def test_an_idle_thread_does_not_change_how_a_seeded_wait_ends(name):
    def outcomes():
        return [
            outcome("await_flag", timeout=0.02),
            outcome("rest", timeout=0.02),
            outcome("await_flag", timeout=3600, watchdog=0.02),
        ]

    with idle_thread(name):
        stuck, asleep, killed = beside = outcomes()
    assert beside == outcomes()
    assert "nothing could still end it" in stuck[1]
    assert "timed out after 0.02 s" in asleep[1]
    assert killed[0] is dp.KernelFault


@pytest.mark.parametrize("name", ["pytest_timeout-x", "doca_py-x", "Dummy-1"])
def test_a_thread_of_any_name_may_end_a_seeded_wait(name):
    with context(seed=0) as ctx:
        event = ctx.sync_event()
        timer = threading.Timer(0.03, event.set, [1])
        timer.name = name
        timer.start()
        event.wait(1)
        timer.join()
        assert event.value == 1


def test_another_thread_that_skips_past_the_deadline_may_still_end_a_seeded_wait():
    with context(seed=0, watchdog=1000, silence="long-activation") as ctx:
        event = ctx.sync_event()

        def work():
            ctx.launch("rest", 100_000_000).result(200)
            ctx.launch("rest", 1000, signal=(event, 1))

        timer = threading.Timer(0.03, work)
        timer.start()
        event.wait(1, timeout=30)
        timer.join()
        assert event.value == 1


def test_the_driver_calls_of_callbacks_use_up_a_seeded_timeout():
    with context(seed=0) as ctx:
        stream = ctx.stream(method="blocking", depth=200)
        futures = [stream.call(ctx.rpc, "sum", 1, 2) for _ in range(100)]
        start = ctx.device.clock()
        futures[0].result()
        with pytest.raises(dp.WaitTimeout):
            stream.synchronize(timeout=10 * (ctx.device.clock() - start))


def test_the_driver_calls_of_a_condition_use_up_a_seeded_timeout():
    with context(seed=0) as ctx:
        start = ctx.device.clock()
        with pytest.raises(dp.WaitTimeout):
            ctx.device.wait_until(lambda: ctx.rpc("sum", 0, 0), timeout=0.5)
        assert ctx.device.clock() - start == pytest.approx(0.5, abs=0.05)


def test_a_sleep_in_a_callback_does_not_change_a_seeded_run():
    def run(seconds):
        with context(seed=4) as ctx:
            log, order = [], words(ctx, 5)

            def callback(_):
                time.sleep(seconds)
                log.append(("callback", ctx.rpc("sum", 1, 2), ctx.device.clock()))

            ctx.launch("nothing").add_done_callback(callback)
            ctx.launch("rest", 50).result()
            log.append("script")
            ctx.launch("sign_in", order, threads=4).result()
            return log, list(order.read(np.uint64)), ctx.device.clock()

    assert run(1.2) == run(0)


@pytest.mark.parametrize("seed", MODES)
def test_a_timeout_on_a_computing_kernel_says_how_far_it_has_got(seed):
    with context(seed=seed) as ctx:
        buffer = words(ctx, 128)
        future = ctx.launch("churn", buffer, FOREVER)
        ctx.device.wait_until(lambda: buffer.read(np.uint64)[127] > 1000)
        with pytest.raises(dp.WaitTimeout, match="raise timeout=") as raised:
            future.result(timeout=0.0001)
        progress = re.search(
            r"kernel 'churn', rank 0 of 1 is still computing\. It is at behaviour\.c:\d+, "
            r"after ([\d,]+) instructions and (\S+) s of device time",
            str(raised.value),
        )
        instructions = int(progress[1].replace(",", ""))
        assert instructions > 3 * 4 * 128  # a load, an addition and a store, for four passes
        assert float(progress[2]) == pytest.approx(instructions * 4 / 1.8e9, rel=0.01)


@pytest.mark.parametrize("seed", MODES)
def test_a_polling_kernel_is_not_called_slow(seed):
    with context(seed=seed) as ctx:
        future = ctx.launch("await_flag", words(ctx, 1))
        ctx.device.wait_until(lambda: "polling" in ctx.device.describe())
        with pytest.raises(dp.WaitTimeout) as raised:
            future.result(timeout=0.01)
        assert "computing" not in str(raised.value)
        assert "raise timeout=" not in str(raised.value)


@pytest.mark.parametrize("seed", MODES)
def test_a_timeout_on_a_timed_loop_says_what_to_raise(seed):
    with context(seed=seed) as ctx:
        future = ctx.launch("rest", 500_000)
        ctx.device.wait_until(lambda: "polling" in ctx.device.describe())
        text = r"waits for nothing but the clock, at behaviour\.c:86\. .* raise timeout="
        with pytest.raises(dp.WaitTimeout, match=text):
            future.result(timeout=0.01)


def test_an_await_that_is_given_up_names_the_timeout_of_the_device():
    async def never(ctx):
        await ctx.launch("nothing", wait=(ctx.sync_event(publisher="cpu", subscriber="dpa"), 1))

    with context(seed=0, timeout=0.25) as ctx, pytest.raises(dp.WaitTimeout, match=r"0\.25 s"):
        asyncio.run(never(ctx))
