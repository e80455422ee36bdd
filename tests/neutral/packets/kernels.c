/* A reflector that can be told to make one mistake, and calls for driving queues by hand. */
#include <dpaintrin.h>
#include <libflexio-dev/flexio_dev_ver.h>
#define FLEXIO_DEV_VER_USED FLEXIO_DEV_VER(25, 1, 0)
#include <libflexio-dev/flexio_dev.h>
#include <libflexio-dev/flexio_dev_queue_access.h>
#include <libflexio-libc/string.h>

enum mistake {
    NONE,
    OWNER_NOT_FLIPPED,
    OWNER_INVERTED,
    NO_DOORBELL,
    NOT_ARMED,
    FINISHES,
    ARM_SWAPPED,
    ARM_MASKED,
    CQ_RECORD_MASKED,
    CQ_RECORD_LEFT,
    RQ_RECORD_MASKED,
    RQ_RECORD_LEFT,
    DOORBELL_MASKED,
    THREE_SEGMENTS,
    NO_WRITEBACK,
    FRAME_AFTER_WRITEBACK,
    TRUSTS_ERRORS,
    ONE_BUFFER,
    FLAGS_AS_MSS,
    WRONG_INDEX,
    FIRST_LAP_INDEX,
    MISALIGNED,
    ACROSS_LINES,
};

struct state {
    struct flexio_dev_cqe64 *cq_ring;
    uint32_t *cq_record;
    struct flexio_dev_wqe_rcv_data_seg *rq_ring;
    uint32_t *rq_record;
    union flexio_dev_sqe_seg *sq_ring;
    uint8_t *buffers; /* or NULL, to send from the receive buffer */
    uint32_t cq_number, sq_number, lkey, window, depth, buffer_size;
    uint32_t received, sent, errors, checksums, copies;
    enum mistake mistake;
};

static void send(struct state *s, uint8_t *address, uint8_t *frame, uint32_t size)
{
    uint32_t mask = s->depth - 1, index = s->sent;
    union flexio_dev_sqe_seg *wqe = &s->sq_ring[(index & mask) * (s->mistake == THREE_SEGMENTS ? 3 : 4)];
    uint8_t last = frame[size ? size - 1 : 0];

    if (s->mistake == FIRST_LAP_INDEX)
        index &= mask;
    flexio_dev_swqe_seg_ctrl_set(wqe, index + (s->mistake == WRONG_INDEX), s->sq_number,
                                 MLX5_CTRL_SEG_CE_CQE_ON_CQE_ERROR, FLEXIO_CTRL_SEG_SEND_EN);
    flexio_dev_swqe_seg_eth_set(wqe + 1, s->checksums, s->mistake == FLAGS_AS_MSS ? FLEXIO_ETH_SEG_L3CS : 0, 0, NULL);
    flexio_dev_swqe_seg_mem_ptr_data_set(wqe + 2, size, s->lkey, (uint64_t)address);
    if (s->mistake != NO_WRITEBACK)
        __dpa_thread_memory_writeback();
    if (s->mistake == FRAME_AFTER_WRITEBACK)
        *(volatile uint8_t *)&frame[size - 1] = last;
    if (s->window)
        __dpa_thread_window_writeback();
    s->sent++;
    if (s->mistake == NO_DOORBELL)
        return;
    flexio_dev_qp_sq_ring_db(s->mistake == DOORBELL_MASKED ? s->sent & mask : s->sent, s->sq_number); /* doorbell */
}

