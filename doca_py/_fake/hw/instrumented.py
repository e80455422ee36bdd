"""Shows instrumented code without the guards that the sanitizer has added to it."""

from __future__ import annotations

from doca_py._fake.cpu.isa.decode import Instruction
from doca_py._fake.cpu.translate.code import Code

_LONGEST = 24  # instructions from a guard to its hook


def fetch_plain(code: Code, pc: int) -> Instruction | None:
    """As `code.fetch`, but a guard's branch becomes a jump to where correct code goes on."""
    instruction = code.fetch(pc)
    if instruction is not None and instruction.kind == "branch":
        for failed, passed in (instruction.successors, instruction.successors[::-1]):
            if _calls_hook(code, failed):
                return Instruction(pc, "jal", "sanitizer", imm=passed)
    return instruction


def is_guard(instruction: Instruction) -> bool:
    return instruction.op == "sanitizer"


def guard_before(code: Code, pc: int) -> int | None:
    """The address of the guard that goes on at `pc`, in unoptimised code."""
    for earlier in range(pc - 4, pc - 4 * _LONGEST, -4):
        instruction = fetch_plain(code, earlier)
        if instruction is not None and is_guard(instruction):
            onward = code.fetch(instruction.imm)
            jumps_here = onward is not None and onward.kind == "jal" and onward.imm == pc
            return earlier if instruction.imm == pc or jumps_here else None
    return None


def _calls_hook(code: Code, pc: int) -> bool:
    for _ in range(_LONGEST):
        instruction = code.fetch(pc)
        if instruction is not None and instruction.is_direct_call:
            return code.imports.get(instruction.imm, "").startswith("__ubsan_handle_")
        if instruction is None or len(instruction.successors) != 1:
            break
        (pc,) = instruction.successors
    return False
