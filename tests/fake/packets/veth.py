"""Runs in the namespace of tests/native/test_wire.py, with a raw socket on "near".

A thread carries frames between "far" and the port of a fake, whose kernel reflects them.
"""

import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

import doca_py as dp
from doca_py._native.link import SocketLink
from tests.neutral.packets import support
from tests.neutral.packets.support import numbered, packet, plain, reflected, reflector


def carry(far, port, stop):
    while not stop.wait(0.001):
        for _, frame in far.take():
            port.send(frame, 5e-6)
        for _, frame in port.take():
            far.send(frame, 0)


def check(device, folder):
    for name, text in [("lo", "not an Ethernet"), ("spare", "spare is down")]:
        with pytest.raises(dp.Error, match=text):
            device.wire(name)
    reflector(device.flexio(support.PROGRAM), depth=128, size=2048, strip_vlan=False)
    wire = device.wire("near")

    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as stranger:
        stranger.bind(("far", 0))
        stranger.send(b"\xff" * 6 + plain()[6:])  # no transmit rule matches it
        stranger.bind(("near", 0))
        stranger.send(reflected(plain()))  # it goes out, and does not come in
    for frame in (plain(size=1514), packet(vlan=0x2005), packet()):
        wire.send(frame)
        assert wire.receive() == reflected(frame)
    with pytest.raises(ValueError, match="over the MTU of near"):
        wire.send(plain(size=1600))

    frames = numbered(100)
    dp.write_capture(folder / "in.pcap", frames)
    with wire.record(folder / "out.pcap"):
        assert wire.replay(folder / "in.pcap") == 100
        assert [wire.receive() for _ in frames] == list(map(reflected, frames))
    assert dp.read_capture(folder / "out.pcap") == list(map(reflected, frames))
    with suppress(dp.WaitTimeout):
        raise AssertionError(f"a stray frame: {wire.receive(timeout=0.01)}")


def main():
    assert {name for _, name in socket.if_nameindex()} >= {"near", "far", "spare"}
    with dp.open("fake", timeout=30) as device:
        runtime, stop = device._runtime, threading.Event()
        ends = SocketLink("far"), runtime.open_link("fake_0", None)
        runtime.open_link = lambda _, interface: SocketLink(interface)
        carrier = threading.Thread(target=carry, args=(*ends, stop))
        carrier.start()
        try:
            check(device, Path(sys.argv[1]))
        finally:
            stop.set()
            carrier.join()
    print("passed")


if __name__ == "__main__":
    main()
