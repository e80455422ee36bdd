/* doca_py's stand-in for DOCA's host headers. Each of them includes this one.
 * A line that starts with @ is filled in from the package's declarations. */
#ifndef DOCA_PY_DOCA_H
#define DOCA_PY_DOCA_H

#include <doca_py/base.h>

DOCA_PY_BEGIN

@types

#define DOCA_VERSION_CALC(major, minor, patch) \
    ((size_t)((major) << 24 | (minor) << 16 | (patch) * 1000))
#define DOCA_VERSION_OFFICIAL DOCA_VERSION_CALC(DOCA_VERSION_MAJOR, DOCA_VERSION_MINOR, 0)
#define DOCA_VERSION_EQ_CURRENT(...) (DOCA_VERSION_CALC(__VA_ARGS__) == DOCA_VERSION_OFFICIAL)
#define DOCA_VERSION_LTE_CURRENT(...) (DOCA_VERSION_CALC(__VA_ARGS__) <= DOCA_VERSION_OFFICIAL)

#define DOCA_USED __attribute__((used))
#define DOCA_STABLE
#define DOCA_EXPERIMENTAL
#define doca_likely(condition) __builtin_expect((condition) != 0, 1)
#define doca_unlikely(condition) __builtin_expect((condition) != 0, 0)
#define DOCA_IS_ERROR(status) ((status) != DOCA_SUCCESS)
#define DOCA_ERROR_PROPAGATE(first, later) \
    ((void)((first) == DOCA_SUCCESS && ((first) = (later)) == DOCA_SUCCESS))

#define DOCA_GID_BYTE_LENGTH 16
#define DOCA_DEVINFO_VUID_SIZE 128
#define DOCA_DEVINFO_IPV4_ADDR_SIZE 4
#define DOCA_DEVINFO_IPV6_ADDR_SIZE 16
#define DOCA_DEVINFO_MAC_ADDR_SIZE 6
#define DOCA_DEVINFO_REP_VUID_SIZE 128
#define DOCA_DEVINFO_REP_PCI_ADDR_SIZE 13
#define DOCA_DEVINFO_REP_PCI_BDF_SIZE 8
#define doca_event_invalid_handle (-1)

typedef int doca_event_handle_t;
typedef uint16_t doca_be16_t;
typedef uint64_t doca_be64_t;

enum doca_devinfo_rep_filter {
    DOCA_DEVINFO_REP_FILTER_ALL = 0,
    DOCA_DEVINFO_REP_FILTER_NET = 2,
    DOCA_DEVINFO_REP_FILTER_EMULATED = 4
};

union doca_data {
    void *ptr;
    uint64_t u64;
};

@functions

DOCA_PY_END

#endif
