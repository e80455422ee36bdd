/* Pairs of kernels: one with a race, and its mended twin. A comment names each line at fault. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev.h>
#include <stdatomic.h>
#include <string.h>

struct shared {
    uint64_t counter, data, seen, flag, next, serving;
    struct spinlock_s lock;
    uint8_t bytes[8];
    uint32_t table[256];
};

#define RANK doca_dpa_dev_thread_rank()
#define ONCE(field) (*(volatile uint64_t *)&(field))

__dpa_global__ void lost_update(struct shared *s)
{
    s->counter += 1; /* lost_update */
}

__dpa_global__ void atomic_update(struct shared *s)
{
    __atomic_fetch_add(&s->counter, 1, __ATOMIC_RELAXED);
}

__dpa_global__ void relaxed_accesses(struct shared *s)
{
    s->table[RANK] = __atomic_load_n(&s->data, __ATOMIC_RELAXED);
    __atomic_store_n(&s->data, 42, __ATOMIC_RELAXED);
    __atomic_fetch_or(&s->data, 2, __ATOMIC_RELAXED);
}

__dpa_global__ void half_atomic_update(struct shared *s)
{
    if (RANK)
        __atomic_fetch_add(&s->counter, 1, __ATOMIC_RELAXED);
    else
        s->counter += 1;
}

__dpa_global__ void fenced_update(struct shared *s)
{
    __dpa_thread_system_fence();
    s->counter += 1; /* fenced_update */
    __dpa_thread_system_fence();
}

__dpa_global__ void locked_update(struct shared *s)
{
    spin_lock(&s->lock);
    s->counter += 1;
    spin_unlock(&s->lock);
}

__dpa_global__ void test_and_set_update(struct shared *s)
{
    while (__atomic_exchange_n(&s->flag, 1, __ATOMIC_ACQUIRE))
        while (__atomic_load_n(&s->flag, __ATOMIC_RELAXED))
            ;
    s->counter += 1;
    __atomic_store_n(&s->flag, 0, __ATOMIC_RELEASE);
}

__dpa_global__ void ticket_update(struct shared *s)
{
    uint64_t mine = __atomic_fetch_add(&s->next, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&s->serving, __ATOMIC_ACQUIRE) != mine)
        ;
    s->counter += 1;
    __atomic_store_n(&s->serving, s->serving + 1, __ATOMIC_RELEASE);
}

__dpa_global__ void turn_by_turn_update(struct shared *s)
{
    uint64_t rank = RANK;
    while (ONCE(s->flag) != rank)
        ;
    __dpa_thread_memory_fence(__DPA_R, __DPA_RW);
    s->counter += 1;
    __dpa_thread_memory_writeback();
    ONCE(s->flag) = rank + 1;
}

__dpa_global__ void update_after_unlock(struct shared *s)
{
    spin_lock(&s->lock);
    spin_unlock(&s->lock);
    s->counter += 1; /* update_after_unlock */
}

static uint64_t global_count;

__dpa_global__ void global_update(struct shared *s)
{
    ONCE(global_count) += 1; /* global_update */
}

static inline void hand_over(struct shared *s, int writer_fences, int reader_fences)
{
    if (RANK == 0) {
        ONCE(s->data) = 42; /* writer */
        if (writer_fences)
            __dpa_thread_memory_fence(__DPA_W, __DPA_W);
        ONCE(s->flag) = 1;
        return;
    }
    while (!ONCE(s->flag))
        ;
    if (reader_fences)
        __dpa_thread_memory_fence(__DPA_R, __DPA_R);
    s->table[RANK] = ONCE(s->data); /* reader */
}

__dpa_global__ void fenced_flag(struct shared *s) { hand_over(s, 1, 1); }
__dpa_global__ void flag_without_writer_fence(struct shared *s) { hand_over(s, 0, 1); }
__dpa_global__ void flag_without_reader_fence(struct shared *s) { hand_over(s, 1, 0); }

