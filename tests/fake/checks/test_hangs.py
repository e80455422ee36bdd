"""A hang names its cause, and work that is left at close is reported. Each cure is applied."""

import re
import types
from contextlib import suppress
from pathlib import Path

import pytest

import doca_py as dp
from tests.fake.cpu.lines import line_of
from tests.fake.support import DEFER, FLUSH, codes, context, words

SOURCE = Path(__file__).with_name("hangs.c")
PROGRAMS = {
    (level, mended): dp.Program(SOURCE, defines={"MENDED": int(mended)}, cflags=[level])
    for level in ("-O0", "-O2")
    for mended in (False, True)
}
CASES = []

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")


def case(code, marker, says, checks="default"):
    def register(scenario):
        CASES.append(pytest.param(scenario, code, marker, says, checks, id=scenario.__name__))
        return scenario

    return register


def job(ctx, kernel=None, **fields):
    made = types.SimpleNamespace(host=dp.host_array(128), steps=ctx.sync_event())
    Job, mmap = ctx.struct("job"), ctx.mmap(made.host)
    made.args = ctx.alloc(dp.sizeof(Job))
    made.thread = kernel and ctx.thread(kernel, made.args)
    completion = ctx.completion(4, thread=made.thread)
    queues = {"completion": completion, "ops": ctx.async_ops(4, completion=completion)}
    made.args.write(Job(steps=made.steps, mmap=mmap, address=mmap.address, **queues, **fields))
    made.request = lambda: made.args.write(b"\1", offset=dp.sizeof(Job) - 8)
    if kernel:
        made.thread.run()
    return made


@case("lock-not-released", "lock", r"rank \d of 2 took the lock here, and ended without")
def leaked_lock(ctx, mended):
    mmap = ctx.mmap(dp.host_array(128))
    ctx.launch("leak_a_lock", ctx.to_device(bytes(4)), mmap, mmap.address, threads=2).result()


@case("lock-not-released", "lock", "already holds it")
def lock_taken_twice(ctx, mended):
    ctx.launch("lock_twice", ctx.to_device(bytes(4))).result()


@case("lock-not-released", "lock", "is itself polling")
def locks_in_two_orders(ctx, mended):
    ctx.launch("lock_in_two_orders", ctx.to_device(bytes(12)), threads=2).result()


@case("lock-not-released", "ticket", "ended without releasing it")
def leaked_ticket_lock(ctx, mended):
    ctx.launch("leak_a_ticket", ctx.to_device(bytes(8)), threads=3).result()


@case("lock-not-released", "back_off", "ended without releasing it")
def leaked_lock_with_a_random_back_off(ctx, mended):
    ctx.launch("leak_with_back_off", ctx.to_device(bytes(4)), threads=2).result(0.001)


@case("lock-not-released", "try", "ended without releasing it")
def leaked_lock_that_holds_its_owner(ctx, mended):
    ctx.launch("leak_with_owners", ctx.to_device(bytes(4)), threads=2).result(0.001)


@case("lock-not-released", "count", "ended without releasing it")
def leaked_lock_of_adds(ctx, mended):
    ctx.launch("leak_a_count", ctx.to_device(bytes(4)), threads=2).result(0.0003)


@case("lock-not-released", "permit", "ended without releasing it")
def leaked_semaphore(ctx, mended):
    ctx.launch("leak_a_permit", ctx.to_device(b"\2\0\0\0"), threads=3).result(0.001)


@case("lock-not-initialised", "lock", "a lock that was never written")
def lock_in_fresh_memory(ctx, mended):
    ctx.launch("lock_once", ctx.to_device(bytes(4)) if mended else ctx.alloc(4), threads=2).result()


@case("rank-left-barrier", None, "rank 2 of 4 has ended", checks="all")
def barrier_with_a_counter(ctx, mended):
    ctx.launch("leave_a_counter", ctx.to_device(bytes(4)), threads=4).result()


@case("rank-left-barrier", None, "rank 2 of 4 has ended", checks="all")
def barrier_with_flags(ctx, mended):
    ctx.launch("leave_flags", ctx.to_device(bytes(16)), threads=4).result()


