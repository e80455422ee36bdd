"""Instruction words to operations: RV64 I, M, the AMOs, Zbb, Zbs and the counters."""

from __future__ import annotations

from typing import NamedTuple

from doca_py._fake.cpu.isa.abi import FP, RA, SP
from doca_py._fake.cpu.platform import CYCLE, TIME

IMMEDIATE = -1  # as `rs2`: the second operand is `imm`
INSTRET = 0xC02


class Instruction(NamedTuple):
    """`kind` is "alu", "load", "store", "amo", "branch", "jal", "jalr", "fence", "csr" or "trap".

    A register that is not used is 0. `imm` is the target of a branch or `jal`, the ordering bits
    of an AMO, the two sets of a fence, the number of a counter, or the word of a trap.
    """

    pc: int
    kind: str
    op: str
    rd: int = 0
    rs1: int = 0
    rs2: int = 0
    imm: int = 0
    size: int = 0

    @property
    def reads(self) -> int:
        """The registers that it reads, a bit each."""
        return (1 << self.rs1 | 1 << max(self.rs2, 0)) & ~1

    @property
    def writes(self) -> int:
        return 1 << self.rd & ~1

    @property
    def is_shared_access(self) -> bool:
        """Whether it touches memory other than its own frame."""
        return self.kind in ("load", "store", "amo") and self.rs1 != SP

    @property
    def is_local(self) -> bool:
        """Whether a load or a store is to a local variable."""
        return self.rs1 == SP or (self.rs1 == FP and self.imm < 0)

    @property
    def is_direct_call(self) -> bool:
        return self.kind == "jal" and self.rd != 0

    @property
    def is_return(self) -> bool:
        return (self.kind, self.rd, self.rs1) == ("jalr", 0, RA)

    @property
    def is_window_write_back(self) -> bool:
        """Whether it is a fence whose predecessors include device output."""
        return self.kind == "fence" and bool(self.imm & 0x40)

    @property
    def successors(self) -> tuple[int, ...]:
        """Where it can go within its function. A call or an indirect jump leads nowhere."""
        if self.kind == "branch":
            return self.imm, self.pc + 4
        if self.kind == "jal":
            return () if self.rd else (self.imm,)
        return () if self.kind in ("jalr", "trap") else (self.pc + 4,)


def _table(rows: dict[int, str]) -> dict[tuple[int, int], str]:
    """From a row of names for each funct7, by funct3."""
    return {
        (funct7, funct3): name
        for funct7, row in rows.items()
        for funct3, name in enumerate(row.split())
        if name != "-"
    }


_REGISTER = _table(
    {
        0x00: "add sll slt sltu xor srl or and",
        0x01: "mul mulh mulhsu mulhu div divu rem remu",
        0x05: "- - - - min minu max maxu",
        0x14: "- bset",
        0x20: "sub - - - xnor sra orn andn",
        0x24: "- bclr - - - bext",
        0x30: "- rol - - - ror",
        0x34: "- binv",
    }
)
_REGISTER_WORD = _table(
    {
        0x00: "addw sllw - - - srlw",
        0x01: "mulw - - - divw divuw remw remuw",
        0x20: "subw - - - - sraw",
        0x30: "- rolw - - - rorw",
    }
)
_SHIFT = _table(
    {
        0x00: "- sll - - - srl",
        0x14: "- bset",
        0x20: "- - - - - sra",
        0x24: "- bclr - - - bext",
        0x30: "- - - - - ror",
        0x34: "- binv",
    }
)
_SHIFT_WORD = _table({0x00: "- sllw - - - srlw", 0x20: "- - - - - sraw", 0x30: "- - - - - rorw"})
# By opcode, funct3 and the top twelve bits.
_UNARY = {
    (0x13, 1, 0x600): "clz",
    (0x13, 1, 0x601): "ctz",
    (0x13, 1, 0x602): "cpop",
    (0x13, 1, 0x604): "sext.b",
    (0x13, 1, 0x605): "sext.h",
    (0x13, 5, 0x287): "orc.b",
    (0x13, 5, 0x6B8): "rev8",
    (0x1B, 1, 0x600): "clzw",
    (0x1B, 1, 0x601): "ctzw",
    (0x1B, 1, 0x602): "cpopw",
    (0x3B, 4, 0x080): "zext.h",
}
_BRANCHES = {0: "eq", 1: "ne", 4: "lt", 5: "ge", 6: "ltu", 7: "geu"}
_AMOS = {
    0: "add",
    1: "swap",
    4: "xor",
    8: "or",
    12: "and",
    16: "min",
    20: "max",
    24: "minu",
    28: "maxu",
}
_FLOATING_POINT = (0x07, 0x27, 0x43, 0x47, 0x4B, 0x4F, 0x53)
_EBREAK, _UNIMP, _ECALL = 0x0010_0073, 0xC000_1073, 0x73


def signed(value: int, bits: int) -> int:
    """The low `bits` of a value, sign-extended."""
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half


