"""Integer expressions in a loop's iteration number, and bounds on them.

An expression is a sum of multiples of iteration numbers, of quotients rounded down, and of bitwise
results. Quotients are enough for timer ticks, shifts, masks, remainders and wrap-around. All the
arithmetic is on unbounded integers, so an expression means the same however it was simplified.
"""

from __future__ import annotations

import math
import operator
from typing import NamedTuple

_MAX_SIZE = 300  # terms, nested ones included
_MAX_RANGES = 400  # tried in one search
_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}

Band = tuple[int, int, int, int]
"""(slope, low, high, scale): `value * scale - slope * k` lies between `low` and `high`."""


class Unprovable(Exception):
    """The loop has to be run."""


class Index:
    """A loop's iteration number, from 0 to `limit`."""

    size = 1

    def __init__(self, limit: int) -> None:
        self.limit = limit

    def band(self, index: Index | None, first: int, last: int) -> Band:
        return (1, 0, 0, 1) if self is index else (0, 0, self.limit, 1)

    def at(self, index: Index, value: Expression) -> Expression:
        return value if self is index else term(self)


class _Quotient(NamedTuple):
    dividend: Sum
    divisor: int

    @property
    def size(self) -> int:
        return 1 + self.dividend.size

    def band(self, index: Index | None, first: int, last: int) -> Band:
        slope, low, high, scale = band = self.dividend.band(index, first, last)
        least, most = _extremes(band, first, last)
        if (quotient := least // self.divisor) == most // self.divisor:
            return 0, quotient, quotient, 1
        return slope, low - (self.divisor - 1) * scale, high, scale * self.divisor

    def at(self, index: Index, value: Expression) -> Expression:
        return quotient(substitute(self.dividend, index, value), self.divisor)


class _Bitwise(NamedTuple):
    op: str
    a: Expression
    b: Expression

    @property
    def size(self) -> int:
        return 1 + sum(part.size for part in (self.a, self.b) if isinstance(part, Sum))

    def band(self, index: Index | None, first: int, last: int) -> Band:
        # The result's bits are known above the highest one that varies in either operand.
        (a, a_most), (b, b_most) = (bounds(part, index, first, last) for part in (self.a, self.b))
        if min(a, b) < 0:
            return 0, 0, (1 << 64) - 1, 1
        unknown = (1 << (a ^ a_most | b ^ b_most).bit_length()) - 1
        known = _BITWISE[self.op](a, b) & ~unknown
        return 0, known, known | unknown, 1

    def at(self, index: Index, value: Expression) -> Expression:
        return bitwise(self.op, substitute(self.a, index, value), substitute(self.b, index, value))


Term = Index | _Quotient | _Bitwise


class Sum:
    """A constant and at least one term, each with its factor. It never changes."""

    __slots__ = ("_key", "constant", "size", "terms")

    def __init__(self, constant: int, terms: dict[Term, int]) -> None:
        self.constant = constant
        self.terms = terms
        self.size: int = sum(each.size for each in terms)
        self._key = (constant, frozenset(terms.items()))
        if self.size > _MAX_SIZE:
            raise Unprovable

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sum) and self._key == other._key

    def __add__(self, other: Expression) -> Expression:
        if isinstance(other, int):
            return Sum(self.constant + other, self.terms) if other else self
        terms = dict(self.terms)
        for each, factor in other.terms.items():
            terms[each] = terms.get(each, 0) + factor
        return _sum(self.constant + other.constant, terms)

    def __radd__(self, other: int) -> Expression:
        return self + other

    def __mul__(self, by: int) -> Expression:
        return _sum(self.constant * by, {each: factor * by for each, factor in self.terms.items()})

    def __neg__(self) -> Expression:
        return self * -1

    def __sub__(self, other: Expression) -> Expression:
        return self + -other

    def __rsub__(self, other: int) -> Expression:
        return -self + other

    def band(self, index: Index | None, first: int, last: int) -> Band:
        slope, low, high, scale = 0, self.constant, self.constant, 1
        for each, factor in self.terms.items():
            its_slope, its_low, its_high, its_scale = each.band(index, first, last)
            if factor < 0:
                its_low, its_high = its_high, its_low
            factor *= scale
            slope = slope * its_scale + its_slope * factor
            low, high = low * its_scale + its_low * factor, high * its_scale + its_high * factor
            scale *= its_scale
        return slope, low, high, scale


Expression = int | Sum


def _sum(constant: int, terms: dict[Term, int]) -> Expression:
    terms = {each: factor for each, factor in terms.items() if factor}
    return Sum(constant, terms) if terms else constant


def term(each: Term) -> Sum:
    return Sum(0, {each: 1})


def quotient(value: Expression, divisor: int) -> Expression:
    """`value // divisor`, for a positive divisor."""
    if isinstance(value, int):
        return value // divisor
    whole, constant = divmod(value.constant, divisor)
    rest = {each: factor for each, factor in value.terms.items() if factor % divisor}
    exact = {each: factor // divisor for each, factor in value.terms.items() if each not in rest}
    if not rest:
        return _sum(whole, exact)
    common = math.gcd(divisor, *rest.values())
    dividend = Sum(constant // common, {each: factor // common for each, factor in rest.items()})
    remaining = _Quotient(dividend, divisor // common)
    _, low, high, scale = remaining.band(None, 0, 0)
    return _sum(whole, exact) + (low if low == high and scale == 1 else term(remaining))


def wrap(value: Expression, bits: int = 64, signed: bool = False) -> Expression:
    """The low `bits` of a value, as an unsigned or a signed number."""
    modulus, half = 1 << bits, 1 << bits - 1
    if isinstance(value, Sum):
        factors = {each: (factor + half) % modulus - half for each, factor in value.terms.items()}
        value = _sum(value.constant, factors)
    return value - quotient(value + half * signed, modulus) * modulus


def bitwise(op: str, a: Expression, b: Expression) -> Expression:
    """`op` is "and", "or" or "xor". The operands are unsigned 64-bit numbers."""
    if isinstance(a, int) and isinstance(b, int):
        return int(_BITWISE[op](a, b))
    return term(_Bitwise(op, a, b))


def substitute(expression: Expression, index: Index, value: Expression) -> Expression:
    if isinstance(expression, int):
        return expression
    result: Expression = expression.constant
    for each, factor in expression.terms.items():
        result += each.at(index, value) * factor
    return result


def bounds(value: Expression, index: Index | None, first: int, last: int) -> tuple[int, int]:
    """Limits of a value while `index` goes from `first` to `last`, and any other over its range.

    They are exact for one iteration of a value with no other index.
    """
    if isinstance(value, int):
        return value, value
    return _extremes(value.band(index, first, last), first, last)


def _extremes(band: Band, first: int, last: int) -> tuple[int, int]:
    slope, low, high, scale = band
    if slope < 0:
        first, last = last, first
    return -(-(low + slope * first) // scale), (high + slope * last) // scale


def count_not_negative(value: Expression, index: Index, most: int) -> int:
    """For how many iterations from the first, up to `most`, a value is sure not to be negative."""
    if not most or bounds(value, index, 0, most - 1)[0] >= 0:
        return most
    count, width, growth = 0, 1, 16
    for _ in range(_MAX_RANGES):
        width = min(width, most - count)
        if width and bounds(value, index, count, count + width - 1)[0] >= 0:
            count, width = count + width, width * growth
        elif width > 1:
            width, growth = (width + 3) // 4, 2
        else:
            break
    return count
