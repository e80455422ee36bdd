import json
import os
import struct
import tracemalloc
from collections import Counter

import pytest

import doca_py as dp
from tests.neutral.packets.support import (
    PEER,
    cqes,
    numbered,
    packet,
    plain,
    reflected,
    reflector,
    replayed,
)

FRAMES = numbered(3)
ANSWERS = list(map(reflected, FRAMES))


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("direction", ["in", "out"])
def test_a_frame_is_dropped_delayed_or_corrupted(start, tmp_path, direction, seed):
    device, process, wire = start(seed=seed)
    reflector(process)
    device.faults.drop_frame(nth=2, direction=direction)
    assert replayed(wire, tmp_path, FRAMES) == ANSWERS[::2]
    assert f"{direction}, frame 2: dropped by device.faults" in device.describe()

    device.faults.delay_frame(0.01, direction=direction)
    before = device.clock()
    assert replayed(wire, tmp_path, FRAMES) == [*ANSWERS[1:], ANSWERS[0]]
    assert device.clock() - before >= 0.01

    device.faults.corrupt_frame(17, 0x80, nth=None, direction=direction)
    assert [answer[17] for answer in replayed(wire, tmp_path, FRAMES)] == [0x80, 0x81, 0x82]
    device.faults.clear()
    assert replayed(wire, tmp_path, FRAMES) == ANSWERS


def test_the_nic_notices_a_corrupted_frame(start, tmp_path):
    device, process, wire = start()
    rig = reflector(process)
    device.faults.corrupt_frame(nth=2)
    replayed(wire, tmp_path, [packet()] * 2)
    assert [cqe[28] for cqe in cqes(rig.rx)[:2]] == [0b111, 0b011]


def test_bad_arguments_are_refused(start):
    device, _, wire = start()
    for call, text in [
        (lambda: device.faults.drop_frame(direction="up"), "'in' or 'out'"),
        (lambda: device.faults.corrupt_frame(0, 256), "bits"),
        (lambda: device.faults.delay_frame(-1), "seconds"),
        (lambda: wire.send(64), "not int"),
        (lambda: wire.send("frame"), "not str"),
        (lambda: wire.send(bytes(13)), "not 13"),
        (lambda: wire.send(bytes(1 << 16)), "not 65,536"),
        (lambda: wire.replay("in.pcap", pace="fast"), "'flood'"),
        (lambda: wire.replay(3), "path"),
        (lambda: dp.open("fake", mode="host"), "'dpu' or 'nic'"),
    ]:
        with pytest.raises(dp.Error, match=text):
            call()


def test_a_frame_is_whatever_bytes_takes(start):
    class Packet:
        def __bytes__(self):
            return plain()

    _, process, wire = start()
    reflector(process)
    for frame in (Packet(), list(plain()), bytearray(plain())):
        wire.send(frame)
        assert wire.receive() == reflected(plain())


def test_a_flood_loses_frames(start, tmp_path):
    device, process, wire = start()
    reflector(process)
    frames = numbered(100)
    answers = replayed(wire, tmp_path, frames, pace="flood")
    assert 8 <= len(answers) < 100
    assert not Counter(answers) - Counter(map(reflected, frames))
    assert "has no buffer" in device.describe()


def times(path):
    data, at = path.read_bytes(), 24
    while at < len(data):
        seconds, microseconds, size = struct.unpack_from("<III", data, at)
        yield seconds + microseconds / 1e6
        at += 16 + size


def test_a_replay_can_keep_the_timing(start, tmp_path):
    _, process, wire = start(timeout=1)
    reflector(process)
    records = [
        struct.pack("<IIII", 1_700_000_000 + seconds, nanoseconds, 64, 64) + plain()
        for seconds, nanoseconds in [(0, 0), (0, 250_000_000), (90, 0)]
    ]
    header = struct.pack("<IHH8xII", 0xA1B23C4D, 2, 4, 65535, 1)
    (tmp_path / "in").write_bytes(header + b"".join(records))
    with wire.record(tmp_path / "out"):
        wire.replay(tmp_path / "in", pace="capture")
    first, *later = times(tmp_path / "out")
    assert [time - first for time in later] == pytest.approx([0.25, 90], abs=1e-3)