__dpa_global__ void last_one_sums(struct shared *s)
{
    uint64_t threads = doca_dpa_dev_num_threads();
    s->table[RANK] = 1;
    if (__atomic_add_fetch(&s->next, 1, __ATOMIC_ACQ_REL) == threads)
        for (uint64_t i = 0; i < threads; i++)
            s->counter += s->table[i];
}

__dpa_global__ void barrier_of_flags(struct shared *s)
{
    uint32_t threads = doca_dpa_dev_num_threads(), rank = RANK;
    volatile uint32_t *arrived = s->table + 128;
    s->table[rank] = 1;
    __dpa_thread_memory_writeback();
    arrived[rank] = 1;
    for (uint32_t i = 0; i < threads; i++)
        while (!arrived[i])
            ;
    __dpa_thread_memory_fence(__DPA_R, __DPA_RW);
    __atomic_fetch_add(&s->counter, s->table[(rank + 1) % threads], __ATOMIC_RELAXED);
}

/* A ring of four slots with one producer and one consumer. */
__dpa_global__ void ring(struct shared *s)
{
    _Atomic uint64_t *head = (_Atomic uint64_t *)&s->next, *tail = (_Atomic uint64_t *)&s->serving;
    uint32_t rank = RANK;
    for (uint64_t i = 0; i < 10 && rank < 2; i++) {
        if (rank == 0) {
            while (i - atomic_load_explicit(tail, memory_order_acquire) == 4)
                ;
            s->table[i % 4] = i;
            atomic_store_explicit(head, i + 1, memory_order_release);
        } else {
            while (atomic_load_explicit(head, memory_order_acquire) == i)
                ;
            s->seen += s->table[i % 4];
            atomic_store_explicit(tail, i + 1, memory_order_release);
        }
    }
}

__dpa_global__ void neighbouring_bytes(struct shared *s)
{
    s->bytes[RANK] = 1;
}

__dpa_global__ void fill(uint32_t *out, uint64_t first, uint64_t per_rank, uint64_t step, uint64_t n)
{
    out += first + RANK * per_rank;
    for (uint64_t i = 0; i < n; i++)
        out[i * step] = i; /* fill */
}

__dpa_global__ void clear(struct shared *s, uint64_t size)
{
    memset(s->table + 16 * RANK, 0, size); /* clear */
}

__dpa_global__ void through_event(struct shared *s, doca_dpa_dev_sync_event_t event)
{
    if (RANK == 0) {
        s->data = 42;
        doca_dpa_dev_sync_event_update_set(event, 1);
    } else {
        doca_dpa_dev_sync_event_wait_gt(event, 0, UINT64_MAX);
        s->seen = s->data;
    }
}

struct copy {
    doca_dpa_dev_async_ops_t ops;
    doca_dpa_dev_completion_t completion;
    doca_dpa_dev_mmap_t mmap;
    uint64_t *memory;
    uint64_t waits;
};

__dpa_rpc__ uint64_t reuse_source(struct copy *c)
{
    doca_dpa_dev_completion_element_t element;
    uint64_t at = (uint64_t)c->memory;
    doca_dpa_dev_post_memcpy(c->ops, c->mmap, at + 64, c->mmap, at, 64, DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH); /* post */
    if (!c->waits)
        c->memory[0] = 7; /* reuse */
    while (!doca_dpa_dev_get_completion(c->completion, &element))
        ;
    c->memory[1] = 7;
    return c->memory[8];
}

__dpa_global__ void report_and_wait(struct shared *s, uint64_t fences)
{
    ONCE(s->data) = 42; /* report_and_wait */
    if (fences)
        __dpa_thread_memory_writeback();
    while (!ONCE(s->flag))
        ;
}

__dpa_global__ void count_until_stopped(struct shared *s)
{
    if (RANK == 0)
        ONCE(s->flag) = 1;
    else if (RANK == 1)
        while (!ONCE(s->flag))
            s->seen++;
}

