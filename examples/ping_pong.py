"""Two DPA threads pass a counter back and forth over RDMA, with no help from the host."""

import os
from pathlib import Path

import doca_py as dp

# On the card's Arm cores, RDMA needs a second function, such as "mlx5_2".
RDMA_DEVICE = os.environ.get("DOCA_PY_RDMA_DEVICE")
HITS = 100
program = dp.Program(Path(__file__).with_suffix(".c"))


def make_player(ctx, done):
    Player = ctx.struct("player")
    state = ctx.alloc(dp.sizeof(Player))
    thread = ctx.thread("play", state)
    completion = ctx.completion(2, thread=thread)
    rdma = ctx.rdma(completion=completion)
    connection = rdma.export()
    state.write(
        Player(
            last=HITS,
            dpa=ctx,
            rdma=rdma,
            completion=completion,
            done=done,
            mmap=ctx.mmap(state),
            connection=connection,
        )
    )
    thread.run()
    return state, connection


with dp.open() as device, device.context(program) as base:
    ctx = base.extend(RDMA_DEVICE) if RDMA_DEVICE else base
    done = base.sync_event()
    ping, ping_end = make_player(ctx, done)
    pong, pong_end = make_player(ctx, done)
    ping_end.connect(pong_end.details)
    pong_end.connect(ping_end.details)

    ctx.rpc("serve", ctx, ping, pong)
    done.wait(HITS, timeout=10)
    returns = [player.read(ctx.struct("player")).returns for player in (ping, pong)]

assert returns == [HITS // 2 - 1, HITS // 2]
print(f"{device.backend}: a rally of {HITS} hits")
