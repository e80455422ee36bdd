/* Entries of the NIC's packet queues. The layouts are the hardware's, so fields are big endian. */
#pragma once

#include <libflexio-dev/flexio_dev.h>

#define LOG_SQE_NUM_SEGS 2

typedef uint16_t __be16;
typedef uint32_t __be32;
typedef uint64_t __be64;

#define __DOCA_PY_ENTRY struct __attribute__((packed, aligned(8)))

__DOCA_PY_ENTRY flexio_dev_eqe {
    uint8_t rsvd00, type, rsvd02, sub_type, rsvd4[28];
    struct {
        __be32 rsvd00[6], cqn;
    } event_data;
    __be16 rsvd3c;
    uint8_t signature, owner;
};

__DOCA_PY_ENTRY flexio_dev_cqe64 {
    __be32 rsvd00[5];
    __be16 csum_ok;
    uint8_t rsvd22[2];
    __be32 rsvd24[2], srqn_uidx, imm_inval_pkey, rsvd40, byte_cnt, rsvd48;
    uint8_t hw_err_syndrome, rsvd50, vendor_err_synd, syndrome;
    union {
        __be32 qpn;
        struct {
            uint8_t sop_rdrop, qpn24[3];
        };
    };
    __be16 wqe_counter;
    union {
        uint8_t signature, validity_iteration_count;
    };
    volatile uint8_t op_own;
};

__DOCA_PY_ENTRY flexio_dev_mini_cqe64 {
    __be64 mini_cqe[7];
    uint8_t rsvd0[6], validity_iteration_count, num_and_type;
};

__DOCA_PY_ENTRY flexio_dev_wqe_rcv_data_seg {
    __be32 byte_count, lkey;
    __be64 addr;
};

union flexio_dev_sqe_seg {
    __DOCA_PY_ENTRY flexio_dev_wqe_ctrl_seg {
        __be32 idx_opcode, qpn_ds, signature_fm_ce_se, general_id;
    } ctrl;
    __DOCA_PY_ENTRY flexio_dev_wqe_eth_seg {
        __be32 rsvd0;
        __be16 cs_swp_flags, mss;
        __be32 rsvd2;
        __be16 inline_hdr_bsz;
        uint8_t inline_hdrs[2];
    } eth;
    __DOCA_PY_ENTRY flexio_dev_wqe_mem_ptr_send_data_seg {
        __be32 byte_count, lkey;
        __be64 addr;
    } mem_ptr_send_data;
    __DOCA_PY_ENTRY flexio_dev_wqe_inline_data_seg {
        uint8_t inline_data[16];
    } inline_data;
    __DOCA_PY_ENTRY flexio_dev_wqe_inline_send_data_seg {
        __be32 byte_count, data_and_padding[3];
    } inline_send_data;
    __DOCA_PY_ENTRY flexio_dev_wqe_rdma_seg {
        __be64 raddr;
        __be32 rkey, rsvd0;
    } rdma;
    __DOCA_PY_ENTRY flexio_dev_wqe_atomic_seg {
        __be64 swap_or_add_data, compare_data;
    } atomic;
    __DOCA_PY_ENTRY flexio_dev_wqe_shared_receive_seg {
        uint8_t rsvd0[2];
        __be16 next_wqe_index;
        uint8_t signature, rsvd1[11];
    } shared_receive;
    __DOCA_PY_ENTRY flexio_dev_wqe_transpose_seg {
        uint8_t rsvd0[3], element_size, rsvd1, num_of_cols, rsvd2, num_of_rows, rsvd4[8];
    } transpose;
    __DOCA_PY_ENTRY flexio_dev_wqe_wait_on_data_seg {
        uint8_t rsvd0[3], op_inv;
        uint32_t lkey, va_63_32, va_31_3_fail_act;
    } wait_on_data;
    __DOCA_PY_ENTRY flexio_dev_wqe_wait_on_data_data_seg {
        __be64 data, data_mask;
    } wait_on_data_data;
    __DOCA_PY_ENTRY flexio_dev_wqe_datagram_seg {
        union {
            struct {
                union {
                    struct {
                        __be32 qkey, reserved;
                    } qkey;
                    __be64 dc_key;
                } key;
                __be32 ext_dqp_dct;
                uint8_t stat_rate_sl, fl_mlid;
                __be16 rlid;
            } s1;
            struct {
                uint8_t reserved0[4], rmac[6], tclass, hop_limit;
                __be32 grh_gid_fl;
            } s2;
            struct {
                uint8_t rgid[16];
            } s3;
        };
    } adres_vector;
};

typedef enum {
    FLEXIO_ETH_SEG_SWP_INNER_L3_TYPE = 0x0001,
    FLEXIO_ETH_SEG_SWP_INNER_L4_TYPE = 0x0002,
    FLEXIO_ETH_SEG_SWP_OUTER_L3_TYPE = 0x0020,
    FLEXIO_ETH_SEG_SWP_OUTER_L4_TYPE = 0x0040,
    FLEXIO_ETH_SEG_TRAILER_ALIGN = 0x0200,
    FLEXIO_ETH_SEG_L3CS_INNER = 0x1000,
    FLEXIO_ETH_SEG_L4CS_INNER = 0x2000,
    FLEXIO_ETH_SEG_L3CS = 0x4000,
    FLEXIO_ETH_SEG_L4CS = 0x8000,
} flexio_dev_wqe_eth_seg_cs_swp_flags_t;