__dpa_global__ void peterson_update(struct shared *s)
{
    volatile uint32_t *wants = s->table;
    uint32_t me = RANK;
    for (int i = 0; i < 2 && me < 2; i++) {
        wants[me] = 1;
        __dpa_thread_system_fence();
        ONCE(s->next) = 1 - me;
        __dpa_thread_system_fence();
        while (wants[1 - me] && ONCE(s->next) == 1 - me)
            ;
        __dpa_thread_system_fence();
        s->counter += 1;
        __dpa_thread_system_fence();
        wants[me] = 0;
    }
}

/* A test of each element in turn is no polling. */
__dpa_global__ void search_while_written(struct shared *s)
{
    if (RANK == 0)
        s->table[5] = 1;
    else
        for (int i = 0; i < 8; i++)
            if (s->table[i])
                s->seen = i;
}

__dpa_global__ void release_and_wait(struct shared *s)
{
    s->data = 42;
    __atomic_store_n(&s->seen, 1, __ATOMIC_RELEASE);
    while (!ONCE(s->flag))
        ;
}

__dpa_global__ void fence_before_data(struct shared *s, uint64_t mended)
{
    if (RANK == 0) {
        __dpa_thread_memory_writeback();
        ONCE(s->data) = 42;
        if (mended)
            __dpa_thread_memory_writeback();
        ONCE(s->flag) = 1;
        return;
    }
    while (!ONCE(s->flag))
        ;
    __dpa_thread_memory_fence(__DPA_R, __DPA_RW);
    s->seen = ONCE(s->data); /* fence_before_data */
}

enum remedy { NOTHING, ACQUIRE, LOCK };

static inline void enter(struct shared *s, uint64_t remedy)
{
    if (remedy == LOCK)
        spin_lock(&s->lock);
}

static inline void leave(struct shared *s, uint64_t remedy)
{
    __dpa_thread_memory_writeback();
    if (remedy == LOCK)
        spin_unlock(&s->lock);
}

static inline __attribute__((always_inline)) void histogram(struct shared *s, uint64_t remedy)
{
    for (uint32_t i = 0; i < 6; i++) {
        volatile uint32_t *bin = &s->table[(i + RANK) % 4];
        enter(s, remedy);
        uint32_t count = *bin;
        if (remedy == ACQUIRE)
            __dpa_thread_memory_fence(__DPA_R, __DPA_RW);
        *bin = count + 1;
        leave(s, remedy);
    }
}

/* Open addressing, with a key and then a count in each entry. */
static inline __attribute__((always_inline)) void insert(struct shared *s, uint64_t remedy)
{
    for (uint32_t i = 0; i < 6; i++) {
        volatile uint32_t *entry = s->table;
        uint32_t key = 1 + (i + RANK) % 4;
        enter(s, remedy);
        while (entry[0] && entry[0] != key)
            entry += 2;
        if (remedy == ACQUIRE)
            __dpa_thread_memory_fence(__DPA_R, __DPA_RW);
        entry[0] = key;
        entry[1] += 1;
        leave(s, remedy);
    }
}

#define WITH(table, remedy) \
    __dpa_global__ void table##_with_##remedy(struct shared *s) { table(s, remedy); }
WITH(histogram, NOTHING) WITH(histogram, ACQUIRE) WITH(histogram, LOCK)
WITH(insert, NOTHING) WITH(insert, ACQUIRE) WITH(insert, LOCK)

static __attribute__((noinline)) int is_set(volatile uint32_t *flag) { return *flag != 0; }

/* Each rank but the first waits in its own way for a flag that announces no data. */
__dpa_global__ void stop_flag(struct shared *s)
{
    volatile uint32_t *flags = s->table;
    uint32_t seen;

    switch (RANK) {
    case 0:
        for (uint64_t end = __dpa_thread_time() + 20; __dpa_thread_time() < end;);
        flags[1]++;
        __dpa_thread_memory_writeback();
        break;
    case 1:
        while (!flags[1])
            doca_dpa_dev_yield();
        break;
    case 2:
        while (!is_set(flags + 1));
        break;
    default:
        for (uint32_t i = 0; seen = flags[i], !seen; i = (i + 1) % 3);
    }
}

