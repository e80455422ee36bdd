/* Whole conversations over verbs, each with a mistake that an argument mends. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_verbs.h>
#include <dpaintrin.h>

#define SET(field, value) doca_dpa_dev_verbs_send_wr_set_##field(&wr, value)
#define OPCODE(name) DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_##name

struct side {
	doca_dpa_dev_verbs_qp_t qp;
	doca_dpa_dev_completion_t completion;
	uint64_t own, peer;
	uint32_t own_key, peer_key;
} __dpa_global__;

static uint32_t post(struct side *side, uint32_t opcode, uint64_t word)
{
	struct doca_dpa_dev_verbs_sge sge = {.addr = side->own + 8 * word, .length = 8, .lkey = side->own_key};
	struct doca_dpa_dev_verbs_send_wr wr;

	SET(sg_list, &sge);
	SET(sg_num_sge, 1);
	SET(opcode, opcode);
	SET(send_flags, DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SIGNALED);
	SET(fence_mode, DOCA_DPA_DEV_VERBS_SEND_WR_FM_NO_FENCE);
	SET(rdma_rkey, side->peer_key);
	SET(rdma_remote_addr, side->peer);
	return doca_dpa_dev_verbs_qp_post_send_wr(side->qp, &wr); /* POST */
}

static uint32_t complete(struct side *side)
{
	doca_dpa_dev_completion_element_t element;

	while (!doca_dpa_dev_get_completion(side->completion, &element))
		;
	uint32_t counter = doca_dpa_dev_completion_element_get_wqe_counter(element);

	doca_dpa_dev_completion_ack(side->completion, 1);
	return counter;
}

/* Each side spins on its word 0, and writes one more to the peer's. */
__dpa_global__ void rally(struct side side, uint64_t first, uint64_t last)
{
	volatile uint64_t *words = (uint64_t *)side.own;

	for (uint64_t next = first; next <= last; next += 2) {
		while (words[0] < next - 1)
			;
		words[1] = words[0] + 1;
		post(&side, OPCODE(WRITE), 1);
		doca_dpa_dev_verbs_qp_commit_send(side.qp);
		complete(&side);
	}
}

/* The source is rewritten before the commit (0), after it (1), or after the completion (2). */
__dpa_rpc__ uint64_t rewrite(struct side side, uint32_t opcode, uint32_t when)
{
	post(&side, opcode, 1);
	if (when > 0)
		doca_dpa_dev_verbs_qp_commit_send(side.qp);
	if (when > 1)
		complete(&side);
	((volatile uint64_t *)side.own)[1] = 7; /* REWRITE */
	doca_dpa_dev_verbs_qp_commit_send(side.qp);
	if (when <= 1)
		complete(&side);
	return 0;
}

/* The fence mode is set (0), left out (1), or left out of a request that was zeroed (2). */
__dpa_rpc__ uint64_t forget(struct side side, uint32_t how)
{
	struct doca_dpa_dev_verbs_send_wr wr;

	if (how == 2)
		__builtin_memset(&wr, 0, sizeof wr);
	SET(sg_num_sge, 0);
	SET(opcode, OPCODE(WRITE));
	SET(send_flags, DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SIGNALED);
	SET(rdma_rkey, side.peer_key);
	SET(rdma_remote_addr, side.peer);
	if (how == 0)
		SET(fence_mode, DOCA_DPA_DEV_VERBS_SEND_WR_FM_NO_FENCE);
	doca_dpa_dev_verbs_qp_post_send_wr(side.qp, &wr); /* FORGET */
	doca_dpa_dev_verbs_qp_commit_send(side.qp);
	return complete(&side);
}

/* These two return how many elements repeated the low 16 bits of their post's counter. */
__dpa_rpc__ uint64_t produce(struct side side, uint64_t count)
{
	uint64_t agreed = 0;

	while (count--) {
		uint32_t counter = post(&side, OPCODE(SEND), 0);

		doca_dpa_dev_verbs_qp_commit_send(side.qp);
		agreed += complete(&side) == (counter & 0xffff);
	}
	return agreed;
}

__dpa_global__ void consume(struct side side, uint64_t count)
{
	struct doca_dpa_dev_verbs_sge sge = {.addr = side.own, .length = 8, .lkey = side.own_key};
	struct doca_dpa_dev_verbs_recv_wr wr;
	uint64_t agreed = 0;

	doca_dpa_dev_verbs_recv_wr_set_sg_list(&wr, &sge);
	doca_dpa_dev_verbs_recv_wr_set_sg_num_sge(&wr, 1);
	while (count--) {
		uint32_t counter = doca_dpa_dev_verbs_qp_post_recv_wr(side.qp, &wr);

		doca_dpa_dev_verbs_qp_commit_recv(side.qp);
		agreed += complete(&side) == (counter & 0xffff);
	}
	((uint64_t *)side.own)[1] = agreed;
	__dpa_thread_memory_writeback();
}

__dpa_global__ void post_from_each_rank(struct side side, uint64_t lock, uint32_t locks)
{
	while (locks && __atomic_exchange_n((uint64_t *)lock, 1, __ATOMIC_ACQUIRE))
		;
	post(&side, OPCODE(WRITE), 0);
	doca_dpa_dev_verbs_qp_commit_send(side.qp);
	if (locks)
		__atomic_store_n((uint64_t *)lock, 0, __ATOMIC_RELEASE);
}

__dpa_rpc__ uint64_t raw_entry(struct side side)
{
	uint64_t entry[8] = {0};

	return doca_dpa_dev_verbs_qp_post_send_raw_wqe(side.qp, entry);
}
