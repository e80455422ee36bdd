"""The compiler's support library. Which calls clang emits differs between its versions."""

import pytest

import doca_py as dp

SOURCE = """
#include <stdint.h>

/* Each function is called by name, and compared with what clang works out while compiling. */
#define WIDTH(m, S, U) \\
    S __mul##m##3(S, S), __div##m##3(S, S), __mod##m##3(S, S), __neg##m##2(S); \\
    U __udiv##m##3(U, U), __umod##m##3(U, U), __lshr##m##3(U, int), __bswap##m##2(U); \\
    S __ashl##m##3(S, int), __ashr##m##3(S, int), __mulo##m##4(S, S, int *); \\
    S __divmod##m##4(S, S, S *); \\
    U __udivmod##m##4(U, U, U *); \\
    int __cmp##m##2(S, S), __ucmp##m##2(U, U), __clz##m##2(U), __ctz##m##2(U), __ffs##m##2(U); \\
    int __popcount##m##2(U), __parity##m##2(U); \\
    __dpa_rpc__ uint64_t m(void) \\
    { \\
        const int bits = 8 * sizeof(S); \\
        const S a = -((S)1 << (bits - 4)) - 12, b = 7; \\
        const U u = a; \\
        S rest; U left; int over; \\
        const _Bool right[] = { \\
            __mul##m##3(a, b) == a * b, __neg##m##2(a) == -a, \\
            __div##m##3(a, b) == a / b, __mod##m##3(a, b) == a % b, \\
            __udiv##m##3(u, 1) == u, __udiv##m##3(u, b) == u / b, __umod##m##3(u, b) == u % b, \\
            __ashl##m##3(b, bits - 1) == (S)((U)b << (bits - 1)), \\
            __ashr##m##3(a, 3) == a >> 3, __lshr##m##3(u, 3) == u >> 3, \\
            __divmod##m##4(a, b, &rest) == a / b && rest == a % b, \\
            __udivmod##m##4(u, b, &left) == u / b && left == u % b, \\
            __udivmod##m##4(u, b, 0) == u / b, \\
            __cmp##m##2(a, b) == 0, __cmp##m##2(a, a) == 1, __ucmp##m##2(u, b) == 2, \\
            __clz##m##2(b) == bits - 3, __ctz##m##2(u) == 2, __ffs##m##2(u) == 3, \\
            __popcount##m##2(u) == bits - 4, __parity##m##2(b) == 1, \\
            __bswap##m##2(0x81) == (U)0x81 << (bits - 8), \\
        }; \\
        for (unsigned i = 0; i < sizeof right; i++) \\
            if (!right[i]) return 1 + i; \\
        if (__mulo##m##4(a, b, &over) != a * b || over) return 100; \\
        if (__mulo##m##4(a, 8, &over) != (S)(u * 8) || !over) return 101; \\
        return 0; \\
    }

WIDTH(si, int32_t, uint32_t)
WIDTH(di, int64_t, uint64_t)
WIDTH(ti, __int128, unsigned __int128)

__dpa_rpc__ uint64_t overflows(__int128 a, __int128 b)
{
    return __builtin_mul_overflow(a, b, &a) << 8 | (uint8_t)a;
}

__dpa_rpc__ uint64_t multiply(uint64_t overflow)
{
    return __mulodi4(2, 3, (int *)overflow);
}
"""


@pytest.fixture(scope="module")
def ctx():
    with dp.open("fake") as device, device.context(dp.Program.from_source(SOURCE)) as ctx:
        yield ctx


@pytest.mark.parametrize("width", ["si", "di", "ti"])
def test_each_function_agrees_with_the_c_operator(ctx, width):
    assert ctx.rpc(width) == 0


@pytest.mark.parametrize(
    ("a", "b"), [(3, -5), (-(2**64), 2**63), (2**64, 2**63), (2**100 + 1, 2**30 + 3)]
)
def test_a_checked_128_bit_product(ctx, a, b):
    assert ctx.rpc("overflows", a, b) == (not -(2**127) <= a * b < 2**127) << 8 | a * b % 256


def test_a_checked_product_always_stores_its_flag():
    """Unlike a remainder's, its pointer may not be null."""
    with dp.open("fake") as device, device.context(dp.Program.from_source(SOURCE)) as ctx:
        assert ctx.rpc("multiply", ctx.alloc(4)) == 6
        with pytest.raises(dp.KernelFault, match="null"):
            ctx.rpc("multiply", 0)
