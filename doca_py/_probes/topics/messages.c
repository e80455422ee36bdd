/* The Comch calls that the probes make, one to an RPC. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_comch_msgq.h>

#define PROBE_NO_MESSAGE 0xffff

/* A consumer completion needs a thread. This one is never run. */
__dpa_global__ void probe_consumer(uint64_t unused)
{
	(void)unused;
	doca_dpa_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t probe_grant(doca_dpa_dev_comch_consumer_t consumer, uint32_t count)
{
	doca_dpa_dev_comch_consumer_ack(consumer, count);
	return 0;
}

/* The next message's producer, length and last byte. It is not acknowledged. */
__dpa_rpc__ uint64_t probe_read_message(doca_dpa_dev_comch_consumer_completion_t completion)
{
	doca_dpa_dev_comch_consumer_completion_element_t element;
	const uint8_t *data;
	uint32_t length;

	if (!doca_dpa_dev_comch_consumer_get_completion(completion, &element))
		return PROBE_NO_MESSAGE;
	data = doca_dpa_dev_comch_consumer_get_completion_imm(element, &length);
	return doca_dpa_dev_comch_consumer_get_completion_producer_id(element) << 16 | length << 8 |
	       data[length - 1];
}

__dpa_rpc__ uint64_t probe_free_message(doca_dpa_dev_comch_consumer_completion_t completion)
{
	doca_dpa_dev_comch_consumer_completion_ack(completion, 1);
	return 0;
}

__dpa_rpc__ uint64_t probe_post_message(doca_dpa_dev_comch_producer_t producer, uint32_t consumer,
					uint32_t byte, uint32_t length)
{
	volatile uint8_t data[128];

	for (uint32_t i = 0; i < sizeof(data); i++)
		data[i] = byte;
	doca_dpa_dev_comch_producer_post_send_imm_only(producer, consumer, (const uint8_t *)data,
						       length, DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
	return 0;
}

__dpa_rpc__ uint64_t probe_producer_copy(doca_dpa_dev_comch_producer_t producer, uint32_t consumer,
					 doca_dpa_dev_mmap_t to_mmap, uint64_t to,
					 doca_dpa_dev_mmap_t from_mmap, uint64_t from, uint32_t size)
{
	doca_dpa_dev_comch_producer_dma_copy(producer, consumer, to_mmap, to, from_mmap, from, size,
					     (const uint8_t *)&size, sizeof(size),
					     DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
	return 0;
}
