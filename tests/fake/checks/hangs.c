/* Kernels that hang, or leave work behind. With MENDED each follows the cure of its finding. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>

#define FLUSH DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH
#define LOAD(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)

static void lock(uint32_t *word)
{
    while (__atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE)) { /* lock */
        while (LOAD(word)) {}
    }
}

static void unlock(uint32_t *word) { __atomic_store_n(word, 0, __ATOMIC_RELEASE); }

__dpa_global__ void leak_a_lock(uint32_t *words, doca_dpa_dev_mmap_t mmap, uint64_t address)
{
    uint64_t host = doca_dpa_dev_mmap_get_external_ptr(mmap, address);

    *(volatile uint64_t *)(host + 64 * doca_dpa_dev_thread_rank()) = 1;
    lock(words);
    __dpa_thread_window_writeback();
    if (MENDED)
        unlock(words);
}

__dpa_global__ void lock_twice(uint32_t *words)
{
    lock(words);
    if (MENDED)
        unlock(words);
    lock(words);
    unlock(words);
}

static void meet(uint32_t *count)
{
    __atomic_fetch_add(count, 1, __ATOMIC_ACQ_REL);
    while (LOAD(count) < doca_dpa_dev_num_threads()) {}
}

__dpa_global__ void lock_in_two_orders(uint32_t *words)
{
    unsigned int first = MENDED ? 0 : doca_dpa_dev_thread_rank();

    lock(words + first);
    if (!MENDED)
        meet(words + 2);
    lock(words + 1 - first);
    unlock(words);
    unlock(words + 1);
}

__dpa_global__ void leak_a_ticket(uint32_t *words)
{
    uint32_t ticket = __atomic_fetch_add(words, 1, __ATOMIC_RELAXED); /* ticket */

    while (LOAD(words + 1) != ticket) {}
    if (MENDED)
        __atomic_store_n(words + 1, ticket + 1, __ATOMIC_RELEASE);
}

__dpa_global__ void leak_with_back_off(uint32_t *words)
{
    uint32_t random = 1;

    while (__atomic_exchange_n(words, 1, __ATOMIC_ACQUIRE)) { /* back_off */
        random = random * 1103515245 + 12345;
        for (volatile uint32_t i = 0; i < random >> 26; i++) {}
    }
    if (MENDED)
        unlock(words);
}

static int try_lock(uint32_t *word)
{
    return __atomic_exchange_n(word, 1 + doca_dpa_dev_thread_rank(), __ATOMIC_ACQUIRE) == 0; /* try */
}

__dpa_global__ void leak_with_owners(uint32_t *words)
{
    while (!try_lock(words)) {}
    if (MENDED)
        unlock(words);
}

__dpa_global__ void leak_a_count(int *users)
{
    while (__atomic_fetch_add(users, 1, __ATOMIC_ACQUIRE)) /* count */
        __atomic_fetch_sub(users, 1, __ATOMIC_RELAXED);
    if (MENDED)
        __atomic_fetch_sub(users, 1, __ATOMIC_RELEASE);
}

__dpa_global__ void leak_a_permit(int *permits)
{
    while (__atomic_fetch_sub(permits, 1, __ATOMIC_ACQUIRE) <= 0) /* permit */
        __atomic_fetch_add(permits, 1, __ATOMIC_RELAXED);
    if (MENDED)
        __atomic_fetch_add(permits, 1, __ATOMIC_RELEASE);
}

__dpa_global__ void lock_once(uint32_t *words)
{
    lock(words);
    unlock(words);
}

/* These are right, and only slow or waiting for the host. Rank 1 is the first to end. */

static void compute(volatile uint32_t *result)
{
    for (uint32_t x = 1; !result[1];)
        result[0] = x = x * 3 + 1;
}

__dpa_global__ void await_the_host(uint32_t *words)
{
    while (!doca_dpa_dev_thread_rank() && !LOAD(words + 1)) {}
}

__dpa_global__ void set_up_once(uint32_t *words)
{
    for (uint32_t x = 1; !LOAD(words + 1); x = x * 3 + 1) {
        if (!__atomic_exchange_n(words, 1, __ATOMIC_ACQUIRE))
            words[2] = x;
        if (doca_dpa_dev_thread_rank())
            return;
    }
}

__dpa_global__ void share_out_work(uint32_t *words)
{
    while (__atomic_fetch_add(words, 1, __ATOMIC_RELAXED) < 1)
        compute(words + 2);
}

__dpa_global__ void hold_two_locks(uint32_t *words)
{
    unsigned int rank = doca_dpa_dev_thread_rank();

    if (rank) {
        while (!LOAD(words)) {}
        lock(words + 1);
    }
    lock(words);
    compute(words + 2);
    unlock(words);
    if (rank)
        unlock(words + 1);
}

static void work_a_while(void)
{
    for (volatile uint32_t x = 1; x % 256; x = x * 5 + 1) {}
}

__dpa_global__ void take_turns(uint32_t *words)
{
    for (unsigned int turn = 0; turn <= 3 * doca_dpa_dev_thread_rank(); turn++) {
        while (!try_lock(words)) {}
        work_a_while();
        unlock(words);
    }
}

__dpa_global__ void take_turns_with_bits(uint32_t *words)
{
    uint32_t bit = 1 << doca_dpa_dev_thread_rank() % 2;

    for (unsigned int turn = 0; turn <= 3 * doca_dpa_dev_thread_rank(); turn++) {
        while (__atomic_fetch_or(words, bit, __ATOMIC_ACQUIRE) & bit) {}
        work_a_while();
        __atomic_fetch_and(words, ~bit, __ATOMIC_RELEASE);
    }
}

