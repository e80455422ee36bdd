"""On a seeded device nothing moves by itself, so every way to wait has to move it."""

import asyncio
import concurrent.futures
import contextlib

import pytest

import doca_py as dp


def by_wait(future):
    assert concurrent.futures.wait([future], 60).done


def by_as_completed(future):
    assert list(concurrent.futures.as_completed([future], 60)) == [future]


def by_wrap_future(future):
    async def main():
        await asyncio.wait_for(asyncio.wrap_future(future), 60)

    asyncio.run(main())


def by_await(future):
    async def main():
        await future

    asyncio.run(main())


@pytest.mark.parametrize("wait", [by_wait, by_as_completed, by_wrap_future, by_await])
def test_each_way_moves_the_device_and_one_seed_gives_one_run(wait):
    def run():
        with dp.open("fake", seed=3) as device, device.context() as ctx:
            stream, target = ctx.stream(), bytearray(4)
            stream.call(int)
            wait(stream.copy(target, b"data"))
            assert target == b"data"
            return device.clock()

    assert run() == run()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 3, "timeout": 0.05}, "nothing could still end it"),
        ({"seed": None, "timeout": 0.05}, "timed out after 0.05 s"),
    ],
)
def test_an_await_in_vain(options, message):
    with dp.open("fake", **options) as device, device.context() as ctx:
        stream, event = ctx.stream(method="blocking"), ctx.event()
        with pytest.raises(dp.WaitTimeout, match=f"{message}.*\n.*not yet recorded"):
            by_await(stream.wait(event))
        with pytest.warns(dp.DpaWarning, match="unfinished"):
            stream.close()


def test_a_loop_stops_although_a_task_still_awaits():
    async def main(future, steps):
        task = asyncio.ensure_future(future)
        for _ in range(steps):
            await asyncio.sleep(0)
        return task

    with dp.open("fake", seed=3) as device, device.context() as ctx:
        stream, event = ctx.stream(method="blocking"), ctx.event()
        with contextlib.closing(asyncio.new_event_loop()) as loop:
            tasks = []
            for steps in range(4):
                tasks.append(loop.run_until_complete(main(stream.wait(event, round=1), steps)))
            ctx.stream(method="blocking").record(event)
            assert loop.run_until_complete(asyncio.gather(*tasks)) == [None] * 4
