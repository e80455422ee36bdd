/* DPA verbs. The fake does not model raw entries, the addresses of rings, or Ethernet queues. */
#pragma once

#include <doca_dpa_dev.h>

typedef uint64_t doca_dpa_dev_verbs_qp_t;
typedef uint64_t doca_dpa_dev_verbs_srq_t;
typedef uint64_t doca_dpa_dev_verbs_eth_sq_t;
typedef uint64_t doca_dpa_dev_verbs_eth_rq_t;

/* Work requests */
#define DOCA_DPA_DEV_VERBS_SGE_TERMINATING_LKEY 0x100

struct doca_dpa_dev_verbs_sge {
    uint64_t addr;
    uint32_t length;
    uint32_t lkey;
};

struct doca_dpa_dev_verbs_send_wr {
    uint64_t opaque[8];
};

struct doca_dpa_dev_verbs_recv_wr {
    uint64_t opaque[2];
};

enum doca_dpa_dev_verbs_send_wr_opcode {
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE = 8,
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_WRITE_WITH_IMM = 9,
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_SEND = 10,
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_SEND_WITH_IMM = 11,
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_READ = 16,
    DOCA_DPA_DEV_VERBS_SEND_WR_OPCODE_ATOMIC_FETCH_ADD = 18,
};

enum doca_dpa_dev_verbs_send_wr_flags {
    DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SIGNALED = 2,
    DOCA_DPA_DEV_VERBS_SEND_WR_FLAGS_SOLICITED = 4,
};

enum doca_dpa_dev_verbs_send_wr_fm {
    DOCA_DPA_DEV_VERBS_SEND_WR_FM_NO_FENCE,
    DOCA_DPA_DEV_VERBS_SEND_WR_FM_INITIATOR_SMALL_FENCE,
    DOCA_DPA_DEV_VERBS_SEND_WR_FM_FENCE,
    DOCA_DPA_DEV_VERBS_SEND_WR_FM_STRONG_ORDERING_FENCE,
    DOCA_DPA_DEV_VERBS_SEND_WR_FM_FENCE_AND_INITIATOR_SMALL_FENCE,
};

#define __DOCA_PY_WR_FIELD(kind, field, type)                                                   \
    type doca_dpa_dev_verbs_##kind##_wr_get_##field(struct doca_dpa_dev_verbs_##kind##_wr *);   \
    void doca_dpa_dev_verbs_##kind##_wr_set_##field(struct doca_dpa_dev_verbs_##kind##_wr *, type)

__DOCA_PY_WR_FIELD(recv, sg_list, struct doca_dpa_dev_verbs_sge *);
__DOCA_PY_WR_FIELD(recv, sg_num_sge, uint32_t);
__DOCA_PY_WR_FIELD(send, sg_list, struct doca_dpa_dev_verbs_sge *);
__DOCA_PY_WR_FIELD(send, sg_num_sge, uint32_t);
__DOCA_PY_WR_FIELD(send, opcode, enum doca_dpa_dev_verbs_send_wr_opcode);
__DOCA_PY_WR_FIELD(send, fence_mode, enum doca_dpa_dev_verbs_send_wr_fm);
__DOCA_PY_WR_FIELD(send, send_flags, unsigned int);
__DOCA_PY_WR_FIELD(send, imm_data, uint32_t);
__DOCA_PY_WR_FIELD(send, invalidate_rkey, uint32_t);
__DOCA_PY_WR_FIELD(send, rdma_rkey, uint32_t);
__DOCA_PY_WR_FIELD(send, rdma_remote_addr, uint64_t);
__DOCA_PY_WR_FIELD(send, atomic_rkey, uint32_t);
__DOCA_PY_WR_FIELD(send, atomic_remote_addr, uint64_t);
__DOCA_PY_WR_FIELD(send, atomic_compare_add, uint64_t);
__DOCA_PY_WR_FIELD(send, atomic_swap, uint64_t);

