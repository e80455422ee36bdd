/* The kernels that `doca-py bench` times. */

#include <libflexio-dev/flexio_dev_ver.h>
#ifndef FLEXIO_DEV_VER_USED
#define FLEXIO_DEV_VER_USED FLEXIO_DEV_VER_LATEST
#endif

#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev.h>
#include <stdint.h>

__dpa_rpc__ uint64_t bench_next(uint64_t number)
{
	return number + 1;
}

__dpa_global__ void bench_count(uint64_t counter)
{
	*(uint64_t *)counter += 1;
	__dpa_thread_memory_writeback();
}

static uint64_t *bench_open(uint32_t window, uint32_t key, uint64_t address)
{
	flexio_uintptr_t pointer;

	if (flexio_dev_multi_window_config(FLEXIO_DEV_WINDOW_ENTITY_0, (uint16_t)window, key) ||
	    flexio_dev_multi_window_ptr_acquire(FLEXIO_DEV_WINDOW_ENTITY_0, address, &pointer))
		return 0;
	return (uint64_t *)pointer;
}

/* Returns the sum of all that it has loaded. */
__dpa_rpc__ uint64_t bench_read(uint32_t window, uint32_t key, uint64_t address, uint64_t words,
				uint64_t passes)
{
	const uint64_t *host = bench_open(window, key, address);
	uint64_t sum = 0;

	for (; host && passes; passes--) {
		__dpa_thread_window_read_inv();
		for (uint64_t i = 0; i < words; i++)
			sum += host[i];
	}
	return sum;
}

/* Leaves first + 1, first + 2 and so on in the host's words. */
__dpa_rpc__ uint64_t bench_write(uint32_t window, uint32_t key, uint64_t address, uint64_t words,
				 uint64_t passes, uint64_t first)
{
	uint64_t *host = bench_open(window, key, address);

	for (; host && passes; passes--) {
		for (uint64_t i = 0; i < words; i++)
			host[i] = first + passes + i;
		__dpa_thread_window_writeback();
	}
	return 0;
}
