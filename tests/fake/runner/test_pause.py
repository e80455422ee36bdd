"""A debugger pauses the scheduler from inside an event, on whichever thread runs the device."""

import asyncio
import concurrent.futures
import threading
import time

import numpy as np
import pytest

from tests.fake.support import MODES, context, words

PAUSE = 0.6
"""Longer than every time limit here."""


def stop_after(device, delay, seconds, seen):
    """Nothing public pauses a device yet, so this reaches for the scheduler."""
    from doca_py._fake.sim.lock import atomically

    scheduler = device._runtime.card.scheduler

    def stop():
        with scheduler.paused():
            before = scheduler.clock()
            time.sleep(seconds)
            seen.append(scheduler.clock() - before)

    atomically(scheduler.after, delay, stop)


def by_result(future):
    future.result()


def by_wait(future):
    assert concurrent.futures.wait([future], 0.5).done


def by_await(future):
    async def main():
        await future

    asyncio.run(main())


@pytest.mark.parametrize("seed", MODES)
@pytest.mark.parametrize("wait", [by_result, by_wait, by_await])
def test_a_pause_uses_up_no_timeout(seed, wait):
    with context(seed=seed, timeout=0.5) as ctx:
        seen = []
        ctx.launch("rest", 10).result(60)
        future = ctx.launch("rest", 20_000)
        stop_after(ctx.device, 1e-5, PAUSE, seen)
        wait(future)
        assert seen == [0]


def test_a_pause_of_an_idle_live_device_stops_its_clock_and_its_watchdog():
    with context(watchdog=0.5) as ctx:
        flag = words(ctx, 1)
        future = ctx.launch("await_flag", flag)
        ctx.device.wait_until(lambda: "polling" in ctx.device.describe())
        before = ctx.device.clock()
        with ctx.device._runtime.card.scheduler.paused():
            time.sleep(PAUSE)
        assert ctx.device.clock() - before < PAUSE
        flag.fill(1)
        future.result()


def test_a_pause_holds_the_device_against_other_threads():
    with context() as ctx:
        results = []
        thread = threading.Thread(target=lambda: results.append(ctx.rpc("sum", 1, 2)))
        with ctx.device._runtime.card.scheduler.paused():
            thread.start()
            thread.join(0.05)
            assert not results
        thread.join()
        assert results == [3]


@pytest.mark.parametrize("in_callback", [False, True])
def test_a_seed_takes_the_same_path_after_a_pause(in_callback):
    def run(seconds):
        with context(seed=2, timeout=0.3) as ctx:
            order, log = words(ctx, 9), []
            stream = ctx.stream(method="blocking")

            def work():
                stop_after(ctx.device, 1e-6, seconds, log)
                log.append(ctx.rpc("sum", 1, 2))
                ctx.launch("sign_in", order, threads=8).result()

            first = stream.call(work) if in_callback else work()
            ctx.launch("rest", 100).result()
            log.append("rested")
            if first:
                first.result()
            return log, list(order.read(np.uint64)), ctx.device.clock()

    assert run(PAUSE) == run(0)
