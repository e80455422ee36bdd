import numpy as np
import pytest

import doca_py as dp

SOURCE = """
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <libflexio-dev/flexio_dev.h>

typedef doca_dpa_dev_sync_event_t my_event;
struct small { int8_t a; uint32_t b; };
struct large { uint64_t words[10]; my_event event; };

#define ECHO(name, type) __dpa_rpc__ uint64_t name(type value) { return (uint64_t)value; }
ECHO(i8, int8_t) ECHO(u16, uint16_t) ECHO(i32, int) ECHO(u32, uint32_t) ECHO(u64, uint64_t)
ECHO(flag, _Bool) ECHO(event, doca_dpa_dev_sync_event_t) ECHO(renamed, my_event)
ECHO(mmap, doca_dpa_dev_mmap_t) ECHO(pointer, const uint32_t *)
ECHO(doca_address, doca_dpa_dev_uintptr_t) ECHO(flexio_address, flexio_uintptr_t)

__dpa_rpc__ uint64_t structs(struct small s, struct large l) { return s.a + s.b + l.words[9]; }
__dpa_rpc__ uint64_t high(unsigned __int128 value) { return value >> 64; }
__dpa_rpc__ uint64_t many(int8_t a, uint16_t b, int c, uint64_t d, int e, int f, int g, int h,
                          int8_t i, uint16_t j, int k, uint64_t l, struct small m, int n)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k
           + 12 * l + 13 * m.b + 14 * n;
}
"""


@pytest.fixture(scope="module")
def ctx():
    with dp.open("fake") as device, device.context(dp.Program.from_source(SOURCE)) as ctx:
        yield ctx


@pytest.mark.parametrize(
    ("kernel", "ctype", "low", "high"),
    [
        ("i8", "int8_t", -128, 127),
        ("u16", "uint16_t", 0, 65535),
        ("i32", "int", -(2**31), 2**31 - 1),
        ("u32", "uint32_t", 0, 2**32 - 1),
        ("u64", "uint64_t", 0, 2**64 - 1),
        ("flag", "_Bool", 0, 1),
    ],
)
def test_integer_ranges(ctx, kernel, ctype, low, high):
    assert [ctx.rpc(kernel, low), ctx.rpc(kernel, high)] == [low % 2**64, high]
    for outside in (low - 1, high + 1):
        with pytest.raises(ValueError, match=rf"'value' of {kernel} \({ctype}\).*{outside}"):
            ctx.rpc(kernel, outside)


@pytest.mark.filterwarnings("error")
def test_numpy_integers_and_bools(ctx):
    values = [np.uint64(2**63), np.int8(3), True, np.True_]
    assert [ctx.rpc("u64", value) for value in values] == [2**63, 3, 1, 1]


@pytest.mark.parametrize("value", [1.0, np.float32(1), "1", None, b"1", np.zeros(1, int), {}])
def test_other_values_are_refused(ctx, value):
    with pytest.raises(TypeError, match=r"'value' of u64 \(uint64_t\) takes an integer"):
        ctx.rpc("u64", value)


def test_a_wrong_count_shows_the_signature(ctx):
    with pytest.raises(
        TypeError, match=r"pointer\(const uint32_t \*value\) takes 1 argument, not 2"
    ):
        ctx.rpc("pointer", 1, 2)


def test_an_unknown_kernel_lists_the_users_own(ctx):
    with pytest.raises(ValueError, match=r"did you mean 'structs'.*flag, flexio_address") as caught:
        ctx.rpc("struct")
    assert "doca_py_" not in str(caught.value)


def test_structs_by_value_and_many_arguments(ctx):
    large = ctx.struct("large")(words=range(10))
    assert ctx.rpc("structs", {"a": -1, "b": 100}, large) == 108
    assert ctx.rpc("many", *range(1, 13), {"b": 13}, 14) == sum(n * n for n in range(1, 15))
    assert ctx.rpc("high", 5 << 64) == 5
    with pytest.raises(TypeError, match=r"'s' of structs \(struct small\).*not large"):
        ctx.rpc("structs", large, large)


def test_objects_fit_their_own_typedef_and_plain_integers(ctx):
    event, buffer = ctx.sync_event(), ctx.alloc(64)
    mmap = ctx.mmap(buffer)
    assert {ctx.rpc(kernel, event) for kernel in ("event", "renamed", "u64")} == {event.handle}
    assert {ctx.rpc(kernel, mmap) for kernel in ("mmap", "u32", "u64")} == {mmap.handle}
    kernels = ("pointer", "doca_address", "flexio_address", "u64")
    assert {ctx.rpc(kernel, buffer) for kernel in kernels} == {buffer.address}
    assert ctx.struct("large")(event=event).event == event.handle


def test_objects_of_another_kind_are_refused(ctx):
    completion, buffer = ctx.completion(4), ctx.alloc(64)
    with pytest.raises(
        TypeError, match=r"'value' of event \(doca_dpa_dev_sync_event_t\).*Completion"
    ):
        ctx.rpc("event", completion)
    with pytest.raises(TypeError, match=r"field large\.event \(my_event\).*DeviceBuffer"):
        ctx.struct("large")(event=buffer)
    with pytest.raises(TypeError, match=r"did you mean its \.address"):
        ctx.rpc("pointer", ctx.mmap(buffer))
    for wide in (completion, buffer):
        with pytest.raises(TypeError, match="64 bits do not fit in 32"):
            ctx.rpc("u32", wide)
