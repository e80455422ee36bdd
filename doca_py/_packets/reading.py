"""Reads pcap and pcapng files, one frame at a time.

The libraries that we tried each skip or misread some frames in silence. docs/packets.md has which.
"""

from __future__ import annotations

import gzip
import os
import struct
import zlib
from collections.abc import Generator, Iterator
from typing import IO, Any, NamedTuple

from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._runtime.link import LONGEST_FRAME, SHORTEST_FRAME

Path = str | os.PathLike[str]

ETHERNET = 1
PCAP_MAGIC = 0xA1B2C3D4
SECTION, INTERFACE, _OLD_PACKET, _SIMPLE_PACKET, PACKET = 0x0A0D0D0A, 1, 2, 3, 6
BYTE_ORDER_MAGIC = 0x1A2B3C4D

_PCAP_FORMS = {PCAP_MAGIC: (1e-6, 16), 0xA1B23C4D: (1e-9, 16), 0xA1B2CD34: (1e-6, 24)}
"""By magic number: the unit of time, and the size of a record's header."""
_FLAGS, _RESOLUTION, _FCS_LENGTH, _TIME_OFFSET = 2, 9, 13, 14
_LARGEST_BLOCK = 16 << 20
_QUOTED = 24
_LINK_TYPES = {
    0: "BSD loopback",
    101: "raw IP",
    105: "802.11",
    113: "Linux cooked, as `tcpdump -i any` writes",
    127: "802.11 with radiotap",
    228: "raw IPv4",
    229: "raw IPv6",
    276: "Linux cooked v2, as `tcpdump -i any` writes",
}
_OTHER_FORMATS = {
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    b"\xfd7zX": "xz",
    b"BZh": "bzip2",
    b"PK\x03\x04": "zip",
}


class _Interface(NamedTuple):
    link_type: int
    snap_length: int
    tick: float
    fcs_length: int = 0
    time_offset: int = 0


def read_capture(path: Path) -> list[bytes]:
    """The Ethernet frames of a pcap or pcapng file, which may be gzipped.

    A frame that cannot be read whole raises ArgumentValueError. None is skipped.
    """
    return [frame for _, frame in stream(path)]


def file_name(path: Any) -> str:
    if not isinstance(path, (str, os.PathLike)):
        raise ArgumentTypeError(f"a capture is named by its path, not by {type(path).__name__}")
    return os.fsdecode(path)


def stream(path: Path) -> Generator[tuple[float | None, bytes], None, None]:
    """Yield the time in seconds and the frame. The time is None for a simple packet block."""
    name = file_name(path)
    with open(name, "rb") as file:
        is_gzip = file.peek(2)[:2] == b"\x1f\x8b"
        reader = _Reader(name, gzip.GzipFile(fileobj=file) if is_gzip else file)
        try:
            yield from reader.frames()
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise reader.damaged(f"its gzip data is bad or cut short ({error})") from None
        except struct.error:
            raise reader.damaged("a block is too short for its kind") from None


