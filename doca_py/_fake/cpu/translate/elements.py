"""Loads and stores as elements of a typed memoryview: which format, and which value."""

from __future__ import annotations

from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.memory.region import UNSIGNED_FORMATS
from doca_py._fake.cpu.translate.writer import Value, Writer


def loaded(load: Instruction) -> tuple[str, Value]:
    """The format to load with, and the range of what it gives."""
    letter, half = UNSIGNED_FORMATS[load.size], 1 << 8 * load.size - 1
    if load.op == "signed":
        return letter.lower(), Value("", -half, half - 1)
    return letter, Value("", 0, 2 * half - 1)


def stored(writer: Writer, store: Instruction) -> tuple[str, Value]:
    """The format to store with, and a value that fits it."""
    letter, half = UNSIGNED_FORMATS[store.size], 1 << 8 * store.size - 1
    value = writer.modular(store.rs2) if store.size == 8 else writer.word(store.rs2)
    if value.low >= 0 and value.high < 2 * half:
        return letter, value
    if -half <= value.low and value.high < half:
        return letter.lower(), value
    return letter, Value(f"{value} & {2 * half - 1}", 0, 2 * half - 1)
