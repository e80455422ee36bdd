"""What receive and send WQEs share: data segments, and the keys that they name."""

from __future__ import annotations

import struct

from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.process import Process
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
) -> MemoryKey | str:
    """The key that allows an access, or else what completes "the lkey ..."."""
    card = process.card
    owner, _ = card.handles.live.get(lkey, (None, None))
    key = card.keys.get(owner) if owner is not None else None
    if key is None:
        if 0 < lkey <= 0xFFFF:
            return f"is {lkey:#x}, which is no memory key, and may be the id of a window"
        return f"is {lkey:#x}, which is no memory key"
    if key.domain is not domain:
        return f"is that of {key}, which is in another protection domain than the queue"
    if not key.covers(address, size):
        problem = f"does not cover {size} bytes at {address:#x}: {key.extent()}"
        return problem + (", and that address is a window pointer" if address >> 63 else "")
    if writing and not key.writable:
        return f"is that of {key}, which lacks local write access"
    return key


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
