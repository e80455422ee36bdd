"""The scripts that the tests debug. The first argument names one."""

import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

import doca_py as dp

SOURCE = Path(__file__).with_name("kernels.c")
PLAIN = dp.Program(SOURCE, cflags=["-O0"])
OPTIMISED = dp.Program(SOURCE)


def squares():
    with dp.open(timeout=5) as device, device.context(PLAIN) as ctx:
        values = ctx.to_device(np.arange(8, dtype=np.uint32))
        ctx.launch("square", values, threads=8).result()
        print("squares:", values.read(np.uint32).tolist())
        print("cleared:", ctx.rpc("clear", 4))
        print("counted:", ctx.rpc("count", 400))


def faults():
    with dp.open() as device:
        for name in ("overrun", "check", "pause_here"):
            with device.context(PLAIN) as ctx, suppress(dp.KernelFault):
                ctx.rpc(name, *((ctx.alloc(32), -3) if name == "overrun" else (8,)))
        print("codes:", [finding.code for finding in device.findings])
    sys.exit(3)


def window():
    with dp.open() as device, device.context(PLAIN) as ctx:
        host = dp.host_array(16, np.uint64)
        host[:] = 1
        mmap, done, Shared = ctx.mmap(host), ctx.sync_event(), ctx.struct("shared")
        shared = ctx.to_device(Shared(mmap=mmap, address=mmap.address, done=done))
        thread = ctx.thread("reader", shared)
        thread.run()
        thread.notify()
        device.wait_until(lambda: shared.read(Shared).go)
        host[:] = 2
        shared.write(np.uint64(2), offset=24)
        done.wait(1)
        print("seen:", list(shared.read(Shared).seen), [each.code for each in device.findings])
        ctx.rpc("count", 1)


def programs():
    def program(name):
        text = f"int mine = {len(name)};\n__dpa_rpc__ long {name}(long x) {{ return mine += x; }}"
        return dp.Program.from_source(text, name=f"{name}.c", cflags=["-O0"])

    with dp.open() as device, dp.open() as other:
        with device.context(program("one")) as a, other.flexio(program("second")) as b:
            print("sums:", a.rpc("one", 10), b.call("second", 100), a.rpc("one", 10))
        with device.context(program("one")) as again:
            print("again:", again.rpc("one", 5))


def seeds():
    for seed in range(4):
        options = {"seed": seed, "coverage": True, "checks": "all" if seed % 2 else "default"}
        with dp.open(**options, silence="data-race") as device, device.context(OPTIMISED) as ctx:
            words = ctx.to_device(np.zeros(5, np.uint64))
            ctx.launch("race", words, threads=3).result()
            counts = device.debug.hotspots().by_function()
            print("seed:", words.read(np.uint64).tolist(), device.clock(), counts)


def patient():
    """Every limit is shorter than the test's stop."""
    with dp.open(watchdog=0.2) as device, device.context(PLAIN) as ctx:
        values = ctx.to_device(np.arange(1, dtype=np.uint32))
        ctx.launch("square", values, threads=1).result()
        start = device.clock()
        ctx.launch("square", values, threads=1).result(timeout=1)
        print("took:", device.clock() - start)


def endless():
    with dp.open(watchdog=float("inf")) as device, device.context(PLAIN) as ctx:
        print("counted:", ctx.rpc("count", 1), flush=True)
        words = ctx.to_device(np.array([0, 9, 0], np.uint64))
        launch = ctx.launch("race", words, threads=1)
        device.wait_until(lambda: device.debug.read(words, np.uint64)[2] > 10_000)
        print("waiting", flush=True)
        launch.result()
        print("released")


if __name__ == "__main__":
    # gdb writes to the same pipe, so each line must be one write.
    sys.stdout.reconfigure(line_buffering=True, write_through=False)
    globals()[sys.argv[1]]()
