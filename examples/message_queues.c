#include <doca_dpa_dev.h>
#include <doca_dpa_dev_comch_msgq.h>

struct server {
	doca_dpa_dev_comch_consumer_completion_t arrived;
	doca_dpa_dev_comch_consumer_t requests;
	doca_dpa_dev_comch_producer_t replies;
	uint32_t reply_to;
};

struct request {
	uint32_t id, a, b;
};

struct reply {
	uint64_t id, product;
};

/* A consumer starts with no credit. */
__dpa_rpc__ uint64_t grant(doca_dpa_dev_comch_consumer_t requests, uint32_t credits)
{
	doca_dpa_dev_comch_consumer_ack(requests, credits);
	return 0;
}

/* Runs from the top whenever requests have arrived. */
__dpa_global__ void serve(uint64_t arg)
{
	const struct server *server = (const struct server *)arg;
	doca_dpa_dev_comch_consumer_completion_element_t element;
	uint32_t count = 0, length;

	while (doca_dpa_dev_comch_consumer_get_completion(server->arrived, &element)) {
		const struct request *request =
			(const struct request *)doca_dpa_dev_comch_consumer_get_completion_imm(element, &length);
		struct reply reply = {request->id, (uint64_t)request->a * request->b};

		while (doca_dpa_dev_comch_producer_is_consumer_empty(server->replies, server->reply_to))
			;
		doca_dpa_dev_comch_producer_post_send_imm_only(
			server->replies, server->reply_to, (const uint8_t *)&reply, sizeof(reply),
			DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH | DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
		count++;
	}
	/* Free the messages, ask to be woken again, and only then let the host send more. */
	doca_dpa_dev_comch_consumer_completion_ack(server->arrived, count);
	doca_dpa_dev_comch_consumer_completion_request_notification(server->arrived);
	doca_dpa_dev_comch_consumer_ack(server->requests, count);
	doca_dpa_dev_thread_reschedule();
}