/* Queue pairs */
uint32_t doca_dpa_dev_verbs_qp_post_send_wr(doca_dpa_dev_verbs_qp_t, struct doca_dpa_dev_verbs_send_wr *);
uint32_t doca_dpa_dev_verbs_qp_post_send_raw_wqe(doca_dpa_dev_verbs_qp_t, void *entry);
void doca_dpa_dev_verbs_qp_commit_send(doca_dpa_dev_verbs_qp_t);
void doca_dpa_dev_verbs_qp_lw_commit_send(doca_dpa_dev_verbs_qp_t);
uint32_t doca_dpa_dev_verbs_qp_post_recv_wr(doca_dpa_dev_verbs_qp_t, struct doca_dpa_dev_verbs_recv_wr *);
uint32_t doca_dpa_dev_verbs_qp_post_recv_raw_wqe(doca_dpa_dev_verbs_qp_t, void *entry, uint64_t size);
uint32_t doca_dpa_dev_verbs_qp_post_recv_raw_ack(doca_dpa_dev_verbs_qp_t, uint64_t count);
void doca_dpa_dev_verbs_qp_commit_recv(doca_dpa_dev_verbs_qp_t);
void doca_dpa_dev_verbs_qp_lw_commit_recv(doca_dpa_dev_verbs_qp_t);
uint32_t doca_dpa_dev_verbs_qp_get_qpn(doca_dpa_dev_verbs_qp_t);
uint32_t doca_dpa_dev_verbs_qp_get_user_index(doca_dpa_dev_verbs_qp_t);
uint32_t *doca_dpa_dev_verbs_qp_get_dbr_addr(doca_dpa_dev_verbs_qp_t);
void doca_dpa_dev_verbs_qp_get_wq(doca_dpa_dev_verbs_qp_t, uintptr_t *sends, uint32_t *send_count,
                                  uintptr_t *receives, uint32_t *receive_count, uint32_t *receive_size);

/* Shared receive queues */
enum doca_dpa_dev_verbs_srq_type {
    DOCA_DPA_DEV_VERBS_SRQ_TYPE_LINKED_LIST,
    DOCA_DPA_DEV_VERBS_SRQ_TYPE_CONTIGUOUS,
};

uint32_t doca_dpa_dev_verbs_srq_post_recv_wr(doca_dpa_dev_verbs_srq_t, enum doca_dpa_dev_verbs_srq_type,
                                             struct doca_dpa_dev_verbs_recv_wr *);
uint32_t doca_dpa_dev_verbs_srq_post_recv_raw_wqe(doca_dpa_dev_verbs_srq_t, enum doca_dpa_dev_verbs_srq_type,
                                                  void *entry, uint64_t size);
void doca_dpa_dev_verbs_srq_commit_recv(doca_dpa_dev_verbs_srq_t);
void doca_dpa_dev_verbs_srq_lw_commit_recv(doca_dpa_dev_verbs_srq_t);
void doca_dpa_dev_verbs_srq_linked_list_ack_wr(doca_dpa_dev_verbs_srq_t, uint32_t count);
uint32_t doca_dpa_dev_verbs_srq_get_srqn(doca_dpa_dev_verbs_srq_t);
uint32_t *doca_dpa_dev_verbs_srq_get_dbr_addr(doca_dpa_dev_verbs_srq_t);
void doca_dpa_dev_verbs_srq_get_wq(doca_dpa_dev_verbs_srq_t, uintptr_t *entries, uint32_t *count,
                                   uint32_t *size);

/* Ethernet queues */
uint32_t doca_dpa_dev_verbs_eth_sq_post_send_wr(doca_dpa_dev_verbs_eth_sq_t,
                                                struct doca_dpa_dev_verbs_send_wr *);
void doca_dpa_dev_verbs_eth_sq_commit_send(doca_dpa_dev_verbs_eth_sq_t);
void doca_dpa_dev_verbs_eth_sq_lw_commit_send(doca_dpa_dev_verbs_eth_sq_t);
uint32_t doca_dpa_dev_verbs_eth_sq_get_sqn(doca_dpa_dev_verbs_eth_sq_t);
uint32_t doca_dpa_dev_verbs_eth_sq_get_user_index(doca_dpa_dev_verbs_eth_sq_t);
void doca_dpa_dev_verbs_eth_sq_get_wq(doca_dpa_dev_verbs_eth_sq_t, uintptr_t *entries, uint32_t *count);

uint32_t doca_dpa_dev_verbs_eth_rq_post_recv_wr(doca_dpa_dev_verbs_eth_rq_t,
                                                struct doca_dpa_dev_verbs_recv_wr *);
uint32_t doca_dpa_dev_verbs_eth_rq_post_recv_raw_ack(doca_dpa_dev_verbs_eth_rq_t, uint64_t count);
void doca_dpa_dev_verbs_eth_rq_commit_recv(doca_dpa_dev_verbs_eth_rq_t);
void doca_dpa_dev_verbs_eth_rq_lw_commit_recv(doca_dpa_dev_verbs_eth_rq_t);
uint32_t doca_dpa_dev_verbs_eth_rq_get_rqn(doca_dpa_dev_verbs_eth_rq_t);
uint32_t doca_dpa_dev_verbs_eth_rq_get_user_index(doca_dpa_dev_verbs_eth_rq_t);
uintptr_t doca_dpa_dev_verbs_eth_rq_get_dbr_addr(doca_dpa_dev_verbs_eth_rq_t);
void doca_dpa_dev_verbs_eth_rq_get_wq(doca_dpa_dev_verbs_eth_rq_t, uintptr_t *entries, uint32_t *count,
                                      uint32_t *size);
