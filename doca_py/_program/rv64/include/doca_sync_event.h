/* A host header. Headers shared with kernels include it for the handle types. */
#pragma once

#include <doca_compat.h>
#include <doca_error.h>
#include <stddef.h>
#include <stdint.h>

struct doca_sync_event;
struct doca_sync_event_remote_net;

typedef uint64_t doca_dpa_dev_sync_event_t;
typedef uint64_t doca_dpa_dev_sync_event_remote_net_t;
