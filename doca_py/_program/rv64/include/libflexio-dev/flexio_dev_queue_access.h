/* Packet queues. Only the doorbells are calls: the rest reads and writes memory, with no fence. */
#pragma once

#include <libflexio-dev/flexio_dev.h>
#include <libflexio-dev/flexio_dev_endianity.h>
#include <libflexio-dev/flexio_dev_queue_types.h>

/* Doorbells */
void flexio_dev_cq_arm(uint32_t index, uint32_t cq);
void flexio_dev_qp_sq_ring_db(uint16_t index, uint32_t sq);
void flexio_dev_zcqe_gen(uint32_t cq);
void flexio_dev_eq_update_ci(uint32_t index, uint32_t eq);
void flexio_dev_db_ctx_arm(uint32_t cq, uint32_t emulation);
void flexio_dev_db_ctx_force_trigger(uint32_t cq, uint32_t emulation);

#define flexio_dev_msix_send flexio_dev_zcqe_gen

/* Before 24.10 they took the thread context first, and gave a status.
 * A program that names no version may have been written for either form, so it gets both. */
#define __DOCA_PY_OLD(call, thread, ...)                     \
    __extension__({                                          \
        (void)(struct flexio_dev_thread_ctx *){thread};      \
        (call)(__VA_ARGS__);                                 \
        FLEXIO_DEV_STATUS_SUCCESS;                           \
    })
#define __DOCA_PY_NEW(call, ...) (call)(__VA_ARGS__)
#define __DOCA_PY_FOURTH(a, b, c, d, ...) d

#ifdef __DOCA_PY_ANY_FLEXIO
#define __DOCA_PY_FORM(...) __DOCA_PY_FOURTH(__VA_ARGS__, __DOCA_PY_OLD, __DOCA_PY_NEW, __DOCA_PY_NEW, 0)
#elif FLEXIO_DEV_VER_USED < FLEXIO_DEV_VER(24, 10, 0)
#define __DOCA_PY_FORM(...) __DOCA_PY_OLD
#endif

#ifdef __DOCA_PY_FORM
#define __DOCA_PY_DOORBELL(call, ...) __DOCA_PY_FORM(__VA_ARGS__)(call, __VA_ARGS__)
#define flexio_dev_cq_arm(...) __DOCA_PY_DOORBELL(flexio_dev_cq_arm, __VA_ARGS__)
#define flexio_dev_qp_sq_ring_db(...) __DOCA_PY_DOORBELL(flexio_dev_qp_sq_ring_db, __VA_ARGS__)
#define flexio_dev_zcqe_gen(...) __DOCA_PY_FORM(0, __VA_ARGS__)(flexio_dev_zcqe_gen, __VA_ARGS__)
#define flexio_dev_eq_update_ci(...) __DOCA_PY_DOORBELL(flexio_dev_eq_update_ci, __VA_ARGS__)
#define flexio_dev_db_ctx_arm(...) __DOCA_PY_DOORBELL(flexio_dev_db_ctx_arm, __VA_ARGS__)
#define flexio_dev_db_ctx_force_trigger(...) __DOCA_PY_DOORBELL(flexio_dev_db_ctx_force_trigger, __VA_ARGS__)
#endif

/* Doorbell records */
#define __DOCA_PY_INLINE static inline __attribute__((always_inline))
#define __DOCA_PY_SETTER __DOCA_PY_INLINE flexio_dev_status_t

__DOCA_PY_SETTER flexio_dev_dbr_cq_set_ci(uint32_t *record, uint32_t index)
{
    record[0] = cpu_to_be32(index % 0x1000000);
    return FLEXIO_DEV_STATUS_SUCCESS;
}

__DOCA_PY_SETTER flexio_dev_dbr_rq_inc_pi(uint32_t *record)
{
    record[0] = cpu_to_be32((uint16_t)(be32_to_cpu(record[0]) + 1));
    return FLEXIO_DEV_STATUS_SUCCESS;
}

#if __DOCA_PY_SINCE(3, 0)
__DOCA_PY_INLINE void flexio_dev_dbr_rq_set_rcv_counter(uint32_t *record, uint32_t counter)
{
    record[0] = cpu_to_be32((uint16_t)counter);
}
#endif

/* Reading entries */
#define __DOCA_PY_GETTER(type, name, entry_type, value) \
    __DOCA_PY_INLINE type name(struct entry_type *entry) { return value; }
#define __DOCA_PY_CQE(type, name, value) __DOCA_PY_GETTER(type, name, flexio_dev_cqe64, value)

