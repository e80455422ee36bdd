"""The calls of doca_dpa_dev_verbs.h that post and commit."""

from __future__ import annotations

import struct

from doca_py._fake.abi.device_calls import device_call, pointer, uint32
from doca_py._fake.cpu.platform import FENCE_R, FENCE_W
from doca_py._fake.cpu.translate.access import fence
from doca_py._fake.doca.verbs.keys import remote_segment
from doca_py._fake.doca.verbs.qp import VerbsPair
from doca_py._fake.doca.verbs.queue import SGE_SIZE, VerbsQueue
from doca_py._fake.doca.verbs.requests import RECEIVE, SEND, Request
from doca_py._fake.doca.verbs.srq import LINKED_LIST, SharedQueue
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.net import rc_operations as rc
from doca_py._fake.hw.net.rc import Segment, follow_flags
from doca_py._fake.hw.queues.completion import Syndrome
from doca_py._fake.report.words import counted

_SGE = struct.Struct("<QII")
_TERMINATING_KEY = 0x100
_SIGNALED = 2
_FENCES_READS = (2, 3, 4)
"""FENCE, STRONG_ORDERING_FENCE and FENCE_AND_INITIATOR_SMALL_FENCE."""


class _Malformed(Exception):
    """A work request that the card cannot carry out."""

    def __init__(self, problem: str, hint: str | None = None) -> None:
        super().__init__(problem)
        self.hint = hint


def _segments(caller: Activation, address: int, count: int) -> list[Segment]:
    """The entries of a list, up to a terminating one."""
    segments = []
    for entry in range(address, address + count * SGE_SIZE, SGE_SIZE):
        if caller.hart.load(entry + 12, 4) == _TERMINATING_KEY:
            break
        start, size, key = _SGE.unpack(caller.hart.read(entry, SGE_SIZE))
        segments.append(Segment(key, start, size))
    return segments


def _count(request: Request, queue: VerbsQueue, most: int) -> int:
    count = request["sg_num_sge"]
    if request.unset[-1:] == ["sg_num_sge"]:
        raise _Malformed("its sg_num_sge was never set", "set it, to 0 for no list")
    if count > most:
        raise _Malformed(f"its list has {count} entries, and {queue} takes {most} at most")
    return count


def _operation(caller: Activation, qp: VerbsPair, request: Request) -> rc.Operation:
    opcode, count = request["opcode"], _count(request, qp, qp.send_sges)
    local = _segments(caller, request["sg_list"], count) if count else []
    size = sum(segment.size for segment in local)

    def remote(kind: str) -> Segment:
        key, address = request[f"{kind}_rkey"], request[f"{kind}_remote_addr"]
        return remote_segment(qp.card, key, address, size)

    work: rc.Operation
    if opcode in (rc.SEND, rc.SEND + 1):
        work = rc.Send(qp.pair, local)
    elif opcode in (rc.WRITE, rc.WRITE + 1):
        work = rc.Write(qp.pair, local, remote("rdma"))
    elif opcode == rc.READ:
        work = rc.Read(qp.pair, local, remote("rdma"))
    elif opcode != rc.FETCH_ADD:
        raise _Malformed(f"{opcode} is no opcode of DOCA's, which are not those of libibverbs")
    elif size != 8:
        problem = f"an atomic needs 8 bytes for the old value, and its list has {size}"
        raise _Malformed(problem, "give it one entry of 8 bytes, in local memory")
    else:
        work = rc.FetchAdd(qp.pair, local, remote("atomic"))
        work.addend = request["atomic_compare_add"]
    if opcode != work.opcode:
        work.carry(request["imm_data"])
    work.is_fenced = request["fence_mode"] in _FENCES_READS
    return work


@device_call
def doca_dpa_dev_verbs_qp_post_send_wr(
    caller: Activation, qp: VerbsPair, address: pointer
) -> uint32:
    request = Request(SEND, caller, address)
    try:
        work = _operation(caller, qp, request)
    except _Malformed as problem:
        caller.warn("verbs-bad-request", f"this send request fails: {problem}", hint=problem.hint)
        work = rc.Send(qp.pair)
        work.syndrome = Syndrome.BAD_REQUEST
    signalled = request["send_flags"] & _SIGNALED or qp.signals_all
    request.report_unset()
    follow_flags(caller.actor)
    qp.note_post(caller, "send")
    qp.pair.sends.post(caller, work, flush=False, deferred=not signalled)
    _check_slot(caller, qp, work.index)
    return work.index


def _check_slot(caller: Activation, qp: VerbsPair, index: int) -> None:
    """The request that had the slot is done, but only a completion can tell the kernel so."""
    sends = qp.pair.sends
    if sends.completion and qp.card.reporter.enabled("verbs-slot-reused"):
        earlier = index - sends.size
        is_known = earlier <= sends.completion.last_send_read.get(qp.wire_number, -1)
        if not is_known and qp.pair.state != "error":
            message = (
                f"{qp} has {counted(sends.size, 'send slot')}, and request {index} takes that of "
                f"request {earlier}: no completion of it or of a later one has been read"
            )
            caller.warn("verbs-slot-reused", message)


