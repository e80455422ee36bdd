/* Correct FlexIO kernels, for the backend-neutral tests. */
#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev_ver.h>
#define FLEXIO_DEV_VER_USED FLEXIO_DEV_VER_LATEST
#include <libflexio-dev/flexio_dev.h>
#include <libflexio-dev/flexio_dev_err.h>
#include <libflexio-libc/string.h>
#include <stdint.h>

#define ENTITY FLEXIO_DEV_WINDOW_ENTITY_0

enum { ANSWER = 42 };

struct view {
    uint32_t id;
    uint32_t lkey;
    uint64_t address;
} __dpa_global__;

struct tally {
    struct spinlock_s lock;
    uint32_t total;
};

struct report {
    struct view view;
    uint64_t runs;
    uint64_t last_run;
};

static volatile uint64_t *open_view(struct view view)
{
    flexio_uintptr_t pointer = 0;

    if (flexio_dev_window_config(ENTITY, view.id, view.lkey) ||
        flexio_dev_window_ptr_acquire(ENTITY, view.address, &pointer))
        flexio_dev_error(0xEE);
    return (volatile uint64_t *)pointer;
}

static void show(struct view view, int index, uint64_t value)
{
    open_view(view)[index] = value;
    __dpa_thread_window_writeback();
}

__dpa_rpc__ uint64_t mix(int8_t a, uint32_t b, uint64_t c) { return a + (uint64_t)b + c; }

__dpa_rpc__ uint64_t sum(struct view view, uint64_t count)
{
    volatile uint64_t *values = open_view(view);
    uint64_t total = 0;

    while (count--)
        total += values[count];
    return total;
}

/* Both pointers are made once, and each is used only while its own key is selected. */
__dpa_rpc__ uint64_t copy_by_switching(struct view to, struct view from, uint64_t count)
{
    volatile uint64_t *source = open_view(from);
    volatile uint64_t *target = (volatile uint64_t *)(to.address | 1ull << 63);

    for (uint64_t i = 0; i < count; i++) {
        flexio_dev_window_mkey_config(ENTITY, from.lkey);
        uint64_t value = source[i];
        flexio_dev_window_mkey_config(ENTITY, to.lkey);
        target[i] = value;
    }
    __dpa_thread_window_writeback();
    return 0;
}

__dpa_rpc__ uint64_t rearrange(struct view view, uint64_t to, uint64_t from, uint64_t size)
{
    char *bytes = (char *)open_view(view);

    memcpy(bytes + to, bytes + from, size);
    memset(bytes + from, 0xAB, size);
    __dpa_thread_window_writeback();
    return 0;
}

__dpa_rpc__ uint64_t say(int stream, uint64_t number)
{
    flexio_dev_print("default %lu %s\n", number, "ok");
    flexio_dev_msg_dbg(stream, "debug %lx\n", number);
    flexio_dev_msg_err(stream, "error %lu\n", number);
    return 0;
}

__dpa_rpc__ uint64_t double_it(uint64_t address)
{
    *(uint64_t *)address *= 2;
    __dpa_thread_memory_writeback();
    return 1;
}

__dpa_global__ void add_one(uint64_t arg)
{
    struct tally *tally = (struct tally *)arg;

    spin_lock(&tally->lock);
    tally->total++;
    spin_unlock(&tally->lock);
    __dpa_thread_memory_writeback();
}

__dpa_global__ void fail_with(uint64_t code) { flexio_dev_error(code); }

__dpa_global__ void finish_process(void) { flexio_dev_process_finish(); }

__dpa_global__ void show_identity(uint64_t arg)
{
    struct flexio_dev_thread_ctx *thread;
    struct view view = *(struct view *)arg;

    flexio_dev_get_thread_ctx(&thread);
    show(view, 1, flexio_dev_get_thread_id(thread));
    show(view, 2, *(uint64_t *)flexio_dev_get_thread_local_storage(thread));
    show(view, 0, 1);
    flexio_dev_thread_finish();
}

__dpa_global__ void count_runs(uint64_t arg)
{
    struct report *report = (struct report *)arg;

    show(report->view, 0, ++report->runs);
    if (report->runs < report->last_run)
        flexio_dev_thread_retrigger();
    flexio_dev_thread_reschedule();
}

/* The window is configured once: a yield restores it. */
__dpa_global__ void count_on_the_stack(uint64_t arg)
{
    volatile uint64_t *shown = open_view(*(struct view *)arg);
    struct flexio_dev_thread_ctx *thread;

    flexio_dev_get_thread_ctx(&thread);
    for (uint64_t count = 1;; count++) {
        *shown = count;
        __dpa_thread_window_writeback();
        flexio_dev_yield(thread);
    }
}
