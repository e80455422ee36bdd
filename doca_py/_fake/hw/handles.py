"""The integers by which device code names host objects, and why a wrong one is wrong."""

from __future__ import annotations

import itertools
from collections import OrderedDict

from doca_py._fake.hw.resource import Holder, Resource
from doca_py._fake.report.location import script_line
from doca_py._fake.sim.scheduler import Scheduler
from doca_py._fake.sim.waitable import Waitable

WIDE = 0x4D << 56
"""Set in every 64-bit handle, so that one cut to 32 bits can be told. Bits 32 to 55 are clear."""

KEEP_IT = (
    "keep it for as long as kernels use it: wait for them and their transfers before you close, "
    "destroy or deregister it"
)

_LOW = 0xFFFF_FFFF
_REMEMBERED = 1024
_devices = itertools.count(1)


class Handles:
    def __init__(self, scheduler: Scheduler) -> None:
        self.live: dict[int, tuple[Resource, object]] = {}
        self.revoked = Waitable(scheduler, "handles")
        """Wakes polling kernels when a handle or a key that they may use is withdrawn."""
        # Live devices start apart, so that one's handle means nothing to another.
        device = next(_devices) % 256 if scheduler.live else 0
        self._serials = itertools.count(0x2000_0001 + (device << 20))
        self._counts: dict[str, int] = {}
        self._retired: OrderedDict[int, str] = OrderedDict()

    def count(self, kind: str) -> int:
        """The next number for an object of this kind, from 1."""
        number = self._counts[kind] = self._counts.get(kind, 0) + 1
        return number

    def export(self, target: Resource, process: Holder | None) -> int:
        """The handle by which the kernels of `process`, or else of any, know `target`."""
        handle = target.device_handles.get(process)
        if handle is None:
            handle = next(self._serials) | (WIDE if target.handle_bits == 64 else 0)
            target.device_handles[process] = handle
            self.live[handle] = target, process
        return handle

    def retire(self, target: Resource) -> None:
        """Make the device handles of a stopped or destroyed object invalid."""
        for process, handle in target.device_handles.items():
            del self.live[handle]
            when = "with its context" if process and process.halted else f"at {script_line()}"
            name = target.with_origin()
            self._retired[handle] = f"{name}, which has been destroyed or stopped {when}"
        target.device_handles.clear()
        self.revoked.notify()
        while len(self._retired) > _REMEMBERED:
            self._retired.popitem(last=False)

    def cure(self, handle: int) -> str | None:
        """For a handle that was right once. The rules' own cures are for those that never were."""
        return KEEP_IT if handle in self._retired else None

    def explain(self, handle: int, kind: type[Resource], process: object) -> str:
        """Completes "the handle ..." for one that is no live `kind` of this process."""
        if handle == 0:
            return "is 0: it was never set"
        for whole in (handle, handle & _LOW | WIDE):
            if whole in self._retired:
                return f"names {self._retired[whole]}"
            if whole not in self.live:
                continue
            target, owner = self.live[whole]
            name = target.with_origin()
            if not isinstance(target, kind):
                return f"names {name}, which is of another kind"
            if whole != handle:
                return f"is that of {name}, truncated to 32 bits"
            if owner not in (process, None):
                return f"names {name}, which belongs to an unrelated context"
        return "names nothing on this device: it may be an address, or the host's pointer"
