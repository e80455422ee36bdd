"""How a window pointer is resolved to a memory key. The pointer holds only a host address."""

from __future__ import annotations

from typing import Protocol

from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.handles import KEEP_IT
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.report.rule import Fault

_WINDOW_BASE = 1 << 63
ADDRESS_MASK = (1 << 61) - 1
_LOW = 0xFFFF_FFFF


def window_pointer(host_address: int) -> int:
    return host_address & ADDRESS_MASK | _WINDOW_BASE


def in_window(address: int) -> bool:
    """A window pointer is the top bit and 61 bits of host address. Small negatives are not."""
    return address >> 61 == _WINDOW_BASE >> 61


class Selection(Protocol):
    """How a thread has set up its window: through FlexIO's calls, or through DOCA's."""

    @property
    def key(self) -> MemoryKey | None:
        """The key that serves every access that it covers, if there is one."""

    def resolve(self, caller: Caller, access: str, address: int, size: int) -> MemoryKey:
        """The key that serves an access, or a fault. `access` describes it for messages."""

    def is_open(self) -> bool:
        """Whether the host's window object still exists."""

    def delivers(self, key: MemoryKey) -> bool:
        """Whether stores through this key reach the host."""


def outside_key(key: MemoryKey, caller: Caller, access: str, address: int, size: int) -> Fault:
    """The fault for a window access that `key` does not cover."""
    problem, hint = _diagnose(key, caller, address, size)
    return Fault("window-bad-key", f"{access} {problem}", [key.extent()], hint)


def _diagnose(key: MemoryKey, caller: Caller, address: int, size: int) -> tuple[str, str]:
    if not key.is_valid:
        return f"goes through {key}, which has been closed", KEEP_IT
    if key.start <= address <= key.end:
        problem = f"ends {address + size - key.end} bytes past {key}"
        return problem, "keep the index within the buffer, or register all of it"
    if region := caller.process.space.find(address):
        problem = f"names the DPA's own {region.kind}, and not host memory"
        return problem, "pass the host address; a heap copy, as from to_device, is not shared"
    cut = address >> 32 in (0, ADDRESS_MASK >> 32) and key.start > _LOW
    if cut and (address - key.start) & _LOW < key.size:
        problem = f"has an address in {key} that was cut to 32 bits"
        return problem, "keep host addresses in 64-bit parameters and fields"
    if address < key.size:
        problem = f"looks like an offset, and is not an address in {key}"
        return problem, "add the buffer's host address to the offset"
    for other in caller.card.keys.values():
        if other.view is not None and other.covers(address, 1):
            problem = f"is in {other}, but the selected key is that of {key}"
            return problem, "select each buffer's key before using a pointer into it"
    hint = "check the address, and that host and device agree on the argument's layout"
    return f"lies outside {key}", hint
