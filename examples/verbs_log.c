/* Writers append records to a log in another context's memory, with DPA verbs. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <doca_dpa_dev_verbs.h>

struct writer {
	doca_dpa_dev_t dpa;
	doca_dpa_dev_verbs_qp_t qp;
	doca_dpa_dev_completion_t completion;
	uint64_t log; /* the number of records, and then the records */
	doca_dpa_dev_mmap_t log_key, own_key;
	uint64_t slot, record;
} __dpa_global__;

struct keeper {
	doca_dpa_dev_t dpa;
	doca_dpa_dev_verbs_srq_t receives;
	doca_dpa_dev_completion_t completion;
	doca_dpa_dev_sync_event_t arrived;
	uint64_t count;
} __dpa_global__;

static void post_and_wait(struct writer *self, struct doca_dpa_dev_verbs_send_wr *wr, uint64_t *word)
{
	struct doca_dpa_dev_verbs_sge sge = {.addr = (uint64_t)word, .length = 8, .lkey = self->own_key};
	doca_dpa_dev_completion_element_t element;

	doca_dpa_dev_verbs_send_wr_set_sg_list(wr, &sge);
	doca_dpa_dev_verbs_send_wr_set_sg_num_sge(wr, 1);
	doca_dpa_dev_verbs_send_wr_set_send_flags(wr, DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SIGNALED);
	doca_dpa_dev_verbs_send_wr_set_fence_mode(wr, DOCA_DPA_DEV_VERBS_SEND_WR_FM_NO_FENCE);
	doca_dpa_dev_verbs_qp_post_send_wr(self->qp, wr);
	doca_dpa_dev_verbs_qp_commit_send(self->qp);
	while (!doca_dpa_dev_get_completion(self->completion, &element))
		;
	doca_dpa_dev_completion_ack(self->completion, 1);
}

/* An atomic add reserves a slot, and a write with an immediate fills it and tells the keeper. */
__dpa_global__ void append(uint64_t state, uint64_t first, uint64_t count)
{
	struct writer *self = (struct writer *)state;
	struct doca_dpa_dev_verbs_send_wr reserve, fill;

	doca_dpa_dev_device_set(self->dpa);
	doca_dpa_dev_verbs_send_wr_set_opcode(&reserve, DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_ATOMIC_FETCH_ADD);
	doca_dpa_dev_verbs_send_wr_set_atomic_rkey(&reserve, self->log_key);
	doca_dpa_dev_verbs_send_wr_set_atomic_remote_addr(&reserve, self->log);
	doca_dpa_dev_verbs_send_wr_set_atomic_compare_add(&reserve, 1);
	doca_dpa_dev_verbs_send_wr_set_opcode(&fill, DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE_WITH_IMM);
	doca_dpa_dev_verbs_send_wr_set_rdma_rkey(&fill, self->log_key);
	for (uint64_t value = first; value < first + count; value++) {
		post_and_wait(self, &reserve, &self->slot);
		self->record = value;
		doca_dpa_dev_verbs_send_wr_set_rdma_remote_addr(&fill, self->log + 8 * (1 + self->slot));
		doca_dpa_dev_verbs_send_wr_set_imm_data(&fill, self->slot);
		post_and_wait(self, &fill, &self->record);
	}
}

/* A write with an immediate needs a receive, but no buffer. */
static void expect(struct keeper *self)
{
	struct doca_dpa_dev_verbs_sge end = {.lkey = DOCA_DPA_DEV_VERBS_SGE_TERMINATING_LKEY};
	struct doca_dpa_dev_verbs_recv_wr wr;

	doca_dpa_dev_verbs_recv_wr_set_sg_list(&wr, &end);
	doca_dpa_dev_verbs_recv_wr_set_sg_num_sge(&wr, 1);
	doca_dpa_dev_verbs_srq_post_recv_wr(self->receives, DOCA_DPA_DEV_VERBS_SRQ_TYPE_CONTIGUOUS, &wr);
	doca_dpa_dev_verbs_srq_commit_recv(self->receives);
}

__dpa_rpc__ uint64_t open_log(uint64_t state, uint32_t receives)
{
	struct keeper *self = (struct keeper *)state;

	doca_dpa_dev_device_set(self->dpa);
	while (receives--)
		expect(self);
	return 0;
}

__dpa_global__ void keep(uint64_t state)
{
	struct keeper *self = (struct keeper *)state;
	doca_dpa_dev_completion_element_t element;

	doca_dpa_dev_device_set(self->dpa);
	while (doca_dpa_dev_get_completion(self->completion, &element)) {
		doca_dpa_dev_completion_ack(self->completion, 1);
		expect(self);
		doca_dpa_dev_sync_event_update_set(self->arrived, ++self->count);
	}
	doca_dpa_dev_completion_request_notification(self->completion);
	doca_dpa_dev_thread_reschedule();
}
