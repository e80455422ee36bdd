/* Window mistakes. Each kernel is its own mended twin when `mended` is set, and tests find
 * lines by the names in their comments. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev.h>
#include <libflexio-libc/string.h>
#include <stdint.h>

#define FIRST FLEXIO_DEV_WINDOW_ENTITY_0
#define SECOND FLEXIO_DEV_WINDOW_ENTITY_1

/* Indexes of 64-bit words, each on a line of its own but the last. */
enum { REQUEST = 0, REPLY = 8, BESIDE_REPLY = 9 };

struct job {
    uint32_t id;
    uint32_t lkey;
    uint64_t address;
    uint64_t mended;
    uint64_t index;
};

typedef volatile uint64_t word;

static word *pointer_to(uint64_t address) { return (word *)(address | 1ull << 63); }

static word *open_window(const struct job *job)
{
    flexio_uintptr_t pointer = 0;

    flexio_dev_window_config(FIRST, job->id, job->lkey); /* config */
    flexio_dev_window_ptr_acquire(FIRST, job->address, &pointer);
    return (word *)pointer;
}

static void await_request(word *words, uint64_t request)
{
    do {
        __dpa_thread_window_read_inv();
    } while (words[REQUEST] != request); /* await */
}

static void reply(word *words, uint64_t value)
{
    words[REPLY] = value;
    __dpa_thread_window_writeback();
}

#define TASK(name) __dpa_global__ void name(const struct job *job)

TASK(store)
{
    open_window(job)[job->index] = 7; /* store */
    if (job->mended)
        __dpa_thread_window_writeback();
}

__dpa_rpc__ uint64_t store_in_rpc(const struct job *job)
{
    open_window(job)[REPLY] = 7;
    return 0;
}

TASK(store_then_poll)
{
    word *words = open_window(job);

    words[REPLY] = 7; /* store_then_poll */
    if (job->mended)
        __dpa_thread_window_writeback();
    await_request(words, 1);
}

TASK(store_with_memory_fence)
{
    open_window(job)[REPLY] = 7; /* before_fence */
    if (job->mended) {
        __dpa_thread_system_fence();
    } else {
        __dpa_thread_memory_writeback(); /* memory_writeback */
    }
}

TASK(poll)
{
    word *words = open_window(job);
    uint64_t first = words[REQUEST]; /* first_look */

    reply(words, 1);
    while (words[REQUEST] == first) /* poll */
        if (job->mended)
            __dpa_thread_window_read_inv();
    reply(words, 2);
}

TASK(poll_with_c11_fence)
{
    word *words = open_window(job);
    uint64_t first = words[REQUEST];

    reply(words, 1);
    while (words[REQUEST] == first) /* c11_poll */
        if (job->mended) {
            __dpa_thread_window_read_inv();
        } else {
            __atomic_thread_fence(__ATOMIC_SEQ_CST); /* c11_fence */
        }
    reply(words, 2);
}

TASK(poll_two_flags_of_one_line)
{
    word *words = open_window(job);

    do {
        __dpa_thread_window_read_inv();
    } while (!words[REQUEST] && !words[REQUEST + 1]);
}

/* It dirties a line, then waits for word from the heap, which is coherent. */
TASK(hold_dirty)
{
    word *words = open_window(job);

    words[REPLY] = 7; /* hold_dirty */
    *(word *)job->index = 1;
    __dpa_thread_memory_writeback();
    while (*(word *)job->index == 1)
        ;
    __dpa_thread_window_writeback();
}

TASK(look_twice)
{
    word *words = open_window(job);

    reply(words, 1 + words[REQUEST]);
    while (!*(word *)job->index)
        ;
    if (job->mended)
        __dpa_thread_window_read_inv();
    words[REPLY] = words[REQUEST]; /* look_twice */
    __dpa_thread_window_read_inv();
    words[BESIDE_REPLY] = words[REQUEST];
    __dpa_thread_window_writeback();
}

TASK(unconfigured)
{
    if (job->mended)
        open_window(job);
    *pointer_to(job->address) = 7; /* unconfigured */
    __dpa_thread_window_writeback();
}