static void answer(struct state *s, uint8_t *address, uint32_t size)
{
    uint8_t *frame = address, target[6];

    if (s->window) {
        flexio_dev_window_config(FLEXIO_DEV_WINDOW_ENTITY_0, s->window, s->lkey);
        flexio_dev_window_ptr_acquire(FLEXIO_DEV_WINDOW_ENTITY_0, (uint64_t)address, (flexio_uintptr_t *)&frame);
    } else if (s->buffers) {
        frame = s->buffers + (s->mistake == ONE_BUFFER ? 0 : s->sent & (s->depth - 1)) * s->buffer_size;
        address = memcpy(frame, address, size);
    }
    if (s->mistake == MISALIGNED || s->mistake == ACROSS_LINES) {
        volatile uint64_t *word = (uint64_t *)(frame + (s->mistake == MISALIGNED ? 6 : 60));

        *word = *word;
    }
    memcpy(target, frame, 6);
    memcpy(frame, frame + 6, 6);
    memcpy(frame + 6, target, 6);
    send(s, address, frame, size);
}

static void drain(struct state *s)
{
    uint32_t mask = s->depth - 1;

    for (;;) {
        struct flexio_dev_cqe64 *cqe = &s->cq_ring[s->received & mask];
        int owner = s->mistake != OWNER_NOT_FLIPPED && (s->received & s->depth);

        if (flexio_dev_cqe_get_owner(cqe) != (owner ^ (s->mistake == OWNER_INVERTED)))
            return;
        __dpa_thread_fence(__DPA_MEMORY, __DPA_R, __DPA_R);
        if (flexio_dev_cqe_get_opcode(cqe) == 2 || s->mistake == TRUSTS_ERRORS)
            answer(s, flexio_dev_rwqe_get_addr(&s->rq_ring[flexio_dev_cqe_get_wqe_counter(cqe) & mask]),
                   flexio_dev_cqe_get_byte_cnt(cqe));
        else
            s->errors++;
        s->received++;
        __dpa_thread_memory_writeback();
        /* The buffer goes back before the CQE, as in NVIDIA's samples. */
        if (s->mistake == RQ_RECORD_MASKED)
            *s->rq_record = cpu_to_be32((s->received + s->depth) & mask);
        else if (s->mistake != RQ_RECORD_LEFT)
            flexio_dev_dbr_rq_inc_pi(s->rq_record);
        if (s->mistake != CQ_RECORD_LEFT)
            flexio_dev_dbr_cq_set_ci(s->cq_record, s->mistake == CQ_RECORD_MASKED ? s->received & mask : s->received);
    }
}

__dpa_global__ void reflect(uint64_t argument)
{
    struct state *s = (struct state *)argument;

    drain(s);
    __dpa_thread_memory_writeback();
    if (s->mistake == ARM_SWAPPED)
        flexio_dev_cq_arm(s->cq_number, s->received);
    else if (s->mistake != NOT_ARMED)
        flexio_dev_cq_arm(s->mistake == ARM_MASKED ? s->received & (s->depth - 1) : s->received, s->cq_number);
    if (s->mistake == FINISHES)
        flexio_dev_thread_finish();
    flexio_dev_thread_reschedule();
}

/* It never arms: it polls until it has answered `copies` frames. */
__dpa_global__ void poll(uint64_t argument)
{
    struct state *s = (struct state *)argument;

    while (s->received < s->copies)
        drain(s);
    flexio_dev_thread_reschedule();
}

__dpa_global__ void count(uint64_t argument)
{
    ++*(uint64_t *)argument;
    __dpa_thread_memory_writeback();
    flexio_dev_thread_reschedule();
}

__dpa_rpc__ uint64_t drain_now(uint64_t argument)
{
    drain((struct state *)argument);
    return ((struct state *)argument)->received;
}

__dpa_rpc__ uint64_t ring(uint32_t index, uint32_t sq)
{
    flexio_dev_qp_sq_ring_db(index, sq);
    return 0;
}

__dpa_rpc__ uint64_t arm(uint32_t index, uint32_t cq)
{
    flexio_dev_cq_arm(index, cq);
    return 0;
}

__dpa_rpc__ uint64_t empty_cqe(uint32_t cq)
{
    flexio_dev_zcqe_gen(cq);
    return 0;
}
