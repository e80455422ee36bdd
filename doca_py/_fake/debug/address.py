"""Where gdb connects: a socket that only this user can open, or a port on loopback."""

from __future__ import annotations

import os
import re
import socket
import stat
from contextlib import suppress
from typing import NamedTuple

from doca_py._errors import ArgumentValueError

VARIABLE = "DOCA_PY_GDB"
WARNINGS_VARIABLE = "DOCA_PY_GDB_WARNINGS"

_LOOPBACK = "127.0.0.1"
_LONGEST_PATH = 107
_PROMISE = ".doca_py-starts-gdb"


class Address(NamedTuple):
    path: str = ""
    port: int = 0

    def __str__(self) -> str:
        return self.path or f"{_LOOPBACK}:{self.port}"

    def listen(self) -> socket.socket:
        """Raises OSError if another process, or a file that is no socket, has the address."""
        listener = socket.socket(socket.AF_UNIX if self.path else socket.AF_INET)
        try:
            if self.path:
                self._remove_if_stale()
                listener.bind(self.path)
                os.chmod(self.path, 0o600)  # nobody can connect before `listen`
            else:
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                listener.bind((_LOOPBACK, self.port))
            listener.listen()
        except BaseException:
            listener.close()
            raise
        return listener

    def promise_gdb(self) -> None:
        """Tell the first process that listens here that its gdb will be started for it."""
        with open(self.path + _PROMISE, "x"):
            pass

    def take_promise(self) -> bool:
        """Whether a gdb was promised, and no other process has taken it."""
        with suppress(OSError):
            if self.path:
                os.unlink(self.path + _PROMISE)
                return True
        return False

    def is_withdrawn(self) -> bool:
        """Whether the socket's file is gone, so that nobody can connect any more."""
        return bool(self.path) and not os.path.exists(self.path)

    def remove(self) -> None:
        if self.path:
            with suppress(OSError):
                os.unlink(self.path)

    def _remove_if_stale(self) -> None:
        """A process that was killed leaves its socket behind."""
        with suppress(FileNotFoundError), socket.socket(socket.AF_UNIX) as probe:
            if stat.S_ISSOCK(os.lstat(self.path).st_mode):
                try:
                    probe.connect(self.path)
                except ConnectionRefusedError:
                    self.remove()


def parse_address(text: str, source: str) -> Address:
    """`source` names the option or the variable."""
    if match := re.fullmatch(r"(?:(?:localhost|127\.0\.0\.1)?:)?([0-9]{1,9})", text):
        if not 0 < int(match[1]) < 1 << 16:
            raise ArgumentValueError(f"{source} must have a port from 1 to 65535, not {text!r}")
        return Address(port=int(match[1]))
    path = os.path.abspath(text)
    if not text or ":" in path:  # gdb takes any address with a colon for a host and a port
        raise ArgumentValueError(
            f"{source} must be a port on localhost, or a socket's path with no colon, not {text!r}"
        )
    if len(os.fsencode(path)) > _LONGEST_PATH:
        raise ArgumentValueError(f"{source}: a socket's path has {_LONGEST_PATH} bytes at most")
    return Address(path)
