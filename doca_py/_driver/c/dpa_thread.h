// DOCA DPA: threads, and the queues that wake them.
#pragma package doca-dpa
#include <doca_dpa.h>

typedef int... doca_dpa_dev_async_ops_t;
typedef int... doca_dpa_dev_completion_t;
typedef int... doca_dpa_dev_notification_completion_t;

// Thread groups
doca_error_t doca_dpa_thread_group_create(
    struct doca_dpa *dpa, unsigned int num_threads, NEW struct doca_dpa_tg **tg);
doca_error_t doca_dpa_thread_group_destroy(RELEASED struct doca_dpa_tg *tg);
doca_error_t doca_dpa_thread_group_get_num_threads(
    struct doca_dpa_tg *tg, OUT unsigned int *num_threads);
doca_error_t doca_dpa_thread_group_set_thread(
    struct doca_dpa_tg *tg, struct doca_dpa_thread *thread, unsigned int rank);
doca_error_t doca_dpa_thread_group_start(struct doca_dpa_tg *tg);
doca_error_t doca_dpa_thread_group_stop(struct doca_dpa_tg *tg);

// Threads
doca_error_t doca_dpa_thread_create(struct doca_dpa *dpa, NEW struct doca_dpa_thread **dpa_thread);
doca_error_t doca_dpa_thread_destroy(RELEASED struct doca_dpa_thread *dpa_thread);
doca_error_t doca_dpa_thread_get_affinity(
    struct doca_dpa_thread *dpa_thread, OUT const struct doca_dpa_eu_affinity **affinity);
SINCE(3.1) doca_error_t doca_dpa_thread_get_event_channel_enabled(
    const struct doca_dpa_thread *dpa_thread, OUT uint8_t *enabled);
doca_error_t doca_dpa_thread_get_func_arg(
    struct doca_dpa_thread *dpa_thread, OUT doca_dpa_func_t **func, OUT uint64_t *arg);
SINCE(3.1) doca_error_t doca_dpa_thread_get_group_affinity(
    const struct doca_dpa_thread *dpa_thread,
    OUT const struct doca_dpa_eu_group_affinity **affinity);
SINCE(3.0) doca_error_t doca_dpa_thread_get_id(
    struct doca_dpa_thread *dpa_thread, OUT uint32_t *dpa_thread_id);
doca_error_t doca_dpa_thread_get_local_storage(
    struct doca_dpa_thread *dpa_thread, OUT doca_dpa_dev_uintptr_t *dev_ptr);
SINCE(3.1) doca_error_t doca_dpa_thread_get_max_num_completions_per_event_channel(
    const struct doca_dpa_thread *dpa_thread, OUT uint32_t *max_completions);
doca_error_t doca_dpa_thread_run(struct doca_dpa_thread *dpa_thread);
doca_error_t doca_dpa_thread_set_affinity(
    struct doca_dpa_thread *dpa_thread, const struct doca_dpa_eu_affinity *affinity);
SINCE(3.1) doca_error_t doca_dpa_thread_set_event_channel_enabled(
    struct doca_dpa_thread *dpa_thread, uint8_t enabled);
doca_error_t doca_dpa_thread_set_func_arg(
    struct doca_dpa_thread *dpa_thread, KERNEL doca_dpa_func_t *func, uint64_t arg);
SINCE(3.1) doca_error_t doca_dpa_thread_set_group_affinity(
    struct doca_dpa_thread *dpa_thread, const struct doca_dpa_eu_group_affinity *affinity);
doca_error_t doca_dpa_thread_set_local_storage(
    struct doca_dpa_thread *dpa_thread, doca_dpa_dev_uintptr_t dev_ptr);
SINCE(3.1) doca_error_t doca_dpa_thread_set_max_num_completions_per_event_channel(
    struct doca_dpa_thread *dpa_thread, uint32_t max_completions);
doca_error_t doca_dpa_thread_start(struct doca_dpa_thread *dpa_thread);
doca_error_t doca_dpa_thread_stop(struct doca_dpa_thread *dpa_thread);

// Affinity
doca_error_t doca_dpa_eu_affinity_clear(struct doca_dpa_eu_affinity *affinity);
doca_error_t doca_dpa_eu_affinity_create(
    struct doca_dpa *dpa, NEW struct doca_dpa_eu_affinity **affinity);
doca_error_t doca_dpa_eu_affinity_destroy(RELEASED struct doca_dpa_eu_affinity *affinity);
doca_error_t doca_dpa_eu_affinity_get(
    struct doca_dpa_eu_affinity *affinity, OUT unsigned int *eu_id);
