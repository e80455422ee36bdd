"""Mistakes with hash tables and buffer arrays, each beside its mended twin."""

import numpy as np
import pytest

import doca_py as dp
from tests.fake.support import codes
from tests.neutral.test_tables import PROGRAM, copy_buffer


@pytest.fixture(params=[None, 0], ids=["live", "seeded"])
def device(request):
    with dp.open("fake", seed=request.param, checks="all") as device:
        yield device


@pytest.fixture
def ctx(device):
    return device.context(PROGRAM)


def test_hash_table_rounds_up_and_then_is_full(device, ctx):
    table = ctx.hash_table(3)
    for key in [0, 1, 2, 3, 3]:
        ctx.rpc("put", table, key, 7)
    ctx.rpc("drop", table, 0)
    ctx.rpc("put", table, 4, 7)
    assert not device.findings
    with pytest.raises(dp.KernelFault):
        ctx.rpc("put", table, 5, 7)
    assert codes(device) == ["hash-table-full"]


def test_a_kernel_can_poll_for_a_key(ctx):
    table, out = ctx.hash_table(2), ctx.alloc(8)
    waiting = ctx.launch("await_key", table, 5, out)
    ctx.rpc("put", table, 4, 44)
    assert not waiting.done()
    ctx.rpc("put", table, 5, 55)
    waiting.result()
    assert out.read(np.uint64)[0] == 55


@pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
@pytest.mark.parametrize(("fill_first", "expected"), [(True, []), (False, ["data-race"])])
def test_finding_a_key_orders_what_came_before_its_entry(device, ctx, fill_first, expected):
    words = ctx.to_device(bytes(16))
    ctx.launch("hand_over", ctx.hash_table(2), words, fill_first, threads=2).result()
    assert codes(device) == expected


def test_index_past_a_buffer_array(device, ctx):
    array, out = ctx.buffer_array(ctx.mmap(dp.host_array(64, np.uint8)), 2, 8), ctx.alloc(24)
    ctx.rpc("describe", array, 1, out)
    with pytest.raises(dp.KernelFault):
        ctx.rpc("describe", array, 2, out)
    assert codes(device) == ["out-of-bounds"]


@pytest.mark.filterwarnings("ignore::doca_py.DpaWarning")
@pytest.mark.parametrize(("size", "expected"), [(8, []), (9, ["buffer-too-small"])])
def test_source_longer_than_its_destination(device, ctx, size, expected):
    data = dp.host_array(64, np.uint8)
    data[32:] = 1
    mmap = ctx.mmap(data)
    array = ctx.buffer_array(mmap, 2, 8)
    ctx.rpc("repoint", array, 1, mmap, mmap.address + 32, size)
    copy_buffer(ctx, array, to=0, source=1)
    assert (codes(device), data[:32].sum()) == (expected, size)


def test_documented_refusals_of_a_buffer_array(device, ctx):
    driver, mmap = device.driver, ctx.mmap(dp.host_array(64, np.uint8))
    array = driver.doca_buf_arr_create(8)

    def refusal(call):
        with pytest.raises(dp.DocaError) as caught:
            call(array)
        return caught.value.name

    driver.doca_buf_arr_set_params(array, mmap.raw, 8, 1)
    assert refusal(driver.doca_buf_arr_start) == "DOCA_ERROR_BAD_STATE"
    driver.doca_buf_arr_set_target_dpa(array, ctx.raw)
    assert refusal(driver.doca_buf_arr_start) == "DOCA_ERROR_NO_MEMORY"
    assert refusal(driver.doca_buf_arr_get_dpa_handle) == "DOCA_ERROR_BAD_STATE"
    driver.doca_buf_arr_set_params(array, mmap.raw, 8, 0)
    driver.doca_buf_arr_start(array)
    assert refusal(driver.doca_buf_arr_start) == "DOCA_ERROR_BAD_STATE"
    driver.doca_buf_arr_destroy(array)
