"""A frame's headers, and the 64 bytes of them that a steering rule of libmlx5 matches."""

from __future__ import annotations

import struct
from typing import NamedTuple

IPV4, IPV6, C_TAG, S_TAG = 0x0800, 0x86DD, 0x8100, 0x88A8
TCP, UDP = 6, 17
MATCH_SIZE = 64
OUTER_HEADERS = 1
"""The `match_criteria_enable` for these bytes. No installed header names it, or WIRE_VPORT."""
WIRE_VPORT = 0xFFFF

OFFSETS = {
    "src_mac": 0,
    "ethertype": 6,
    "dst_mac": 8,
    "vlan": 14,
    "protocol": 16,
    "flags": 18,
    "tcp_src_port": 20,
    "tcp_dst_port": 22,
    "udp_src_port": 28,
    "udp_dst_port": 30,
    "src_ip": 32,
    "dst_ip": 48,
}
"""An IPv4 address takes the last 4 of its 16 bytes."""
HAS_C_TAG, _HAS_S_TAG, _IS_FRAGMENT = 0x8000, 0x4000, 0x2000
"""Bits of "flags"."""

_MATCH = struct.Struct(">6sH6sHBBH4s2xBB4s16s16s")
_IPV6_OPTIONS = (0, 43, 60)
_IPV6_FRAGMENT = 44
_LEAST_HEADER = {TCP: 20, UDP: 8}


class Headers(NamedTuple):
    """`network` and `transport` are offsets. `transport` is 0 without a whole TCP or UDP header."""

    ethertype: int
    network: int
    version: int = 0
    protocol: int = 0
    transport: int = 0
    end: int = 0
    """Where the IP header says that the packet ends."""
    is_fragment: bool = False


def parse(frame: bytes) -> Headers:
    """The outer headers of a frame of 14 bytes or more, behind any VLAN tags."""
    at, size = 14, len(frame)
    ethertype = frame[12] << 8 | frame[13]
    while ethertype in (C_TAG, S_TAG) and at + 4 <= size:
        ethertype, at = frame[at + 2] << 8 | frame[at + 3], at + 4
    if ethertype == IPV4 and at + 20 <= size and 0x45 <= frame[at] <= 0x4F:
        version, protocol, after = 4, frame[at + 9], at + 4 * (frame[at] & 15)
        end = at + (frame[at + 2] << 8 | frame[at + 3])
        offset = (frame[at + 6] & 0x1F) << 8 | frame[at + 7]
        is_fragment = bool(offset or frame[at + 6] & 0x20)
    elif ethertype == IPV6 and at + 40 <= size and frame[at] >> 4 == 6:
        version, protocol, after = 6, frame[at + 6], at + 40
        end, offset, is_fragment = after + (frame[at + 4] << 8 | frame[at + 5]), 0, False
        while protocol in (*_IPV6_OPTIONS, _IPV6_FRAGMENT) and after + 8 <= size and not offset:
            length = 8 + 8 * frame[after + 1]
            if protocol == _IPV6_FRAGMENT:
                length, is_fragment = 8, True
                offset = frame[after + 2] << 5 | frame[after + 3] >> 3
            protocol, after = frame[after], after + length
    else:
        return Headers(ethertype, at)
    is_whole = not offset and after + _LEAST_HEADER.get(protocol, size) <= size
    return Headers(ethertype, at, version, protocol, after if is_whole else 0, end, is_fragment)


def mac_key(frame: bytes) -> int:
    """The part of `match_key` that needs no parsing. Most rules look at no more."""
    return int.from_bytes(frame[6:12] + b"\0\0" + frame[:6], "big") << 8 * (MATCH_SIZE - 14)


def match_key(frame: bytes) -> int:
    """A rule matches if `key & mask == value`, with all three read as big-endian numbers."""
    ethertype, at, version, protocol, transport, _, is_fragment = parse(frame)
    flags = version << 9 | is_fragment * _IS_FRAGMENT
    tag = traffic_class = header_length = hops = 0
    source = target = tcp = udp = b""
    if at > 14:
        tag = frame[14] << 8 | frame[15]
        flags |= HAS_C_TAG if frame[12] == C_TAG >> 8 else _HAS_S_TAG
    if version == 4:
        traffic_class, header_length, hops = frame[at + 1], frame[at] << 4 & 0xF0, frame[at + 8]
        source, target = bytes(12) + frame[at + 12 : at + 16], bytes(12) + frame[at + 16 : at + 20]
    elif version == 6:
        traffic_class, hops = frame[at] << 4 & 0xF0 | frame[at + 1] >> 4, frame[at + 7]
        source, target = frame[at + 8 : at + 24], frame[at + 24 : at + 40]
    if transport and protocol == TCP:
        tcp = frame[transport : transport + 4]
        flags |= (frame[transport + 12] & 1) << 8 | frame[transport + 13]
    elif transport:
        udp = frame[transport : transport + 4]
    link = frame[6:12], ethertype, frame[:6], tag
    rest = protocol, traffic_class, flags, tcp, header_length, hops, udp, source, target
    return int.from_bytes(_MATCH.pack(*link, *rest), "big")
