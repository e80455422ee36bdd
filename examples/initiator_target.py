"""An initiator sends numbers over two RDMA connections to a target thread in another context."""

import os
from pathlib import Path

import numpy as np

import doca_py as dp

# On the card's Arm cores, RDMA needs a second function, such as "mlx5_2".
RDMA_DEVICE = os.environ.get("DOCA_PY_RDMA_DEVICE")
program = dp.Program(Path(__file__).with_suffix(".c"))
numbers = dp.host_array(8, np.uint64)
numbers[:] = [3, 1, 4, 1, 5, 9, 2, 6]
weights = np.arange(1, 9)

with dp.open() as device:
    initiator, target = device.context(program), device.context(program)
    if RDMA_DEVICE:
        initiator, target = initiator.extend(RDMA_DEVICE), target.extend(RDMA_DEVICE)
    Target = target.struct("target")
    state = target.alloc(dp.sizeof(Target))
    done = target.sync_event()
    reporter = target.thread("report", done)
    reporter.run()
    thread = target.thread("accumulate", state)
    completion = target.completion(4, thread=thread)
    receiving = target.rdma(completion=completion, max_connections=2)
    sending = initiator.rdma(completion=initiator.completion(4), max_connections=2)

    ins = [receiving.export(), receiving.export()]
    outs = [sending.export(), sending.export()]
    for near, far in zip(ins, outs, strict=True):
        near.connect(far.details)
        far.connect(near.details)

    state.write(
        Target(
            expected=len(numbers),
            dpa=target,
            rdma=receiving,
            completion=completion,
            reporter=target.notification(reporter),
            mmap=target.mmap(state),
            connections=ins,
        )
    )
    thread.run()
    target.rpc("open_target", state)

    source = initiator.mmap(numbers)
    for i, weight in enumerate(weights):
        address = source.address + 8 * i
        initiator.rpc("send_number", initiator, sending, outs[i % 2], source, address, weight)
    done.wait(1, timeout=10)
    totals = list(state.read(Target).totals)

assert totals == [numbers[0::2] @ weights[0::2], numbers[1::2] @ weights[1::2]]
print(f"{device.backend}: the weighted sums of the two connections are {totals}")
