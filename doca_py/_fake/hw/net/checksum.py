"""The checksums that the NIC verifies and fills in."""

from __future__ import annotations

from doca_py._driver.match import TCP, UDP, Headers

_FIELD = {TCP: 16, UDP: 6}


def ones_sum(data: bytes | bytearray) -> int:
    """The one's complement sum of big-endian 16-bit words, which is 0xffff for good data."""
    number = int.from_bytes(data, "big") << 8 * (len(data) & 1)
    return number % 0xFFFF or (0xFFFF if number else 0)


def network_is_good(frame: bytes, headers: Headers) -> bool:
    if not headers.version or not headers.network + 20 <= headers.end <= len(frame):
        return False
    return headers.version == 6 or ones_sum(_ipv4_header(frame, headers)) == 0xFFFF


def transport_is_good(frame: bytes, headers: Headers) -> bool:
    if not _has_transport_sum(frame, headers):
        return False
    at = headers.transport + _FIELD[headers.protocol]
    if headers.protocol == UDP and frame[at : at + 2] == b"\0\0":
        return headers.version == 4  # which lets a sender leave the sum out
    return _transport_sum(frame, headers) == 0xFFFF


def fill(frame: bytes, headers: Headers, *, network: bool, transport: bool) -> bytes:
    """The frame with those of these sums that it has a field for."""
    data = bytearray(frame)
    if network and headers.version == 4:
        field = slice(headers.network + 10, headers.network + 12)
        data[field] = bytes(2)
        data[field] = (ones_sum(_ipv4_header(data, headers)) ^ 0xFFFF).to_bytes(2, "big")
    if transport and _has_transport_sum(frame, headers):
        at = headers.transport + _FIELD[headers.protocol]
        data[at : at + 2] = bytes(2)
        value = _transport_sum(data, headers) ^ 0xFFFF or 0xFFFF * (headers.protocol == UDP)
        data[at : at + 2] = value.to_bytes(2, "big")
    return bytes(data)


def _ipv4_header(frame: bytes | bytearray, headers: Headers) -> bytes | bytearray:
    return frame[headers.network : headers.network + 4 * (frame[headers.network] & 15)]


def _has_transport_sum(frame: bytes, headers: Headers) -> bool:
    return 0 < headers.transport < headers.end <= len(frame) and not headers.is_fragment


def _transport_sum(frame: bytes | bytearray, headers: Headers) -> int:
    first, last = (12, 20) if headers.version == 4 else (8, 40)
    addresses = frame[headers.network + first : headers.network + last]
    rest = headers.protocol << 32 | headers.end - headers.transport
    return ones_sum(addresses + rest.to_bytes(6, "big") + frame[headers.transport : headers.end])
