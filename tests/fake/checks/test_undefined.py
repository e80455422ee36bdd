"""Undefined C: each mistake is found at its line, and its mended twin is clean."""

import contextlib
from pathlib import Path

import numpy as np
import pytest

import doca_py as dp
from tests.fake.cpu.lines import line_of

SOURCE = Path(__file__).with_name("undefined.c")
OPTIONAL = Path(__file__).with_name("optional.c")
LEVELS = ("-O0", "-O1", "-O2", "-Os")
PROGRAMS = {level: dp.Program(SOURCE, OPTIONAL, cflags=[level]) for level in LEVELS}

UNWRITTEN = "uninitialised-read", "never written, in the stack of RPC"
MISTAKES = {
    "member": ("index-out-of-bounds", "index 4 is outside an array 'uint32_t[4]'"),
    "global": ("index-out-of-bounds", "index 4 "),
    "local": ("index-out-of-bounds", "index 4 "),
    "negative": ("index-out-of-bounds", "index -1 "),
    "row": ("index-out-of-bounds", "'uint8_t[4]'"),
    "long_loop": ("index-out-of-bounds", "index 100 "),
    "divide": ("division-by-zero", "100 is divided by zero"),
    "modulo": ("division-by-zero", "-7 is divided by zero"),
    "too_far": ("invalid-shift", "shifted by 40, outside 0 to 31"),
    "backwards": ("invalid-shift", "shifted by -1, outside 0 to 63"),
    "overlap": ("overlapping-copy", "4-byte memcpy share 3 bytes"),
    "missed": UNWRITTEN,
    "one_path": ("uninitialised-read", "never written"),
    "never_zeroed": ("uninitialised-read", "never written"),
    "stored": UNWRITTEN,
    "one_more": UNWRITTEN,
    "earlier_call": UNWRITTEN,
    "earlier_inlined_call": UNWRITTEN,
    "earlier_activation": UNWRITTEN,
    "as_index": UNWRITTEN,
    "printed": UNWRITTEN,
    "printed_from_the_stack": UNWRITTEN,
    "as_argument": UNWRITTEN,
    "unended": UNWRITTEN,
    "printed_text": UNWRITTEN,
    "padding_compared": UNWRITTEN,
}

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")


@pytest.fixture
def device():
    with dp.open("fake", checks="all") as device:
        yield device


@pytest.fixture(params=LEVELS)
def ctx(request, device):
    return device.context(PROGRAMS[request.param])


def call(ctx, kernel, mended):
    return ctx.rpc(kernel, ctx.to_device(bytes(256)), 4, mended)


@pytest.mark.parametrize("kernel", MISTAKES)
def test_a_mistake_is_found_and_its_hint_mends_it(device, ctx, kernel):
    call(ctx, kernel, mended=1)
    assert device.findings == []
    call(ctx, kernel, mended=0)
    code, words = MISTAKES[kernel]
    assert [(f.code, f.line) for f in device.findings] == [(code, line_of(SOURCE, kernel))]
    assert words in device.findings[0].message


def test_none_is_checked_by_default():
    with dp.open("fake", checks="default") as device:
        ctx = device.context(PROGRAMS["-O2"])
        for kernel in MISTAKES:
            call(ctx, kernel, mended=0)
        assert device.findings == []


def test_one_check_can_be_chosen_alone():
    with dp.open("fake", checks=["division-by-zero"]) as device:
        ctx = device.context(PROGRAMS["-O2"])
        for kernel in ("member", "missed", "divide"):
            call(ctx, kernel, mended=0)
        assert [finding.code for finding in device.findings] == ["division-by-zero"]


def test_an_instrumented_build_sees_a_changed_header(tmp_path):
    (tmp_path / "k.c").write_text(
        '#include "n.h"\n__dpa_rpc__ unsigned long get(void) { return N; }'
    )
    for number in (1, 22):
        (tmp_path / "n.h").write_text(f"#define N {number}")
        with dp.open("fake", checks="all") as device:
            assert device.context(dp.Program(tmp_path / "k.c")).rpc("get") == number


def test_a_long_loop_with_checked_indices_gives_its_sum(ctx):
    assert call(ctx, "long_loop", mended=1) == sum(range(100))


def test_flexible_arrays_and_the_end_of_an_array_are_legal(device, ctx):
    assert call(ctx, "legal", mended=0) == 5
    assert device.findings == []


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("level", LEVELS)
def test_optional_members_and_bit_fields_are_clean(level, seed):
    lines = OPTIONAL.read_text().splitlines()
    kernels = [line[7:].partition(",")[0] for line in lines if line.startswith("KERNEL(")]
    with dp.open("fake", checks="all", seed=seed) as device:
        ctx = device.context(PROGRAMS[level])
        assert [ctx.rpc(kernel, ctx.alloc(512)) for kernel in kernels] == [6] * 13
        assert device.findings == []


def test_stepping_through_unwritten_bits_counts_each_line_once():
    def hits(checks):
        with dp.open("fake", checks=checks, coverage=True) as device:
            ctx = device.context(PROGRAMS["-O0"])
            for kernel in ("by_value", "counted_bits"):
                ctx.rpc(kernel, ctx.alloc(512))
            call(ctx, "member", mended=1)
            return device.coverage()

    assert hits("all") == hits("default")


