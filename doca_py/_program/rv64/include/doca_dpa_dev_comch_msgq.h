/* Comch message queues, between the DPA and the CPU. */
#pragma once

#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>

typedef uint64_t doca_dpa_dev_comch_producer_t;
typedef uint64_t doca_dpa_dev_comch_consumer_t;
typedef uint64_t doca_dpa_dev_comch_consumer_completion_t;
typedef uint64_t doca_dpa_dev_comch_consumer_completion_element_t;

int doca_dpa_dev_comch_producer_is_consumer_empty(doca_dpa_dev_comch_producer_t, uint32_t consumer_id);
void doca_dpa_dev_comch_producer_post_send_imm_only(doca_dpa_dev_comch_producer_t, uint32_t consumer_id,
                                                    const uint8_t *message, uint32_t message_size,
                                                    uint32_t flags);
void doca_dpa_dev_comch_producer_dma_copy(doca_dpa_dev_comch_producer_t, uint32_t consumer_id,
                                          doca_dpa_dev_mmap_t to_mmap, uint64_t to,
                                          doca_dpa_dev_mmap_t from_mmap, uint64_t from, size_t size,
                                          const uint8_t *message, uint32_t message_size, uint32_t flags);

void doca_dpa_dev_comch_consumer_ack(doca_dpa_dev_comch_consumer_t, uint32_t count);
void doca_dpa_dev_comch_consumer_completion_ack(doca_dpa_dev_comch_consumer_completion_t, uint64_t count);
void doca_dpa_dev_comch_consumer_completion_request_notification(doca_dpa_dev_comch_consumer_completion_t);
int doca_dpa_dev_comch_consumer_get_completion(doca_dpa_dev_comch_consumer_completion_t,
                                               doca_dpa_dev_comch_consumer_completion_element_t *);
const uint8_t *doca_dpa_dev_comch_consumer_get_completion_imm(
    doca_dpa_dev_comch_consumer_completion_element_t, uint32_t *size);
uint32_t doca_dpa_dev_comch_consumer_get_completion_producer_id(
    doca_dpa_dev_comch_consumer_completion_element_t);
