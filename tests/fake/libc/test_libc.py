"""The device's C library, held against the host's."""

import ctypes
import logging
import platform
import random
from fractions import Fraction
from pathlib import Path

import pytest

import doca_py as dp

PROGRAM = dp.Program(Path(__file__).with_name("libc.c"))
HOST = ctypes.CDLL(None)
SIZE = 256


class Pointer(int):
    """An offset into the memory that both libraries get a copy of."""


@pytest.fixture
def device():
    with dp.open("fake", seed=0) as device:
        yield device


@pytest.fixture
def ctx(device):
    return device.context(PROGRAM)


def on_both(ctx, name, memory, *args):
    """For the device and then the host: the result, the address of the memory, and its bytes."""

    def words(base):
        values = [base + arg if isinstance(arg, Pointer) else arg % 2**64 for arg in args]
        return values + [0] * (6 - len(args))

    memory = memory.ljust(SIZE, b"\xee")
    with ctx.to_device(memory) as heap:
        ours = ctx.rpc(f"call_{name}", *words(heap.address)), heap.address, heap.read()
    host = ctypes.create_string_buffer(memory, SIZE)
    function = ctypes.CFUNCTYPE(*[ctypes.c_uint64] * 7)((name, HOST))
    return ours, (function(*words(ctypes.addressof(host))), ctypes.addressof(host), host.raw)


def as_pointer(result, base):
    return result and f"memory + {result - base}"


def as_sign(result, _):
    value = ctypes.c_int32(result).value
    return (value > 0) - (value < 0)


def as_size(result, _):
    return result


STRING_FUNCTIONS = {
    "memchr": ("acn", as_pointer),
    "memcmp": ("abn", as_sign),
    "memcpy": ("abn", as_pointer),
    "memmove": ("aan", as_pointer),
    "memset": ("acn", as_pointer),
    "strcat": ("ab", as_pointer),
    "strchr": ("ac", as_pointer),
    "strcmp": ("ab", as_sign),
    "strcpy": ("ab", as_pointer),
    "strlen": ("a", as_size),
    "strncat": ("abn", as_pointer),
    "strncmp": ("abn", as_sign),
    "strncpy": ("abn", as_pointer),
    "strnlen": ("an", as_size),
    "strrchr": ("ac", as_pointer),
    "strstr": ("ab", as_pointer),
}


@pytest.mark.parametrize("name", STRING_FUNCTIONS)
def test_string_function_agrees_with_the_host(ctx, name):
    kinds, meaning = STRING_FUNCTIONS[name]
    choose = random.Random(name)
    make = {
        "a": lambda: Pointer(choose.randrange(6)),
        "b": lambda: Pointer(64 + choose.randrange(6)),
        "c": lambda: choose.choice([0, 97, 0xFF, 256 + 97, -1]),
        "n": lambda: choose.randrange(10),
    }
    for _ in range(60):
        a, b = (bytes(choose.choices(b"aaab\xff\0", k=12)) + b"\0" for _ in range(2))
        args = [make[kind]() for kind in kinds]
        ours, theirs = on_both(ctx, name, a.ljust(64, b"\xee") + b, *args)
        assert (meaning(*ours[:2]), ours[2]) == (meaning(*theirs[:2]), theirs[2]), (a, b, args)


def random_directive(choose):
    conversion = choose.choice("diuoxXcsp")
    flags = "-" if conversion in "csp" else "-+ #0"
    text = "%" + "".join(choose.sample(flags, choose.randrange(len(flags) + 1)))
    text += choose.choice(["", "", "1", "7", "24", "*"])
    if conversion not in "cp":
        text += choose.choice(["", "", ".", ".0", ".3", ".021", ".*"])
    if conversion not in "csp":
        text += choose.choice(["", "", "hh", "h", "l", "ll", "j", "z", "t"])
    stars = [choose.randrange(-12, 13) for _ in range(text.count("*"))]
    value = choose.choice([0, 1, -1, 128, 2**31, 2**63, choose.getrandbits(64)])
    return text + conversion, [*stars, Pointer(200) if conversion == "s" else value]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="%p differs between C libraries")
def test_snprintf_agrees_with_the_host(device, ctx):
    choose = random.Random(7)
    for _ in range(1000):
        directive, values = random_directive(choose)
        template = f"<{directive}>%%\0".encode().ljust(72)
        memory = b"\xee" * 128 + template + b"h\xc3\xa9llo there\0"
        size = choose.choice([0, 1, 5, 100, 100, 100])
        ours, theirs = on_both(ctx, "snprintf", memory, Pointer(0), size, Pointer(128), *values)
        assert (ours[0], ours[2]) == (theirs[0] % 2**32, theirs[2]), (directive, values)
    assert not device.findings


