// DOCA Verbs: queue pairs and shared receive queues whose data path is on the DPA.
#pragma package doca-verbs
#pragma since 3.1
#include <doca_verbs.h>
#include <doca_verbs_bridge.h>

typedef int... doca_dpa_dev_verbs_qp_t;
typedef int... doca_dpa_dev_verbs_srq_t;

enum doca_verbs_addr_type { ... };
enum doca_verbs_atomic_cap { ... };
enum doca_verbs_qp_atomic_mode { ... };
enum doca_verbs_qp_state { ... };
enum doca_verbs_srq_type { ... };

struct doca_verbs_gid { uint8_t raw[16]; };

// Contexts and protection domains
doca_error_t doca_verbs_context_create(
    struct doca_devinfo *devinfo, uint32_t flags, NEW struct doca_verbs_context **verbs_context);
doca_error_t doca_verbs_context_destroy(RELEASED struct doca_verbs_context *verbs_context);
doca_error_t doca_verbs_pd_as_doca_dev(struct doca_verbs_pd *verbs_pd, NEW struct doca_dev **dev);
doca_error_t doca_verbs_pd_create(
    struct doca_verbs_context *verbs_context, NEW struct doca_verbs_pd **verbs_pd);
doca_error_t doca_verbs_pd_destroy(RELEASED struct doca_verbs_pd *verbs_pd);
struct ibv_context *doca_verbs_bridge_get_ibv_ctx(struct doca_verbs_context *verbs_context);
doca_error_t doca_verbs_bridge_verbs_context_import(
    struct ibv_context *ibv_ctx, uint32_t flags, NEW struct doca_verbs_context **verbs_context);
struct ibv_pd *doca_verbs_bridge_verbs_pd_get_ibv_pd(const struct doca_verbs_pd *verbs_pd);
doca_error_t doca_verbs_bridge_verbs_pd_import(
    struct ibv_pd *pd, NEW struct doca_verbs_pd **verbs_pd);

// Limits of the device
doca_error_t doca_verbs_query_device(
    struct doca_verbs_context *context, NEW struct doca_verbs_device_attr **verbs_device_attr);
doca_error_t doca_verbs_device_attr_free(RELEASED struct doca_verbs_device_attr *verbs_device_attr);
enum doca_verbs_atomic_cap doca_verbs_device_attr_get_atomic_cap(
    const struct doca_verbs_device_attr *verbs_device_attr);
doca_error_t doca_verbs_device_attr_get_is_dpa_external_datapath_supported(
    const struct doca_verbs_device_attr *verbs_device_attr);
doca_error_t doca_verbs_device_attr_get_is_qp_type_supported(
    const struct doca_verbs_device_attr *verbs_device_attr, uint32_t qp_type);
uint32_t doca_verbs_device_attr_get_max_cqe(const struct doca_verbs_device_attr *verbs_device_attr);
uint32_t doca_verbs_device_attr_get_max_qp(const struct doca_verbs_device_attr *verbs_device_attr);
uint8_t doca_verbs_device_attr_get_max_qp_init_rd_atom(
    const struct doca_verbs_device_attr *verbs_device_attr);
uint8_t doca_verbs_device_attr_get_max_qp_rd_atom(
    const struct doca_verbs_device_attr *verbs_device_attr);
uint32_t doca_verbs_device_attr_get_max_qp_wr(
    const struct doca_verbs_device_attr *verbs_device_attr);
uint32_t doca_verbs_device_attr_get_max_sge(const struct doca_verbs_device_attr *verbs_device_attr);
uint32_t doca_verbs_device_attr_get_max_srq(const struct doca_verbs_device_attr *verbs_device_attr);
uint32_t doca_verbs_device_attr_get_max_srq_sge(
    const struct doca_verbs_device_attr *verbs_device_attr);
uint32_t doca_verbs_device_attr_get_max_srq_wr(
    const struct doca_verbs_device_attr *verbs_device_attr);