def decode(word: int, pc: int) -> Instruction:
    opcode = word & 0x7F
    if opcode in (0x13, 0x1B, 0x33, 0x3B, 0x17, 0x37):
        found = _arithmetic(word, pc)
    elif opcode in (0x03, 0x23, 0x2F):
        found = _memory(word, pc)
    else:
        found = _control(word, pc)
    if found is not None:
        return found
    op = {_EBREAK: "breakpoint", _UNIMP: "trap"}.get(word, "unsupported-instruction")
    return Instruction(pc, "trap", op, imm=word)


def describe_unsupported(word: int) -> str:
    """What a word that the processor refuses is, for a message."""
    if word & 3 != 3:
        half = word & 0xFFFF
        return f"a compressed instruction ({half:#06x})" if half else "a word of zeros"
    opcode = word & 0x7F
    if opcode == 0x2F and word >> 27 in (2, 3):
        what = "LR/SC, which compare-and-swap and atomic updates of 8 or 16 bits need"
    elif opcode in _FLOATING_POINT:
        what = "a floating-point instruction"
    elif word == _ECALL:
        what = "ecall"
    elif opcode == 0x73 and word >> 12 & 3:
        what = f"an access to CSR {word >> 20:#x} that is not the reading of a counter"
    else:
        what = "an unknown instruction"
    return f"{what} ({word:#010x})"


def _fields(word: int) -> tuple[int, int, int, int, int]:
    return word & 0x7F, word >> 7 & 31, word >> 12 & 7, word >> 15 & 31, word >> 20 & 31


def _arithmetic(word: int, pc: int) -> Instruction | None:
    opcode, rd, funct3, rs1, rs2 = _fields(word)
    imm = 0
    op: str | None
    if opcode in (0x17, 0x37):
        op, rs1, rs2 = "add", 0, IMMEDIATE
        imm = signed(word & ~0xFFF, 32) + (pc if opcode == 0x17 else 0)
    elif op := _UNARY.get((opcode, funct3, word >> 20)):
        rs2 = 0
    elif opcode & 0x20:
        op = (_REGISTER if opcode == 0x33 else _REGISTER_WORD).get((word >> 25, funct3))
    elif funct3 in (1, 5):
        table, funct7 = (_SHIFT, word >> 25 & ~1) if opcode == 0x13 else (_SHIFT_WORD, word >> 25)
        op, rs2, imm = table.get((funct7, funct3)), IMMEDIATE, word >> 20 & 63
    else:
        op = (_REGISTER if opcode == 0x13 else _REGISTER_WORD).get((0, funct3))
        rs2, imm = IMMEDIATE, signed(word >> 20, 12)
    return Instruction(pc, "alu", op, rd, rs1, rs2, imm) if op else None


def _memory(word: int, pc: int) -> Instruction | None:
    opcode, rd, funct3, rs1, rs2 = _fields(word)
    size = 1 << (funct3 & 3)
    if opcode == 0x03 and funct3 != 7:
        op = "signed" if funct3 < 3 else "unsigned"
        return Instruction(pc, "load", op, rd, rs1, 0, signed(word >> 20, 12), size)
    if opcode == 0x23 and funct3 < 4:
        return Instruction(pc, "store", "", 0, rs1, rs2, signed(word >> 25 << 5 | rd, 12), size)
    if opcode == 0x2F and funct3 in (2, 3) and word >> 27 in _AMOS:
        return Instruction(pc, "amo", _AMOS[word >> 27], rd, rs1, rs2, word >> 25 & 3, size)
    return None


def _control(word: int, pc: int) -> Instruction | None:
    opcode, rd, funct3, rs1, rs2 = _fields(word)
    if opcode == 0x63 and funct3 in _BRANCHES:
        offset = word >> 31 << 12 | (rd & 1) << 11 | (word >> 25 & 63) << 5 | rd & 30
        return Instruction(pc, "branch", _BRANCHES[funct3], 0, rs1, rs2, _near(pc, offset, 13))
    if opcode == 0x6F:
        offset = word >> 31 << 20 | word & 0xFF000 | (word >> 20 & 1) << 11 | word >> 20 & 0x7FE
        return Instruction(pc, "jal", "", rd, imm=_near(pc, offset, 21))
    if opcode == 0x67 and funct3 == 0:
        return Instruction(pc, "jalr", "", rd, rs1, imm=signed(word >> 20, 12))
    if opcode == 0x0F and funct3 == 0:
        return Instruction(pc, "fence", "", imm=word >> 20 & 0xFF)
    if opcode == 0x73 and funct3 & 2 and rs1 == 0 and word >> 20 in (CYCLE, TIME, INSTRET):
        return Instruction(pc, "csr", "", rd, imm=word >> 20)
    return None


def _near(pc: int, offset: int, bits: int) -> int:
    return (pc + signed(offset, bits)) % (1 << 64)
