// DOCA Core: progress engines, which run the callbacks of their contexts, and tasks.
#pragma package doca-common
#include <doca_pe.h>

typedef int... doca_notification_handle_t;
enum doca_pe_event_mode { ... };

// Progress engines
doca_error_t doca_pe_clear_notification(struct doca_pe *pe, doca_notification_handle_t handle);
doca_error_t doca_pe_connect_ctx(struct doca_pe *pe, struct doca_ctx *ctx);
doca_error_t doca_pe_create(NEW struct doca_pe **pe);
doca_error_t doca_pe_destroy(RELEASED struct doca_pe *pe);
doca_error_t doca_pe_get_notification_handle(
    const struct doca_pe *pe, OUT doca_notification_handle_t *handle);
doca_error_t doca_pe_get_num_inflight_tasks(
    const struct doca_pe *pe, OUT size_t *num_inflight_tasks);
uint8_t doca_pe_progress(struct doca_pe *pe);
doca_error_t doca_pe_request_notification(struct doca_pe *pe);
doca_error_t doca_pe_set_event_mode(struct doca_pe *pe, enum doca_pe_event_mode event_mode);

// Tasks. The status of doca_task_get_status is that of the task, and is raised like any other.
void doca_task_free(RELEASED struct doca_task *task);
struct doca_ctx *doca_task_get_ctx(const struct doca_task *task);
doca_error_t doca_task_get_status(const struct doca_task *task);
union doca_data doca_task_get_user_data(const struct doca_task *task);
void doca_task_set_user_data(struct doca_task *task, union doca_data user_data);
doca_error_t doca_task_submit(struct doca_task *task);
doca_error_t doca_task_submit_ex(struct doca_task *task, uint32_t flags);
doca_error_t doca_task_try_submit(struct doca_task *task);
