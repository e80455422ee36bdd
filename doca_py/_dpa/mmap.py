"""Memory registered with DOCA, for copies, RDMA and external pointers."""

from __future__ import annotations

import enum
from typing import Any

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.buffer import DeviceBuffer
from doca_py._core.host_memory import registrable
from doca_py._core.owner import Handled
from doca_py._core.resource import Memory, Stage
from doca_py._driver.interface import Driver
from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._public import public
from doca_py._values import address_of


@public
class Access(enum.IntFlag):
    """What the device and its peers may do with memory, after DOCA's `doca_access_flag`."""

    LOCAL_READ_ONLY = 0
    LOCAL_READ_WRITE = 1
    RDMA_READ = 2
    RDMA_WRITE = 4
    RDMA_ATOMIC = 8
    PCI_READ_ONLY = 16
    PCI_READ_WRITE = 32
    PCI_RELAXED_ORDERING = 64


FULL_ACCESS = Access.LOCAL_READ_WRITE | Access.RDMA_READ | Access.RDMA_WRITE | Access.RDMA_ATOMIC
_WRITING = Access.LOCAL_READ_WRITE | Access.RDMA_WRITE | Access.RDMA_ATOMIC | Access.PCI_READ_WRITE


def checked_access(access: int) -> Access:
    return Access(arguments.integer(access, "access", 0, sum(Access.__members__.values())))


def access_mask(driver: Driver, access: Access) -> int:
    """The flags as the installed headers number them."""
    names = [name for name, flag in Access.__members__.items() if flag & access]
    return sum(driver.constant(f"DOCA_ACCESS_FLAG_{name}") for name in names)


class _Registered(Memory):
    _access: Access

    @property
    def access(self) -> Access:
        """What the memory was registered for."""
        return self._access


class Mmap(_Registered, Handled):
    """A host buffer or a heap buffer, registered. A host buffer stays alive while this is open.

    Kernels pass its `address` beside its handle.
    """

    _c_type = "doca_dpa_dev_mmap_t"
    _c_size = 4
    _stage = Stage.MAPPING

    def __init__(self, context: dp.Context, buffer: Any, access: Access | None) -> None:
        super().__init__(context)
        self._context = context
        memory, supports = None, []
        if isinstance(buffer, DeviceBuffer):
            supports = [self._sibling(buffer, DeviceBuffer, "the buffer")._whole]
            self._address, self._nbytes = buffer.address, buffer.nbytes
        else:
            memory, self._nbytes = registrable(buffer)
            self._address = address_of(memory)
        self._access = _choose_access(access, read_only=memory is not None and memory.readonly)
        driver = self._driver
        with self._creating(context, *supports), context._device._lock:
            raw = self._raw = self._own(driver.doca_mmap_create(), "doca_mmap_destroy")
            driver.doca_mmap_set_permissions(raw, access_mask(driver, self._access))
            if memory is None:
                driver.doca_mmap_set_dpa_memrange(raw, context._raw, self._address, self._nbytes)
            else:
                driver.doca_mmap_set_memrange(raw, memory, memory.nbytes)
                driver.doca_mmap_add_dev(raw, context._dev)
            driver.doca_mmap_start(raw)
            self._handle = driver.doca_mmap_dev_get_dpa_handle(raw, context._dev)

    def export(self) -> bytes:
        """What a peer passes to `import_mmap`, to reach this memory over RDMA."""
        with self._calling(), self._context._device._lock:
            return self._driver.doca_mmap_export_rdma(self._raw, self._context._dev)


class RemoteMmap(Mmap):
    """Another process's memory. Its `address` is that process's, as device calls take it.

    Only RDMA reaches that of `Mmap.export`. That of `PciExport.export` is used like a local mmap.
    Its `access` is this side's, and says nothing of what the peer allows.
    """

    def __init__(self, context: dp.Context, exported: bytes) -> None:
        Handled.__init__(self, context)
        exported = arguments.blob(exported, "the exported mmap")
        self._access = Access.LOCAL_READ_ONLY
        driver = self._driver
        with self._creating(context), context._device._lock:
            raw = self._raw = driver.doca_mmap_create_from_export(None, exported, context._dev)
            self._own(raw, "doca_mmap_destroy")
            self._address, self._nbytes = driver.doca_mmap_get_memrange(raw)
            self._handle = driver.doca_mmap_dev_get_dpa_handle(raw, context._dev)

    def export(self) -> bytes:
        """Refused: only its owner can export an mmap."""
        raise ArgumentValueError("an imported mmap cannot be exported again")


class PciExport(_Registered):
    """A buffer of the x86 host that a context on the Arm cores can import. It is kept alive."""

    _stage = Stage.CONTEXT + 1  # a context of the same device may be using it

    def __init__(self, device: dp.Device, buffer: Any, access: Access | None) -> None:
        super().__init__(device._runtime, device._lock)
        if isinstance(buffer, DeviceBuffer):
            raise ArgumentTypeError("only host memory can be exported over PCI, not the DPA's heap")
        memory, self._nbytes = registrable(buffer)
        self._address = address_of(memory)
        if access is None:
            writing = Access.LOCAL_READ_WRITE | Access.PCI_READ_WRITE
            access = Access.PCI_READ_ONLY if memory.readonly else writing
        self._access = _choose_access(access, read_only=memory.readonly)
        if not self._access & (Access.PCI_READ_ONLY | Access.PCI_READ_WRITE):
            raise ArgumentValueError("access needs Access.PCI_READ_ONLY or Access.PCI_READ_WRITE")
        driver = self._driver
        with self._creating(device):
            raw = self._raw = self._own(driver.doca_mmap_create(), "doca_mmap_destroy")
            driver.doca_mmap_set_permissions(raw, access_mask(driver, self._access))
            driver.doca_mmap_set_memrange(raw, memory, memory.nbytes)
            driver.doca_mmap_add_dev(raw, device._raw)
            driver.doca_mmap_start(raw)
            self._descriptor = driver.doca_mmap_export_pci(raw, device._raw)

    def export(self) -> bytes:
        """What the Arm side passes to `import_mmap`. Whoever has it can reach the memory."""
        self._check_open()
        return self._descriptor


def _choose_access(access: Access | None, *, read_only: bool) -> Access:
    if access is None:
        return Access.RDMA_READ if read_only else FULL_ACCESS
    access = checked_access(access)
    if read_only and access & _WRITING:
        raise ArgumentValueError("the buffer is read-only, so it cannot be registered for writing")
    return access