@pytest.mark.parametrize("checks", ["default", "all"])
def test_a_failed_assertion_quotes_its_expression(checks):
    with dp.open("fake", checks=checks) as device:
        ctx = device.context(PROGRAMS["-O2"])
        call(ctx, "asserts", mended=1)
        with pytest.raises(dp.KernelFault, match='n \\+ mended > 4 && "too few"'):
            call(ctx, "asserts", mended=0)
        assert [(f.code, f.line) for f in device.findings] == [("trap", line_of(SOURCE, "asserts"))]


STACK = """
#include <stdint.h>
uint32_t table[4] = {1, 2, 3, 4};
static inline uint64_t step(uint64_t n, uint64_t k) { return (table[n % k] << k) / k; }
static inline uint64_t scratch(uint64_t k)
{
    volatile uint8_t bytes[3000];
    return bytes[k] = 1;
}
__attribute__((noinline)) static uint64_t down(uint64_t n, uint64_t k)
{
    return n ? step(down(n - 1, k), k) ^ n : 0;
}
__dpa_rpc__ uint64_t deep(uint64_t n, uint64_t k) { return down(n, k); }
__dpa_rpc__ uint64_t shared(uint64_t n, uint64_t k)
{
    return scratch(k) + scratch(k + 1) + scratch(k + 2) + scratch(k + 3) + down(n, k);
}
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_checks_neither_cause_nor_hide_a_stack_overflow(level):
    program = dp.Program.from_source(STACK, cflags=[level])

    def fits(kernel, depth, checks):
        with dp.open("fake", checks=checks) as device:
            with contextlib.suppress(dp.KernelFault):
                device.context(program).rpc(kernel, depth, 4)
            for finding in device.findings:
                assert finding.code == "stack-overflow"
                assert finding.message.endswith("and has 8192")
            return not device.findings

    for kernel in ("deep", "shared"):
        deepest = 0
        for bit in reversed(range(10)):
            deepest += fits(kernel, deepest + (1 << bit), "default") << bit
        assert 50 < deepest < 1000
        assert fits(kernel, deepest, "all")
        assert not fits(kernel, deepest + 2, "all")


WAITS = """
#include <doca_dpa_dev.h>
struct mailbox { volatile uint32_t ready[4]; uint32_t data[4], end; };
struct status { volatile unsigned done : 1, spare : 31; };
__dpa_global__ void hand_over(struct mailbox *box, uint64_t slot)
{
    if (doca_dpa_dev_thread_rank()) {
        box->data[slot] = 7;
        __atomic_thread_fence(__ATOMIC_RELEASE);
        box->ready[slot] = 1;
    } else {
        while (!box->ready[slot]) {}
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        box->end = box->data[slot];
    }
}
__dpa_global__ void signal_only(struct mailbox *box, uint64_t slot)
{
    if (doca_dpa_dev_thread_rank())
        box->ready[slot] = 4;
    else
        while (!(box->ready[slot] >> slot)) {}
}
__dpa_global__ void on_element(struct mailbox *box, uint64_t slot) { while (!box->ready[slot]) {} }
__dpa_global__ void on_bit(struct status *status, uint64_t unused)
{
    status->done = 0;
    while (!status->done) {}
}
"""
WAITING = {level: dp.Program.from_source(WAITS, cflags=[level]) for level in ("-O0", "-O2")}


@pytest.mark.parametrize("level", WAITING)
@pytest.mark.parametrize("kernel", ["hand_over", "signal_only"])
def test_a_flag_in_a_sized_array_is_still_a_flag(kernel, level):
    for seed in range(5):
        with dp.open("fake", checks="all", seed=seed) as device:
            ctx = device.context(WAITING[level])
            ctx.launch(kernel, ctx.to_device(bytes(36)), 2, threads=2).result()
            assert device.findings == []


@pytest.mark.parametrize("level", WAITING)
@pytest.mark.parametrize("kernel", ["on_element", "on_bit"])
def test_a_polling_loop_is_still_parked(kernel, level):
    with dp.open("fake", checks="all", seed=0) as device:
        ctx = device.context(WAITING[level])
        buffer = ctx.alloc(36) if kernel == "on_bit" else ctx.to_device(bytes(36))
        launch = ctx.launch(kernel, buffer, 2)
        with pytest.raises((dp.WaitTimeout, dp.KernelFault), match="polling at"):
            launch.result(timeout=5)


def test_a_loop_that_leaves_by_a_second_exit_keeps_its_last_values():
    program = dp.Program.from_source("""
        #include <stdint.h>
        __dpa_rpc__ uint64_t last(uint32_t *p, uint64_t n, uint64_t stop)
        {
            uint64_t seen = 0, i = 0;
            __asm__("1: bgeu %1, %4, 2f; lwu %0, 0(%2); addi %2, %2, 4; addi %1, %1, 1;"
                    "bne %1, %3, 1b; 2:" : "+r"(seen), "+r"(i), "+r"(p) : "r"(n), "r"(stop));
            return seen;
        }""")
    with dp.open("fake", checks="all") as device:
        ctx = device.context(program)
        values = ctx.to_device(np.arange(1, 301, dtype=np.uint32))
        for stop in (100, 299, 250, 300, 24, 301, 200):
            assert ctx.rpc("last", values, 300, stop) == min(stop, 300)
