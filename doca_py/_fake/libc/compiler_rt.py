"""The integer functions of the compiler's support library, such as 128-bit division.

A name has the width of its operands in it: `si` is 32 bits, `di` 64 and `ti` 128.
"""

from __future__ import annotations

from collections.abc import Callable

from doca_py._fake.abi.device_calls import device_call_as, uint64
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.isa.decode import signed
from doca_py._fake.hw.activation import Activation
from doca_py._fake.report.rule import Fault


def _divide(left: int, right: int) -> tuple[int, int]:
    """C's quotient and remainder, which round towards zero."""
    if not right:
        raise Fault("trap", "a number was divided by zero", hint="test the divisor first")
    quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    return quotient, left - quotient * right


# Each takes the width and two operands. Those that need only one ignore the second.
_UNSIGNED: dict[str, Callable[[int, int, int], int]] = {
    "mul{}3": lambda bits, a, b: a * b,
    "udiv{}3": lambda bits, a, b: _divide(a, b)[0],
    "umod{}3": lambda bits, a, b: _divide(a, b)[1],
    "ashl{}3": lambda bits, a, b: a << b % bits,
    "lshr{}3": lambda bits, a, b: a >> b % bits,
    "ucmp{}2": lambda bits, a, b: 1 + (a > b) - (a < b),
    "clz{}2": lambda bits, a, b: bits - a.bit_length(),
    "ctz{}2": lambda bits, a, b: (a & -a).bit_length() - 1 if a else bits,
    "ffs{}2": lambda bits, a, b: (a & -a).bit_length(),
    "popcount{}2": lambda bits, a, b: a.bit_count(),
    "parity{}2": lambda bits, a, b: a.bit_count() & 1,
    "bswap{}2": lambda bits, a, b: int.from_bytes(a.to_bytes(bits // 8, "little"), "big"),
}
_SIGNED: dict[str, Callable[[int, int, int], int]] = {
    "div{}3": lambda bits, a, b: _divide(a, b)[0],
    "mod{}3": lambda bits, a, b: _divide(a, b)[1],
    "ashr{}3": lambda bits, a, b: a >> b % bits,
    "neg{}2": lambda bits, a, b: -a,
    "cmp{}2": lambda bits, a, b: 1 + (a > b) - (a < b),
}


def _operands(hart: Hart, bits: int, is_signed: bool) -> tuple[int, int, int]:
    """The two operands, and the pointer that some functions take after them."""
    x = hart.x
    if bits == 128:
        a, b, to = x[10] | x[11] << 64, x[12] | x[13] << 64, x[14]
    else:
        a, b, to = x[10] % (1 << bits), x[11] % (1 << bits), x[12]
    return (signed(a, bits), signed(b, bits), to) if is_signed else (a, b, to)


def _result(hart: Hart, bits: int, value: int) -> int:
    """The ABI sign-extends a 32-bit result, and returns a 128-bit one in two registers."""
    value = signed(value % (1 << bits), bits)
    hart.x[11] = value >> 64 & MASK
    return value & MASK


def _register(name: str, bits: int, is_signed: bool, run: Callable[[int, int, int], int]) -> None:
    @device_call_as(f"__{name}")
    def call(caller: Activation) -> uint64:
        hart = caller.hart
        a, b, _ = _operands(hart, bits, is_signed)
        return _result(hart, bits, run(bits, a, b))


def _register_divmod(name: str, bits: int, is_signed: bool) -> None:
    @device_call_as(f"__{name}")
    def call(caller: Activation) -> uint64:
        hart = caller.hart
        a, b, to = _operands(hart, bits, is_signed)
        quotient, remainder = _divide(a, b)
        if to:
            hart.store(to, bits // 8, remainder)
        return _result(hart, bits, quotient)


def _register_checked_multiply(name: str, bits: int) -> None:
    @device_call_as(f"__{name}")
    def call(caller: Activation) -> uint64:
        hart = caller.hart
        a, b, overflow = _operands(hart, bits, True)
        hart.store(overflow, 4, not -(1 << bits - 1) <= a * b < 1 << bits - 1)
        return _result(hart, bits, a * b)


for _mode, _bits in {"si": 32, "di": 64, "ti": 128}.items():
    for _name, _run in (_UNSIGNED | _SIGNED).items():
        _register(_name.format(_mode), _bits, _name in _SIGNED, _run)
    _register_divmod(f"udivmod{_mode}4", _bits, False)
    _register_divmod(f"divmod{_mode}4", _bits, True)
    _register_checked_multiply(f"mulo{_mode}4", _bits)
