"""The LP64 calling convention: placing a kernel's arguments, and reading a call's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Protocol

from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._program.types.ctype import CType

MASK = (1 << 64) - 1
RA, SP, FP, A0 = 1, 2, 8, 10
_ARGUMENT_REGISTERS = 8


class Machine(Protocol):
    """The part of a hart that arguments are in."""

    x: list[int]
    stack: Region

    def register(self, number: int) -> int: ...

    def load(self, address: int, size: int) -> int: ...


def int32(value: int) -> int:
    """The low 32 bits as a signed number, which is how a register holds any 32-bit type."""
    return ((value & 0xFFFF_FFFF) ^ 0x8000_0000) - 0x8000_0000


def int64(value: int) -> int:
    """A register as a signed number."""
    return ((value & MASK) ^ (1 << 63)) - (1 << 63)


def place(hart: Machine, arguments: Sequence[int | bytes], types: Sequence[CType] | None) -> None:
    """Put arguments in the registers and on the stack. With no `types`, each is 64 bits."""
    words: list[int] = []
    for index, value in enumerate(arguments):
        size = types[index].size if types else 8
        if isinstance(value, int) and size <= 8:
            words.append((int32(value) if size == 4 else value) & MASK)
            continue
        data = (value % (1 << 128)).to_bytes(16, "little") if isinstance(value, int) else value
        alignment = types[index].alignment if types else 8
        if len(data) > 16:
            words.append(_push(hart, data, alignment))
            continue
        if alignment == 16 and len(words) >= _ARGUMENT_REGISTERS and len(words) % 2:
            words.append(0)
        words += [int.from_bytes(data[at : at + 8], "little") for at in range(0, len(data), 8)]
    if len(words) > _ARGUMENT_REGISTERS:
        _push(hart, b"".join(w.to_bytes(8, "little") for w in words[_ARGUMENT_REGISTERS:]), 16)
        del words[_ARGUMENT_REGISTERS:]
    hart.x[A0 : A0 + len(words)] = words


def _push(hart: Machine, data: bytes, alignment: int) -> int:
    address = (hart.x[SP] - len(data)) & -max(alignment, 16)
    if address < hart.stack.base:
        raise Trap("stack-overflow", address & MASK, 0, "store", hart.stack)
    hart.stack.view(address, len(data))[:] = data
    hart.x[SP] = address
    return address


def argument(hart: Machine, index: int) -> int:
    """A call's `index`th word of arguments, unsigned, from a register or the stack."""
    if index < _ARGUMENT_REGISTERS:
        return hart.register(A0 + index)
    return hart.load(hart.x[SP] + 8 * (index - _ARGUMENT_REGISTERS), 8)


class Varargs(Iterator[int]):
    """The arguments of a variadic call that follow its `named` words. `next` gives each in turn."""

    def __init__(self, hart: Machine, named: int) -> None:
        self._hart = hart
        self._index = named

    def __next__(self) -> int:
        self._index += 1
        return argument(self._hart, self._index - 1)