// Addresses
doca_error_t doca_verbs_ah_attr_create(
    struct doca_verbs_context *verbs_context, NEW struct doca_verbs_ah_attr **verbs_ah_attr);
doca_error_t doca_verbs_ah_attr_destroy(RELEASED struct doca_verbs_ah_attr *verbs_ah_attr);
doca_error_t doca_verbs_ah_attr_set_addr_type(
    struct doca_verbs_ah_attr *verbs_ah_attr, enum doca_verbs_addr_type addr_type);
doca_error_t doca_verbs_ah_attr_set_dlid(struct doca_verbs_ah_attr *verbs_ah_attr, uint32_t dlid);
doca_error_t doca_verbs_ah_attr_set_gid(
    struct doca_verbs_ah_attr *verbs_ah_attr, BYTES struct doca_verbs_gid gid);
doca_error_t doca_verbs_ah_attr_set_hop_limit(
    struct doca_verbs_ah_attr *verbs_ah_attr, uint8_t hop_limit);
doca_error_t doca_verbs_ah_attr_set_sgid_index(
    struct doca_verbs_ah_attr *verbs_ah_attr, uint8_t sgid_index);
doca_error_t doca_verbs_ah_attr_set_sl(struct doca_verbs_ah_attr *verbs_ah_attr, uint8_t sl);
doca_error_t doca_verbs_ah_attr_set_static_rate(
    struct doca_verbs_ah_attr *verbs_ah_attr, uint8_t static_rate);
doca_error_t doca_verbs_ah_attr_set_traffic_class(
    struct doca_verbs_ah_attr *verbs_ah_attr, uint8_t traffic_class);
doca_error_t doca_verbs_ah_attr_set_udp_sport(
    struct doca_verbs_ah_attr *verbs_ah_attr, uint16_t udp_sport);

// What a queue pair is made with
doca_error_t doca_verbs_qp_init_attr_create(
    NEW struct doca_verbs_qp_init_attr **verbs_qp_init_attr);
doca_error_t doca_verbs_qp_init_attr_destroy(
    RELEASED struct doca_verbs_qp_init_attr *verbs_qp_init_attr);
uint32_t doca_verbs_qp_init_attr_get_rq_wr(
    const struct doca_verbs_qp_init_attr *verbs_qp_init_attr);
uint32_t doca_verbs_qp_init_attr_get_sq_wr(
    const struct doca_verbs_qp_init_attr *verbs_qp_init_attr);
doca_error_t doca_verbs_qp_init_attr_set_dpa(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, struct doca_dpa *dpa_ctx);
doca_error_t doca_verbs_qp_init_attr_set_external_datapath_en(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, uint8_t external_datapath_en);
doca_error_t doca_verbs_qp_init_attr_set_external_dbr_umem(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, struct doca_umem *external_dbr_umem,
    uint64_t external_dbr_umem_offset);
doca_error_t doca_verbs_qp_init_attr_set_external_uar(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, struct doca_uar *external_uar);
doca_error_t doca_verbs_qp_init_attr_set_external_umem(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, struct doca_umem *external_umem,
    uint64_t external_umem_offset);
doca_error_t doca_verbs_qp_init_attr_set_max_inline_data(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, uint32_t max_inline_data);
doca_error_t doca_verbs_qp_init_attr_set_pd(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, struct doca_verbs_pd *pd);
doca_error_t doca_verbs_qp_init_attr_set_qp_type(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, uint32_t qp_type);
doca_error_t doca_verbs_qp_init_attr_set_receive_dpa_completion(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr,
    struct doca_dpa_completion *receive_dpa_completion);
doca_error_t doca_verbs_qp_init_attr_set_receive_max_sges(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, uint32_t receive_max_sges);
doca_error_t doca_verbs_qp_init_attr_set_rq_wr(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, uint32_t rq_wr);
doca_error_t doca_verbs_qp_init_attr_set_send_dpa_completion(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr,
    struct doca_dpa_completion *send_dpa_completion);
