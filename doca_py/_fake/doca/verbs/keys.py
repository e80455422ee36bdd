"""The memory that a key number names: an mmap's DPA handle, or the key of a memory region."""

from __future__ import annotations

from doca_py._driver.constants import CONSTANTS
from doca_py._fake.doca.core.mmap import Mmap, RemoteMmap
from doca_py._fake.doca.rdma.access import REMOTE_USES, require_covered, require_right
from doca_py._fake.doca.verbs.domains import domain_of
from doca_py._fake.doca.verbs.queue import VerbsQueue
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.net.rc import Denied, Segment, Use
from doca_py._fake.ibverbs import MemoryRegion


def remote_segment(card: Card, key: int, address: int, size: int) -> Segment:
    """The handle of an mmap that was imported for RDMA stands for the peer's key."""
    mmap, _ = card.handles.live.get(key, (None, None))
    if isinstance(mmap, RemoteMmap) and 0 <= address - mmap.address < mmap.size:
        original = mmap.original
        key = original.card.handles.export(original, original.process) if original.started else key
    return Segment(key, address, size)


def find_key(queue: VerbsQueue, segment: Segment, use: Use) -> MemoryKey:
    """The key, if it is in the queue's protection domain and allows this use. Else Denied."""
    handles, is_remote = queue.card.handles, use in REMOTE_USES
    name = f"the {'remote' if is_remote else 'local'} key {segment.key:#x}"
    owner, _ = handles.live.get(segment.key, (None, None))
    if isinstance(owner, RemoteMmap):
        raise Denied(f"{name} names {owner.with_origin()}, which is the import of a peer's")
    if isinstance(owner, Mmap):
        in_heap = owner.process is queue.context.process
        in_domain = in_heap or queue.domain in map(domain_of, owner.devices)
    elif isinstance(owner, MemoryRegion):
        in_domain = owner.key.domain is queue.domain
    else:
        why = handles.explain(segment.key, Mmap, queue.context.process)
        raise Denied(f"{name} {why}", hint=handles.cure(segment.key))
    if not in_domain:
        other = f"another context or protection domain than {queue}"
        raise Denied(f"{name} names {owner.with_origin()}, which is of {other}")
    if is_remote and isinstance(owner, Mmap):
        require_right(owner, owner.permissions, use)
    elif is_remote and isinstance(owner, MemoryRegion):
        flag = f"IBV_ACCESS_REMOTE_{use.upper()}"
        if not owner.access & CONSTANTS[flag]:
            raise Denied(f"{owner.with_origin()} lacks {flag}")
    return require_covered(owner.key, segment, use)
