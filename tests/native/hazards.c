#include <doca_dpa_dev.h>
#include <doca_dpa_dev_sync_event.h>

__dpa_rpc__ uint64_t add_in_rpc(doca_dpa_dev_sync_event_t event)
{
	doca_dpa_dev_sync_event_update_add(event, 1);
	return 0;
}

__dpa_rpc__ uint64_t meet(doca_dpa_dev_sync_event_t arrived, doca_dpa_dev_sync_event_t go)
{
	doca_dpa_dev_sync_event_update_set(arrived, 1);
	doca_dpa_dev_sync_event_wait_gt(go, 0, UINT64_MAX);
	return 0;
}

__dpa_global__ void nothing(void)
{
}
