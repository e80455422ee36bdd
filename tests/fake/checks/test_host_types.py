"""What the host passes to a kernel and reads back: element types, and unwritten output."""

import numpy as np
import pytest

import doca_py as dp

PROGRAM = dp.Program.from_source("""
#include <stdint.h>
struct padded { uint8_t tag; uint64_t value; uint32_t optional[5]; struct padded *next; };
struct flags { uint32_t low : 4, high : 28; };
struct job { const uint32_t *values; };
__dpa_rpc__ uint64_t words(uint32_t *p, uint64_t n) { while (n--) p[n] = 1; return 0; }
__dpa_global__ void first_word(uint32_t *p) { *p = 1; }
__dpa_rpc__ uint64_t address(uint64_t p, uint64_t n) { return words((uint32_t *)p, n); }
__dpa_rpc__ uint64_t structs(struct padded *p, uint64_t n)
{
    while (n--) p[n].tag = p[n].value = 1;
    return 0;
}
__dpa_rpc__ uint64_t bytes(char *p, uint64_t n) { return 0; }
__dpa_rpc__ uint64_t anything(void *p, uint64_t n) { return 0; }
__dpa_rpc__ uint64_t rows(uint16_t (*p)[4], uint64_t n) { return 0; }
__dpa_rpc__ uint64_t by_job(struct job job) { return 0; }
""")
PACKED = np.dtype([("tag", "u1"), ("value", "u8"), ("optional", "u4", 5), ("next", "u8")])

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")


@pytest.fixture
def ctx():
    with dp.open("fake", checks="all") as device:
        yield device.context(PROGRAM)


@pytest.mark.parametrize(
    ("kernel", "wrong", "right"),
    [
        ("words", "int64", "uint32"),
        ("words", "float64", "int32"),
        ("words", "float32", "uint8"),
        ("words", ">u4", "<u4"),
        ("rows", "uint32", "uint16"),
        ("structs", PACKED, np.dtype(PACKED.descr, align=True)),
    ],
)
def test_an_array_of_another_element_type_is_named(ctx, kernel, wrong, right):
    ctx.rpc(kernel, ctx.to_device(np.ones(16, right)), 0)
    assert ctx.device.findings == []
    with pytest.warns(dp.DpaWarning, match="dtype-mismatch"):
        ctx.rpc(kernel, ctx.to_device(np.ones(16, wrong)), 0)
    (finding,) = ctx.device.findings
    assert finding.file == __file__
    assert f"parameter 'p' of {kernel}" in finding.message
    assert finding.message.endswith(str(np.dtype(wrong)))


@pytest.mark.parametrize(("before", "copied"), [("uint32", "int64"), ("int64", "uint32")])
def test_a_streams_copy_gives_the_buffer_its_element_type(ctx, before, copied):
    buffer, stream = ctx.to_device(np.zeros(64, np.uint8).view(before)), ctx.stream()
    stream.copy(buffer, np.zeros(64, np.uint8).view(copied))
    stream.launch("first_word", buffer).result()
    assert [f.code for f in ctx.device.findings] == ["dtype-mismatch"] * (copied == "int64")


def test_a_view_in_a_pointer_member_is_checked_too(ctx):
    buffer = ctx.alloc(64)
    buffer.write(np.arange(8))
    ctx.rpc("by_job", ctx.struct("job")(values=buffer[8:]))
    assert [finding.code for finding in ctx.device.findings] == ["dtype-mismatch"]


def test_bytes_and_untyped_pointers_suit_everything(ctx):
    numbers = np.arange(16.0)
    for kernel in ("bytes", "anything", "address", "structs"):
        ctx.rpc(kernel, ctx.to_device(numbers), 0)
    for data in (numbers.tobytes(), numbers.view(np.uint8)):
        ctx.rpc("words", ctx.to_device(data), 0)
    ctx.rpc("structs", ctx.to_device(dp.host_array(2, ctx.struct("padded"))), 0)
    refilled = ctx.to_device(numbers)
    refilled.fill()
    ctx.rpc("words", refilled, 0)
    assert ctx.device.findings == []


@pytest.mark.parametrize("kernel", ["words", "structs"])
def test_an_array_of_bit_fields_counts_as_bytes(ctx, kernel):
    flags = np.zeros(16, dp.dtype(ctx.struct("flags")))
    assert ctx.rpc(kernel, ctx.to_device(flags), 0) == 0
    assert ctx.device.findings == []


@pytest.mark.parametrize(("kernel", "written"), [("words", 15), ("address", 8)])
def test_reading_back_unwritten_elements_is_found(ctx, kernel, written):
    out, filled = ctx.alloc(64), ctx.alloc(64)
    filled.fill()
    ctx.rpc(kernel, out, written)
    ctx.rpc(kernel, filled, written)
    out.read(np.uint32, count=written)
    filled.read(np.uint32)
    assert ctx.device.findings == []
    with pytest.warns(dp.DpaWarning, match=f"{64 - 4 * written} were never written"):
        out.read(np.uint32)
    out.read_into(np.empty(16, np.uint32))
    assert [(f.code, f.file) for f in ctx.device.findings] == [("uninitialised-read", __file__)] * 2
    assert f"from offset {4 * written} of a 64-byte buffer" in ctx.device.findings[0].message


def test_a_struct_is_unwritten_only_if_all_of_it_is(ctx):
    padded, out = ctx.struct("padded"), ctx.alloc(3 * 48)
    ctx.rpc("structs", out, 2)
    out.read()
    out.read(padded, 2)
    out.read(np.uint32, count=24)
    assert ctx.device.findings == []
    out.read(padded, 3)
    (finding,) = ctx.device.findings
    assert "48 were never written, from offset 96" in finding.message


def test_neither_is_checked_by_default():
    with dp.open("fake", checks="default") as device:
        ctx = device.context(PROGRAM)
        ctx.rpc("words", ctx.to_device(np.arange(4)), 0)
        ctx.alloc(64).read(np.uint32)
        assert device.findings == []
