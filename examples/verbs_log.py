"""Two kernels append to one log in another context, with DPA verbs. It needs DOCA 3.3 or later."""

import os
from pathlib import Path

import numpy as np

import doca_py as dp

# On the card's Arm cores, verbs need a second function, such as "mlx5_2".
RDMA_DEVICE = os.environ.get("DOCA_PY_RDMA_DEVICE")
RECORDS, RECEIVES = 20, 4
program = dp.Program(Path(__file__).with_suffix(".c"))

with dp.open() as device, device.context(program) as near, device.context(program) as far:
    arrived = far.sync_event()
    if RDMA_DEVICE:
        near, far = near.extend(RDMA_DEVICE), far.extend(RDMA_DEVICE)
    Keeper, Writer = far.struct("keeper"), near.struct("writer")

    log = dp.host_array(1 + 2 * RECORDS, np.uint64)
    log_mmap = far.mmap(log)
    keeper = far.alloc(dp.sizeof(Keeper))
    thread = far.thread("keep", keeper)
    arrivals = far.completion(RECEIVES, thread=thread)
    receives = far.shared_receive_queue(RECEIVES, kind="contiguous")
    keeper.write(Keeper(dpa=far, receives=receives, completion=arrivals, arrived=arrived))
    far.rpc("open_log", keeper, RECEIVES)
    thread.run()

    writers = [near.alloc(dp.sizeof(Writer)) for _ in range(2)]
    for writer in writers:
        completion = near.completion(2)
        qp = near.queue_pair(completion=completion, send_size=2, receive_size=1)
        peer = far.queue_pair(completion=arrivals, send_size=1, shared=receives)
        qp.connect(peer.details)
        peer.connect(qp.details)
        keys = {"log_key": log_mmap.handle, "own_key": near.mmap(writer).handle}
        writer.write(Writer(dpa=near, qp=qp, completion=completion, log=log_mmap.address, **keys))

    launches = [near.launch("append", w, n * RECORDS, RECORDS) for n, w in enumerate(writers)]
    for launch in launches:
        launch.result(timeout=10)
    arrived.wait(2 * RECORDS, timeout=10)

assert log[0] == 2 * RECORDS
assert sorted(log[1:].tolist()) == list(range(2 * RECORDS))
print(f"{device.backend}: the log holds {log[1:9].tolist()} and {2 * RECORDS - 8} more")
