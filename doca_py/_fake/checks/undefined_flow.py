"""Follows bits that were loaded from unwritten memory, to see whether the code depends on them.

Compilers load such bits with no harm: to copy a struct with its padding, to fetch two fields at
once, or to set a bit-field. So a load alone is no mistake.
"""

from __future__ import annotations

from functools import lru_cache

from doca_py._fake.cpu.isa.abi import A0, FP, MASK, RA, SP
from doca_py._fake.cpu.isa.decode import IMMEDIATE, Instruction, signed
from doca_py._fake.cpu.translate.arithmetic import evaluate
from doca_py._fake.cpu.translate.code import Code

_REACH = 300  # instructions looked at, over all paths
_NEARBY = 24
# With a known second operand, these move the undefined bits as they move any others.
_MOVES = frozenset("and andn bclr bext sll srl sra ror sllw srlw sraw rorw".split())  # noqa: SIM905
_MOVES |= {"sext.b", "sext.h", "zext.h", "rev8"}


class Fate:
    """What becomes of the undefined bits of one load.

    `used`: every path computes with them. `merged`: some other bits are set among them, as for a
    bit-field. `copies`: the stores that are sure to follow, each with its undefined bits.
    `is_lone_copy`: there are such stores, and no load nearby fetches more of the same object.
    """

    def __init__(self, code: Code, load: Instruction, undefined: int) -> None:
        self._code = code
        self._load = load
        self._whole = undefined == (1 << 8 * load.size) - 1
        self._steps = 0
        self.merged = False
        self.copies: dict[int, int] = {}
        path = _Path(load.pc + 4)
        path.put(load.rd, _extend(load, undefined))
        self.used = self._is_used(path)
        self.is_lone_copy = bool(self.copies) and not (self._has_fellow(-4) or self._has_fellow(4))

    def _has_fellow(self, step: int) -> bool:
        """Whether the nearest code, before or after, loads through the same pointer."""
        load = self._load
        if step > 0 and load.rd == load.rs1:
            return False
        for distance in range(1, _NEARBY):
            other = self._code.fetch(load.pc + step * distance)
            if other is None or other.kind in ("branch", "jal", "jalr"):
                break
            is_same_pointer = step > 0 or other.rd != load.rs1
            if other.kind == "load" and other.rs1 == load.rs1 and is_same_pointer:
                return True
            if other.rd == load.rs1:
                break
        return False

    def _is_used(self, path: _Path) -> bool:
        while (path.undefined or path.slots) and self._steps < _REACH:
            self._steps += 1
            instruction = self._code.fetch(path.pc)
            if instruction is None:
                return False
            a, b = (path.undefined.get(r, 0) for r in (instruction.rs1, instruction.rs2))
            path.pc += 4
            if instruction.kind == "alu":
                if not self._compute(path, instruction, a, b):
                    return True
            elif a or (b and instruction.kind != "store"):
                return True
            elif instruction.kind == "branch":
                path.is_sure = False
                if instruction.imm > instruction.pc and not self._is_used(path.fork(instruction)):
                    return False
            elif instruction.kind in ("jal", "jalr"):
                if (verdict := self._jump(path, instruction)) is not None:
                    return verdict
            else:
                self._access(path, instruction, b)
        return False

    def _access(self, path: _Path, instruction: Instruction, stored: int) -> None:
        slot = (instruction.rs1, instruction.imm)
        if instruction.kind != "store":
            spilled = path.slots.get(slot, 0) if instruction.kind == "load" else 0
            path.put(instruction.rd, spilled and _extend(instruction, spilled))
            path.was_stored &= not spilled
            return
        path.slots.pop(slot, None)
        if stored:
            path.was_stored = True
            if instruction.rs1 == SP or (instruction.rs1 == FP and instruction.imm < 0):
                path.slots[slot] = stored
            if path.is_sure:
                self.copies[instruction.pc] = stored

    def _jump(self, path: _Path, jump: Instruction) -> bool | None:
        """Follow a jump, or give the verdict if it leads out of sight."""
        if jump.kind == "jal" and self._code.fetch(jump.imm) is not None:
            path.put(jump.rd, 0)
            path.known[jump.rd] = path.pc if jump.rd else 0
            path.pc = jump.imm
            return None
        if jump.rs1 == RA and not jump.rd and RA in path.known:
            path.pc = path.known[RA]
            return None
        # A value with some bits written may be a struct, passed or returned with its padding.
        handed_over = range(A0, A0 + 8) if jump.rd else (A0,)
        if self._whole and not path.was_stored and any(r in path.undefined for r in handed_over):
            return True
        if not jump.rd:
            return False
        for register in (RA, 5, 6, 7, *handed_over, 28, 29, 30, 31):
            path.put(register, 0)
        return None

    def _compute(self, path: _Path, instruction: Instruction, a: int, b: int) -> bool:
        """Carry the bits through an instruction. False if it computes with them."""
        op, rd = instruction.op, instruction.rd
        first, second = path.known.get(instruction.rs1), path.known.get(instruction.rs2)
        if instruction.rs2 == IMMEDIATE:
            second = instruction.imm & MASK
        if not a and not b:
            path.put(rd, 0)
            if rd and first is not None and second is not None:
                path.known[rd] = evaluate(instruction, first, second)
            return True
        if op in ("and", "or") and not a:
            a, b, second = b, a, first
        self.merged |= op in ("and", "andn", "or", "bset", "bclr")
        if second is not None and (op in _MOVES or (op in ("add", "addw") and not second)):
            path.put(rd, evaluate(instruction, a, second))
        elif op == "bset" and second is not None:
            path.put(rd, a & ~(1 << second % 64))
        elif op == "or" or (op in ("add", "addw") and self.merged and self._is_stored_back()):
            # Compilers set a bit-field by adding to the bits that they have just cleared.
            path.put(rd, (a | b) & ~(second or 0))
        elif op in ("and", "andn") and (not self._whole or self._is_stored_back()):
            path.put(rd, 0)  # the mask is unknown, and probably clears them
        elif op in ("add", "addw", "sub", "subw", "xor") and not self._whole:
            path.put(rd, a | b)  # it may be another field of a struct in a register that changes
        else:
            return False
        return True

    def _is_stored_back(self) -> bool:
        load = self._load
        following = (self._code.fetch(load.pc + 4 * ahead) for ahead in range(1, 16))
        return any(i and (i.kind, i.rs1, i.imm) == ("store", load.rs1, load.imm) for i in following)


class _Path:
    """One way through the code, with the undefined bits in registers and in the frame."""

    def __init__(self, pc: int) -> None:
        self.pc = pc
        self.undefined: dict[int, int] = {}
        self.known = {0: 0}
        self.slots: dict[tuple[int, int], int] = {}
        self.was_stored = False
        self.is_sure = True

    def put(self, register: int, undefined: int) -> None:
        if register:
            self.known.pop(register, None)
            self.undefined.pop(register, None)
            if undefined:
                self.undefined[register] = undefined

    def fork(self, branch: Instruction) -> _Path:
        other = _Path(branch.imm)
        other.undefined, other.known = dict(self.undefined), dict(self.known)
        other.slots, other.was_stored, other.is_sure = dict(self.slots), self.was_stored, False
        return other


def _extend(load: Instruction, undefined: int) -> int:
    bits = 8 * load.size
    return signed(undefined, bits) & MASK if load.op == "signed" else undefined % (1 << bits)


@lru_cache(maxsize=4096)
def fate_of(code: Code, pc: int, undefined: int) -> Fate:
    load = code.fetch(pc)
    assert load is not None
    return Fate(code, load, undefined)
