#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>

struct copy_args {
	doca_dpa_dev_async_ops_t ops;
	doca_dpa_dev_completion_t completion;
	doca_dpa_dev_sync_event_t done;
	doca_dpa_dev_mmap_t src_mmap, dst_mmap;
	uint64_t src, dst, size;
	uint64_t activations;
};

/* Runs from the top twice: when it is notified, and when its copy completes. */
__dpa_global__ void copier(uint64_t arg)
{
	struct copy_args *args = (struct copy_args *)arg;
	doca_dpa_dev_completion_element_t element;

	args->activations++;
	if (doca_dpa_dev_get_completion(args->completion, &element)) {
		doca_dpa_dev_completion_ack(args->completion, 1);
		doca_dpa_dev_sync_event_update_set(args->done, 1);
		doca_dpa_dev_thread_finish();
	}
	doca_dpa_dev_post_memcpy(args->ops, args->dst_mmap, args->dst, args->src_mmap, args->src,
				 args->size, DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
	doca_dpa_dev_thread_reschedule();
}
