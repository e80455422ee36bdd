import asyncio
import concurrent.futures
import threading

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.streams.support import Gate, fail


def test_work_on_two_streams_is_ordered_by_an_event(ctx):
    copies, compute, ready = ctx.stream(), ctx.stream(), ctx.event()
    values, buffer, seen = np.arange(64, dtype=np.uint32), ctx.alloc(256), []
    gate = Gate(ctx, copies)
    copies.copy(buffer, values)
    copies.record(ready)
    compute.wait(ready)
    future = compute.launch("scale", buffer, 64, 5, threads=4)
    compute.call(lambda: seen.append(buffer.read(np.uint32)))
    assert isinstance(future, concurrent.futures.Future)
    assert not future.done()
    gate.open()
    compute.synchronize()
    assert np.array_equal(seen[0], 5 * values)


def test_a_copy_overlaps_a_kernel_of_another_stream(ctx, stream):
    gate, flag = ctx.sync_event(publisher="cpu", subscriber="dpa"), ctx.alloc(4)
    kernel = ctx.stream().launch("store_when_open", gate, flag, 7)
    copy = bytearray(4)
    stream.copy(copy, b"data").result()
    assert copy == b"data"
    assert not kernel.done()
    gate.set(1)
    kernel.result()


def test_launch_arguments_are_checked_when_queued(ctx, stream):
    gate = Gate(ctx, stream)
    with pytest.raises(TypeError, match="scale"):
        stream.launch("scale", 0)
    with pytest.raises(ValueError, match="threads"):
        stream.launch("scale", 0, 0, 0, threads=0)
    gate.open()
    stream.synchronize()


def test_streams_go_on_while_an_rpc_holds_the_context(ctx, stream, monkeypatch):
    entered, gate = ctx.sync_event(), ctx.sync_event(publisher="cpu", subscriber="dpa")
    values, buffer = np.ones(4, np.uint32), ctx.alloc(16)
    start = Gate(ctx, stream)
    copied = stream.copy(buffer, values)
    stream.launch("scale", buffer, 4, 9)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        rpc = pool.submit(ctx.rpc, "block_until_open", entered, gate)
        entered.wait(1)
        start.open()
        copied.result()
        monkeypatch.setenv("TEST_SDK_ALLOW", "concurrent-rpcs")  # only this call may overlap
        gate.set(1)
        rpc.result()
    stream.copy(values, buffer).result()
    assert list(values) == [9] * 4


def test_a_full_queue_holds_the_caller_back_and_drops_nothing(dpa_device, ctx):
    stream, queued, ran = ctx.stream(depth=4), [], []
    gate = Gate(ctx, stream)

    def produce():
        for i in range(20):
            stream.call(ran.append, i)
            queued.append(i)

    producer = threading.Thread(target=produce)
    producer.start()
    dpa_device.wait_until(lambda: len(queued) >= 3)
    producer.join(0.05)
    assert queued == [0, 1, 2]
    gate.open()
    dpa_device.wait_until(lambda: len(queued) == 20)
    producer.join()
    stream.synchronize()
    assert ran == list(range(20))


def test_threads_share_a_stream(ctx):
    stream, buffer = ctx.stream(depth=8), ctx.alloc(4 * 25)

    def fill(k):
        for i in range(25 * k, 25 * k + 25):
            stream.copy(buffer[i : i + 1], bytes([i]))
        stream.synchronize()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, range(4)))
    assert buffer.read() == bytes(range(100))


def test_a_failure_reaches_all_behind_it_until_synchronize(ctx, stream):
    target, error, ran = bytearray(4), KeyError("stage 2"), []
    before = stream.call(ran.append, 1)
    failed = stream.call(fail, error)
    behind = [stream.copy(target, b"data"), stream.launch("scale", 0, 0, 0)]
    assert failed.exception() is error
    behind.append(stream.call(ran.append, 2))
    assert [future.exception() for future in behind] == [error] * 3
    with pytest.raises(KeyError, match="stage 2"):
        stream.synchronize()
    assert (before.exception(), ran, target) == (None, [1], bytes(4))

    stream.copy(target, b"anew")
    stream.synchronize()
    assert target == b"anew"


def test_a_timeout_tells_where_the_streams_are(ctx):
    first, second = ctx.stream(name="first"), ctx.stream(name="second")
    gate, ready = Gate(ctx, first), ctx.event()
    first.record(ready)
    second.wait(ready)
    with pytest.raises(
        dp.WaitTimeout, match=r"second is at: .*\n.*first is at: .*not yet recorded"
    ):
        second.synchronize(timeout=0.01)
    gate.open()
    second.synchronize()


def test_awaiting_lets_other_tasks_run(ctx, stream):
    gate, target = Gate(ctx, stream), bytearray(4)

    async def copy():
        await stream.copy(target, b"data")
        return await stream.call(bytes, target)

    async def open_later():
        await asyncio.sleep(0.01)
        gate.open()

    async def main():
        assert (await asyncio.gather(copy(), open_later()))[0] == b"data"
        with pytest.raises(KeyError):
            await stream.call(fail, KeyError())

    asyncio.run(main())