class _Reader:
    def __init__(self, name: str, file: IO[bytes] | gzip.GzipFile) -> None:
        self._name = name
        self._file = file
        self._count = 0
        self._order = "<"

    def frames(self) -> Iterator[tuple[float | None, bytes]]:
        magic = self._file.read(4)
        if magic == SECTION.to_bytes(4, "big"):
            return self._pcapng()
        for order, byte_order in (("<", magic[::-1]), (">", magic)):
            if form := _PCAP_FORMS.get(int.from_bytes(byte_order, "big")):
                self._order = order
                return self._pcap(magic, *form)
        for start, kind in _OTHER_FORMATS.items():
            if magic.startswith(start):
                raise self._error(f"is compressed with {kind}; unpack it, or use gzip")
        if not magic:
            raise self._error("is empty")
        start = magic + self._file.read(_QUOTED - len(magic))
        cure = "`editcap -F pcap` converts other formats, and `tcpdump -w` writes this one"
        if start.startswith(b"version https://git-lfs"):
            cure = "`git lfs pull` fetches the file that it stands for"
        raise self._error(f"is no pcap or pcapng file: it starts with {start!r}; {cure}")

    def damaged(self, problem: str) -> ArgumentValueError:
        place = f"after frame {self._count}" if self._count else "before its first frame"
        return self._error(f"is damaged {place}: {problem}")

    def _error(self, problem: str) -> ArgumentValueError:
        return ArgumentValueError(f"the capture {self._name!r} {problem}")

    def _read(self, size: int, *, may_end: bool = False) -> bytes:
        data = self._file.read(size)
        if len(data) < size and (data or not may_end):
            cure = "; `editcap IN OUT` saves the frames that are whole" if self._count else ""
            raise self.damaged(f"the file is truncated, by {size - len(data)} bytes or more{cure}")
        return data

    def _unpack(self, form: str, data: bytes, offset: int = 0) -> tuple[int, ...]:
        return struct.unpack_from(self._order + form, data, offset)

    def _pcap(self, magic: bytes, tick: float, header_size: int) -> Iterator[tuple[float, bytes]]:
        major, minor, snap_length, link = self._unpack("HH8xII", self._read(20))
        if major != 2:
            raise self._error(f"has the pcap version {major}.{minor}, and only 2 is known")
        fcs_length = 2 * (link >> 28) if link >> 26 & 1 else 0
        interface = _Interface(link & 0xFFFF, snap_length, tick, fcs_length)
        self._check_link(interface, "has")
        while header := self._read(header_size, may_end=True):
            seconds, ticks, kept, length = self._unpack("IIII", header)
            if header.startswith(magic) and not kept:
                raise self.damaged("another pcap file starts there; join files with `mergecap -a`")
            if not 0 < kept <= _LARGEST_BLOCK:
                raise self.damaged(f"a record claims {kept} bytes")
            yield seconds + ticks * tick, self._frame(interface, self._read(kept), length)

    def _pcapng(self) -> Iterator[tuple[float | None, bytes]]:
        interfaces: list[_Interface] = []
        kind = SECTION
        while True:
            body = self._block(kind)
            if kind == SECTION:
                interfaces = []
                if (version := self._unpack("HH", body))[0] != 1:
                    raise self._error(f"has the pcapng version {version[0]}, and only 1 is known")
            elif kind == INTERFACE:
                interfaces.append(self._interface(body))
            elif kind in (PACKET, _OLD_PACKET, _SIMPLE_PACKET):
                yield self._packet(kind, body, interfaces)
            if not (header := self._read(4, may_end=True)):
                return
            (kind,) = self._unpack("I", header)

    def _block(self, kind: int) -> bytes:
        """Read a block and return its body. A section's header also sets the byte order."""
        length_bytes, done = self._read(4), 12
        if kind == SECTION:
            magic, done = self._read(4), 16
            if BYTE_ORDER_MAGIC not in (*struct.unpack("<I", magic), *struct.unpack(">I", magic)):
                raise self.damaged("a section has no byte order, as after a transfer in text mode")
            self._order = ">" if magic[0] == BYTE_ORDER_MAGIC >> 24 else "<"
        (length,) = self._unpack("I", length_bytes)
        if length % 4 or not done <= length <= _LARGEST_BLOCK:
            raise self.damaged(f"a block claims {length} bytes")
        body = self._read(length - done)
        if self._read(4) != length_bytes:
            raise self.damaged("a block ends with another length than it starts with")
        return body

    def _options(self, body: bytes, at: int) -> dict[int, bytes]:
        options = {}
        while at + 4 <= len(body):
            code, size = self._unpack("HH", body, at)
            if not code:
                break
            options[code] = body[at + 4 : at + 4 + size]
            at += 4 + size + -size % 4
        return options

    def _interface(self, body: bytes) -> _Interface:
        link_type, snap_length = self._unpack("H2xI", body)
        options = self._options(body, 8)
        (resolution,) = self._unpack("B", options.get(_RESOLUTION, b"\6"))
        tick = 2.0 ** -(resolution & 0x7F) if resolution & 0x80 else 10.0**-resolution
        (fcs,) = self._unpack("B", options.get(_FCS_LENGTH, b"\0"))
        (offset,) = self._unpack("q", options.get(_TIME_OFFSET, bytes(8)))
        # Writers disagree on whether that length is in bits or in bytes.
        return _Interface(link_type, snap_length, tick, fcs // 8 if fcs >= 8 else fcs, offset)

    def _packet(
        self, kind: int, body: bytes, interfaces: list[_Interface]
    ) -> tuple[float | None, bytes]:
        if kind == _SIMPLE_PACKET:
            index, (length,) = 0, self._unpack("I", body)
        else:
            form = "IIIII" if kind == PACKET else "H2xIIII"
            index, high, low, kept, length = self._unpack(form, body)
        if index >= len(interfaces):
            raise self.damaged(f"a frame names interface {index}, which is not described")
        interface = interfaces[index]
        self._check_link(interface, f"has frame {self._count + 1} on interface {index}, with")
        if kind == _SIMPLE_PACKET:
            kept = min(length, interface.snap_length or length)
            return None, self._frame(interface, body[4 : 4 + kept], length)
        if 20 + kept > len(body):
            raise self.damaged(f"a frame of {kept} bytes does not fit in its block")
        if flags := self._options(body, 20 + kept + -kept % 4).get(_FLAGS):
            fcs_length = self._unpack("I", flags)[0] >> 5 & 15
            interface = interface._replace(fcs_length=fcs_length or interface.fcs_length)
        time = (high << 32 | low) * interface.tick + interface.time_offset
        return time, self._frame(interface, body[20 : 20 + kept], length)

    def _check_link(self, interface: _Interface, subject: str) -> None:
        if (link_type := interface.link_type) != ETHERNET:
            name = f" ({_LINK_TYPES[link_type]})" if link_type in _LINK_TYPES else ""
            raise self._error(
                f"{subject} the link type {link_type}{name}, which is not Ethernet; "
                "capture on one Ethernet interface"
            )

    def _frame(self, interface: _Interface, data: bytes, length: int) -> bytes:
        self._count += 1
        if len(data) < length:
            raise self._error(
                f"has only {len(data)} of the {length} bytes of frame {self._count}, which was "
                "truncated by the snap length; capture again with `tcpdump -s 0`"
            )
        data = data[: max(len(data) - interface.fcs_length, 0)]
        if not SHORTEST_FRAME <= len(data) <= LONGEST_FRAME:
            cure = "; capture again after `ethtool -K NAME gro off gso off tso off`"
            raise self._error(
                f"has {len(data)} bytes in frame {self._count}, and an Ethernet frame has from "
                f"{SHORTEST_FRAME} to {LONGEST_FRAME:,}{cure if len(data) > LONGEST_FRAME else ''}"
            )
        return data
