"""Which library calls a kernel can reach, from its machine code."""

from __future__ import annotations

import struct
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from doca_py._graph import reachable
from doca_py._program.rv64.image import Image

_LOAD, _OP_IMM, _AUIPC, _STORE, _BRANCH, _JALR, _JAL = 0x03, 0x13, 0x17, 0x23, 0x63, 0x67, 0x6F


def reachable_imports(image: Image) -> dict[str, set[str]]:
    """The imports that each kernel may call.

    Whatever a function or a table refers to counts as reachable. That covers function pointers,
    unless another kernel stored them.
    """
    referents, imports = _Graph(image).referents, image.imports
    return {
        name: {imports[node] for node in reachable([entry], referents) if node in imports}
        for name, entry in image.functions.items()
    }


class _Graph:
    """A reference graph. Its nodes are the symbols and the unnamed data between them."""

    def __init__(self, image: Image) -> None:
        self._segments = image.segments
        spans = [(part.address, part.address + part.size) for part in image.symbols]
        spans += [(part.address, part.address + part.size) for part in image.segments]
        self._edges = sorted({edge for span in spans for edge in span})
        self._referents: dict[int, set[int]] = {}

    def referents(self, start: int) -> set[int]:
        """The nodes that the one at `start` refers to."""
        if start not in self._referents:
            inside = (t for t in self._targets(start) if self._edges[0] <= t < self._edges[-1])
            self._referents[start] = {self._edges[bisect_right(self._edges, t) - 1] for t in inside}
        return self._referents[start]

    def _targets(self, start: int) -> Iterable[int]:
        end = self._edges[bisect_right(self._edges, start)]
        for segment in self._segments:
            if segment.address <= start < segment.address + segment.size:
                data = segment.data[start - segment.address : end - segment.address]
                if segment.executable:
                    return _code_targets(data, start)
                data = data[-start % 8 :]
                return (word for (word,) in struct.iter_unpack("<Q", data[: len(data) // 8 * 8]))
        return ()


def _code_targets(code: bytes, start: int) -> Iterator[int]:
    """Where the code jumps to, and the addresses that it forms from the program counter."""
    pages: dict[int, int] = {}
    for index, (word,) in enumerate(struct.iter_unpack("<i", code[: len(code) // 4 * 4])):
        pc, opcode = start + 4 * index, word & 0x7F
        destination, source = word >> 7 & 31, word >> 15 & 31
        if opcode == _JAL:
            bits = word & 0xFF000 | word >> 9 & 0x800 | word >> 20 & 0x7FE
            yield pc + (word >> 31 << 20 | bits)
        elif opcode in (_LOAD, _OP_IMM, _JALR) and source in pages:
            yield pages[source] + (word >> 20)
        if opcode == _AUIPC:
            pages[destination] = pc + (word & ~0xFFF)
        elif opcode not in (_STORE, _BRANCH):
            pages.pop(destination, None)
