from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import doca_py as dp
from tests.fake.cpu.lines import line_of

SOURCE = Path(__file__).with_name("races.c")
PROGRAM = dp.Program(SOURCE)
UNOPTIMISED = dp.Program(SOURCE, cflags=["-O0"])

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")


@contextmanager
def opened(seed, checks="all", program=PROGRAM):
    with dp.open("fake", seed=seed, checks=checks) as device, device.context(program) as ctx:
        yield device, ctx, ctx.to_device(ctx.struct("shared")())


def launch(kernel, seed, *arguments, threads=2, checks="all", program=PROGRAM):
    with opened(seed, checks, program) as (device, ctx, shared):
        ctx.launch(kernel, shared, *arguments, threads=threads).result()
        return shared.read(ctx.struct("shared")), list(device.findings)


def places(findings):
    return {(finding.code, finding.line) for finding in findings}


def test_a_lost_update_is_found_within_twenty_seeds_and_replays_exactly():
    def counts():
        return [launch("lost_update", seed, checks="default")[0].counter for seed in range(20)]

    first = counts()
    assert set(first) == {1, 2}
    assert counts() == first


@pytest.mark.parametrize("kernel", ["lost_update", "update_after_unlock", "global_update"])
@pytest.mark.parametrize("seed", [None, 0, 1, 2])
def test_an_unordered_update_is_a_race_whether_or_not_it_was_lost(kernel, seed):
    assert places(launch(kernel, seed)[1]) == {("data-race", line_of(SOURCE, kernel))}


@pytest.mark.parametrize("kernel", ["half_atomic_update", "fenced_update"])
def test_neither_a_fence_nor_one_sides_atomic_mends_an_update(kernel):
    for seed in range(4):
        assert {finding.code for finding in launch(kernel, seed)[1]} == {"data-race"}


def test_a_race_names_both_sides_and_the_memory():
    (finding,) = launch("flag_without_writer_fence", 0)[1]
    assert finding.line == line_of(SOURCE, "reader")
    for part in ("rank 0", "rank 1", f"races.c:{line_of(SOURCE, 'writer')}", "test_races.py"):
        assert part in finding.message
    assert "'global_count'" in launch("global_update", 0)[1][0].message


def test_a_flag_needs_the_readers_fence_too():
    findings = launch("flag_without_reader_fence", 0)[1]
    assert places(findings) == {("data-race", line_of(SOURCE, "reader"))}
    assert "offset 8 of" in findings[0].message
    assert "needs an acquire" in findings[0].hint
    assert "needs an acquire" not in launch("flag_without_writer_fence", 0)[1][0].hint


@pytest.mark.parametrize("program", [PROGRAM, UNOPTIMISED], ids=["O2", "O0"])
def test_a_search_is_not_taken_for_polling(program):
    findings = launch("search_while_written", 0, program=program)[1]
    assert [finding.code for finding in findings] == ["data-race"]


def test_races_are_not_looked_for_by_default():
    assert launch("lost_update", 0, checks="default")[1] == []


@pytest.mark.parametrize(
    ("kernel", "field", "expected"),
    [
        ("atomic_update", "counter", 4),
        ("relaxed_accesses", "data", 42),
        ("locked_update", "counter", 4),
        ("test_and_set_update", "counter", 4),
        ("ticket_update", "counter", 4),
        ("turn_by_turn_update", "counter", 4),
        ("turn_by_remainder", "counter", 4),
        ("turn_by_rank", "counter", 4),
        ("turn_by_getter", "counter", 4),
        ("turn_by_two_getters", "counter", 4),
        ("last_one_sums", "counter", 4),
        ("barrier_of_flags", "counter", 4),
        ("peterson_update", "counter", 4),
        ("count_until_stopped", "flag", 1),
        ("fenced_flag", "data", 42),
        ("ring", "seen", 45),
        ("neighbouring_bytes", "counter", 0),
    ],
)
@pytest.mark.parametrize("program", [PROGRAM, UNOPTIMISED], ids=["O2", "O0"])
def test_correct_programs_raise_nothing(kernel, field, expected, program, scale):
    for seed in (None, *range(scale(12, 300))):
        state, findings = launch(kernel, seed, threads=4, program=program)
        assert (getattr(state, field), findings) == (expected, []), seed


@pytest.mark.parametrize(
    ("per_rank", "step", "count", "races"),
    [(3000, 1, 3000, False), (2999, 1, 3000, True), (1, 2, 3000, False), (4000, 2, 3000, True)],
)
@pytest.mark.parametrize("seed", [None, 1])
def test_long_loops_race_only_if_they_share_an_element(per_rank, step, count, races, seed):
    with opened(seed) as (device, ctx, _):
        ctx.launch("fill", ctx.alloc(40_000), 0, per_rank, step, count, threads=2).result()
        expected = {("data-race", line_of(SOURCE, "fill"))} if races else set()
        assert places(device.findings) == expected


