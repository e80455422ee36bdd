/* The DOCA side of the probes: a thread that executes one command each time the host wakes it. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>

enum probe_action {
	PROBE_NOTHING,
	PROBE_NOTIFY,
	PROBE_ARM,
	PROBE_COPY,
	PROBE_COPY_BUFFERS,
	PROBE_WAIT_NE,
	PROBE_WAIT_GT,
	PROBE_ADD,
	PROBE_BUSY,
	PROBE_FINISH,
	PROBE_RETURN,
};

enum probe_flags {
	PROBE_FLUSH = DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH,
	PROBE_QUIET = DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS,
};

/* The low byte of what probe_next_element returns. The element's user data is above it. */
enum probe_element { PROBE_NO_ELEMENT = 0xff };

struct probe_command {
	doca_dpa_dev_sync_event_t wakes;
	uint64_t wake_count; /* the address of the number that `wakes` is set to */
	uint64_t action;
	uint64_t target; /* the handle of the queue or the notification to use */
	uint64_t event;
	uint64_t count;
	uint64_t dst;
	uint64_t src;
	uint64_t size;
	doca_dpa_dev_mmap_t dst_mmap;
	doca_dpa_dev_mmap_t src_mmap;
	uint32_t flags; /* of every copy but the last */
	uint32_t last_flags;
};

static void probe_stay_busy(uint64_t microseconds)
{
	uint64_t start = __dpa_thread_time();

	while (__dpa_thread_time() - start < microseconds)
		;
}

static void probe_post_copies(const struct probe_command *command)
{
	for (uint64_t i = 1; i <= command->count; i++)
		doca_dpa_dev_post_memcpy(command->target, command->dst_mmap, command->dst, command->src_mmap,
					 command->src, command->size,
					 i == command->count ? command->last_flags : command->flags);
}

static void probe_execute(const struct probe_command *command, uint64_t action)
{
	switch (action) {
	case PROBE_NOTIFY:
		for (uint64_t i = 0; i < command->count; i++)
			doca_dpa_dev_thread_notify(command->target);
		break;
	case PROBE_ARM:
		doca_dpa_dev_completion_request_notification(command->target);
		break;
	case PROBE_COPY:
		probe_post_copies(command);
		break;
	case PROBE_COPY_BUFFERS:
		doca_dpa_dev_post_buf_memcpy(command->target, doca_dpa_dev_buf_array_get_buf(command->dst, 0),
					     doca_dpa_dev_buf_array_get_buf(command->src, 0), PROBE_FLUSH);
		break;
	case PROBE_WAIT_NE:
		doca_dpa_dev_sync_event_post_wait_ne(command->target, command->event, command->count);
		break;
	case PROBE_WAIT_GT:
		doca_dpa_dev_sync_event_post_wait_gt(command->target, command->event, command->count);
		break;
	case PROBE_ADD:
		doca_dpa_dev_sync_event_update_add(command->event, command->count);
		break;
	}
}