__DOCA_PY_CQE(uint8_t, flexio_dev_cqe_get_opcode, entry->op_own >> 4)
__DOCA_PY_CQE(uint8_t, flexio_dev_cqe_get_owner, entry->op_own & 1)
__DOCA_PY_CQE(uint8_t, flexio_dev_cqe_get_type, entry->op_own >> 2 & 3)
__DOCA_PY_CQE(uint16_t, flexio_dev_cqe_get_csum_ok, be16_to_cpu(entry->csum_ok))
__DOCA_PY_CQE(uint16_t, flexio_dev_cqe_get_wqe_counter, be16_to_cpu(entry->wqe_counter))
__DOCA_PY_CQE(uint32_t, flexio_dev_cqe_get_byte_cnt, be32_to_cpu(entry->byte_cnt))
__DOCA_PY_CQE(uint32_t, flexio_dev_cqe_get_qpn, be32_to_cpu(entry->qpn) & 0xffffff)
__DOCA_PY_CQE(uint32_t, flexio_dev_cqe_get_user_index, be32_to_cpu(entry->srqn_uidx) & 0xffffff)
__DOCA_PY_CQE(uint32_t, flexio_dev_cqe_get_err_synd, entry->syndrome)
__DOCA_PY_CQE(uint32_t, flexio_dev_cqe_get_hw_err_synd, entry->hw_err_syndrome)
__DOCA_PY_CQE(uint32_t, flexio_dev_cqe_get_vendor_err_synd, entry->vendor_err_synd)
__DOCA_PY_GETTER(uint8_t, flexio_dev_eqe_get_owner, flexio_dev_eqe, entry->owner & 1)
__DOCA_PY_GETTER(uint32_t, flexio_dev_eqe_get_cqn, flexio_dev_eqe, be32_to_cpu(entry->event_data.cqn) & 0xffffff)
__DOCA_PY_GETTER(void *, flexio_dev_rwqe_get_addr, flexio_dev_wqe_rcv_data_seg, (void *)be64_to_cpu(entry->addr))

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

enum {
    MLX5_CTRL_SEG_OPCODE_NOP = 0x00,
    MLX5_CTRL_SEG_OPCODE_SND_INV = 0x01,
    MLX5_CTRL_SEG_OPCODE_RDMA_WRITE = 0x08,
    MLX5_CTRL_SEG_OPCODE_RDMA_WRITE_WITH_IMMEDIATE = 0x09,
    MLX5_CTRL_SEG_OPCODE_SEND = 0x0a,
    MLX5_CTRL_SEG_OPCODE_SEND_WITH_IMMEDIATE = 0x0b,
    MLX5_CTRL_SEG_OPCODE_LSO = 0x0e,
    MLX5_CTRL_SEG_OPCODE_WAIT = 0x0f,
    MLX5_CTRL_SEG_OPCODE_RDMA_READ = 0x10,
    MLX5_CTRL_SEG_OPCODE_ATOMIC_COMPARE_AND_SWAP = 0x11,
    MLX5_CTRL_SEG_OPCODE_ATOMIC_FETCH_AND_ADD = 0x12,
    MLX5_CTRL_SEG_OPCODE_ATOMIC_MASKED_COMPARE_AND_SWAP = 0x14,
    MLX5_CTRL_SEG_OPCODE_ATOMIC_MASKED_FETCH_AND_ADD = 0x15,
    MLX5_CTRL_SEG_OPCODE_RECEIVE_EN = 0x16,
    MLX5_CTRL_SEG_OPCODE_SEND_EN = 0x17,
    MLX5_CTRL_SEG_OPCODE_SET_PSV = 0x20,
    MLX5_CTRL_SEG_OPCODE_GET_PSV = 0x21,
    MLX5_CTRL_SEG_OPCODE_CHECK_PSV = 0x22,
    MLX5_CTRL_SEG_OPCODE_DUMP = 0x23,
    MLX5_CTRL_SEG_OPCODE_UMR = 0x25,
    MLX5_CTRL_SEG_OPCODE_RGET_PSV = 0x26,
    MLX5_CTRL_SEG_OPCODE_RCHECK_PSV = 0x27,
    MLX5_CTRL_SEG_OPCODE_TAG_MATCHING = 0x28,
    MLX5_CTRL_SEG_OPCODE_ENHANCED_MPSW = 0x29,
    MLX5_CTRL_SEG_OPCODE_QOS_REMAP = 0x2a,
    MLX5_CTRL_SEG_OPCODE_FLOW_TABLE_ACCESS = 0x2c,
    MLX5_CTRL_SEG_OPCODE_ACCESS_ASO = 0x2d,
    MLX5_CTRL_SEG_OPCODE_MMO = 0x2f,
    MLX5_CTRL_SEG_OPCODE_LOAD_REMOTE_MICRO_APP = 0x30,
    MLX5_CTRL_SEG_OPCODE_STORE_REMOTE_MICRO_APP = 0x31,
    MLX5_CTRL_SEG_OPCODE_LOCAL_MMO = 0x32,
};

