"""FlexIO's packet queues, and steering."""

from __future__ import annotations

import os
import struct
from typing import Any

import doca_py as dp
from doca_py._driver.intercept import intercept
from doca_py._probes.context import KILLS_CONTEXT, ProbeContext, probe

_PEER, _CARD = bytes.fromhex("020000000001"), bytes.fromhex("020000000002")
_NOP, _SEND = 0x00, 0x0A
_ON_ERROR, _ON_FIRST_ERROR, _ALWAYS = range(3)
_NO_KEY = 0x7FFF_FF01
_UDP = bytes.fromhex(
    "0800 4500 002e 0000 0000 4011 f6bb c000 0201 c000 0202 0fa0 0fa1 001a 5c75"
) + bytes(18)
"""From 192.0.2.1 port 4000 to 192.0.2.2 port 4001, with good checksums."""


def _frame(size: int = 60, *, to_card: bool = True) -> bytes:
    return (_CARD + _PEER if to_card else _PEER + _CARD) + b"\x88\xb5" + bytes(size - 14)


def _entries(env: ProbeContext, queue: dp.ReceiveQueue | dp.SendQueue) -> list[bytes]:
    """The CQEs of the first lap, once the NIC has had time for them."""
    env.pause()
    ring = queue.cq.ring.read()
    return [ring[at : at + 64] for at in range(0, len(ring), 64) if not ring[at + 63] & 1]


def _outcomes(env: ProbeContext, queue: dp.ReceiveQueue | dp.SendQueue) -> list[str]:
    def outcome(cqe: bytes) -> str:
        opcode = cqe[63] >> 4
        detail = f"syndrome {cqe[55]}" if opcode >= 13 else f"opcode {opcode}"
        return f"WQE {cqe[61]}: {detail}"

    return [outcome(cqe) for cqe in _entries(env, queue)]


def _post(env: ProbeContext, tx: dp.SendQueue, *wqes: tuple[int, int, int]) -> None:
    """Each WQE is an opcode, a completion mode and an lkey."""
    tx.buffers.write(_frame(to_card=False))  # type: ignore[union-attr]
    for index, (opcode, mode, lkey) in enumerate(wqes):
        size = tx.number << 8 | (3 if opcode == _SEND else 1)
        fields = index, opcode, size, mode << 2, 60, lkey, tx.buffers.address
        tx.ring.write(struct.pack(">xHBI3xB20xIIQ16x", *fields), 64 * index)
    env.process.call("probe_ring", len(wqes), tx)


def _receiver(env: ProbeContext, size: int = 2048) -> dp.ReceiveQueue:
    rx = env.process.receive_queue(4, size)
    rx.steer(src_mac=_PEER)
    return rx


@probe()
def cq_arm_with_unread(env: ProbeContext) -> None:
    """Does arming a FlexIO CQ behind its last entry raise the event at once?"""
    count = env.process.to_device(bytes(8))
    tx = env.process.send_queue(4, handler=env.process.event_handler("probe_count_events", count))

    def note(name: str) -> None:
        env.pause()
        env.note(name, count.read()[0])

    _post(env, tx, (_NOP, _ALWAYS, 0))
    note("events after one entry")
    env.process.call("probe_arm", 0, tx.cq)
    note("after arming behind it")
    env.process.call("probe_arm", 1, tx.cq)
    note("after arming past it")


@probe()
def steering_rules(env: ProbeContext) -> None:
    """Can this user add receive and transmit rules, and does the card have a switch to program?"""
    env.remark(f"the user is {'root' if os.geteuid() == 0 else 'not root'}")
    rx, tx = env.process.receive_queue(4), env.process.send_queue(4)
    env.attempt("a receive rule by address", lambda: rx.steer(src_mac=_PEER))
    env.attempt("by VLAN and port", lambda: rx.steer(src_mac=_PEER, vlan=7, dst_port=4001))
    env.attempt("a transmit rule", lambda: tx.steer(dst_mac=_PEER))


@probe(KILLS_CONTEXT)
def sq_errors(env: ProbeContext) -> None:
    """How is a bad lkey reported, are later WQEs flushed, and how do modes 0 and 1 differ?"""
    for mode in (_ON_ERROR, _ON_FIRST_ERROR):
        tx = env.process.send_queue(4)
        _post(env, tx, (_SEND, mode, _NO_KEY), (_NOP, mode, 0), (_NOP, mode, 0))
        env.note(f"mode {mode}", _outcomes(env, tx))


