"""What each arithmetic instruction and branch means. The translators to Python and C both read it.

A translator supplies the operand forms and the operators that are named here.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

Form = Literal[
    "word",  # only the low 32 bits matter
    "modular",  # the sign does not matter
    "unsigned",
    "signed",
    "u32",
    "s32",
    "bits6",  # a shift amount or a bit's index
    "bits5",
]


class Operation(NamedTuple):
    """`operator(first, second)`, with each operand in its form.

    The second operand first goes through the unary operators `through`. If `narrow`, the result is
    its low half, sign-extended.
    """

    operator: str
    first: Form
    second: Form = "word"
    through: tuple[str, ...] = ()
    narrow: bool = False


OPERATIONS = {
    "add": Operation("add", "modular", "modular"),
    "sub": Operation("sub", "modular", "modular"),
    "mul": Operation("mul", "modular", "modular"),
    "mulh": Operation("mul_high", "signed", "signed"),
    "mulhsu": Operation("mul_high", "signed", "unsigned"),
    "mulhu": Operation("mul_high", "unsigned", "unsigned"),
    "div": Operation("divide", "signed", "signed"),
    "divu": Operation("divide", "unsigned", "unsigned"),
    "rem": Operation("remainder", "signed", "signed"),
    "remu": Operation("remainder", "unsigned", "unsigned"),
    "and": Operation("and", "modular", "modular"),
    "or": Operation("or", "modular", "modular"),
    "xor": Operation("xor", "modular", "modular"),
    "andn": Operation("and", "modular", "modular", ("not",)),
    "orn": Operation("or", "modular", "modular", ("not",)),
    "xnor": Operation("xor", "modular", "modular", ("not",)),
    "sll": Operation("shift_left", "modular", "bits6"),
    "srl": Operation("shift_right", "unsigned", "bits6"),
    "sra": Operation("shift_right", "signed", "bits6"),
    "rol": Operation("rotate_left64", "unsigned", "bits6"),
    "ror": Operation("rotate_right64", "unsigned", "bits6"),
    "slt": Operation("less", "signed", "signed"),
    "sltu": Operation("less", "unsigned", "unsigned"),
    "min": Operation("min", "signed", "signed"),
    "max": Operation("max", "signed", "signed"),
    "minu": Operation("min", "unsigned", "unsigned"),
    "maxu": Operation("max", "unsigned", "unsigned"),
    "bset": Operation("or", "modular", "bits6", ("bit",)),
    "binv": Operation("xor", "modular", "bits6", ("bit",)),
    "bclr": Operation("and", "modular", "bits6", ("bit", "not")),
    "bext": Operation("bit_at", "modular", "bits6"),
    "clz": Operation("leading_zeros64", "unsigned"),
    "clzw": Operation("leading_zeros32", "u32"),
    "ctz": Operation("trailing_zeros64", "unsigned"),
    "ctzw": Operation("trailing_zeros32", "u32"),
    "cpop": Operation("count_ones", "unsigned"),
    "cpopw": Operation("count_ones", "u32"),
    "sext.b": Operation("sign_extend8", "word"),
    "sext.h": Operation("sign_extend16", "word"),
    "zext.h": Operation("zero_extend16", "word"),
    "orc.b": Operation("or_combine", "unsigned"),
    "rev8": Operation("reverse_bytes", "unsigned"),
    "addw": Operation("add", "word", "word", narrow=True),
    "subw": Operation("sub", "word", "word", narrow=True),
    "mulw": Operation("mul", "word", "word", narrow=True),
    "divw": Operation("divide", "s32", "s32", narrow=True),
    "divuw": Operation("divide", "u32", "u32", narrow=True),
    "remw": Operation("remainder", "s32", "s32", narrow=True),
    "remuw": Operation("remainder", "u32", "u32", narrow=True),
    "sllw": Operation("shift_left", "word", "bits5", narrow=True),
    "srlw": Operation("shift_right", "u32", "bits5", narrow=True),
    "sraw": Operation("shift_right", "s32", "bits5", narrow=True),
    "rolw": Operation("rotate_left32", "u32", "bits5", narrow=True),
    "rorw": Operation("rotate_right32", "u32", "bits5", narrow=True),
}

CONDITIONS: dict[str, tuple[str, Form]] = {
    "eq": ("==", "modular"),
    "ne": ("!=", "modular"),
    "lt": ("<", "signed"),
    "ge": (">=", "signed"),
    "ltu": ("<", "unsigned"),
    "geu": (">=", "unsigned"),
}
"""When each branch is taken: the comparison, as Python and C spell it, and its operands' form."""
