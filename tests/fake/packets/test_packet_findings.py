"""Each mistake is one change to a reflector that has no finding."""

import re
import struct
from contextlib import suppress
from pathlib import Path

import pytest

import doca_py as dp
from tests.neutral.packets.support import (
    CARD,
    PEER,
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


def codes(device):
    return [finding.code for finding in device.findings]


def exchange(wire, frames):
    """Send one frame at a time. Gives the answers, up to the first that does not come."""
    answers = []
    with suppress(dp.WaitTimeout):
        for frame in frames:
            wire.send(frame)
            answers.append(wire.receive(timeout=1e-3))
    return answers


def failed_wait(wire):
    with pytest.raises(dp.WaitTimeout) as caught:
        wire.receive()
    return str(caught.value)


@pytest.mark.parametrize("memory", ["copied", "heap", "host"])
@pytest.mark.parametrize("mistake", ["NONE", "FIRST_LAP_INDEX"])
def test_the_reflector_has_no_finding(start, tmp_path, scale, mistake, memory):
    frames = numbered(20)
    for seed in (None, *range(scale(3, 60))):
        device, process, wire = start(seed=seed, checks="all")
        reflector(process, mistake, memory=memory)
        assert replayed(wire, tmp_path, frames) == list(map(reflected, frames))
        assert device.findings == []


@pytest.mark.parametrize(
    ("mistake", "code", "answers", "text"),
    [
        ("OWNER_NOT_FLIPPED", "cq-read-ahead", None, "counts 9 entries read, of 8"),
        (
            "OWNER_INVERTED",
            "cq-entry-not-read",
            0,
            "entry 0, which is written with the owner bit 0",
        ),
        ("NOT_ARMED", "completion-not-armed", 1, "flexio_dev_cq_arm"),
        ("FINISHES", "thread-finished", 1, "CQ 1 has 1 pending"),
        ("ARM_SWAPPED", "doorbell-bad-queue", 1, "swapped"),
        ("ARM_MASKED", "doorbell-bad-index", None, "index 0, and its record counts 8"),
        ("CQ_RECORD_MASKED", "cq-overrun", 8, "masked"),
        ("CQ_RECORD_LEFT", "cq-overrun", 8, "never advanced"),
        ("RQ_RECORD_MASKED", "rq-bad-record", 1, "from 8 to 1"),
        ("RQ_RECORD_LEFT", "rq-empty", 8, "8 buffers were posted in all"),
        ("DOORBELL_MASKED", "doorbell-bad-index", 7, "index 0 after 7"),
        ("THREE_SEGMENTS", "wqe-malformed", 1, "skip the fourth segment"),
        ("NO_WRITEBACK", "doorbell-no-writeback", 12, "store to the WQE at kernels.c"),
        ("FLAGS_AS_MSS", "wqe-bad-field", 12, "flags first"),
        ("WRONG_INDEX", "wqe-bad-field", 12, "WQE 0 of SQ 1 has the index 1"),
        ("MISALIGNED", "frame-misaligned", 12, "8-byte"),
    ],
)
def test_a_mistake_is_named(start, mistake, code, answers, text):
    device, process, wire = start()
    reflector(process, mistake)
    frames = numbered(12)
    got = exchange(wire, frames)
    with suppress(dp.WaitTimeout):
        wire.receive(timeout=2e-3 if answers else 1e-5)
    assert codes(device)[0] == code
    assert text in str(device.findings[0])
    assert device.findings[0].file.endswith("kernels.c")
    assert answers is None or got == list(map(reflected, frames[:answers]))


def test_a_finding_at_a_doorbell_names_the_kernels_line(start):
    device, process, wire = start()
    reflector(process, "NO_WRITEBACK")
    exchange(wire, numbered(1))
    [finding] = device.findings
    assert "/* doorbell */" in Path(finding.file).read_text().splitlines()[finding.line - 1]


def test_all_checks_see_a_frame_that_is_changed_after_the_write_back(start):
    device, process, wire = start(checks="all")
    reflector(process, "FRAME_AFTER_WRITEBACK")
    exchange(wire, numbered(2))
    assert codes(device) == ["doorbell-no-writeback"]
    assert "store to the frame" in device.findings[0].message


def test_a_misaligned_access_across_two_lines_is_still_an_error(start):
    _, process, wire = start()
    reflector(process, "ACROSS_LINES")
    wire.send(plain(size=100))
    with pytest.raises(dp.KernelFault, match=r"\[misaligned\]"):
        wire.receive()


@pytest.mark.parametrize(
    ("mistake", "found"), [("NONE", []), ("ONE_BUFFER", ["send-reused-early"])]
)
def test_a_buffer_is_reused_before_its_send_completes(start, tmp_path, mistake, found):
    device, process, wire = start(seed=None)
    reflector(process, mistake)
    replayed(wire, tmp_path, numbered(4), pace="flood")
    assert codes(device) == found


def test_the_length_of_an_error_cqe_is_trusted(start):
    device, process, wire = start()
    reflector(process, "TRUSTS_ERRORS")
    wire.send(plain(size=600))
    assert "too large for the 512-byte buffer" in failed_wait(wire)
    assert codes(device) == ["frame-bad-length"]


def test_a_failed_wait_lists_a_wqe_with_no_doorbell(start):
    _, process, wire = start()
    tx = process.send_queue(1)
    tx.steer(dst_mac=PEER)
    tx.buffers.write(reflected(plain()))
    tx.ring.write(wqe(tx, 0, pointer(tx, 0, 64), mode=0))
    assert "WQE 0 is written, and no doorbell has posted it" in failed_wait(wire)
    process.call("ring", 1, tx)
    assert wire.receive() == reflected(plain())
    assert "no doorbell" not in failed_wait(wire)


@pytest.mark.parametrize(("count", "index"), [(8, 0), (9, 8), (20, 16)])
def test_a_missing_doorbell_is_listed_after_the_ring_has_lapped(start, tmp_path, count, index):
    _, process, wire = start()
    reflector(process, "NO_DOORBELL")
    assert replayed(wire, tmp_path, numbered(count)) == []
    assert f"WQE {index} is written, and no doorbell has posted it" in failed_wait(wire)


@pytest.mark.parametrize("mistake", ["NONE", "FIRST_LAP_INDEX"])
def test_a_wqe_of_an_earlier_lap_needs_no_doorbell(start, tmp_path, mistake):
    _, process, wire = start()
    rig = reflector(process, mistake)
    replayed(wire, tmp_path, numbered(11))
    assert "no doorbell" not in failed_wait(wire)
    rig.tx.ring.write(wqe(rig.tx, 3, pointer(rig.tx, 0, 64)), 3 * 64)
    assert "WQE 3 is written, and no doorbell" in failed_wait(wire)


def test_a_masked_record_is_suspected_after_a_lap(start, tmp_path):
    device, process, wire = start()
    rx = reflector(process, kernel=None).rx
    for read, count in [(0, 6), (6, 5), (11 % 8, 1)]:
        rx.cq.record.write(read.to_bytes(4, "big"))
        rx.record.write((8 if not read else 14).to_bytes(4, "big"))
        replayed(wire, tmp_path, numbered(count))
    assert codes(device) == ["cq-overrun"]
    assert "3 read of the 11 written: it may be masked" in device.findings[0].message


def test_a_failed_wait_tells_a_polling_kernel_the_owner_bit(start):
    _, process, wire = start()
    reflector(process, kernel=None)
    wire.send(plain())
    assert "1 not read, of 8; the next has the owner bit 0" in failed_wait(wire)


@pytest.mark.parametrize("direction", ["in", "out"])
@pytest.mark.parametrize("offset", [59, -60, 60, -61])
def test_a_byte_outside_the_frame_cannot_be_corrupted(start, offset, direction):
    device, process, wire = start()
    reflector(process)
    frame, is_outside = plain(size=60), offset in (60, -61)
    device.faults.corrupt_frame(offset, 1, direction=direction)
    assert (exchange(wire, [frame]) == [reflected(frame)]) == is_outside
    assert codes(device) == ["frame-not-corrupted"] * is_outside


@pytest.mark.parametrize(
    ("fields", "frame", "matches"),
    [
        ({"dst_port": 0}, packet(ports=(0, 0)), True),
        ({"dst_port": 0}, packet(ports=(0, 0), fragment=0x2000), True),
        ({"dst_port": 0}, packet(fragment=10), False),
        ({"src_port": 0}, packet(protocol=6, fragment=10), False),
        ({"vlan": 7}, CARD + PEER + bytes.fromhex("81000007 81000008") + packet()[12:], True),
        ({"vlan": 8}, CARD + PEER + bytes.fromhex("81000007 81000008") + packet()[12:], False),
        ({"vlan": 7}, CARD + PEER + bytes.fromhex("88a80007 81000007") + packet()[12:], False),
    ],
    ids=["port 0", "first fragment", "later udp", "later tcp", "outer tag", "inner tag", "802.1ad"],
)
def test_what_a_rule_makes_of_fragments_and_stacked_tags(start, fields, frame, matches):
    _, process, wire = start()
    process.receive_queue(2).steer(**fields)
    wire.send(frame)
    assert ("frame 1: received" in failed_wait(wire)) == matches


def test_a_zeroed_cq_ring(start):
    device, process, wire = start()
    reflector(process, kernel=None).rx.cq.ring.fill(0)
    failed_wait(wire)
    assert codes(device) == ["cq-ring-not-initialised"]


@pytest.mark.parametrize(("record", "text"), [(bytes(4), "is 0"), (b"\x08\0\0\0", "little endian")])
def test_no_buffer_is_posted(start, record, text):
    device, process, wire = start()
    reflector(process).rx.record.write(record)
    wire.send(plain())
    assert "frame 1: dropped: RQ 1 has no buffer" in failed_wait(wire)
    assert codes(device) == ["rq-empty"]
    assert text in device.findings[0].message


def test_a_send_with_a_bad_key_stops_its_queue(start):
    device, process, wire = start()
    window, driver = process.window(dp.host_array(64)), device.driver
    domain = driver.flexio_process_get_pd(process.raw)
    foreign = driver.ibv_reg_mr(domain, dp.host_array(64), 64, 1)
    for offset, lkey, text in [
        (0, window.id, "may be the id of a window"),
        (0, foreign.lkey, "another protection domain"),
        (4 * 64 - 59, None, "does not cover 60 bytes"),
    ]:
        tx = process.send_queue(4, 64)
        bad, good = pointer(tx, offset, 60, lkey), pointer(tx, 0, 60)
        post(process, tx, wqe(tx, 0, bad, mode=0) + wqe(tx, 1, good, mode=0))
        assert text in failed_wait(wire)
        assert [(cqe[63], cqe[55]) for cqe in cqes(tx)[:3]] == [(0xD0, 4), (0xD0, 5), (1, 0)]
    assert codes(device) == ["wqe-bad-key"]
    driver.ibv_dereg_mr(foreign)


@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize("queue", ["SQ", "RQ"])
def test_a_wqe_names_a_key_that_is_gone(start, queue, is_closed):
    device, process, wire = start()
    window, rig = process.window(dp.host_array(64)), reflector(process)
    segment = struct.pack(">IIQ", 64, window.lkey, window.address)
    if is_closed:
        window.close()
    if queue == "SQ":
        post(process, rig.tx, wqe(rig.tx, 0, segment))
    else:
        rig = reflector(process, kernel=None, peer=CARD)
        rig.rx.ring.write(segment)
        wire.send(plain(source=CARD))
    with suppress(dp.WaitTimeout):
        wire.receive()
    found = [each for each in device.findings if each.code == "wqe-bad-key"]
    assert len(found) == is_closed
    for finding in found:
        assert re.search(rf"of {queue} .* destroyed or stopped at test_packet", finding.message)
        assert "keep it for as long as kernels use it" in finding.hint


def test_a_receive_buffer_must_be_writable(start):
    device, process, wire = start()
    rx = process.receive_queue(2, 64, buffers=process.window(bytes(128)))
    rx.steer(src_mac=PEER)
    wire.send(plain())
    wire.send(plain())
    assert "frame 2: dropped: RQ 1 has stopped" in failed_wait(wire)
    assert codes(device) == ["wqe-bad-key"]
    assert (cqes(rx)[0][63], cqes(rx)[0][55]) == (0xE0, 4)


@pytest.mark.parametrize(("opcode", "blocks"), [(0x08, 1), (0x0A, 0)])
def test_a_malformed_wqe_has_syndrome_2(start, opcode, blocks):
    device, process, _ = start()
    tx = process.send_queue(4)
    too_short = bytearray(wqe(tx, 0, opcode=opcode, inline=bytes(18)))
    too_short[7] = 2 + blocks
    post(process, tx, too_short)
    assert (cqes(tx)[0][63], cqes(tx)[0][55], codes(device)) == (0xD0, 2, ["wqe-malformed"])


def test_an_event_before_the_handler_is_run_is_lost(start, monkeypatch):
    device, process, wire = start()
    with monkeypatch.context() as patch:
        patch.setattr(device.driver, "flexio_event_handler_run", lambda *_: None)
        rig = reflector(process)
    wire.send(plain())
    rig.rx.record.read()
    device.driver.flexio_event_handler_run(rig.handler.raw, rig.state.address)
    wire.send(plain())
    assert "frames 1 to 2: waiting in CQ 1, which is not armed" in failed_wait(wire)
    assert codes(device)[0] == "cq-event-lost"


def test_no_receive_rule(start):
    device, process, wire = start()
    reflector(process, steer=False)
    wire.send(plain())
    assert "frame 1: dropped: no rule matches it" in failed_wait(wire)
    assert codes(device) == ["no-receive-rule"]


@pytest.mark.parametrize(
    ("mode", "steered", "answers", "found"),
    [
        (None, False, 1, ["no-transmit-rule"]),
        ("dpu", False, 0, ["no-transmit-rule"]),
        ("nic", False, 1, []),
        ("dpu", True, 1, []),
        ("nic", True, 1, []),
    ],
)
def test_dpu_mode_needs_a_transmit_rule(start, mode, steered, answers, found):
    device, process, wire = start(mode=mode)
    rig = reflector(process)
    if not steered:
        rig.rules[0].close()
    assert (len(exchange(wire, [plain()])), codes(device)) == (answers, found)


def test_a_wide_transmit_rule_also_catches_incoming_frames_in_dpu_mode(start):
    device, process, wire = start(mode="dpu")
    reflector(process).tx.steer(ethertype=0x88B5)
    assert exchange(wire, [plain()]) == [plain()]
    assert "turned back to the wire" in device.describe()


def test_a_failed_wait_tells_what_became_of_each_frame(start):
    _, process, wire = start()
    reflector(process, "NOT_ARMED", depth=2)
    assert len(exchange(wire, [plain()])) == 1
    for frame in [plain(source=bytes(6)), plain(size=513), plain(), plain(), plain()]:
        wire.send(frame)
    text = failed_wait(wire)
    for line in [
        "in, frame 1: received by RQ 1",
        "in, frame 2: dropped: no rule matches it (64 bytes, 00:00:00:00:00:00 > 02:00:00:00:00:02",
        "in, frame 3: dropped with an error CQE: too large for the 512-byte buffer of RQ 1",
        "in, frames 5 to 6: dropped: RQ 1 has no buffer",
        "frames 3 to 4: waiting in CQ 1, which is not armed",
        "out, frame 1: sent to the wire",
    ]:
        assert line in text


def test_a_frame_that_no_rule_wants_is_no_finding(start):
    device, process, wire = start()
    reflector(process)
    assert (exchange(wire, [plain(source=bytes(6))]), device.findings) == ([], [])
