/* doca_py's stand-in for FlexIO's host header, with the structs of FlexIO 25.1.
 * A line that starts with @ is filled in from the package's declarations. */
#ifndef DOCA_PY_FLEXIO_H
#define DOCA_PY_FLEXIO_H
#pragma GCC system_header

#include <doca_py/base.h>
#include <infiniband/mlx5dv.h>
#include <pthread.h>

DOCA_PY_BEGIN

#define FLEXIO_VER(major, minor, sub) ((major) << 24 | (minor) << 16 | (sub))

@types

typedef void flexio_func_arg_pack_fn_t(void *argbuf, va_list arguments);

#define FLEXIO_LOG_DEV_SYNC_MODE_SYNC FLEXIO_MSG_DEV_SYNC_MODE_SYNC
#define FLEXIO_LOG_DEV_SYNC_MODE_ASYNC FLEXIO_MSG_DEV_SYNC_MODE_ASYNC
#define FLEXIO_LOG_DEV_SYNC_MODE_BATCH FLEXIO_MSG_DEV_SYNC_MODE_BATCH
#define FLEXIO_LOG_DEV_SYNC_MODE_TRACER FLEXIO_MSG_DEV_SYNC_MODE_TRACER
#define FLEXIO_TRACER_TRANSPORT_QP FLEXIO_MSG_TRANSPORT_QP_RC
#define FLEXIO_TRACER_TRANSPORT_WINDOW FLEXIO_MSG_TRANSPORT_WINDOW

enum flexio_wq_end_pad_mode { FLEXIO_WQ_END_PAD_NONE, FLEXIO_WQ_END_PAD_ALIGN };

enum flexio_cqe_comp_format {
    FLEXIO_CQE_FORMAT_RESP_BYTECOUNT_HASH,
    FLEXIO_CQE_FORMAT_RESP_BYTECOUNT_CKSUM,
    FLEXIO_CQE_FORMAT_RESP_FLOW_TAG,
    FLEXIO_CQE_FORMAT_RESP_BYTECOUNT_CKSUM_STRIDE_INDEX,
    FLEXIO_CQE_FORMAT_RESP_L3_L4_INFO
};

struct flexio_affinity {
    enum flexio_affinity_type type;
    uint32_t id;
};

struct flexio_msg_stream_attr {
    struct flexio_uar *uar;
    size_t data_bsize;
    enum flexio_msg_dev_sync_mode sync_mode;
    const char *stream_name;
    flexio_msg_dev_level level;
    struct flexio_affinity mgmt_affinity;
    union { enum flexio_msg_transport tracer_mode, transport_mode; };
    char *const *tracer_msg_formats;
};

struct flexio_mem {
    enum flexio_memtype mem_type;
    union { flexio_uintptr_t daddr; uintptr_t haddr; };
};

struct flexio_qmem {
    enum flexio_memtype memtype;
    union { flexio_uintptr_t daddr; uint64_t humem_offset; };
    uint32_t umem_id;
};

struct flexio_cq_attr {
    uint8_t log_cq_depth, element_type;
    union { uint32_t emulated_eqn; struct flexio_thread *thread; };
    uint32_t uar_id;
    void *uar_base_addr;
    enum flexio_cqe_comp_type cqe_comp_type;
    enum flexio_cqe_comp_format cqe_comp_format;
    enum flexio_cq_period_mode cq_period_mode;
    uint16_t cq_period, cq_max_count;
    bool no_arm, cc;
    uint8_t overrun_ignore, always_armed;
    struct flexio_qmem cq_ring_qmem;
    flexio_uintptr_t cq_dbr_daddr;
};

struct flexio_wq_sq_attr {
    uint8_t allow_multi_pkt_send_wqe;
    struct flexio_sq_tis *tis;
};

struct flexio_wq_rq_attr {
    enum flexio_wq_type wq_type;
    enum flexio_wq_end_pad_mode end_pad_mode;
    struct flexio_transport_domain *td;
    uint8_t vlan_strip_disable;
};

struct flexio_wq_attr {
    uint8_t log_wq_stride, log_wq_depth;
    uint32_t uar_id, user_index;
    struct ibv_pd *pd;
    union { struct flexio_wq_sq_attr sq; struct flexio_wq_rq_attr rq; };
    struct flexio_qmem wq_ring_qmem, wq_dbr_qmem;
};

@functions

DOCA_PY_END

#endif
