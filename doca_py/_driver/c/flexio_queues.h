// FlexIO: completion, receive and send queues, and the doorbell pages (UARs) that they use.
#pragma package libflexio
#pragma optional
#include <libflexio/flexio.h>

typedef int... flexio_uar_device_id;

enum flexio_cq_period_mode { ... };
enum flexio_cqe_comp_type { ... };
enum flexio_wq_type { ... };

struct flexio_qmem { enum flexio_memtype memtype; flexio_uintptr_t daddr; uint32_t umem_id; };
struct flexio_cq_attr {
    uint8_t log_cq_depth; uint8_t element_type; struct flexio_thread *thread; uint32_t uar_id;
    enum flexio_cqe_comp_type cqe_comp_type; enum flexio_cq_period_mode cq_period_mode;
    uint16_t cq_period; uint16_t cq_max_count; bool no_arm; uint8_t overrun_ignore;
    uint8_t always_armed; struct flexio_qmem cq_ring_qmem; flexio_uintptr_t cq_dbr_daddr; };
struct flexio_outbox_attr { struct flexio_uar *uar; uint32_t en_pcc; };
struct flexio_wq_rq_attr { enum flexio_wq_type wq_type; uint8_t vlan_strip_disable; };
struct flexio_wq_attr {
    uint8_t log_wq_stride; uint8_t log_wq_depth; uint32_t uar_id; uint32_t user_index;
    struct ibv_pd *pd; struct flexio_wq_rq_attr rq; struct flexio_qmem wq_ring_qmem;
    struct flexio_qmem wq_dbr_qmem; };

// UARs and outboxes
flexio_status flexio_uar_create(struct flexio_process *process, NEW struct flexio_uar **flexio_uar);
flexio_status flexio_uar_destroy(RELEASED struct flexio_uar *uar);
struct flexio_uar *flexio_process_get_uar(struct flexio_process *process);
flexio_status flexio_uar_extend(
    struct flexio_uar *in_uar, struct ibv_context *to_extend, NEW struct flexio_uar **extended);
flexio_uar_device_id flexio_uar_get_extended_id(struct flexio_uar *uar);
uint32_t flexio_uar_get_id(struct flexio_uar *uar);
flexio_status flexio_outbox_create(
    struct flexio_process *process, ATTR struct flexio_outbox_attr *fattr,
    NEW struct flexio_outbox **outbox);
flexio_status flexio_outbox_destroy(RELEASED struct flexio_outbox *outbox);
struct flexio_uar *flexio_outbox_get_uar(struct flexio_outbox *outbox);
uint32_t flexio_outbox_get_id(struct flexio_outbox *outbox);

// Completion queues
flexio_status flexio_cq_create(
    struct flexio_process *process, struct ibv_context *ibv_ctx,
    ATTR const struct flexio_cq_attr *fattr, NEW struct flexio_cq **cq);
flexio_status flexio_cq_destroy(RELEASED struct flexio_cq *cq);
uint32_t flexio_cq_get_cq_num(struct flexio_cq *cq);

// Receive queues
flexio_status flexio_rq_create(
    struct flexio_process *process, struct ibv_context *ibv_ctx, uint32_t cq_num,
    ATTR const struct flexio_wq_attr *fattr, NEW struct flexio_rq **flexio_rq_ptr);
flexio_status flexio_rq_destroy(RELEASED struct flexio_rq *flexio_rq);
uint32_t flexio_rq_get_wq_num(struct flexio_rq *rq);
struct mlx5dv_devx_obj *flexio_rq_get_tir(struct flexio_rq *rq);
flexio_status flexio_rq_set_err_state(struct flexio_rq *rq);

// Send queues
flexio_status flexio_sq_create(
    struct flexio_process *process, struct ibv_context *ibv_ctx, uint32_t cq_num,
    ATTR const struct flexio_wq_attr *fattr, NEW struct flexio_sq **flexio_sq_ptr);
flexio_status flexio_sq_destroy(RELEASED struct flexio_sq *flexio_sq);
uint32_t flexio_sq_get_wq_num(struct flexio_sq *sq);
