/* Kernels that use parts of the SDK which the fake only declares, beside one that it can run. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include <doca_buf_array.h>
#include <doca_dpa_dev_comch_msgq.h>
#include <doca_dpa_dev_devemu_pci.h>
#include <doca_dpa_dev_verbs.h>
#include <doca_pcc_dev_utils.h>
#include <doca_version.h>
#include <libflexio-dev/flexio_dev_debug.h>
#include <libflexio-dev/flexio_dev_queue_access.h>

/* The NIC fixes these layouts. */
static_assert(sizeof(struct flexio_dev_cqe64) == 64, "");
static_assert(offsetof(struct flexio_dev_cqe64, byte_cnt) == 0x2c, "");
static_assert(offsetof(struct flexio_dev_cqe64, wqe_counter) == 0x3c, "");
static_assert(offsetof(struct flexio_dev_cqe64, qpn24) == 0x39, "");
static_assert(_Alignof(struct flexio_dev_wqe_ctrl_seg) == 8, "");
static_assert(sizeof(struct flexio_dev_mini_cqe64) == 64, "");
static_assert(sizeof(struct flexio_dev_eqe) == 64, "");
static_assert(sizeof(union flexio_dev_sqe_seg) == 16, "");
static_assert(sizeof(struct doca_dpa_dev_buf) == 32, "");
static_assert(sizeof(struct doca_dpa_dev_buf_arr) == 64, "");

__dpa_rpc__ uint64_t use_library(uint32_t which)
{
	if (which == 0)
		flexio_dev_nic_counters_sample();
	else if (which == 1)
		flexio_dev_eq_update_ci(1, 2);
	else if (which == 2)
		doca_dpa_dev_devemu_pci_msix_raise(1);
	else if (which == 3)
		flexio_dev_cq_arm(1, 2);
	else if (which == 4)
		print_sim_int(1, 1);
	else if (which == 5)
		flexio_dev_swqe_seg_rdma_set(NULL, 0, 0);
	return cpu_to_be32(which);
}

__dpa_rpc__ uint64_t pause_for(uint64_t ticks)
{
	uint64_t start = doca_pcc_dev_get_timer();

	while (doca_pcc_dev_get_timer() - start < ticks)
		;
	return doca_pcc_dev_get_timer() - start;
}

#if DPA_INTRIN_VERSION_USED != DPA_INTRIN_VERSION(1, 3)
#error "the published headers have this version"
#endif

__dpa_rpc__ uint64_t describe_release(uint64_t text)
{
	if (doca_unlikely(!text))
		return 0;
	return sprintf((char *)text, "%d.%d.%04d %s", DOCA_VERSION_MAJOR, DOCA_VERSION_MINOR, DOCA_VERSION_PATCH,
		       DOCA_VERSION_STRING);
}

__dpa_rpc__ uint64_t describe_even(uint64_t text, int64_t number)
{
	assert(number % 2 == 0);
	return sprintf((char *)text, "%" PRId64 " %" PRIx32 " %" PRIu8, number, (uint32_t)number, (uint8_t)number);
}
