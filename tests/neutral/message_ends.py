"""A thread that sends each message back, for the tests of message queues."""

from pathlib import Path

import doca_py as dp

SOURCE = Path(__file__).with_name("messages.c")
PROGRAM = dp.Program(SOURCE)
FLUSH, QUIET = 1, 2


class Echo:
    def __init__(self, ctx, size=4, *, credits=None, slots=None, mistake="NONE", max_message=32):
        self.ctx, self.State = ctx, ctx.struct("echo")
        self.args = ctx.alloc(dp.sizeof(self.State))
        self.thread = ctx.thread("echo", self.args)
        longest = {"max_message": max_message}
        self.arrived = ctx.message_completion(slots or size, thread=self.thread, **longest)
        self.to_dpa = ctx.queue_to_dpa(size, completion=self.arrived, **longest)
        self.sent = ctx.completion(64)
        self.from_dpa = ctx.queue_from_dpa(size, completion=self.sent, **longest)
        ends = {"arrived": self.arrived, "in": self.to_dpa, "out": self.from_dpa}
        self.args.write(
            self.State(**ends, to=self.from_dpa.consumer_id, mistake=ctx.constant(mistake))
        )
        ctx.rpc("grant", self.to_dpa, size if credits is None else credits)
        self.thread.run()

    def round_trip(self, message, timeout=None):
        self.to_dpa.send(message, timeout=timeout)
        return self.from_dpa.receive(timeout=timeout)


def outlet(ctx, size=4):
    """A queue from the DPA, and its completion."""
    sent = ctx.completion(64)
    return ctx.queue_from_dpa(size, completion=sent), sent


def post(ctx, queue, count=1, length=4, flags=FLUSH):
    ctx.rpc("post", queue, queue.consumer_id, count, length, flags)


def dma_copy(ctx, queue, target, source, size):
    ends = target, target.address, source, source.address
    ctx.rpc("dma_copy", queue, queue.consumer_id, *ends, size)
