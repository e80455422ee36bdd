"""Writes pcap and pcapng files."""

from __future__ import annotations

import gzip
import os
import shutil
import struct
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import IO, Any

from doca_py._errors import ArgumentTypeError, ArgumentValueError
from doca_py._packets import reading
from doca_py._packets.reading import Path, file_name
from doca_py._runtime.link import LONGEST_FRAME, SHORTEST_FRAME

Write = Callable[[float, bytes], None]
"""Takes a time in seconds, and a frame."""

_SNAP_LENGTH = 1 << 18


def write_capture(path: Path, frames: Iterable[Any]) -> None:
    """Save frames, a microsecond apart. The name chooses the format, as for `Wire.record`."""
    if isinstance(frames, (bytes, bytearray, str)) or not isinstance(frames, Iterable):
        raise ArgumentTypeError(f"frames must be a list of frames, not {type(frames).__name__}")
    with capture_file(path, keeps_partial=False) as write:
        for number, frame in enumerate(frames):
            write(number * 1e-6, frame_bytes(frame))


def frame_bytes(value: Any) -> bytes:
    try:
        if isinstance(value, Integral):  # bytes() would make that many zeros
            raise TypeError
        frame = bytes(value)
    except (TypeError, ValueError):
        kind = type(value).__name__
        raise ArgumentTypeError(f"a frame must be bytes or the like, not {kind}") from None
    if not SHORTEST_FRAME <= len(frame) <= LONGEST_FRAME:
        raise ArgumentValueError(
            f"an Ethernet frame has from {SHORTEST_FRAME} to {LONGEST_FRAME:,} bytes, "
            f"not {len(frame):,}"
        )
    return frame


@contextmanager
def capture_file(path: Path, *, keeps_partial: bool) -> Iterator[Write]:
    """After an error, `keeps_partial` saves the frames so far, if there are any."""
    name, has_frames = file_name(path), False

    def write(time: float, frame: bytes) -> None:
        nonlocal has_frames
        file.write(entry(round(time * 1e6), frame))
        has_frames = True

    with ExitStack() as stack:
        opened = _replacing(name, lambda: keeps_partial and has_frames)
        file: IO[bytes] | gzip.GzipFile = stack.enter_context(opened)
        if name.lower().endswith(".gz"):
            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        if name.lower().removesuffix(".gz").endswith(".pcapng"):
            header, entry = _PCAPNG_HEADER, _packet_block
        else:
            header, entry = _PCAP_HEADER, _record
        file.write(header)
        yield write


@contextmanager
def _replacing(name: str, keeps_partial: Callable[[], bool]) -> Iterator[IO[bytes]]:
    """An earlier file stays whole until the end, since it may be the one that is being replayed."""
    exists = os.path.exists(name)
    if exists and not os.path.isfile(name):  # a pipe, or a device
        with open(name, "wb") as file:
            yield file
        return
    partial = target = os.path.realpath(name)
    if exists:
        partial = os.path.join(os.path.dirname(target), f".{uuid.uuid4().hex}.partial")
    is_whole = False
    with open(partial, "xb") as file:
        try:
            shutil.copymode(target, partial)
            yield file
            is_whole = True
        finally:
            file.close()
            if is_whole or keeps_partial():
                os.replace(partial, target)
            else:
                os.remove(partial)


def _block(kind: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 4)
    length = struct.pack("<I", len(body) + 12)
    return struct.pack("<I", kind) + length + body + length


def _packet_block(microseconds: int, frame: bytes) -> bytes:
    header = struct.pack("<5I", 0, *divmod(microseconds, 1 << 32), len(frame), len(frame))
    return _block(reading.PACKET, header + frame)


def _record(microseconds: int, frame: bytes) -> bytes:
    return struct.pack("<4I", *divmod(microseconds, 10**6), len(frame), len(frame)) + frame


_PCAP_HEADER = struct.pack("<IHH8xII", reading.PCAP_MAGIC, 2, 4, _SNAP_LENGTH, reading.ETHERNET)
_PCAPNG_HEADER = _block(
    reading.SECTION, struct.pack("<IHHq", reading.BYTE_ORDER_MAGIC, 1, 0, -1)
) + _block(reading.INTERFACE, struct.pack("<H2xI", reading.ETHERNET, _SNAP_LENGTH))
