// DOCA Core: rings and doorbell pages for a queue pair that is made without set_dpa.
#pragma package doca-common
#pragma since 3.0
#include <doca_uar.h>
#include <doca_umem.h>

// Doorbell pages and ring memory
doca_error_t doca_uar_destroy(RELEASED struct doca_uar *uar);
doca_error_t doca_uar_dpa_create(struct doca_dpa *dpa, NEW struct doca_uar **uar);
doca_error_t doca_umem_destroy(RELEASED struct doca_umem *umem_obj);
doca_error_t doca_umem_dpa_create(
    struct doca_dpa *dpa, uint64_t address, size_t size, uint32_t access_flags,
    NEW struct doca_umem **umem_obj);
