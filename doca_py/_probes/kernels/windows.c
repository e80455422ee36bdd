/* The FlexIO side of the probes: a handler that makes one window access at a time for the host.
 * Steps and answers pass through the heap, so no window fence runs unless a step asks for it. */

#include <libflexio-dev/flexio_dev_ver.h>
#ifndef FLEXIO_DEV_VER_USED
#define FLEXIO_DEV_VER_USED FLEXIO_DEV_VER_LATEST
#endif

#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev.h>
#include <stdint.h>

/* Microseconds. If the host stops sending steps, the handler ends before the watchdog fires. */
#define PROBE_IDLE_TIMEOUT 10000000

enum probe_step {
	PROBE_CONFIGURE,
	PROBE_ACQUIRE,
	PROBE_LOAD,
	PROBE_STORE,
	PROBE_ATOMIC_ADD,
	PROBE_WRITE_BACK,
	PROBE_INVALIDATE,
	PROBE_PRINT,
	PROBE_RESCHEDULE,
};

struct probe_mailbox {
	uint64_t step;
	uint64_t a;
	uint64_t b;
	uint64_t c;
	uint64_t requested; /* the host counts this up, after it has written the rest */
	uint64_t padding[11];
	uint64_t answer;
	uint64_t answered;
};

static uint64_t probe_take_step(uint64_t step, uint64_t a, uint64_t b, uint64_t c)
{
	flexio_uintptr_t pointer = 0;

	switch (step) {
	case PROBE_CONFIGURE:
		return flexio_dev_multi_window_config((enum flexio_window_entity)a, (uint16_t)b,
						      (uint32_t)c);
	case PROBE_ACQUIRE:
		flexio_dev_multi_window_ptr_acquire((enum flexio_window_entity)a, b, &pointer);
		return pointer;
	case PROBE_LOAD:
		return *(volatile uint64_t *)a;
	case PROBE_STORE:
		*(volatile uint64_t *)a = b;
		break;
	case PROBE_ATOMIC_ADD:
		return __atomic_fetch_add((uint64_t *)a, b, __ATOMIC_RELAXED);
	case PROBE_WRITE_BACK:
		__dpa_thread_window_writeback();
		break;
	case PROBE_INVALIDATE:
		__dpa_thread_window_read_inv();
		break;
	case PROBE_PRINT:
		flexio_dev_print("a line from a probe\n");
		break;
	}
	return 0;
}

static int probe_await_step(volatile struct probe_mailbox *box)
{
	uint64_t start = __dpa_thread_time();

	while (box->requested == box->answered)
		if (__dpa_thread_time() - start > PROBE_IDLE_TIMEOUT)
			return 0;
	__dpa_thread_memory_fence(__DPA_R, __DPA_R);
	return 1;
}

__dpa_global__ void probe_handler(uint64_t arg)
{
	volatile struct probe_mailbox *box = (volatile struct probe_mailbox *)arg;
	uint64_t step = PROBE_CONFIGURE;

	while (step != PROBE_RESCHEDULE && probe_await_step(box)) {
		step = box->step;
		box->answer = probe_take_step(step, box->a, box->b, box->c);
		__dpa_thread_memory_writeback();
		box->answered = box->requested;
		__dpa_thread_memory_writeback();
	}
	flexio_dev_thread_reschedule();
}

struct probe_wakes {
	uint64_t count;
	uint32_t activation_id;
};

/* Activates itself three times during its first activation. */
__dpa_global__ void probe_eager_handler(uint64_t arg)
{
	struct probe_wakes *wakes = (struct probe_wakes *)arg;

	if (!wakes->count++)
		for (int i = 0; i < 3; i++)
			flexio_dev_event_handler_activate(wakes->activation_id);
	__dpa_thread_memory_writeback();
	flexio_dev_thread_reschedule();
}

/* Counts its activation, and returns with neither reschedule nor finish. */
__dpa_global__ void probe_returning_handler(uint64_t count)
{
	++*(uint64_t *)count;
	__dpa_thread_memory_writeback();
}

/* Stores with no write-back. Returns 0, or 1 for a bad window. */
static uint64_t probe_store_plainly(uint32_t window, uint32_t key, uint64_t address, uint64_t value)
{
	if (probe_take_step(PROBE_CONFIGURE, FLEXIO_DEV_WINDOW_ENTITY_0, window, key))
		return 1;
	address = probe_take_step(PROBE_ACQUIRE, FLEXIO_DEV_WINDOW_ENTITY_0, address, 0);
	return probe_take_step(PROBE_STORE, address, value, 0);
}

__dpa_rpc__ uint64_t probe_store_and_return(uint32_t window, uint32_t key, uint64_t address,
					    uint64_t value)
{
	return probe_store_plainly(window, key, address, value);
}

/* The same as a task, which finds its window id, key, address and value at `arg`. */
__dpa_global__ void probe_store_in_task(uint64_t arg)
{
	const uint64_t *job = (const uint64_t *)arg;

	probe_store_plainly((uint32_t)job[0], (uint32_t)job[1], job[2], job[3]);
}

__dpa_rpc__ uint64_t probe_flexio_print(void)
{
	return probe_take_step(PROBE_PRINT, 0, 0, 0);
}