def test_library_calls_race_too():
    assert launch("clear", 0, 64)[1] == []
    assert places(launch("clear", 0, 65)[1]) == {("data-race", line_of(SOURCE, "clear"))}


def test_a_wait_by_the_host_orders_launches():
    with opened(3) as (device, ctx, shared):
        for _ in range(30):
            ctx.launch("lost_update", shared).result()
        assert device.findings == []
        for future in [ctx.launch("lost_update", shared) for _ in range(2)]:
            future.result()
        assert places(device.findings) == {("data-race", line_of(SOURCE, "lost_update"))}
        assert "wait for the first with `.result()`" in device.findings[0].hint


def test_a_sync_event_orders_threads():
    for seed in range(5):
        with opened(seed) as (device, ctx, shared):
            event = ctx.sync_event(subscriber="dpa")
            ctx.launch("through_event", shared, event, threads=2).result()
            assert (shared.read(ctx.struct("shared")).seen, device.findings) == (42, [])


@pytest.mark.parametrize("waits", [False, True])
def test_the_source_of_a_copy_is_in_use_until_it_completes(waits):
    for seed in range(5):
        with opened(seed) as (device, ctx, _):
            memory, completion = ctx.to_device(np.arange(16, dtype=np.uint64)), ctx.completion(4)
            fields = {"completion": completion, "mmap": ctx.mmap(memory), "memory": memory}
            ops = ctx.async_ops(4, completion=completion)
            ctx.rpc(
                "reuse_source", ctx.to_device(ctx.struct("copy")(ops=ops, waits=waits, **fields))
            )
            assert [finding.code for finding in device.findings] == ([] if waits else ["data-race"])
            for name in () if waits else ("post", "reuse"):
                assert f"races.c:{line_of(SOURCE, name)}" in str(device.findings[0])


@pytest.mark.parametrize("fences", [False, True])
def test_the_host_sees_a_waiting_kernels_store_only_after_a_fence(fences):
    with opened(0) as (device, ctx, shared):
        future = ctx.launch("report_and_wait", shared, fences)
        device.wait_until(lambda: shared.read(np.uint64, 2)[1] == 42)
        device.wait_until(lambda: "poll" in device.describe())
        shared.read()
        shared.write(np.uint64(1), offset=24)
        future.result()
        expected = {("heap-no-writeback", line_of(SOURCE, "report_and_wait"))}
        assert places(device.findings) == (set() if fences else expected)


def test_the_host_may_poll_a_flag_that_was_handed_over_with_a_fence():
    with opened(0) as (device, ctx, shared):
        ctx.launch("release_and_wait", shared)
        device.wait_until(lambda: "poll" in device.describe())
        assert shared.read(ctx.struct("shared")).seen == 1
        assert device.findings == []


@pytest.mark.parametrize("program", [PROGRAM, UNOPTIMISED], ids=["O2", "O0"])
def test_a_fence_belongs_between_the_data_and_the_flag(program):
    for seed in range(5):
        (finding,) = launch("fence_before_data", seed, False, program=program)[1]
        assert (finding.code, finding.line) == ("data-race", line_of(SOURCE, "fence_before_data"))
        assert "between the data and the flag" in finding.hint
        assert launch("fence_before_data", seed, True, program=program)[1] == []


@pytest.mark.parametrize("table", ["histogram", "insert"])
@pytest.mark.parametrize("program", [PROGRAM, UNOPTIMISED], ids=["O2", "O0"])
def test_a_table_is_told_to_take_a_lock_and_an_acquire_hides_nothing(table, program, scale):
    for seed in (None, *range(scale(8, 100))):
        for remedy in ("NOTHING", "ACQUIRE"):
            findings = launch(f"{table}_with_{remedy}", seed, program=program)[1]
            assert {finding.code for finding in findings} == {"data-race"}, (seed, remedy)
            assert all(finding.hint.startswith("hold one lock") for finding in findings)
        state, findings = launch(f"{table}_with_LOCK", seed, program=program)
        counts = list(state.table)[1::2] if table == "insert" else state.table
        assert (sum(counts), findings) == (12, [])


def test_order_is_exact_with_many_launches_in_flight():
    with opened(0) as (device, ctx, shared):
        ctx.launch("last_one_sums", shared, threads=128).result()
        out = ctx.alloc(4 * 600)
        for future in [ctx.launch("fill", out, first, 0, 1, 1) for first in range(600)]:
            future.result()
        ctx.launch("fill", out, 0, 0, 1, 600).result()
        assert device.findings == []
        for future in [ctx.launch("fill", out, first % 599, 0, 1, 1) for first in range(600)]:
            future.result()
        assert [(finding.code, finding.count) for finding in device.findings] == [("data-race", 1)]