def test_seeds_vary_the_times_and_each_repeats(start, tmp_path):
    def stamps(seed):
        _, process, wire = start(seed=seed)
        rig = reflector(process)
        replayed(wire, tmp_path, FRAMES)
        return [cqe[48:56] for cqe in cqes(rig.rx)]

    assert stamps(1) == stamps(1) != stamps(2)


def test_a_stuck_replay_says_why_and_takes_its_frames_back(start, tmp_path):
    _, process, wire = start()
    rig = reflector(process, kernel=None)
    with pytest.raises(dp.WaitTimeout, match="frames 9 to 20: waiting, since RQ 1 has no buffer"):
        replayed(wire, tmp_path, numbered(20))
    assert [process.call("drain_now", rig.state) for _ in range(2)] == [8, 8]


def test_a_damaged_capture_sends_nothing(start, tmp_path):
    device, _, wire = start()
    dp.write_capture(path := tmp_path / "in.pcap", FRAMES)
    os.truncate(path, path.stat().st_size - 1)
    with pytest.raises(ValueError, match="after frame 2"):
        wire.replay(path)
    assert "frames in" not in device.describe()


def test_a_recording_has_the_frames_of_its_block(start, tmp_path):
    _, process, wire = start()
    reflector(process)
    path = tmp_path / "in.pcap"
    replayed(wire, tmp_path, FRAMES)
    with wire.record(path):  # the very file that is replayed
        wire.replay(path)
        wire.send(plain())
    assert dp.read_capture(path) == [*ANSWERS, reflected(plain())]
    assert wire.pending == 4

    def fail():
        with wire.record(path):
            wire.replay(path)
            wire.send(plain())
            raise KeyError

    dp.write_capture(path, FRAMES)
    with pytest.raises(KeyError):
        fail()
    assert dp.read_capture(path) == ANSWERS
    assert os.listdir(tmp_path) == ["in.pcap"]


def test_a_recording_that_fails_before_any_frame_keeps_the_old_file(start, tmp_path):
    _, _, wire = start()
    dp.write_capture(path := tmp_path / "out.pcap", FRAMES)
    with pytest.raises(FileNotFoundError), wire.record(path):
        wire.replay(tmp_path / "mistyped.pcap")
    assert (dp.read_capture(path), os.listdir(tmp_path)) == (FRAMES, ["out.pcap"])


def test_a_stamp_that_is_out_of_order_adds_no_time(start, tmp_path):
    device, process, wire = start()
    reflector(process)
    dp.write_capture(path := tmp_path / "in.pcap", [])
    records = (struct.pack("<4I", second, 0, 64, 64) + plain() for second in (100, 40, 101))
    path.write_bytes(path.read_bytes() + b"".join(records))
    before = device.clock()
    wire.replay(path, pace="capture")
    assert device.clock() - before == pytest.approx(1, abs=0.01)


def test_a_replay_takes_constant_memory(start, tmp_path):
    # The switch turns each frame back, since a kernel is very slow under tracemalloc.
    _, process, wire = start(mode="dpu")
    process.send_queue().steer(src_mac=PEER)
    frames = [plain(number) + bytes(9000) for number in range(2000)]
    dp.write_capture(tmp_path / "in.pcap", frames)
    tracemalloc.start()
    try:
        wire.replay(tmp_path / "in.pcap")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 9000 * 2000 / 3
    assert [wire.receive() for _ in frames] == frames


def test_each_port_has_a_wire_of_its_own(start):
    device, process, wire = start()
    reflector(process)
    same, other = device.wire("ens1f1"), device.wire("fake1")
    other.send(plain(1))
    same.send(plain(2))
    assert wire.receive() == same.receive() == reflected(plain(2))
    assert (wire.pending, other.pending) == (0, 0)


def test_a_trace_shows_frames(start, tmp_path):
    device, process, wire = start()
    reflector(process)
    with device.trace(tmp_path / "trace.json"):
        replayed(wire, tmp_path, [plain(source=bytes(6)), packet()])
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    frames = [(e["name"], e["args"]) for e in events if e["name"].startswith("frame ")]
    assert [(name, args["fate"]) for name, args in frames] == [
        ("frame in", "dropped: no rule matches it"),
        ("frame in", "received by RQ 1"),
        ("frame out", "sent to the wire"),
    ]
    assert "UDP 10.0.0.1 port 1000 > 10.9.0.2 port 53" in frames[1][1]["frame"]