__dpa_global__ void probe_worker(uint64_t arg)
{
	struct probe_command *command = (struct probe_command *)arg;
	uint64_t action = command->action, count = command->count;
	uint64_t wakes = ++*(uint64_t *)command->wake_count;

	command->action = PROBE_NOTHING;
	probe_execute(command, action);
	__dpa_thread_memory_writeback();
	/* From here on the host may write the next command. */
	doca_dpa_dev_sync_event_update_set(command->wakes, wakes);
	if (action == PROBE_BUSY)
		probe_stay_busy(count);
	if (action == PROBE_FINISH)
		doca_dpa_dev_thread_finish();
	else if (action != PROBE_RETURN)
		doca_dpa_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t probe_next_element(doca_dpa_dev_t dpa, doca_dpa_dev_completion_t completion,
					uint64_t acks)
{
	doca_dpa_dev_completion_element_t element;
	uint64_t seen;

	doca_dpa_dev_device_set(dpa);
	if (!doca_dpa_dev_get_completion(completion, &element))
		return PROBE_NO_ELEMENT;
	seen = (uint64_t)doca_dpa_dev_get_completion_user_data(element) << 8 |
	       doca_dpa_dev_get_completion_type(element);
	doca_dpa_dev_completion_ack(completion, acks);
	return seen;
}

__dpa_global__ void probe_busy_launch(uint64_t microseconds)
{
	probe_stay_busy(microseconds);
}

__dpa_rpc__ uint64_t probe_busy_rpc(uint64_t microseconds)
{
	probe_stay_busy(microseconds);
	return 1;
}

__dpa_global__ void probe_add_in_launch(doca_dpa_dev_sync_event_t event, uint64_t value)
{
	doca_dpa_dev_sync_event_update_add(event, value);
}

__dpa_rpc__ uint64_t probe_add_in_rpc(doca_dpa_dev_sync_event_t event, uint64_t value)
{
	doca_dpa_dev_sync_event_update_add(event, value);
	return 0;
}

__dpa_rpc__ uint64_t probe_set_on_device(doca_dpa_dev_t dpa, doca_dpa_dev_sync_event_t event,
					 uint64_t value)
{
	doca_dpa_dev_device_set(dpa);
	doca_dpa_dev_sync_event_update_set(event, value);
	return 0;
}

__dpa_global__ void probe_wait_in_launch(doca_dpa_dev_sync_event_t event)
{
	doca_dpa_dev_sync_event_wait_gt(event, 0, UINT64_MAX);
}

__dpa_rpc__ uint64_t probe_rank(uint64_t of_how_many)
{
	return of_how_many ? doca_dpa_dev_num_threads() : doca_dpa_dev_thread_rank();
}

/* Returns how many of the keys are found afterwards. */
__dpa_rpc__ uint64_t probe_fill_table(doca_dpa_dev_hash_table_t table, uint32_t keys)
{
	uint64_t found = 0, value;

	for (uint32_t key = 1; key <= keys; key++)
		doca_dpa_dev_hash_table_add(table, key, key);
	for (uint32_t key = 1; key <= keys; key++)
		found += doca_dpa_dev_hash_table_find(table, key, &value) && value == key;
	return found;
}

/* Adds one to a byte of the host's, and returns what it was. */
__dpa_rpc__ uint64_t probe_bump_external(doca_dpa_dev_mmap_t mmap, uint64_t address)
{
	volatile uint8_t *byte = (volatile uint8_t *)doca_dpa_dev_mmap_get_external_ptr(mmap, address);
	uint8_t before;

	__dpa_thread_window_read_inv();
	before = *byte;
	*byte = before + 1;
	__dpa_thread_window_writeback();
	return before;
}

/* Loads through the first mmap's pointer after a pointer into the second has been taken. */
__dpa_rpc__ uint64_t probe_load_external(doca_dpa_dev_mmap_t first, uint64_t address,
					 doca_dpa_dev_mmap_t second, uint64_t second_address)
{
	volatile uint8_t *byte = (volatile uint8_t *)doca_dpa_dev_mmap_get_external_ptr(first, address);

	(void)*(volatile uint8_t *)doca_dpa_dev_mmap_get_external_ptr(second, second_address);
	__dpa_thread_window_read_inv();
	return *byte;
}

/* Loads through an mmap's pointer after an event has been set. */
__dpa_rpc__ uint64_t probe_load_after_set(doca_dpa_dev_mmap_t mmap, uint64_t address,
					  doca_dpa_dev_sync_event_t event)
{
	volatile uint8_t *byte = (volatile uint8_t *)doca_dpa_dev_mmap_get_external_ptr(mmap, address);

	doca_dpa_dev_sync_event_update_set(event, 1);
	__dpa_thread_window_read_inv();
	return *byte;
}

__dpa_rpc__ uint64_t probe_log_levels(void)
{
	DOCA_DPA_DEV_LOG_DBG("debug %d\n", -1);
	DOCA_DPA_DEV_LOG_INFO("info %s\n", "two");
	DOCA_DPA_DEV_LOG_WARN("warning %04x\n", 3u);
	DOCA_DPA_DEV_LOG_ERR("error %lu\n", 4ul << 32);
	return 0;
}

__dpa_rpc__ uint64_t probe_log_lines(uint64_t format, uint32_t lines)
{
	for (uint32_t line = 0; line < lines; line++)
		DOCA_DPA_DEV_LOG_INFO((const char *)format, line);
	return 0;
}
