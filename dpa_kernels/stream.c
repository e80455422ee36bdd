/* The thread that makes a stream's copies.
 *
 * The host writes copies into a ring in its own memory, and sets `doorbell` to their number. The
 * thread makes them one after another, and reports through `progress`. An activation posts one
 * batch at most and never polls, so it is short whatever is queued.
 *
 * Both sync events are subscribed on the CPU. That puts them in host memory, where the host reads
 * and sets them with no RPC. A thread cannot add to such an event, and each get or set makes its
 * earlier external pointers stale. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>

enum doca_py_stream_sizes {
	DOCA_PY_STREAM_SLOTS = 64,
	/* A batch of chunks ends when it reaches either of these. */
	DOCA_PY_STREAM_CHUNKS = 64,
	DOCA_PY_STREAM_BATCH_BYTES = 8 << 20,
	/* DOCA splits a chunk that is larger than the card copies at once, and each part takes a slot
	 * of the async ops queue. */
	DOCA_PY_STREAM_QUEUE_SIZE = 1024,
	/* The doorbell counts modulo this, since posted waits may not work above 254. It is more
	 * than the ring holds, so new work always changes the value. */
	DOCA_PY_STREAM_WRAP = 128,
	DOCA_PY_STREAM_STOP = 254,
};

/* `progress` is these flags, plus DOCA_PY_STREAM_COPY for each copy that has ended. */
enum doca_py_stream_progress {
	DOCA_PY_STREAM_READY = 1,
	DOCA_PY_STREAM_SAW_COPY = 2,
	DOCA_PY_STREAM_FAILED = 4,
	DOCA_PY_STREAM_STOPPED = 8, /* finished, with nothing in flight */
	DOCA_PY_STREAM_IDLE = 16,   /* it found the ring empty, and only a notification wakes it */
	DOCA_PY_STREAM_COPY = 32,
};

/* A slot of the ring: one 64-byte line, which only the host writes. */
struct doca_py_stream_copy {
	uint64_t dst;
	uint64_t src;
	uint64_t size;
	uint64_t chunk;
	doca_dpa_dev_mmap_t dst_mmap;
	doca_dpa_dev_mmap_t src_mmap;
	uint64_t unused[3];
};

struct doca_py_stream_state {
	doca_dpa_dev_t dpa;
	doca_dpa_dev_async_ops_t ops;
	doca_dpa_dev_completion_t completion;
	doca_dpa_dev_sync_event_t doorbell;
	doca_dpa_dev_sync_event_t progress;
	uint64_t ring;
	doca_dpa_dev_mmap_t ring_mmap;
	uint32_t sleep_on_doorbell; /* if zero, the host notifies the thread when it is idle */
	/* The thread's own state, which starts as zero. */
	struct doca_py_stream_copy left; /* what has not been posted of the current copy */
	uint64_t taken;
	uint64_t completed;
	uint64_t in_flight; /* whether a batch or a wait is posted; never both */
	uint64_t flags;
	uint64_t reported;
};

static void doca_py_stream_reap(struct doca_py_stream_state *state)
{
	doca_dpa_dev_completion_element_t element;
	uint64_t count = 0;

	while (doca_dpa_dev_get_completion(state->completion, &element)) {
		doca_dpa_dev_completion_type_t type = doca_dpa_dev_get_completion_type(element);

		if (type == DOCA_DPA_DEV_COMP_SEND_ERR || type == DOCA_DPA_DEV_COMP_RECV_ERR)
			state->flags |= DOCA_PY_STREAM_FAILED;
		state->in_flight = 0;
		count++;
	}
	if (count)
		doca_dpa_dev_completion_ack(state->completion, count);
}

