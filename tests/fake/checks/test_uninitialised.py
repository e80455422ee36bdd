from pathlib import Path

import numpy as np
import pytest

import doca_py as dp
from tests.fake.cpu.lines import line_of

SOURCE = Path(__file__).with_name("uninitialised.c")
PROGRAMS = {level: dp.Program(SOURCE, cflags=[level]) for level in ("-O2", "-O0")}

pytestmark = pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")


@pytest.fixture
def device():
    with dp.open("fake", checks="all") as device:
        yield device


@pytest.fixture(params=PROGRAMS)
def ctx(request, device):
    return device.context(PROGRAMS[request.param])


def places(device):
    return [(finding.code, finding.line) for finding in device.findings]


@pytest.mark.parametrize(
    "kernel",
    [
        "first",
        "move_one",
        "bump",
        "branch_on_field",
        "use_copied_field",
        "use_after_memcpy",
        "move_past_the_written",
        "copy_to_stack",
    ],
)
def test_depending_on_unwritten_bytes_is_found_and_writing_them_mends_it(device, ctx, kernel):
    ctx.rpc(kernel, ctx.to_device(np.zeros(96, np.uint8)))
    assert device.findings == []
    ctx.rpc(kernel, ctx.alloc(96))
    assert places(device) == [("uninitialised-read", line_of(SOURCE, kernel))]


@pytest.mark.parametrize(
    "kernel", ["copy_struct", "copy_to_local", "pass_by_value", "change_by_value", "set_bit_fields"]
)
def test_padding_and_partly_written_structs_raise_nothing(device, ctx, kernel):
    assert ctx.rpc(kernel, ctx.alloc(96)) == 6
    assert device.findings == []


def test_the_one_unwritten_element_of_a_long_loop_is_named(device, ctx):
    buffer = ctx.alloc(12_000)
    ctx.rpc("count_up", buffer, 2000)
    buffer.write(np.zeros(999, np.uint32), offset=4 * 2001)
    assert ctx.rpc("sum", buffer, 2000) == sum(range(2000))
    assert device.findings == []
    ctx.rpc("sum", buffer, 3000)
    (finding,) = device.findings
    assert (finding.line, finding.count) == (line_of(SOURCE, "sum"), 1)
    assert "4 bytes" in finding.message
    assert "offset 8000 of a 12000-byte buffer allocated at" in finding.message
    assert "test_uninitialised.py" in finding.message


def test_a_loop_may_read_what_its_last_turn_wrote(device, ctx):
    buffer = ctx.alloc(2000)
    buffer.write(np.uint32(1))
    assert ctx.rpc("running_total", buffer, 500) == 500
    assert device.findings == []


def test_unwritten_heap_is_junk_and_is_not_checked_by_default():
    with dp.open("fake", checks="default") as device:
        ctx = device.context(PROGRAMS["-O2"])
        assert ctx.rpc("first", ctx.alloc(8)) != 0
        assert device.findings == []


def test_the_host_may_read_unwritten_heap_also_where_a_bundled_kernel_does_it(device):
    device.flexio(PROGRAMS["-O2"]).alloc(100).read()
    ctx = device.context(PROGRAMS["-O2"])
    ctx.stream().copy(dp.host_array(128), ctx.alloc(128)).result()
    assert device.findings == []


def test_counting_in_a_local_array_needs_it_cleared(device, ctx):
    ctx.rpc("count_in_the_stack", ctx.to_device(np.arange(16, dtype=np.uint32)), True)
    assert device.findings == []
    ctx.rpc("count_in_the_stack", ctx.to_device(np.arange(16, dtype=np.uint32)), False)
    assert places(device) == [("uninitialised-read", line_of(SOURCE, "count_in_the_stack"))]


def test_each_member_of_a_local_struct_needs_a_value(device, ctx):
    assert (ctx.rpc("add_members", True), device.findings) == (3, [])
    ctx.rpc("add_members", False)
    assert places(device) == [("uninitialised-read", line_of(SOURCE, "add_members"))]


def gather(ctx, kernel, flag):
    out = ctx.to_device(bytes(8))
    ctx.launch(kernel, out, ctx.to_device(np.arange(1, 17, 2, dtype=np.uint32)), 8, flag).result()
    return int.from_bytes(out.read(count=4), "little")


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("any_bits", 15),
        ("common_bits", 1),
        ("bit_for_each", 0xAAAA),
        ("narrow_bits", 15),
        ("constant_bit", 4),
    ],
)
def test_a_variable_that_gathers_bits_needs_a_first_value(device, ctx, kernel, expected):
    assert (gather(ctx, kernel, True), device.findings) == (expected, [])
    gather(ctx, kernel, False)
    assert places(device) == [("uninitialised-read", line_of(SOURCE, kernel))]


@pytest.mark.parametrize("kernel", ["settle_every_bit", "optional_mask", "local_bit_fields"])
def test_bits_may_be_set_one_by_one_or_left_unused(device, ctx, kernel):
    gather(ctx, kernel, False)
    assert device.findings == []
