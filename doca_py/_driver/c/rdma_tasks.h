// DOCA RDMA: tasks of the host, for a data path on the CPU.
#pragma package doca-rdma
#pragma optional
#include <doca_rdma.h>

typedef int... doca_be32_t;
enum doca_rdma_opcode { ... };
enum doca_rdma_transport_type { ... };
typedef void (*doca_rdma_task_receive_completion_cb_t)(
    struct doca_rdma_task_receive *task, union doca_data task_user_data,
    union doca_data ctx_user_data);
typedef void (*doca_rdma_task_send_completion_cb_t)(
    struct doca_rdma_task_send *task, union doca_data task_user_data,
    union doca_data ctx_user_data);
typedef void (*doca_rdma_task_send_imm_completion_cb_t)(
    struct doca_rdma_task_send_imm *task, union doca_data task_user_data,
    union doca_data ctx_user_data);
typedef void (*doca_rdma_task_read_completion_cb_t)(
    struct doca_rdma_task_read *task, union doca_data task_user_data,
    union doca_data ctx_user_data);
typedef void (*doca_rdma_task_write_completion_cb_t)(
    struct doca_rdma_task_write *task, union doca_data task_user_data,
    union doca_data ctx_user_data);
typedef void (*doca_rdma_task_write_imm_completion_cb_t)(
    struct doca_rdma_task_write_imm *task, union doca_data task_user_data,
    union doca_data ctx_user_data);

// Settings and connections
doca_error_t doca_rdma_connection_disconnect(struct doca_rdma_connection *rdma_connection);
doca_error_t doca_rdma_set_send_queue_size(struct doca_rdma *rdma, uint32_t send_queue_size);
doca_error_t doca_rdma_set_max_send_buf_list_len(
    struct doca_rdma *rdma, uint32_t max_send_buf_list_len);
doca_error_t doca_rdma_set_transport_type(
    struct doca_rdma *rdma, enum doca_rdma_transport_type transport_type);
doca_error_t doca_rdma_set_mtu(struct doca_rdma *rdma, enum doca_mtu_size mtu);
doca_error_t doca_rdma_set_rnr_retry_count(struct doca_rdma *rdma, uint8_t rnr_retry_count);

// Receives
doca_error_t doca_rdma_cap_task_receive_is_supported(const struct doca_devinfo *devinfo);
doca_error_t doca_rdma_task_receive_set_conf(
    struct doca_rdma *rdma,
    KEPT(rdma) doca_rdma_task_receive_completion_cb_t successful_task_completion_cb,
    KEPT(rdma) doca_rdma_task_receive_completion_cb_t error_task_completion_cb, uint32_t num_tasks);
doca_error_t doca_rdma_task_receive_allocate_init(
    struct doca_rdma *rdma, struct doca_buf *dst_buf, union doca_data user_data,
    NEW struct doca_rdma_task_receive **task);
ALIAS struct doca_task *doca_rdma_task_receive_as_task(struct doca_rdma_task_receive *task);
void doca_rdma_task_receive_set_dst_buf(
    struct doca_rdma_task_receive *task, struct doca_buf *dst_buf);
struct doca_buf *doca_rdma_task_receive_get_dst_buf(const struct doca_rdma_task_receive *task);
enum doca_rdma_opcode doca_rdma_task_receive_get_result_opcode(
    const struct doca_rdma_task_receive *task);
uint32_t doca_rdma_task_receive_get_result_len(const struct doca_rdma_task_receive *task);
doca_be32_t doca_rdma_task_receive_get_result_immediate_data(
    const struct doca_rdma_task_receive *task);
const struct doca_rdma_connection *doca_rdma_task_receive_get_result_rdma_connection(
    const struct doca_rdma_task_receive *task);

// Sends
doca_error_t doca_rdma_task_send_set_conf(
    struct doca_rdma *rdma,
    KEPT(rdma) doca_rdma_task_send_completion_cb_t successful_task_completion_cb,
    KEPT(rdma) doca_rdma_task_send_completion_cb_t error_task_completion_cb, uint32_t num_tasks);
doca_error_t doca_rdma_task_send_allocate_init(
    struct doca_rdma *rdma, struct doca_rdma_connection *rdma_connection,
    const struct doca_buf *src_buf, union doca_data user_data,
    NEW struct doca_rdma_task_send **task);
ALIAS struct doca_task *doca_rdma_task_send_as_task(struct doca_rdma_task_send *task);
void doca_rdma_task_send_set_src_buf(
    struct doca_rdma_task_send *task, const struct doca_buf *src_buf);
const struct doca_buf *doca_rdma_task_send_get_src_buf(const struct doca_rdma_task_send *task);

// Sends with an immediate
doca_error_t doca_rdma_cap_task_send_imm_is_supported(const struct doca_devinfo *devinfo);
doca_error_t doca_rdma_task_send_imm_set_conf(
    struct doca_rdma *rdma,
    KEPT(rdma) doca_rdma_task_send_imm_completion_cb_t successful_task_completion_cb,
    KEPT(rdma) doca_rdma_task_send_imm_completion_cb_t error_task_completion_cb,
    uint32_t num_tasks);