__dpa_global__ void serve_if_enabled(uint32_t *words)
{
    if (words[doca_dpa_dev_thread_rank()])
        return;
    for (;;)
        if (LOAD(words + 4))
            __atomic_fetch_add(words + 5, 1, __ATOMIC_RELAXED);
}

__dpa_global__ void serve_in_one_mode(const uint32_t *mode)
{
    static volatile uint64_t requests, served;

    for (;;)
        if (*mode ? requests > 1 : requests)
            served++;
}

__dpa_global__ void leave_a_counter(uint32_t *words)
{
    if (doca_dpa_dev_thread_rank() == 2 && !MENDED)
        return;
    meet(words);
}

__dpa_global__ void leave_flags(uint32_t *words)
{
    if (doca_dpa_dev_thread_rank() == 2 && !MENDED)
        return;
    __atomic_store_n(words + doca_dpa_dev_thread_rank(), 1, __ATOMIC_RELEASE);
    for (unsigned int rank = 0; rank < doca_dpa_dev_num_threads(); rank++)
        while (!LOAD(words + rank)) {}
}

__dpa_global__ void leave_an_event(doca_dpa_dev_sync_event_t arrived)
{
    if (doca_dpa_dev_thread_rank() == 2 && !MENDED)
        return;
    doca_dpa_dev_sync_event_update_add(arrived, 1);
    doca_dpa_dev_sync_event_wait_gt(arrived, doca_dpa_dev_num_threads() - 1, UINT64_MAX);
}

#if MENDED
typedef volatile uint32_t flag_t;
#else
typedef uint32_t flag_t;
#endif

__dpa_global__ void hoisted(flag_t *flag)
{
    for (;;) if (*flag) break;
}

__dpa_global__ void deleted(flag_t *flag)
{
    while (!*flag) {}
}

__dpa_global__ void hoisted_beside_a_count(flag_t *flag)
{
    while (!flag[0]) ((volatile uint32_t *)flag)[1]++;
}

__dpa_global__ void hoisted_beside_a_poll(flag_t *flag)
{
    static volatile uint32_t requests, served;

    while (!*flag)
        if (requests)
            served++;
}

__dpa_global__ void hoisted_beside_work(flag_t *flag)
{
    static volatile uint32_t x;

    while (!*flag)
        x = x * 3 + 1;
}

__dpa_global__ void idle_for_ever(flag_t *flag)
{
    for (;;) {}
}

__dpa_global__ void count_for_ever(flag_t *flag)
{
    for (;;) ++*(volatile uint32_t *)flag;
}

struct job {
    doca_dpa_dev_sync_event_t steps;
    doca_dpa_dev_async_ops_t ops;
    doca_dpa_dev_completion_t completion;
    doca_dpa_dev_mmap_t mmap;
    uint64_t address, flags, step;
    volatile uint64_t request;
};

__dpa_global__ void two_steps(uint64_t arg)
{
    struct job *job = (struct job *)arg;

    if (!MENDED || !job->step++)
        doca_dpa_dev_thread_reschedule();
    doca_dpa_dev_sync_event_update_set(job->steps, 1); /* two_steps */
    doca_dpa_dev_thread_finish();
}

static __attribute__((noinline)) void nap(void) { doca_dpa_dev_thread_reschedule(); }

static __attribute__((noinline)) void take_a_step(struct job *job)
{
#if MENDED
    if (!job->step++)
#endif
    nap(); doca_dpa_dev_sync_event_update_set(job->steps, 1); /* after_a_nap */
}

__dpa_global__ void step_in_a_helper(uint64_t arg)
{
    take_a_step((struct job *)arg);
    doca_dpa_dev_thread_finish();
}

__dpa_global__ void counted_steps(uint64_t arg)
{
    struct job *job = (struct job *)arg;

    for (uint64_t step = MENDED ? ++job->step : 1; step <= 1000; step++) {
        doca_dpa_dev_sync_event_update_set(job->steps, step);
        doca_dpa_dev_thread_reschedule();
    }
    doca_dpa_dev_thread_finish();
}

__dpa_global__ void serve(uint64_t arg)
{
    struct job *job = (struct job *)arg;
    uint64_t request = *(volatile uint64_t *)doca_dpa_dev_mmap_get_external_ptr(job->mmap, job->address);

    doca_dpa_dev_sync_event_update_set(job->steps, 1 + request + job->request);
    doca_dpa_dev_thread_reschedule(); /* serve */
}

__dpa_global__ void spin(uint64_t arg)
{
    struct job *job = (struct job *)arg;

    doca_dpa_dev_sync_event_update_set(job->steps, 1);
    while (!job->request) {} /* spin */
    doca_dpa_dev_sync_event_update_set(job->steps, 2);
    if (job->step)
        return;
    doca_dpa_dev_thread_finish();
}

static void post(struct job *job, uint32_t flags)
{
    doca_dpa_dev_post_memcpy(job->ops, job->mmap, job->address + 64, job->mmap, job->address, 64, flags); /* post */
}

__dpa_global__ void post_and_leave(struct job *job)
{
    doca_dpa_dev_completion_element_t element;

    post(job, MENDED ? FLUSH : job->flags);
    while (MENDED && !doca_dpa_dev_get_completion(job->completion, &element)) {}
}

__dpa_rpc__ uint64_t post_once(struct job *job)
{
    post(job, FLUSH);
    return 0;
}