def _post_receive(caller: Activation, queue: VerbsQueue, address: int, hint: str) -> int:
    request, most = Request(RECEIVE, caller, address), queue.receive_sges
    segments: list[Segment] = []
    try:
        count = _count(request, queue, most)
        start = request["sg_list"] if count else 0
        segments = _segments(caller, start, count)
        # It is not known whether the terminating entry is counted, so both ways pass.
        following = caller.process.space.peek(start + count * SGE_SIZE + 12, 4)
        if 0 < len(segments) == count < most and following != _TERMINATING_KEY:
            raise _Malformed(
                f"its list is shorter than the {most} entries of {queue}, and does not end in one "
                "whose lkey is DOCA_DPA_DEV_VERBS_SGE_TERMINATING_LKEY"
            )
    except _Malformed as problem:
        message = f"this receive request is malformed: {problem}"
        caller.warn("verbs-bad-request", message, hint=problem.hint)
    request.report_unset()
    follow_flags(caller.actor)
    queue.note_post(caller, "recv")
    return queue.receives.post(segments, caller.site(), hint)


@device_call
def doca_dpa_dev_verbs_qp_post_recv_wr(
    caller: Activation, qp: VerbsPair, address: pointer
) -> uint32:
    if qp.shared is not None:
        message = f"this receive is lost: {qp} takes its receives from {qp.shared}"
        caller.warn("verbs-bad-request", message, hint="use doca_dpa_dev_verbs_srq_post_recv_wr")
        return 0
    if qp.pair.state == "reset":
        message = f"this receive is posted on {qp}, which is in the reset state"
        caller.warn("rdma-not-connected", message, hint="bring it to INIT before the first receive")
    return _post_receive(caller, qp, address, "give it a larger `receive_size`")


@device_call
def doca_dpa_dev_verbs_srq_post_recv_wr(
    caller: Activation, srq: SharedQueue, kind: uint32, address: pointer
) -> uint32:
    if kind != srq.type:
        actual = "a linked list" if srq.type == LINKED_LIST else "contiguous"
        message = f"this post names another type, and {srq} is {actual}"
        caller.warn("verbs-bad-request", message, hint="pass the type that the queue was made with")
    hint = "give it a larger size"
    if held := len(srq.receives.unacknowledged):
        hint = (
            f"{counted(held, 'slot')} would be free with doca_dpa_dev_verbs_srq_linked_list_ack_wr,"
            " which each completion needs"
        )
    return _post_receive(caller, srq, address, hint)


@device_call
def doca_dpa_dev_verbs_srq_linked_list_ack_wr(
    caller: Activation, srq: SharedQueue, counter: uint32
) -> None:
    if counter & 0xFFFF in srq.receives.unacknowledged:
        srq.receives.unacknowledged.remove(counter & 0xFFFF)
    else:
        message = f"{srq} has no used receive with the counter {counter} to acknowledge"
        hint = "pass each element's wqe counter once, and only for a linked list"
        caller.warn("verbs-bad-request", message, hint=hint)


def _write_back(caller: Activation) -> None:
    fence(caller.hart, caller.hart.pc, FENCE_R | FENCE_W, FENCE_R | FENCE_W)


def _ring(caller: Activation, queue: VerbsQueue, direction: str) -> bool:
    """Whether there is anything to commit."""
    last = queue.last_post.pop(direction, None)
    if last is None:
        caller.no_effect()
    elif last == (caller, caller.write_backs):
        message = f"this lightweight commit on {queue} has no fence between it and the last post"
        caller.warn("verbs-no-fence", message)
    return last is not None


@device_call
def doca_dpa_dev_verbs_qp_lw_commit_send(caller: Activation, qp: VerbsPair) -> None:
    if _ring(caller, qp, "send"):
        qp.pair.sends.flush(caller.actor)


@device_call
def doca_dpa_dev_verbs_qp_commit_send(caller: Activation, qp: VerbsPair) -> None:
    _write_back(caller)
    doca_dpa_dev_verbs_qp_lw_commit_send(caller, qp)


@device_call
def doca_dpa_dev_verbs_qp_lw_commit_recv(caller: Activation, qp: VerbsPair) -> None:
    if _ring(caller, qp, "recv"):
        qp.receives.commit(caller.actor)
        if qp.pair.state == "error":
            qp.pair.enter_error(caller.actor)


@device_call
def doca_dpa_dev_verbs_qp_commit_recv(caller: Activation, qp: VerbsPair) -> None:
    _write_back(caller)
    doca_dpa_dev_verbs_qp_lw_commit_recv(caller, qp)


@device_call
def doca_dpa_dev_verbs_srq_lw_commit_recv(caller: Activation, srq: SharedQueue) -> None:
    if _ring(caller, srq, "recv"):
        srq.receives.commit(caller.actor)


@device_call
def doca_dpa_dev_verbs_srq_commit_recv(caller: Activation, srq: SharedQueue) -> None:
    _write_back(caller)
    doca_dpa_dev_verbs_srq_lw_commit_recv(caller, srq)


@device_call
def doca_dpa_dev_verbs_qp_get_qpn(caller: Activation, qp: VerbsPair) -> uint32:
    caller.no_effect()
    return qp.wire_number


@device_call
def doca_dpa_dev_verbs_qp_get_user_index(caller: Activation, qp: VerbsPair) -> uint32:
    caller.no_effect()
    return qp.pair.user_data


@device_call
def doca_dpa_dev_verbs_srq_get_srqn(caller: Activation, srq: SharedQueue) -> uint32:
    caller.no_effect()
    return srq.wire_number
