/* Threads, logs, hash tables and completions of the DOCA DPA device library. */
#pragma once

#define DOCA_DPA_DEVICE

#include <doca_compat.h>
#include <stddef.h>
#include <stdint.h>

#ifndef __forceinline
#define __forceinline static inline __attribute__((always_inline))
#endif
#ifndef __always_inline
#define __always_inline inline __attribute__((always_inline))
#endif

typedef uint64_t doca_dpa_dev_t;
typedef uint64_t doca_dpa_dev_uintptr_t;

void doca_dpa_dev_device_set(doca_dpa_dev_t context);

/* Threads */
typedef uint64_t doca_dpa_dev_notification_completion_t;

__attribute__((const)) unsigned int doca_dpa_dev_num_threads(void);
__attribute__((const)) unsigned int doca_dpa_dev_thread_rank(void);
doca_dpa_dev_uintptr_t doca_dpa_dev_thread_get_local_storage(void);
void doca_dpa_dev_thread_notify(doca_dpa_dev_notification_completion_t notification);
void doca_dpa_dev_thread_finish(void);
void doca_dpa_dev_thread_reschedule(void);
void doca_dpa_dev_yield(void);
#if __DOCA_PY_SINCE(3, 1)
int doca_dpa_dev_thread_get_completion_id_from_event_channel(void);
void doca_dpa_dev_thread_retrigger(void);
#endif

/* Logs and traces */
typedef enum doca_dpa_dev_log_level {
    DOCA_DPA_DEV_LOG_LEVEL_DISABLE = 10,
#if __DOCA_PY_SINCE(3, 1) /* from before 2.10; see below */
    DOCA_DPA_DEV_LOG_LEVEL_CRIT = 20,
#endif
    DOCA_DPA_DEV_LOG_LEVEL_ERROR = 30,
    DOCA_DPA_DEV_LOG_LEVEL_WARNING = 40,
    DOCA_DPA_DEV_LOG_LEVEL_INFO = 50,
    DOCA_DPA_DEV_LOG_LEVEL_DEBUG = 60,
} doca_dpa_dev_log_level_t;

__attribute__((format(printf, 2, 3)))
void doca_dpa_dev_log(doca_dpa_dev_log_level_t level, const char *format, ...);
void doca_dpa_dev_trace(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e);
void doca_dpa_dev_trace_flush(void);

#define __DOCA_PY_LOG(level, ...) doca_dpa_dev_log(DOCA_DPA_DEV_LOG_LEVEL_##level, __VA_ARGS__)
#define DOCA_DPA_DEV_LOG_DBG(...) __DOCA_PY_LOG(DEBUG, __VA_ARGS__)
#define DOCA_DPA_DEV_LOG_INFO(...) __DOCA_PY_LOG(INFO, __VA_ARGS__)
#define DOCA_DPA_DEV_LOG_WARN(...) __DOCA_PY_LOG(WARNING, __VA_ARGS__)
#define DOCA_DPA_DEV_LOG_ERR(...) __DOCA_PY_LOG(ERROR, __VA_ARGS__)

/* Names from before 2.10. They are not in 2.10 or 3.0, and no later header has been checked. */
#if __DOCA_PY_SINCE(3, 1)
#define DOCA_DPA_DEV_LOG_CRIT(...) __DOCA_PY_LOG(CRIT, __VA_ARGS__)
#define doca_dpa_dev_printf DOCA_DPA_DEV_LOG_INFO
#endif

/* Hash tables */
typedef uint64_t doca_dpa_dev_hash_table_t;

void doca_dpa_dev_hash_table_add(doca_dpa_dev_hash_table_t table, uint32_t key, uint64_t value);
int doca_dpa_dev_hash_table_find(doca_dpa_dev_hash_table_t table, uint32_t key, uint64_t *value);
void doca_dpa_dev_hash_table_remove(doca_dpa_dev_hash_table_t table, uint32_t key);

/* Posted work and its completions */
typedef uint64_t doca_dpa_dev_async_ops_t;
typedef uint64_t doca_dpa_dev_completion_t;
typedef uint64_t doca_dpa_dev_completion_element_t;

enum doca_dpa_dev_submit_flag {
    DOCA_DPA_DEV_SUBMIT_FLAG_NONE = 0,
    DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH = 1,
    DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS = 2,
};

typedef enum {
    DOCA_DPA_DEV_COMP_SEND = 0,
    DOCA_DPA_DEV_COMP_RECV_RDMA_WRITE_IMM = 1,
    DOCA_DPA_DEV_COMP_RECV_SEND = 2,
    DOCA_DPA_DEV_COMP_RECV_SEND_IMM = 3,
    DOCA_DPA_DEV_COMP_SEND_ERR = 13,
    DOCA_DPA_DEV_COMP_RECV_ERR = 14,
} doca_dpa_dev_completion_type_t;

int doca_dpa_dev_get_completion(doca_dpa_dev_completion_t completion,
                                doca_dpa_dev_completion_element_t *element);
void doca_dpa_dev_completion_ack(doca_dpa_dev_completion_t completion, uint64_t count);
void doca_dpa_dev_completion_request_notification(doca_dpa_dev_completion_t completion);

doca_dpa_dev_completion_type_t doca_dpa_dev_get_completion_type(doca_dpa_dev_completion_element_t);
uint32_t doca_dpa_dev_get_completion_immediate(doca_dpa_dev_completion_element_t);
uint32_t doca_dpa_dev_get_completion_user_data(doca_dpa_dev_completion_element_t);
#if __DOCA_PY_SINCE(3, 1)
uint32_t doca_dpa_dev_completion_element_get_error_syndrome(doca_dpa_dev_completion_element_t);
uint32_t doca_dpa_dev_completion_element_get_qpn(doca_dpa_dev_completion_element_t);
uint32_t doca_dpa_dev_completion_element_get_received_bytes(doca_dpa_dev_completion_element_t);
uint32_t doca_dpa_dev_completion_element_get_srqn(doca_dpa_dev_completion_element_t);
uint32_t doca_dpa_dev_completion_element_get_swqe_opcode(doca_dpa_dev_completion_element_t);
uint64_t doca_dpa_dev_completion_element_get_timestamp(doca_dpa_dev_completion_element_t);
uint32_t doca_dpa_dev_completion_element_get_vendor_error_syndrome(doca_dpa_dev_completion_element_t);
uint32_t doca_dpa_dev_completion_element_get_wqe_counter(doca_dpa_dev_completion_element_t);
#endif
