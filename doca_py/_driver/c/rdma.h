// DOCA RDMA, as far as a data path on the DPA needs it. The whole library may be absent.
#pragma package doca-rdma
#include <doca_rdma.h>

typedef int... doca_dpa_dev_rdma_t;

// Settings
doca_error_t doca_rdma_cap_task_send_is_supported(const struct doca_devinfo *devinfo);
doca_error_t doca_rdma_set_gid_index(struct doca_rdma *rdma, uint32_t gid_index);
doca_error_t doca_rdma_set_grh_enabled(struct doca_rdma *rdma, uint8_t grh_enabled);
doca_error_t doca_rdma_set_max_num_connections(
    struct doca_rdma *rdma, uint16_t max_num_connections);
doca_error_t doca_rdma_set_permissions(struct doca_rdma *rdma, uint32_t permissions);
doca_error_t doca_rdma_set_recv_queue_size(struct doca_rdma *rdma, uint32_t recv_queue_size);
doca_error_t doca_rdma_task_receive_set_dst_buf_list_len(
    struct doca_rdma *rdma, uint32_t buf_list_len);

// Life cycle and connections
ALIAS struct doca_ctx *doca_rdma_as_ctx(struct doca_rdma *rdma);
doca_error_t doca_rdma_connect(
    struct doca_rdma *rdma, BLOB const void *remote_rdma_conn_details,
    LENGTH(remote_rdma_conn_details) size_t remote_rdma_conn_details_size,
    struct doca_rdma_connection *rdma_connection);
doca_error_t doca_rdma_connection_get_id(
    const struct doca_rdma_connection *rdma_connection, OUT uint32_t *connection_id);
doca_error_t doca_rdma_create(struct doca_dev *dev, NEW struct doca_rdma **rdma);
doca_error_t doca_rdma_destroy(RELEASED struct doca_rdma *rdma);
doca_error_t doca_rdma_dpa_completion_attach(
    struct doca_rdma *rdma, struct doca_dpa_completion *dpa_comp);
doca_error_t doca_rdma_export(
    struct doca_rdma *rdma, EXPORT const void **local_rdma_conn_details,
    LENGTH(local_rdma_conn_details) size_t *local_rdma_conn_details_size,
    OUT struct doca_rdma_connection **rdma_connection);
doca_error_t doca_rdma_get_dpa_handle(struct doca_rdma *rdma, OUT doca_dpa_dev_rdma_t *dpa_rdma);
