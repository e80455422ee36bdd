/* PCI device emulation. Declared so that kernels build; the fake does not model it. */
#pragma once

#include <doca_dpa_dev.h>

typedef uint64_t doca_dpa_dev_devemu_pci_msix_t;
typedef uint64_t doca_dpa_dev_devemu_pci_db_t;
typedef uint64_t doca_dpa_dev_devemu_pci_db_completion_t;
typedef uint64_t doca_dpa_dev_devemu_pci_db_completion_element_t;

void doca_dpa_dev_devemu_pci_msix_raise(doca_dpa_dev_devemu_pci_msix_t);
doca_dpa_dev_uintptr_t doca_dpa_dev_devemu_pci_msix_get_user_data(doca_dpa_dev_devemu_pci_msix_t);

uint32_t doca_dpa_dev_devemu_pci_db_get_value(doca_dpa_dev_devemu_pci_db_t);
void doca_dpa_dev_devemu_pci_db_request_notification(doca_dpa_dev_devemu_pci_db_t);

int doca_dpa_dev_devemu_pci_get_db_completion(doca_dpa_dev_devemu_pci_db_completion_t,
                                              doca_dpa_dev_devemu_pci_db_completion_element_t *);
void doca_dpa_dev_devemu_pci_db_completion_ack(doca_dpa_dev_devemu_pci_db_completion_t, uint64_t count);
void doca_dpa_dev_devemu_pci_db_completion_request_notification(doca_dpa_dev_devemu_pci_db_completion_t);
int doca_dpa_dev_devemu_pci_db_completion_bind_db(doca_dpa_dev_devemu_pci_db_completion_t,
                                                  doca_dpa_dev_devemu_pci_db_t);
int doca_dpa_dev_devemu_pci_db_completion_unbind_db(doca_dpa_dev_devemu_pci_db_completion_t,
                                                    doca_dpa_dev_devemu_pci_db_t);
void doca_dpa_dev_devemu_pci_db_completion_element_get_db_properties(
    doca_dpa_dev_devemu_pci_db_completion_t, doca_dpa_dev_devemu_pci_db_completion_element_t,
    doca_dpa_dev_devemu_pci_db_t *doorbell, doca_dpa_dev_uintptr_t *user_data);
