"""The forms and operators of `isa.semantics`, as C. No expression can trap or be undefined."""

from __future__ import annotations

from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.isa.decode import IMMEDIATE, Instruction
from doca_py._fake.cpu.isa.semantics import CONDITIONS, OPERATIONS, Form

_FORMS: dict[Form, str] = {
    "word": "((u32){})",
    "modular": "{}",
    "unsigned": "{}",
    "signed": "((s64){})",
    "u32": "((u32){})",
    "s32": "((s32){})",
    "bits6": "({} & 63)",
    "bits5": "({} & 31)",
}
_UNARY = {"not": "(~{})", "bit": "(1ull << {})"}
_OPERATORS = {
    "add": "{a} + {b}",
    "sub": "{a} - {b}",
    "mul": "{a} * {b}",
    "mul_high": "(u128){a} * (u128){b} >> 64",
    # The host traps on a division by zero, and on the least number divided by -1.
    "divide": "!{b} ? ~0ull : {b} < 0 && {b} == -1 ? -(u64){a} : (u64)({a} / {b})",
    "remainder": "!{b} ? {a} : {b} < 0 && {b} == -1 ? 0 : {a} % {b}",
    "and": "{a} & {b}",
    "or": "{a} | {b}",
    "xor": "{a} ^ {b}",
    "shift_left": "{a} << {b}",
    "shift_right": "{a} >> {b}",
    "rotate_left64": "__builtin_rotateleft64({a}, {b})",
    "rotate_right64": "__builtin_rotateright64({a}, {b})",
    "rotate_left32": "__builtin_rotateleft32({a}, {b})",
    "rotate_right32": "__builtin_rotateright32({a}, {b})",
    "less": "{a} < {b}",
    "min": "{a} < {b} ? {a} : {b}",
    "max": "{a} > {b} ? {a} : {b}",
    "bit_at": "{a} >> {b} & 1",
    "leading_zeros64": "{a} ? __builtin_clzll({a}) : 64",
    "leading_zeros32": "{a} ? __builtin_clz({a}) : 32",
    "trailing_zeros64": "{a} ? __builtin_ctzll({a}) : 64",
    "trailing_zeros32": "{a} ? __builtin_ctz({a}) : 32",
    "count_ones": "__builtin_popcountll({a})",
    "sign_extend8": "(s8){a}",
    "sign_extend16": "(s16){a}",
    "zero_extend16": "(u16){a}",
    "or_combine": "or_combine({a})",
    "reverse_bytes": "__builtin_bswap64({a})",
}


def number(value: int) -> str:
    return f"{value & MASK:#x}ull"


def register(index: int) -> str:
    return f"x{index:d}" if index else "0ull"


def result(instruction: Instruction) -> str:
    """What an arithmetic instruction gives."""
    operation, rs2 = OPERATIONS[instruction.op], instruction.rs2
    a = _FORMS[operation.first].format(register(instruction.rs1))
    b = _FORMS[operation.second].format(
        number(instruction.imm) if rs2 == IMMEDIATE else register(rs2)
    )
    for name in operation.through:
        b = _UNARY[name].format(b)
    text = _OPERATORS[operation.operator].format(a=a, b=b)
    return f"(u64)(s32)({text})" if operation.narrow else f"(u64)({text})"


def condition(branch: Instruction) -> str:
    symbol, form = CONDITIONS[branch.op]
    a, b = (_FORMS[form].format(register(each)) for each in (branch.rs1, branch.rs2))
    return f"{a} {symbol} {b}"
