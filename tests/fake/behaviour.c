/* Correct kernels, and a few that never end, for the tests of scheduling and time. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>
#include <dpaintrin.h>

#define FLUSH DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH
#define WORD(address) (*(volatile uint64_t *)(address))

__dpa_global__ void nothing(void) {}
__dpa_rpc__ uint64_t sum(uint64_t a, uint64_t b) { return a + b; }
__dpa_global__ void increment(uint64_t counter) { WORD(counter) += 1; }

__dpa_global__ void sign_in(uint64_t order)
{
    uint64_t place = __atomic_fetch_add((uint64_t *)order, 1, __ATOMIC_RELAXED);
    WORD(order + 8 + 8 * place) = doca_dpa_dev_thread_rank();
}

__dpa_global__ void locked_increment(uint64_t lock)
{
    for (int i = 0; i < 2; i++) {
        while (__atomic_exchange_n((uint64_t *)lock, 1, __ATOMIC_ACQUIRE)) {}
        WORD(lock + 8) += 1;
        __atomic_store_n((uint64_t *)lock, 0, __ATOMIC_RELEASE);
    }
}

__dpa_global__ void hand_over(uint64_t flag)
{
    if (doca_dpa_dev_thread_rank() == 0) {
        WORD(flag + 8) = 42;
        __dpa_thread_memory_writeback();
        WORD(flag) = 1;
        return;
    }
    while (!WORD(flag)) {}
    __dpa_thread_memory_fence(__DPA_R, __DPA_R);
    WORD(flag + 16) = WORD(flag + 8);
}

__dpa_global__ void await_flag(uint64_t flag)
{
    while (!WORD(flag)) {} /* await_flag */
}

__dpa_global__ void await_event(doca_dpa_dev_sync_event_t event, uint64_t value, uint64_t mask)
{
    doca_dpa_dev_sync_event_wait_gt(event, value, mask); /* await_event */
}

__dpa_rpc__ uint64_t poll_event(doca_dpa_dev_sync_event_t event)
{
    uint64_t value = 0;
    while (!value)
        doca_dpa_dev_sync_event_get(event, &value);
    return value;
}

__dpa_global__ void await_host(doca_dpa_dev_mmap_t mmap, uint64_t address)
{
    uint64_t flag = doca_dpa_dev_mmap_get_external_ptr(mmap, address);
    while (!WORD(flag))
        __dpa_thread_window_read_inv();
    WORD(flag + 64) = WORD(flag) + 1;
    __dpa_thread_window_writeback();
}

/* Its stores keep changing memory, so it can never be parked. */
__dpa_global__ void churn(uint64_t words, uint64_t rounds)
{
    for (uint64_t i = 0; i < rounds; i++)
        WORD(words + 8 * (i % 128)) += i;
}

__dpa_rpc__ uint64_t count_cycles(uint64_t cycles)
{
    uint64_t start = __dpa_thread_cycles(), began = __dpa_thread_time();
    while (__dpa_thread_cycles() - start < cycles) {}
    return __dpa_thread_time() - began;
}

__dpa_global__ void rest(uint64_t microseconds)
{
    uint64_t end = __dpa_thread_time() + microseconds;
    while (__dpa_thread_time() < end) {}
}

__dpa_rpc__ uint64_t report(uint64_t value, int flush)
{
    DOCA_DPA_DEV_LOG_WARN("value %lu\n", value);
    DOCA_DPA_DEV_LOG_DBG("unseen\n");
    doca_dpa_dev_trace(value, 2, 3, 4, 5);
    if (flush)
        doca_dpa_dev_trace_flush();
    return 0;
}

/* A thread cannot add to an event that the CPU subscribes to. */
static void count_up(doca_dpa_dev_sync_event_t event)
{
    uint64_t value;
    doca_dpa_dev_sync_event_get(event, &value);
    doca_dpa_dev_sync_event_update_set(event, value + 1);
}

struct state {
    doca_dpa_dev_async_ops_t ops;
    doca_dpa_dev_completion_t completion;
    doca_dpa_dev_notification_completion_t peer;
    doca_dpa_dev_sync_event_t done, gate;
    doca_dpa_dev_mmap_t src_mmap, dst_mmap;
    uint64_t src, dst, size, activations, limit, pause;
    uint64_t elements, user_data, type, bytes, counter, timestamp, channel;
};

__dpa_global__ void again(uint64_t arg)
{
    struct state *s = (struct state *)arg;
    rest(s->pause);
    if (++s->activations < s->limit)
        doca_dpa_dev_thread_retrigger();
    count_up(s->done);
    doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void rally(uint64_t arg)
{
    struct state *s = (struct state *)arg;
    if (++s->activations == s->limit)
        count_up(s->done);
    if (s->activations <= s->limit) {
        doca_dpa_dev_thread_notify(s->peer);
        doca_dpa_dev_thread_notify(s->peer);
    }
    doca_dpa_dev_thread_reschedule();
}

__dpa_global__ void collect(uint64_t arg)
{
    struct state *s = (struct state *)arg;
    doca_dpa_dev_completion_element_t element;
    s->channel = doca_dpa_dev_thread_get_completion_id_from_event_channel();
    /* One element each time: re-arming with more pending has to wake the thread again. */
    if (doca_dpa_dev_get_completion(s->completion, &element)) {
        s->elements++;
        s->type = doca_dpa_dev_get_completion_type(element);
        s->user_data = doca_dpa_dev_get_completion_user_data(element);
        s->bytes = doca_dpa_dev_completion_element_get_received_bytes(element);
        s->counter = doca_dpa_dev_completion_element_get_wqe_counter(element);
        s->timestamp = doca_dpa_dev_completion_element_get_timestamp(element);
        doca_dpa_dev_completion_ack(s->completion, 1);
        count_up(s->done);
    }
    doca_dpa_dev_completion_request_notification(s->completion);
    doca_dpa_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t copy(struct state s, uint32_t flags)
{
    doca_dpa_dev_post_memcpy(s.ops, s.dst_mmap, s.dst, s.src_mmap, s.src, s.size, flags);
    return 0;
}

__dpa_rpc__ uint64_t wait_for_change(struct state s, uint64_t value)
{
    doca_dpa_dev_sync_event_post_wait_ne(s.ops, s.gate, value);
    return 0;
}

__dpa_global__ void increment_and_finish(uint64_t job)
{
    WORD(job + 8) += 1;
    doca_dpa_dev_sync_event_update_add(WORD(job), 1);
    doca_dpa_dev_thread_finish();
}

/* Wrong on purpose: it never invalidates. */
__dpa_global__ void greet_and_poll(doca_dpa_dev_mmap_t mmap, uint64_t address)
{
    uint64_t flag = doca_dpa_dev_mmap_get_external_ptr(mmap, address);
    WORD(flag + 64) = 1;
    __dpa_thread_window_writeback();
    while (!WORD(flag)) {}
}

__dpa_global__ void heartbeat(volatile uint64_t *words)
{
    for (int beat = 1; beat < 100000; beat++) {
        if (words[0])
            break;
        words[1] = beat;
        for (uint64_t start = __dpa_thread_time(); __dpa_thread_time() - start < 300;);
    }
}
