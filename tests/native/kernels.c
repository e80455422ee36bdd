/* The program that most of these tests share. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev.h>
#include <libflexio-dev/flexio_dev_err.h>

__dpa_rpc__ uint64_t add(uint64_t a, uint64_t b)
{
    return a + b;
}

/* arguments.c has one too, and so has the host's C library. */
__dpa_rpc__ uint64_t read(void)
{
    return 9;
}

__dpa_global__ void store(uint64_t address, uint32_t value)
{
    ((uint32_t *)address)[doca_dpa_dev_thread_rank()] = value;
}

__dpa_global__ void crash(void)
{
    *(volatile uint64_t *)8 = 1;
}

__dpa_rpc__ uint64_t crash_in_rpc(void)
{
    return *(volatile uint64_t *)8;
}

__dpa_global__ void give_up(uint64_t status)
{
    flexio_dev_error(status);
}

struct copy {
    doca_dpa_dev_async_ops_t ops;
    doca_dpa_dev_completion_t completion;
    doca_dpa_dev_sync_event_t done;
    doca_dpa_dev_mmap_t to_mmap, from_mmap;
    uint64_t to, from, size;
};

__dpa_global__ void copier(uint64_t address)
{
    struct copy *copy = (struct copy *)address;
    doca_dpa_dev_completion_element_t element;

    if (doca_dpa_dev_get_completion(copy->completion, &element)) {
        doca_dpa_dev_completion_ack(copy->completion, 1);
        doca_dpa_dev_sync_event_update_set(copy->done, 1);
        doca_dpa_dev_thread_finish();
    }
    doca_dpa_dev_post_memcpy(copy->ops, copy->to_mmap, copy->to, copy->from_mmap, copy->from,
                             copy->size, DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
    doca_dpa_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t poke(uint32_t window, uint32_t key, uint64_t address, uint64_t value)
{
    flexio_uintptr_t pointer;

    flexio_dev_multi_window_config(FLEXIO_DEV_WINDOW_ENTITY_0, window, key);
    flexio_dev_multi_window_ptr_acquire(FLEXIO_DEV_WINDOW_ENTITY_0, address, &pointer);
    *(uint64_t *)pointer = value;
    __dpa_thread_window_writeback();
    return 0;
}

__dpa_global__ void increment(uint64_t address)
{
    ++*(uint64_t *)address;
}

__dpa_rpc__ uint64_t log_each_level(int number)
{
    DOCA_DPA_DEV_LOG_DBG("debug %d\n", number);
    DOCA_DPA_DEV_LOG_INFO("info %d, 100%%s\n", number);
    DOCA_DPA_DEV_LOG_WARN("warning %d\n", number);
    DOCA_DPA_DEV_LOG_ERR("error %d\n", number);
    return 0;
}

__dpa_rpc__ uint64_t print(int number)
{
    flexio_dev_print("printed %d\n", number);
    return 0;
}