@pytest.mark.parametrize("program", [PROGRAM, UNOPTIMISED], ids=["O2", "O0"])
@pytest.mark.parametrize("seed", [None, 0, 1])
def test_a_volatile_that_is_tested_is_a_flag_unless_it_is_data_or_is_claimed(program, seed):
    assert launch("stop_flag", seed, threads=4, program=program)[1] == []
    assert launch("take_turns", seed, program=program)[1] == []
    assert launch("lower_a_flag", seed, program=program)[1] == []
    assert launch("test_volatile_data", seed, True, program=program)[1] == []
    findings = launch("test_volatile_data", seed, False, program=program)[1]
    assert places(findings) == {("data-race", line_of(SOURCE, "test_volatile_data"))}
    assert launch("claim_volatile", seed, program=program)[1][0].code == "data-race"


@pytest.mark.parametrize(
    ("kernel", "hint"),
    [
        ("second_barrier", "put a barrier between them"),
        ("copy_after_barrier", "put a barrier between them"),
        ("write_after_barrier", "give each thread its own bytes"),
        ("flag_before_data", "the flag is stored before its data"),
        ("skip_the_lock", "hold one lock"),
    ],
)
@pytest.mark.parametrize("program", [PROGRAM, UNOPTIMISED], ids=["O2", "O0"])
def test_plain_data_is_no_flag_for_being_stored_first_after_a_fence(kernel, hint, program, scale):
    for seed in (None, *range(scale(6, 100))):
        (finding,) = launch(kernel, seed, False, program=program)[1]
        assert finding.code == "data-race"
        assert hint in finding.hint, seed
        assert launch(kernel, seed, True, program=program)[1] == [], seed


@pytest.mark.parametrize(
    "kernel",
    [
        "plain_flag_with_a_value",
        "plain_flag_tested_in_a_call",
        "plain_flag_tested_in_a_copy",
        "plain_flag_raised_by_all",
        "plain_peterson",
        "sample_volatile_progress",
    ],
)
@pytest.mark.parametrize("program", [PROGRAM, UNOPTIMISED], ids=["O2", "O0"])
def test_a_store_after_a_fence_may_be_a_flag(kernel, program, scale):
    for seed in (None, *range(scale(12, 300))):
        state, findings = launch(kernel, seed, program=program)
        assert (state.counter, findings) == (2, []), seed


@pytest.mark.parametrize("kernel", ["sum_after_barrier", "last_out_sums"])
@pytest.mark.parametrize("program", [PROGRAM, UNOPTIMISED], ids=["O2", "O0"])
def test_a_relaxed_counter_is_told_which_fences_it_lacks(kernel, program, scale):
    hints = {(0, 0): "a relaxed counter", (0, 1): "a relaxed counter", (1, 0): "needs an acquire"}
    for seed in (None, *range(scale(6, 100))):
        for fences, hint in hints.items():
            findings = launch(kernel, seed, *fences, threads=4, program=program)[1]
            assert findings, (seed, fences)
            assert all(hint in finding.hint for finding in findings), (seed, fences)
        state, findings = launch(kernel, seed, 1, 1, threads=4, program=program)
        assert (state.counter, findings) == (10, [])


@pytest.mark.parametrize("program", [PROGRAM, UNOPTIMISED], ids=["O2", "O0"])
def test_a_counter_that_shares_out_work_is_not_told_to_fence(program):
    findings = [f for seed in range(6) for f in launch("share_out_work", seed, program=program)[1]]
    assert findings
    assert all(finding.hint.startswith("hold one lock") for finding in findings)


@pytest.mark.parametrize("fences", [0, 1])
@pytest.mark.parametrize("program", [PROGRAM, UNOPTIMISED], ids=["O2", "O0"])
def test_a_lock_without_atomics_is_told_to_swap(fences, program, scale):
    counts = set()
    for seed in range(scale(12, 200)):
        state, findings = launch("own_lock", seed, fences, False, threads=4, program=program)
        counts.add(state.counter)
        if findings or state.counter != 4 or not fences:
            assert "__atomic_exchange_n" in findings[0].hint, seed
        state, findings = launch("own_lock", seed, fences, True, threads=4, program=program)
        assert (state.counter, findings) == (4, []), seed
    assert min(counts) < 4


def test_assembly_cannot_say_that_a_load_is_volatile_and_gets_the_benefit_of_the_doubt(tmp_path):
    (tmp_path / "peek.s").write_text(".globl peek\npeek: ld a0, 0(a0)\nret\n")
    (tmp_path / "sample.c").write_text("""
        #include <doca_dpa_dev.h>
        #include <dpaintrin.h>
        uint64_t peek(volatile uint64_t *word);
        __dpa_global__ void sample(volatile uint64_t *words)
        {
            __dpa_thread_memory_writeback();
            if (doca_dpa_dev_thread_rank())
                words[0] = 1;
            else
                words[1] = peek(words);
        }""")
    program = dp.Program(tmp_path / "sample.c", tmp_path / "peek.s")
    with dp.open("fake", seed=0, checks="all") as device:
        ctx = device.context(program)
        ctx.launch("sample", ctx.to_device(bytes(16)), threads=2).result()
    assert device.findings == []
