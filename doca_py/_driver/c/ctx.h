// DOCA Core: what every library's context has in common.
#pragma package doca-common
#include <doca_ctx.h>

enum doca_ctx_states { ... };
typedef void (*doca_ctx_state_changed_callback_t)(
    const union doca_data user_data, struct doca_ctx *ctx, enum doca_ctx_states prev_state,
    enum doca_ctx_states next_state);

// Life cycle
doca_error_t doca_ctx_get_state(const struct doca_ctx *ctx, OUT enum doca_ctx_states *state);
doca_error_t doca_ctx_set_datapath_on_dpa(struct doca_ctx *ctx, struct doca_dpa *dpa_dev);
doca_error_t doca_ctx_start(struct doca_ctx *ctx);
doca_error_t doca_ctx_stop(struct doca_ctx *ctx);

// Callbacks and tasks
void doca_ctx_flush_tasks(struct doca_ctx *ctx);
doca_error_t doca_ctx_get_num_inflight_tasks(
    const struct doca_ctx *ctx, OUT size_t *num_inflight_tasks);
doca_error_t doca_ctx_get_user_data(const struct doca_ctx *ctx, OUT union doca_data *user_data);
doca_error_t doca_ctx_set_state_changed_cb(
    struct doca_ctx *ctx, KEPT(ctx) doca_ctx_state_changed_callback_t cb);
doca_error_t doca_ctx_set_user_data(struct doca_ctx *ctx, union doca_data user_data);