__DOCA_PY_SETTER flexio_dev_swqe_seg_ctrl_set(union flexio_dev_sqe_seg *segment, uint32_t index, uint32_t queue,
                                              uint32_t report, enum flexio_ctrl_seg type)
{
    /* In the order of the types. The size counts segments. */
    static const struct {
        uint8_t opcode, size, modifier;
    } forms[] = {{0x0a, 3, 0}, {0x0a, 2, 0}, {0x0a, 3, 0}, {0x32, 4, 1}, {0x08, 3, 0}, {0x10, 3, 0}, {0x0e, 4, 0},
                 {0x00, 1, 0}, {0x09, 3, 0}, {0x32, 4, 0}, {0x0f, 3, 1}, {0x11, 4, 0}, {0x12, 4, 0}};
    uint32_t first = (uint32_t)forms[type].modifier << 24 | (uint32_t)(uint16_t)index << 8 | forms[type].opcode;

    segment->ctrl = (struct flexio_dev_wqe_ctrl_seg){
        cpu_to_be32(first), cpu_to_be32(queue << 8 | forms[type].size), cpu_to_be32(report << 2), 0};
    return FLEXIO_DEV_STATUS_SUCCESS;
}

__DOCA_PY_SETTER flexio_dev_swqe_seg_eth_set(union flexio_dev_sqe_seg *segment, uint16_t flags, uint16_t mss,
                                             uint16_t header_size, uint8_t *header)
{
    struct flexio_dev_wqe_eth_seg *eth = &segment->eth;

    eth->rsvd0 = eth->rsvd2 = 0;
    eth->cs_swp_flags = cpu_to_be16(flags);
    eth->mss = cpu_to_be16(mss);
    eth->inline_hdr_bsz = cpu_to_be16(header_size);
    for (int i = 0; header != NULL && i < 2; i++)
        eth->inline_hdrs[i] = header[i];
    return FLEXIO_DEV_STATUS_SUCCESS;
}

__DOCA_PY_SETTER flexio_dev_swqe_seg_mem_ptr_data_set(union flexio_dev_sqe_seg *segment, uint32_t size,
                                                      uint32_t key, uint64_t address)
{
    segment->mem_ptr_send_data =
        (struct flexio_dev_wqe_mem_ptr_send_data_seg){cpu_to_be32(size), cpu_to_be32(key), cpu_to_be64(address)};
    return FLEXIO_DEV_STATUS_SUCCESS;
}

/* It reads 12 bytes, whatever the size. */
__DOCA_PY_SETTER flexio_dev_swqe_seg_inline_data_set(union flexio_dev_sqe_seg *segment, uint32_t size,
                                                     uint32_t *data)
{
    segment->inline_send_data =
        (struct flexio_dev_wqe_inline_send_data_seg){cpu_to_be32(size | 1u << 31), {data[0], data[1], data[2]}};
    return FLEXIO_DEV_STATUS_SUCCESS;
}

/* For queue pairs and compressed CQEs. Declared so that kernels build; the fake does not model them. */
flexio_dev_status_t flexio_dev_swqe_seg_rdma_set(union flexio_dev_sqe_seg *, uint32_t key, uint64_t address);
flexio_dev_status_t flexio_dev_swqe_seg_atomic_set(union flexio_dev_sqe_seg *, uint64_t value,
                                                   uint64_t compare);
flexio_dev_status_t flexio_dev_swqe_seg_shared_receive_set(union flexio_dev_sqe_seg *, uint16_t next,
                                                           uint8_t signature);
flexio_dev_status_t flexio_dev_swqe_seg_transpose_set(union flexio_dev_sqe_seg *, uint8_t element_size,
                                                      uint8_t columns, uint8_t rows);
flexio_dev_status_t flexio_dev_swqe_seg_wait_on_data_set(union flexio_dev_sqe_seg *, uint8_t operation,
                                                         uint8_t invert, uint32_t key, uint64_t address,
                                                         uint8_t on_failure);
flexio_dev_status_t flexio_dev_swqe_seg_wait_on_data_data_set(union flexio_dev_sqe_seg *, uint64_t data,
                                                              uint64_t mask);
void flexio_dev_swqe_seg_av1_set(union flexio_dev_sqe_seg *, uint32_t queue_key, uint32_t queue_pair,
                                 uint8_t extended, uint8_t rate_and_level, uint8_t source_lid, uint16_t lid);
void flexio_dev_swqe_seg_av2_set(union flexio_dev_sqe_seg *, uint8_t *mac, uint8_t traffic_class,
                                 uint8_t hop_limit, uint32_t gid_and_flow);
void flexio_dev_swqe_seg_av3_set(union flexio_dev_sqe_seg *, uint8_t *gid);
void flexio_dev_comp_cq_init(struct flexio_dev_cqe64 *, int count, uint8_t iteration);
uint8_t flexio_dev_comp_cqe_get_validity_byte(struct flexio_dev_cqe64 *);
uint8_t flexio_dev_comp_cqe_is_comp_cqe_array(struct flexio_dev_cqe64 *);
uint8_t flexio_dev_comp_cqe_get_num_comp_cqes(struct flexio_dev_cqe64 *);
uint64_t flexio_dev_comp_cqe_get_comp_cqe(struct flexio_dev_cqe64 *, int index);
