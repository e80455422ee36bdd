"""The 128-bit arithmetic for which the compiler calls its support library."""

from __future__ import annotations

from collections.abc import Callable

from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.isa.decode import signed
from doca_py._fake.report.rule import Fault


def _divide(left: int, right: int) -> tuple[int, int]:
    """C's quotient and remainder, which round towards zero."""
    if not right:
        raise Fault("trap", "a 128-bit number was divided by zero", hint="test the divisor first")
    quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    return quotient, left - quotient * right


def _register(name: str, operation: Callable[[int, int], int]) -> None:
    @device_call(name)
    def call(hart: Hart) -> int:
        x = hart.x
        result = operation(x[10] | x[11] << 64, x[12] | x[13] << 64)
        x[11] = result >> 64 & MASK
        return result & MASK


_register("__multi3", lambda a, b: a * b)
_register("__udivti3", lambda a, b: _divide(a, b)[0])
_register("__umodti3", lambda a, b: _divide(a, b)[1])
_register("__divti3", lambda a, b: _divide(signed(a, 128), signed(b, 128))[0])
_register("__modti3", lambda a, b: _divide(signed(a, 128), signed(b, 128))[1])
_register("__ashlti3", lambda a, b: a << (b & 127))
_register("__lshrti3", lambda a, b: a >> (b & 127))
_register("__ashrti3", lambda a, b: signed(a, 128) >> (b & 127))
