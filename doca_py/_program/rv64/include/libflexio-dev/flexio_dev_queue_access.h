/* Packet queues. Declared so that kernels build; the fake does not model them. */
#pragma once

#include <libflexio-dev/flexio_dev.h>
#include <libflexio-dev/flexio_dev_endianity.h>
#include <libflexio-dev/flexio_dev_queue_types.h>

/* Doorbells took the thread context first before 24.10. Without a prototype, both forms build. */
flexio_dev_status_t flexio_dev_cq_arm();
flexio_dev_status_t flexio_dev_qp_sq_ring_db();
flexio_dev_status_t flexio_dev_eq_update_ci();
flexio_dev_status_t flexio_dev_db_ctx_arm();
flexio_dev_status_t flexio_dev_db_ctx_force_trigger();
flexio_dev_status_t flexio_dev_zcqe_gen();
flexio_dev_status_t flexio_dev_msix_send();

flexio_dev_status_t flexio_dev_dbr_cq_set_ci(uint32_t *record, uint32_t index);
flexio_dev_status_t flexio_dev_dbr_rq_inc_pi(uint32_t *record);
#if __DOCA_PY_SINCE(3, 0)
void flexio_dev_dbr_rq_set_rcv_counter(uint32_t *record, uint32_t counter);
#endif

/* Reading entries */
uint8_t flexio_dev_cqe_get_opcode(struct flexio_dev_cqe64 *);
uint8_t flexio_dev_cqe_get_owner(struct flexio_dev_cqe64 *);
uint8_t flexio_dev_cqe_get_type(struct flexio_dev_cqe64 *);
uint16_t flexio_dev_cqe_get_csum_ok(struct flexio_dev_cqe64 *);
uint16_t flexio_dev_cqe_get_wqe_counter(struct flexio_dev_cqe64 *);
uint32_t flexio_dev_cqe_get_byte_cnt(struct flexio_dev_cqe64 *);
uint32_t flexio_dev_cqe_get_qpn(struct flexio_dev_cqe64 *);
uint32_t flexio_dev_cqe_get_user_index(struct flexio_dev_cqe64 *);
uint32_t flexio_dev_cqe_get_err_synd(struct flexio_dev_cqe64 *);
uint32_t flexio_dev_cqe_get_hw_err_synd(struct flexio_dev_cqe64 *);
uint32_t flexio_dev_cqe_get_vendor_err_synd(struct flexio_dev_cqe64 *);
uint8_t flexio_dev_eqe_get_owner(struct flexio_dev_eqe *);
uint32_t flexio_dev_eqe_get_cqn(struct flexio_dev_eqe *);
void *flexio_dev_rwqe_get_addr(struct flexio_dev_wqe_rcv_data_seg *);

/* Writing entries */
typedef enum flexio_ctrl_seg {
    FLEXIO_CTRL_SEG_TYPE_SEND_EN,
    FLEXIO_CTRL_SEG_TYPE_SEND_RC,
    FLEXIO_CTRL_SEG_TYPE_SEND_UC = FLEXIO_CTRL_SEG_TYPE_SEND_RC,
    FLEXIO_CTRL_SEG_TYPE_SEND_UD,
    FLEXIO_CTRL_SEG_TYPE_LDMA,
    FLEXIO_CTRL_SEG_TYPE_RDMA_WRITE,
    FLEXIO_CTRL_SEG_TYPE_RDMA_READ,
    FLEXIO_CTRL_SEG_TYPE_LSO,
    FLEXIO_CTRL_SEG_TYPE_NOP,
    FLEXIO_CTRL_SEG_TYPE_RDMA_WRITE_IMM,
    FLEXIO_CTRL_SEG_TYPE_TRANSPOSE,
    FLEXIO_CTRL_SEG_TYPE_WAIT_ON_DATA,
    FLEXIO_CTRL_SEG_TYPE_ATOMIC_COMPARE_AND_SWAP,
    FLEXIO_CTRL_SEG_TYPE_ATOMIC_FETCH_AND_ADD,

    /* The same types, as older releases name them. */
    FLEXIO_CTRL_SEG_SEND_EN = FLEXIO_CTRL_SEG_TYPE_SEND_EN,
    FLEXIO_CTRL_SEG_SEND_RC,
    FLEXIO_CTRL_SEG_SEND_UC = FLEXIO_CTRL_SEG_SEND_RC,
    FLEXIO_CTRL_SEG_SEND_UD,
    FLEXIO_CTRL_SEG_LDMA,
    FLEXIO_CTRL_SEG_RDMA_WRITE,
    FLEXIO_CTRL_SEG_RDMA_READ,
    FLEXIO_CTRL_SEG_LSO,
    FLEXIO_CTRL_SEG_NOP,
    FLEXIO_CTRL_SEG_RDMA_WRITE_IMM,
    FLEXIO_CTRL_SEG_TRANSPOSE,
    FLEXIO_CTRL_SEG_WAIT_ON_DATA,
    FLEXIO_CTRL_SEG_ATOMIC_COMPARE_AND_SWAP,
    FLEXIO_CTRL_SEG_ATOMIC_FETCH_AND_ADD,
} flexio_ctrl_seg_t;

flexio_dev_status_t flexio_dev_swqe_seg_ctrl_set(union flexio_dev_sqe_seg *, uint32_t index, uint32_t queue,
                                                 uint32_t report, enum flexio_ctrl_seg);
flexio_dev_status_t flexio_dev_swqe_seg_eth_set(union flexio_dev_sqe_seg *, uint16_t flags, uint16_t mss,
                                                uint16_t header_size, uint8_t *header);
flexio_dev_status_t flexio_dev_swqe_seg_mem_ptr_data_set(union flexio_dev_sqe_seg *, uint32_t size,
                                                         uint32_t key, uint64_t address);
flexio_dev_status_t flexio_dev_swqe_seg_inline_data_set(union flexio_dev_sqe_seg *, uint32_t size,
                                                        uint32_t *data);
flexio_dev_status_t flexio_dev_swqe_seg_rdma_set(union flexio_dev_sqe_seg *, uint32_t key, uint64_t address);
flexio_dev_status_t flexio_dev_swqe_seg_atomic_set(union flexio_dev_sqe_seg *, uint64_t value,
                                                   uint64_t compare);
