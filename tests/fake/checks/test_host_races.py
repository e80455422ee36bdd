"""Races with the host, in host memory, and on events and queues. Each twin applies the cure."""

from pathlib import Path

import numpy as np
import pytest

import doca_py as dp
from tests.fake.cpu.lines import line_of

SOURCE = Path(__file__).with_name("host_races.c")
PROGRAMS = dp.Program(SOURCE), dp.Program(SOURCE, cflags=["-O0"])
MIB = 1 << 20

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
twins = pytest.mark.parametrize("mended", [False, True], ids=["broken", "mended"])


@pytest.fixture
def runs(scale):
    """Gives the findings of a script for each of some seeds, optimised and not."""

    def run(script, seeds=None, checks="all"):
        findings = []
        for seed in range(scale(6, 100)) if seeds is None else seeds:
            with dp.open("fake", seed=seed, checks=checks) as device:
                script(device, device.context(PROGRAMS[(seed or 0) % 2]))
            findings.append(device.findings)
        return findings

    return run


def expect(findings, mended, code="", *names, hint=""):
    """Every run reports `code` at one of the named lines and nothing else, or if mended nothing."""
    allowed = {(code, line_of(SOURCE, name)) for name in names}
    for found in findings:
        assert bool(found) != mended, found
        assert {(each.code, each.line) for each in found} <= allowed, found
        assert all(hint in each.hint for each in found), found


def copier(ctx, target, source):
    completion, to, start = ctx.completion(4), ctx.mmap(target), ctx.mmap(source)
    return ctx.struct("copier")(
        **{"to": to.address, "from": start.address, "to_mmap": to, "from_mmap": start},
        ops=ctx.async_ops(4, completion=completion),
        completion=completion,
        size=source.nbytes,
    )


def field(buffer, ctx, name):
    return getattr(buffer.read(ctx.struct("mailbox")), name)


@twins
@pytest.mark.parametrize("writes_back", [0, 1])
@pytest.mark.parametrize("action", ["read output", "write output", "write input", "fill input"])
def test_the_host_touches_a_buffer_only_after_the_launch(runs, action, writes_back, mended):
    def script(device, ctx):
        source, target = ctx.to_device(bytes(256)), ctx.to_device(bytes(256))
        future = ctx.launch("twice", source, target, writes_back)
        if mended:
            future.result()
        verb, name = action.split()
        buffer = source if name == "input" else target
        getattr(buffer, verb)(*([bytes(256)] if verb == "write" else []))
        future.result()

    findings = runs(script)
    expect(findings, mended, "data-race", "twice", hint="`.result()`")
    assert mended or "the host, at test_host_races.py:" in findings[0][0].message


def test_the_host_may_read_a_launchs_input_and_use_other_bytes(runs):
    def script(device, ctx):
        source, target = ctx.to_device(bytes(256)), ctx.to_device(bytes(512))
        future = ctx.launch("twice", source, target, 0)
        source.read()
        target[256:].fill(1)
        future.result()

    expect(runs(script), True)


@twins
def test_the_host_zeroes_a_counter_before_the_launch(runs, mended):
    def script(device, ctx):
        count = ctx.to_device(bytes(8))
        if mended:
            count.fill(0)
        future = ctx.launch("tally", count, threads=2)
        if not mended:
            count.fill(0)
        future.result()

    expect(runs(script), mended, "data-race", "tally", hint="before the kernel starts")


def test_host_races_are_not_looked_for_by_default(runs):
    def script(device, ctx):
        buffer = ctx.to_device(bytes(256))
        future = ctx.launch("twice", buffer, buffer, 0)
        buffer.fill(1)
        future.result()

    expect(runs(script, checks="default"), True)


@twins
@pytest.mark.parametrize("flexio", [False, True], ids=["doca", "flexio"])
def test_the_host_polls_only_what_a_thread_wrote_back(runs, flexio, mended):
    def script(device, ctx):
        if flexio:
            ctx.close()
            ctx = device.flexio(PROGRAMS[0])
        box = ctx.to_device(ctx.struct("mailbox")(mended=mended, is_handler=flexio))
        thread = (ctx.event_handler if flexio else ctx.thread)("answer_once", box)
        if flexio:
            thread.activate()
        else:
            thread.run()
            thread.notify()
        device.wait_until(lambda: field(box, ctx, "result") == 42)

    findings = runs(script, seeds=[None, 0, 1, 2])
    expect(findings, mended, "heap-no-writeback", "answer_once", hint="memory_writeback")


