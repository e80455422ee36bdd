/* Threads, messages, windows and spin locks of the FlexIO device library. */
#pragma once

#include <libflexio-dev/flexio_dev_ver.h>
#include <stddef.h>
#include <stdint.h>

#define FLEXIO_DEV_CURRENT_VERSION FLEXIO_DEV_VER(__DOCA_PY_FLEXIO_MAJOR, __DOCA_PY_FLEXIO_MINOR, 0)
#define FLEXIO_DEV_STABLE
#define FLEXIO_DEV_EXPERIMENTAL
#ifndef FLEXIO_DEV_ALWAYS_INLINE
#define FLEXIO_DEV_ALWAYS_INLINE static inline __attribute__((always_inline))
#endif

/* From older releases. The fake needs no section for entry points. */
#define __FLEXIO_ENTRY_POINT_START
#define __FLEXIO_ENTRY_POINT_END
#ifndef __unused
#define __unused __attribute__((__unused__))
#endif

typedef uint64_t flexio_uintptr_t;
typedef enum { FLEXIO_DEV_STATUS_SUCCESS = 0, FLEXIO_DEV_STATUS_FAILED = 1 } flexio_dev_status_t;

/* Threads */
struct flexio_dev_thread_ctx;
typedef uint64_t flexio_dev_rpc_handler_t(uint64_t);
typedef void flexio_dev_async_rpc_handler_t(uint64_t);
typedef void flexio_dev_event_handler_t(uint64_t);

int flexio_dev_get_thread_ctx(struct flexio_dev_thread_ctx **thread);
uint32_t flexio_dev_get_thread_id(struct flexio_dev_thread_ctx *thread);
flexio_uintptr_t flexio_dev_get_thread_local_storage(struct flexio_dev_thread_ctx *thread);
const char *flexio_dev_get_current_thread_name(void);
void flexio_dev_event_handler_activate(uint32_t activation_id);
void flexio_dev_thread_finish(void);
void flexio_dev_thread_reschedule(void);
void flexio_dev_thread_retrigger(void);
void flexio_dev_yield(struct flexio_dev_thread_ctx *thread);
void flexio_dev_yield_and_retrigger(void);
void flexio_dev_process_finish(void);
void flexio_dev_finish(void);
void flexio_dev_reschedule(void);

/* Messages */
typedef uint8_t flexio_msg_dev_level;

#define FLEXIO_MSG_DEV_NO_PRINT 0
#define FLEXIO_MSG_DEV_ALWAYS_PRINT 1
#define FLEXIO_MSG_DEV_ERROR 2
#define FLEXIO_MSG_DEV_WARN 3
#define FLEXIO_MSG_DEV_INFO 4
#define FLEXIO_MSG_DEV_DEBUG 5
#define FLEXIO_MSG_DEV_DEFAULT_STREAM_ID 0
#define FLEXIO_MSG_DEV_MAX_STREAMS_AMOUNT 255
#define FLEXIO_MSG_DEV_BROADCAST_STREAM 0xff

__attribute__((format(printf, 3, 4)))
int flexio_dev_msg(int stream, flexio_msg_dev_level level, const char *format, ...);
int flexio_dev_puts(struct flexio_dev_thread_ctx *thread, char *text);

#define flexio_dev_msg_dbg(stream, ...) flexio_dev_msg(stream, FLEXIO_MSG_DEV_DEBUG, __VA_ARGS__)
#define flexio_dev_msg_info(stream, ...) flexio_dev_msg(stream, FLEXIO_MSG_DEV_INFO, __VA_ARGS__)
#define flexio_dev_msg_warn(stream, ...) flexio_dev_msg(stream, FLEXIO_MSG_DEV_WARN, __VA_ARGS__)
#define flexio_dev_msg_err(stream, ...) flexio_dev_msg(stream, FLEXIO_MSG_DEV_ERROR, __VA_ARGS__)
#define flexio_dev_msg_broadcast(...) flexio_dev_msg(FLEXIO_MSG_DEV_BROADCAST_STREAM, __VA_ARGS__)
#define flexio_dev_msg_dflt(...) flexio_dev_msg(FLEXIO_MSG_DEV_DEFAULT_STREAM_ID, __VA_ARGS__)
#define flexio_dev_print(...) flexio_dev_msg_dflt(FLEXIO_MSG_DEV_INFO, __VA_ARGS__)

/* Windows */
enum flexio_window_entity {
    FLEXIO_DEV_WINDOW_ENTITY_0,
    FLEXIO_DEV_WINDOW_ENTITY_1,
    FLEXIO_DEV_WINDOW_ENTITY_NUM,
};

flexio_dev_status_t flexio_dev_multi_window_config(enum flexio_window_entity, uint16_t window, uint32_t key);
flexio_dev_status_t flexio_dev_multi_window_mkey_config(enum flexio_window_entity, uint32_t key);
flexio_dev_status_t flexio_dev_multi_window_ptr_acquire(enum flexio_window_entity, uint64_t host,
                                                        flexio_uintptr_t *pointer);
