"""A bare processor around hand-made instruction words or a compiled program."""

import struct

from doca_py._fake.cpu import platform as hooks
from doca_py._fake.cpu.hart import UNLIMITED
from doca_py._fake.cpu.jit.processor import JitProcessor
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.space import AddressSpace
from doca_py._fake.cpu.processor import Processor
from doca_py._fake.cpu.translate.code import Code
from doca_py._program.rv64.image import Image, Segment

TEXT = 0x1000_0000
RET = 0x8067


def r_type(opcode, rd, funct3, rs1, rs2, funct7):
    return funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode


def i_type(opcode, rd, funct3, rs1, imm):
    return (imm & 0xFFF) << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode


def addi(rd, rs1, imm):
    return i_type(0x13, rd, 0, rs1, imm)


def load(funct3, rd, base, offset):
    return i_type(0x03, rd, funct3, base, offset)


def store(funct3, source, base, offset):
    return r_type(0x23, offset & 31, funct3, base, source, offset >> 5 & 127)


def branch(funct3, rs1, rs2, words):
    at = words * 4
    low, high = at & 30 | at >> 11 & 1, at >> 5 & 63 | (at >> 12 & 1) << 6
    return r_type(0x63, low, funct3, rs1, rs2, high)


def jal(rd, words):
    at = words * 4
    imm = (at >> 20 & 1) << 19 | (at >> 1 & 1023) << 9 | (at >> 11 & 1) << 8 | at >> 12 & 255
    return imm << 12 | rd << 7 | 0x6F


def pack(words):
    return struct.pack(f"<{len(words)}I", *words)


def code_of_words(words):
    data = pack(words)
    segments = (Segment(TEXT, data, len(data), False, True),)
    return Code(Image(data, None, segments, {}, (), {}), stored=False)


def new_hart(code, device=None, *, observers=(), hoist=True, jit=False, **options):
    processor = (JitProcessor if jit else Processor)(code, AddressSpace(observers), **options)
    processor.mode = processor.mode._replace(hoist=hoist)
    hart = processor.hart(device or hooks.Platform())
    if device:
        device.hart = hart
    hart.start(TEXT, Actor("test"))
    return hart


def run_unwatched(hart, budget=1_000_000, accesses=UNLIMITED):
    """One run, all of it in translated code."""
    hart.probe_at = 1 << 62
    return hart.run(budget, accesses)
