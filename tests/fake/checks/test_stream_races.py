"""Races with a stream's copies. Each twin applies a cure that the finding names."""

from pathlib import Path

import numpy as np
import pytest

import doca_py as dp

PROGRAM = dp.Program.from_source("""
#include <doca_dpa_dev.h>
#include <dpaintrin.h>

__dpa_global__ void bump(uint64_t *words) { words[0] += 5; }

__dpa_global__ void await_flag(volatile uint64_t *flag, uint64_t *words)
{
    while (!*flag);
    __dpa_thread_memory_fence(__DPA_R, __DPA_RW);
    words[0] += 5;
}
""")

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
twins = pytest.mark.parametrize("mended", [False, True], ids=["broken", "mended"])


@pytest.fixture
def check(scale):
    """Runs a script over some seeds. With a `hint`, each run has a race at a copy's line."""
    lines = Path(__file__).read_text().splitlines()

    def run(script, hint=None, checks="all"):
        # A live device may end the copy before the mistake is made.
        for seed in [*range(scale(4, 100)), *([] if hint else [None])]:
            with dp.open("fake", seed=seed, checks=checks) as device:
                script(device, device.context(PROGRAM))
            assert bool(device.findings) == bool(hint), (seed, device.findings)
            for finding in device.findings:
                assert (finding.code, finding.file) == ("data-race", __file__)
                assert ".copy(" in lines[finding.line - 1]
                assert hint in finding.hint
                assert "stream.c" not in str(finding)

    return run


def ones(count=128):
    return np.ones(count, np.uint64)


@twins
@pytest.mark.parametrize("is_second", [False, True], ids=["first", "behind a copy"])
@pytest.mark.parametrize(
    "action",
    ["read target", "read a word", "fill target", "fill source", "set input", "set output"],
)
def test_the_host_touches_a_copys_memory_only_after_it(check, action, is_second, mended):
    def script(device, ctx):
        stream, buffer, array = ctx.stream(), ctx.to_device(bytes(1024)), ones()
        if is_second:
            stream.copy(ctx.alloc(1024), ones())
        is_download = action in ("fill source", "set output")
        future = stream.copy(*((array, buffer) if is_download else (buffer, array)))
        if mended:
            future.result()
        if action.startswith("read"):
            buffer.read(count=8 if action == "read a word" else 1024)
        elif action.startswith("fill"):
            buffer.fill(2)
        else:
            array[100] = 2
        stream.synchronize()

    check(script, None if mended else "`.result()`")


def test_copies_are_not_watched_by_default(check):
    def script(device, ctx):
        stream, buffer = ctx.stream(), ctx.to_device(bytes(1024))
        stream.copy(buffer, ones())
        buffer.read()
        stream.synchronize()

    check(script, checks="default")


@pytest.mark.parametrize("cure", [None, "event", "synchronize"])
@pytest.mark.parametrize(
    "pair",
    ["upload launch", "launch upload", "download launch", "launch download", "upload download"],
)
def test_work_in_two_streams_needs_an_order(check, pair, cure):
    def script(device, ctx):
        streams, event = [ctx.stream(), ctx.stream()], ctx.event()
        buffer = ctx.to_device(bytes(1024))
        for stream, work in zip(streams, pair.split(), strict=True):
            if cure == "event" and stream is streams[1]:
                streams[0].record(event)
                stream.wait(event)
            if work == "launch":
                stream.launch("bump", buffer)
            else:
                stream.copy(*((buffer, ones()) if work == "upload" else (ones(), buffer)))
            if cure == "synchronize":
                stream.synchronize()
        for stream in streams:
            stream.synchronize()

    check(script, None if cure else "`record`")


def test_a_stream_orders_its_own_copies_launches_and_callbacks(check):
    def script(device, ctx):
        stream, buffer = ctx.stream(chunk_size=8), ctx.to_device(bytes(1024))
        array, memory = ones(), memoryview(bytearray(1024))
        stream.call(array.fill, 2)
        for _ in range(2):
            stream.copy(buffer, array)
            stream.launch("bump", buffer)
            stream.copy(memory, buffer)
            stream.copy(array[:64], memory[:512])
            stream.copy(buffer, array)
        stream.copy(array[1:], array[:-1])
        seen = stream.call(buffer.read, np.uint64)
        stream.copy(buffer, ones())
        stream.synchronize()
        assert seen.result()[0] == array[1] == 12

    check(script)


def test_the_host_may_fill_a_source_whose_copy_is_held(check):
    def script(device, ctx):
        stream, other, go = ctx.stream(), ctx.stream(), ctx.event()
        buffer, array = ctx.to_device(bytes(1024)), ones()
        stream.wait(go)
        stream.copy(buffer, array)
        array[:] = 3
        buffer.fill(1)
        other.record(go)
        stream.synchronize()
        assert (buffer.read(np.uint64) == 3).all()

    check(script)


def test_the_host_and_a_kernel_may_poll_what_a_stream_copies(check):
    def script(device, ctx):
        stream, flag, buffer = ctx.stream(), ctx.to_device(bytes(8)), ctx.to_device(bytes(1024))
        future = ctx.launch("await_flag", flag, buffer)
        stream.copy(buffer, ones())
        stream.copy(flag, ones(1))
        future.result()
        array = ones()
        stream.copy(buffer, array)
        device.wait_until(lambda: buffer.read(np.uint64)[0] == 1)
        array[:] = 2
        stream.synchronize()

    check(script)
