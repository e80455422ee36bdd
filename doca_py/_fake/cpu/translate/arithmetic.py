"""What each arithmetic instruction and branch condition means, as Python with a known range."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from doca_py._fake.cpu.isa.abi import MASK, int64
from doca_py._fake.cpu.isa.decode import IMMEDIATE, Instruction, signed
from doca_py._fake.cpu.translate.access import HELPERS
from doca_py._fake.cpu.translate.writer import MAX64, WORD, Value, Writer, constant

Operand = Callable[[Writer, Instruction, bool], Value]  # the flag picks the second operand
Rule = Callable[[Value, Value], Value]


def _operand(read: Callable[[Writer, int], Value], immediate: Callable[[int], int]) -> Operand:
    def operand(writer: Writer, instruction: Instruction, second: bool) -> Value:
        if second and instruction.rs2 == IMMEDIATE:
            return constant(immediate(instruction.imm))
        return read(writer, instruction.rs2 if second else instruction.rs1)

    return operand


def _zero_extended(value: Value, bits: int) -> Value:
    mask = (1 << bits) - 1
    if value.is_constant:
        return constant(value.low & mask)
    if value.low >= 0 and value.high <= mask:
        return value._replace(narrow=False)
    return Value(f"({value} & {mask})", 0, mask)


def _sign_extended(value: Value, bits: int) -> Value:
    half = 1 << bits - 1
    if value.is_constant:
        return constant(signed(value.low, bits))
    if -half <= value.low and value.high < half:
        return value._replace(narrow=False)
    return Value(f"(({value} + {half} & {2 * half - 1}) - {half})", -half, half - 1)


# The form in which an instruction needs an operand.
_word = _operand(Writer.word, int)
_modular = _operand(Writer.modular, int)
_unsigned = _operand(Writer.unsigned, lambda number: number & MASK)
_signed = _operand(Writer.signed, int64)
_u32 = _operand(lambda writer, register: _zero_extended(writer.word(register), 32), int)
_s32 = _operand(lambda writer, register: _sign_extended(writer.word(register), 32), int)
_bits6 = _operand(lambda writer, register: _zero_extended(writer.word(register), 6), int)
_bits5 = _operand(lambda writer, register: _zero_extended(writer.word(register), 5), int)


def _corners(text: str, function: Callable[[int, int], int], a: Value, b: Value) -> Value:
    """For a function that is monotonic in each operand."""
    ends = [function(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return Value(text, min(ends), max(ends))


def _add(a: Value, b: Value) -> Value:
    text = b.text if a.text == "0" else a.text if b.text == "0" else f"{a} + {b}"
    return Value(text, a.low + b.low, a.high + b.high)


def _sub(a: Value, b: Value) -> Value:
    return Value(f"{a} - {b}", a.low - b.high, a.high - b.low)


def _mul(a: Value, b: Value) -> Value:
    return _corners(f"{a} * {b}", int.__mul__, a, b)


def _mul_high(a: Value, b: Value) -> Value:
    return _shift_right(_mul(a, b), constant(64))


def _shift_left(a: Value, b: Value) -> Value:
    return _corners(f"{a} << {b}", int.__lshift__, a, b)


def _shift_right(a: Value, b: Value) -> Value:
    return _corners(f"{a} >> {b}", int.__rshift__, a, b)


def _bitwise(symbol: str, a: Value, b: Value) -> Value:
    bound = 1 << max(a.high, b.high, ~a.low, ~b.low).bit_length()
    return Value(f"{a} {symbol} {b}", 0 if min(a.low, b.low) >= 0 else -bound, bound - 1)


def _and(a: Value, b: Value) -> Value:
    limits = [value.high for value in (a, b) if value.low >= 0]
    return Value(f"{a} & {b}", 0, min(limits)) if limits else _bitwise("&", a, b)


def _not(a: Value) -> Value:
    return constant(~a.low) if a.is_constant else Value(f"~{a}", ~a.high, ~a.low)


def _bit(index: Value) -> Value:
    if index.is_constant:
        return constant(1 << index.low)
    return Value(f"(1 << {index})", 1, 1 << index.high)


def _less(a: Value, b: Value) -> Value:
    return Value(f"1 if {a} < {b} else 0", 0, 1)


def _pick(symbol: str) -> Rule:
    return lambda a, b: Value(
        f"{a} if {a} {symbol} {b} else {b}", min(a.low, b.low), max(a.high, b.high)
    )


def _rotate(bits: int, forth: str, back: str) -> Rule:
    def rule(a: Value, b: Value) -> Value:
        return Value(f"{a} {forth} {b} | {a} {back} {bits} - {b}", 0, (1 << 2 * bits) - 1)

    return rule


def _divide(a: Value, b: Value) -> Value:
    if a.low >= 0 and b.low > 0:
        return Value(f"{a} // {b}", 0, a.high)
    if a.low >= 0 and b.low >= 0:
        return Value(f"{a} // d if (d := {b}) else -1", -1, a.high)
    reach = max(a.high, -a.low, 1)
    return Value(f"quotient({a}, {b})", -reach, reach)


def _remainder(a: Value, b: Value) -> Value:
    if a.low >= 0 and b.low > 0:
        return Value(f"{a} % {b}", 0, b.high - 1)
    if a.low >= 0 and b.low >= 0:
        return Value(f"{a} % d if (d := {b}) else {a}", 0, a.high)
    return Value(f"{a} - quotient({a}, {b}) * {b}", min(a.low, 0), max(a.high, 0))


def _template(template: str, high: int) -> Rule:
    return lambda a, b: Value(template.format(a=a, b=b), 0, high)


_RULES: dict[str, tuple[Operand, Operand, Rule]] = {
    "add": (_modular, _modular, _add),
    "sub": (_modular, _modular, _sub),
    "mul": (_modular, _modular, _mul),
    "mulh": (_signed, _signed, _mul_high),
    "mulhu": (_unsigned, _unsigned, _mul_high),
    "div": (_signed, _signed, _divide),
    "divu": (_unsigned, _unsigned, _divide),
    "rem": (_signed, _signed, _remainder),
    "remu": (_unsigned, _unsigned, _remainder),
    "and": (_modular, _modular, _and),
    "or": (_modular, _modular, lambda a, b: _bitwise("|", a, b)),
    "xor": (_modular, _modular, lambda a, b: _bitwise("^", a, b)),
    "andn": (_modular, _modular, lambda a, b: _and(a, _not(b))),
    "orn": (_modular, _modular, lambda a, b: _bitwise("|", a, _not(b))),
    "xnor": (_modular, _modular, lambda a, b: _bitwise("^", a, _not(b))),
    "sll": (_modular, _bits6, _shift_left),
    "srl": (_unsigned, _bits6, _shift_right),
    "sra": (_signed, _bits6, _shift_right),
    "rol": (_unsigned, _bits6, _rotate(64, "<<", ">>")),
    "ror": (_unsigned, _bits6, _rotate(64, ">>", "<<")),
    "slt": (_signed, _signed, _less),
    "sltu": (_unsigned, _unsigned, _less),
    "min": (_signed, _signed, _pick("<")),
    "max": (_signed, _signed, _pick(">")),
    "minu": (_unsigned, _unsigned, _pick("<")),
    "maxu": (_unsigned, _unsigned, _pick(">")),
    "bset": (_modular, _bits6, lambda a, b: _bitwise("|", a, _bit(b))),
    "binv": (_modular, _bits6, lambda a, b: _bitwise("^", a, _bit(b))),
    "bclr": (_modular, _bits6, lambda a, b: _and(a, _not(_bit(b)))),
    "bext": (_modular, _bits6, _template("{a} >> {b} & 1", 1)),
    "clz": (_unsigned, _word, _template("64 - ({a}).bit_length()", 64)),
    "clzw": (_u32, _word, _template("32 - ({a}).bit_length()", 32)),
    "ctz": (_unsigned, _word, _template("({a} & -{a}).bit_length() - 1 if {a} else 64", 64)),
    "ctzw": (_u32, _word, _template("({a} & -{a}).bit_length() - 1 if {a} else 32", 32)),
    "cpop": (_unsigned, _word, _template("({a}).bit_count()", 64)),
    "cpopw": (_u32, _word, _template("({a}).bit_count()", 32)),
    "sext.b": (_word, _word, lambda a, _: _sign_extended(a, 8)),
    "sext.h": (_word, _word, lambda a, _: _sign_extended(a, 16)),
    "zext.h": (_word, _word, lambda a, _: _zero_extended(a, 16)),
    "orc.b": (_unsigned, _word, _template("or_combine({a})", MASK)),
    "rev8": (_unsigned, _word, _template("int.from_bytes(({a}).to_bytes(8,'big'),'little')", MASK)),
}
# These give the low half of their result, sign-extended.
_WORD_RULES: dict[str, tuple[Operand, Operand, Rule]] = {
    "addw": (_word, _word, _add),
    "subw": (_word, _word, _sub),
    "mulw": (_word, _word, _mul),
    "divw": (_s32, _s32, _divide),
    "divuw": (_u32, _u32, _divide),
    "remw": (_s32, _s32, _remainder),
    "remuw": (_u32, _u32, _remainder),
    "sllw": (_word, _bits5, _shift_left),
    "srlw": (_u32, _bits5, _shift_right),
    "sraw": (_s32, _bits5, _shift_right),
    "rolw": (_u32, _bits5, _rotate(32, "<<", ">>")),
    "rorw": (_u32, _bits5, _rotate(32, ">>", "<<")),
}
_BITWISE = ("and", "or", "xor", "andn", "orn", "xnor")


def write_arithmetic(writer: Writer, instruction: Instruction) -> None:
    writer.assign(instruction.rd, _result(writer, instruction))


def _result(writer: Writer, instruction: Instruction) -> Value:
    op = instruction.op
    a, b = _word(writer, instruction, False), _word(writer, instruction, True)
    if op == "mulhsu":  # its operands may be one register, which cannot take both forms
        b = writer.unsigned(instruction.rs2)
        a = _sign_extended(writer.modular(instruction.rs1), 64)
        return _mul_high(a, b)
    if op == "add" and "0" in (a.text, b.text):
        return b if a.text == "0" else a
    if op == "sll" and b.is_constant and b.low & 32:  # the high half is shifted out
        return _shift_left(_zero_extended(a, 32), constant(b.low & 63))
    if op in _BITWISE and all(v.narrow or v.within(~WORD >> 1, WORD >> 1) for v in (a, b)):
        return _RULES[op][2](a, b)._replace(narrow=True)
    first, second, rule = _WORD_RULES.get(op) or _RULES[op]
    result = rule(first(writer, instruction, False), second(writer, instruction, True))
    return result._replace(narrow=op in _WORD_RULES)


def condition(writer: Writer, branch: Instruction) -> str:
    """An expression that is true if the branch is taken."""
    op, registers = branch.op, (branch.rs1, branch.rs2)
    if op in ("eq", "ne"):
        values = [writer.word(register) for register in registers]
        as_signed = all(value.narrow or value.within(~MAX64, MAX64) for value in values)
    else:
        as_signed = op in ("lt", "ge")
    a, b = map(writer.signed if as_signed else writer.unsigned, registers)
    symbol = {"eq": "==", "ne": "!=", "lt": "<", "ge": ">="}[op[:2]]
    return f"{a} {symbol} {b}"


def evaluate(instruction: Instruction, a: int, b: int) -> int:
    """The result of an arithmetic instruction, or whether a branch is taken, for these operands."""
    if instruction.rs2 == IMMEDIATE:
        b = instruction.imm & MASK
    return _evaluator(instruction.kind, instruction.op)(a, b)


@cache
def _evaluator(kind: str, op: str) -> Callable[[int, int], int]:
    writer, instruction = Writer(), Instruction(0, kind, op, 3, 1, 2)
    body = writer.nested("def function(x1, x2):")
    if kind == "branch":
        body.emit(f"return {condition(body, instruction)}")
    else:
        write_arithmetic(body, instruction)
        body.emit(f"return {body.unsigned(3)}")
    names = dict(HELPERS)
    exec("\n".join(writer.lines), names)
    function: Callable[[int, int], int] = names["function"]
    return function
