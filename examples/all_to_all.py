"""Every rank sends a block to every rank with RDMA writes. Each rank is a Python thread."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np

import doca_py as dp

# On the card's Arm cores, RDMA needs a second function, such as "mlx5_2".
RDMA_DEVICE = os.environ.get("DOCA_PY_RDMA_DEVICE")
RANKS, BLOCK = 4, 16
program = dp.Program(Path(__file__).with_suffix(".c"))
barrier = Barrier(RANKS, timeout=60)
cards = {}


def all_gather(rank, card):
    """Between processes, MPI or a socket would carry these bytes."""
    cards[rank] = card
    barrier.wait()
    return [cards[other] for other in range(RANKS)]


def run_rank(rank, blocks):
    with dp.open() as device, device.context(program) as base:
        ctx = base.extend(RDMA_DEVICE) if RDMA_DEVICE else base
        outbox = dp.host_array(RANKS * BLOCK, np.uint32)
        inbox = dp.host_array(RANKS * BLOCK, np.uint32)
        outbox[:] = blocks.ravel()
        arrivals = ctx.sync_event(publisher="remote", subscriber="dpa")
        endpoints = [ctx.rdma(completion=ctx.completion(4)) for _ in range(RANKS)]
        connections = [endpoint.export() for endpoint in endpoints]
        card = [end.details for end in connections], ctx.mmap(inbox).export(), arrivals.export()

        Peer = ctx.struct("peer")
        peers = ctx.alloc(RANKS * dp.sizeof(Peer))
        for other, (details, mmap, event) in enumerate(all_gather(rank, card)):
            connections[other].connect(details[rank])
            remote = ctx.import_mmap(mmap)
            peer = Peer(
                rdma=endpoints[other],
                connection=connections[other],
                arrivals=ctx.import_sync_event(event),
                inbox=remote.address,
                inbox_mmap=remote,
            )
            peers.write(peer, offset=other * dp.sizeof(Peer))
        source = ctx.mmap(outbox)
        barrier.wait()  # Every connection has both of its ends.

        arguments = ctx, peers, rank, source, source.address, 4 * BLOCK, arrivals
        base.launch("exchange", *arguments, threads=RANKS).result(timeout=30)
        barrier.wait()  # Nobody closes what a slower rank still uses.
        return inbox.reshape(RANKS, BLOCK)


sent = np.arange(RANKS * RANKS * BLOCK, dtype=np.uint32).reshape(RANKS, RANKS, BLOCK)
with ThreadPoolExecutor(RANKS) as pool:
    received = np.array(list(pool.map(run_rank, range(RANKS), sent)))

assert np.array_equal(received, sent.transpose(1, 0, 2))
print(f"{RANKS} ranks exchanged {RANKS * RANKS} blocks")
