// DOCA Core: memory maps, buffers and buffer arrays.
#pragma package doca-common
#include <doca_buf.h>
#include <doca_buf_array.h>
#include <doca_buf_inventory.h>
#include <doca_buf_pool.h>
#include <doca_mmap.h>

typedef int... doca_dpa_dev_mmap_t;
typedef int... doca_dpa_dev_buf_arr_t;

// Memory maps
doca_error_t doca_mmap_add_dev(struct doca_mmap *mmap, struct doca_dev *dev);
doca_error_t doca_mmap_cap_is_create_from_export_pci_supported(
    const struct doca_devinfo *devinfo, OUT uint8_t *from_export);
doca_error_t doca_mmap_cap_is_export_pci_supported(
    const struct doca_devinfo *devinfo, OUT uint8_t *mmap_export);
doca_error_t doca_mmap_create(NEW struct doca_mmap **mmap);
doca_error_t doca_mmap_create_from_export(
    const union doca_data *user_data, BLOB const void *export_desc,
    LENGTH(export_desc) size_t export_desc_len, struct doca_dev *dev, NEW struct doca_mmap **mmap);
doca_error_t doca_mmap_destroy(RELEASED struct doca_mmap *mmap);
doca_error_t doca_mmap_dev_get_dpa_handle(
    struct doca_mmap *mmap, const struct doca_dev *dev, OUT doca_dpa_dev_mmap_t *dpa_mmap_handle);
doca_error_t doca_mmap_enable_thread_safety(struct doca_mmap *mmap);
doca_error_t doca_mmap_export_pci(
    struct doca_mmap *mmap, const struct doca_dev *dev, EXPORT const void **export_desc,
    LENGTH(export_desc) size_t *export_desc_len);
doca_error_t doca_mmap_export_rdma(
    struct doca_mmap *mmap, const struct doca_dev *dev, EXPORT const void **export_desc,
    LENGTH(export_desc) size_t *export_desc_len);
doca_error_t doca_mmap_get_exported(const struct doca_mmap *mmap, OUT uint8_t *exported);
doca_error_t doca_mmap_get_from_export(const struct doca_mmap *mmap, OUT uint8_t *from_export);
doca_error_t doca_mmap_get_max_num_devices(
    const struct doca_mmap *mmap, OUT uint32_t *max_num_devices);
doca_error_t doca_mmap_get_memrange(
    const struct doca_mmap *mmap, ADDRESS void **addr, OUT size_t *len);
doca_error_t doca_mmap_get_num_bufs(const struct doca_mmap *mmap, OUT uint32_t *num_bufs);
doca_error_t doca_mmap_rm_dev(struct doca_mmap *mmap, struct doca_dev *dev);
doca_error_t doca_mmap_set_dpa_memrange(
    struct doca_mmap *mmap, struct doca_dpa *dpa, uint64_t dpa_addr, size_t len);
doca_error_t doca_mmap_set_max_num_devices(struct doca_mmap *mmap, uint32_t max_num_devices);
doca_error_t doca_mmap_set_memrange(
    struct doca_mmap *mmap, BUFFER(len) KEPT(mmap) void *addr, size_t len);
doca_error_t doca_mmap_set_permissions(struct doca_mmap *mmap, uint32_t access_mask);
doca_error_t doca_mmap_start(struct doca_mmap *mmap);
doca_error_t doca_mmap_stop(struct doca_mmap *mmap);

// Buffer arrays
doca_error_t doca_buf_arr_create(size_t num_elem, NEW struct doca_buf_arr **buf_arr);
doca_error_t doca_buf_arr_destroy(RELEASED struct doca_buf_arr *buf_arr);
doca_error_t doca_buf_arr_get_dpa_handle(
    const struct doca_buf_arr *buf_arr, OUT doca_dpa_dev_buf_arr_t *dpa_buf_arr);