doca_error_t doca_verbs_qp_init_attr_set_send_max_sges(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, uint32_t send_max_sges);
doca_error_t doca_verbs_qp_init_attr_set_sq_sig_all(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, int sq_sig_all);
doca_error_t doca_verbs_qp_init_attr_set_sq_wr(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, uint32_t sq_wr);
doca_error_t doca_verbs_qp_init_attr_set_srq(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, struct doca_verbs_srq *srq);
doca_error_t doca_verbs_qp_init_attr_set_user_index(
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, uint32_t user_index);

// What a queue pair is modified with
doca_error_t doca_verbs_qp_attr_create(NEW struct doca_verbs_qp_attr **verbs_qp_attr);
doca_error_t doca_verbs_qp_attr_destroy(RELEASED struct doca_verbs_qp_attr *verbs_qp_attr);
enum doca_verbs_qp_state doca_verbs_qp_attr_get_current_state(
    const struct doca_verbs_qp_attr *verbs_qp_attr);
doca_error_t doca_verbs_qp_attr_set_ack_timeout(
    struct doca_verbs_qp_attr *verbs_qp_attr, uint16_t ack_timeout);
doca_error_t doca_verbs_qp_attr_set_ah_attr(
    struct doca_verbs_qp_attr *verbs_qp_attr, struct doca_verbs_ah_attr *ah_attr);
doca_error_t doca_verbs_qp_attr_set_allow_remote_read(
    struct doca_verbs_qp_attr *verbs_qp_attr, int allow_remote_read);
doca_error_t doca_verbs_qp_attr_set_allow_remote_write(
    struct doca_verbs_qp_attr *verbs_qp_attr, int allow_remote_write);
doca_error_t doca_verbs_qp_attr_set_atomic_mode(
    struct doca_verbs_qp_attr *verbs_qp_attr, enum doca_verbs_qp_atomic_mode atomic_mode);
doca_error_t doca_verbs_qp_attr_set_current_state(
    struct doca_verbs_qp_attr *verbs_qp_attr, enum doca_verbs_qp_state current_state);
doca_error_t doca_verbs_qp_attr_set_dest_qp_num(
    struct doca_verbs_qp_attr *verbs_qp_attr, uint32_t dest_qp_num);
doca_error_t doca_verbs_qp_attr_set_max_dest_rd_atomic(
    struct doca_verbs_qp_attr *verbs_qp_attr, uint8_t max_dest_rd_atomic);
doca_error_t doca_verbs_qp_attr_set_max_rd_atomic(
    struct doca_verbs_qp_attr *verbs_qp_attr, uint8_t max_rd_atomic);
doca_error_t doca_verbs_qp_attr_set_min_rnr_timer(
    struct doca_verbs_qp_attr *verbs_qp_attr, uint16_t min_rnr_timer);
doca_error_t doca_verbs_qp_attr_set_next_state(
    struct doca_verbs_qp_attr *verbs_qp_attr, enum doca_verbs_qp_state next_state);
doca_error_t doca_verbs_qp_attr_set_path_mtu(
    struct doca_verbs_qp_attr *verbs_qp_attr, enum doca_mtu_size path_mtu);
doca_error_t doca_verbs_qp_attr_set_pkey_index(
    struct doca_verbs_qp_attr *verbs_qp_attr, uint16_t pkey_index);
doca_error_t doca_verbs_qp_attr_set_port_num(
    struct doca_verbs_qp_attr *verbs_qp_attr, uint16_t port_num);
doca_error_t doca_verbs_qp_attr_set_retry_cnt(
    struct doca_verbs_qp_attr *verbs_qp_attr, uint16_t retry_cnt);
doca_error_t doca_verbs_qp_attr_set_rnr_retry(
    struct doca_verbs_qp_attr *verbs_qp_attr, uint16_t rnr_retry);
doca_error_t doca_verbs_qp_attr_set_rq_psn(
    struct doca_verbs_qp_attr *verbs_qp_attr, uint32_t rq_psn);
doca_error_t doca_verbs_qp_attr_set_sq_psn(
    struct doca_verbs_qp_attr *verbs_qp_attr, uint32_t sq_psn);

