"""How a kernel's arguments travel from a C program's variadic call to the fake."""

from __future__ import annotations

from doca_py._program.types.ctype import CType, align_up
from doca_py._program.types.signature import Signature


def lay_out(signature: Signature) -> tuple[list[tuple[int, CType]], int]:
    """The offset and the type of each argument, and the size of the buffer that holds them."""
    places, size = [], 0
    for _, ctype in signature.parameters:
        places.append((size, ctype))
        size = align_up(size + ctype.size, 8)
    return places, size
