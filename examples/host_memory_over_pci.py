"""The Arm cores add up an array that lies in the x86 host's memory.

On a card in DPU mode the two sides are two scripts on two machines, which pass the exported bytes
over any channel. Here one script plays both, with a device for each.
"""

from pathlib import Path

import numpy as np

import doca_py as dp

program = dp.Program(Path(__file__).with_suffix(".c"))


def on_the_arm_cores(exported_data, exported_result):
    with dp.open() as device, device.context(program) as ctx:
        data, result = ctx.import_mmap(exported_data), ctx.import_mmap(exported_result)
        local = dp.host_array(data.nbytes)
        staging, chunk = ctx.mmap(local), ctx.constant("CHUNK")
        chunks = data.nbytes // chunk
        copied = ctx.queue_from_dpa(chunks, completion=ctx.completion(chunks))
        ends = staging, staging.address, data, data.address
        ctx.rpc("fetch", copied, copied.consumer_id, *ends, data.nbytes)
        total = 0
        for _ in range(chunks):
            offset = int.from_bytes(copied.receive(timeout=5), "little")
            total += int(local[offset : offset + chunk].view(np.uint32).sum())
        ctx.rpc("reply", result, result.address, total)


with dp.open() as x86:  # It makes no context.
    values, total = dp.host_array(8192, np.uint32), dp.host_array(1, np.uint64)
    values[:] = np.arange(8192)
    data = x86.export_pci(values, access=dp.Access.PCI_READ_ONLY)
    on_the_arm_cores(data.export(), x86.export_pci(total).export())
    x86.wait_until(lambda: total[0], timeout=5)

assert total[0] == values.sum()
print(f"{x86.backend}: the Arm side added {values.nbytes} bytes of host memory up to {total[0]}")
