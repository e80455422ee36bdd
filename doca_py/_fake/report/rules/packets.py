"""Findings about packet queues and steering."""

from doca_py._fake.report.rule import Rule

RULES = (
    Rule(
        "cq-ring-not-initialised",
        "warning",
        "A CQ's ring has entries whose owner bit is 0 before the NIC has written any. A kernel "
        "takes those for new completions.",
        "set byte 63 of each 64-byte entry to 1 before the queue is used",
        "documented: the first lap writes owner 0; NVIDIA's samples set every owner bit to 1",
    ),
    Rule(
        "cq-read-ahead",
        "warning",
        "A CQ's record counts more entries than the NIC has written.",
        "flip the owner bit that you expect each time the index passes the end of the ring",
        "documented: entry n has the owner bit (n / depth) & 1, and software never clears it",
    ),
    Rule(
        "cq-entry-not-read",
        "warning",
        "A wait fails while a kernel keeps arming a CQ at an entry that has been written, and "
        "does not read it.",
        "expect the owner bit 0 in the first lap of the ring, and flip it for each further lap",
        "documented: entry n has the owner bit (n / depth) & 1",
    ),
    Rule(
        "cq-overrun",
        "warning",
        "A completion finds its CQ full. The CQ takes no more entries.",
        "read the CQ, store the count of entries read with `flexio_dev_dbr_cq_set_ci`, and make "
        "the CQ as deep as its queue",
        "documented: an overrun leaves a CQ unusable, unless `overrun_ignore` is set",
    ),
    Rule(
        "cq-event-lost",
        "warning",
        "A CQ raises its event before its handler is run. The event is lost, and the CQ is no "
        "longer armed.",
        "call `flexio_event_handler_run` first, and add the steering rule last",
        "documented: in NVIDIA's packet sample",
    ),
    Rule(
        "doorbell-bad-queue",
        "warning",
        "A doorbell names no queue of its kind in this process. It has no effect.",
        "pass the index first, and then the queue's number",
        "documented: the order of the arguments; assumed: that a card ignores the doorbell",
    ),
    Rule(
        "doorbell-bad-index",
        "warning",
        "A doorbell's index does not fit its queue, as when it is masked with the depth. A send "
        "queue then stops.",
        "pass the count so far, unmasked: of CQEs read, or of 64-byte blocks posted",
        "documented: the counters wrap at 24 and 16 bits; assumed: what a card then does",
    ),
    Rule(
        "doorbell-no-writeback",
        "warning",
        "A send doorbell follows a store to its WQE with no write-back in between. Stores to a "
        'frame in the heap are checked too under `checks="all"`.',
        "call `__dpa_thread_memory_writeback()` after the last store and before the doorbell",
        "documented: the doorbell call holds no fence, and NVIDIA's samples put one before it",
    ),
    Rule(
        "rq-bad-record",
        "warning",
        "An RQ's record has gone backwards, or posts more buffers than the ring has. No frame is "
        "received while it does.",
        "store the count of all buffers ever posted, big endian and unmasked, as "
        "`flexio_dev_dbr_rq_inc_pi` does",
        "documented: the counter wraps at 16 bits; assumed: what a card then does",
    ),
    Rule(
        "rq-empty",
        "warning",
        "A wait fails after a frame found no buffer, and the kernel has read every CQE "
        "and posted none.",
        "post all the buffers at the start, and call `flexio_dev_dbr_rq_inc_pi` for every CQE, "
        "also for a frame that the kernel drops",
        "documented: a frame that finds no buffer is dropped",
    ),
    Rule(
        "wqe-bad-key",
        "warning",
        "A WQE's lkey is no memory key, is of another protection domain, or does not allow the "
        "access. The WQE completes with syndrome 4, and its queue stops.",
        "use the lkey of the buffers, with their heap address or their host address",
        "reported: such an error stops a queue; assumed: the syndrome",
    ),
    Rule(
        "wqe-malformed",
        "warning",
        "A send WQE has a wrong opcode, size or queue number. It completes with syndrome 2, and "
        "its queue stops.",
        "write a control, an Ethernet and a data segment, and start each WQE on a 64-byte block",
        "documented: the layout; reported: an error stops a send queue; assumed: the syndrome",
    ),
    Rule(
        "wqe-bad-field",
        "warning",
        "A send WQE has an MSS without LSO, or the index of another slot. The frame is sent.",
        "give `flexio_dev_swqe_seg_ctrl_set` the count of blocks before this WQE",
        "documented: both fields; reported: the index of an earlier lap works",
    ),
    Rule(
        "frame-bad-length",
        "warning",
        "A send is shorter than an Ethernet header or longer than 65,535 bytes. Nothing is sent.",
        "check a CQE's opcode before you use its length, which an error CQE does not have",
        "assumed: what a card does with such a send is not known",
    ),
    Rule(
        "send-reused-early",
        "warning",
        "A send's WQE or frame is overwritten before the send has completed. The fake sends what "
        "was there at the doorbell, and a card may not.",
        "wait for the send's completion before you reuse or repost its buffer, or use more buffers",
        "documented: they belong to the NIC until then; reported: published kernels do not wait",
    ),
    Rule(
        "frame-misaligned",
        "warning",
        "A load or store in a packet queue's buffers is not naturally aligned. One that crosses "
        "a 64-byte line is the error `misaligned`.",
        "use a packed struct or `memcpy` for the fields of a frame",
        "reported: the DPA does not support such accesses, yet published packet kernels make them",
    ),
    Rule(
        "frame-not-corrupted",
        "warning",
        "`device.faults.corrupt_frame` names a byte that its frame does not have. The frame goes "
        "on unchanged.",
        "give an offset within the frame, or a negative one to count from its end",
        "assumed: the test relies on the change",
    ),
    Rule(
        "no-receive-rule",
        "warning",
        "A wait fails after frames came to a port that has never had a receive rule.",
        "call `steer` on the receive queue before you send",
        "documented: a rule leads frames to a queue",
    ),
    Rule(
        "no-transmit-rule",
        "warning",
        "No rule leads a sent frame to the wire, so a card in DPU mode loses it. The fake loses "
        'it with `mode="dpu"`, and does not report it with `mode="nic"`.',
        "call `steer` on the send queue with the frames' destination, as in `dst_mac=`",
        "documented: in NVIDIA's packet samples",
    ),
)
