/* The verbs calls, one to an RPC. `dpa` is the context of the queue. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_verbs.h>
#include <dpaintrin.h>

#define SET(field, value) doca_dpa_dev_verbs_send_wr_set_##field(&wr, value)

enum commit { NONE, PLAIN, LIGHT, LIGHT_UNFENCED, OTHER_DIRECTION };

struct list {
	uint32_t count;
	uint32_t keys[4];
	uint32_t lengths[4];
	uint64_t addresses[4];
} __dpa_global__;

struct request {
	uint32_t opcode, flags, fence, immediate, remote_key, commit;
	uint64_t remote_address, addend;
} __dpa_global__;

struct report {
	uint32_t type, counter, queue_pair, shared, bytes, opcode, immediate, syndrome;
} __dpa_global__;

static void fill(struct doca_dpa_dev_verbs_sge *sges, struct list *list)
{
	for (int i = 0; i < 4; i++)
		sges[i] = (struct doca_dpa_dev_verbs_sge){
			.addr = list->addresses[i], .length = list->lengths[i], .lkey = list->keys[i]};
}

__dpa_rpc__ uint64_t post_send(doca_dpa_dev_t dpa, doca_dpa_dev_verbs_qp_t qp, struct list list,
			       struct request request)
{
	struct doca_dpa_dev_verbs_sge sges[4];
	struct doca_dpa_dev_verbs_send_wr wr;

	doca_dpa_dev_device_set(dpa);
	fill(sges, &list);
	SET(sg_list, sges);
	SET(sg_num_sge, list.count);
	SET(opcode, request.opcode);
	SET(send_flags, request.flags);
	SET(fence_mode, request.fence);
	SET(imm_data, request.immediate);
	if (request.opcode == DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_ATOMIC_FETCH_ADD) {
		SET(atomic_rkey, request.remote_key);
		SET(atomic_remote_addr, request.remote_address);
		SET(atomic_compare_add, request.addend);
	} else {
		SET(rdma_rkey, request.remote_key);
		SET(rdma_remote_addr, request.remote_address);
	}
	uint32_t counter = doca_dpa_dev_verbs_qp_post_send_wr(qp, &wr); /* POST SEND */

	if (request.commit == PLAIN)
		doca_dpa_dev_verbs_qp_commit_send(qp);
	if (request.commit == OTHER_DIRECTION)
		doca_dpa_dev_verbs_qp_commit_recv(qp);
	if (request.commit == LIGHT)
		__dpa_thread_memory_writeback();
	if (request.commit == LIGHT || request.commit == LIGHT_UNFENCED)
		doca_dpa_dev_verbs_qp_lw_commit_send(qp); /* LIGHT COMMIT */
	return counter;
}

__dpa_rpc__ uint64_t post_receive(doca_dpa_dev_t dpa, doca_dpa_dev_verbs_qp_t qp, struct list list,
				  uint32_t commit)
{
	struct doca_dpa_dev_verbs_sge sges[4];
	struct doca_dpa_dev_verbs_recv_wr wr;

	doca_dpa_dev_device_set(dpa);
	fill(sges, &list);
	doca_dpa_dev_verbs_recv_wr_set_sg_list(&wr, sges);
	doca_dpa_dev_verbs_recv_wr_set_sg_num_sge(&wr, list.count);
	uint32_t counter = doca_dpa_dev_verbs_qp_post_recv_wr(qp, &wr); /* POST RECEIVE */

	if (commit == PLAIN)
		doca_dpa_dev_verbs_qp_commit_recv(qp);
	if (commit == OTHER_DIRECTION)
		doca_dpa_dev_verbs_qp_commit_send(qp);
	if (commit == LIGHT) {
		__dpa_thread_memory_writeback();
		doca_dpa_dev_verbs_qp_lw_commit_recv(qp);
	}
	return counter;
}

__dpa_rpc__ uint64_t post_shared(doca_dpa_dev_t dpa, doca_dpa_dev_verbs_srq_t srq, uint32_t type,
				 struct list list, uint32_t commit)
{
	struct doca_dpa_dev_verbs_sge sges[4];
	struct doca_dpa_dev_verbs_recv_wr wr;

	doca_dpa_dev_device_set(dpa);
	fill(sges, &list);
	doca_dpa_dev_verbs_recv_wr_set_sg_list(&wr, sges);
	doca_dpa_dev_verbs_recv_wr_set_sg_num_sge(&wr, list.count);
	uint32_t counter = doca_dpa_dev_verbs_srq_post_recv_wr(srq, type, &wr); /* POST SHARED */

	if (commit == PLAIN)
		doca_dpa_dev_verbs_srq_commit_recv(srq);
	if (commit == LIGHT) {
		__dpa_thread_memory_writeback();
		doca_dpa_dev_verbs_srq_lw_commit_recv(srq);
	}
	return counter;
}

__dpa_rpc__ uint64_t acknowledge(doca_dpa_dev_t dpa, doca_dpa_dev_verbs_srq_t srq, uint32_t counter)
{
	doca_dpa_dev_device_set(dpa);
	doca_dpa_dev_verbs_srq_linked_list_ack_wr(srq, counter); /* ACKNOWLEDGE */
	return 0;
}

__dpa_rpc__ uint64_t numbers(doca_dpa_dev_t dpa, doca_dpa_dev_verbs_qp_t qp, doca_dpa_dev_verbs_srq_t srq)
{
	doca_dpa_dev_device_set(dpa);
	return (uint64_t)doca_dpa_dev_verbs_qp_get_qpn(qp) << 32 | doca_dpa_dev_verbs_srq_get_srqn(srq);
}

/* Each getter's bit is set if it gives back what its setter was given. */
__dpa_rpc__ uint64_t getters(void)
{
	struct doca_dpa_dev_verbs_sge sge;
	struct doca_dpa_dev_verbs_send_wr wr;
	uint64_t agree = 0;

#define FIELDS(X)                                                                           \
	X(sg_list, &sge) X(sg_num_sge, 2) X(opcode, DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE) \
	X(send_flags, 6) X(fence_mode, 3) X(imm_data, 0xfedcba98) X(rdma_rkey, 0x87654321)  \
	X(rdma_remote_addr, 0xf123456789abcdef)
#define PUT(field, value) SET(field, value);
#define CHECK(field, value) agree = agree << 1 | (doca_dpa_dev_verbs_send_wr_get_##field(&wr) == value);
	FIELDS(PUT)
	FIELDS(CHECK)
	return agree;
}

__dpa_global__ void next_report(doca_dpa_dev_t dpa, doca_dpa_dev_completion_t completion, uint64_t out)
{
	doca_dpa_dev_completion_element_t element;

	doca_dpa_dev_device_set(dpa);
	while (!doca_dpa_dev_get_completion(completion, &element))
		;
	*(struct report *)out = (struct report){
		.type = doca_dpa_dev_get_completion_type(element),
		.counter = doca_dpa_dev_completion_element_get_wqe_counter(element),
		.queue_pair = doca_dpa_dev_completion_element_get_qpn(element),
		.shared = doca_dpa_dev_completion_element_get_srqn(element),
		.bytes = doca_dpa_dev_completion_element_get_received_bytes(element),
		.opcode = doca_dpa_dev_completion_element_get_swqe_opcode(element),
		.immediate = doca_dpa_dev_get_completion_immediate(element),
		.syndrome = doca_dpa_dev_completion_element_get_error_syndrome(element),
	};
	doca_dpa_dev_completion_ack(completion, 1);
	__dpa_thread_memory_writeback();
}
