#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_comch_msgq.h>
#include <dpaintrin.h>

#define CHUNK 4096

/* Copies the x86 host's memory to the Arm cores'. A message with its offset follows each chunk. */
__dpa_rpc__ uint64_t fetch(doca_dpa_dev_comch_producer_t queue, uint32_t consumer_id,
			   doca_dpa_dev_mmap_t arm_mmap, uint64_t arm,
			   doca_dpa_dev_mmap_t x86_mmap, uint64_t x86, uint64_t size)
{
	for (uint64_t offset = 0; offset < size; offset += CHUNK)
		doca_dpa_dev_comch_producer_dma_copy(
			queue, consumer_id, arm_mmap, arm + offset, x86_mmap, x86 + offset, CHUNK,
			(const uint8_t *)&offset, sizeof(offset),
			DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH | DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
	return 0;
}

/* Stores straight into the x86 host's memory. */
__dpa_rpc__ uint64_t reply(doca_dpa_dev_mmap_t x86_mmap, uint64_t x86, uint64_t value)
{
	*(uint64_t *)doca_dpa_dev_mmap_get_external_ptr(x86_mmap, x86) = value;
	__dpa_thread_window_writeback();
	return 0;
}
