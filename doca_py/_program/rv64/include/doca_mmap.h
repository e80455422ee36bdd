/* A host header. Headers shared with kernels include it for the handle types. */
#pragma once

#include <doca_compat.h>
#include <doca_error.h>
#include <stddef.h>
#include <stdint.h>

struct doca_mmap;

typedef uint32_t doca_dpa_dev_mmap_t;
