import pytest

import doca_py as dp
from tests.neutral.packets.support import CARD, PEER, TCP, cqes, packet, plain, replayed

V6 = {"source": "fd00::1", "target": "fd00::2"}
FRAMES = {
    "udp": packet(),
    "tcp": packet("10.0.1.1", "10.9.0.3", TCP, (53, 80)),
    "tagged": packet(vlan=0x6007, ports=(1001, 80)),
    "v6": packet(**V6, protocol=TCP),
    "fragment": packet("10.2.0.1", fragment=10),
    "other": plain(source=PEER[:5] + b"\x09"),
}
RULES = [
    ({"src_mac": "02-00-00-00-00-09"}, "other"),
    ({"dst_mac": CARD, "ethertype": 0x86DD}, "v6"),
    ({"vlan": 7}, "tagged"),
    ({"vlan": 0}, ""),
    ({"src_ip": "10.0.0.0/23"}, "udp tcp tagged"),
    ({"dst_ip": "10.9.0.3"}, "tcp"),
    ({"dst_ip": "fd00::2"}, "v6"),
    ({"protocol": "udp"}, "udp tagged fragment"),
    ({"dst_port": 53}, "udp v6"),
    ({"protocol": TCP, "src_port": 53, "dst_port": 80}, "tcp"),
]


def received(rx):
    buffers = rx.buffers.read()
    lengths = [int.from_bytes(cqe[44:48], "big") for cqe in cqes(rx) if cqe[63] == 0x20]
    frames = [buffers[256 * slot :][:length] for slot, length in enumerate(lengths)]
    return " ".join(name for frame in frames for name in FRAMES if FRAMES[name] == frame)


def queue(process):
    return process.receive_queue(8, 256, strip_vlan=False)


@pytest.mark.parametrize(("fields", "names"), RULES, ids=[",".join(each) for each, _ in RULES])
def test_a_rule_takes_the_frames_that_match(process, dpa_wire, tmp_path, fields, names):
    rx = queue(process)
    with rx.steer(**fields):
        replayed(dpa_wire, tmp_path, list(FRAMES.values()))
    dpa_wire.replay(tmp_path / "in.pcap")
    assert received(rx) == names


def test_the_narrower_rule_wins_unless_a_priority_says_otherwise(process, dpa_wire, tmp_path):
    wide, narrow, first = queue(process), queue(process), queue(process)
    wide.steer(src_mac=PEER)
    narrow.steer(src_mac=PEER, protocol="tcp")
    first.steer(ethertype=0x86DD, priority=0)
    replayed(dpa_wire, tmp_path, list(FRAMES.values()))
    assert list(map(received, (wide, narrow, first))) == ["udp tagged fragment", "tcp", "v6"]


def test_equal_rules_share_their_entry(process, dpa_wire, tmp_path):
    rx = queue(process)
    rules = [rx.steer(vlan=7), rx.steer(vlan=7)]
    with pytest.raises(ValueError, match="leads the same frames to <ReceiveQueue"):
        queue(process).steer(vlan=7)
    rules[0].close()
    replayed(dpa_wire, tmp_path, [FRAMES["tagged"]])
    assert received(rx) == "tagged"


def test_bad_fields_are_refused(process):
    rx = queue(process)
    for fields, text in [
        ({}, "needs a field"),
        ({"src_mac": "02:00:00:00:01"}, "src_mac must look like"),
        ({"dst_mac": b"short"}, "6 bytes"),
        ({"vlan": 4096}, "vlan must be from 0 to 4,095"),
        ({"ethertype": 0x8100}, "vlan="),
        ({"src_ip": "10.0.0.1/8"}, "host bits"),
        ({"src_ip": "10.0.0.1", "dst_ip": "::1"}, "IP version"),
        ({"ethertype": 0x806, "dst_port": 1}, "IPv4 or IPv6"),
        ({"protocol": "icmp", "dst_port": 1}, "only TCP and UDP"),
        ({"protocol": "sctp"}, "'icmp' or 'tcp'"),
        ({"vlan": 1, "priority": 16}, "priority"),
    ]:
        with pytest.raises(dp.ArgumentValueError, match=text):
            rx.steer(**fields)
