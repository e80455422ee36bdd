"""Many Python threads, many open-and-close cycles, and Ctrl-C."""

import asyncio
import gc
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import doca_py as dp
from tests.neutral.objects import PROGRAM
from tests.neutral.stress.ledger import reopen

pytestmark = pytest.mark.filterwarnings("error::doca_py.DpaWarning")


def test_eight_threads_share_one_context(dpa_context, scale):
    ctx = dpa_context(PROGRAM)
    total, shared, rounds = ctx.sync_event(), ctx.stream(), scale(10, 500)

    def work(me):
        for turn in range(rounds):
            assert ctx.rpc("add3", me, turn, 1) == me + turn + 1
            with ctx.to_device(np.array([me], np.uint64)) as number:
                ctx.launch("append", number, 7, signal=(total, 1), signal_op="add").result()
                copy = dp.host_array(1, np.uint64)
                shared.copy(copy, number).result()
                assert number.read(np.uint64)[0] == copy[0] == me * 10 + 7
            with ctx.sync_event() as woken, ctx.thread("doca_py_count_wake", woken) as thread:
                thread.run()
                thread.notify(timeout=60)
                woken.wait(1)
            total.add(1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert total.value == 8 * rounds * 2


def test_closing_under_eight_busy_threads_gives_each_a_closed_error(dpa_device, scale):
    def work(ctx, started):
        while True:
            with ctx.to_device(bytes(8)) as number:
                ctx.launch("append", number, 0).result()
                ctx.rpc("add3", 1, 2, 3)
            started.set()

    with ThreadPoolExecutor(8) as pool:
        for _ in range(scale(3, 100)):
            with dpa_device.context(PROGRAM) as ctx:
                started = threading.Event()
                jobs = [pool.submit(work, ctx, started) for _ in range(8)]
                assert started.wait(60)
            assert {type(job.exception(60)) for job in jobs} == {dp.ClosedError}


def running_threads():
    """Those of C too. `threading` keeps listing one that has called into Python and ended."""
    return set(os.listdir("/proc/self/task"))


def usage(threads):
    """Memory and descriptors in use, once no thread runs but the given ones."""
    # Our idle workers end by themselves, just after the close that dismisses them.
    deadline = time.monotonic() + 60
    while running_threads() - threads:
        assert time.monotonic() < deadline, threading.enumerate()
        time.sleep(0.01)
    gc.collect()
    return sys.getallocatedblocks(), len(os.listdir("/proc/self/fd"))


def test_open_and_close_cycles_leave_nothing_behind(dpa_device, scale):
    def cycles(count):
        for _ in range(count):
            with reopen(dpa_device) as device:
                ctx, process = device.context(PROGRAM), device.flexio(PROGRAM)
                ctx.launch("sign", ctx.alloc(64), threads=2).result()
                ctx.stream().copy(ctx.alloc(64), dp.host_array(64)).result()
                assert process.call("add3", 1, 2, 3, timeout=60) == 6

    threads = running_threads()
    cycles(10)
    if dpa_device.backend == "native":
        # The test SDK's card outlives its devices, and keeps the names of the last 1024 destroyed
        # handles. Earlier tests may not have filled that table, and filling it looks like a leak.
        with dpa_device.context() as ctx:
            for _ in range(1024):
                with ctx.sync_event() as event:
                    assert event.handle
    blocks, descriptors = usage(threads)
    cycles(count := scale(40, 1000))
    blocks_after, descriptors_after = usage(threads)
    assert descriptors_after <= descriptors
    assert blocks_after - blocks < 500 + 3 * count  # A context alone holds thousands.


async def awaited(future):
    await future


def blocked_stream(ctx, gate, **settings):
    stream = ctx.stream(**settings)
    return stream, stream.call(gate.wait, 1)


WAITS = {
    "sync event": lambda ctx, gate: gate.wait(1),
    "wait_until": lambda ctx, gate: ctx.device.wait_until(lambda: False),
    "future": lambda ctx, gate: ctx.launch("nothing", wait=(gate, 1)).result(),
    "await": lambda ctx, gate: asyncio.run(awaited(ctx.launch("nothing", wait=(gate, 1)))),
    "rpc": lambda ctx, gate: ctx.rpc("meet", ctx.sync_event(), gate, timeout=60),
    "stream": lambda ctx, gate: blocked_stream(ctx, gate)[0].synchronize(),
    "full stream": lambda ctx, gate: blocked_stream(ctx, gate, depth=1)[0].call(int),
    "stream event": lambda ctx, gate: ctx.event().wait(),
    "task": lambda ctx, gate: (
        ctx.device.flexio(PROGRAM).command_queue(paused=True).submit("nothing").result()
    ),
}


def press_ctrl_c_inside_a_wait(main):
    """The signal must land in the wait itself, and not in the set-up before it."""
    for _ in range(3000):
        time.sleep(0.02)
        frame, callers = sys._current_frames()[main], set()
        while frame:
            callers.add(frame.f_code.co_name)
            frame = frame.f_back
        if callers & {"wait", "_run_once"} and not callers & {"stream", "start"}:
            signal.pthread_kill(main, signal.SIGINT)
            return


@pytest.mark.parametrize("kind", WAITS)
def test_ctrl_c_ends_a_wait_and_leaves_the_context_usable(dpa_context, kind, ctrl_c, monkeypatch):
    if kind == "rpc":  # Only opening the gate can end the RPC, which runs on after the Ctrl-C.
        monkeypatch.setenv("TEST_SDK_ALLOW", "concurrent-rpcs")
    ctx = dpa_context(PROGRAM)
    gate = ctx.sync_event(publisher="cpu", subscriber="dpa")
    finger = threading.Thread(target=press_ctrl_c_inside_a_wait, args=[threading.get_ident()])
    finger.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            WAITS[kind](ctx, gate)
    finally:
        finger.join()
    gate.set(2)
    assert ctx.rpc("add3", 1, 2, 3) == 6
