/* Kernels for the tests of contexts, memory, launches and threads. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>

enum colour { RED = 3, BLUE = -7 };

struct pair {
	uint8_t tag;
	uint64_t value;
} __dpa_global__;

struct record {
	struct pair pairs[2];
	uint16_t low : 3, high : 9;
	int32_t delta;
} __dpa_global__;

__dpa_rpc__ uint64_t add3(uint64_t a, uint32_t b, int32_t c)
{
	return a + b + c;
}

__dpa_rpc__ uint64_t weigh(uint8_t a, uint16_t b, uint32_t c, uint64_t d, int8_t e, int16_t f,
			   int32_t g, int64_t h, uint64_t i, uint32_t j, uint64_t k, uint8_t l,
			   int32_t m, uint64_t n)
{
	return a + 2ull * b + 3ull * c + 4 * d + 5ll * e + 6ll * f + 7ll * g + 8 * h + 9 * i +
	       10ull * j + 11 * k + 12ull * l + 13ll * m + 14 * n;
}

__dpa_rpc__ uint64_t digest(struct pair first, struct record second)
{
	return first.tag + first.value + second.pairs[1].value + second.high + second.delta;
}

__dpa_rpc__ uint64_t bump(struct record *record)
{
	record->pairs[1].value += record->pairs[0].tag;
	record->high = record->low + 100;
	record->delta = BLUE;
	return sizeof(*record);
}

__dpa_rpc__ uint64_t nth_mmap(const doca_dpa_dev_mmap_t *table, uint32_t n)
{
	return table[n];
}

/* An RPC or a thread may add only to an event that the DPA subscribes to. */
__dpa_rpc__ uint64_t add_to(doca_dpa_dev_sync_event_t event, uint64_t amount)
{
	uint64_t value;

	doca_dpa_dev_sync_event_update_add(event, amount);
	doca_dpa_dev_sync_event_get(event, &value);
	return value;
}

__dpa_global__ void count_up(doca_dpa_dev_sync_event_t event, uint64_t amount)
{
	doca_dpa_dev_sync_event_update_add(event, amount);
}

__dpa_global__ void await_event(doca_dpa_dev_sync_event_t event, uint64_t value)
{
	doca_dpa_dev_sync_event_wait_gt(event, value - 1, UINT64_MAX);
}

__dpa_rpc__ uint64_t meet(doca_dpa_dev_sync_event_t arrived, doca_dpa_dev_sync_event_t go)
{
	doca_dpa_dev_sync_event_update_set(arrived, 1);
	doca_dpa_dev_sync_event_wait_gt(go, 0, UINT64_MAX);
	return 42;
}

__dpa_rpc__ uint64_t chatter(int32_t n)
{
	DOCA_DPA_DEV_LOG_DBG("whisper %d\n", n);
	DOCA_DPA_DEV_LOG_INFO("note %05d %s\n", n, "apples");
	DOCA_DPA_DEV_LOG_ERR("shout %#x\n", n);
	return 0;
}

__dpa_global__ void sign(uint32_t *out)
{
	out[doca_dpa_dev_thread_rank()] = 100 * doca_dpa_dev_num_threads() + doca_dpa_dev_thread_rank();
	__dpa_thread_memory_writeback();
}

__dpa_global__ void append(uint64_t *number, uint64_t digit)
{
	*number = *number * 10 + digit;
	__dpa_thread_memory_writeback();
}

__dpa_global__ void nothing(void)
{
}

struct worker {
	doca_dpa_dev_sync_event_t done;
	doca_dpa_dev_notification_completion_t next;
	uint64_t activations, limit, storage, rank, group_size;
};

__dpa_global__ void worker(uint64_t arg)
{
	struct worker *self = (struct worker *)arg;
	uint64_t count = ++self->activations;

	self->storage = doca_dpa_dev_thread_get_local_storage();
	__dpa_thread_memory_writeback();
	if (self->next)
		doca_dpa_dev_thread_notify(self->next);
	doca_dpa_dev_sync_event_update_add(self->done, 1);
	if (count == self->limit)
		doca_dpa_dev_thread_finish();
	doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void member(uint64_t arg)
{
	struct worker *self = (struct worker *)arg;

	self->rank = doca_dpa_dev_thread_rank();
	self->group_size = doca_dpa_dev_num_threads();
	__dpa_thread_memory_writeback();
	doca_dpa_dev_sync_event_update_add(self->done, 1);
	doca_dpa_dev_thread_finish();
}

struct copy {
	doca_dpa_dev_t dpa;
	doca_dpa_dev_async_ops_t ops;
	doca_dpa_dev_completion_t completion;
	doca_dpa_dev_sync_event_t done;
	doca_dpa_dev_mmap_t dst_mmap, src_mmap;
	uint64_t dst, src, size, user_data;
};

__dpa_global__ void copier(uint64_t arg)
{
	struct copy *copy = (struct copy *)arg;
	doca_dpa_dev_completion_element_t element;

	doca_dpa_dev_device_set(copy->dpa);
	if (doca_dpa_dev_get_completion(copy->completion, &element)) {
		copy->user_data = doca_dpa_dev_get_completion_user_data(element);
		__dpa_thread_memory_writeback();
		doca_dpa_dev_completion_ack(copy->completion, 1);
		doca_dpa_dev_sync_event_update_set(copy->done, 1);
		doca_dpa_dev_thread_finish();
	}
	doca_dpa_dev_post_memcpy(copy->ops, copy->dst_mmap, copy->dst, copy->src_mmap, copy->src,
				 copy->size, DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
	doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void raise_flag(doca_dpa_dev_mmap_t mmap, uint64_t address, uint64_t value)
{
	*(uint64_t *)doca_dpa_dev_mmap_get_external_ptr(mmap, address) = value;
	__dpa_thread_window_writeback();
}

/* These two end badly, so only tests on the fake run them. */
__dpa_global__ void scribble(uint64_t *address)
{
	*address = 1;
}

__dpa_rpc__ uint64_t spin(volatile uint64_t *counter)
{
	for (;;)
		++*counter;
}
