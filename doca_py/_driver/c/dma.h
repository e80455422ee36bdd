// DOCA DMA: copies between buffers, as tasks of the host.
#pragma package doca-dma
#pragma optional
#include <doca_dma.h>

typedef void (*doca_dma_task_memcpy_completion_cb_t)(
    struct doca_dma_task_memcpy *task, union doca_data task_user_data,
    union doca_data ctx_user_data);

// Capabilities
doca_error_t doca_dma_cap_task_memcpy_is_supported(const struct doca_devinfo *devinfo);
doca_error_t doca_dma_cap_get_max_num_tasks(struct doca_dma *dma, OUT uint32_t *max_num_tasks);
doca_error_t doca_dma_cap_task_memcpy_get_max_buf_list_len(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_buf_list_len);
doca_error_t doca_dma_cap_task_memcpy_get_max_buf_size(
    const struct doca_devinfo *devinfo, OUT uint64_t *buf_size);

// Life cycle
doca_error_t doca_dma_create(struct doca_dev *dev, NEW struct doca_dma **dma);
doca_error_t doca_dma_destroy(RELEASED struct doca_dma *dma);
ALIAS struct doca_ctx *doca_dma_as_ctx(struct doca_dma *dma);

// Copy tasks
doca_error_t doca_dma_task_memcpy_set_conf(
    struct doca_dma *dma, KEPT(dma) doca_dma_task_memcpy_completion_cb_t task_completion_cb,
    KEPT(dma) doca_dma_task_memcpy_completion_cb_t task_error_cb, uint32_t num_memcpy_tasks);
doca_error_t doca_dma_task_memcpy_alloc_init(
    struct doca_dma *dma, const struct doca_buf *src, struct doca_buf *dst,
    union doca_data user_data, NEW struct doca_dma_task_memcpy **task);
ALIAS struct doca_task *doca_dma_task_memcpy_as_task(struct doca_dma_task_memcpy *task);
void doca_dma_task_memcpy_set_src(struct doca_dma_task_memcpy *task, const struct doca_buf *src);
const struct doca_buf *doca_dma_task_memcpy_get_src(const struct doca_dma_task_memcpy *task);
void doca_dma_task_memcpy_set_dst(struct doca_dma_task_memcpy *task, struct doca_buf *dst);
struct doca_buf *doca_dma_task_memcpy_get_dst(const struct doca_dma_task_memcpy *task);
