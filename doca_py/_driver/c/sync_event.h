// DOCA Core: sync events.
#pragma package doca-common
#include <doca_sync_event.h>

typedef int... doca_dpa_dev_sync_event_t;
typedef int... doca_dpa_dev_sync_event_remote_net_t;

// Capabilities
doca_error_t doca_sync_event_cap_is_export_to_dpa_supported(const struct doca_devinfo *devinfo);
doca_error_t doca_sync_event_cap_is_export_to_remote_net_supported(
    const struct doca_devinfo *devinfo);
doca_error_t doca_sync_event_cap_remote_net_is_create_from_export_supported(
    const struct doca_devinfo *devinfo);
doca_error_t doca_sync_event_cap_remote_net_is_export_to_dpa_supported(
    const struct doca_devinfo *devinfo);

// Events of other hosts
doca_error_t doca_sync_event_export_to_remote_net(
    struct doca_sync_event *event, EXPORT const uint8_t **data, LENGTH(data) size_t *sz);
doca_error_t doca_sync_event_remote_net_create_from_export(
    struct doca_dev *dev, BLOB const uint8_t *data, LENGTH(data) size_t sz,
    NEW struct doca_sync_event_remote_net **event);
doca_error_t doca_sync_event_remote_net_destroy(RELEASED struct doca_sync_event_remote_net *event);
doca_error_t doca_sync_event_remote_net_get_dpa_handle(
    struct doca_sync_event_remote_net *event, struct doca_dpa *dpa,
    OUT doca_dpa_dev_sync_event_remote_net_t *dpa_remote_event);

// Reading, updating and waiting
doca_error_t doca_sync_event_get(struct doca_sync_event *event, OUT uint64_t *value);
doca_error_t doca_sync_event_update_add(
    struct doca_sync_event *event, uint64_t value, OUT uint64_t *fetched);
doca_error_t doca_sync_event_update_set(struct doca_sync_event *event, uint64_t value);
doca_error_t doca_sync_event_wait_eq(struct doca_sync_event *event, uint64_t value, uint64_t mask);
doca_error_t doca_sync_event_wait_eq_yield(
    struct doca_sync_event *event, uint64_t value, uint64_t mask);
doca_error_t doca_sync_event_wait_gt(struct doca_sync_event *event, uint64_t value, uint64_t mask);
doca_error_t doca_sync_event_wait_gt_yield(
    struct doca_sync_event *event, uint64_t value, uint64_t mask);
doca_error_t doca_sync_event_wait_neq(struct doca_sync_event *event, uint64_t value, uint64_t mask);
doca_error_t doca_sync_event_wait_neq_yield(
    struct doca_sync_event *event, uint64_t value, uint64_t mask);

// Life cycle
doca_error_t doca_sync_event_add_publisher_location_cpu(
    struct doca_sync_event *event, struct doca_dev *dev);
doca_error_t doca_sync_event_add_publisher_location_dpa(
    struct doca_sync_event *event, struct doca_dpa *dpa);
doca_error_t doca_sync_event_add_publisher_location_remote_net(struct doca_sync_event *event);
doca_error_t doca_sync_event_add_subscriber_location_cpu(
    struct doca_sync_event *event, struct doca_dev *dev);
doca_error_t doca_sync_event_add_subscriber_location_dpa(
    struct doca_sync_event *event, struct doca_dpa *dpa);
ALIAS struct doca_ctx *doca_sync_event_as_ctx(struct doca_sync_event *event);
doca_error_t doca_sync_event_create(NEW struct doca_sync_event **event);
doca_error_t doca_sync_event_destroy(RELEASED struct doca_sync_event *event);
doca_error_t doca_sync_event_get_dpa_handle(
    struct doca_sync_event *event, struct doca_dpa *dpa,
    OUT doca_dpa_dev_sync_event_t *dpa_dev_se_handle);
doca_error_t doca_sync_event_set_doca_buf(struct doca_sync_event *event, struct doca_buf *buf);
doca_error_t doca_sync_event_start(struct doca_sync_event *event);
doca_error_t doca_sync_event_stop(struct doca_sync_event *event);
