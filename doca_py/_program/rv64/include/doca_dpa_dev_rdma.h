/* RDMA calls of the DOCA DPA device library. */
#pragma once

#include <doca_dpa_dev.h>
#include <doca_dpa_dev_buf.h>
#include <doca_dpa_dev_sync_event.h>

typedef uint64_t doca_dpa_dev_rdma_t;

/* Messages */
void doca_dpa_dev_rdma_post_send(doca_dpa_dev_rdma_t rdma, uint32_t connection, doca_dpa_dev_mmap_t mmap,
                                 uint64_t from, size_t size, uint32_t flags);
void doca_dpa_dev_rdma_post_send_imm(doca_dpa_dev_rdma_t rdma, uint32_t connection, doca_dpa_dev_mmap_t mmap,
                                     uint64_t from, size_t size, uint32_t immediate, uint32_t flags);
void doca_dpa_dev_rdma_post_receive(doca_dpa_dev_rdma_t rdma, doca_dpa_dev_mmap_t mmap, uint64_t to,
                                    size_t size);
void doca_dpa_dev_rdma_receive_ack(doca_dpa_dev_rdma_t rdma, uint32_t count);
uint32_t doca_dpa_dev_rdma_completion_get_wr_index(doca_dpa_dev_completion_element_t element);

/* The peer's memory */
void doca_dpa_dev_rdma_post_read(doca_dpa_dev_rdma_t rdma, uint32_t connection, doca_dpa_dev_mmap_t to_mmap,
                                 uint64_t to, doca_dpa_dev_mmap_t from_mmap, uint64_t from, size_t size,
                                 uint32_t flags);
void doca_dpa_dev_rdma_post_write(doca_dpa_dev_rdma_t rdma, uint32_t connection, doca_dpa_dev_mmap_t to_mmap,
                                  uint64_t to, doca_dpa_dev_mmap_t from_mmap, uint64_t from, size_t size,
                                  uint32_t flags);
void doca_dpa_dev_rdma_post_write_imm(doca_dpa_dev_rdma_t rdma, uint32_t connection,
                                      doca_dpa_dev_mmap_t to_mmap, uint64_t to,
                                      doca_dpa_dev_mmap_t from_mmap, uint64_t from, size_t size,
                                      uint32_t immediate, uint32_t flags);
void doca_dpa_dev_rdma_post_atomic_fetch_add(doca_dpa_dev_rdma_t rdma, uint32_t connection,
                                             doca_dpa_dev_mmap_t mmap, uint64_t to, uint64_t value,
                                             uint32_t flags);

/* The peer's sync events */
void doca_dpa_dev_rdma_signal_set(doca_dpa_dev_rdma_t rdma, uint32_t connection,
                                  doca_dpa_dev_sync_event_remote_net_t event, uint64_t value);
void doca_dpa_dev_rdma_signal_add(doca_dpa_dev_rdma_t rdma, uint32_t connection,
                                  doca_dpa_dev_sync_event_remote_net_t event, uint64_t value);

/* The same operations on elements of buffer arrays */
void doca_dpa_dev_rdma_post_buf_send(doca_dpa_dev_rdma_t rdma, uint32_t connection, doca_dpa_dev_buf_t from,
                                     uint32_t flags);
void doca_dpa_dev_rdma_post_buf_send_imm(doca_dpa_dev_rdma_t rdma, uint32_t connection,
                                         doca_dpa_dev_buf_t from, uint32_t immediate, uint32_t flags);
void doca_dpa_dev_rdma_post_buf_receive(doca_dpa_dev_rdma_t rdma, doca_dpa_dev_buf_t to);
void doca_dpa_dev_rdma_post_buf_read(doca_dpa_dev_rdma_t rdma, uint32_t connection, doca_dpa_dev_buf_t to,
                                     doca_dpa_dev_buf_t from, uint32_t flags);
void doca_dpa_dev_rdma_post_buf_write(doca_dpa_dev_rdma_t rdma, uint32_t connection, doca_dpa_dev_buf_t to,
                                      doca_dpa_dev_buf_t from, uint32_t flags);
void doca_dpa_dev_rdma_post_buf_write_imm(doca_dpa_dev_rdma_t rdma, uint32_t connection,
                                          doca_dpa_dev_buf_t to, doca_dpa_dev_buf_t from, uint32_t immediate,
                                          uint32_t flags);
void doca_dpa_dev_rdma_post_buf_atomic_fetch_add(doca_dpa_dev_rdma_t rdma, uint32_t connection,
                                                 doca_dpa_dev_buf_t to, uint64_t value, uint32_t flags);
