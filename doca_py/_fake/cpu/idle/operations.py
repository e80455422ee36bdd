"""What arithmetic instructions and branches do to expressions."""

from __future__ import annotations

from typing import NamedTuple

from doca_py._fake.cpu.idle.expression import Expression, Sum, bitwise, quotient, wrap
from doca_py._fake.cpu.idle.stepper import Step
from doca_py._fake.cpu.isa.abi import MASK, int64
from doca_py._fake.cpu.isa.decode import IMMEDIATE, signed
from doca_py._fake.cpu.translate.arithmetic import evaluate

_EXTENSIONS = {"sext.b": (8, True), "sext.h": (16, True), "zext.h": (16, False)}
_INVERTED = {"andn": "and", "orn": "or", "xnor": "xor"}
_COMMUTATIVE = ("mul", "mulh", "mulhu", "and", "or", "xor")
_NARROWEST_DIVIDEND = (1 << 31) - 1


class _Product(NamedTuple):
    """`value * factor >> shift`, as long as `value * factor` fits in `bits`."""

    value: Expression
    factor: int
    shift: int
    bits: int
    recorded: int  # what `value` was in the recorded step


class Operations:
    """Each result holds on condition that none of the `guards` is negative.

    An expression stands for a register modulo 2**64. Where a result has no expression, a guard
    requires that the operands stay as they were in the recorded step.
    """

    def __init__(self) -> None:
        self.guards: list[Expression] = []
        # How some results came about, for `_divided` and `_tested_remainder`.
        self._products: dict[Expression, _Product] = {}
        self._multipliers: list[int] = []
        self._shifts: dict[Expression, tuple[Expression, int]] = {}
        self._rotations: dict[Expression, tuple[Expression, int, int]] = {}

    def require_equal(self, a: Expression, b: Expression) -> None:
        self.guards.append(-wrap(a - b))

    def branch(self, step: Step, a: Expression, b: Expression) -> None:
        """Require that a branch goes as it did."""
        op = step.instruction.op
        if op not in ("eq", "ne"):
            self._require_order(a, b, op[-1] != "u", is_less=op.startswith("lt") == step.result)
        elif (op == "eq") == step.result:
            self.require_equal(a, b)
        else:
            self.guards.append(wrap(a - b) - 1)

    def arithmetic(self, step: Step, a: Expression, b: Expression) -> Expression:
        instruction = step.instruction
        if instruction.rs2 == IMMEDIATE:
            b = instruction.imm
            step = step._replace(b=b & MASK)
        if isinstance(a, int) and isinstance(b, int):
            return evaluate(instruction, a & MASK, b & MASK)
        is_word = instruction.op.endswith("w")
        result = self._result(instruction.op.removesuffix("w"), 32 if is_word else 64, step, a, b)
        if result is None:
            self.require_equal(a, step.a)
            self.require_equal(b, step.b)
            return step.result
        return wrap(result, 32, True) if is_word else result

    def _result(
        self, op: str, bits: int, step: Step, a: Expression, b: Expression
    ) -> Expression | None:
        if op in ("add", "sub"):
            return a + b if op == "add" else a - b
        if op in _EXTENSIONS:
            return wrap(a, *_EXTENSIONS[op])
        if op.startswith(("min", "max")):
            # A tie keeps the register that is updated, so that a running maximum stays constant.
            updates_b = step.instruction.rd == step.instruction.rs2
            keeps_b = step.result == step.b and (step.result != step.a or updates_b)
            kept, other = (b, a) if keeps_b else (a, b)
            high, low = (kept, other) if op.startswith("max") else (other, kept)
            self._require_order(high, low, op[-1] != "u", is_less=False)
            return kept
        if op.startswith("slt"):
            is_signed = op[-1] != "u"
            is_less = int64(step.a) < int64(step.b) if is_signed else step.a < step.b
            self._require_order(a, b, is_signed, is_less=is_less)
            return int(is_less)
        if op in _INVERTED:
            op, b = _INVERTED[op], -1 - b
        if op in _COMMUTATIVE and isinstance(a, int):
            a, b = b, a
        if op == "and" and isinstance(b, int) and (unit := -b & MASK).bit_count() == 1:
            # A shift down and up again.
            product = self._product("srl", step, a, unit.bit_length() - 1)
            if product and (divided := self._divided(product, is_signed=False)) is not None:
                return divided * unit
        if op in ("and", "or", "xor"):
            return _logic(op, a, b)
        if not isinstance(b, int):
            return None
        result = self._with_constant(op, bits, a, b)
        if bits == 64 and result is not None and (product := self._product(op, step, a, b)):
            if (divided := self._divided(product, is_signed=op == "sra")) is not None:
                return divided
            if op in ("mul", "mulhu"):
                self._products[wrap(result)] = product
        return result

    def _product(self, op: str, step: Step, a: Expression, b: int) -> _Product | None:
        if op in ("srl", "sra") and (product := self._products.get(wrap(a))):
            return product._replace(shift=product.shift + b % 64)
        if op not in ("mul", "mulhu") or not b & MASK:
            return None
        value, factor = wrap(a), b & MASK
        recorded = step.a if step.b == factor else step.b
        # A 32-bit number is moved to the upper half first.
        if (upper := quotient(value, 1 << 32)) * (1 << 32) == value:
            value, factor, recorded = upper, factor << 32, recorded >> 32
        dropped = 0 if op == "mul" else 64
        return _Product(value, factor, dropped, 64 + dropped, recorded)

    def _divided(self, product: _Product, is_signed: bool) -> Expression | None:
        """The quotient, where a product stands for a division. Only that has tight bounds.

        If `factor * d` is `2**shift + excess`, the product is `value // d` for as long as
        `value * excess < 2**shift`.
        """
        value, factor, shift, bits, recorded = product
        divisor = -(-(1 << shift) // factor)
        excess = factor * divisor - (1 << shift)
        fits = (1 << bits - is_signed) - 1
        most = min(((1 << shift) - 1) // max(excess, 1), fits // factor)
        if most < max(recorded, _NARROWEST_DIVIDEND):
            return None
        self.guards.append(most - value)
        return quotient(value, divisor)

    def _with_constant(self, op: str, bits: int, a: Expression, b: int) -> Expression | None:
        shift = b % bits
        if op == "mul":
            self._multipliers.append(b)
            return a * int64(b)
        if op in ("mulh", "mulhu"):
            factor = int64(b) if op == "mulh" else b & MASK
            return quotient(wrap(a, 64, op == "mulh") * factor, 1 << 64)
        if op == "sll":
            return a * (1 << shift)
        if op in ("srl", "sra"):
            a = wrap(a, bits, op == "sra")
            result = quotient(a, 1 << shift)
            if op == "srl":
                self._shifts[wrap(wrap(result, bits, True))] = a, shift
            return result
        if op == "bext":
            return wrap(quotient(a, 1 << shift), 1)
        if op in ("bclr", "bset", "binv"):
            mask = ~(1 << shift) if op == "bclr" else 1 << shift
            return _logic({"bclr": "and", "bset": "or", "binv": "xor"}[op], a, mask)
        if op == "ror":
            result = wrap(quotient(wrap(a, bits), 1 << shift) + a * (1 << bits - shift), bits)
            for form in (result, wrap(wrap(result, bits, True))):
                self._rotations[form] = a, shift, bits
            return result
        if op in ("div", "divu", "rem", "remu"):
            divisor = b % (1 << bits) if op[-1] == "u" else signed(b, bits)
            if divisor > 0:
                a = wrap(a, bits, op[-1] != "u")
                if op[-1] != "u":
                    self.guards.append(a)  # the instruction rounds a negative quotient up
                return quotient(a, divisor) if op[0] == "d" else _remainder(a, divisor)
        return None

    def _require_order(self, a: Expression, b: Expression, is_signed: bool, is_less: bool) -> None:
        a, b = wrap(a, 64, is_signed), wrap(b, 64, is_signed)
        larger, exceeded = (b, a) if is_less else (a, b - 1)
        remainder = None
        if isinstance(larger, Sum) and isinstance(exceeded, int) and not is_signed:
            remainder = self._tested_remainder(larger, exceeded)
        self.guards.append((larger - exceeded if remainder is None else remainder) - 1)

    def _tested_remainder(self, value: Expression, limit: int) -> Expression | None:
        """A remainder that is zero if `value <= limit`, where that is a test for divisibility.

        Compilers turn `x % (odd << shift) == 0` into `rotate(x * inverse(odd), shift) <= limit`,
        whose left side jumps about too much for bounds. If it is some q <= limit, then
        `product * odd` is `q * (odd << shift)`, provided that this does not wrap.
        """
        value, dropped = self._shifts.get(value, (value, 0))
        limit = (limit + 1 << dropped) - 1
        product, shift, width = self._rotations.get(value, (value, 0, 0))
        for multiplier in self._multipliers:
            for bits in (width,) if width else (64, 32, 16):
                if multiplier & 1 and limit > 0:
                    odd = pow(multiplier, -1, 1 << bits)
                    if (odd << shift) * limit < 1 << bits <= (odd << shift) * (limit + 2):
                        return _remainder(wrap(product * odd, bits), odd << shift)
        return None


def _remainder(value: Expression, divisor: int) -> Expression:
    return value - quotient(value, divisor) * divisor


def _logic(op: str, a: Expression, b: Expression) -> Expression:
    if isinstance(b, int):
        mask = b & MASK
        lowest = mask & -mask
        if mask and not mask + lowest & mask:  # one run of ones
            kept = _remainder(a, mask + lowest) - _remainder(a, lowest)
            return kept if op == "and" else a + mask - kept * (1 if op == "or" else 2)
    return bitwise(op, wrap(a), wrap(b))
