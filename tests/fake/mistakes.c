/* Each kernel is wrong when `broken` is set, and right when it is not.
 * A comment names the line for the tests. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_devemu_pci.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>

#define FLUSH DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH
#define DEFER DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS

static __attribute__((noinline)) uint32_t element(const volatile uint32_t *array, uint64_t index)
{
    return array[index]; /* element */
}

__dpa_rpc__ uint64_t load(uint64_t address, uint64_t index)
{
    return element((uint32_t *)address, index) + 1; /* load */
}

__dpa_rpc__ uint64_t edit(int broken)
{
    static char variable[] = "text";
    volatile char *text = broken ? (char *)"text" : variable;
    text[0] = 'n'; /* edit */
    return text[0];
}

static uint64_t seven(void) { return 7; }

__dpa_rpc__ uint64_t jump(uint64_t target)
{
    uint64_t (*volatile function)(void) = target ? (uint64_t(*)(void))target : seven;
    return function() + 1; /* jump */
}

static __attribute__((noinline)) uint64_t descend(uint64_t depth) { /* descend */
    volatile uint64_t frame[120];
    frame[depth % 120] = depth;
    return (depth ? descend(depth - 1) : 0) + frame[depth % 120];
}

__dpa_rpc__ uint64_t recurse(uint64_t depth) { return descend(depth); }

__dpa_rpc__ uint64_t claim(int broken)
{
    static uint64_t word;
    if (broken)
        __asm__ volatile("lr.d t0, (%0)" : : "r"(&word) : "t0"); /* claim */
    return __atomic_exchange_n(&word, 1, __ATOMIC_ACQUIRE);
}

__dpa_rpc__ uint64_t give_up(int broken)
{
    if (broken)
        __builtin_trap(); /* give_up */
    return 0;
}

__dpa_rpc__ uint64_t exotic(int broken)
{
    return broken ? (doca_dpa_dev_devemu_pci_msix_raise(0), 1) : 0; /* exotic */
}

__dpa_rpc__ uint64_t wake(uint64_t context, uint64_t notification)
{
    if (context)
        doca_dpa_dev_device_set(context);
    doca_dpa_dev_thread_notify(notification); /* wake */
    return 0;
}

__dpa_rpc__ uint64_t pause_us(uint64_t microseconds)
{
    uint64_t start = __dpa_thread_time();
    while (__dpa_thread_time() - start < microseconds) {} /* pause */
    return __dpa_thread_time() - start;
}

__dpa_rpc__ uint64_t leave(int broken)
{
    if (broken)
        doca_dpa_dev_thread_reschedule(); /* leave */
    return 0;
}

__dpa_rpc__ uint64_t chatter(uint64_t lines)
{
    for (uint64_t i = 0; i < lines; i++)
        DOCA_DPA_DEV_LOG_INFO("nine byte\n"); /* chatter */
    return 0;
}

__dpa_global__ void meet(uint64_t counter, int broken)
{
    __atomic_fetch_add((uint32_t *)counter, 1, __ATOMIC_ACQ_REL);
    while (__atomic_load_n((uint32_t *)counter, __ATOMIC_ACQUIRE) < doca_dpa_dev_num_threads())
        if (!broken)
            doca_dpa_dev_yield();
}

/* A thread cannot add to an event that the CPU subscribes to. */
static void count_up(doca_dpa_dev_sync_event_t event)
{
    uint64_t value;
    doca_dpa_dev_sync_event_get(event, &value);
    doca_dpa_dev_sync_event_update_set(event, value + 1);
}

struct job {
    doca_dpa_dev_async_ops_t ops;
    doca_dpa_dev_completion_t completion;
    doca_dpa_dev_sync_event_t done, gate;
    doca_dpa_dev_mmap_t src_mmap, dst_mmap;
    uint64_t src, dst, size, copies, flags, posted, extra_acks, threshold;
    int broken;
};

__dpa_global__ void signal_and_end(uint64_t arg) { /* signal_and_end */
    struct job *job = (struct job *)arg;
    count_up(job->done);
    if (!job->broken)
        doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void signal_once(uint64_t arg)
{
    struct job *job = (struct job *)arg;
    count_up(job->done);
    if (job->broken)
        doca_dpa_dev_thread_finish();
    doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void whisper(uint64_t arg)
{
    DOCA_DPA_DEV_LOG_DBG("here\n"); /* whisper */
    if (!((struct job *)arg)->broken)
        DOCA_DPA_DEV_LOG_INFO("here\n");
    doca_dpa_dev_thread_finish();
}

__dpa_global__ void whisper_and_wait(uint64_t arg)
{
    DOCA_DPA_DEV_LOG_DBG("here\n");
    doca_dpa_dev_sync_event_wait_gt(((struct job *)arg)->gate, 0, UINT64_MAX);
    doca_dpa_dev_thread_finish();
}

static void post(struct job *j)
{
    doca_dpa_dev_post_memcpy(j->ops, j->dst_mmap, j->dst, j->src_mmap, j->src, j->size, j->flags); /* post */
}

__dpa_rpc__ uint64_t post_all(uint64_t arg)
{
    for (uint64_t i = 0; i < ((struct job *)arg)->copies; i++)
        post((struct job *)arg);
    return 0;
}

/* One copy in each activation, and a count of those that have completed. */
__dpa_global__ void copy_chain(uint64_t arg)
{
    struct job *job = (struct job *)arg;
    doca_dpa_dev_completion_element_t completed;
    while (doca_dpa_dev_get_completion(job->completion, &completed)) {
        doca_dpa_dev_completion_ack(job->completion, 1 + job->extra_acks); /* ack */
        count_up(job->done);
    }
    if (!job->broken)
        doca_dpa_dev_completion_request_notification(job->completion);
    if (job->posted++ < job->copies)
        post(job);
    doca_dpa_dev_thread_reschedule(); /* chain_end */
}

__dpa_rpc__ uint64_t post_wait(uint64_t arg)
{
    struct job *job = (struct job *)arg;
    doca_dpa_dev_sync_event_post_wait_gt(job->ops, job->gate, job->threshold); /* post_wait */
    return 0;
}

__dpa_rpc__ uint64_t inspect(uint64_t element)
{
    return doca_dpa_dev_get_completion_type(element); /* inspect */
}

__dpa_rpc__ uint64_t store_through_null(int broken)
{
    uint64_t *pointer = 0;
    if (broken)
        *pointer = 1; /* null */
    return 0;
}

__dpa_rpc__ uint64_t post_and_count(uint64_t arg)
{
    for (struct job *job = (struct job *)arg; job->posted < job->copies; job->posted++)
        post(job);
    return 0;
}
