// Functions that ordinary hosts link with and the binding has no use for, written as those in
// _driver/c are. Each fails by name when it is called, unless host/library.py has it.
#pragma package none

// Representors, and more of a device's properties
doca_error_t doca_dev_rep_close(struct doca_dev_rep *dev);
doca_error_t doca_dev_rep_open(struct doca_devinfo_rep *devinfo, struct doca_dev_rep **dev_rep);
struct doca_devinfo_rep *doca_dev_rep_as_devinfo(struct doca_dev_rep *dev_rep);
doca_error_t doca_devinfo_rep_cap_is_filter_net_supported(
    const struct doca_devinfo *devinfo, OUT uint8_t *filter_net_supported);
doca_error_t doca_devinfo_rep_create_list(
    struct doca_dev *dev, int filter, struct doca_devinfo_rep ***dev_list_rep,
    uint32_t *nb_devs_rep);
doca_error_t doca_devinfo_rep_destroy_list(struct doca_devinfo_rep **dev_list_rep);
doca_error_t doca_devinfo_rep_get_iface_name(
    const struct doca_devinfo_rep *devinfo_rep, char *iface_name, uint32_t size);
doca_error_t doca_devinfo_rep_get_pci_addr_str(
    const struct doca_devinfo_rep *devinfo_rep, char *pci_addr_str);
doca_error_t doca_devinfo_rep_get_vuid(
    const struct doca_devinfo_rep *devinfo_rep, char *rep_vuid, uint32_t size);
doca_error_t doca_devinfo_rep_is_equal_pci_addr(
    const struct doca_devinfo_rep *devinfo_rep, const char *pci_addr_str, uint8_t *is_equal);
doca_error_t doca_devinfo_get_active_rate(
    const struct doca_devinfo *devinfo, uint64_t *active_rate);
doca_error_t doca_devinfo_get_ipv4_addr(
    const struct doca_devinfo *devinfo, uint8_t *ipv4_addr, uint32_t size);
doca_error_t doca_devinfo_get_ipv6_addr(
    const struct doca_devinfo *devinfo, uint8_t *ipv6_addr, uint32_t size);
doca_error_t doca_devinfo_get_mac_addr(
    const struct doca_devinfo *devinfo, uint8_t *mac_addr, uint32_t size);

// These are known from calls in samples only. The resources file's layout is not known.
SINCE(3.0) doca_error_t doca_devinfo_get_sf_index(
    const struct doca_devinfo *devinfo, uint32_t *sf_index);
SINCE(3.0) flexio_status flexio_resources_create(
    const char *key, const char *buffer, size_t size, NEW struct flexio_resource **resources);
SINCE(3.0) void flexio_resources_destroy(struct flexio_resource *resources);
SINCE(3.0) int flexio_resources_get_eugs_num(struct flexio_resource *resources);
SINCE(3.0) uint32_t *flexio_resources_get_eus(struct flexio_resource *resources);
SINCE(3.0) uint32_t flexio_resources_get_eus_num(struct flexio_resource *resources);

NONNULL struct ibv_mr *ibv_reg_mr_iova(
    struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, int access);
