"""Turns what the processor trapped on into words."""

from __future__ import annotations

from doca_py._fake.cpu.hart import NO_PLATFORM, Hart
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.hw.card import Resident
from doca_py._fake.report.rule import Fault
from doca_py._fake.report.words import counted

_NULL_PAGE = 4096
_HEAP_REACH = 1 << 35
_USUAL_HOST_ADDRESSES = range(1 << 44, 1 << 48)
_VERBS = {"load": "read", "store": "write", "atomic": "atomic update", "execute": "jump"}


def name_memory(process: Resident, region: Region, address: int) -> str:
    """Such as "a 64-byte buffer allocated at script.py:12", or "the variable 'count'"."""
    if region.kind == "heap":
        spoken = f"{region.size:,}".partition(",")[0]
        article = "an" if spoken.startswith("8") or spoken in ("11", "18") else "a"
        return f"{article} {region.size}-byte buffer {region.owner}"
    if region.kind == "stack":
        holder = region.owner.platform if isinstance(region.owner, Hart) else NO_PLATFORM
        return f"the stack of {'a kernel that has ended' if holder is NO_PLATFORM else holder}"
    for name, start, size, _ in process.image.symbols:
        if start <= address < start + size:
            return f"the {'function' if region.kind == 'code' else 'variable'} '{name}'"
    return f"the program's {region.kind}"


def name_bytes(process: Resident, region: Region, address: int) -> str:
    """As `name_memory`, with the offset in a buffer."""
    offset = f"offset {address - region.base} of " if region.kind == "heap" else ""
    return offset + name_memory(process, region, address)


def explain_trap(trap: Trap, process: Resident) -> Fault:
    access = f"{trap.size}-byte {_VERBS[trap.use]} at {trap.address:#x}"
    region = trap.region
    memory = name_memory(process, region, trap.address) if region else ""
    if trap.kind in ("out-of-bounds", "bad-address") and (host := _host_memory(trap, process)):
        return Fault("host-pointer", f"{access}, which is {host}")
    if trap.kind == "out-of-bounds" and region:
        return Fault(trap.kind, f"{access}, {_overrun(trap, region)} {memory}")
    if trap.kind == "use-after-free":
        return Fault(trap.kind, f"{access}, in {memory}")
    if trap.kind == "bad-address" and abs(trap.address - process.heap_base) < _HEAP_REACH:
        hint = "check the index or offset that was added to the pointer"
        return Fault(trap.kind, f"{access}, in the heap and far from every allocation", hint=hint)
    if trap.kind == "bad-address":
        return Fault(trap.kind, f"{access}, {_nowhere(trap.address, process)}")
    if trap.kind == "read-only":
        hint = "copy constants and string literals before changing them"
        return Fault("bad-address", f"{access}, in {memory}, which is read-only", hint=hint)
    if trap.kind == "bad-jump":
        hint = "check the function pointer, and that no overrun has hit the return address"
        return Fault("bad-address", f"jump to {trap.address:#x}, which is not code", hint=hint)
    if trap.kind == "misaligned":
        region = region or process.space.find(trap.address)
        where = f", in {name_memory(process, region, trap.address)}" if region else ""
        return Fault(trap.kind, f"{access} is not aligned to {trap.size} bytes{where}")
    if trap.kind == "stack-overflow" and region:
        needed = region.end - trap.address
        return Fault(trap.kind, f"the stack needs {needed} bytes or more, and has {region.size}")
    if trap.kind == "unsupported-instruction":
        return Fault(trap.kind, f"the card cannot run {trap.detail}")
    what = "a breakpoint" if trap.kind == "breakpoint" else "a trap"
    return Fault("trap", f"the kernel reached {trap.detail or what}")


def _overrun(trap: Trap, region: Region) -> str:
    if trap.address < region.base:
        return f"{counted(region.base - trap.address, 'byte')} before"
    return f"ending {counted(trap.address + trap.size - region.end, 'byte')} past"


def _host_memory(trap: Trap, process: Resident) -> str:
    for owner, key in process.card.keys.items():
        if key.view is not None and key.covers(trap.address, 1):
            return f"host memory, registered at {owner.origin}"
    return "a host address" if trap.region is None and _is_mapped_here(trap.address) else ""


def _is_mapped_here(address: int) -> bool:
    """Whether Python itself has memory there. Some builds keep their heap at low addresses."""
    try:
        with open("/proc/self/maps", "rb") as maps:
            spans = [line.split(maxsplit=1)[0].split(b"-") for line in maps]
    except OSError:
        return address in _USUAL_HOST_ADDRESSES
    return any(int(start, 16) <= address < int(end, 16) for start, end in spans)


def _nowhere(address: int, process: Resident) -> str:
    if address < _NULL_PAGE:
        return "through a null pointer"
    if address in process.card.handles.live:
        return f"which is the handle of {process.card.handles.live[address][0]}, not a pointer"
    whole = process.heap_base >> 32 << 32 | address & 0xFFFF_FFFF
    if address >> 32 in (0, 0xFFFF_FFFF) and (region := process.space.find(whole)):
        return f"which is cut to 32 bits from an address in {name_memory(process, region, 0)}"
    for other in process.card.processes:
        if (region := other.space.find(address)) and region.kind == "heap":
            return f"which is in the heap of {other.owner}, in {name_memory(other, region, 0)}"
    return "where there is no memory"
