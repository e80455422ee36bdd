#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>

__dpa_global__ void add(uint32_t *out, const uint32_t *a, const uint32_t *b, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		out[i] = a[i] + b[i];
}

/* The same sum, shared among the threads of a launch. */
__dpa_global__ void strided(uint32_t *out, const uint32_t *a, const uint32_t *b, uint32_t count)
{
	uint32_t threads = doca_dpa_dev_num_threads();

	for (uint32_t i = doca_dpa_dev_thread_rank(); i < count; i += threads)
		out[i] = a[i] + b[i];
}

__dpa_rpc__ uint64_t add_by_rpc(uint64_t out, uint64_t a, uint64_t b, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		((uint32_t *)out)[i] = ((uint32_t *)a)[i] + ((uint32_t *)b)[i];
	return 0;
}

/* Each step needs the last one's result, so this loop can only run an element at a time. */
__dpa_global__ void chain(uint32_t *out, const uint32_t *a, const uint32_t *b, uint32_t count)
{
	uint32_t hash = 0;

	for (uint32_t i = 0; i < count; i++)
		out[i] = hash = (hash ^ a[i]) * 16777619 + b[hash % count];
}

/* A branch decides whether each iteration stores, and where. */
__dpa_global__ void sift(uint32_t *out, const uint32_t *a, const uint32_t *b, uint32_t count)
{
	for (uint32_t i = 0, kept = 0; i < count; i++)
		if (a[i] % 3 == 0)
			out[kept++] = b[i];
}

__dpa_global__ void empty(void)
{
}

__dpa_global__ void count(uint64_t *total)
{
	__atomic_fetch_add(total, 1, __ATOMIC_ACQ_REL);
}

__dpa_rpc__ uint64_t three(uint64_t a, uint32_t b, uint64_t c)
{
	return a + b + c;
}

/* The event's subscriber must be the DPA: a thread cannot add to any other. */
__dpa_global__ void count_wake(uint64_t event)
{
	doca_dpa_dev_sync_event_update_add(event, 1);
	doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void poll_flag(doca_dpa_dev_mmap_t mmap, uint64_t address)
{
	volatile uint64_t *flag = (uint64_t *)doca_dpa_dev_mmap_get_external_ptr(mmap, address);

	do {
		__dpa_thread_window_read_inv();
	} while (!*flag);
}
