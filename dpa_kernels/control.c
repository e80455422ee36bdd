/* What the host cannot do by itself, and the smallest kernels for checking a set-up. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>

/* Only device code can notify a thread. */
__dpa_rpc__ uint64_t doca_py_notify(doca_dpa_dev_t dpa,
				    doca_dpa_dev_notification_completion_t notification)
{
	doca_dpa_dev_device_set(dpa);
	doca_dpa_dev_thread_notify(notification);
	return 0;
}

/* Mixed widths show whether arguments are packed as the kernel expects. */
__dpa_rpc__ uint64_t doca_py_sum(uint64_t a, uint32_t b, uint64_t c)
{
	return a + b + c;
}

/* Counts its activations in `event`. A thread cannot add to an event that the CPU subscribes to. */
__dpa_global__ void doca_py_count_wake(uint64_t event)
{
	uint64_t count;

	__dpa_thread_window_read_inv();
	doca_dpa_dev_sync_event_get(event, &count);
	doca_dpa_dev_sync_event_update_set(event, count + 1);
	doca_dpa_dev_thread_reschedule();
}
