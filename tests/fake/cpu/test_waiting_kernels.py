"""Timers, time boxes and counters, as a user's script sees them."""

import numpy as np
import pytest

import doca_py as dp

SOURCE = """
#include <doca_dpa_dev.h>
#include <dpaintrin.h>
#define TIME __dpa_thread_time()
#define NAP(n) for (uint64_t from = TIME; TIME - from < n;)

__dpa_rpc__ uint64_t ticks(uint64_t n)
{
    uint64_t start = TIME, next = start + 100;
    for (unsigned k = 0; k < n;)
        if (TIME >= next) { next += 100; k++; }
    return TIME - start;
}

__dpa_global__ void time_box(uint64_t *m, uint64_t n)
{
    uint64_t count = 0;
    for (uint64_t end = TIME + n; TIME < end; count++)
        __atomic_fetch_add(m, 1, __ATOMIC_RELAXED);
    m[1 + doca_dpa_dev_thread_rank()] = count;
}

__dpa_global__ void count_in_memory(volatile uint64_t *m) { while (!m[0]) m[1]++; }
__dpa_rpc__ uint64_t progress(volatile uint64_t *m) { return m[1]; }

__dpa_global__ void count_until_told(volatile uint64_t *m, uint64_t n)
{
    if (doca_dpa_dev_thread_rank()) {
        NAP(n);
        m[0] = 1;
        return;
    }
    uint64_t count = 0, start = __dpa_thread_inst_ret();
    while (!m[0])
        count++;
    m[1] = count;
    m[2] = __dpa_thread_inst_ret() - start;
}

__dpa_global__ void back_off(volatile uint64_t *m, uint64_t n)
{
    if (doca_dpa_dev_thread_rank()) {
        NAP(n);
        m[0] = TIME;
        return;
    }
    uint64_t naps = 0;
    for (; !m[0]; naps++)
        NAP(100);
    m[1] = naps;
    m[2] = TIME - m[0];
}

__dpa_global__ void scan(volatile uint64_t *m, uint64_t n)
{
    if (doca_dpa_dev_thread_rank()) {
        NAP(n);
        m[37] = 1;
        return;
    }
    uint32_t at = 0;
    while (!m[at])
        if (++at == 64)
            at = 0;
    m[0] = at;
}

__dpa_rpc__ uint64_t look_up_rarely(volatile uint64_t *m, uint64_t n)
{
    uint64_t end = TIME + n;
    for (uint32_t i = 0; !m[0]; i++)
        if (i % 1024 == 0 && TIME > end)
            break;
    return TIME - end;
}

/* Rank 0 lends its stack: it counts in one word, until rank 1 has seen n and sets the other. */
__dpa_global__ void lend_stack(volatile uint64_t *m, uint64_t n)
{
    volatile uint64_t own[2] = {0, 0}, *lent;
    if (doca_dpa_dev_thread_rank()) {
        while (!(lent = (volatile uint64_t *)m[0]));
        NAP(100);
        while (lent[1] < n);
        lent[0] = 7;
        return;
    }
    m[0] = (uint64_t)own;
    while (!own[0])
        if (n)
            own[1]++;
    m[1] = own[0];
}
"""
INSTRUCTIONS_PER_MICROSECOND = 1800 // 4


@pytest.fixture(params=[("-O0", 1), ("-O2", 0), ("-O2", None)], ids=str)
def ctx(request):
    level, seed = request.param
    with dp.open("fake", seed=seed) as device:
        yield device.context(dp.Program.from_source(SOURCE, cflags=[level]))


def run(ctx, kernel, n, threads=2):
    words = ctx.to_device(bytes(32))
    ctx.launch(kernel, words, n, threads=threads).result()
    return words.read(np.uint64).tolist()


def test_a_periodic_timer_keeps_time(ctx):
    assert [ctx.rpc("ticks", n) for n in (10, 500)] == [1000, 50_000]


def test_a_poll_that_seldom_reads_the_clock_ends_at_its_time_limit(ctx):
    late = ctx.rpc("look_up_rarely", ctx.to_device(bytes(8)), 500_000)
    assert late < 1024 * 20 // INSTRUCTIONS_PER_MICROSECOND


def test_a_long_scan_of_many_flags_finds_the_one_that_is_set(ctx):
    flags = ctx.to_device(bytes(512))
    ctx.launch("scan", flags, 500_000, threads=2).result()
    assert flags.read(np.uint64)[0] == 37


def test_work_in_a_time_box_grows_with_the_box(ctx):
    (total, short, *_), (_, long, *_) = (run(ctx, "time_box", n, 1) for n in (1000, 50_000))
    assert total == short > 1000 * INSTRUCTIONS_PER_MICROSECOND // 50
    assert long == pytest.approx(50 * short, rel=0.002)


def test_no_atomic_addition_is_lost_between_threads(ctx):
    total, *counts = run(ctx, "time_box", 500, threads=3)
    assert total == sum(counts)
    assert min(counts) == pytest.approx(max(counts), rel=0.05)  # a seed adds short stalls


def test_a_counter_rises_between_two_rpcs_and_stops_when_told(ctx):
    words = ctx.to_device(bytes(16))
    counting = ctx.launch("count_in_memory", words)
    seen = [ctx.rpc("progress", words) for _ in range(4)]
    # An RPC takes 10 ms, and an iteration fewer than 20 instructions.
    assert min(np.diff(seen)) > 10_000 * INSTRUCTIONS_PER_MICROSECOND // 20
    words.write(np.uint64(1))
    counting.result()
    assert words.read(np.uint64)[1] >= seen[-1]


def test_a_count_in_a_register_covers_the_whole_wait(ctx):
    _, count, instructions, _ = run(ctx, "count_until_told", 20_000)
    assert instructions == pytest.approx(20_000 * INSTRUCTIONS_PER_MICROSECOND, rel=0.005)
    assert 2.9 < instructions / count < 16


def test_a_loop_that_backs_off_counts_its_naps_and_answers_within_one(ctx):
    _, naps, latency, _ = run(ctx, "back_off", 30_050)
    assert naps in (301, 302)
    assert latency <= 121


@pytest.mark.parametrize("n", [0, 100_000])
def test_a_stack_can_hold_a_flag_or_a_counter_for_another_thread(ctx, n):
    assert run(ctx, "lend_stack", n)[1] == 7
