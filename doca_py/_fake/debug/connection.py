"""The framing of gdb's remote protocol: `$text#checksum`, acknowledgements, and Ctrl-C."""

from __future__ import annotations

import re
import socket
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

PACKET_SIZE = 0x4000

_TOKEN = re.compile(rb"\x03|\$([^$#]*)#([^$]{2})")
_SPECIAL = re.compile(rb"[$#}*]")


class Connection:
    """`read` runs on a thread of its own, and whichever thread has stopped calls `receive`."""

    def __init__(self, peer: socket.socket) -> None:
        self._socket = peer
        self._packets: SimpleQueue[str | None] = SimpleQueue()
        self.acknowledges = True
        self.is_listening = True
        """False while the device runs, when gdb may send nothing but Ctrl-C."""
        self.has_spoken = False
        self.closed = False

    def read(self, interrupt: Callable[[], None]) -> None:
        """Queue each packet until the connection ends. What is not a packet is dropped."""
        pending = b""
        with suppress(OSError):
            while data := self._socket.recv(PACKET_SIZE):
                self.has_spoken = True
                pending, end = pending + data, 0
                for token in _TOKEN.finditer(pending):
                    end = token.end()
                    if token[0] == b"\x03":
                        interrupt()
                    else:
                        self._accept(token[1], token[2])
                start = pending.rfind(b"$", end)
                is_partial = start >= 0 and len(pending) - start <= 2 * PACKET_SIZE
                pending = pending[start:] if is_partial else b""
        self.closed = True
        self._packets.put(None)
        self._socket.close()

    def receive(self) -> str | None:
        """The next packet, or None once the connection has ended."""
        return self._packets.get()

    def send(self, text: str | bytes) -> None:
        data = text.encode() if isinstance(text, str) else text
        data = _SPECIAL.sub(lambda match: bytes((0x7D, match[0][0] ^ 0x20)), data)
        self._write(b"$%b#%b" % (data, _checksum(data)))

    def print(self, text: str) -> None:
        """Show text in gdb's console. gdb takes it only while it waits for a stop or `monitor`."""
        data = text.encode(errors="backslashreplace")
        for at in range(0, len(data), PACKET_SIZE // 4):
            self.send("O" + data[at : at + PACKET_SIZE // 4].hex())

    def close(self) -> None:
        self.closed = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def disown(self) -> None:
        """Let go in a forked child, and leave the connection to the parent."""
        self._socket.close()

    def _accept(self, data: bytes, checksum: bytes) -> None:
        is_intact = checksum.lower() == _checksum(data)
        if self.acknowledges:
            self._write(b"+" if is_intact else b"-")
        if is_intact and self.is_listening:
            self._packets.put(data.decode("latin-1"))

    def _write(self, data: bytes) -> None:
        with suppress(OSError):  # `read` notices that the connection has ended
            self._socket.sendall(data, socket.MSG_NOSIGNAL)


def _checksum(data: bytes) -> bytes:
    return b"%02x" % (sum(data) % 256)
