"""A raw socket on the network interface that is cabled to a card's port."""

from __future__ import annotations

import errno
import socket
import struct
import time
from collections.abc import Callable
from contextlib import suppress

from doca_py._driver.match import C_TAG
from doca_py._errors import ArgumentValueError, BackendError
from doca_py._runtime.link import LONGEST_FRAME, SHORTEST_FRAME

# From Linux's headers. Python's socket module lacks them.
_ETH_P_ALL = 3
_SOL_PACKET = 263
_PACKET_ADD_MEMBERSHIP, _PACKET_STATISTICS, _PACKET_AUXDATA = 1, 6, 8
_PACKET_MR_PROMISC = 1
_SO_RCVBUFFORCE, _SO_TIMESTAMP = 33, 29
_VLAN_VALID, _VLAN_TPID_VALID = 1 << 4, 1 << 6
_ARPHRD_ETHER = 1
_AUXDATA = struct.Struct("I12xHH")
_TIMEVAL = struct.Struct("ll")

_RECEIVE_BUFFER = 16 << 20
_MOST_TAKEN = 1024
_SHORTEST_SLEEP, _MOST_CATCH_UP = 1e-4, 1e-2
_SEND_TIMEOUT = 5.0


class SocketLink:
    sees_queues = False

    def __init__(self, interface: str) -> None:
        self._name = interface
        self._due = 0.0
        self._lost: int = 0
        try:
            index = socket.if_nametoindex(interface)
        except (OSError, ValueError):
            names = ", ".join(name for _, name in socket.if_nameindex())
            message = f"there is no network interface called {interface!r}; present: {names}"
            raise ArgumentValueError(message) from None
        try:
            # With no protocol it receives nothing until it is bound to the one interface.
            self._socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
        except OSError as error:
            message = f"a raw socket on {interface} needs root or CAP_NET_RAW: {error}"
            raise BackendError(message) from None
        try:
            self._set_up(index)
        except BaseException:
            self._socket.close()
            raise

    @property
    def lost(self) -> int:
        _, dropped = struct.unpack(
            "II", self._socket.getsockopt(_SOL_PACKET, _PACKET_STATISTICS, 8)
        )
        self._lost += int(dropped)  # reading the count clears it
        return self._lost

    def send(self, frame: bytes, gap: float, *, lossless: bool = False) -> None:
        now = time.monotonic()
        self._due = max(self._due + gap, now - _MOST_CATCH_UP if gap > _SHORTEST_SLEEP else now)
        if self._due - now > _SHORTEST_SLEEP:
            time.sleep(self._due - now)
        deadline = time.monotonic() + _SEND_TIMEOUT
        while True:
            try:
                self._socket.send(frame)
                return
            except OSError as error:
                if error.errno not in (errno.EAGAIN, errno.ENOBUFS) or time.monotonic() > deadline:
                    raise self._failure(error, len(frame)) from None
            time.sleep(_SHORTEST_SLEEP)

    def backlog(self) -> int:
        return 0

    def withdraw(self) -> None:
        """Each frame has left by the time that `send` returns."""

    def take(self) -> list[tuple[float, bytes]]:
        frames: list[tuple[float, bytes]] = []
        for _ in range(_MOST_TAKEN):
            try:
                frame, notes, _, address = self._socket.recvmsg(LONGEST_FRAME, 128)
            except BlockingIOError:
                break
            except OSError as error:
                raise self._failure(error) from None
            if address[2] != socket.PACKET_OUTGOING and len(frame) >= SHORTEST_FRAME:
                frames.append(_restore(frame, notes))
        return frames

    def drained(self) -> Callable[[], bool]:
        return lambda: True

    def close(self) -> None:
        self._socket.close()

    def _set_up(self, index: int) -> None:
        raw = self._socket
        raw.setblocking(False)
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER)
        with suppress(PermissionError):
            raw.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, _RECEIVE_BUFFER)
        raw.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMP, 1)
        raw.setsockopt(_SOL_PACKET, _PACKET_AUXDATA, 1)
        raw.bind((self._name, _ETH_P_ALL))
        if raw.getsockname()[3] != _ARPHRD_ETHER:
            raise ArgumentValueError(f"{self._name} is not an Ethernet interface")
        if code := raw.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise self._failure(OSError(code, errno.errorcode[code]))
        # Answers go to whatever address the test made up. Closing the socket undoes this.
        membership = struct.pack("iH10x", index, _PACKET_MR_PROMISC)
        raw.setsockopt(_SOL_PACKET, _PACKET_ADD_MEMBERSHIP, membership)

    def _failure(self, error: OSError, size: int = 0) -> Exception:
        name = self._name
        if error.errno == errno.EMSGSIZE:
            return ArgumentValueError(f"a frame of {size} bytes is over the MTU of {name}")
        if error.errno == errno.ENETDOWN:
            return BackendError(f"{name} is down; bring it up with `ip link set`")
        return BackendError(f"the raw socket on {name} has failed: {error}")


def _restore(frame: bytes, notes: list[tuple[int, int, bytes]]) -> tuple[float, bytes]:
    """The time of arrival, and the frame with the VLAN tag that Linux takes out."""
    moment = 0.0
    for level, kind, data in notes:
        if (level, kind) == (socket.SOL_SOCKET, _SO_TIMESTAMP):
            seconds, microseconds = _TIMEVAL.unpack(data)
            moment = seconds + microseconds / 1e6
        elif (level, kind) == (_SOL_PACKET, _PACKET_AUXDATA):
            status, tag, ethertype = _AUXDATA.unpack_from(data)
            if status & _VLAN_VALID:
                ethertype = ethertype if status & _VLAN_TPID_VALID else C_TAG
                frame = frame[:12] + struct.pack(">HH", ethertype, tag) + frame[12:]
    return moment or time.time(), frame
