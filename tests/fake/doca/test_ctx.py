"""The life cycle of a `doca_ctx`, and progress engines, through `device.driver`."""

import select

import pytest

import doca_py as dp
from tests.fake.support import context


@pytest.fixture
def ctx():
    with context(seed=0) as ctx:
        yield ctx


@pytest.fixture
def rdma(ctx):
    driver = ctx.device.driver
    made = driver.doca_rdma_create(ctx.device.raw)
    yield driver.doca_rdma_as_ctx(made)
    driver.doca_rdma_destroy(made)


def test_each_change_of_state_is_called_back_with_the_user_data(ctx, rdma):
    driver, changes = ctx.device.driver, []
    idle, running = (driver.constant(f"DOCA_CTX_STATE_{name}") for name in ("IDLE", "RUNNING"))

    def changed(data, handle, before, after):
        changes.append((data, handle, before, after, driver.doca_ctx_get_state(handle)))

    driver.doca_ctx_set_user_data(rdma, 7)
    driver.doca_ctx_set_state_changed_cb(rdma, changed)
    driver.doca_ctx_set_datapath_on_dpa(rdma, ctx.raw)
    driver.doca_ctx_start(rdma)
    driver.doca_ctx_stop(rdma)
    assert changes == [(7, rdma, idle, running, running), (7, rdma, running, idle, idle)]


def test_a_callbacks_exception_comes_out_after_the_calls_effect(ctx, rdma):
    driver = ctx.device.driver
    driver.doca_ctx_set_datapath_on_dpa(rdma, ctx.raw)
    driver.doca_ctx_set_state_changed_cb(rdma, lambda *_: 1 / 0)
    for call, state in (driver.doca_ctx_start, "RUNNING"), (driver.doca_ctx_stop, "IDLE"):
        with pytest.raises(ZeroDivisionError):
            call(rdma)
        assert driver.doca_ctx_get_state(rdma) == driver.constant(f"DOCA_CTX_STATE_{state}")


def test_a_context_needs_a_progress_engine_or_the_dpa(ctx, rdma):
    with pytest.raises(dp.DocaError, match="NOT_CONNECTED"):
        ctx.device.driver.doca_ctx_start(rdma)


def test_a_progress_engine_outlives_its_contexts(ctx):
    driver = ctx.device.driver
    engine, rdma = driver.doca_pe_create(), driver.doca_rdma_create(ctx.device.raw)
    driver.doca_pe_connect_ctx(engine, driver.doca_rdma_as_ctx(rdma))
    assert driver.doca_pe_progress(engine) == 0
    with pytest.raises(dp.DocaError, match="IN_USE"):
        driver.doca_pe_destroy(engine)
    driver.doca_rdma_destroy(rdma)
    driver.doca_pe_destroy(engine)


def test_a_notification_that_is_due_before_its_descriptor_is_asked_for_is_not_lost(ctx):
    driver = ctx.device.driver
    engine, dma = driver.doca_pe_create(), driver.doca_dma_create(ctx.device.raw)
    host, mmap = dp.host_array(128), driver.doca_mmap_create()
    driver.doca_mmap_set_memrange(mmap, host, 128)
    driver.doca_mmap_start(mmap)
    pool = driver.doca_buf_pool_create(2, 64, mmap)
    driver.doca_buf_pool_start(pool)
    source, target = (driver.doca_buf_pool_buf_alloc(pool) for _ in range(2))
    driver.doca_buf_set_data_len(source, 8)
    driver.doca_dma_task_memcpy_set_conf(dma, lambda *_: None, lambda *_: None, 1)
    driver.doca_pe_connect_ctx(engine, driver.doca_dma_as_ctx(dma))
    driver.doca_ctx_start(driver.doca_dma_as_ctx(dma))
    copy = driver.doca_dma_task_memcpy_alloc_init(dma, source, target, 0)

    driver.doca_pe_request_notification(engine)
    driver.doca_task_submit(driver.doca_dma_task_memcpy_as_task(copy))
    ctx.device.wait_until(lambda: driver.doca_buf_get_data_len(target))
    descriptor = driver.doca_pe_get_notification_handle(engine)
    assert select.select([descriptor], [], [], 0)[0] == [descriptor]

    assert driver.doca_pe_progress(engine) == 1
    driver.doca_task_free(driver.doca_dma_task_memcpy_as_task(copy))
    driver.doca_ctx_stop(driver.doca_dma_as_ctx(dma))
    driver.doca_dma_destroy(dma)
    driver.doca_pe_destroy(engine)