doca_error_t doca_buf_arr_set_params(
    struct doca_buf_arr *buf_arr, struct doca_mmap *mmap, size_t elem_size, uint64_t start_offset);
doca_error_t doca_buf_arr_set_target_dpa(
    struct doca_buf_arr *buf_arr, struct doca_dpa *dpa_handler);
doca_error_t doca_buf_arr_start(struct doca_buf_arr *buf_arr);
doca_error_t doca_buf_arr_stop(struct doca_buf_arr *buf_arr);

// Buffers
doca_error_t doca_buf_dec_refcount(struct doca_buf *buf, OPTIONAL OUT uint16_t *refcount);
doca_error_t doca_buf_get_data(const struct doca_buf *buf, ADDRESS void **data);
doca_error_t doca_buf_get_data_len(const struct doca_buf *buf, OUT size_t *data_len);
doca_error_t doca_buf_set_data(
    struct doca_buf *buf, BUFFER(data_len) UNREAD void *data, size_t data_len);
doca_error_t doca_buf_inventory_buf_get_by_addr(
    struct doca_buf_inventory *inventory, struct doca_mmap *mmap, BUFFER(len) UNREAD void *addr,
    size_t len, NEW struct doca_buf **buf);
doca_error_t doca_buf_inventory_buf_get_by_args(
    struct doca_buf_inventory *inventory, struct doca_mmap *mmap, BUFFER(len) UNREAD void *addr,
    size_t len, BUFFER(data_len) UNREAD void *data, size_t data_len, NEW struct doca_buf **buf);
doca_error_t doca_buf_inventory_buf_get_by_data(
    struct doca_buf_inventory *inventory, struct doca_mmap *mmap,
    BUFFER(data_len) UNREAD void *data, size_t data_len, NEW struct doca_buf **buf);
doca_error_t doca_buf_inventory_create(
    size_t num_elements, NEW struct doca_buf_inventory **inventory);
doca_error_t doca_buf_inventory_destroy(RELEASED struct doca_buf_inventory *inventory);
doca_error_t doca_buf_inventory_start(struct doca_buf_inventory *inventory);
doca_error_t doca_buf_inventory_stop(struct doca_buf_inventory *inventory);

// Lengths, references and lists of buffers
doca_error_t doca_buf_get_head(const struct doca_buf *buf, ADDRESS void **head);
doca_error_t doca_buf_get_len(const struct doca_buf *buf, OUT size_t *len);
doca_error_t doca_buf_reset_data_len(struct doca_buf *buf);
doca_error_t doca_buf_set_data_len(struct doca_buf *buf, size_t data_len);
doca_error_t doca_buf_inc_refcount(struct doca_buf *buf, OPTIONAL OUT uint16_t *refcount);
doca_error_t doca_buf_get_refcount(const struct doca_buf *buf, OUT uint16_t *refcount);
doca_error_t doca_buf_get_next_in_list(struct doca_buf *buf, OUT struct doca_buf **next_buf);
doca_error_t doca_buf_get_list_len(const struct doca_buf *buf, OUT uint32_t *num_elements);
doca_error_t doca_buf_chain_list(struct doca_buf *list1, struct doca_buf *list2);
doca_error_t doca_buf_unchain_list(struct doca_buf *list1, struct doca_buf *list2);

// Pools of buffers
doca_error_t doca_buf_pool_buf_alloc(struct doca_buf_pool *buf_pool, NEW struct doca_buf **buf);
doca_error_t doca_buf_pool_create(
    size_t num_elements, size_t element_size, const struct doca_mmap *mmap,
    NEW struct doca_buf_pool **buf_pool);
doca_error_t doca_buf_pool_destroy(RELEASED struct doca_buf_pool *buf_pool);
doca_error_t doca_buf_pool_start(struct doca_buf_pool *buf_pool);
doca_error_t doca_buf_pool_stop(struct doca_buf_pool *buf_pool);
