// The libibverbs calls under FlexIO and DOCA Verbs.
#pragma package libibverbs
#include <infiniband/verbs.h>

enum ibv_mtu { ... };
enum ibv_port_state { ... };

union ibv_gid { uint8_t raw[16]; };
struct ibv_mr { size_t length; uint32_t lkey; uint32_t rkey; };
struct ibv_pd { struct ibv_context *context; };
struct ibv_port_attr {
    enum ibv_port_state state; enum ibv_mtu active_mtu; int gid_tbl_len; uint8_t link_layer; };

// Devices, protection domains and memory regions
NONNULL LIST struct ibv_device **ibv_get_device_list(LENGTH(return) int *num_devices);
void ibv_free_device_list(RELEASED LISTED struct ibv_device **list);
const char *ibv_get_device_name(struct ibv_device *device);
NONNULL NEW struct ibv_context *ibv_open_device(KEPT(return) struct ibv_device *device);
ERRNO int ibv_close_device(RELEASED struct ibv_context *context);
NONNULL NEW struct ibv_pd *ibv_alloc_pd(struct ibv_context *context);
ERRNO int ibv_dealloc_pd(RELEASED struct ibv_pd *pd);
NONNULL NEW struct ibv_mr *ibv_reg_mr(
    struct ibv_pd *pd, BUFFER(length) KEPT(return) void *addr, size_t length, int access);
ERRNO int ibv_dereg_mr(RELEASED struct ibv_mr *mr);

// Ports
ERRNO int ibv_query_gid(
    struct ibv_context *context, uint8_t port_num, int index, OUT BYTES union ibv_gid *gid);
ERRNO int ibv_query_port(
    struct ibv_context *context, uint8_t port_num, OUT struct ibv_port_attr *port_attr);
