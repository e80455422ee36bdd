/* Entries of the NIC's packet queues. The layouts are the hardware's, so fields are big endian. */
#pragma once

#include <libflexio-dev/flexio_dev.h>

#define LOG_SQE_NUM_SEGS 2

typedef uint16_t __be16;
typedef uint32_t __be32;
typedef uint64_t __be64;

struct __attribute__((aligned(8))) flexio_dev_eqe {
    uint8_t rsvd00, type, rsvd02, sub_type, rsvd4[28];
    struct {
        __be32 rsvd00[6], cqn;
    } event_data;
    __be16 rsvd3c;
    uint8_t signature, owner;
};

struct __attribute__((aligned(8))) flexio_dev_cqe64 {
    __be32 rsvd00[5];
    __be16 csum_ok;
    uint8_t rsvd22[2];
    __be32 rsvd24[2], srqn_uidx, imm_inval_pkey, rsvd40, byte_cnt, rsvd48;
    uint8_t hw_err_syndrome, rsvd50, vendor_err_synd, syndrome;
    __be32 qpn;
    __be16 wqe_counter;
    uint8_t signature;
    volatile uint8_t op_own;
};

struct flexio_dev_wqe_rcv_data_seg {
    __be32 byte_count, lkey;
    __be64 addr;
};

union flexio_dev_sqe_seg {
    struct flexio_dev_wqe_ctrl_seg {
        __be32 idx_opcode, qpn_ds, signature_fm_ce_se, general_id;
    } ctrl;
    struct flexio_dev_wqe_eth_seg {
        __be32 rsvd0;
        __be16 cs_swp_flags, mss;
        __be32 rsvd2;
        __be16 inline_hdr_bsz;
        uint8_t inline_hdrs[2];
    } eth;
    struct flexio_dev_wqe_mem_ptr_send_data_seg {
        __be32 byte_count, lkey;
        __be64 addr;
    } mem_ptr_send_data;
    struct flexio_dev_wqe_inline_data_seg {
        uint8_t inline_data[16];
    } inline_data;
    struct flexio_dev_wqe_inline_send_data_seg {
        __be32 byte_count, data_and_padding[3];
    } inline_send_data;
    struct flexio_dev_wqe_rdma_seg {
        __be64 raddr;
        __be32 rkey, rsvd0;
    } rdma;
    struct flexio_dev_wqe_atomic_seg {
        __be64 swap_or_add_data, compare_data;
    } atomic;
};

typedef enum {
    FLEXIO_ETH_SEG_L3CS_INNER = 0x1000,
    FLEXIO_ETH_SEG_L4CS_INNER = 0x2000,
    FLEXIO_ETH_SEG_L3CS = 0x4000,
    FLEXIO_ETH_SEG_L4CS = 0x8000,
} flexio_dev_wqe_eth_seg_cs_swp_flags_t;
