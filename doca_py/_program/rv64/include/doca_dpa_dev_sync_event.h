/* Sync events of the DOCA DPA device library. */
#pragma once

#include <doca_dpa_dev.h>

typedef uint64_t doca_dpa_dev_sync_event_t;
typedef uint64_t doca_dpa_dev_sync_event_remote_net_t;

void doca_dpa_dev_sync_event_get(doca_dpa_dev_sync_event_t event, uint64_t *value);
void doca_dpa_dev_sync_event_update_set(doca_dpa_dev_sync_event_t event, uint64_t value);
void doca_dpa_dev_sync_event_update_add(doca_dpa_dev_sync_event_t event, uint64_t value);
void doca_dpa_dev_sync_event_wait_gt(doca_dpa_dev_sync_event_t event, uint64_t value, uint64_t mask);
void doca_dpa_dev_sync_event_post_wait_gt(doca_dpa_dev_async_ops_t ops, doca_dpa_dev_sync_event_t event,
                                          uint64_t value);
void doca_dpa_dev_sync_event_post_wait_ne(doca_dpa_dev_async_ops_t ops, doca_dpa_dev_sync_event_t event,
                                          uint64_t value);
