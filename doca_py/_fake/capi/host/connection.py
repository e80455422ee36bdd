"""The socket to one thread of a C program. sdk/c/client.c is the other end."""

from __future__ import annotations

import socket
import struct
from contextlib import suppress
from enum import IntEnum, auto
from typing import NamedTuple

_HEADER = struct.Struct("5Q")


class Kind(IntEnum):
    # From the program:
    HELLO = 0
    """a: the program's number, or 0 in its first; b: where it lists its apps; c: the thread."""
    CALL = auto()
    """a: the return address; data: b words, and the function's name."""
    REPLY = auto()
    # From the fake, during a call:
    RETURN = auto()
    """a: the result; b: errno."""
    READ = auto()
    READ_STRING = auto()
    WRITE = auto()
    RESERVE = auto()
    SHARE = auto()
    """a: the first page; b: the size; c: the protection, and a flag of sdk/c/internal.h."""
    UNSHARE = auto()
    CALL_BACK = auto()
    """The program may make calls before it replies."""
    TAKE_FILE = auto()
    """a: a `FILE *`, or 0 for stdout. If it is open, its descriptor follows the reply."""
    GIVE_DESCRIPTOR = auto()
    PRINT = auto()


class Message(NamedTuple):
    kind: int
    a: int
    b: int
    c: int
    data: bytearray


class Gone(BaseException):
    """The program has ended. Nothing that handles a call's errors may catch this."""


class Connection:
    def __init__(self, connected: socket.socket) -> None:
        self.socket = connected

    def send(self, kind: Kind, a: int = 0, b: int = 0, c: int = 0, data: bytes = b"") -> None:
        try:
            header = _HEADER.pack(kind, a % 2**64, b, c, len(data))
            self.socket.sendall(header + data, socket.MSG_NOSIGNAL)
        except OSError:
            raise Gone from None

    def receive(self) -> Message:
        kind, a, b, c, size = _HEADER.unpack(self._exactly(_HEADER.size))
        return Message(kind, a, b, c, self._exactly(size))

    def ask(self, kind: Kind, a: int = 0, b: int = 0, c: int = 0) -> Message:
        self.send(kind, a, b, c)
        return self.receive()

    def send_descriptor(self, descriptor: int) -> None:
        try:
            socket.send_fds(self.socket, [b"\0"], [descriptor])
        except OSError:
            raise Gone from None

    def receive_descriptor(self) -> int:
        with suppress(OSError):
            ancillary = socket.CMSG_SPACE(4)
            for _, _, data in self.socket.recvmsg(1, ancillary, socket.MSG_CMSG_CLOEXEC)[1]:
                return int.from_bytes(data[:4], "little")
        raise Gone

    def _exactly(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        with suppress(OSError):
            while rest and (count := self.socket.recv_into(rest)):
                rest = rest[count:]
        if rest:
            raise Gone
        return data
