import struct

import pytest

import doca_py as dp
from tests.neutral.packets.support import (
    CARD,
    PEER,
    TCP,
    cqes,
    numbered,
    packet,
    plain,
    pointer,
    post,
    reflected,
    reflector,
    replayed,
    wqe,
)


@pytest.mark.parametrize("memory", ["copied", "heap", "host"])
def test_a_replay_laps_the_rings_and_loses_nothing(process, dpa_wire, tmp_path, memory):
    reflector(process, memory=memory)
    frames = numbered(27)
    assert replayed(dpa_wire, tmp_path, frames) == list(map(reflected, frames))


def test_a_kernel_may_poll_and_never_arm(process, dpa_wire):
    reflector(process, kernel="poll", copies=10)
    for frame in numbered(10):
        dpa_wire.send(frame)
        assert dpa_wire.receive() == reflected(frame)


def test_frames_wait_in_a_queue_that_has_no_handler(process, dpa_wire, tmp_path):
    rig, frames = reflector(process, kernel=None), numbered(3)
    assert replayed(dpa_wire, tmp_path, frames) == []
    assert process.call("drain_now", rig.state) == 3
    assert [dpa_wire.receive() for _ in frames] == list(map(reflected, frames))


def test_handlers_work_side_by_side(process, dpa_wire, tmp_path):
    peers = [PEER[:5] + bytes([last]) for last in (7, 8, 9)]
    rigs = [reflector(process, peer=peer) for peer in peers]
    frames = [plain(number, source=peers[number % 4 % 3]) for number in range(20)]
    assert sorted(replayed(dpa_wire, tmp_path, frames)) == sorted(map(reflected, frames))
    assert [rig.state.read(rig.State).received for rig in rigs] == [10, 5, 5]


def test_a_new_receive_queue_has_every_buffer_posted(process):
    rx = process.receive_queue(4, 256)
    wqes = list(struct.iter_unpack(">IIQ", rx.ring.read()))
    assert wqes == [(256, rx.lkey, rx.buffers.address + 256 * i) for i in range(4)]
    assert rx.record.read() == bytes([0, 0, 0, 4, 0, 0, 0, 0])
    assert cqes(rx) == [bytes(63) + b"\1"] * 4
    assert (rx.cq.record.read(), rx.log_depth, rx.cq.log_depth) == (bytes(8), 2, 2)


def test_buffers_behind_a_window_stand_for_their_host_address(process):
    array = dp.host_array(4 * 256)
    rx = process.receive_queue(4, 256, buffers=(window := process.window(array)))
    tx = process.send_queue(buffers=rx.buffers)
    assert process.struct("state")(buffers=tx.buffers).buffers == array.ctypes.data
    assert (rx.lkey, tx.lkey, tx.buffers.window) == (window.lkey, window.lkey, window)
    window.close()
    assert (rx.closed, tx.closed) == (True, True)


def test_a_frame_that_is_too_large_gives_an_error_and_the_queue_goes_on(process, dpa_wire):
    rig = reflector(process, size=128)
    for size in (129, 128):
        dpa_wire.send(plain(size=size))
    assert dpa_wire.receive() == reflected(plain(size=128))
    error = cqes(rig.rx)[0]
    assert (error[63], error[55]) == (0xE0, 1)


@pytest.mark.parametrize("strip", [True, False])
def test_the_vlan_tag_moves_into_the_cqe(process, dpa_wire, strip):
    rig = reflector(process, strip_vlan=strip)
    dpa_wire.send(packet(vlan=0x2005))
    assert dpa_wire.receive() == reflected(packet(vlan=None if strip else 0x2005))
    cqe = cqes(rig.rx)[0]
    assert (cqe[29] & 1, cqe[30:32]) == ((1, b"\x20\x05") if strip else (0, b"\0\0"))


def test_the_nic_fills_in_checksums(process, dpa_wire):
    reflector(process, checksums=0xC000)
    for fields in ({}, {"protocol": TCP}, {"data": b""}, {"source": "fd00::1", "target": "fd::2"}):
        dpa_wire.send(packet(**fields, sums=False))
        assert dpa_wire.receive() == reflected(packet(**fields))


def test_inline_bytes_and_a_gather_list_across_the_end_of_the_ring(process, dpa_wire):
    tx, frame = process.send_queue(4), reflected(plain(size=100))
    tx.steer(dst_mac=PEER)
    tx.buffers.write(frame[70:] + frame[20:50])
    post(process, tx, b"".join(wqe(tx, index, opcode=0, mode=0) for index in range(3)))
    inline_data = struct.pack(">I", 1 << 31 | 20) + frame[50:70]
    pieces = pointer(tx, 30, 30), inline_data, pointer(tx, 0, 30)
    post(process, tx, wqe(tx, 3, *pieces, inline=frame[:20]), first=3)
    assert dpa_wire.receive() == frame


def test_a_short_frame_is_padded(process, dpa_wire):
    reflector(process)
    dpa_wire.send(CARD + PEER + b"\x88\xb5")
    assert dpa_wire.receive() == PEER + CARD + b"\x88\xb5" + bytes(46)


def test_closing_a_queue_closes_what_it_made_and_no_more(process):
    own = process.alloc(4096)
    rx = process.receive_queue(2, buffers=own)
    made = [rx.cq, rx.ring, rx.record, rx.cq.ring, rx.steer(src_mac=PEER)]
    rx.close()
    assert [each.closed for each in (*made, own)] == [True] * 5 + [False]
    with pytest.raises(dp.ClosedError):
        rx.steer(src_mac=PEER)


@pytest.mark.parametrize("part", ["handler", "ring", "buffers", "cq"])
def test_a_queue_closes_before_what_it_needs(process, part):
    rig = reflector(process)
    (rig.handler if part == "handler" else getattr(rig.rx, part)).close()
    assert (rig.rx.closed, rig.rules[1].closed, rig.tx.closed) == (True, True, False)


def test_bad_arguments_are_refused(process):
    for options, error, text in [
        ({"depth": 100}, ValueError, "power of two"),
        ({"depth": 1 << 16}, ValueError, "32,768"),
        ({"buffer_size": 0}, ValueError, "buffer_size"),
        ({"handler": "reflect"}, TypeError, "EventHandler"),
        ({"buffers": dp.host_array(64)}, TypeError, r"process.window\(array\)"),
        ({"buffers": process.alloc(64)}, ValueError, "take 262,144, and buffers has 64"),
    ]:
        with pytest.raises(error, match=text):
            process.receive_queue(**options)