TASK(configure_once)
{
    static int configured;

    if (job->mended || !configured++)
        open_window(job);
    pointer_to(job->address)[REPLY] += 1; /* configure_once */
    __dpa_thread_window_writeback();
    flexio_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t try_config(uint32_t entity, uint32_t id, uint32_t lkey)
{
    return flexio_dev_window_config(entity, id, lkey);
}

TASK(second_entity)
{
    flexio_dev_window_config(job->mended ? FIRST : SECOND, job->id, job->lkey); /* second_entity */
    reply(pointer_to(job->address), 7);
}

TASK(mixed_entities)
{
    flexio_uintptr_t pointer;

    flexio_dev_window_config(FIRST, job->id, job->lkey);
    flexio_dev_window_ptr_acquire(job->mended ? FIRST : SECOND, job->address, &pointer); /* mixed_entities */
    reply((word *)pointer, 7);
}

TASK(atomic)
{
    word *words = open_window(job);

    if (job->mended)
        words[REPLY] += 7;
    else
        __atomic_fetch_add(&words[REPLY], 7, __ATOMIC_RELAXED); /* atomic */
    __dpa_thread_window_writeback();
}

TASK(copy_from_host)
{
    word *words = open_window(job);
    uint64_t value;

    if (job->mended)
        value = words[REQUEST];
    else
        flexio_dev_window_copy_from_host(FIRST, &value, job->address, 8); /* copy_from_host */
    value += 7;
    flexio_dev_window_copy_to_host(FIRST, job->address + 8 * REPLY, &value, 8);
}

TASK(read_after_request)
{
    word *words = open_window(job);

    reply(words, 1);
    await_request(words, 1);
    reply(words, 2);
}

/* Plays the host's steps one at a time. They come through the heap, which needs no window fence. */
enum { LOAD, STORE, COPY_OUT, FILL, ADD_EACH, SUM_EACH, WRITE_BACK, INVALIDATE };

struct step {
    uint64_t turn, action, offset, size, value;
    uint8_t loaded[9000];
};

/* Counted loops, which the fake runs in another way than single accesses. */
static __attribute__((noinline)) void add_each(uint8_t *bytes, uint64_t size, uint64_t stride)
{
    for (uint64_t i = 0; i < size; i += stride)
        bytes[i] += 1;
}

static __attribute__((noinline)) uint64_t sum_each(const uint32_t *values, uint64_t size)
{
    uint64_t sum = 0;

    for (uint64_t i = 0; i < size / 4; i++)
        sum += values[i]; /* sum_each */
    return sum;
}

TASK(sum_twice)
{
    word *words = open_window(job);
    const uint32_t *values = (const uint32_t *)(words + 16);

    reply(words, 1 + sum_each(values, 32768));
    while (!*(word *)job->index)
        ;
    if (job->mended)
        __dpa_thread_window_read_inv();
    reply(words, sum_each(values, 32768));
}

__dpa_global__ void play(const struct job *job)
{
    volatile struct step *step = (volatile struct step *)job->index;
    char *bytes = (char *)open_window(job);

    for (;;) {
        while (!step->turn)
            ;
        __dpa_thread_memory_fence(__DPA_RW, __DPA_RW);
        switch (step->action) {
        case LOAD: *(word *)step->loaded = *(word *)(bytes + step->offset); break;
        case STORE: *(volatile uint8_t *)(bytes + step->offset) = step->value; break;
        case COPY_OUT: memcpy((void *)step->loaded, bytes + step->offset, step->size); break;
        case FILL: memset(bytes + step->offset, step->value, step->size); break;
        case ADD_EACH: add_each((uint8_t *)bytes + step->offset, step->size, step->value); break;
        case SUM_EACH: *(word *)step->loaded = sum_each((uint32_t *)(bytes + step->offset), step->size); break;
        case WRITE_BACK: __dpa_thread_window_writeback(); break;
        case INVALIDATE: __dpa_thread_window_read_inv(); break;
        }
        __dpa_thread_memory_fence(__DPA_RW, __DPA_RW);
        step->turn = 0;
    }
}

/* DOCA external pointers */

static word *external(doca_dpa_dev_mmap_t mmap, uint64_t address)
{
    return (word *)doca_dpa_dev_mmap_get_external_ptr(mmap, address); /* external */
}

__dpa_global__ void store_external(doca_dpa_dev_mmap_t mmap, uint64_t address, uint64_t mended)
{
    *external(mmap, address) = 7; /* store_external */
    if (mended)
        __dpa_thread_window_writeback();
}

__dpa_global__ void store_in_buffer(doca_dpa_dev_buf_arr_t array, uint64_t index)
{
    *(word *)doca_dpa_dev_buf_get_external_ptr(doca_dpa_dev_buf_array_get_buf(array, index)) = 7;
    __dpa_thread_window_writeback();
}

__dpa_global__ void store_rank(doca_dpa_dev_mmap_t mmap, uint64_t address)
{
    external(mmap, address)[doca_dpa_dev_thread_rank()] += doca_dpa_dev_thread_rank();
    __dpa_thread_window_writeback();
}

__dpa_rpc__ uint64_t add_across(doca_dpa_dev_mmap_t a, uint64_t in_a, doca_dpa_dev_mmap_t b,
                                uint64_t in_b, uint64_t mended)
{
    word *first = external(a, in_a);
    uint64_t addend = *external(b, in_b);

    if (mended)
        first = external(a, in_a);
    return *first + addend; /* switched */
}

/* Rank 0 waits, through the heap, for rank 1 to write back. */
__dpa_global__ void hand_over(doca_dpa_dev_mmap_t mmap, uint64_t address, uint64_t *stage,
                              uint64_t mended)
{
    word *words = external(mmap, address);

    if (doca_dpa_dev_thread_rank()) {
        while (!__atomic_load_n(stage, __ATOMIC_ACQUIRE))
            ;
        words[REQUEST] = 7; /* other_thread */
        __dpa_thread_window_writeback();
        __atomic_store_n(stage, 2, __ATOMIC_RELEASE);
        return;
    }
    __atomic_store_n(stage, 1 + words[REQUEST], __ATOMIC_RELEASE);
    while (__atomic_load_n(stage, __ATOMIC_ACQUIRE) != 2) /* acquire */
        ;
    if (mended)
        __dpa_thread_window_read_inv();
    reply(words, words[REQUEST]); /* hand_over */
}

/* Rank 1 publishes heap data with a flag in host memory. */
__dpa_global__ void flag_in_host_memory(doca_dpa_dev_mmap_t mmap, uint64_t address, uint64_t *data)
{
    word *words = external(mmap, address);

    if (doca_dpa_dev_thread_rank()) {
        *data = 7;
        __dpa_thread_system_fence();
        words[REQUEST] = 1;
        __dpa_thread_window_writeback();
    } else {
        await_request(words, 1);
        __dpa_thread_system_fence();
        reply(words, *data);
    }
}
