"""Why an instruction, or an access made on a kernel's behalf, could not be carried out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from doca_py._fake.cpu.memory.region import Region

Kind = Literal[
    "out-of-bounds",  # in or near `region`, and not wholly inside it
    "use-after-free",  # in `region`, which was freed
    "bad-address",  # near no region
    "read-only",  # a store to `region`, which is code or constants
    "misaligned",
    "stack-overflow",  # `address` is the stack pointer that left `region`, or an access below it
    "bad-jump",  # `pc` is the jump and `address` its target, which is not code
    "unsupported-instruction",  # `detail` says which
    "breakpoint",  # ebreak: __builtin_debugtrap()
    "trap",  # unimp: __builtin_trap()
]
Use = Literal["load", "store", "atomic", "execute"]


class UnwrittenLoad(Exception):
    """A shadow raises this ahead of a load of unwritten bits, for the hart's tracker to catch.

    `narrow` has a bit for each register of which only the low half is right.
    """

    narrow = 0


@dataclass(eq=False, repr=False)
class Trap(Exception):
    """A fault. `Hart.run` catches it, fills in `pc` and keeps it in `hart.trap`.

    Inside a call into the device library, `pc` is the call instruction.
    """

    kind: Kind
    address: int = 0
    size: int = 0
    use: Use = "execute"
    region: Region | None = None
    detail: str = ""
    pc: int = 0
