"""DOCA DMA: copies between buffers, as tasks of the host."""

from __future__ import annotations

from doca_py._driver.interface import Handle
from doca_py._fake.abi.host_calls import HostCalls
from doca_py._fake.abi.status import StatusError, require, require_range
from doca_py._fake.doca.core.buf import Buf
from doca_py._fake.doca.core.ctx import Ctx, Task
from doca_py._fake.doca.core.devices import Device, DeviceInfo, always_supported
from doca_py._fake.doca.core.mmap import RemoteMmap
from doca_py._fake.report.rule import Fault
from doca_py._fake.sim.scheduler import Event, cancel

# Assumed: no source gives a card's figures.
_MAX_LIST_LENGTH = 64
_MAX_SIZE = 2 << 20


class Dma(Ctx):
    kind = "DMA context"

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self.pool_sizes = 1, device.card.profile.max_queue_size
        self.busy_until = 0.0
        """Its copies run one after another."""

    def on_start(self) -> None:
        require(not self.on_dpa, "NOT_SUPPORTED", "DMA has no data path on the DPA")


class MemcpyTask(Task):
    """It appends the data of the source's list to the destination's, when it completes."""

    kind = "DMA task"
    ctx: Dma

    def __init__(self, dma: Dma, source: Handle, target: Handle, user_data: int) -> None:
        super().__init__(dma, user_data)
        self.source, self.target = source, target
        self._event: Event | None = None

    def prepare(self) -> None:
        sources, targets = Buf.of(self.source).chain(), Buf.of(self.target).chain()
        size = sum(len(buf.data) for buf in sources)
        require_range("the length of a list", max(len(sources), len(targets)), 1, _MAX_LIST_LENGTH)
        require_range("the length of the source's data", size, 1, _MAX_SIZE)
        require_range("the length of the source's data", size, 1, sum(map(Buf.room, targets)))
        self._work = sources, targets, size

    def begin(self) -> None:
        sources, targets, size = self._work
        dma, scheduler = self.ctx, self.card.scheduler
        dma.busy_until = max(dma.busy_until, scheduler.clock()) + self.card.transfer_time(size)
        self._event = scheduler.at(dma.busy_until, lambda: self._complete(sources, targets))

    def cancel(self) -> None:
        cancel(self._event)

    def _complete(self, sources: list[Buf], targets: list[Buf]) -> None:
        try:
            data = memoryview(
                b"".join(self._reach(buf, buf.data, writing=False) for buf in sources)
            )
            for buf in targets:
                part, data, end = data[: buf.room()], data[buf.room() :], buf.data.stop
                self._reach(buf, range(end, end + len(part)), writing=True)[:] = part
                buf.data = range(buf.data.start, end + len(part))
        except StatusError as error:
            self.finish(error)
        else:
            self.finish()
        self.card.wrote_for_host()

    def _reach(self, buf: Buf, part: range, *, writing: bool) -> memoryview:
        require(buf.alive, "IO_FAILED", f"{buf} was released while the task was in flight")
        if isinstance(buf.mmap, RemoteMmap):
            raise StatusError("IO_FAILED", f"{buf.mmap} was exported for RDMA, and not over PCI")
        key, role = buf.mmap.key, "destination" if writing else "source"
        try:
            key.check(part.start, len(part), role, writing=writing)
        except Fault as fault:
            raise StatusError("IO_FAILED", fault.message) from None
        return key.host_bytes(part.start, len(part))


class DmaCalls(HostCalls):
    doca_dma_cap_task_memcpy_is_supported = always_supported
    doca_dma_cap_get_max_num_tasks = Dma.getter("card.profile.max_queue_size")
    doca_dma_task_memcpy_set_src = MemcpyTask.setter("source")
    doca_dma_task_memcpy_get_src = MemcpyTask.getter("source")
    doca_dma_task_memcpy_set_dst = MemcpyTask.setter("target")
    doca_dma_task_memcpy_get_dst = MemcpyTask.getter("target")
    doca_dma_cap_task_memcpy_get_max_buf_list_len = DeviceInfo.constant(_MAX_LIST_LENGTH)
    doca_dma_cap_task_memcpy_get_max_buf_size = DeviceInfo.constant(_MAX_SIZE)
    doca_dma_as_ctx = Dma.alias()
    doca_dma_task_memcpy_as_task = MemcpyTask.alias()
    doca_dma_task_memcpy_set_conf = Dma.set_conf(MemcpyTask)
    doca_dma_create = Dma.constructor()

    def doca_dma_destroy(self, dma: Dma) -> None:
        dma.require_not_started("IN_USE")
        dma.destroy()

    def doca_dma_task_memcpy_alloc_init(
        self, dma: Dma, src: Handle, dst: Handle, user_data: int
    ) -> Handle:
        return MemcpyTask(dma, src, dst, user_data)
