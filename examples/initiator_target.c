#include <doca_dpa_dev.h>
#include <doca_dpa_dev_rdma.h>

#define CONNECTIONS 2

struct target {
	uint64_t message;
	uint64_t expected;
	uint64_t totals[CONNECTIONS];
	doca_dpa_dev_t dpa; /* the context that owns the endpoint */
	doca_dpa_dev_rdma_t rdma;
	doca_dpa_dev_completion_t completion;
	doca_dpa_dev_notification_completion_t reporter;
	doca_dpa_dev_mmap_t mmap; /* covers this struct */
	uint32_t connections[CONNECTIONS];
};

static void expect(struct target *target)
{
	doca_dpa_dev_rdma_post_receive(target->rdma, target->mmap, (uint64_t)&target->message,
				       sizeof(target->message));
}

__dpa_rpc__ uint64_t open_target(uint64_t arg)
{
	struct target *target = (struct target *)arg;

	doca_dpa_dev_device_set(target->dpa);
	expect(target);
	return 0;
}

/* The initiator: sends one number from host memory, with a weight as the immediate. */
__dpa_rpc__ uint64_t send_number(doca_dpa_dev_t dpa, doca_dpa_dev_rdma_t rdma, uint32_t connection,
				 doca_dpa_dev_mmap_t mmap, uint64_t address, uint32_t weight)
{
	doca_dpa_dev_device_set(dpa);
	doca_dpa_dev_rdma_post_send_imm(rdma, connection, mmap, address, sizeof(uint64_t), weight,
					DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH |
						DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
	return 0;
}

/* The target: keeps a weighted sum for each connection, and then wakes the reporter. */
__dpa_global__ void accumulate(uint64_t arg)
{
	struct target *target = (struct target *)arg;
	doca_dpa_dev_completion_element_t element;

	doca_dpa_dev_device_set(target->dpa);
	while (doca_dpa_dev_get_completion(target->completion, &element)) {
		int second = doca_dpa_dev_get_completion_user_data(element) == target->connections[1];

		target->totals[second] += target->message * doca_dpa_dev_get_completion_immediate(element);
		doca_dpa_dev_completion_ack(target->completion, 1);
		if (--target->expected == 0) {
			doca_dpa_dev_thread_notify(target->reporter);
			doca_dpa_dev_thread_finish();
		}
		expect(target);
	}
	doca_dpa_dev_completion_request_notification(target->completion);
	doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void report(doca_dpa_dev_sync_event_t done)
{
	doca_dpa_dev_sync_event_update_set(done, 1);
	doca_dpa_dev_thread_finish();
}
