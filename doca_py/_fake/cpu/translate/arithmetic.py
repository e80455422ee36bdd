"""The forms and operators of `isa.semantics`, as Python with a known range."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from doca_py._fake.cpu.isa.abi import MASK, int64
from doca_py._fake.cpu.isa.decode import IMMEDIATE, Instruction, signed
from doca_py._fake.cpu.isa.semantics import CONDITIONS, OPERATIONS, Form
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


_word = _operand(Writer.word, int)
_FORMS: dict[Form, Operand] = {
    "word": _word,
    "modular": _operand(Writer.modular, int),
    "unsigned": _operand(Writer.unsigned, lambda number: number & MASK),
    "signed": _operand(Writer.signed, int64),
    "u32": _operand(lambda writer, register: _zero_extended(writer.word(register), 32), int),
    "s32": _operand(lambda writer, register: _sign_extended(writer.word(register), 32), int),
    "bits6": _operand(lambda writer, register: _zero_extended(writer.word(register), 6), int),
    "bits5": _operand(lambda writer, register: _zero_extended(writer.word(register), 5), int),
}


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


_UNARY = {"not": _not, "bit": _bit}
_OPERATORS: dict[str, Rule] = {
    "add": _add,
    "sub": _sub,
    "mul": _mul,
    "mul_high": _mul_high,
    "divide": _divide,
    "remainder": _remainder,
    "and": _and,
    "or": lambda a, b: _bitwise("|", a, b),
    "xor": lambda a, b: _bitwise("^", a, b),
    "shift_left": _shift_left,
    "shift_right": _shift_right,
    "rotate_left64": _rotate(64, "<<", ">>"),
    "rotate_right64": _rotate(64, ">>", "<<"),
    "rotate_left32": _rotate(32, "<<", ">>"),
    "rotate_right32": _rotate(32, ">>", "<<"),
    "less": _template("1 if {a} < {b} else 0", 1),
    "min": _pick("<"),
    "max": _pick(">"),
    "bit_at": _template("{a} >> {b} & 1", 1),
    "leading_zeros64": _template("64 - ({a}).bit_length()", 64),
    "leading_zeros32": _template("32 - ({a}).bit_length()", 32),
    "trailing_zeros64": _template("({a} & -{a}).bit_length() - 1 if {a} else 64", 64),
    "trailing_zeros32": _template("({a} & -{a}).bit_length() - 1 if {a} else 32", 32),
    "count_ones": _template("({a}).bit_count()", 64),
    "sign_extend8": lambda a, _: _sign_extended(a, 8),
    "sign_extend16": lambda a, _: _sign_extended(a, 16),
    "zero_extend16": lambda a, _: _zero_extended(a, 16),
    "or_combine": _template("or_combine({a})", MASK),
    "reverse_bytes": _template("int.from_bytes(({a}).to_bytes(8,'big'),'little')", MASK),
}
_BITWISE = ("and", "or", "xor", "andn", "orn", "xnor")


def write_arithmetic(writer: Writer, instruction: Instruction) -> None:
    writer.assign(instruction.rd, _result(writer, instruction))


def _result(writer: Writer, instruction: Instruction) -> Value:
    op, operation = instruction.op, OPERATIONS[instruction.op]
    a, b = _word(writer, instruction, False), _word(writer, instruction, True)
    if op == "add" and "0" in (a.text, b.text):
        return b if a.text == "0" else a
    if op == "sll" and b.is_constant and b.low & 32:  # the high half is shifted out
        return _shift_left(_zero_extended(a, 32), constant(b.low & 63))
    narrow = op in _BITWISE and all(v.narrow or v.within(~WORD >> 1, WORD >> 1) for v in (a, b))
    if op == "mulhsu":  # its operands may be one register, which cannot take both forms
        b = writer.unsigned(instruction.rs2)
        a = _sign_extended(writer.modular(instruction.rs1), 64)
    elif not narrow:
        a = _FORMS[operation.first](writer, instruction, False)
        b = _FORMS[operation.second](writer, instruction, True)
    for name in operation.through:
        b = _UNARY[name](b)
    return _OPERATORS[operation.operator](a, b)._replace(narrow=narrow or operation.narrow)


def condition(writer: Writer, branch: Instruction) -> str:
    """An expression that is true if the branch is taken."""
    (symbol, form), registers = CONDITIONS[branch.op], (branch.rs1, branch.rs2)
    if form == "modular":
        values = [writer.word(register) for register in registers]
        as_signed = all(value.narrow or value.within(~MAX64, MAX64) for value in values)
    else:
        as_signed = form == "signed"
    a, b = map(writer.signed if as_signed else writer.unsigned, registers)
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
