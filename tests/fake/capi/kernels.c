#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev.h>

#include "shared.h"

__dpa_rpc__ uint64_t mix(int8_t small, struct pair pair, uint16_t half, struct block block)
{
    return small + pair.tag * pair.weight + half + block.words[0] + block.words[9];
}

/* Waits for the host to store to the first word, and answers in the second. */
__dpa_global__ void answer(doca_dpa_dev_mmap_t mmap, uint64_t address)
{
    volatile uint64_t *words = (uint64_t *)doca_dpa_dev_mmap_get_external_ptr(mmap, address);

    do
        __dpa_thread_window_read_inv();
    while (!words[0]);
    words[1] = words[0] + 1;
    __dpa_thread_window_writeback();
}

__dpa_rpc__ uint64_t load(uint64_t *words, uint32_t index)
{
    return words[index]; /* the load */
}

__dpa_rpc__ uint64_t spin(void)
{
    static volatile uint64_t never;

    while (!never) {} /* the poll */
    return 0;
}

__dpa_rpc__ uint64_t share(uint64_t total, uint64_t parts)
{
    return total / parts;
}

__dpa_rpc__ uint64_t add(doca_dpa_dev_sync_event_t event)
{
    doca_dpa_dev_sync_event_update_add(event, 1);
    return 0;
}

__dpa_global__ void draw(uint64_t *order)
{
    order[1 + __atomic_fetch_add(order, 1, __ATOMIC_SEQ_CST)] = doca_dpa_dev_thread_rank();
}

__dpa_rpc__ uint64_t greet(uint64_t number)
{
    flexio_dev_print("hello %lu\n", number);
    return number;
}

__dpa_rpc__ uint64_t peek(uint64_t argument)
{
    struct place *place = (struct place *)argument;
    flexio_uintptr_t word;

    flexio_dev_window_config(FLEXIO_DEV_WINDOW_ENTITY_0, place->window, place->lkey);
    flexio_dev_window_ptr_acquire(FLEXIO_DEV_WINDOW_ENTITY_0, place->address, &word);
    return *(uint64_t *)word;
}