doca_error_t doca_dpa_eu_affinity_set(struct doca_dpa_eu_affinity *affinity, unsigned int eu_id);
SINCE(3.1) doca_error_t doca_dpa_eu_group_affinity_clear(
    struct doca_dpa_eu_group_affinity *affinity);
SINCE(3.1) doca_error_t doca_dpa_eu_group_affinity_create(
    struct doca_dpa *dpa, NEW struct doca_dpa_eu_group_affinity **affinity);
SINCE(3.1) doca_error_t doca_dpa_eu_group_affinity_destroy(
    RELEASED struct doca_dpa_eu_group_affinity *affinity);
SINCE(3.1) doca_error_t doca_dpa_eu_group_affinity_get(
    const struct doca_dpa_eu_group_affinity *affinity, OUT uint32_t *eu_group_id);
SINCE(3.1) doca_error_t doca_dpa_eu_group_affinity_set(
    struct doca_dpa_eu_group_affinity *affinity, uint32_t eu_group_id);

// Completions
doca_error_t doca_dpa_completion_create(
    struct doca_dpa *dpa, unsigned int queue_size, NEW struct doca_dpa_completion **dpa_comp);
doca_error_t doca_dpa_completion_destroy(RELEASED struct doca_dpa_completion *dpa_comp);
doca_error_t doca_dpa_completion_get_dpa_handle(
    struct doca_dpa_completion *dpa_comp, OUT doca_dpa_dev_completion_t *handle);
SINCE(3.1) doca_error_t doca_dpa_completion_get_id(
    const struct doca_dpa_completion *dpa_comp, OUT uint32_t *id);
doca_error_t doca_dpa_completion_get_queue_size(
    struct doca_dpa_completion *dpa_comp, OUT unsigned int *queue_size);
doca_error_t doca_dpa_completion_get_thread(
    struct doca_dpa_completion *dpa_comp, OUT struct doca_dpa_thread **dpa_thread);
doca_error_t doca_dpa_completion_set_thread(
    struct doca_dpa_completion *dpa_comp, struct doca_dpa_thread *dpa_thread);
doca_error_t doca_dpa_completion_start(struct doca_dpa_completion *dpa_comp);
doca_error_t doca_dpa_completion_stop(struct doca_dpa_completion *dpa_comp);

// Notifications
doca_error_t doca_dpa_notification_completion_create(
    struct doca_dpa *dpa, struct doca_dpa_thread *dpa_thread,
    NEW struct doca_dpa_notification_completion **notify_comp);
doca_error_t doca_dpa_notification_completion_destroy(
    RELEASED struct doca_dpa_notification_completion *notify_comp);
doca_error_t doca_dpa_notification_completion_get_dpa_handle(
    struct doca_dpa_notification_completion *notify_comp,
    OUT doca_dpa_dev_notification_completion_t *handle);
doca_error_t doca_dpa_notification_completion_get_thread(
    struct doca_dpa_notification_completion *notify_comp, OUT struct doca_dpa_thread **dpa_thread);
doca_error_t doca_dpa_notification_completion_start(
    struct doca_dpa_notification_completion *notify_comp);
doca_error_t doca_dpa_notification_completion_stop(
    struct doca_dpa_notification_completion *notify_comp);

// Async ops
doca_error_t doca_dpa_async_ops_attach(
    struct doca_dpa_async_ops *async_ops, struct doca_dpa_completion *dpa_comp);
doca_error_t doca_dpa_async_ops_create(
    struct doca_dpa *dpa, unsigned int queue_size, uint64_t user_data,
    NEW struct doca_dpa_async_ops **async_ops);
doca_error_t doca_dpa_async_ops_destroy(RELEASED struct doca_dpa_async_ops *async_ops);
doca_error_t doca_dpa_async_ops_get_dpa_handle(
    struct doca_dpa_async_ops *async_ops, OUT doca_dpa_dev_async_ops_t *handle);
doca_error_t doca_dpa_async_ops_get_queue_size(
    struct doca_dpa_async_ops *async_ops, OUT unsigned int *queue_size);
doca_error_t doca_dpa_async_ops_get_user_data(
    struct doca_dpa_async_ops *async_ops, OUT uint64_t *user_data);
doca_error_t doca_dpa_async_ops_start(struct doca_dpa_async_ops *async_ops);
doca_error_t doca_dpa_async_ops_stop(struct doca_dpa_async_ops *async_ops);
