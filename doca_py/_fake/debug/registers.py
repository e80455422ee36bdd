"""A thread's registers, as gdb numbers them: x0 to x31, pc, and the thread's rank."""

from __future__ import annotations

from doca_py._fake.cpu.hart import EXIT
from doca_py._fake.cpu.isa.abi import MASK, RA
from doca_py._fake.debug.inferior import DebugThread
from doca_py._fake.debug.symbols import IDLE

PC = 32

_NAMES = (
    "zero ra sp gp tp t0 t1 t2 fp s1 a0 a1 a2 a3 a4 a5 a6 a7 "
    "s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6 pc"
)
_TYPES = {"ra": "code_ptr", "pc": "code_ptr", "sp": "data_ptr", "fp": "data_ptr"}
_CPU = "".join(
    f'<reg name="{name}" bitsize="64" type="{_TYPES.get(name, "int")}"/>' for name in _NAMES.split()
)

# With Linux as its OS ABI, gdb would step by planting breakpoints.
DESCRIPTION = (
    "<target><architecture>riscv:rv64</architecture><osabi>none</osabi>"
    f'<feature name="org.gnu.gdb.riscv.cpu">{_CPU}</feature>'
    '<feature name="doca_py.thread"><reg name="rank" bitsize="64" type="int"/></feature></target>'
)


def read_registers(thread: DebugThread, pc: int | None) -> list[int | None]:
    """`pc` replaces the thread's next instruction. None is a value that it does not have yet."""
    run, hart = thread.run, thread.hart
    if run is None:
        return [0] * PC + [IDLE, thread.thread.rank if thread.thread else None]
    if hart is None:
        values: list[int | None] = [0, *[None] * (PC - 1), run.function.address, run.rank]
        values[RA] = EXIT
        return values
    return [*(value & MASK for value in hart.x), hart.next_pc if pc is None else pc, run.rank]


def encode(value: int | None) -> str:
    return "x" * 16 if value is None else value.to_bytes(8, "little").hex()
