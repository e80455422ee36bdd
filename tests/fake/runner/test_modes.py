"""What the live mode and the seeded mode each promise."""

import _thread
import asyncio
import gc
import os
import signal
import threading
import time
import tracemalloc

import numpy as np
import pytest

import doca_py as dp
from tests.fake.support import BEHAVIOUR, FLUSH, FOREVER, MODES, context, copier, words

pytestmark = pytest.mark.filterwarnings("error::doca_py.DpaWarning")


def eventually(condition):
    """Poll without calling the library."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def test_a_live_device_runs_while_the_script_polls_an_array():
    with context() as ctx:
        array = dp.host_array(16, np.uint64)
        mmap = ctx.mmap(array)
        ctx.launch("await_host", mmap, mmap.address)
        eventually(lambda: "through a window" in ctx.device.describe())
        array[0] = 41
        eventually(lambda: array[8] == 42)


def test_a_polling_kernel_parks():
    with context(coverage=True) as ctx:
        ctx.launch("await_flag", words(ctx, 1))
        eventually(lambda: "polling" in ctx.device.describe())
        before = ctx.device.coverage()
        time.sleep(0.05)
        assert ctx.device.coverage() == before


def test_a_launch_of_128_threads_starts_no_os_threads():
    with context() as ctx:
        ctx.launch("nothing").result()
        before, flag = threading.active_count(), words(ctx, 1)
        future = ctx.launch("await_flag", flag, threads=128)
        ctx.device.wait_until(lambda: "128 of 190" in ctx.device.describe())
        assert threading.active_count() <= before + 1
        flag.fill(1)
        future.result()


def test_a_seeded_device_advances_only_inside_the_library():
    with context(seed=0) as ctx:
        rig = copier(ctx)
        ctx.rpc("copy", rig.state, FLUSH)
        time.sleep(0.02)
        assert not rig.dst.any()
        while not rig.done.value:
            pass
        assert rig.dst.all()


def test_done_and_await_advance_a_seeded_device():
    async def awaited(future):
        await future

    with context(seed=0) as ctx:
        future = ctx.launch("rest", 5_000_000)
        assert any(future.done() for _ in range(100))
        asyncio.run(awaited(ctx.launch("rest", 5_000_000)))
        assert ctx.device.clock() == pytest.approx(10, abs=0.01)


def run_of(seed):
    """The order of four threads, and the time at which a copy ended."""
    with context(seed=seed) as ctx:
        order, rig = words(ctx, 5), copier(ctx)
        ctx.launch("sign_in", order, threads=4).result()
        ctx.rpc("copy", rig.state, FLUSH)
        rig.done.wait(1)
        return tuple(order.read(np.uint64)[1:]), ctx.device.clock()


def test_one_seed_gives_one_run_and_seeds_differ():
    runs = [run_of(seed) for seed in range(20)]
    assert runs == [run_of(seed) for seed in range(20)]
    assert len({order for order, _ in runs}) >= 6
    assert len({moment for _, moment in runs}) == 20


def test_the_environment_gives_the_defaults(monkeypatch):
    monkeypatch.setenv("DOCA_PY_SEED", "7")
    assert run_of(None) == run_of(7)
    monkeypatch.setenv("DOCA_PY_CHECKS", "all")
    with context() as ctx, pytest.warns(dp.DpaWarning, match="uninitialised-read"):
        ctx.launch("increment", ctx.alloc(8)).result()


def test_a_lost_update_is_found_within_20_seeds_and_replays():
    def count(device):
        ctx = device.context(BEHAVIOUR)
        counter = words(ctx, 1)
        ctx.launch("increment", counter, threads=2).result()
        return int(counter.read(np.uint64)[0])

    counts = dp.explore(count, seeds=20)
    assert set(counts) == {1, 2}
    assert dp.explore(count, seeds=[counts.index(1)] * 3) == [1, 1, 1]


def test_two_threads_that_the_host_notifies_in_turn_can_lose_an_update():
    def count(device):
        ctx = device.context(BEHAVIOUR)
        done = ctx.sync_event()
        job = ctx.to_device(np.array([done.handle, 0], np.uint64))
        threads = [ctx.thread("increment_and_finish", job) for _ in range(2)]
        for thread in threads:
            thread.run()
            thread.notify()
        done.wait(2)
        return int(job.read(np.uint64)[1])

    for first in (0, 20):
        assert set(dp.explore(count, seeds=range(first, first + 20))) == {1, 2}


@pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
def test_no_seed_lets_the_host_answer_before_the_load_that_follows_a_greeting():
    for seed in range(10):
        with context(seed=seed) as ctx:
            array = dp.host_array(16, np.uint64)
            mmap = ctx.mmap(array)
            future = ctx.launch("greet_and_poll", mmap, mmap.address)
            ctx.device.wait_until(lambda array=array: array[8])
            array[0] = 1
            with pytest.raises(dp.WaitTimeout, match="window-stale-read"):
                future.result(timeout=0.01)


def test_a_seeded_wait_that_nothing_could_end_fails_at_once(alone):
    with context(seed=0, timeout=100) as ctx:
        flag = words(ctx, 1)
        future = ctx.launch("await_flag", flag)
        with pytest.raises(dp.WaitTimeout, match="nothing could still end it") as raised:
            future.result()
        assert "polling at behaviour.c" in raised.value.state
        flag.fill(1)
        future.result()


def test_threads_that_all_wait_in_vain_fail_at_once(alone):
    with context(seed=0) as ctx:
        event, errors = ctx.sync_event(), []

        def wait(timeout):
            with pytest.raises(dp.WaitTimeout, match="nothing could") as raised:
                event.wait(1, timeout=timeout)
            errors.append(raised.value)

        thread = threading.Thread(target=wait, args=[100])
        thread.start()
        wait(150)
        thread.join()
        assert len(errors) == 2


def test_a_wait_in_vain_beside_blocked_threads_fails_the_same_way_after_its_timeout():
    with context(seed=0) as ctx:
        event, over, errors = ctx.sync_event(), threading.Event(), []

        def wait():
            try:
                event.wait(1, timeout=0.05)
            except dp.WaitTimeout as error:
                errors.append(str(error))
            over.set()

        threads = [threading.Thread(target=over.wait), threading.Thread(target=wait)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert "nothing could still end it" in errors[0]


def test_a_thread_that_was_just_woken_or_will_time_out_may_still_end_a_seeded_wait():
    with context(seed=0) as ctx:
        for pause in (None, 0.02) * 3:
            event, go = ctx.sync_event(), threading.Event()
            thread = threading.Thread(
                target=lambda e, g, p: (g.wait(p), e.set(1)), args=(event, go, pause)
            )
            thread.start()
            if pause is None:
                go.set()
            event.wait(1)
            thread.join()


def test_another_thread_may_still_end_a_seeded_wait():
    with context(seed=0) as ctx:
        array = dp.host_array(16, np.uint64)
        mmap = ctx.mmap(array)
        timer = threading.Timer(0.05, array.__setitem__, [0, 41])
        timer.start()
        ctx.launch("await_host", mmap, mmap.address).result()
        timer.join()
        assert array[8] == 42


def callback_order(seed):
    with context(seed=seed) as ctx:
        log, gate = [], ctx.sync_event()

        def callback(name, awaited):
            log.append(f"{name} waits")
            gate.wait(awaited)
            log.append(f"{name} got {ctx.rpc('sum', awaited, 1)}")
            gate.add(1)

        future = ctx.launch("nothing")
        for index, name in enumerate("abc"):
            waiter = ctx.launch("nothing", wait=(gate, 1))
            waiter.add_done_callback(lambda _, name=name, index=index: callback(name, 3 - index))
        future.result()
        gate.set(1)
        gate.wait(4)
        return tuple(log)


def test_seeded_callbacks_may_wait_for_each_other_and_still_repeat():
    orders = [callback_order(seed) for seed in range(8)]
    assert orders == [callback_order(seed) for seed in range(8)]
    assert len(set(orders)) > 1
    for order in orders:
        assert [line for line in order if "got" in line] == ["c got 2", "b got 3", "a got 4"]


def test_a_seeded_callback_times_out_before_a_longer_wait_does(alone):
    with context(seed=0) as ctx:
        never, done = ctx.sync_event(), ctx.sync_event()

        def callback(_):
            try:
                never.wait(1, timeout=30)
            except dp.WaitTimeout:
                done.set(1)

        ctx.launch("nothing").add_done_callback(callback)
        done.wait(1, timeout=100)


def test_a_seeded_callback_that_blocks_elsewhere_does_not_block_the_script():
    with context(seed=0, timeout=0.5) as ctx:
        gate, done = threading.Event(), ctx.sync_event()
        future = ctx.launch("nothing")
        future.add_done_callback(lambda _: gate.wait() and done.set(1))
        future.result()
        gate.set()
        done.wait(1)


@pytest.mark.parametrize("seed", MODES)
def test_ctrl_c_ends_a_wait_and_the_kernel_goes_on(seed, ctrl_c):
    with context(seed=seed) as ctx:
        buffer, rounds = words(ctx, 128), 128 * 4000
        future, handler = ctx.launch("churn", buffer, rounds), signal.getsignal(signal.SIGINT)
        for _ in range(5):
            timer = threading.Timer(0.003, _thread.interrupt_main)
            with pytest.raises(KeyboardInterrupt):  # noqa: PT012
                timer.start()
                ctx.sync_event().wait(1)
            timer.join()
        future.result()
        assert signal.getsignal(signal.SIGINT) is handler
        assert buffer.read(np.uint64).sum() == rounds * (rounds - 1) // 2


@pytest.mark.parametrize("seed", MODES)
def test_closing_ends_an_rpc_that_another_thread_is_in(seed):
    with context(seed=seed) as ctx:
        event, errors = ctx.sync_event(), []

        def call():
            with pytest.raises(dp.Error) as raised:
                ctx.rpc("poll_event", event)
            errors.append(raised.value)

        thread = threading.Thread(target=call)
        thread.start()
        eventually(lambda: "polling" in ctx.device.describe())
        ctx.close()
        thread.join()
        assert not isinstance(errors[0], dp.WaitTimeout)


def test_opening_and_closing_leaves_nothing_behind(scale):
    def cycles(count):
        for index in range(count):
            with context(seed=index if index % 2 else None) as ctx:
                rig = copier(ctx)
                ctx.rpc("copy", rig.state, FLUSH)
                rig.done.wait(1)
                ctx.launch("churn", words(ctx, 128), 1)
        del ctx, rig
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
        return held, threading.active_count(), len(os.listdir("/dev/fd"))

    cycles(6)
    tracemalloc.start()
    try:
        before, after = cycles(2), cycles(scale(16, 1000))
    finally:
        tracemalloc.stop()
    assert after[0] - before[0] < 50_000
    assert after[1] <= before[1]
    assert after[2] <= before[2]


def test_a_handler_that_raises_in_mid_kernel_kills_the_context_and_not_the_device():
    def interrupt(number, frame):
        if frame.f_code.co_name == "unit":
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise TimeoutError

    with context(seed=0) as ctx:
        ctx.launch("churn", words(ctx, 128), 1000).result()
        future = ctx.launch("churn", words(ctx, 128), FOREVER)
        previous = signal.signal(signal.SIGVTALRM, interrupt)
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
            with pytest.raises(TimeoutError):
                future.result()
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, previous)
        with pytest.raises(dp.KernelFault, match="stopped by TimeoutError"):
            future.result()
        assert ctx.device.context(BEHAVIOUR).rpc("sum", 1, 2) == 3


@pytest.mark.parametrize("seed", MODES)
def test_callbacks_run_during_a_long_rpc(seed):
    with context(seed=seed) as ctx:
        event = ctx.sync_event(publisher="cpu", subscriber="dpa")
        ctx.launch("churn", words(ctx, 128), FOREVER)
        ctx.launch("rest", 100).add_done_callback(lambda _: event.set(5))
        assert ctx.rpc("poll_event", event) == 5
