/* The verbs calls that the probes make, one to an RPC. `dpa` is the context of the queue. */
#if __has_include(<doca_dpa_dev_verbs.h>)
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_verbs.h>
#include <dpaintrin.h>

#define PROBE_SET(field, value) doca_dpa_dev_verbs_send_wr_set_##field(&wr, value)

enum {
	PROBE_VERBS_WRITE = DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE,
	PROBE_VERBS_SEND = DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_SEND,
	PROBE_VERBS_SEND_WITH_IMM = DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_SEND_WITH_IMM,
	PROBE_VERBS_READ = DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_READ,
	PROBE_VERBS_FETCH_ADD = DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_ATOMIC_FETCH_ADD,
	PROBE_VERBS_SIGNALED = DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SIGNALED,
};

/* Entry n of a list is word n at `local`. The entry after the last is a terminating one. */
struct probe_request {
	uint64_t local, remote, value;
	uint32_t local_key, remote_key, opcode, flags, entries, counted, commit;
} __dpa_global__;

static void probe_fill(struct doca_dpa_dev_verbs_sge *sges, struct probe_request *request)
{
	for (uint32_t n = 0; n < request->entries; n++)
		sges[n] = (struct doca_dpa_dev_verbs_sge){
			.addr = request->local + 8 * n, .length = 8, .lkey = request->local_key};
	sges[request->entries] = (struct doca_dpa_dev_verbs_sge){.lkey = 0x100};
}

__dpa_rpc__ uint64_t probe_post_send(doca_dpa_dev_t dpa, doca_dpa_dev_verbs_qp_t qp, struct probe_request request)
{
	struct doca_dpa_dev_verbs_sge sges[8];
	struct doca_dpa_dev_verbs_send_wr wr;

	doca_dpa_dev_device_set(dpa);
	probe_fill(sges, &request);
	PROBE_SET(sg_list, sges);
	PROBE_SET(sg_num_sge, request.counted);
	PROBE_SET(opcode, request.opcode);
	PROBE_SET(send_flags, request.flags);
	PROBE_SET(fence_mode, DOCA_DPA_DEV_VERBS_SEND_WR_FM_NO_FENCE);
	if (request.opcode == PROBE_VERBS_FETCH_ADD) {
		PROBE_SET(atomic_rkey, request.remote_key);
		PROBE_SET(atomic_remote_addr, request.remote);
		PROBE_SET(atomic_compare_add, request.value);
	} else {
		PROBE_SET(rdma_rkey, request.remote_key);
		PROBE_SET(rdma_remote_addr, request.remote);
		PROBE_SET(imm_data, request.value);
	}
	uint32_t counter = doca_dpa_dev_verbs_qp_post_send_wr(qp, &wr);

	if (request.commit)
		doca_dpa_dev_verbs_qp_commit_send(qp);
	return counter;
}

/* With `is_shared`, `queue` is a linked list that several queue pairs share. */
__dpa_rpc__ uint64_t probe_post_receive(doca_dpa_dev_t dpa, uint64_t queue, uint32_t is_shared,
					struct probe_request request)
{
	struct doca_dpa_dev_verbs_sge sges[8];
	struct doca_dpa_dev_verbs_recv_wr wr;
	uint32_t counter;

	doca_dpa_dev_device_set(dpa);
	probe_fill(sges, &request);
	doca_dpa_dev_verbs_recv_wr_set_sg_list(&wr, sges);
	doca_dpa_dev_verbs_recv_wr_set_sg_num_sge(&wr, request.counted);
	if (is_shared) {
		counter = doca_dpa_dev_verbs_srq_post_recv_wr(queue, DOCA_DPA_DEV_VERBS_SRQ_TYPE_LINKED_LIST, &wr);
		doca_dpa_dev_verbs_srq_commit_recv(queue);
	} else {
		counter = doca_dpa_dev_verbs_qp_post_recv_wr(queue, &wr);
		doca_dpa_dev_verbs_qp_commit_recv(queue);
	}
	return counter;
}

__dpa_rpc__ uint64_t probe_acknowledge_receive(doca_dpa_dev_t dpa, doca_dpa_dev_verbs_srq_t srq, uint32_t counter)
{
	doca_dpa_dev_device_set(dpa);
	doca_dpa_dev_verbs_srq_linked_list_ack_wr(srq, counter);
	return 0;
}

/* Takes an element, and stores its type, counter, syndrome, immediate and user data at `out`. */
__dpa_rpc__ uint64_t probe_verbs_element(doca_dpa_dev_t dpa, doca_dpa_dev_completion_t completion, uint64_t out)
{
	doca_dpa_dev_completion_element_t element;
	uint32_t *fields = (uint32_t *)out;

	doca_dpa_dev_device_set(dpa);
	if (!doca_dpa_dev_get_completion(completion, &element))
		return 0;
	fields[0] = doca_dpa_dev_get_completion_type(element);
	fields[1] = doca_dpa_dev_completion_element_get_wqe_counter(element);
	fields[2] = doca_dpa_dev_completion_element_get_error_syndrome(element);
	fields[3] = doca_dpa_dev_get_completion_immediate(element);
	fields[4] = doca_dpa_dev_get_completion_user_data(element);
	doca_dpa_dev_completion_ack(completion, 1);
	__dpa_thread_memory_writeback();
	return 1;
}
#endif