@pytest.mark.parametrize("wait", ["event", "close"])
def test_an_event_or_a_close_shows_a_threads_stores(runs, wait):
    def script(device, ctx):
        done = ctx.sync_event()
        box = ctx.to_device(ctx.struct("mailbox")(done=done if wait == "event" else 0))
        thread = ctx.thread("answer_once", box)
        thread.run()
        thread.notify()
        if wait == "event":
            done.wait(1)
        else:
            device.wait_until(lambda: "1 activation" in device.describe())
            thread.close()
        assert field(box, ctx, "result") == 42

    expect(runs(script), True)


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_host_and_a_kernel_may_talk_through_flags_in_the_heap(runs, by_hand):
    def script(device, ctx):
        box = ctx.to_device(ctx.struct("mailbox")())
        future = ctx.launch("serve", box, 3)
        for turn in (1, 2, 3):
            box.write(np.uint64(10 * turn), offset=8)
            box.write(np.uint64(turn))
            if by_hand:
                while field(box, ctx, "reply") != turn:
                    future.done()  # lets a seeded device run
            else:
                device.wait_until(lambda turn=turn: field(box, ctx, "reply") == turn)
            assert field(box, ctx, "result") == 20 * turn
        future.result()

    expect(runs(script, seeds=[None, *range(6)]), True)


def test_the_host_may_stop_a_kernel_or_a_thread_with_a_flag(runs):
    def script(device, ctx):
        box = ctx.to_device(ctx.struct("mailbox")())
        future = ctx.launch("work_until_stopped", box)
        device.wait_until(lambda: field(box, ctx, "result") > 3)
        box.write(np.uint64(1))
        future.result()

        done = ctx.sync_event()
        box = ctx.to_device(ctx.struct("mailbox")(done=done))
        thread = ctx.thread("run_until_stopped", box)
        thread.run()
        thread.notify()
        box.write(np.uint64(1))
        done.wait(1)

    expect(runs(script), True)


@twins
@pytest.mark.parametrize("action", ["read", "read a word", "fill"])
def test_the_host_waits_for_a_copy_into_the_heap(runs, action, mended):
    def script(device, ctx):
        target = ctx.to_device(bytes(MIB))
        job = ctx.to_device(copier(ctx, target, dp.host_array(MIB)))
        ctx.launch("start_copy", job).result()
        if mended:
            ctx.launch("finish_copy", job).result()
        target.fill() if action == "fill" else target.read(count=MIB if action == "read" else 8)
        if not mended:
            ctx.launch("finish_copy", job).result()

    expect(runs(script), mended, "data-race", "post", hint="completion of the transfer")


def test_a_function_of_the_script_is_no_wait_because_of_its_name(runs):
    def wait_until(device, ctx):
        target = ctx.to_device(bytes(MIB))
        job = ctx.to_device(copier(ctx, target, dp.host_array(MIB)))
        ctx.launch("start_copy", job).result()
        target.read()
        ctx.launch("finish_copy", job).result()

    expect(runs(wait_until), False, "data-race", "post", hint="completion of the transfer")


def test_the_host_may_poll_the_destination_of_a_copy(runs):
    def script(device, ctx):
        target, source = ctx.to_device(bytes(MIB)), dp.host_array(MIB)
        source[:] = 1
        ctx.launch("start_copy", ctx.to_device(copier(ctx, target, source))).result()
        device.wait_until(lambda: target.read(count=1, offset=MIB - 1) == b"\1")
        assert target.read() == source.tobytes()

    expect(runs(script), True)


@twins
@pytest.mark.parametrize("side", ["source", "destination"])
def test_the_host_stores_to_a_copys_memory_only_after_it(runs, side, mended):
    def script(device, ctx):
        arrays = {"destination": dp.host_array(MIB), "source": dp.host_array(MIB)}
        job = ctx.to_device(copier(ctx, *arrays.values()))
        ctx.launch("start_copy", job).result()
        if mended:
            ctx.launch("finish_copy", job).result()
        arrays[side][5] = 1
        if not mended:
            ctx.launch("finish_copy", job).result()

    findings = runs(script)
    expect(findings, mended, "data-race", "post", hint="completed")
    assert mended or f"stored to the {side}" in findings[0][0].message


def test_a_kernel_may_poll_a_word_of_the_host_by_copying_it(runs):
    def script(device, ctx):
        flag = dp.host_array(1, np.uint64)
        job = ctx.to_device(copier(ctx, ctx.to_device(bytes(8)), flag))
        polling = ctx.launch("poll_by_copying", job)
        with pytest.raises(dp.WaitTimeout):
            polling.result(timeout=0.0003)
        flag[0] = 1
        polling.result()

    expect(runs(script), True)


def test_the_host_may_fill_a_source_that_waits_behind_an_event(runs):
    def script(device, ctx):
        target, source, go = dp.host_array(64), dp.host_array(64), ctx.sync_event()
        ctx.launch("copy_when_set", ctx.to_device(copier(ctx, target, source)), go).result()
        source[:] = 3
        go.set(1)
        device.wait_until(lambda: target[0] == 3)

    expect(runs(script), True)


@twins
@pytest.mark.parametrize("second", ["writes", "reads"])
def test_copies_of_two_queues_race_in_host_memory(runs, second, mended):
    def script(device, ctx):
        shared, one, other = (dp.host_array(4096) for _ in range(3))
        sides = (shared[64:128], other[:64]) if second == "writes" else (other, shared)
        jobs = ctx.to_device([copier(ctx, shared, one), copier(ctx, *sides)])
        ctx.launch("two_copies", jobs, mended).result()

    expect(runs(script), mended, "data-race", "post", hint="wait for the completion")


