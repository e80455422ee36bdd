"""Copies the next block to the DPA while a kernel works on the last one.

Give it a file name to trace the pipeline, for `doca-py timeline`.
"""

import contextlib
import sys
from pathlib import Path

import numpy as np

import doca_py as dp

BLOCKS, STRIDE, CYCLES = 12, 2**13, 2_500_000

program = dp.Program(Path(__file__).with_suffix(".c"))


class Pipeline:
    def __init__(self, ctx, block_size):
        self.ctx, self.words = ctx, block_size // 8
        self.blocks = np.arange(BLOCKS * self.words, dtype=np.uint64).reshape(BLOCKS, -1)
        self.copies, self.compute = ctx.stream(name="copies"), ctx.stream(name="compute")
        self.buffers = [ctx.alloc(block_size) for _ in range(2)]
        self.sums = ctx.alloc(8 * BLOCKS)

    def load(self, stream, i):
        stream.copy(self.buffers[i % 2], self.blocks[i])

    def digest(self, target, i):
        result = self.sums[8 * i : 8 * i + 8]
        return target.launch("digest", result, self.buffers[i % 2], self.words, STRIDE, CYCLES)

    def copies_alone(self):
        for i in range(BLOCKS):
            self.load(self.copies, i)

    def kernels_alone(self):
        for i in range(BLOCKS):
            self.digest(self.compute, i)

    def blocking(self):
        """No streams: the host waits for each copy and each kernel."""
        for i in range(BLOCKS):
            self.buffers[i % 2].write(self.blocks[i])
            self.digest(self.ctx, i).result()

    def serial(self):
        for i in range(BLOCKS):
            self.load(self.copies, i)
            self.digest(self.copies, i)

    def overlapped(self):
        loaded = self.ctx.event()
        digested = [self.ctx.event(), self.ctx.event()]  # One for each buffer.
        for i in range(BLOCKS):
            if i >= 2:
                self.copies.wait(digested[i % 2])
            self.load(self.copies, i)
            self.copies.record(loaded)
            self.compute.wait(loaded)
            self.digest(self.compute, i)
            self.compute.record(digested[i % 2])

    def time(self, queue_work):
        start = self.ctx.device.clock()
        queue_work()
        self.copies.synchronize()
        self.compute.synchronize()
        return self.ctx.device.clock() - start

    def check_and_clear(self):
        assert np.array_equal(self.sums.read(np.uint64), self.blocks[:, ::STRIDE].sum(axis=1))
        self.sums.fill(0)


def run(device, trace=None, block_size=2**20):
    """The seconds that each form takes."""
    with device.context(program) as ctx:
        pipeline = Pipeline(ctx, block_size)
        times = {
            "copies alone": pipeline.time(pipeline.copies_alone),
            "kernels alone": pipeline.time(pipeline.kernels_alone),
        }
        for form, queue_work in (("blocking", pipeline.blocking), ("serial", pipeline.serial)):
            times[form] = pipeline.time(queue_work)
            pipeline.check_and_clear()
        with device.trace(trace) if trace else contextlib.nullcontext():
            times["double-buffered"] = pipeline.time(pipeline.overlapped)
        pipeline.check_and_clear()
    return times


if __name__ == "__main__":
    with dp.open() as device:
        clock = "modelled" if device.backend == "fake" else "measured"
        trace = sys.argv[1] if len(sys.argv) > 1 else None
        for form, seconds in run(device, trace).items():
            print(f"{form:16}{seconds * 1e3:7.1f} ms ({clock})")