// Queue pairs
doca_error_t doca_verbs_qp_create(
    struct doca_verbs_context *verbs_context, struct doca_verbs_qp_init_attr *verbs_qp_init_attr,
    NEW struct doca_verbs_qp **verbs_qp);
doca_error_t doca_verbs_qp_destroy(RELEASED struct doca_verbs_qp *verbs_qp);
doca_error_t doca_verbs_qp_get_dpa_handle(
    struct doca_verbs_qp *verbs_qp, struct doca_dpa *dpa_ctx,
    OUT doca_dpa_dev_verbs_qp_t *dpa_qp_handle);
uint32_t doca_verbs_qp_get_qpn(const struct doca_verbs_qp *verbs_qp);
doca_error_t doca_verbs_qp_modify(
    struct doca_verbs_qp *verbs_qp, struct doca_verbs_qp_attr *verbs_qp_attr, int attr_mask);
doca_error_t doca_verbs_qp_query(
    struct doca_verbs_qp *verbs_qp, struct doca_verbs_qp_attr *verbs_qp_attr,
    struct doca_verbs_qp_init_attr *verbs_qp_init_attr, OPTIONAL OUT int *attr_mask);

// Shared receive queues
doca_error_t doca_verbs_srq_init_attr_create(
    NEW struct doca_verbs_srq_init_attr **verbs_srq_init_attr);
doca_error_t doca_verbs_srq_init_attr_destroy(
    RELEASED struct doca_verbs_srq_init_attr *verbs_srq_init_attr);
doca_error_t doca_verbs_srq_init_attr_set_dpa(
    struct doca_verbs_srq_init_attr *verbs_srq_init_attr, struct doca_dpa *dpa_ctx);
doca_error_t doca_verbs_srq_init_attr_set_external_datapath_en(
    struct doca_verbs_srq_init_attr *verbs_srq_init_attr, uint8_t external_datapath_en);
doca_error_t doca_verbs_srq_init_attr_set_external_dbr_umem(
    struct doca_verbs_srq_init_attr *verbs_srq_init_attr, struct doca_umem *external_dbr_umem,
    uint64_t external_dbr_umem_offset);
doca_error_t doca_verbs_srq_init_attr_set_external_umem(
    struct doca_verbs_srq_init_attr *verbs_srq_init_attr, struct doca_umem *external_umem,
    uint64_t external_umem_offset);
doca_error_t doca_verbs_srq_init_attr_set_pd(
    struct doca_verbs_srq_init_attr *verbs_srq_init_attr, struct doca_verbs_pd *pd);
doca_error_t doca_verbs_srq_init_attr_set_receive_max_sges(
    struct doca_verbs_srq_init_attr *verbs_srq_init_attr, uint32_t receive_max_sges);
doca_error_t doca_verbs_srq_init_attr_set_srq_wr(
    struct doca_verbs_srq_init_attr *verbs_srq_init_attr, uint32_t srq_wr);
doca_error_t doca_verbs_srq_init_attr_set_type(
    struct doca_verbs_srq_init_attr *verbs_srq_init_attr, enum doca_verbs_srq_type srq_type);
doca_error_t doca_verbs_srq_create(
    struct doca_verbs_context *verbs_context, struct doca_verbs_srq_init_attr *verbs_srq_init_attr,
    NEW struct doca_verbs_srq **verbs_srq);
doca_error_t doca_verbs_srq_destroy(RELEASED struct doca_verbs_srq *verbs_srq);
doca_error_t doca_verbs_srq_get_dpa_handle(
    struct doca_verbs_srq *verbs_srq, struct doca_dpa *dpa_ctx,
    OUT doca_dpa_dev_verbs_srq_t *dpa_srq_handle);
uint32_t doca_verbs_srq_get_srqn(const struct doca_verbs_srq *verbs_srq);
doca_error_t doca_verbs_srq_query(
    struct doca_verbs_srq *verbs_srq, struct doca_verbs_srq_init_attr *verbs_srq_init_attr);
