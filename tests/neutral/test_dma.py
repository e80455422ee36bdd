"""DOCA's buffers and DMA tasks, through `device.driver`."""

import types

import numpy as np
import pytest

import doca_py as dp


@pytest.fixture
def rig(dpa_device):
    """A started DMA context, and a pool of four 64-byte buffers."""
    driver, host = dpa_device.driver, dp.host_array(256)
    r = types.SimpleNamespace(driver=driver, host=host, ended=[], bufs=[])
    mmap = driver.doca_mmap_create()
    driver.doca_mmap_set_memrange(mmap, host, 256)
    driver.doca_mmap_add_dev(mmap, dpa_device.raw)
    driver.doca_mmap_start(mmap)
    r.pool = driver.doca_buf_pool_create(4, 64, mmap)
    driver.doca_buf_pool_start(r.pool)
    r.pe, r.dma = driver.doca_pe_create(), driver.doca_dma_create(dpa_device.raw)
    r.ctx = driver.doca_dma_as_ctx(r.dma)

    def callback(outcome):
        def ended(task, task_data, ctx_data):
            r.ended.append((outcome, task_data, ctx_data))
            driver.doca_task_free(driver.doca_dma_task_memcpy_as_task(task))

        return ended

    driver.doca_dma_task_memcpy_set_conf(r.dma, callback("done"), callback("failed"), 2)
    driver.doca_ctx_set_user_data(r.ctx, 9)
    driver.doca_pe_connect_ctx(r.pe, r.ctx)
    driver.doca_ctx_start(r.ctx)
    yield r
    if driver.doca_ctx_get_state(r.ctx) != driver.constant("DOCA_CTX_STATE_IDLE"):
        driver.doca_ctx_stop(r.ctx)
    driver.doca_dma_destroy(r.dma)
    driver.doca_pe_destroy(r.pe)
    for buf in r.bufs:
        driver.doca_buf_dec_refcount(buf)
    driver.doca_buf_pool_destroy(r.pool)
    driver.doca_mmap_destroy(mmap)


def buffer(r, data=b""):
    """A buffer of the pool, and the part of the array that it covers."""
    buf = r.driver.doca_buf_pool_buf_alloc(r.pool)
    offset = r.driver.doca_buf_get_head(buf) - r.host.ctypes.data
    memory = r.host[offset : offset + r.driver.doca_buf_get_len(buf)]
    memory[: len(data)] = np.frombuffer(data, np.uint8)
    r.driver.doca_buf_set_data_len(buf, len(data))
    r.bufs.append(buf)
    return buf, memory


def submit(r, source, target, user_data=5):
    copy = r.driver.doca_dma_task_memcpy_alloc_init(r.dma, source, target, user_data)
    r.driver.doca_task_submit(r.driver.doca_dma_task_memcpy_as_task(copy))


def test_a_copy_appends_a_list_to_the_destinations_data(dpa_device, rig):
    driver = rig.driver
    (first, _), (second, _), (target, memory) = (buffer(rig, x) for x in (b"ab", b"cde", b"<"))
    driver.doca_buf_chain_list(first, rig.bufs.pop(1))
    assert driver.doca_buf_get_list_len(first) == 2
    assert driver.doca_buf_get_next_in_list(first) == second
    submit(rig, first, target)
    dpa_device.wait_until(lambda: driver.doca_pe_progress(rig.pe))
    assert rig.ended == [("done", 5, 9)]
    assert bytes(memory[: driver.doca_buf_get_data_len(target)]) == b"<abcde"


def test_a_stop_with_a_task_in_flight_ends_once_that_is_freed(dpa_device, rig):
    driver = rig.driver
    submit(rig, buffer(rig, b"x")[0], buffer(rig)[0])
    with pytest.raises(dp.DocaError, match="IN_PROGRESS"):
        driver.doca_ctx_stop(rig.ctx)
    dpa_device.wait_until(lambda: driver.doca_pe_progress(rig.pe))
    assert len(rig.ended) == 1
    assert driver.doca_ctx_get_state(rig.ctx) == driver.constant("DOCA_CTX_STATE_IDLE")


def test_a_pool_runs_out_and_takes_a_buffer_back_at_its_last_reference(rig):
    driver = rig.driver
    memories = [buffer(rig)[1] for _ in range(4)]
    assert sorted(each.ctypes.data - rig.host.ctypes.data for each in memories) == [0, 64, 128, 192]
    last = rig.bufs.pop()
    assert driver.doca_buf_inc_refcount(last) == 1
    assert driver.doca_buf_dec_refcount(last) == 2
    with pytest.raises(dp.DocaError, match="EMPTY"):
        buffer(rig)
    driver.doca_buf_dec_refcount(last)
    assert buffer(rig)[1].ctypes.data == memories[-1].ctypes.data


def test_only_the_head_of_a_list_has_a_count(rig):
    driver, (first, _), (second, _) = rig.driver, buffer(rig), buffer(rig)
    driver.doca_buf_chain_list(first, second)
    with pytest.raises(dp.DocaError, match="NOT_PERMITTED"):
        driver.doca_buf_inc_refcount(second)
    driver.doca_buf_unchain_list(first, second)
    assert (driver.doca_buf_get_list_len(first), driver.doca_buf_get_refcount(second)) == (1, 1)
