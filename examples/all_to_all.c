#include <doca_dpa_dev.h>
#include <doca_dpa_dev_rdma.h>

/* What a rank knows of one peer. */
struct peer {
	doca_dpa_dev_rdma_t rdma;
	doca_dpa_dev_sync_event_remote_net_t arrivals;
	uint64_t inbox;
	doca_dpa_dev_mmap_t inbox_mmap;
	uint32_t connection;
};

/* One thread for each peer: writes that peer's block into its inbox, and then counts it in. */
__dpa_global__ void exchange(doca_dpa_dev_t dpa, uint64_t peers, uint32_t rank,
			     doca_dpa_dev_mmap_t outbox_mmap, uint64_t outbox, uint64_t block_size,
			     doca_dpa_dev_sync_event_t arrivals)
{
	unsigned int other = doca_dpa_dev_thread_rank();
	const struct peer *peer = (const struct peer *)peers + other;

	doca_dpa_dev_device_set(dpa); /* the context that owns the endpoints */
	doca_dpa_dev_rdma_post_write(peer->rdma, peer->connection, peer->inbox_mmap,
				     peer->inbox + rank * block_size, outbox_mmap,
				     outbox + other * block_size, block_size,
				     DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
	/* A connection keeps its order, so the signal cannot overtake the block. */
	doca_dpa_dev_rdma_signal_add(peer->rdma, peer->connection, peer->arrivals, 1);
	doca_dpa_dev_sync_event_wait_gt(arrivals, doca_dpa_dev_num_threads() - 1, UINT64_MAX);
}