@case("rank-left-barrier", None, "rank 2 of 4 has ended", checks="all")
def barrier_with_an_event(ctx, mended):
    ctx.launch("leave_an_event", ctx.sync_event(subscriber="dpa"), threads=4).result()


@case("code-after-reschedule", "two_steps", "does not return")
def code_after_reschedule(ctx, mended):
    made = job(ctx, "two_steps")
    made.thread.notify()
    made.thread.notify()
    made.steps.wait(1)


@case("code-after-reschedule", "after_a_nap", "does not return")
def code_after_a_helper_that_reschedules(ctx, mended):
    made = job(ctx, "step_in_a_helper")
    made.thread.notify()
    made.thread.notify()
    made.steps.wait(1)


@case("code-after-reschedule", None, "does not return")
def loop_around_reschedule(ctx, mended):
    made = job(ctx, "counted_steps")
    for step in (1, 2):
        made.thread.notify()
        made.steps.wait(step)


@case("store-wakes-nothing", "serve", "wrote to offset 56 .* after it was last woken")
def store_just_before_it_sleeps(ctx, mended):
    made = job(ctx, "serve")
    made.thread.notify()
    made.steps.wait(1)
    made.request()
    if mended:
        made.thread.notify()
    made.steps.wait(2)


def store_then_wait(ctx, mended, store):
    made = job(ctx, "serve")
    made.thread.notify()
    ctx.device.wait_until(lambda: "1 activation" in ctx.device.describe())
    store(made)
    if mended:
        made.thread.notify()
    made.steps.wait(2)


@case("store-wakes-nothing", "serve", "what it had read of mmap 1 .* changed")
def store_to_host_memory(ctx, mended):
    store_then_wait(ctx, mended, lambda made: made.host.put(0, 1))


@case("store-wakes-nothing", "serve", r"test_hangs.py:\d+ wrote to offset 56")
def store_to_the_heap(ctx, mended):
    store_then_wait(ctx, mended, lambda made: made.request())


@case("transfer-lost", "post", "this copy on async ops 1 was lost")
def lost_copy(ctx, mended):
    made = job(ctx, "serve")
    ctx.device.faults.drop_copy()
    for _ in range(1 + mended):
        ctx.rpc("post_once", made.args)
    made.steps.wait(1)


@case("work-abandoned", "post", "was never flushed", checks="all")
def unflushed_at_close(ctx, mended):
    ctx.launch("post_and_leave", job(ctx).args).result()


@case("work-abandoned", "post", "is in flight", checks="all")
def in_flight_at_close(ctx, mended):
    ctx.device.faults.delay_copy(0.01)
    ctx.launch("post_and_leave", job(ctx, flags=FLUSH).args).result()


def close_while_spinning(ctx, mended, made):
    ctx.device.wait_until(lambda: "polling" in ctx.device.describe())
    if mended:
        made.request()
        made.steps.wait(2)


@case("closed-while-running", "spin", "thread 1 'spin' is closed while it is polling", checks="all")
def thread_running_at_close(ctx, mended):
    made = job(ctx, "spin")
    made.thread.notify()
    close_while_spinning(ctx, mended, made)
    made.thread.close()


@case("closed-while-running", "spin", "kernel 'spin', .* is closed while", checks="all")
def kernel_running_at_close(ctx, mended):
    made = job(ctx, step=1)
    ctx.launch("spin", made.args)
    close_while_spinning(ctx, mended, made)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(("scenario", "code", "marker", "says", "checks"), CASES)
def test_the_cause_is_named_and_nothing_else(scenario, code, marker, says, checks, level):
    for seed in range(3):
        program = PROGRAMS[level, False]
        with context(program, seed=seed, checks=checks, timeout=1) as ctx, suppress(dp.WaitTimeout):
            scenario(ctx, False)
        assert set(codes(ctx.device)) == {code}
        finding = ctx.device.findings[0]
        assert re.search(says, finding.message)
        assert marker is None or finding.line == line_of(SOURCE, marker)


@pytest.mark.parametrize(("scenario", "code", "marker", "says", "checks"), CASES)
def test_the_cure_works(scenario, code, marker, says, checks):
    for seed in range(5):
        with context(PROGRAMS["-O2", True], seed=seed, checks=checks) as ctx:
            scenario(ctx, True)
        assert codes(ctx.device) == []