doca_error_t doca_rdma_task_send_imm_allocate_init(
    struct doca_rdma *rdma, struct doca_rdma_connection *rdma_connection,
    const struct doca_buf *src_buf, doca_be32_t immediate_data, union doca_data user_data,
    NEW struct doca_rdma_task_send_imm **task);
ALIAS struct doca_task *doca_rdma_task_send_imm_as_task(struct doca_rdma_task_send_imm *task);
void doca_rdma_task_send_imm_set_src_buf(
    struct doca_rdma_task_send_imm *task, const struct doca_buf *src_buf);
void doca_rdma_task_send_imm_set_immediate_data(
    struct doca_rdma_task_send_imm *task, doca_be32_t immediate_data);
const struct doca_buf *doca_rdma_task_send_imm_get_src_buf(
    const struct doca_rdma_task_send_imm *task);

// Reads
doca_error_t doca_rdma_cap_task_read_is_supported(const struct doca_devinfo *devinfo);
doca_error_t doca_rdma_task_read_set_conf(
    struct doca_rdma *rdma,
    KEPT(rdma) doca_rdma_task_read_completion_cb_t successful_task_completion_cb,
    KEPT(rdma) doca_rdma_task_read_completion_cb_t error_task_completion_cb, uint32_t num_tasks);
doca_error_t doca_rdma_task_read_allocate_init(
    struct doca_rdma *rdma, struct doca_rdma_connection *rdma_connection,
    const struct doca_buf *src_buf, struct doca_buf *dst_buf, union doca_data user_data,
    NEW struct doca_rdma_task_read **task);
ALIAS struct doca_task *doca_rdma_task_read_as_task(struct doca_rdma_task_read *task);
void doca_rdma_task_read_set_src_buf(
    struct doca_rdma_task_read *task, const struct doca_buf *src_buf);
void doca_rdma_task_read_set_dst_buf(struct doca_rdma_task_read *task, struct doca_buf *dst_buf);
const struct doca_buf *doca_rdma_task_read_get_src_buf(const struct doca_rdma_task_read *task);
struct doca_buf *doca_rdma_task_read_get_dst_buf(const struct doca_rdma_task_read *task);
uint32_t doca_rdma_task_read_get_result_len(const struct doca_rdma_task_read *task);

// Writes
doca_error_t doca_rdma_cap_task_write_is_supported(const struct doca_devinfo *devinfo);
doca_error_t doca_rdma_task_write_set_conf(
    struct doca_rdma *rdma,
    KEPT(rdma) doca_rdma_task_write_completion_cb_t successful_task_completion_cb,
    KEPT(rdma) doca_rdma_task_write_completion_cb_t error_task_completion_cb, uint32_t num_tasks);
doca_error_t doca_rdma_task_write_allocate_init(
    struct doca_rdma *rdma, struct doca_rdma_connection *rdma_connection,
    const struct doca_buf *src_buf, struct doca_buf *dst_buf, union doca_data user_data,
    NEW struct doca_rdma_task_write **task);
ALIAS struct doca_task *doca_rdma_task_write_as_task(struct doca_rdma_task_write *task);
void doca_rdma_task_write_set_src_buf(
    struct doca_rdma_task_write *task, const struct doca_buf *src_buf);
void doca_rdma_task_write_set_dst_buf(struct doca_rdma_task_write *task, struct doca_buf *dst_buf);
const struct doca_buf *doca_rdma_task_write_get_src_buf(const struct doca_rdma_task_write *task);
struct doca_buf *doca_rdma_task_write_get_dst_buf(const struct doca_rdma_task_write *task);

// Writes with an immediate
doca_error_t doca_rdma_cap_task_write_imm_is_supported(const struct doca_devinfo *devinfo);
doca_error_t doca_rdma_task_write_imm_set_conf(
    struct doca_rdma *rdma,
    KEPT(rdma) doca_rdma_task_write_imm_completion_cb_t successful_task_completion_cb,
    KEPT(rdma) doca_rdma_task_write_imm_completion_cb_t error_task_completion_cb,
    uint32_t num_tasks);
doca_error_t doca_rdma_task_write_imm_allocate_init(
    struct doca_rdma *rdma, struct doca_rdma_connection *rdma_connection,
    const struct doca_buf *src_buf, struct doca_buf *dst_buf, doca_be32_t immediate_data,
    union doca_data user_data, NEW struct doca_rdma_task_write_imm **task);
ALIAS struct doca_task *doca_rdma_task_write_imm_as_task(struct doca_rdma_task_write_imm *task);
void doca_rdma_task_write_imm_set_src_buf(
    struct doca_rdma_task_write_imm *task, const struct doca_buf *src_buf);
void doca_rdma_task_write_imm_set_dst_buf(
    struct doca_rdma_task_write_imm *task, struct doca_buf *dst_buf);
void doca_rdma_task_write_imm_set_immediate_data(
    struct doca_rdma_task_write_imm *task, doca_be32_t immediate_data);
const struct doca_buf *doca_rdma_task_write_imm_get_src_buf(
    const struct doca_rdma_task_write_imm *task);
struct doca_buf *doca_rdma_task_write_imm_get_dst_buf(const struct doca_rdma_task_write_imm *task);
