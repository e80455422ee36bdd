/* rdma-core's own header where it is installed. Otherwise the part of it that the fake models,
 * with the same layouts. A line that starts with @ is filled in from the package's declarations. */
#pragma GCC system_header
#if !defined(DOCA_PY_OWN_HEADERS) && __has_include_next(<infiniband/verbs.h>)
#include_next <infiniband/verbs.h>
#elif !defined(DOCA_PY_VERBS_H)
#define DOCA_PY_VERBS_H

#include <doca_py/base.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/types.h>

DOCA_PY_BEGIN

@types

struct ibv_device {
    void *reserved[3];
    char name[64];
};

struct ibv_context {
    struct ibv_device *device;
};

struct ibv_mr {
    struct ibv_context *context;
    struct ibv_pd *pd;
    void *addr;
    size_t length;
    uint32_t handle, lkey, rkey;
};

union ibv_gid {
    uint8_t raw[16];
    struct { uint64_t subnet_prefix, interface_id; } global;
};

struct ibv_port_attr {
    enum ibv_port_state state;
    enum ibv_mtu max_mtu, active_mtu;
    int gid_tbl_len;
    uint32_t port_cap_flags, max_msg_sz, bad_pkey_cntr, qkey_viol_cntr;
    uint16_t pkey_tbl_len, lid, sm_lid;
    uint8_t lmc, max_vl_num, sm_sl, subnet_timeout, init_type_reply, active_width, active_speed;
    uint8_t phys_state, link_layer, flags;
    uint16_t port_cap_flags2;
};

@functions

DOCA_PY_END

#endif