@pytest.mark.parametrize("scenario", [barrier_with_a_counter, barrier_with_flags])
def test_by_default_a_barrier_is_only_named_as_a_possible_cause(scenario):
    with context(PROGRAMS["-O2", False], seed=0, timeout=1) as ctx:
        with pytest.raises(dp.WaitTimeout, match=r"possible cause: .* rank 2 of 4 has ended"):
            scenario(ctx, False)
        assert codes(ctx.device) == []


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    "kernel",
    [
        "await_the_host",
        "set_up_once",
        "share_out_work",
        "hold_two_locks",
        "serve_if_enabled",
        "serve_in_one_mode",
    ],
)
def test_a_kernel_that_is_slow_or_waits_for_the_host_is_not_blamed(kernel, level):
    checks = ["default", "rank-left-barrier"]
    with context(PROGRAMS[level, False], seed=0, checks=checks) as ctx:
        with pytest.raises(dp.WaitTimeout):
            ctx.launch(kernel, ctx.to_device(bytes(32)), threads=3).result(0.0005)
        assert codes(ctx.device) == []


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("kernel", ["take_turns", "take_turns_with_bits"])
def test_a_lock_that_changes_hands_is_not_blamed_whenever_a_wait_ends(kernel, level):
    for seed in range(6):
        with context(PROGRAMS[level, False], seed=seed) as ctx:
            future = ctx.launch(kernel, ctx.to_device(bytes(4)), threads=4)
            while not future.done():
                with suppress(dp.WaitTimeout):
                    future.result(0)
        assert codes(ctx.device) == []


@pytest.mark.parametrize(
    "kernel",
    ["hoisted", "deleted", *(f"hoisted_beside_{what}" for what in ("a_count", "a_poll", "work"))],
)
@pytest.mark.parametrize("mended", [False, True])
def test_a_flag_that_is_not_volatile(kernel, mended):
    with context(PROGRAMS["-O2", mended], seed=0, timeout=0.1) as ctx:
        flag = ctx.to_device(bytes(8))
        future = ctx.launch(kernel, flag)
        with pytest.raises(dp.WaitTimeout) as raised:
            future.result()
        flag.fill(1)
        with suppress(dp.WaitTimeout):
            future.result()
        assert future.done() == mended
    assert codes(ctx.device) == ([] if mended else ["endless-loop"])
    assert ("`volatile`" in str(raised.value)) != mended


@pytest.mark.parametrize("kernel", ["idle_for_ever", "count_for_ever"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_loop_that_never_had_a_test_is_not_blamed_on_a_flag(kernel, level):
    with context(PROGRAMS[level, False], seed=0, timeout=0.1) as ctx:
        with pytest.raises(dp.WaitTimeout, match="in an endless loop") as raised:
            ctx.launch(kernel, ctx.to_device(bytes(8))).result()
        assert not raised.value.findings


def test_a_failed_wait_puts_the_cause_before_earlier_warnings():
    with context(PROGRAMS["-O2", False], seed=0, timeout=1) as ctx:
        ctx.completion(4, thread=job(ctx, "serve").thread)
        with pytest.raises(dp.WaitTimeout) as raised:
            ctx.launch("lock_twice", words(ctx, 1).address).result()
    assert [each.code for each in raised.value.findings] == [
        "lock-not-released",
        "thread-run-early",
    ]


def test_a_timeout_gives_the_value_of_the_awaited_event():
    with context(seed=0) as ctx:
        event = ctx.sync_event()
        event.set(37)
        with pytest.raises(dp.WaitTimeout, match=r"to reach 148 \(it is 37\)"):
            event.wait(148)


def test_a_flushed_transfer_that_asks_for_no_completion_may_be_in_flight_at_close():
    with context(PROGRAMS["-O2", False], seed=0, checks="all") as ctx:
        ctx.device.faults.delay_copy(0.01)
        ctx.launch("post_and_leave", job(ctx, flags=FLUSH | DEFER).args).result()
    assert codes(ctx.device) == []
