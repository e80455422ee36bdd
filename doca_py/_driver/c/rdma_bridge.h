// DOCA Core: between DOCA's devices and the protection domains of libibverbs.
#pragma package doca-common
#pragma optional
#include <doca_rdma_bridge.h>

// Devices and keys
doca_error_t doca_rdma_bridge_get_dev_pd(const struct doca_dev *dev, OUT struct ibv_pd **pd);
doca_error_t doca_rdma_bridge_open_dev_from_pd(struct ibv_pd *pd, NEW struct doca_dev **dev);
doca_error_t doca_rdma_bridge_get_buf_mkey(
    const struct doca_buf *buf, struct doca_dev *dev, OUT uint32_t *mkey);
