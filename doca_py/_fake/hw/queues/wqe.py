"""What receive and send WQEs share: data segments, and the keys that they name."""

from __future__ import annotations

import struct

from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.queues.completion import Syndrome
from doca_py._fake.hw.resource import Resource

SEGMENT = 16
DATA_SEGMENT = struct.Struct(">IIQ")
"""A length, an lkey and an address."""

NIC = Actor("the NIC")
"""Writes frames and CQEs. The race check only forgets what those bytes held: published kernels
reuse buffers with nothing to order that, and the queues have checks of their own."""


class WqeError(Exception):
    """A WQE completes with `syndrome`, and stops its queue. The rest makes the finding."""

    def __init__(self, syndrome: int, code: str, problem: str, hint: str | None = None) -> None:
        super().__init__(problem)
        self.syndrome = syndrome
        self.code = code
        self.hint = hint


def find_key(
    process: Process, domain: Resource, lkey: int, address: int, size: int, *, writing: bool
) -> MemoryKey:
    """The key that allows an access. Else WqeError."""
    handles = process.card.handles
    owner, _ = handles.live.get(lkey, (None, None))
    key = process.card.keys.get(owner) if owner is not None else None
    if key is None and handles.cure(lkey):
        problem = handles.explain(lkey, Resource, process)
    elif key is None:
        problem = f"is {lkey:#x}, which is no memory key"
        problem += ", and may be the id of a window" if 0 < lkey <= 0xFFFF else ""
    elif key.domain is not domain:
        problem = f"is that of {key}, which is in another protection domain than the queue"
    elif not key.covers(address, size):
        problem = f"does not cover {size} bytes at {address:#x}: {key.extent()}"
        problem += ", and that address is a window pointer" if address >> 63 else ""
    elif writing and not key.writable:
        problem = f"is that of {key}, which lacks local write access"
    else:
        return key
    problem = f"has an lkey that {problem}"
    raise WqeError(Syndrome.LOCAL_KEY, "wqe-bad-key", problem, handles.cure(lkey))


def unwatched(key: MemoryKey, address: int, size: int) -> memoryview:
    """The bytes themselves, unseen by the checks. It raises Trap if they have been freed."""
    if key.space is None:
        return key.host_bytes(address, size)
    return key.space.locate(address, size, "load").view(address, size)


def land(key: MemoryKey, address: int, data: bytes) -> None:
    """Write a frame's bytes. It raises Trap if the buffer has been freed."""
    if key.space is None:
        key.host_bytes(address, len(data))[:] = data
    else:
        key.space.writing(address, len(data), NIC)[:] = data