@twins
@pytest.mark.parametrize("kernel", ["load_destination", "store_to_source"])
def test_a_window_races_with_a_copy(runs, kernel, mended):
    def script(device, ctx):
        job = ctx.to_device(copier(ctx, dp.host_array(4096), dp.host_array(4096)))
        out = [ctx.alloc(8)] if kernel == "load_destination" else []
        ctx.launch(kernel, job, *out, mended).result()

    expect(runs(script), mended, "data-race", "post", kernel, hint="wait for the completion")


@twins
def test_two_windows_race_on_one_word(runs, mended):
    def script(device, ctx):
        mmap = ctx.mmap(dp.host_array(128))
        ctx.launch("store_word", mmap, mmap.address, 8 * mended, threads=2).result()

    expect(runs(script), mended, "data-race", "store_word", hint="its own 64-byte lines")


@twins
def test_copies_of_two_streams_race_in_host_memory(mended):
    with dp.open("fake", seed=0, checks="all") as device:
        ctx = device.context(PROGRAMS[0])
        target, streams = dp.host_array(MIB), [ctx.stream(), ctx.stream()]
        sources = [ctx.to_device(bytes(MIB)) for _ in streams]
        for stream, source in zip(streams, sources, strict=True):
            stream.copy(dp.host_array(MIB), source)
            stream.synchronize()
        for stream, source in zip(streams, sources, strict=True):
            stream.copy(target, source)
            if mended:
                stream.synchronize()
        for stream in streams:
            stream.synchronize()
    assert {finding.code for finding in device.findings} == (set() if mended else {"data-race"})


@twins
def test_a_completion_queue_has_one_reader_at_a_time(runs, mended):
    def script(device, ctx):
        job = ctx.to_device(copier(ctx, dp.host_array(64), dp.host_array(64)))
        for _ in range(2):
            ctx.launch("start_copy", job).result()
        ctx.launch("two_readers", job, ctx.to_device(bytes(8)), mended, threads=2).result()

    expect(runs(script), mended, "data-race", "await_one", hint="under one lock")


@twins
def test_threads_count_in_an_event_by_adding(runs, mended):
    def script(device, ctx):
        event = ctx.sync_event()
        ctx.launch("count_in_event", event, mended, threads=4).result()
        assert event.value == 4 or not mended

    findings = runs(script, seeds=[None, *range(6)])
    expect(findings, mended, "data-race", "count_in_event", hint="update_add")


@pytest.mark.parametrize("per_rank", [0, 1])
def test_threads_may_set_an_event_only_to_the_same_value(runs, per_rank):
    def script(device, ctx):
        ctx.launch("set_event", ctx.sync_event(), per_rank, threads=3).result()

    expect(runs(script), not per_rank, "data-race", "set_event")


def test_threads_may_set_an_event_in_turn(runs):
    def script(device, ctx):
        event = ctx.sync_event()
        ctx.launch("set_in_turn", event, threads=3).result()
        assert event.value == 3

    expect(runs(script), True)


@twins
@pytest.mark.parametrize("count", [1, 2000])
def test_seeds_show_a_flag_ahead_of_data_under_the_same_write_back(runs, count, mended):
    arrived = set()

    def script(device, ctx):
        words = dp.host_array(2048, np.uint64)
        mmap = ctx.mmap(words)
        future = ctx.launch("publish", mmap, mmap.address, count, mended)
        device.wait_until(lambda: words[0])
        arrived.add(int(words[8]))
        future.result()
        assert (words[8 : 8 + count] == 77).all()

    expect(runs(script, checks="default"), True)
    assert arrived == {77} if mended else 0 in arrived


@twins
def test_the_host_keeps_out_of_a_line_that_a_kernel_writes(runs, mended):
    def script(device, ctx):
        words = dp.host_array(16, np.uint64)
        mmap = ctx.mmap(words)
        future = ctx.launch("count_steps", mmap, mmap.address, 0)
        while not future.done():
            words[8 if mended else 4] += 1

    expect(runs(script), mended, "window-line-shared", "count_steps", hint="one writer")


@twins
def test_threads_keep_their_counters_in_separate_lines(runs, mended):
    def script(device, ctx):
        mmap = ctx.mmap(dp.host_array(128))
        ctx.launch("count_steps", mmap, mmap.address, 8 if mended else 1, threads=2).result()

    findings = [found for found in runs(script) if found]
    assert bool(findings) != mended
    expect(findings, mended, "window-line-shared", "count_steps")


def test_the_host_and_a_kernel_may_take_turns_at_one_line(runs):
    def script(device, ctx):
        words = dp.host_array(8, np.uint64)
        mmap = ctx.mmap(words)
        future = ctx.launch("echo", mmap, mmap.address, 4)
        for turn in range(1, 5):
            words[0] = 1
            device.wait_until(lambda turn=turn: words[1] == turn)
        future.result()

    expect(runs(script), True)
