"""Faults on demand, and the device profile."""

import dataclasses

import pytest

import doca_py as dp
from tests.fake.support import BEHAVIOUR, FLUSH, MODES, context, copier, words


@pytest.fixture
def ctx():
    with context(seed=0) as ctx:
        yield ctx


def test_the_nth_call_fails_with_the_chosen_status(ctx):
    ctx.device.faults.fail_call("doca_dpa_mem_alloc", "DOCA_ERROR_NO_MEMORY", nth=2)
    ctx.alloc(8)
    with pytest.raises(dp.DocaError) as raised:
        ctx.alloc(8)
    assert (raised.value.function, raised.value.code) == ("doca_dpa_mem_alloc", 7)
    ctx.alloc(8)


def test_every_call_fails_until_the_faults_are_cleared(ctx):
    ctx.device.faults.fail_call("doca_dpa_rpc", "AGAIN", nth=None)
    for _ in range(3):
        with pytest.raises(dp.DocaError, match="DOCA_ERROR_AGAIN"):
            ctx.rpc("sum", 1, 2)
    ctx.device.faults.clear()
    assert ctx.rpc("sum", 1, 2) == 3


@pytest.mark.parametrize("seed", MODES)
def test_a_delayed_copy_lands_late(seed):
    with context(seed=seed) as ctx:
        rig = copier(ctx)
        ctx.device.faults.delay_copy(0.05)
        start = ctx.device.clock()
        ctx.rpc("copy", rig.state, FLUSH)
        rig.done.wait(1)
        assert ctx.device.clock() - start >= 0.05
        assert rig.dst.all()


@pytest.mark.parametrize("report", [False, True])
def test_a_dropped_copy_moves_nothing(ctx, report):
    rig = copier(ctx)
    ctx.device.faults.drop_copy(report=report)
    ctx.rpc("copy", rig.state, FLUSH)
    ctx.launch("rest", 500).result()
    assert (rig.dst.any(), rig.done.value) == (False, report)
    ctx.rpc("copy", rig.state, FLUSH)
    rig.done.wait(1 + report)
    assert rig.dst.all()


def test_an_exhausted_heap_refuses_and_recovers(ctx):
    ctx.device.faults.exhaust_heap()
    with pytest.raises(dp.DocaError, match="0 free"):
        ctx.alloc(1)
    ctx.device.faults.clear()
    ctx.alloc(1)


def test_a_kill_reaches_work_in_flight_and_a_new_context_works(ctx):
    future = ctx.launch("await_flag", words(ctx, 1))
    ctx.device.faults.kill()
    with pytest.raises(dp.KernelFault, match="device-killed"):
        future.result()
    assert ctx.device.context(BEHAVIOUR).rpc("sum", 1, 2) == 3


@pytest.mark.parametrize(
    ("ask", "says"),
    [
        (lambda faults: faults.fail_call("doca_dpa_alloc"), "no function"),
        (lambda faults: faults.fail_call("doca_dpa_rpc", "DOCA_SUCCESS"), "cannot fail with"),
        (lambda faults: faults.fail_call("ibv_reg_mr", "DOCA_ERROR_DRIVER"), "ENOMEM"),
        (lambda faults: faults.drop_copy(nth=0), "from 1"),
        (lambda faults: faults.delay_copy(-1), "zero or more"),
        (lambda faults: faults.delay_copy("1"), "a number"),
    ],
)
def test_a_fault_that_makes_no_sense_is_refused(ctx, ask, says):
    with pytest.raises(dp.Error, match=says):
        ask(ctx.device.faults)


def test_the_profile_sets_the_limits():
    profile = dp.DeviceProfile(
        eus=4, max_threads=1, max_threads_per_kernel=3, heap_size=4096, max_wait_threshold=9
    )
    with context(profile=dataclasses.replace(profile, max_queue_size=16)) as ctx:
        assert (ctx.limits.eus, ctx.limits.max_threads_per_launch) == (4, 3)
        buffer = ctx.alloc(4096)
        ctx.thread("again", 0)
        launch = ctx.device.driver.doca_dpa_kernel_launch_update_set
        nothing = ctx.device.load(BEHAVIOUR).function("nothing")
        for beyond, says in [
            (lambda: ctx.alloc(1), "do not fit"),
            (lambda: ctx.thread("again", 0), "1 threads at most"),
            (lambda: ctx.completion(17), "from 1 to 16"),
            (lambda: launch(ctx.raw, ctx.sync_event().raw, 10, None, 0, 1, nothing), "from 0 to 9"),
        ]:
            with pytest.raises(dp.DocaError, match=says):
                beyond()
        buffer.close()
        ctx.alloc(4096)


@pytest.mark.parametrize(
    "field", [{"eus": 0}, {"eus": 1.5}, {"clock_hz": "fast"}, {"stack_size": 100}, {"eus": 10**9}]
)
def test_a_profile_that_makes_no_sense_is_refused(field):
    with pytest.raises(dp.Error, match=next(iter(field))):
        dp.DeviceProfile(**field)