@probe(KILLS_CONTEXT)
def ring_alignment(env: ProbeContext) -> None:
    """Must a CQ's ring be aligned to 64 bytes, and its record to 8?"""
    driver, process = env.driver, env.process
    memory = process.to_device(bytes(1024))

    def create(ring: int, record: int) -> None:
        attributes = {
            "log_cq_depth": 2,
            "element_type": driver.constant("FLEXIO_CQ_ELEMENT_TYPE_NON_DPA_CQ"),
            "uar_id": driver.flexio_uar_get_id(driver.flexio_process_get_uar(process.raw)),
            "cq_ring_qmem": {
                "memtype": driver.constant("FLEXIO_MEMTYPE_DPA"),
                "daddr": memory.address + ring,
            },
            "cq_dbr_daddr": memory.address + 512 + record,
        }
        driver.flexio_cq_destroy(driver.flexio_cq_create(process.raw, None, attributes))

    for ring, record in ((0, 0), (64, 8), (8, 0), (0, 4)):
        env.attempt(f"the ring at {ring} and the record at {record}", create, ring, record)


@probe(KILLS_CONTEXT)
def frame_misaligned(env: ProbeContext) -> None:
    """Does a misaligned load from a receive buffer work, within a line and across two?"""
    buffers = env.process.to_device(bytes(range(128)))
    env.process.receive_queue(1, 128, buffers=buffers)
    for offset in (6, 60):
        env.attempt(f"at {offset}", env.process.call, "probe_load_word", buffers.address + offset)


@probe(needs_wire=True)
def receive_cqe(env: ProbeContext) -> None:
    """What does a CQE say of checksums and VLAN tags, and is a tag stripped by default?"""
    rx, frame = _receiver(env), _CARD + _PEER + _UDP
    frames = {
        "good UDP": frame,
        "a bad UDP sum": frame[:-1] + b"\1",
        "VLAN 7": frame[:12] + b"\x81\0\0\7" + frame[12:],
    }
    for each in frames.values():
        env.wire.send(each)
    entries = _entries(env, rx)
    env.note("entries", len(entries))
    for name, cqe in zip(frames, entries, strict=False):
        env.note(f"{name}: length", int.from_bytes(cqe[44:48], "big"))
        env.note(f"{name}: bytes 20-21 and 28-31", [cqe[20:22].hex(), cqe[28:32].hex()])


@probe(needs_wire=True)
def rq_out_of_buffers(env: ProbeContext) -> None:
    """Is a frame that finds no buffer dropped with no CQE, with either `wq_type`?"""
    for name in ("LINKED_LIST", "CYCLIC"):
        kind = {"wq_type": env.driver.constant(f"FLEXIO_WQ_TYPE_{name}")}

        def create(_: str, call: Any, *args: Any, kind: dict[str, int] = kind) -> Any:
            return call(*args[:-1], args[-1] | {"rq": kind})

        restore = intercept(env.driver, create, ["flexio_rq_create"])
        with _receiver(env) as rx:
            restore()
            rx.record.write((2).to_bytes(4, "big"))
            for _ in range(3):
                env.wire.send(_frame())
            env.note(f"{name}: 3 frames for 2 buffers", _outcomes(env, rx))


@probe(KILLS_CONTEXT, needs_wire=True)
def oversized_frame(env: ProbeContext) -> None:
    """What does a frame give that is larger than its buffer, and does the RQ go on?"""
    rx = _receiver(env, size=128)
    for size in (200, 60):
        env.wire.send(_frame(size))
    env.note("entries", _outcomes(env, rx))
    env.note("lengths", [int.from_bytes(cqe[44:48], "big") for cqe in _entries(env, rx)])


@probe(needs_wire=True)
def record_without_fence(env: ProbeContext) -> None:
    """Does the NIC see an RQ's record that a running kernel has not written back?"""
    process, rx = env.process, env.process.receive_queue(4)
    rx.record.fill(0)
    rx.steer(src_mac=_PEER)
    process.event_handler(
        "probe_post_unfenced", process.to_device([rx.record, rx.cq.ring])
    ).activate()
    env.pause()
    env.wire.send(_frame())
    env.note("entries", _outcomes(env, rx))


@probe(needs_wire=True)
def transmit_rule(env: ProbeContext) -> None:
    """Does a frame reach the wire with and without a transmit rule, and its own port too?"""
    wire, own = env.wire, env.process.receive_queue(4)
    own.steer(src_mac=_CARD)
    for name in ("without a rule", "with one"):
        tx = env.process.send_queue(4)
        if name == "with one":
            tx.steer(dst_mac=_PEER)
        _post(env, tx, (_SEND, _ALWAYS, tx.lkey))
        env.note(f"completions {name}", _outcomes(env, tx))
        frames = [wire.receive() for _ in range(wire.pending)]
        env.note(f"on the wire {name}", frames.count(_frame(to_card=False)))
    env.note("received by its own port", len(_entries(env, own)))