flexio_dev_status_t flexio_dev_multi_window_copy_from_host(enum flexio_window_entity, void *to,
                                                           uint64_t host, uint32_t size);
flexio_dev_status_t flexio_dev_multi_window_copy_to_host(enum flexio_window_entity, uint64_t host,
                                                         const void *from, uint32_t size);

/* flexio_dev_window_* took the thread context before 24.10, and takes an entity since.
 * A program that names no version may have been written for either, so it gets both. */
#ifndef FLEXIO_DEV_VER_USED
#define FLEXIO_DEV_VER_USED FLEXIO_DEV_CURRENT_VERSION
#define __DOCA_PY_ANY_FLEXIO
#define __DOCA_PY_ENTITY(first) \
    _Generic((first), struct flexio_dev_thread_ctx *: 0, void *: 0, default: (first))
#elif FLEXIO_DEV_VER_USED < FLEXIO_DEV_VER(24, 10, 0)
#define __DOCA_PY_ENTITY(first) ((void)(struct flexio_dev_thread_ctx *){first}, 0)
#else
#define __DOCA_PY_ENTITY(first) (first)
#endif

#define __DOCA_PY_WINDOW(call, first, ...) flexio_dev_multi_window_##call(__DOCA_PY_ENTITY(first), __VA_ARGS__)
#define flexio_dev_window_config(...) __DOCA_PY_WINDOW(config, __VA_ARGS__)
#define flexio_dev_window_mkey_config(...) __DOCA_PY_WINDOW(mkey_config, __VA_ARGS__)
#define flexio_dev_window_ptr_acquire(...) __DOCA_PY_WINDOW(ptr_acquire, __VA_ARGS__)
#define flexio_dev_window_copy_from_host(...) __DOCA_PY_WINDOW(copy_from_host, __VA_ARGS__)
#define flexio_dev_window_copy_to_host(...) __DOCA_PY_WINDOW(copy_to_host, __VA_ARGS__)

/* Copies in whole elements. The size is in bytes. */
#define __DOCA_PY_MEMCPY(bits)                                                                      \
    static inline void flexio_dev_memcpy##bits(uint##bits##_t *to, const uint##bits##_t *from,      \
                                               uint64_t size)                                       \
    {                                                                                               \
        for (uint64_t i = 0; i < size / (bits / 8); i++)                                            \
            to[i] = from[i];                                                                        \
    }

__DOCA_PY_MEMCPY(16)
__DOCA_PY_MEMCPY(32)
__DOCA_PY_MEMCPY(64)

/* Spin locks. spin_trylock gives 0 when it took the lock. */
struct spinlock_s {
    uint32_t locked;
};

#define spin_trylock(lock) __atomic_exchange_n(&(lock)->locked, 1, __ATOMIC_SEQ_CST)
#define spin_unlock(lock) __atomic_store_n(&(lock)->locked, 0, __ATOMIC_SEQ_CST)
#define spin_init(lock) spin_unlock(lock)
#define spin_lock(lock) \
    do {                \
    } while (spin_trylock(lock) != 0)

/* Completion modes and outboxes */
typedef uint32_t flexio_uar_device_id;

enum flexio_cq_ce_mode {
    FLEXIO_CTRL_SEG_CE_CQE_ON_CQE_ERROR,
    FLEXIO_CTRL_SEG_CE_CQE_ON_FIRST_CQE_ERROR,
    FLEXIO_CTRL_SEG_CE_CQE_ALWAYS,
    FLEXIO_CTRL_SEG_CE_CQE_AND_EQE,
};

/* The same modes, as older releases name them. */
enum cq_ce_mode {
    MLX5_CTRL_SEG_CE_CQE_ON_CQE_ERROR,
    MLX5_CTRL_SEG_CE_CQE_ON_FIRST_CQE_ERROR,
    MLX5_CTRL_SEG_CE_CQE_ALWAYS,
    MLX5_CTRL_SEG_CE_CQE_AND_EQE,
};

flexio_dev_status_t flexio_dev_outbox_config(struct flexio_dev_thread_ctx *thread, uint16_t outbox);
void flexio_dev_outbox_config_fast(struct flexio_dev_thread_ctx *thread, uint16_t outbox);

/* Other devices' queues, and NIC counters. Declared so that kernels build; the fake does not model them. */
flexio_dev_status_t flexio_dev_outbox_config_uar_extension(struct flexio_dev_thread_ctx *thread,
                                                           flexio_uar_device_id device);
flexio_dev_status_t flexio_dev_cross_device_ring_db(flexio_uar_device_id device, uint32_t queue_pair,
                                                    uint32_t index);
uint64_t flexio_dev_get_pcc_table_base(uint16_t vhca);
void flexio_dev_nic_counters_config(uint32_t *values, uint32_t *ids, uint32_t count);
void flexio_dev_nic_counters_sample(void);
