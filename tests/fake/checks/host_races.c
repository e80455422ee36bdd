/* Kernels that share memory with the host, with transfers, or through the library's objects.
 * `mended` applies the finding's cure. A comment names each line at fault. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev.h>

#define RANK doca_dpa_dev_thread_rank()
#define ONCE(field) (*(volatile uint64_t *)&(field))

__dpa_global__ void twice(uint32_t *in, uint32_t *out, uint64_t writes_back)
{
    for (int i = 0; i < 64; i++)
        out[i] = 2 * in[i]; /* twice */
    if (writes_back)
        __dpa_thread_memory_writeback();
}

__dpa_global__ void tally(uint64_t *count)
{
    __atomic_fetch_add(count, 1, __ATOMIC_RELAXED); /* tally */
}

struct mailbox {
    uint64_t request, argument, reply, result, mended, is_handler;
    doca_dpa_dev_sync_event_t done;
    uint64_t padding[16];
};

__dpa_global__ void answer_once(uint64_t arg)
{
    struct mailbox *box = (struct mailbox *)arg;
    box->result = 42; /* answer_once */
    if (box->mended)
        __dpa_thread_memory_writeback();
    if (box->done)
        doca_dpa_dev_sync_event_update_set(box->done, 1);
    if (box->is_handler)
        flexio_dev_thread_reschedule();
    doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void serve(struct mailbox *box, uint64_t rounds)
{
    for (uint64_t round = 1; round <= rounds; round++) {
        while (ONCE(box->request) != round)
            ;
        ONCE(box->result) = 2 * ONCE(box->argument);
        __dpa_thread_memory_writeback();
        ONCE(box->reply) = round;
        __dpa_thread_memory_writeback();
    }
}

static __attribute__((noinline)) uint64_t requested(struct mailbox *box)
{
    return ONCE(box->request);
}

__dpa_global__ void work_until_stopped(struct mailbox *box)
{
    while (!requested(box)) {
        box->result++;
        __dpa_thread_memory_writeback();
    }
}

__dpa_global__ void run_until_stopped(uint64_t arg)
{
    struct mailbox *box = (struct mailbox *)arg;
    if (!box->request)
        doca_dpa_dev_thread_retrigger();
    doca_dpa_dev_sync_event_update_set(box->done, 1);
    doca_dpa_dev_thread_finish();
}

struct copier {
    doca_dpa_dev_async_ops_t ops;
    doca_dpa_dev_completion_t completion;
    doca_dpa_dev_mmap_t to_mmap, from_mmap;
    uint64_t to, from, size;
};

static void post(struct copier *c)
{
    doca_dpa_dev_post_memcpy(c->ops, c->to_mmap, c->to, c->from_mmap, c->from, c->size, DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH); /* post */
}

static void await_one(doca_dpa_dev_completion_t completion)
{
    doca_dpa_dev_completion_element_t element;
    while (!doca_dpa_dev_get_completion(completion, &element)) /* await_one */
        ;
    doca_dpa_dev_completion_ack(completion, 1);
}

__dpa_global__ void start_copy(struct copier *c) { post(c); }
__dpa_global__ void finish_copy(struct copier *c) { await_one(c->completion); }

__dpa_global__ void poll_by_copying(struct copier *c)
{
    do {
        post(c);
        await_one(c->completion);
    } while (!*(volatile uint64_t *)c->to);
}

__dpa_global__ void two_copies(struct copier *c, uint64_t mended)
{
    post(&c[0]);
    if (mended)
        await_one(c[0].completion);
    post(&c[1]);
    if (!mended)
        await_one(c[0].completion);
    await_one(c[1].completion);
}

__dpa_global__ void load_destination(struct copier *c, uint64_t *out, uint64_t mended)
{
    post(c);
    if (mended)
        await_one(c->completion);
    *out = *(uint64_t *)doca_dpa_dev_mmap_get_external_ptr(c->to_mmap, c->to); /* load_destination */
    if (!mended)
        await_one(c->completion);
}

__dpa_global__ void store_to_source(struct copier *c, uint64_t mended)
{
    uint64_t *source = (uint64_t *)doca_dpa_dev_mmap_get_external_ptr(c->from_mmap, c->from);
    post(c);
    if (mended)
        await_one(c->completion);
    *source = 5; /* store_to_source */
    __dpa_thread_window_writeback();
    if (!mended)
        await_one(c->completion);
}

__dpa_global__ void copy_when_set(struct copier *c, doca_dpa_dev_sync_event_t go)
{
    doca_dpa_dev_sync_event_post_wait_gt(c->ops, go, 0);
    post(c);
}

__dpa_global__ void two_readers(struct copier *c, struct spinlock_s *lock, uint64_t mended)
{
    if (mended)
        spin_lock(lock);
    await_one(c->completion);
    if (mended)
        spin_unlock(lock);
}

__dpa_global__ void count_in_event(doca_dpa_dev_sync_event_t event, uint64_t mended)
{
    uint64_t value;
    if (mended) {
        doca_dpa_dev_sync_event_update_add(event, 1);
        return;
    }
    doca_dpa_dev_sync_event_get(event, &value);
    doca_dpa_dev_sync_event_update_set(event, value + 1); /* count_in_event */
}

__dpa_global__ void set_event(doca_dpa_dev_sync_event_t event, uint64_t per_rank)
{
    doca_dpa_dev_sync_event_update_set(event, 1 + per_rank * RANK); /* set_event */
}

__dpa_global__ void set_in_turn(doca_dpa_dev_sync_event_t event)
{
    uint64_t value, rank = RANK;
    do
        doca_dpa_dev_sync_event_get(event, &value);
    while (value != rank);
    doca_dpa_dev_sync_event_update_set(event, value + 1);
}

#define WINDOW(mmap, address) ((volatile uint64_t *)doca_dpa_dev_mmap_get_external_ptr(mmap, address))

__dpa_global__ void store_word(doca_dpa_dev_mmap_t mmap, uint64_t address, uint64_t step)
{
    WINDOW(mmap, address)[step * RANK] = RANK; /* store_word */
    __dpa_thread_window_writeback();
}

__dpa_global__ void publish(doca_dpa_dev_mmap_t mmap, uint64_t address, uint64_t count, uint64_t mended)
{
    volatile uint64_t *words = WINDOW(mmap, address);
    for (uint64_t i = 0; i < count; i++)
        words[8 + i] = 77;
    if (mended)
        __dpa_thread_window_writeback();
    else
        __dpa_thread_memory_writeback();
    words[0] = 1;
    __dpa_thread_window_writeback();
}

__dpa_global__ void count_steps(doca_dpa_dev_mmap_t mmap, uint64_t address, uint64_t step)
{
    volatile uint64_t *word = WINDOW(mmap, address) + step * RANK;
    for (int i = 0; i < 20; i++) {
        __dpa_thread_window_read_inv();
        *word += 1; /* count_steps */
        __dpa_thread_window_writeback();
    }
}

/* The host and the kernel take turns at one line. */
__dpa_global__ void echo(doca_dpa_dev_mmap_t mmap, uint64_t address, uint64_t rounds)
{
    volatile uint64_t *words = WINDOW(mmap, address);
    for (uint64_t round = 1; round <= rounds; round++) {
        do
            __dpa_thread_window_read_inv();
        while (!words[0]);
        words[0] = 0;
        words[1] = round;
        __dpa_thread_window_writeback();
    }
}
