/* Kernels that lean on what NVIDIA's compiled libraries do. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>

__dpa_global__ void nothing(void) {}
__dpa_rpc__ uint64_t one(void) { return 1; }

__dpa_global__ void add_in_kernel(doca_dpa_dev_sync_event_t event)
{
    doca_dpa_dev_sync_event_update_add(event, 1);
}

__dpa_rpc__ uint64_t add_in_rpc(doca_dpa_dev_sync_event_t event)
{
    doca_dpa_dev_sync_event_update_add(event, 1); /* add_in_rpc */
    return 0;
}

__dpa_global__ void add_in_thread(uint64_t event)
{
    doca_dpa_dev_sync_event_update_add(event, 1); /* add_in_thread */
    doca_dpa_dev_thread_finish();
}

__dpa_global__ void store_after_event(doca_dpa_dev_mmap_t mmap, uint64_t address,
                                      doca_dpa_dev_sync_event_t event, int reads, int mended)
{
    uint64_t value, pointer = doca_dpa_dev_mmap_get_external_ptr(mmap, address);

    if (reads)
        doca_dpa_dev_sync_event_get(event, &value);
    else
        doca_dpa_dev_sync_event_update_set(event, 1);
    if (mended)
        pointer = doca_dpa_dev_mmap_get_external_ptr(mmap, address);
    *(uint8_t *)pointer = 7; /* store_after_event */
    __dpa_thread_window_writeback();
}

__dpa_rpc__ uint64_t rank(void) { return doca_dpa_dev_thread_rank(); }
__dpa_rpc__ uint64_t size(void) { return doca_dpa_dev_num_threads(); }

__dpa_global__ void await_event(doca_dpa_dev_sync_event_t event)
{
    doca_dpa_dev_sync_event_wait_gt(event, 0, UINT64_MAX);
}

__dpa_global__ void rest(uint64_t microseconds)
{
    uint64_t end = __dpa_thread_time() + microseconds;
    while (__dpa_thread_time() < end) {}
}

struct __dpa_global__ block {
    uint64_t words[31];
};

__dpa_rpc__ uint64_t take_256(struct block block, uint64_t last) { return block.words[0] + last; }
__dpa_rpc__ uint64_t take_257(struct block block, uint64_t a, uint8_t b) { return block.words[0] + a + b; }
__dpa_global__ void launch_257(struct block block, uint64_t a, uint8_t b) { (void)block, (void)a, (void)b; }

__dpa_rpc__ uint64_t post(doca_dpa_dev_async_ops_t ops, doca_dpa_dev_mmap_t mmap, uint64_t address,
                          uint64_t size)
{
    doca_dpa_dev_post_memcpy(ops, mmap, address + 32, mmap, address, size, DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
    return 0;
}

__dpa_global__ void poll_completion(doca_dpa_dev_completion_t completion)
{
    doca_dpa_dev_completion_element_t element;

    while (!doca_dpa_dev_get_completion(completion, &element))
        doca_dpa_dev_completion_request_notification(completion);
}

__dpa_global__ void poll_event(doca_dpa_dev_sync_event_t event)
{
    for (uint64_t value = 0; !value;)
        doca_dpa_dev_sync_event_get(event, &value);
}

__dpa_global__ void poll_table(doca_dpa_dev_hash_table_t table)
{
    uint64_t value;

    while (!doca_dpa_dev_hash_table_find(table, 1, &value)) {}
}

__dpa_rpc__ uint64_t fill_table(doca_dpa_dev_hash_table_t table)
{
    doca_dpa_dev_hash_table_add(table, 1, 2);
    return 0;
}
