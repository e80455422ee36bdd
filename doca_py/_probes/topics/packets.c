/* Doorbells and records, rung and written one at a time for packets.py. */
#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev_ver.h>
#ifndef FLEXIO_DEV_VER_USED
#define FLEXIO_DEV_VER_USED FLEXIO_DEV_VER_LATEST
#endif
#include <libflexio-dev/flexio_dev.h>
#include <libflexio-dev/flexio_dev_queue_access.h>

__dpa_global__ void probe_count_events(uint64_t count)
{
    ++*(volatile uint64_t *)count;
    __dpa_thread_memory_writeback();
    flexio_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t probe_ring(uint32_t index, uint32_t sq)
{
    flexio_dev_qp_sq_ring_db(index, sq);
    return 0;
}

__dpa_rpc__ uint64_t probe_arm(uint32_t index, uint32_t cq)
{
    flexio_dev_cq_arm(index, cq);
    return 0;
}

/* It posts one buffer and stays, so that nothing writes the record back for it. */
__dpa_global__ void probe_post_unfenced(uint64_t argument)
{
    const uint64_t *addresses = (const uint64_t *)argument;
    uint64_t start = __dpa_thread_cycles();

    flexio_dev_dbr_rq_inc_pi((uint32_t *)addresses[0]);
    __asm__ __volatile__("" ::: "memory");
    while (flexio_dev_cqe_get_owner((struct flexio_dev_cqe64 *)addresses[1]) &&
           __dpa_thread_cycles() - start < 4000000000ull)
        ;
    flexio_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t probe_load_word(uint64_t address)
{
    return *(volatile uint64_t *)address;
}
