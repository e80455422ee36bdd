"""A program's instructions and their translations, shared by every context that loads it."""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache

from doca_py._fake.cpu.isa.decode import Instruction, decode
from doca_py._fake.cpu.translate.mode import Mode, Unit
from doca_py._program.building import cache as build_cache
from doca_py._program.building.reuse import code_version
from doca_py._program.rv64.image import Image


class Code:
    """With `stored`, translations are also kept in the build cache."""

    def __init__(self, image: Image, *, stored: bool = True) -> None:
        self.image = image
        self.imports = image.imports
        self._key = image.key if stored else None
        self._text = [(part.address, part.data) for part in image.segments if part.executable]
        self._instructions: dict[int, Instruction] = {}
        self._units: dict[tuple[int, Mode], Unit] = {}

    @cached_property
    def functions(self) -> list[range]:
        """The addresses of each function's instructions."""
        functions = [each for each in self.image.symbols if each.kind == "function"]
        return [range(each.address, each.address + each.size, 4) for each in functions]

    def fetch(self, pc: int) -> Instruction | None:
        """The instruction at `pc`, or None for an import's stub and for what is not code."""
        instruction = self._instructions.get(pc)
        if instruction is None and not pc & 3 and pc not in self.imports:
            for address, data in self._text:
                if 0 <= (offset := pc - address) < len(data):
                    word = int.from_bytes(data[offset : offset + 4], "little")
                    instruction = self._instructions[pc] = decode(word, pc)
        return instruction

    def fetch_all(self, addresses: range) -> Iterator[Instruction]:
        return filter(None, map(self.fetch, addresses))

    def function_at(self, pc: int) -> range:
        """It is empty if no function holds `pc`."""
        return next((body for body in self.functions if pc in body), range(0))

    def unit(self, pc: int, mode: Mode) -> Unit:
        unit = self._units.get((pc, mode))
        if unit is None:
            unit = self._units[pc, mode] = self._load_or_translate(pc, mode)
        return unit

    def _load_or_translate(self, pc: int, mode: Mode) -> Unit:
        key = self._key and build_cache.key_of(translator_version(), self._key, pc, mode)
        if key and (stored := build_cache.get(key)):
            return Unit(*marshal.loads(stored))
        from doca_py._fake.cpu.translate.unit import translate  # a warm cache never needs it

        unit = translate(self, pc, mode)
        if key:
            build_cache.put(key, marshal.dumps(tuple(unit)))
        return unit


@lru_cache(maxsize=32)
def code_of(image: Image) -> Code:
    return Code(image)


def return_addresses(code: Code, pc: int) -> tuple[int, ...]:
    """Those of the direct calls of the function that holds `pc`."""
    return _returns_from(code, code.function_at(pc))


@lru_cache(maxsize=1024)
def _returns_from(code: Code, function: range) -> tuple[int, ...]:
    """It reads the whole program, so it is cached by function and not by address."""
    entry = function[:1]
    found = (each for body in code.functions for each in code.fetch_all(body))
    return tuple(each.pc + 4 for each in found if each.is_direct_call and each.imm in entry)


@cache
def translator_version() -> str:
    return f"{sys.version} {code_version(os.path.dirname(os.path.dirname(__file__)))}"
