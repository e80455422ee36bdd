"""What a window pointer is resolved through. The pointer itself holds only a host address."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from doca_py._fake.report.rule import Fault

if TYPE_CHECKING:
    from doca_py._fake.abi.objects import HostObject
    from doca_py._fake.hw.activation import Activation

_WINDOW_BASE = 1 << 63
ADDRESS_MASK = (1 << 61) - 1
_LOW = 0xFFFF_FFFF


def window_pointer(host_address: int) -> int:
    return host_address & ADDRESS_MASK | _WINDOW_BASE


def in_window(address: int) -> bool:
    """A window pointer is the top bit and 61 bits of host address. Small negatives are not."""
    return address >> 61 == _WINDOW_BASE >> 61


class Key:
    """Registered host memory. It serves while `owner`, a region or an mmap, and `gate` are up."""

    __slots__ = ("end", "gate", "lands", "memory", "owner", "start", "writable")

    def __init__(
        self, owner: HostObject, gate: HostObject, start: int, memory: memoryview, writable: bool
    ) -> None:
        self.owner = owner
        self.gate = gate
        self.start = start
        self.end = start + len(memory)
        self.memory = memory
        self.writable = writable
        self.lands = True
        """False where stores have no effect."""

    def __str__(self) -> str:
        return self.owner.with_origin()

    def is_valid(self) -> bool:
        return self.owner.started and self.gate.started

    def covers(self, address: int, size: int) -> bool:
        return self.start <= address <= self.end - size and self.owner.started and self.gate.started

    def refusal(self, activation: Activation, access: str, address: int, size: int) -> Fault:
        """The fault for an access that `covers` has turned down."""
        problem, hint = self._diagnose(activation, address, size)
        extent = f"{self.owner} covers {len(self.memory)} bytes at {self.start:#x}"
        return Fault("window-bad-key", f"{access} {problem}", [extent], hint)

    def _diagnose(self, activation: Activation, address: int, size: int) -> tuple[str, str]:
        if not self.is_valid():
            gone = self.gate if self.owner.started else self.owner
            hint = "close a window or an mmap only after the kernels that use it have stopped"
            return f"goes through {gone.with_origin()}, which has been closed", hint
        if self.start <= address <= self.end:
            problem = f"ends {address + size - self.end} bytes past {self}"
            return problem, "keep the index within the buffer, or register all of it"
        if region := activation.process.space.find(address):
            problem = f"names the DPA's own {region.kind}, and not host memory"
            return problem, "pass the host address; to_device makes a copy that is not shared"
        cut = address >> 32 in (0, ADDRESS_MASK >> 32) and self.start > _LOW
        if cut and (address - self.start) & _LOW < len(self.memory):
            problem = f"has an address in {self} that was cut to 32 bits"
            return problem, "keep host addresses in 64-bit parameters and fields"
        if address < len(self.memory):
            problem = f"looks like an offset, and is not an address in {self}"
            return problem, "add the buffer's host address to the offset"
        for owner, (start, length) in activation.engine.host_memory.items():
            if start <= address < start + length:
                problem = f"is in {owner.with_origin()}, but the selected key is that of {self}"
                return problem, "select each buffer's key before using a pointer into it"
        hint = "check the address, and that host and device agree on the argument's layout"
        return f"lies outside {self}", hint


class Selection(Protocol):
    """How a thread has set up its window: through FlexIO's calls, or through DOCA's."""

    @property
    def key(self) -> Key | None:
        """The key that needs no second look, if any."""

    def resolve(self, activation: Activation, access: str, address: int, size: int) -> Key:
        """The key that serves an access, or a fault. `access` describes it for messages."""
