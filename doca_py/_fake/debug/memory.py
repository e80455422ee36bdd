"""Memory as one thread sees it. A read is seen by no check, and fills no window's cache."""

from __future__ import annotations

from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.debug.symbols import RUNTIME
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.window.keys import in_window
from doca_py._fake.report.rule import Fault

_RET = (0x0000_8067).to_bytes(4, "little")


def peek(process: Process, run: Activation | None, address: int, size: int) -> bytes:
    """As many of these bytes as can be read, counting from the first."""
    if in_window(address):
        return run.window.peek(address, size) if run and run.window else b""
    if address in RUNTIME or address & ~3 in process.image.imports:
        # A library function's stub holds an ebreak, which gdb would take for a breakpoint.
        data = _RET[address & 3 :][:size]
        rest = size - len(data)
        return data + peek(process, run, address + len(data), rest) if rest else data
    region = process.space.find(address)
    if region is None or region.freed:
        return b""
    return bytes(region.view(address, min(size, region.end - address)))


def poke(process: Process, run: Activation | None, address: int, data: bytes) -> bool:
    """Change bytes, if they are writable. Behind a window, it is a store of the thread's own."""
    try:
        if not in_window(address):
            process.space.locate(address, len(data), "store").view(address, len(data))[:] = data
        elif run and run.window and len(run.window.peek(address, len(data))) == len(data):
            run.window.write(address, data)
        else:
            return False
    except (Trap, Fault):
        return False
    process.card.wrote_for_host()
    return True
