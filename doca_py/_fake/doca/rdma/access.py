"""What a peer may do with an mmap, in DOCA RDMA and in DOCA Verbs alike."""

from __future__ import annotations

from doca_py._fake.abi.objects import HostObject
from doca_py._fake.doca.rdma.remote import RIGHTS
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.net.rc import Denied, Segment, Use
from doca_py._fake.report.rule import Fault

REMOTE_USES: dict[Use, str] = {"read": "RDMA_READ", "write": "RDMA_WRITE", "atomic": "RDMA_ATOMIC"}


def require_right(owner: HostObject, permissions: int, use: Use) -> None:
    if not permissions & RIGHTS[REMOTE_USES[use]]:
        raise Denied(f"{owner.with_origin()} lacks {REMOTE_USES[use]} access")


def require_covered(key: MemoryKey, segment: Segment, use: Use) -> MemoryKey:
    role = "remote range" if use in REMOTE_USES else use
    try:
        writing = use in ("destination", "receive buffer")
        key.check(segment.address, segment.size, role, writing=writing)
    except Fault as fault:
        raise Denied(fault.message) from None
    return key
