"""The copies that kernels post to async ops, and the buffers that they name."""

from __future__ import annotations

from typing import Annotated, NamedTuple

from doca_py._fake.abi.device_calls import Word, device_call, uint32, uint64
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.doca.core.buf_array import BUFFER
from doca_py._fake.doca.core.mmap import Mmap, RemoteMmap
from doca_py._fake.doca.core.pci import PciMmap
from doca_py._fake.doca.dpa.async_ops import AsyncOps
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.queues.copy import Copy
from doca_py._fake.hw.queues.work import WorkQueue
from doca_py._fake.report.rule import Fault


class Span(NamedTuple):
    """Some bytes, as a kernel names them. `mmap` is a device handle."""

    mmap: int
    address: int
    size: int


def _read_buf(caller: Activation, handle: int) -> Span:
    space = caller.process.space
    # `nearest` scans all the neighbours, so only a handle outside every region pays for it.
    if space.find(handle) is None and space.nearest(handle) is None:
        hint = "take the handle from `doca_dpa_dev_buf_array_get_buf`"
        raise Fault("bad-handle", f"the buffer handle {handle:#x} names no buffer", hint=hint)
    address, size, mmap = BUFFER.unpack(caller.hart.read(handle, BUFFER.size))
    return Span(mmap, address, size)


Buffer = Annotated[Span, Word(64, decode=_read_buf)]
"""A `doca_dpa_dev_buf_t`."""


def transfer_size(caller: Activation, target: Span, source: Span) -> int:
    """A transfer between two buffers is as long as its source."""
    if source.size > target.size:
        message = f"a buffer of {source.size} bytes is copied into one of {target.size}"
        caller.warn("buffer-too-small", message)
    return source.size


def local_key(mmap: Mmap, hint: str) -> MemoryKey:
    if isinstance(mmap, RemoteMmap):
        raise Fault("bad-handle", f"{mmap} is a peer's, and must be local here", hint=hint)
    return mmap.key


class MmapCopy(Copy):
    """A copy between two mmaps. One from or to a closed PCI export stalls, with no error."""

    def __init__(self, target: Mmap, to: int, source: Mmap, start: int, size: int) -> None:
        hint = "copies are local, or over PCI; reach a peer's memory with an RDMA read or write"
        self._imports = [mmap for mmap in (target, source) if isinstance(mmap, PciMmap)]
        super().__init__(local_key(target, hint), to, local_key(source, hint), start, size)

    def perform(self, queue: WorkQueue, actor: Actor) -> bool:
        if (lost := self._lost_import()) is None:
            return super().perform(queue, actor)
        message = f"this copy never completes: the exporter of {lost.with_origin()} has closed it"
        queue.card.reporter.warn("pci-export-closed", message, self.site)
        return False

    def _check(self) -> None:
        if self._lost_import() is None:
            super()._check()

    def _lost_import(self) -> PciMmap | None:
        return next(filter(PciMmap.has_lost_memory, self._imports), None)


@device_call
def doca_dpa_dev_post_memcpy(
    caller: Activation,
    ops: AsyncOps,
    to_mmap: Mmap,
    to: uint64,
    from_mmap: Mmap,
    start: uint64,
    size: uint64,
    flags: uint32,
) -> None:
    copy = MmapCopy(to_mmap, to, from_mmap, start, size)
    if size:  # DOCA posts nothing for an empty copy, so it neither flushes nor completes
        ops.post(caller, copy, flags)


@device_call
def doca_dpa_dev_post_buf_memcpy(
    caller: Activation, ops: AsyncOps, target: Buffer, source: Buffer, flags: uint32
) -> None:
    size = transfer_size(caller, target, source)
    to, start = Mmap.from_device(caller, target.mmap), Mmap.from_device(caller, source.mmap)
    doca_dpa_dev_post_memcpy(caller, ops, to, target.address, start, source.address, size, flags)
