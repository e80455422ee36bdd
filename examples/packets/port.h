/* One receive queue and one send queue, as a kernel uses them. conftest.py fills in the struct. */
#pragma once

#include <libflexio-dev/flexio_dev_ver.h>
#define FLEXIO_DEV_VER_USED FLEXIO_DEV_VER(25, 1, 0)

#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev.h>
#include <libflexio-dev/flexio_dev_queue_access.h>
#include <libflexio-libc/string.h>

#define CQE_RECEIVED 2

struct port {
    struct flexio_dev_cqe64 *cq_ring;
    uint32_t *cq_record;
    struct flexio_dev_wqe_rcv_data_seg *rq_ring;
    uint32_t *rq_record;
    union flexio_dev_sqe_seg *sq_ring;
    uint8_t *send_buffers;
    uint32_t cq_number, sq_number, lkey;
    uint32_t depth, buffer_size; /* of both queues */
    uint32_t received, sent;
};

/* The next frame, or NULL. Its size is 0 if the NIC reports an error, as for one that is too large. */
static inline uint8_t *next_frame(struct port *port, uint32_t *size)
{
    uint32_t mask = port->depth - 1;
    struct flexio_dev_cqe64 *cqe = &port->cq_ring[port->received & mask];

    /* The NIC writes the owner bit 0 on its first lap of the ring, 1 on the second, and so on. */
    if (flexio_dev_cqe_get_owner(cqe) != ((port->received & port->depth) != 0))
        return NULL;
    __dpa_thread_fence(__DPA_MEMORY, __DPA_R, __DPA_R);
    *size = flexio_dev_cqe_get_opcode(cqe) == CQE_RECEIVED ? flexio_dev_cqe_get_byte_cnt(cqe) : 0;
    return flexio_dev_rwqe_get_addr(&port->rq_ring[flexio_dev_cqe_get_wqe_counter(cqe) & mask]);
}

/* Hand the CQE and the buffer of that frame back to the NIC. */
static inline void release_frame(struct port *port)
{
    __dpa_thread_memory_writeback();
    flexio_dev_dbr_cq_set_ci(port->cq_record, ++port->received);
    flexio_dev_dbr_rq_inc_pi(port->rq_record);
}

/* Copy a frame into the next send buffer, addressed to where it came from. */
static inline uint8_t *start_reply(struct port *port, const uint8_t *frame, uint32_t size)
{
    uint8_t *reply = port->send_buffers + (port->sent & (port->depth - 1)) * port->buffer_size;

    memcpy(reply, frame, size);
    memcpy(reply, frame + 6, 6);
    memcpy(reply + 6, frame, 6);
    return reply;
}

/* A WQE is three segments in a block of four. It asks for a CQE only if it fails. */
static inline void send_frame(struct port *port, uint8_t *frame, uint32_t size, uint16_t checksums)
{
    union flexio_dev_sqe_seg *wqe = &port->sq_ring[(port->sent & (port->depth - 1)) * 4];

    flexio_dev_swqe_seg_ctrl_set(wqe, port->sent, port->sq_number, MLX5_CTRL_SEG_CE_CQE_ON_CQE_ERROR,
                                 FLEXIO_CTRL_SEG_SEND_EN);
    flexio_dev_swqe_seg_eth_set(wqe + 1, checksums, 0, 0, NULL);
    flexio_dev_swqe_seg_mem_ptr_data_set(wqe + 2, size, port->lkey, (uint64_t)frame);
    __dpa_thread_memory_writeback();
    flexio_dev_qp_sq_ring_db(++port->sent, port->sq_number);
}

/* End the activation. The next frame starts another. */
static inline void wait_for_frames(struct port *port)
{
    __dpa_thread_memory_writeback();
    flexio_dev_cq_arm(port->received, port->cq_number);
    flexio_dev_thread_reschedule();
}