__dpa_global__ void take_turns(struct shared *s)
{
    volatile uint32_t *turn = s->table;

    for (uint32_t i = RANK; i < 6; i += 2) {
        while (*turn != i);
        *turn = i + 1;
        __dpa_thread_memory_writeback();
    }
}

__dpa_global__ void lower_a_flag(struct shared *s)
{
    while (RANK && !is_set(s->table));
    *(volatile uint32_t *)s->table = !RANK;
    __dpa_thread_memory_writeback();
}

__dpa_global__ void test_volatile_data(struct shared *s, uint64_t acquires)
{
    volatile uint32_t *words = s->table;

    if (RANK) {
        words[1] = 7;
        __dpa_thread_memory_writeback();
        words[0] = 1;
        return;
    }
    while (!words[0]);
    if (acquires)
        __dpa_thread_memory_fence(__DPA_R, __DPA_RW);
    if (words[1] != 7) /* test_volatile_data */
        words[2] = 1;
}

__dpa_global__ void claim_volatile(struct shared *s)
{
    volatile uint32_t *owner = s->table;

    if (!*owner)
        *owner = 1 + RANK;
}

/* In the kernels below, the store at fault is the first after a fence, as a flag's would be. */
#define FENCE() __dpa_thread_memory_fence(__DPA_RW, __DPA_RW)

static void barrier(uint64_t *count, int releases, int acquires)
{
    uint64_t threads = doca_dpa_dev_num_threads();

    if (releases)
        FENCE();
    __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(count, __ATOMIC_RELAXED) < threads);
    if (acquires)
        FENCE();
}

__dpa_global__ void second_barrier(struct shared *s, uint64_t mended)
{
    uint64_t rank = RANK, value = 0;

    barrier(&s->next, 1, 1);
    if (rank)
        s->data = 2;
    if (mended)
        barrier(&s->serving, 1, 1);
    if (!rank)
        value = s->data;
    s->table[rank] = value;
}

__dpa_global__ void copy_after_barrier(struct shared *s, uint64_t mended)
{
    uint64_t rank = RANK;

    barrier(&s->next, 1, 1);
    if (rank)
        s->table[0] = 2;
    if (mended)
        barrier(&s->serving, 1, 1);
    if (!rank)
        memcpy(s->table + 128, s->table, 256 + mended);
}

__dpa_global__ void write_after_barrier(struct shared *s, uint64_t mended)
{
    uint32_t rank = RANK;

    barrier(&s->next, 1, 1);
    s->table[mended * rank] = rank + 1;
}

__dpa_global__ void flag_before_data(struct shared *s, uint64_t mended)
{
    if (RANK == 0) {
        while (!ONCE(s->flag));
        FENCE();
        s->seen = s->data;
    } else if (mended) {
        s->data = 2;
        __dpa_thread_memory_writeback();
        ONCE(s->flag) = 1;
    } else {
        ONCE(s->flag) = 1;
        __dpa_thread_memory_writeback();
        s->data = 2;
    }
}

__dpa_global__ void skip_the_lock(struct shared *s, uint64_t mended)
{
    uint64_t rank = RANK;

    if (!rank && !mended) {
        s->seen = s->data;
        return;
    }
    while (__atomic_exchange_n(&s->flag, 1, __ATOMIC_RELAXED));
    FENCE();
    if (rank)
        s->data = 2;
    else
        s->seen = s->data;
    FENCE();
    __atomic_store_n(&s->flag, 0, __ATOMIC_RELAXED);
}

/* Flags that are not `volatile`, as fences allow. */
__dpa_global__ void plain_flag_with_a_value(struct shared *s)
{
    if (RANK) {
        FENCE();
        s->flag = 2;
        return;
    }
    while (!s->flag)
        FENCE();
    FENCE();
    s->counter = s->flag;
}

