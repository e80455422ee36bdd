// DOCA DPA: contexts, the heap, RPCs and launches.
#pragma package doca-dpa
#include <doca_dpa.h>

typedef int... doca_dpa_dev_t;
typedef int... doca_dpa_dev_hash_table_t;
typedef int... doca_dpa_dev_log_level_t;
typedef int... doca_dpa_dev_uintptr_t;
typedef void doca_dpa_func_t(void);

// Capabilities
SINCE(3.1) doca_error_t doca_dpa_cap_event_channel_is_supported(const struct doca_devinfo *devinfo);
SINCE(3.1) doca_error_t doca_dpa_cap_get_max_kernel_time_alive_supported(
    const struct doca_devinfo *devinfo, OUT uint64_t *value);
SINCE(3.1) doca_error_t doca_dpa_cap_get_max_num_completions_per_event_channel(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_completions);
SINCE(3.1) doca_error_t doca_dpa_cap_get_max_num_event_channels(
    const struct doca_devinfo *devinfo, OUT uint32_t *max_event_channels);
doca_error_t doca_dpa_cap_is_supported(const struct doca_devinfo *devinfo);

// Logs and traces
doca_error_t doca_dpa_get_log_level(struct doca_dpa *dpa, OUT doca_dpa_dev_log_level_t *log_level);
doca_error_t doca_dpa_log_file_get_path(
    struct doca_dpa *dpa, TEXT(4096) char *file_path, LENGTH(file_path) uint32_t *file_path_len);
doca_error_t doca_dpa_log_file_set_path(struct doca_dpa *dpa, const char *file_path);
doca_error_t doca_dpa_set_log_level(struct doca_dpa *dpa, doca_dpa_dev_log_level_t log_level);
doca_error_t doca_dpa_trace_file_get_path(
    struct doca_dpa *dpa, TEXT(4096) char *file_path, LENGTH(file_path) uint32_t *file_path_len);
doca_error_t doca_dpa_trace_file_set_path(struct doca_dpa *dpa, const char *file_path);

// The heap
doca_error_t doca_dpa_d2h_buf_memcpy(
    struct doca_dpa *dpa, struct doca_buf *buf, doca_dpa_dev_uintptr_t src_ptr, size_t size);
doca_error_t doca_dpa_d2h_memcpy(
    struct doca_dpa *dpa, WRITABLE(size) void *dst_ptr, doca_dpa_dev_uintptr_t src_ptr,
    size_t size);
doca_error_t doca_dpa_h2d_buf_memcpy(
    struct doca_dpa *dpa, doca_dpa_dev_uintptr_t dst_ptr, struct doca_buf *buf, size_t size);
doca_error_t doca_dpa_h2d_memcpy(
    struct doca_dpa *dpa, doca_dpa_dev_uintptr_t dst_ptr, BUFFER(size) void *src_ptr, size_t size);
doca_error_t doca_dpa_mem_alloc(
    struct doca_dpa *dpa, size_t size, OUT doca_dpa_dev_uintptr_t *dev_ptr);
doca_error_t doca_dpa_mem_free(struct doca_dpa *dpa, doca_dpa_dev_uintptr_t dev_ptr);
doca_error_t doca_dpa_memset(
    struct doca_dpa *dpa, doca_dpa_dev_uintptr_t dev_ptr, int value, size_t size);

// Running kernels
doca_error_t doca_dpa_kernel_launch_update_add(
    struct doca_dpa *dpa, struct doca_sync_event *wait_event, uint64_t wait_threshold,
    struct doca_sync_event *comp_event, uint64_t comp_count, unsigned int num_threads,
    KERNEL doca_dpa_func_t *func, ...);
doca_error_t doca_dpa_kernel_launch_update_set(
    struct doca_dpa *dpa, struct doca_sync_event *wait_event, uint64_t wait_threshold,
    struct doca_sync_event *comp_event, uint64_t comp_count, unsigned int num_threads,
    KERNEL doca_dpa_func_t *func, ...);
doca_error_t doca_dpa_rpc(
    struct doca_dpa *dpa, KERNEL doca_dpa_func_t *func, OUT uint64_t *retval, ...);

// Hash tables
doca_error_t doca_dpa_hash_table_create(
    struct doca_dpa *dpa, unsigned int num_entries, NEW struct doca_dpa_hash_table **ht);
doca_error_t doca_dpa_hash_table_destroy(RELEASED struct doca_dpa_hash_table *ht);
doca_error_t doca_dpa_hash_table_get_dpa_handle(
    struct doca_dpa_hash_table *ht, OUT doca_dpa_dev_hash_table_t *ht_handle);

// Validation resources
SINCE(3.1) doca_error_t doca_dpa_get_validation_resources(
    const struct doca_dpa *dpa, OUT struct doca_dpa_resources **resources);
SINCE(3.1) doca_error_t doca_dpa_resources_destroy(RELEASED struct doca_dpa_resources *resources);
SINCE(3.1) doca_error_t doca_dpa_resources_get_eu_groups(
    const struct doca_dpa_resources *resources, uint32_t num_eu_groups,
    ARRAY(num_eu_groups) uint32_t *eu_groups);
SINCE(3.1) doca_error_t doca_dpa_resources_get_eus(
    const struct doca_dpa_resources *resources, uint32_t num_eus, ARRAY(num_eus) uint32_t *eus);
SINCE(3.1) doca_error_t doca_dpa_resources_get_num_eu_groups(
    const struct doca_dpa_resources *resources, OUT uint32_t *num_eu_groups);
SINCE(3.1) doca_error_t doca_dpa_set_validation_resources(
    struct doca_dpa *dpa, struct doca_dpa_resources *resources);

// Contexts and apps
doca_error_t doca_dpa_app_get_name(
    struct doca_dpa_app *app, TEXT(4096) char *app_name, LENGTH(app_name) uint32_t *app_name_len);
doca_error_t doca_dpa_create(struct doca_dev *dev, NEW struct doca_dpa **dpa);
doca_error_t doca_dpa_destroy(RELEASED struct doca_dpa *dpa);
doca_error_t doca_dpa_device_extend(
    struct doca_dpa *dpa, struct doca_dev *other_dev, NEW struct doca_dpa **extended_dpa);
doca_error_t doca_dpa_get_app(struct doca_dpa *dpa, OUT struct doca_dpa_app **app);
doca_error_t doca_dpa_get_core_num(struct doca_dpa *dpa, OUT unsigned int *num_cores);
doca_error_t doca_dpa_get_dpa_handle(struct doca_dpa *dpa, OUT doca_dpa_dev_t *handle);
doca_error_t doca_dpa_get_kernel_max_run_time(
    const struct doca_dpa *dpa, OUT unsigned long long *value);
doca_error_t doca_dpa_get_max_threads_per_kernel(
    const struct doca_dpa *dpa, OUT unsigned int *value);
doca_error_t doca_dpa_get_num_eus_per_core(struct doca_dpa *dpa, OUT unsigned int *eus_per_core);
doca_error_t doca_dpa_get_total_num_eus_available(
    struct doca_dpa *dpa, OUT unsigned int *total_num_eus);
doca_error_t doca_dpa_peek_at_last_error(const struct doca_dpa *dpa);
doca_error_t doca_dpa_set_app(struct doca_dpa *dpa, struct doca_dpa_app *app);
doca_error_t doca_dpa_start(struct doca_dpa *dpa);
doca_error_t doca_dpa_stop(struct doca_dpa *dpa);
