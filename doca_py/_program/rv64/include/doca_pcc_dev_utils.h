/* The clock and fences of the congestion-control library, which other kernels borrow. */
#pragma once

#include <dpaintrin.h>
#include <stdint.h>

#define doca_pcc_dev_get_thread_time __dpa_thread_time
#define doca_pcc_dev_get_timer() ((uint64_t)__dpa_thread_time())
#define doca_pcc_dev_get_timer_lo() ((uint32_t)__dpa_thread_time())

#define doca_pcc_dev_fence_all __dpa_thread_system_fence
#define doca_pcc_dev_fence_io() __dpa_thread_window_fence(__DPA_RW, __DPA_RW)
#define doca_pcc_dev_fence_memory() __dpa_thread_memory_fence(__DPA_RW, __DPA_RW)
#define doca_pcc_dev_fence_w_r() __dpa_thread_memory_fence(__DPA_W, __DPA_R)
