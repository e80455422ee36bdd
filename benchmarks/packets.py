"""A frame through the reflector of examples/packets, and through a scapy script."""

import tempfile
from pathlib import Path

from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether

import doca_py as dp
from benchmarks.timing import medians, serve
from examples.packets.conftest import PEER, start

REFLECTOR = Path(__file__).parents[1] / "examples" / "packets" / "reflector.c"
FEW = 1000


def frames(count):
    headers = Ether(src=PEER, dst="02:00:00:00:00:02") / IP(src="10.0.0.1", dst="10.0.0.2")
    first = bytes(headers / UDP(sport=4000, dport=4001) / bytes(86))
    return [first[:-4] + number.to_bytes(4, "big") for number in range(count)]


def with_scapy(frame):
    packet = Ether(frame)
    packet.src, packet.dst = packet.dst, packet.src
    return bytes(packet)


def replaying(wire, path, sent):
    """A replay and the reading of every answer."""
    dp.write_capture(path, sent)
    last = with_scapy(sent[-1])

    def work():
        answers = [wire.receive() for _ in range(wire.replay(path))]
        assert answers[-1] == last

    return work


def reflect():
    """Seconds for one frame: in a replay, by itself, in scapy, and in a longer replay."""
    few = frames(FEW)
    with dp.open("fake") as device, tempfile.TemporaryDirectory() as folder:
        start(device.flexio(dp.Program(REFLECTOR)), "reflect", "port")
        wire = device.wire()

        def one_by_one():
            for frame in few:
                wire.send(frame)
                wire.receive()

        *short, long = medians(
            replaying(wire, Path(folder, "few"), few),
            one_by_one,
            lambda: list(map(with_scapy, few)),
            replaying(wire, Path(folder, "many"), frames(10 * FEW)),
            rounds=5,
        )
    return [seconds / FEW for seconds in short] + [long / (10 * FEW)]


serve(reflect)