static void doca_py_stream_take(struct doca_py_stream_state *state)
{
	const struct doca_py_stream_copy *slot =
		(const struct doca_py_stream_copy *)doca_dpa_dev_mmap_get_external_ptr(
			state->ring_mmap,
			state->ring + state->taken % DOCA_PY_STREAM_SLOTS * sizeof(*slot));

	/* Read the slot after the doorbell, and not from the window's cache. */
	__dpa_thread_system_fence();
	__dpa_thread_window_read_inv();
	state->left.dst = slot->dst;
	state->left.src = slot->src;
	state->left.size = slot->size;
	state->left.chunk = slot->chunk;
	state->left.dst_mmap = slot->dst_mmap;
	state->left.src_mmap = slot->src_mmap;
	state->taken++;
	state->flags |= DOCA_PY_STREAM_SAW_COPY;
}

/* Only the last chunk of a batch asks for a completion, so a batch costs one activation. */
static void doca_py_stream_post(struct doca_py_stream_state *state)
{
	struct doca_py_stream_copy *left = &state->left;
	uint64_t dst = left->dst, src = left->src, chunk = left->chunk;
	uint64_t count = (DOCA_PY_STREAM_BATCH_BYTES + chunk - 1) / chunk;
	uint64_t batch = chunk * (count < DOCA_PY_STREAM_CHUNKS ? count : DOCA_PY_STREAM_CHUNKS);

	if (batch > left->size)
		batch = left->size;
	left->size -= batch;
	left->dst += batch;
	left->src += batch;
	for (; batch > chunk; batch -= chunk, dst += chunk, src += chunk)
		doca_dpa_dev_post_memcpy(state->ops, left->dst_mmap, dst, left->src_mmap, src, chunk,
					 DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
	doca_dpa_dev_post_memcpy(state->ops, left->dst_mmap, dst, left->src_mmap, src, batch,
				 DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
	state->in_flight = 1;
}

static void doca_py_stream_advance(struct doca_py_stream_state *state)
{
	int failed = state->flags & DOCA_PY_STREAM_FAILED;
	uint64_t bell;

	if (!state->left.size && !failed)
		state->completed = state->taken;
	state->flags &= ~DOCA_PY_STREAM_IDLE;
	/* DOCA reads the event through the window, and does not invalidate its cache. */
	__dpa_thread_window_read_inv();
	doca_dpa_dev_sync_event_get(state->doorbell, &bell);
	if (failed || bell == DOCA_PY_STREAM_STOP) {
		state->flags |= DOCA_PY_STREAM_STOPPED;
	} else if (state->left.size) {
		doca_py_stream_post(state);
	} else if (bell != state->taken % DOCA_PY_STREAM_WRAP) {
		doca_py_stream_take(state);
		doca_py_stream_post(state);
	} else if (state->sleep_on_doorbell) {
		doca_dpa_dev_sync_event_post_wait_ne(state->ops, state->doorbell, bell);
		state->in_flight = 1;
	} else {
		state->flags |= DOCA_PY_STREAM_IDLE;
	}
}

__dpa_global__ void doca_py_stream(uint64_t arg)
{
	struct doca_py_stream_state *state = (struct doca_py_stream_state *)arg;
	uint64_t progress;
	int changed;

	doca_dpa_dev_device_set(state->dpa);
	doca_py_stream_reap(state);
	doca_dpa_dev_completion_request_notification(state->completion);
	/* An element that came just before the queue was armed may wake nobody. */
	__dpa_thread_system_fence();
	doca_py_stream_reap(state);
	/* Posted copies may land in any order, so the next starts only when the last has ended. */
	if (!state->in_flight)
		doca_py_stream_advance(state);
	progress = state->completed * DOCA_PY_STREAM_COPY + (state->flags | DOCA_PY_STREAM_READY);
	changed = progress != state->reported;
	state->reported = progress;
	/* The next activation may run on another execution unit, and after the last report the host
	 * frees the state. */
	__dpa_thread_memory_writeback();
	if (changed)
		doca_dpa_dev_sync_event_update_set(state->progress, progress);
	if (progress & DOCA_PY_STREAM_STOPPED)
		doca_dpa_dev_thread_finish();
	else
		doca_dpa_dev_thread_reschedule();
}
