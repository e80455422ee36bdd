import asyncio
import cProfile
import gc
import pstats
import runpy
import sys
import threading
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.streams.support import PROGRAM, counting_calls, spans_in

pytestmark = pytest.mark.filterwarnings("error::doca_py.DpaWarning")

# Small blocks simulate quickly, and at this speed each still takes over a millisecond.
SLOW_COPIES = dp.DeviceProfile(copy_bandwidth=6e7)


def example(name):
    return runpy.run_path(str(Path(__file__).parents[3] / "examples" / f"{name}.py"))["run"]


def test_double_buffering_hides_the_shorter_side_on_every_seed():
    run = example("double_buffer")

    def check(device):
        times = run(device, block_size=2**16)
        sides = times["copies alone"], times["kernels alone"]
        assert min(sides) >= 12 * 1e-3
        assert times["serial"] == pytest.approx(sum(sides), rel=0.05)
        assert 0.97 * max(sides) <= times["double-buffered"] <= 1.15 * max(sides)
        assert times["blocking"] > times["double-buffered"]

    dp.explore(check, seeds=50, checks="all", profile=SLOW_COPIES)


def test_ten_stages_on_every_seed():
    dp.explore(example("ten_stages"), seeds=50, checks="all")


def test_ten_stages_with_asyncio_on_every_seed():
    run = example("ten_stages_asyncio")
    dp.explore(lambda device: asyncio.run(run(device)), seeds=50, checks="all")


def test_later_stages_run_while_the_first_is_post_processed():
    last_began, count = threading.Event(), iter(range(10))

    def post_process(snapshot):
        number = next(count)
        if number == 0:
            assert last_began.wait(60)
        elif number == 9:
            last_began.set()
        return int(snapshot.sum())

    with dp.open("fake") as device:
        example("ten_stages")(device, post_process)


def test_one_seed_gives_one_trace(tmp_path):
    run = example("double_buffer")
    for name in ("a.json", "b.json"):
        with dp.open("fake", seed=7) as device:
            run(device, tmp_path / name, block_size=2**16)
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()
    kernels = [s for s in spans_in(tmp_path / "a.json") if s["track"].startswith("EU")]
    # 2,500,000 cycles at 1.8 GHz
    assert [kernel["dur"] for kernel in kernels] == pytest.approx([1389] * 12, rel=0.01)


def test_a_long_run_needs_no_more_memory_rpcs_or_events(scale):
    operations = scale(3_000, 100_000)
    with dp.open("fake", seed=0) as device, device.context(PROGRAM) as ctx:
        stream, other, event = ctx.stream(depth=64), ctx.stream(depth=64), ctx.event()
        values, buffer = np.ones(4, np.uint32), ctx.alloc(16)

        def blocks_in_use_after(rounds):
            for _ in range(rounds):
                stream.copy(buffer, values)
                stream.launch("scale", buffer, 4, 3)
                stream.copy(values, buffer)
                stream.record(event)
                other.wait(event)
            stream.synchronize()
            other.synchronize()
            gc.collect()
            return sys.getallocatedblocks()

        with counting_calls(device) as calls:
            before = blocks_in_use_after(400)  # Enough to wrap the queues.
            calls.clear()
            after = blocks_in_use_after(operations // 5)
    assert list(values) == [pow(3, 400 + operations // 5, 2**32)] * 4
    assert calls["doca_dpa_rpc"] == calls["doca_sync_event_create"] == 0
    assert after - before < 500  # Less than one object for each round of the short run.


def test_streams_that_wait_for_events_cost_nothing_meanwhile():
    def python_calls(count):
        """Each stream waits for the one that was made after it."""
        with dp.open("fake", seed=0) as device, device.context() as ctx:
            events = [ctx.event() for _ in range(count + 1)]
            streams = [ctx.stream(method="blocking") for _ in range(count + 1)]
            with cProfile.Profile() as profile:
                for stream, (signalled, awaited) in zip(streams, pairwise(events), strict=False):
                    stream.wait(awaited)
                    stream.record(signalled)
                streams[-1].record(events[-1])
                events[0].wait()
        return pstats.Stats(profile).total_calls

    assert python_calls(300) <= 12 * python_calls(30)