MANY = "1 2 3 4 5 6 7 -8 nine 1099511627776"


@pytest.mark.parametrize("how", [0, 1, 3], ids=["vsnprintf", "vsprintf", "snprintf"])
def test_values_on_the_stack_and_in_a_va_list(ctx, how):
    out = ctx.alloc(64)
    assert ctx.rpc("print_many", out, how) == len(MANY) + 1
    assert out.read().startswith(f"{MANY}\n\0".encode())


@pytest.mark.parametrize("how", [2, 4], ids=["vprintf", "printf"])
def test_printf_goes_to_the_log(device, ctx, caplog, how):
    caplog.set_level(logging.INFO)
    assert ctx.rpc("print_many", 0, how) == len(MANY) + 1
    device.wait_until(lambda: MANY in caplog.messages)


@pytest.mark.parametrize(
    ("template", "start", "why"),
    [
        (b"a%nb%d", b"a%nb7\0", "store"),
        (b"%.2f %d", b"%.2f 7\0", "floating point"),
        (b"%ls %d", b"%ls 7\0", "wide"),
        (b"%y", b"%y\0", "no conversion"),
        (b"50%", b"50%\0", "no conversion"),
        (b"%2$d", b"%2$d\0", "no conversion"),
        (b"%2147483647d", b" " * 15 + b"\0", "cut off"),
        (b"%." + b"9" * 5000 + b"d", b"-" + b"0" * 14 + b"\0", "cut off"),
        (b"%*d", b"7" + b" " * 14 + b"\0", "cut off"),
    ],
    ids=lambda value: value[:12] if isinstance(value, bytes) else value,
)
def test_bad_format(device, ctx, template, start, why):
    out = ctx.alloc(16)
    with pytest.warns(dp.DpaWarning, match=why):
        ctx.rpc("call_snprintf", out, 16, ctx.to_device(template + b"\0"), 2**31, 7, 0)
    assert out.read().startswith(start)
    assert [(finding.code, Path(finding.file).name) for finding in device.findings] == [
        ("bad-format", "libc.c")
    ]


def test_wild_string_in_a_log_line(ctx):
    with pytest.raises(dp.KernelFault) as caught:
        ctx.rpc("log_format", ctx.to_device(b"%s\0"), 0, 0)
    assert caught.value.findings[0].code == "bad-address"


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("strlen", "full"),
        ("strcpy", "small text"),
        ("strncpy", "small text 1000000000000"),
        ("sprintf", "small text"),
        ("memset", "small 0 1000000000000"),
        ("memcpy", "small text 5"),
        ("memcmp", "text full 5"),
        ("memchr", "full 0 1000000000000"),
    ],
)
def test_overrun_is_a_fault(ctx, name, args):
    buffers = {"full": b"abcd", "small": bytes(4), "text": b"abcd\0"}
    values = [ctx.to_device(buffers[a]) if a in buffers else int(a) for a in args.split()]
    with pytest.raises(dp.KernelFault) as caught:
        ctx.rpc(f"call_{name}", *values, *[0] * (6 - len(values)))
    assert caught.value.findings[0].code == "out-of-bounds"


def test_searches_stop_at_what_they_find(ctx):
    text, other = ctx.to_device(b"abcd"), ctx.to_device(b"abx")
    assert ctx.rpc("call_memchr", text, ord("c"), 2**40, 0, 0, 0) == text.address + 2
    assert ctx.rpc("call_strnlen", text, 4, 0, 0, 0, 0) == 4
    assert as_sign(ctx.rpc("call_strncmp", text, other, 3, 0, 0, 0), 0) == -1


def test_128_bit_arithmetic(ctx):
    choose = random.Random(3)
    numbers = ctx.alloc(160)
    for _ in range(100):
        a, b = (choose.choice([1, -1]) * (choose.getrandbits(n) | 1) for n in (127, 70))
        ua, ub, shift, quotient = a % 2**128, b % 2**128, b & 127, int(Fraction(a, b))
        results = [ua // ub, quotient, ua % ub, a - quotient * b, a * b]
        words = [a, b, *results, a << shift, ua >> shift, a >> shift]
        expected = b"".join((word % 2**128).to_bytes(16, "little") for word in words)
        numbers.write(expected[:32])
        ctx.rpc("wide", numbers)
        assert numbers.read() == expected
