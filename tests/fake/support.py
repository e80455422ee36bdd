"""What the tests of the fake share."""

import types
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import doca_py as dp
from tests.fake.cpu import lines

HERE = Path(__file__).parent
MISTAKES = dp.Program(HERE / "mistakes.c")
BEHAVIOUR = dp.Program(HERE / "behaviour.c")
FLUSH, DEFER = 1, 2
MODES = [None, 1]
FOREVER = 2**62
QUICK_RPC = dp.DeviceProfile(rpc_latency=1e-6)


def line_of(marker, file="mistakes.c"):
    return lines.line_of(HERE / file, marker)


@contextmanager
def context(program=BEHAVIOUR, **options):
    with dp.open("fake", **options) as device, device.context(program) as ctx:
        yield ctx


def words(ctx, count):
    return ctx.to_device(np.zeros(count, np.uint64))


def codes(device):
    return [finding.code for finding in device.findings]


def copier(ctx, size=64, *, user_data=0):
    """A thread that counts completions in `done`, and a `state` for the RPC `copy`."""
    rig = types.SimpleNamespace(src=dp.host_array(size), dst=dp.host_array(size))
    rig.src[:] = 7
    src, dst = ctx.mmap(rig.src), ctx.mmap(rig.dst)
    rig.State = ctx.struct("state")
    rig.args = ctx.alloc(dp.sizeof(rig.State))
    rig.thread = ctx.thread("collect", rig.args)
    completion = ctx.completion(64, thread=rig.thread)
    rig.done, rig.gate = ctx.sync_event(), ctx.sync_event(publisher="cpu", subscriber="dpa")
    rig.state = rig.State(
        ops=ctx.async_ops(64, completion=completion, user_data=user_data),
        completion=completion,
        done=rig.done,
        gate=rig.gate,
        src_mmap=src,
        src=src.address,
        dst_mmap=dst,
        dst=dst.address,
        size=size,
    )
    rig.args.write(rig.state)
    rig.thread.run()
    return rig
