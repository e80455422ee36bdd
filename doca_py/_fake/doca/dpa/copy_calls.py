"""Copies that kernels post to async ops."""

from __future__ import annotations

from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.doca.core.mmap import Mmap
from doca_py._fake.doca.dpa.async_ops import AsyncOps
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.queues.work import Work, WorkQueue
from doca_py._fake.report.rule import Fault

Location = tuple[Mmap, int]


class Copy(Work):
    """It reads and writes only when it completes, which is the latest that a card could."""

    def __init__(self, target: Location, source: Location, size: int) -> None:
        self._target = target
        self._source = source
        self.size = size
        self._check()

    def perform(self, queue: WorkQueue, actor: Actor) -> bool:
        self._check()
        (target, to), (source, start), pc = self._target, self._source, self.site.pc
        if not self.size:
            return True
        if source.process is not None and source.process is target.process:
            source.process.space.copy(to, start, self.size, actor, pc)
        else:
            data = source.reading(start, self.size, actor, pc)
            target.writing(to, self.size, actor, pc)[:] = data
        return True

    def _check(self) -> None:
        self._target[0].check(self._target[1], self.size, "destination", writing=True)
        self._source[0].check(self._source[1], self.size, "source")


def post_copy(
    activation: Activation,
    ops_handle: int,
    target: tuple[int, int],
    source: tuple[int, int],
    size: int,
    flags: int,
) -> None:
    """Each side is an mmap handle and an address."""
    ops = activation.lookup(ops_handle, AsyncOps)
    copy = Copy(_locate(activation, *target), _locate(activation, *source), size)
    copy.user_data = ops.user_data
    ops.queue.post(activation, copy, flags)


def _locate(activation: Activation, handle: int, address: int) -> Location:
    mmap = activation.lookup(handle, Mmap)
    if mmap.imported:
        hint = "reach a peer's memory with an RDMA read or write"
        raise Fault("bad-handle", f"{mmap} is a peer's, and async ops copy locally", hint=hint)
    return mmap, address


@device_call()
def doca_dpa_dev_post_memcpy(hart: Hart) -> None:
    ops, target_mmap, target, source_mmap, source, size, flags = hart.x[10:17]
    post_copy(hart.platform, ops, (target_mmap, target), (source_mmap, source), size, flags)
