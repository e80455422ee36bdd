"""One end of a verbs connection, driven through the RPCs of verbs.c."""

from pathlib import Path

import numpy as np
import pytest

import doca_py as dp

SOURCE = Path(__file__).with_name("verbs.c")
PROGRAM = dp.Program(SOURCE)
WRITE, WRITE_IMM, SEND, SEND_IMM, READ, FETCH_ADD = 0x08, 0x09, 0x0A, 0x0B, 0x10, 0x12
SENT, RECV_WRITE_IMM, RECV_SEND, RECV_SEND_IMM, SEND_ERR, RECV_ERR = 0, 1, 2, 3, 13, 14
NO_COMMIT, PLAIN, LIGHT, LIGHT_UNFENCED, OTHER_DIRECTION = range(5)
LINKED_LIST, CONTIGUOUS = 0, 1
SIGNALED, FENCE = 2, 2
TERMINATOR = (0x100, 0, 0)


def entries(*sges, count=None):
    """A `struct list` of (key, address, length) entries."""
    keys, addresses, lengths = zip(*sges, *[(0, 0, 0)] * (4 - len(sges)), strict=True)
    count = len(sges) if count is None else count
    return {"count": count, "keys": keys, "addresses": addresses, "lengths": lengths}


def connect(near, far, **settings):
    near.qp.connect(far.qp.details, **settings)
    far.qp.connect(near.qp.details, **settings)
    return near, far


class End:
    """A queue pair with eight words of memory, which count up from `first`."""

    def __init__(self, ctx, first, *, heap=False, memory_access=None, **settings):
        self.ctx = ctx
        self.completion = settings.pop("completion", None) or ctx.completion(16)
        settings = {"send_size": 4, "receive_size": 4} | settings
        self.qp = ctx.queue_pair(completion=self.completion, **settings)
        self.memory = dp.host_array(8, np.uint64)
        self.memory[:] = range(first, first + 8)
        if heap:
            self.memory = ctx.to_device(self.memory)
        self.mmap = ctx.mmap(self.memory, access=memory_access)

    def words(self):
        memory = self.memory
        return (memory if isinstance(memory, np.ndarray) else memory.read(np.uint64)).tolist()

    def at(self, word=0, size=8):
        return self.mmap.handle, self.mmap.address + 8 * word, size

    def send(self, opcode, *sges, remote=(0, 0), **changes):
        request = {"opcode": opcode, "flags": SIGNALED, "commit": PLAIN}
        request |= {"remote_key": remote[0], "remote_address": remote[1], **changes}
        return self.ctx.rpc("post_send", self.ctx, self.qp, entries(*sges), request)

    def receive(self, *sges, commit=PLAIN, count=None):
        return self.ctx.rpc("post_receive", self.ctx, self.qp, entries(*sges, count=count), commit)

    def receive_shared(self, shared, *sges, kind=LINKED_LIST, commit=PLAIN):
        return self.ctx.rpc("post_shared", self.ctx, shared, kind, entries(*sges), commit)

    def report(self, completion=None):
        """Wait for the next completion element."""
        Report = self.ctx.struct("report")
        out = self.ctx.alloc(dp.sizeof(Report))
        waiting = self.ctx.launch("next_report", self.ctx, completion or self.completion, out)
        waiting.result(timeout=30)
        return out.read(Report)

    def outcomes(self, count):
        return [(report.type, report.syndrome) for report in (self.report() for _ in range(count))]


def skip_before(device, release, what):
    version = device.driver.doca_version_runtime()
    if tuple(map(int, version.split(".")[:2])) < release:
        pytest.skip(f"DOCA {version} is not known to have {what}")
