"""Turns the arguments of `steer` into the masks and values that libmlx5 takes."""

from __future__ import annotations

import ipaddress
import re
from typing import Any, NamedTuple

from doca_py import _arguments as arguments
from doca_py._driver.match import C_TAG, HAS_C_TAG, IPV4, IPV6, MATCH_SIZE, OFFSETS, S_TAG, TCP, UDP
from doca_py._errors import ArgumentTypeError, ArgumentValueError

_PROTOCOLS = {"icmp": 1, "tcp": TCP, "udp": UDP, "icmpv6": 58}
_MAC = re.compile(r"[0-9a-f]{2}(?:[:-][0-9a-f]{2}){5}|[0-9a-f]{4}(?:\.[0-9a-f]{4}){2}", re.I)


class Match(NamedTuple):
    """A mask and a value of 64 bytes each, held as big-endian numbers."""

    mask: int = 0
    value: int = 0

    def with_field(self, name: str, size: int, value: int, mask: int | None = None) -> Match:
        shift = 8 * (MATCH_SIZE - OFFSETS[name] - size)
        mask = (1 << 8 * size) - 1 if mask is None else mask
        return Match(self.mask | mask << shift, self.value | value << shift)


def matches(fields: dict[str, Any]) -> list[Match]:
    """A match has one ethertype and one protocol, so a port alone needs four matches."""
    if not fields:
        raise ArgumentValueError('steer needs a field to match, as in src_mac="02:00:00:00:00:01"')
    match = Match()
    for name in fields.keys() & {"src_mac", "dst_mac"}:
        match = match.with_field(name, 6, _mac(fields[name], name))
    if "vlan" in fields:
        match = match.with_field(
            "vlan", 2, arguments.integer(fields["vlan"], "vlan", 0, 4095), 4095
        )
        match = match.with_field("flags", 2, HAS_C_TAG, HAS_C_TAG)
    ethertypes = set()
    for name in fields.keys() & {"src_ip", "dst_ip"}:
        network = _network(fields[name], name)
        match = match.with_field(name, 16, int(network.network_address), int(network.netmask))
        ethertypes.add(IPV4 if network.version == 4 else IPV6)
    if "ethertype" in fields:
        ethertypes.add(_ethertype(fields["ethertype"]))
    if len(ethertypes) > 1:
        raise ArgumentValueError("src_ip, dst_ip and ethertype must agree on the IP version")
    transports = _transports(match, fields)
    if transports != [match]:
        if ethertypes - {IPV4, IPV6}:
            raise ArgumentValueError("a protocol or a port needs the ethertype of IPv4 or IPv6")
        ethertypes = ethertypes or {IPV4, IPV6}
    typed = [each.with_field("ethertype", 2, t) for each in transports for t in sorted(ethertypes)]
    return typed or [match]


def _transports(match: Match, fields: dict[str, Any]) -> list[Match]:
    names = fields.keys() & {"src_port", "dst_port"}
    ports = {name: arguments.integer(fields[name], name, 0, 0xFFFF) for name in names}
    if "protocol" not in fields and not ports:
        return [match]
    found = []
    for protocol in [_protocol(fields["protocol"])] if "protocol" in fields else [TCP, UDP]:
        if ports and protocol not in (TCP, UDP):
            raise ArgumentValueError(f"only TCP and UDP have ports, and the protocol is {protocol}")
        each = match.with_field("protocol", 1, protocol)
        for name, port in ports.items():
            each = each.with_field(f"{'tcp' if protocol == TCP else 'udp'}_{name}", 2, port)
        found.append(each)
    return found


def _mac(value: Any, name: str) -> int:
    if isinstance(value, str):
        if not _MAC.fullmatch(value.strip()):
            raise ArgumentValueError(f'{name} must look like "02:00:00:00:00:01", not {value!r}')
        return int(re.sub(r"[\s:.-]", "", value), 16)
    if isinstance(value, (bytes, bytearray, memoryview)):
        if len(data := bytes(value)) != 6:
            raise ArgumentValueError(f"{name} must have 6 bytes, not {len(data)}")
        return int.from_bytes(data, "big")
    if not hasattr(value, "__index__"):
        raise ArgumentTypeError(f"{name} must be a string or 6 bytes, not {type(value).__name__}")
    return arguments.integer(value, name, 0, (1 << 48) - 1)


def _network(value: Any, name: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    try:
        return ipaddress.ip_network(value.strip() if isinstance(value, str) else value)
    except (ValueError, TypeError) as error:
        message = f'{name} must be an address or a network such as "10.0.0.0/8": {error}'
        raise ArgumentValueError(message) from None


def _ethertype(value: Any) -> int:
    ethertype = arguments.integer(value, "ethertype", 0, 0xFFFF)
    if ethertype in (C_TAG, S_TAG):
        raise ArgumentValueError(
            "ethertype is the one behind the VLAN tags; vlan= matches an outermost 802.1Q tag"
        )
    return ethertype


def _protocol(value: Any) -> int:
    if isinstance(value, str):
        return _PROTOCOLS[arguments.one_of(value.lower(), _PROTOCOLS, "a protocol's name")]
    return arguments.integer(value, "protocol", 0, 255)
