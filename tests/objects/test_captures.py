"""Capture files, built here from the pcap and pcapng drafts."""

import gzip
import random
import shutil
import struct
import subprocess

import pytest

import doca_py as dp
from tests.neutral.packets.support import TCP, packet, plain

FRAMES = [packet(), plain(size=1501), packet(protocol=TCP)[:54], plain(size=9000)]


def pcap(order="<", magic=0xA1B2C3D4, link=1, snap=65535, frames=FRAMES, extra=b""):
    records = [
        struct.pack(order + "IIII", 1, 2, len(frame[:snap]), len(frame)) + extra + frame[:snap]
        for frame in frames
    ]
    return struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, snap, link) + b"".join(records)


def block(order, kind, form, *values, data=b"", options=()):
    body = struct.pack(order + form, *values) + data + bytes(-len(data) % 4)
    for code, value in options:
        body += struct.pack(order + "HH", code, len(value)) + value + bytes(-len(value) % 4)
    size = struct.pack(order + "I", len(body) + 12)
    return struct.pack(order + "I", kind) + size + body + size


def section(order="<", links=(1,), snap=0, options=()):
    header = block(order, 0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1, options=[(1, b"a comment")])
    return header + b"".join(block(order, 1, "HHI", k, 0, snap, options=options) for k in links)


def enhanced(frames=FRAMES, order="<", interface=0, options=()):
    return b"".join(
        block(order, 6, "IIIII", interface, 1, 2, len(each), len(each), data=each, options=options)
        for each in frames
    )


def simple(snap=None):
    return b"".join(block("<", 3, "I", len(frame), data=frame[:snap]) for frame in FRAMES)


WITH_FCS = [frame + b"FCS!" for frame in FRAMES]
GOOD = {
    "pcap": pcap(),
    "big endian": pcap(">"),
    "nanoseconds": pcap(">", 0xA1B23C4D),
    "modified pcap": pcap(magic=0xA1B2CD34, extra=bytes(8)),
    "pcap with FCS": pcap(link=2 << 28 | 1 << 26 | 1, frames=WITH_FCS),
    "gzip": gzip.compress(pcap()),
    "pcapng": section(options=[(9, b"\x09")]) + enhanced(options=[(1, b"odd")]),
    "big endian pcapng in gzip": gzip.compress(section(">") + enhanced(order=">")),
    "simple blocks": section() + simple(),
    "obsolete blocks": section()
    + b"".join(block("<", 2, "HHIIII", 0, 0, 1, 2, len(f), len(f), data=f) for f in FRAMES),
    "interfaces": section(links=(113, 1, 1))
    + enhanced(FRAMES[:1], interface=2)
    + block("<", 5, "III", 0, 1, 2)
    + enhanced(FRAMES[1:], interface=1),
    "sections": section(links=(113, 1))
    + enhanced(FRAMES[:2], interface=1)
    + section(">")
    + enhanced(FRAMES[2:], ">"),
    "FCS of an interface": section(options=[(13, b"\4")]) + enhanced(WITH_FCS),
    "FCS of a frame": section() + enhanced(WITH_FCS, options=[(2, struct.pack("<I", 4 << 5))]),
}
BAD = {
    "is empty": b"",
    "no pcap or pcapng file": b"No.,Time,Source\r\n",
    "compressed with zstd": b"\x28\xb5\x2f\xfd" + bytes(40),
    "link type 113 .Linux cooked": pcap(link=113),
    "frame 5 on interface 1, with the link type 101": section(links=(1, 101))
    + enhanced()
    + enhanced(interface=1),
    "96 of the 1501 bytes of frame 2.*snap length": pcap(snap=96),
    "97 of the 1501 bytes of frame 2.*snap length": section(snap=97) + simple(97),
    "damaged after frame 3: the file is truncated": pcap()[:-1],
    "damaged after frame 4: the file is truncated": pcap() + b"\0\0\0",
    "damaged before its first frame: a record claims": pcap(frames=[]) + b"\xff" * 16,
    "gzip data is bad": gzip.compress(pcap())[:-5],
    "ends with another length": (section() + enhanced())[:-1] + b"\1",
    "names interface 1": section() + enhanced(interface=1),
    "too short for its kind": section() + block("<", 6, "I", 0),
    "5 bytes in frame 1": pcap(frames=[b"short"]),
    "65549 bytes in frame 1.*gro off": pcap(snap=1 << 18, frames=[bytes(65549)]),
    "after frame 4: another pcap file starts there": pcap() + pcap(),
    "after frame 4: a record claims 0 bytes": pcap() + bytes(512),
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\n",
}


@pytest.mark.parametrize("form", GOOD)
def test_a_capture_is_read_whatever_its_form_and_name(tmp_path, form):
    path = tmp_path / "-mé 1 (copy).txt"
    path.write_bytes(GOOD[form])
    assert dp.read_capture(path) == dp.read_capture(str(path)) == FRAMES


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_capture_names_its_cause(tmp_path, cause):
    (tmp_path / "bad.pcap").write_bytes(BAD[cause])
    with pytest.raises(dp.ArgumentValueError, match=f"bad.pcap.*{cause}"):
        dp.read_capture(tmp_path / "bad.pcap")


def test_random_damage_gives_frames_or_a_clear_error(tmp_path, scale):
    choose, path, refused = random.Random(1), tmp_path / "damaged", 0
    for _ in range(scale(150, 40_000)):
        data = bytearray(choose.choice(list(GOOD.values())))
        data[choose.randrange(min(len(data), 200))] = choose.choice([0, 1, 0x80, 0xFF])
        path.write_bytes(data)
        try:
            assert len(dp.read_capture(path)) <= len(FRAMES)
        except dp.ArgumentValueError:
            refused += 1
    assert refused


NAMES = {"a.pcap": "d4c3b2a1", "a": "d4c3b2a1", "a.PCAPNG": "0a0d0d0a", "a.pcapng.gz": "1f8b"}


@pytest.mark.parametrize("name", NAMES)
def test_the_name_chooses_the_format(tmp_path, name):
    dp.write_capture(tmp_path / name, iter(FRAMES))
    assert (tmp_path / name).read_bytes().hex().startswith(NAMES[name])
    assert dp.read_capture(tmp_path / name) == FRAMES


@pytest.mark.skipif(not shutil.which("tshark"), reason="needs tshark")
@pytest.mark.parametrize("name", ["a.pcap", "a.pcapng.gz"])
def test_tshark_opens_what_is_written(tmp_path, name):
    dp.write_capture(tmp_path / name, FRAMES)
    fields = "-n", "-Tfields", "-eframe.len", "-eudp.dstport"
    lines = subprocess.check_output(["tshark", "-r", tmp_path / name, *fields], text=True)
    assert lines.split() == ["65", "53", "1501", "54", "9000"]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    dp.write_capture(path := tmp_path / "a.pcap", FRAMES)
    with pytest.raises(TypeError, match="not str"):
        dp.write_capture(path, [plain(), "frame"])
    assert (dp.read_capture(path), list(tmp_path.iterdir())) == (FRAMES, [path])


def test_a_failed_write_leaves_no_new_file(tmp_path):
    with pytest.raises(TypeError, match="not str"):
        dp.write_capture(tmp_path / "a.pcap", [plain(), "frame"])
    assert not list(tmp_path.iterdir())