static __attribute__((noinline)) int is_two(uint64_t value) { return value == 2 && RANK == 0; }

__dpa_global__ void plain_flag_tested_in_a_call(struct shared *s)
{
    if (RANK) {
        FENCE();
        s->flag = 2;
        return;
    }
    while (!is_two(s->flag))
        FENCE();
    s->counter = 2;
}

__dpa_global__ void plain_flag_tested_in_a_copy(struct shared *s)
{
    if (RANK) {
        FENCE();
        s->flag = 2;
        return;
    }
    while (!s->counter) {
        s->counter = s->flag;
        __dpa_compiler_barrier();
    }
}

__dpa_global__ void plain_flag_raised_by_all(struct shared *s)
{
    FENCE();
    s->counter = 2;
}

__dpa_global__ void plain_peterson(struct shared *s)
{
    uint32_t me = RANK;

    s->table[me] = 1;
    FENCE();
    s->next = 1 - me;
    FENCE();
    while (s->table[1 - me] && s->next == 1 - me)
        FENCE();
    FENCE();
    s->counter += 1;
    FENCE();
    s->table[me] = 0;
}

__dpa_global__ void sample_volatile_progress(struct shared *s)
{
    if (RANK) {
        FENCE();
        ONCE(s->counter) = 2;
    } else {
        s->seen = ONCE(s->counter);
    }
}

__dpa_global__ void sum_after_barrier(struct shared *s, uint64_t releases, uint64_t acquires)
{
    uint32_t rank = RANK;

    s->table[rank] = rank + 1;
    barrier(&s->next, releases, acquires);
    for (int i = 0; i < 4 && !rank; i++)
        s->counter += s->table[i];
}

__dpa_global__ void last_out_sums(struct shared *s, uint64_t releases, uint64_t acquires)
{
    uint32_t rank = RANK;

    *(volatile uint32_t *)&s->table[rank] = rank + 1;
    if (releases)
        FENCE();
    if (__atomic_fetch_add(&s->next, 1, __ATOMIC_RELAXED) != 3)
        return;
    if (acquires)
        FENCE();
    for (int i = 0; i < 4; i++)
        s->counter += *(volatile uint32_t *)&s->table[i];
}

__dpa_global__ void share_out_work(struct shared *s)
{
    while (__atomic_fetch_add(&s->next, 1, __ATOMIC_RELAXED) < 400)
        ONCE(s->counter) += 1;
}

/* Each kernel hands a turn around, and has a call between the load of the turn and its test. */
static __attribute__((noinline)) uint64_t get(volatile uint64_t *word) { return *word; }
static __attribute__((noinline)) int is_mine(volatile uint64_t *turn) { return get(turn) == RANK; }

#define TURNS(name, waits) \
    __dpa_global__ void name(struct shared *s) \
    { \
        while (waits); \
        FENCE(); \
        s->counter += 1; \
        FENCE(); \
        ONCE(s->flag) += 1; \
    }
TURNS(turn_by_remainder, ONCE(s->flag) % doca_dpa_dev_num_threads() != RANK)
TURNS(turn_by_rank, ONCE(s->flag) != RANK)
TURNS(turn_by_getter, get(&s->flag) != RANK)
TURNS(turn_by_two_getters, !is_mine(&s->flag))

__dpa_global__ void own_lock(struct shared *s, uint64_t fences, uint64_t swaps)
{
    if (swaps) {
        while (__atomic_exchange_n(&s->flag, 1, __ATOMIC_ACQUIRE));
    } else {
        while (ONCE(s->flag));
        ONCE(s->flag) = 1;
    }
    if (fences)
        FENCE();
    ONCE(s->counter) += 1;
    if (fences)
        FENCE();
    if (swaps)
        __atomic_store_n(&s->flag, 0, __ATOMIC_RELEASE);
    else
        ONCE(s->flag) = 0;
}
