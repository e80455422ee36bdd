"""The smallest checked use of each mechanism, on the bundled kernels. Each raises if it fails."""

from __future__ import annotations

import signal
import sys

import numpy as np

import doca_py as dp
from doca_py._driver.interrupts import SigtermAsInterrupt

_PATTERN = bytes(range(1, 256)) * 16
_CHUNK = 128 * 1024
_TIMEOUT = 10.0


def rpc(device: dp.Device) -> None:
    with device.context() as ctx:
        answer = ctx.rpc("doca_py_sum", 2**40, 2, 3)
    if answer != 2**40 + 5:
        raise dp.BackendError(f"an RPC returned {answer} for 2**40 + 2 + 3")


def notify(device: dp.Device) -> None:
    with device.context() as ctx:
        woken = ctx.sync_event()
        thread = ctx.thread("doca_py_count_wake", woken)
        thread.run()
        thread.notify()
        woken.wait(1)


def copy(device: dp.Device, data: bytes = _PATTERN) -> bytes:
    """Copy `data` between two host buffers with async ops, and return the copy."""
    source, destination = dp.host_array(len(data)), dp.host_array(len(data))
    source[:] = np.frombuffer(data, np.uint8)
    with device.context() as ctx:
        Job = ctx.struct("doca_py_memcpy_job")
        job = ctx.alloc(dp.sizeof(Job))
        thread = ctx.thread("doca_py_memcpy", job)
        completion = ctx.completion(4, thread=thread)
        source_map, destination_map = ctx.mmap(source), ctx.mmap(destination)
        done = ctx.sync_event()
        job.write(
            Job(
                ops=ctx.async_ops(4, completion=completion),
                completion=completion,
                done=done,
                dst_mmap=destination_map,
                dst=destination_map.address,
                src_mmap=source_map,
                src=source_map.address,
                size=len(data),
                chunk=_CHUNK,
            )
        )
        thread.run()
        thread.notify()
        done.wait(1)
        if done.value != ctx.constant("DOCA_PY_MEMCPY_DONE"):
            raise dp.BackendError("an async copy ended with an error completion")
    if not np.array_equal(source, destination):
        first = int(np.argmax(source != destination))
        raise dp.BackendError(f"an async copy completed, but its data is wrong from byte {first}")
    return destination.tobytes()


def window(device: dp.Device) -> list[int]:
    """Triple the numbers from 1 to 512 in host memory through a FlexIO window."""
    numbers = dp.host_array(512, np.uint64)
    numbers[:] = range(1, 513)
    with device.flexio() as process:
        view = process.window(numbers)
        status = process.call("doca_py_window_scale", view.id, view.lkey, view.address, 512, 3)
    if status:
        raise dp.BackendError(f"the kernel could not configure its window (status {status})")
    scaled: list[int] = numbers.tolist()
    if scaled != list(range(3, 3 * 513, 3)):
        raise dp.BackendError("a kernel stored through a window, but the host sees other data")
    return scaled


if __name__ == "__main__":
    # `doca-py doctor` runs each function above on the card, in a process of its own.
    step, wanted = sys.argv[1:]
    # The doctor passes Ctrl-C on as SIGTERM. Both together would interrupt the teardown.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with (
            SigtermAsInterrupt(),
            dp.open("native", device=wanted or None, timeout=_TIMEOUT) as device,
        ):
            globals()[step](device)
    except dp.Error as error:
        sys.exit(str(error))
