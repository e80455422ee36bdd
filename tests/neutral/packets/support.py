"""Frames and queues for the packet tests. The layouts are written out here, from the RFCs."""

import ipaddress
import struct
from pathlib import Path
from types import SimpleNamespace

import doca_py as dp

PROGRAM = dp.Program(Path(__file__).with_name("kernels.c"))
PEER, CARD = bytes.fromhex("020000000001"), bytes.fromhex("020000000002")
TCP, UDP = 6, 17


def plain(number=0, size=64, *, source=PEER, ethertype=0x88B5):
    body = number.to_bytes(4, "big") + bytes(i & 255 for i in range(size - 18))
    return CARD + source + ethertype.to_bytes(2, "big") + body


def numbered(count):
    return [plain(number, 60 + number * 37 % 200) for number in range(count)]


def internet_sum(data):
    """As in RFC 1071."""
    data += bytes(len(data) % 2)
    total = sum(struct.unpack(f">{len(data) // 2}H", data))
    while total >> 16:
        total = (total & 0xFFFF) + (total >> 16)
    return total


def packet(
    source="10.0.0.1",
    target="10.9.0.2",
    protocol=UDP,
    ports=(1000, 53),
    data=b"an odd number of bytes!",
    *,
    vlan=None,
    sums=True,
    fragment=0,
    tcp_flags=0x02,
):
    ends = ipaddress.ip_address(source).packed + ipaddress.ip_address(target).packed

    def segment(check):
        if protocol == TCP:
            return struct.pack(">HH8xBBHH2x", *ports, 0x50, tcp_flags, 512, check) + data
        return struct.pack(">HHHH", *ports, 8 + len(data), check) + data

    def header(check):
        return struct.pack(">BxH2xHBBH", 0x45, 20 + size, fragment, 64, protocol, check) + ends

    size = len(segment(0))
    check = internet_sum(ends + struct.pack(">HH", protocol, size) + segment(0)) ^ 0xFFFF
    if len(ends) == 8:
        network = b"\x08\x00" + header(internet_sum(header(0)) ^ 0xFFFF if sums else 0xBAD)
    else:
        network = b"\x86\xdd" + struct.pack(">B3xHBB", 0x60, size, protocol, 64) + ends
    tag = b"" if vlan is None else struct.pack(">HH", 0x8100, vlan)
    return (CARD + PEER + tag + network + segment(check if sums else 0xBAD)).ljust(60, b"\0")


def reflected(frame):
    return frame[6:12] + frame[:6] + frame[12:]


def reflector(
    process,
    mistake="NONE",
    *,
    kernel="reflect",
    depth=8,
    size=512,
    memory="copied",
    peer=PEER,
    steer=True,
    strip_vlan=True,
    **fields,
):
    """`memory` is "copied", or "heap" or "host" for a frame that is sent from where it landed."""
    rig = SimpleNamespace(process=process, State=process.struct("state"))
    rig.state = process.alloc(dp.sizeof(rig.State))
    rig.handler = process.event_handler(kernel, rig.state) if kernel else None
    window = process.window(dp.host_array(depth * size)) if memory == "host" else None
    rig.rx = rx = process.receive_queue(
        depth, size, handler=rig.handler, buffers=window, strip_vlan=strip_vlan
    )
    rig.tx = tx = process.send_queue(
        depth, size, buffers=None if memory == "copied" else rx.buffers
    )
    queues = {
        "cq_ring": rx.cq.ring,
        "cq_record": rx.cq.record,
        "cq_number": rx.cq,
        "rq_ring": rx.ring,
        "rq_record": rx.record,
        "sq_ring": tx.ring,
        "sq_number": tx,
        "buffers": tx.buffers if memory == "copied" else 0,
        "lkey": tx.lkey,
        "window": window or 0,
        "depth": 1 << rx.log_depth,
        "buffer_size": size,
        "mistake": process.constant(mistake),
    }
    rig.state.write(rig.State(**queues | fields))
    if steer:
        rig.rules = tx.steer(dst_mac=peer), rx.steer(src_mac=peer)
    return rig


def replayed(wire, folder, frames, **options):
    dp.write_capture(folder / "in.pcap", frames)
    assert wire.replay(folder / "in.pcap", **options) == len(frames)
    return [wire.receive() for _ in range(wire.pending)]


def cqes(queue):
    ring = queue.cq.ring.read()
    return [ring[at : at + 64] for at in range(0, len(ring), 64)]


def wqe(tx, index, *segments, mode=2, opcode=0x0A, flags=0, inline=b""):
    """A send WQE in whole blocks."""
    ethernet = struct.pack(">4xB7xH", flags, len(inline)) + inline
    body = b"".join(each + bytes(-len(each) % 16) for each in (ethernet, *segments))
    size = 1 + len(body) // 16 if opcode else 1
    whole = struct.pack(">xHBI3xB4x", index, opcode, tx.number << 8 | size, mode << 2) + body
    return whole + bytes(-len(whole) % 64)


def pointer(tx, offset, size, lkey=None):
    return struct.pack(">IIQ", size, lkey or tx.lkey, tx.buffers.address + offset)


def post(process, tx, blocks, first=0):
    for count in range(len(blocks) // 64):
        tx.ring.write(blocks[64 * count : 64 * count + 64], (first + count) % tx.depth * 64)
    process.call("ring", first + len(blocks) // 64 & 0xFFFF, tx)
