/* Kernels for the tests of message queues and of export over PCI. */
#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_comch_msgq.h>
#include <dpaintrin.h>
#include <string.h>

enum mistake { NONE, NO_CREDIT_BACK, NO_ACK, CREDIT_FIRST, NO_ARM, READ_LATE, ELEMENT_LATE, FINISH };

struct echo {
    doca_dpa_dev_comch_consumer_completion_t arrived;
    doca_dpa_dev_comch_consumer_t in;
    doca_dpa_dev_comch_producer_t out;
    uint32_t to, mistake, producer;
    uint64_t shared;
};

struct pair {
    uint32_t small;
    uint64_t large;
};

__dpa_rpc__ uint64_t grant(doca_dpa_dev_comch_consumer_t in, uint32_t count)
{
    doca_dpa_dev_comch_consumer_ack(in, count); /* grant */
    return 0;
}

/* Sends each message back, and counts them in `shared`. */
__dpa_global__ void echo(uint64_t arg)
{
    struct echo *e = (struct echo *)arg;
    doca_dpa_dev_comch_consumer_completion_element_t element;
    uint32_t length;

    while (doca_dpa_dev_comch_consumer_get_completion(e->arrived, &element)) {
        if (e->mistake == ELEMENT_LATE)
            doca_dpa_dev_comch_consumer_completion_ack(e->arrived, 1);
        const uint8_t *data = doca_dpa_dev_comch_consumer_get_completion_imm(element, &length); /* element */
        e->producer = doca_dpa_dev_comch_consumer_get_completion_producer_id(element);
        e->shared++;
        if (e->mistake == READ_LATE) {
            doca_dpa_dev_comch_consumer_completion_ack(e->arrived, 1);
            e->shared = *(const volatile uint8_t *)data; /* late */
        }
        __dpa_thread_memory_writeback();
        while (doca_dpa_dev_comch_producer_is_consumer_empty(e->out, e->to))
            ;
        doca_dpa_dev_comch_producer_post_send_imm_only(
            e->out, e->to, data, length,
            DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH | DOCA_DPA_DEV_SUBMIT_FLAG_OPTIMIZE_REPORTS);
        if (e->mistake == CREDIT_FIRST)
            doca_dpa_dev_comch_consumer_ack(e->in, 1); /* early */
        if (e->mistake != NO_ACK)
            doca_dpa_dev_comch_consumer_completion_ack(e->arrived, 1);
        if (e->mistake != NO_CREDIT_BACK && e->mistake != CREDIT_FIRST)
            doca_dpa_dev_comch_consumer_ack(e->in, 1); /* credit */
    }
    if (e->mistake != NO_ARM)
        doca_dpa_dev_comch_consumer_completion_request_notification(e->arrived);
    if (e->mistake == FINISH)
        doca_dpa_dev_thread_finish(); /* finish */
    doca_dpa_dev_thread_reschedule(); /* asleep */
}

__dpa_rpc__ uint64_t touch(struct echo *e)
{
    return ++e->shared; /* touch */
}

/* Posts `count` messages of `length` bytes, each filled with its number. */
__dpa_rpc__ uint64_t post(doca_dpa_dev_comch_producer_t out, uint32_t to, uint32_t count,
                          uint32_t length, uint32_t flags)
{
    uint8_t data[128];

    for (uint32_t i = 0; i < count; i++) {
        memset(data, i, sizeof(data));
        doca_dpa_dev_comch_producer_post_send_imm_only(out, to, data, length, flags); /* post */
    }
    return 0;
}

__dpa_rpc__ uint64_t is_empty(doca_dpa_dev_comch_producer_t out, uint32_t to)
{
    return doca_dpa_dev_comch_producer_is_consumer_empty(out, to);
}

/* Takes the completion's elements, and counts those of the type SEND. */
__dpa_rpc__ uint64_t reports(doca_dpa_dev_completion_t sent)
{
    doca_dpa_dev_completion_element_t element;
    uint64_t count = 0;

    while (doca_dpa_dev_get_completion(sent, &element)) {
        count += doca_dpa_dev_get_completion_type(element) == DOCA_DPA_DEV_COMP_SEND;
        doca_dpa_dev_completion_ack(sent, 1);
    }
    return count;
}

__dpa_rpc__ uint64_t wait_for_message(doca_dpa_dev_comch_consumer_completion_t arrived,
                                      doca_dpa_dev_comch_consumer_t in)
{
    doca_dpa_dev_comch_consumer_completion_element_t element;
    uint32_t length;

    doca_dpa_dev_comch_consumer_ack(in, 1);
    while (!doca_dpa_dev_comch_consumer_get_completion(arrived, &element))
        ;
    return *doca_dpa_dev_comch_consumer_get_completion_imm(element, &length);
}

/* The message is the size. */
__dpa_rpc__ uint64_t dma_copy(doca_dpa_dev_comch_producer_t out, uint32_t to,
                              doca_dpa_dev_mmap_t target_mmap, uint64_t target,
                              doca_dpa_dev_mmap_t source_mmap, uint64_t source, uint32_t size)
{
    doca_dpa_dev_comch_producer_dma_copy(out, to, target_mmap, target, source_mmap, source, size, /* dma */
                                         (const uint8_t *)&size, 4, DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
    return 0;
}

__dpa_rpc__ uint64_t async_copy(doca_dpa_dev_async_ops_t ops, doca_dpa_dev_mmap_t target_mmap,
                                uint64_t target, doca_dpa_dev_mmap_t source_mmap, uint64_t source,
                                uint32_t size)
{
    doca_dpa_dev_post_memcpy(ops, target_mmap, target, source_mmap, source, size, /* async */
                             DOCA_DPA_DEV_SUBMIT_FLAG_FLUSH);
    return 0;
}

__dpa_rpc__ uint64_t double_word(doca_dpa_dev_mmap_t mmap, uint64_t address)
{
    uint64_t *word = (uint64_t *)doca_dpa_dev_mmap_get_external_ptr(mmap, address);

    __dpa_thread_window_read_inv();
    *word *= 2; /* double */
    __dpa_thread_window_writeback();
    return 0;
}

__dpa_rpc__ uint64_t first_word(doca_dpa_dev_buf_arr_t array, uint32_t index)
{
    doca_dpa_dev_buf_t buffer = doca_dpa_dev_buf_array_get_buf(array, index);
    uint64_t *word = (uint64_t *)doca_dpa_dev_buf_get_external_ptr(buffer);

    __dpa_thread_window_read_inv();
    return *word;
}
