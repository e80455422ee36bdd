// DOCA Core: errors, the version, the SDK's log and devices.
#pragma package doca-common
#include <doca_dev.h>
#include <doca_error.h>
#include <doca_log.h>
#include <doca_types.h>
#include <doca_version.h>

typedef int... doca_error_t;
enum doca_mtu_size { ... };
enum doca_pci_func_type { ... };
union doca_data { uint64_t u64; };

// Errors and the version
const char *doca_error_get_descr(doca_error_t error);
const char *doca_error_get_name(doca_error_t error);
const char *doca_version(void);
const char *doca_version_runtime(void);

// The SDK's own log
doca_error_t doca_log_backend_create_standard(void);
doca_error_t doca_log_backend_create_with_fd_sdk(int fd, NEW struct doca_log_backend **backend);
doca_error_t doca_log_backend_create_with_file_sdk(
    FILE *fptr, NEW struct doca_log_backend **backend);
doca_error_t doca_log_backend_set_sdk_level(struct doca_log_backend *backend, uint32_t level);
uint32_t doca_log_level_get_global_sdk_limit(void);
doca_error_t doca_log_level_set_global_sdk_limit(uint32_t level);

// Devices
struct doca_devinfo *doca_dev_as_devinfo(const struct doca_dev *dev);
doca_error_t doca_dev_close(RELEASED struct doca_dev *dev);
doca_error_t doca_dev_open(KEPT(dev) struct doca_devinfo *devinfo, NEW struct doca_dev **dev);
doca_error_t doca_devinfo_create_list(
    LIST struct doca_devinfo ***dev_list, LENGTH(dev_list) uint32_t *nb_devs);
doca_error_t doca_devinfo_destroy_list(RELEASED LISTED struct doca_devinfo **dev_list);
doca_error_t doca_devinfo_get_ibdev_name(
    const struct doca_devinfo *devinfo, TEXT(DOCA_DEVINFO_IBDEV_NAME_SIZE) char *ibdev_name,
    LENGTH(ibdev_name) uint32_t size);
doca_error_t doca_devinfo_get_iface_name(
    const struct doca_devinfo *devinfo, TEXT(DOCA_DEVINFO_IFACE_NAME_SIZE) char *iface_name,
    LENGTH(iface_name) uint32_t size);
doca_error_t doca_devinfo_get_pci_addr_str(
    const struct doca_devinfo *devinfo, TEXT(DOCA_DEVINFO_PCI_ADDR_SIZE) char *pci_addr_str);
// Known from a call in a sample only, which does not show the const.
SINCE(3.1) doca_error_t doca_devinfo_get_pci_func_type(
    const struct doca_devinfo *devinfo, OUT enum doca_pci_func_type *pci_func_type);
VARIANT doca_error_t doca_devinfo_get_pci_func_type(
    struct doca_devinfo *devinfo, OUT enum doca_pci_func_type *pci_func_type);
doca_error_t doca_devinfo_is_equal_pci_addr(
    const struct doca_devinfo *devinfo, const char *pci_addr_str, OUT uint8_t *is_equal);
