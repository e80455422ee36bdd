#include <doca_dpa_dev.h>

/* Each thread squares one value. */
__dpa_global__ void square(uint64_t *values)
{
    unsigned int i = doca_dpa_dev_thread_rank();

    values[i] *= values[i];
}

__dpa_rpc__ uint64_t sum(const uint64_t *values, uint32_t count)
{
    uint64_t total = 0;

    for (uint32_t i = 0; i < count; i++)
        total += values[i];
    return total;
}
