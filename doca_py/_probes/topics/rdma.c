/* The RDMA calls that the probes make, one to an RPC. `dpa` is the context of the endpoint. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_rdma.h>

__dpa_rpc__ uint64_t probe_receive(doca_dpa_dev_t dpa, doca_dpa_dev_rdma_t rdma,
				   doca_dpa_dev_mmap_t mmap, uint64_t to)
{
	doca_dpa_dev_device_set(dpa);
	doca_dpa_dev_rdma_post_receive(rdma, mmap, to, 8);
	return 0;
}

__dpa_rpc__ uint64_t probe_send(doca_dpa_dev_t dpa, doca_dpa_dev_rdma_t rdma, uint32_t connection,
				doca_dpa_dev_mmap_t mmap, uint64_t from)
{
	doca_dpa_dev_device_set(dpa);
	doca_dpa_dev_rdma_post_send(rdma, connection, mmap, from, 8, DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
	return 0;
}

__dpa_rpc__ uint64_t probe_write(doca_dpa_dev_t dpa, doca_dpa_dev_rdma_t rdma, uint32_t connection,
				 doca_dpa_dev_mmap_t to_mmap, uint64_t to,
				 doca_dpa_dev_mmap_t from_mmap, uint64_t from, uint32_t flags,
				 uint32_t count)
{
	doca_dpa_dev_device_set(dpa);
	while (count--)
		doca_dpa_dev_rdma_post_write(rdma, connection, to_mmap, to, from_mmap, from, 8, flags);
	return 0;
}

__dpa_rpc__ uint64_t probe_fetch_add(doca_dpa_dev_t dpa, doca_dpa_dev_rdma_t rdma, uint32_t connection,
				     doca_dpa_dev_mmap_t mmap, uint64_t to, uint64_t value)
{
	doca_dpa_dev_device_set(dpa);
	doca_dpa_dev_rdma_post_atomic_fetch_add(rdma, connection, mmap, to, value,
						DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
	return 0;
}

__dpa_rpc__ uint64_t probe_signal(doca_dpa_dev_t dpa, doca_dpa_dev_rdma_t rdma, uint32_t connection,
				  doca_dpa_dev_sync_event_remote_net_t event, uint64_t value,
				  uint32_t add)
{
	doca_dpa_dev_device_set(dpa);
	if (add)
		doca_dpa_dev_rdma_signal_add(rdma, connection, event, value);
	else
		doca_dpa_dev_rdma_signal_set(rdma, connection, event, value);
	return 0;
}
