"""DOCA's external pointers, which are window pointers whose key is an mmap."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakSet

from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.doca.core.mmap import LOCAL_WRITE, Mmap
from doca_py._fake.doca.dpa.buf_calls import read_buf
from doca_py._fake.hw.window.keys import Key, window_pointer
from doca_py._fake.report.rule import Fault

if TYPE_CHECKING:
    from doca_py._fake.cpu.hart import Hart
    from doca_py._fake.hw.activation import Activation

_pointed_into: WeakSet[Mmap] = WeakSet()
"""The mmaps that a kernel has asked for a pointer into. An overrun into any other is a fault."""


class _SelectedMmap:
    def __init__(self, key: Key) -> None:
        self.key = key

    def resolve(self, activation: Activation, access: str, address: int, size: int) -> Key:
        if self.key.covers(address, size):
            return self.key
        for mmap in activation.engine.host_memory:
            if isinstance(mmap, Mmap) and mmap in _pointed_into:
                key = _key_of(mmap, activation)
                if key.covers(address, size):
                    message = f"{access} is in {key}, but {self.key} was selected after it"
                    activation.warn("window-switched", message)
                    return key
        raise self.key.refusal(activation, access, address, size)


def _key_of(mmap: Mmap, activation: Activation) -> Key:
    assert mmap.view is not None
    key = Key(mmap, mmap, mmap.address, mmap.view, bool(mmap.permissions & LOCAL_WRITE))
    base = activation.process.context
    key.lands = base is None or any(d.info.name == base.device.info.name for d in mmap.devices)
    return key


def _external_pointer(activation: Activation, handle: int, address: int) -> int:
    mmap = activation.lookup(handle, Mmap)
    if mmap.imported:
        message = f"{mmap.with_origin()} is a peer's memory, which no window reaches"
        raise Fault("window-bad-key", message, hint="reach a peer's memory with RDMA")
    if mmap.view is None:
        return address  # it is in the heap, which needs no window
    key = _key_of(mmap, activation)
    if not key.lands:
        message = f"{key} is not on the base context's device, so stores to it have no effect"
        activation.warn("window-extended-mmap", message)
    _pointed_into.add(mmap)
    activation.open_window().select(_SelectedMmap(key))
    return window_pointer(address)


@device_call()
def doca_dpa_dev_mmap_get_external_ptr(hart: Hart) -> int:
    hart.looked(None, 2)
    return _external_pointer(hart.platform, hart.x[10], hart.x[11])


@device_call()
def doca_dpa_dev_buf_get_external_ptr(hart: Hart) -> int:
    buffer = read_buf(hart, hart.x[10])
    hart.looked(None, 1)
    return _external_pointer(hart.platform, buffer.mmap, buffer.address)
