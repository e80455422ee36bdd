"""DOCA's external pointers, which are window pointers whose key is an mmap's."""

from __future__ import annotations

from weakref import WeakSet

from doca_py._fake.abi.device_calls import device_call, pointer, uint64
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.doca.core.mmap import Mmap, RemoteMmap
from doca_py._fake.doca.dpa.copy import Buffer
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.resource import Resource
from doca_py._fake.hw.window.keys import outside_key, window_pointer
from doca_py._fake.report.rule import Fault

_pointed_into: WeakSet[MemoryKey] = WeakSet()
"""The keys that a kernel has asked for a pointer into. An overrun into any other is a fault."""


class _SelectedMmap:
    def __init__(self, key: MemoryKey, base: Resource) -> None:
        self.key = key
        self._base = base

    def resolve(self, caller: Caller, access: str, address: int, size: int) -> MemoryKey:
        if self.key.covers(address, size):
            return self.key
        for key in caller.card.keys.values():
            if key in _pointed_into and key.covers(address, size):
                message = f"{access} is in {key}, but {self.key} was selected after it"
                caller.warn("window-switched", message)
                return key
        raise outside_key(self.key, caller, access, address, size)

    def is_open(self) -> bool:
        return True

    def delivers(self, key: MemoryKey) -> bool:
        mmap, base = key.owner, self._base
        if isinstance(mmap, Mmap) and isinstance(base, Context):
            return any(each.info.name == base.device.info.name for each in mmap.devices)
        return True


@device_call
def doca_dpa_dev_mmap_get_external_ptr(caller: Activation, mmap: Mmap, address: uint64) -> pointer:
    if isinstance(mmap, RemoteMmap):
        message = f"{mmap.with_origin()} is a peer's memory, which no window reaches"
        raise Fault("window-bad-key", message, hint="use RDMA, or export it over PCI")
    caller.no_effect()
    if mmap.process is not None:
        return address  # it is in the heap, which needs no window
    selection = _SelectedMmap(mmap.key, caller.process.owner)
    if not selection.delivers(mmap.key):
        message = f"{mmap.key} is not on the base context's device, so stores to it have no effect"
        caller.warn("window-extended-mmap", message)
    _pointed_into.add(mmap.key)
    caller.open_window().select(selection)
    return window_pointer(address)


@device_call
def doca_dpa_dev_buf_get_external_ptr(caller: Activation, buffer: Buffer) -> pointer:
    mmap = Mmap.from_device(caller, buffer.mmap)
    return doca_dpa_dev_mmap_get_external_ptr(caller, mmap, buffer.address)
