"""One end of an RDMA connection, driven through the RPCs of rdma.c."""

from pathlib import Path

import numpy as np

import doca_py as dp

PROGRAM = dp.Program(Path(__file__).with_name("rdma.c"))
FLUSH, QUIET = 1, 2
SEND, RECV_WRITE_IMM, RECV_SEND, RECV_SEND_IMM, SEND_ERR, RECV_ERR = 0, 1, 2, 3, 13, 14


def at(mmap, word=0):
    return {"mmap": mmap, "address": mmap.address + 8 * word}


def connect(near, far):
    near.connect(far.details)
    far.connect(near.details)


class End:
    """An endpoint with eight words of memory, which count up from `first`."""

    def __init__(self, ctx, first, *, heap=False, memory_access=None, **settings):
        self.ctx = ctx
        self.completion = ctx.completion(16)
        self.rdma = ctx.rdma(completion=self.completion, **settings)
        self.connection = self.rdma.export()
        self.end = {"dpa": ctx, "rdma": self.rdma, "connection": self.connection}
        self.memory = dp.host_array(8, np.uint64)
        self.memory[:] = range(first, first + 8)
        if heap:
            self.memory = ctx.to_device(self.memory)
        self.mmap = ctx.mmap(self.memory, access=memory_access)

    def words(self):
        memory = self.memory
        return (memory if isinstance(memory, np.ndarray) else memory.read(np.uint64)).tolist()

    def reach(self, other):
        return self.ctx.import_mmap(other.mmap.export())

    def call(self, name, *args, **changes):
        self.ctx.rpc(name, self.end | changes, *args)

    def report(self):
        """Wait for the next completion element."""
        Report = self.ctx.struct("report")
        out = self.ctx.alloc(dp.sizeof(Report))
        self.ctx.launch("next_report", self.ctx, self.completion, out).result(timeout=30)
        return out.read(Report)
