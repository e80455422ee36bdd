"""The socket at which C programs reach one fake. Only this user can open its folder."""

from __future__ import annotations

import itertools
import os
import shutil
import socket
import struct
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from doca_py._fake.capi.host.connection import Connection, Gone, Kind, Message
from doca_py._fake.capi.host.lines import Lines
from doca_py._fake.capi.host.program import HostProgram
from doca_py._fake.capi.sdk import interface
from doca_py._fake.runtime import FakeRuntime
from doca_py._runtime.threaded import BackgroundThread

_LONGEST_FOLDER = 70  # a socket's whole path has at most 107 bytes
_CREDENTIALS = struct.Struct("iII")


class Server:
    """`on_exit` sees each program that has ended, while its objects still exist."""

    def __init__(
        self,
        runtime: FakeRuntime,
        after_call: Callable[[], None],
        on_exit: Callable[[HostProgram], None],
    ) -> None:
        self._runtime, self._after_call, self._on_exit = runtime, after_call, on_exit
        self.lines = Lines()
        self.programs: dict[int, HostProgram] = {}
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self._threads: dict[socket.socket, BackgroundThread] = {}
        """Each open socket, and the thread that serves it."""
        self._sockets: dict[int, list[socket.socket]] = {}
        """By a program's number, the sockets of its threads."""
        is_short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_FOLDER
        self._folder = tempfile.mkdtemp(prefix="doca_py-", dir=None if is_short else "/tmp")
        self.path = os.path.join(self._folder, "fake")
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(self.path)
        listener.listen(socket.SOMAXCONN)
        self._start(listener, partial(self._accept, listener))

    def close(self) -> None:
        """A program that is still running is killed by the end of its lifeline."""
        while self._threads:
            self._disconnect(list(self._threads))
        self.lines.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self, served: socket.socket, serve: Callable[[], None]) -> None:
        def run() -> None:
            try:
                with suppress(Gone, OSError):
                    serve()
            finally:
                with self._lock:
                    del self._threads[served]
                    served.close()

        served.settimeout(None)
        with self._lock:
            self._threads[served] = thread = BackgroundThread("host", run)
            thread.start()

    def _disconnect(self, sockets: list[socket.socket]) -> None:
        with self._lock:
            chosen = {each: self._threads[each] for each in sockets if each in self._threads}
            for each in chosen:
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)
        for thread in chosen.values():
            thread.join()

    def _accept(self, listener: socket.socket) -> None:
        while True:
            peer, _ = listener.accept()
            credentials = peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
            pid, user, _ = _CREDENTIALS.unpack(credentials)
            if user == os.geteuid():
                self._start(peer, partial(self._serve, Connection(peer), pid))
            else:
                peer.close()

    def _serve(self, connection: Connection, pid: int) -> None:
        hello = connection.receive()
        number = hello.a or self._admit(connection, pid, hello)
        self._sockets.setdefault(number, []).append(connection.socket)
        if (program := self.programs.get(number)) and not program.has_ended.is_set():
            program.serve(connection, hello.c)

    def _admit(self, connection: Connection, pid: int, hello: Message) -> int:
        """The new program's number, or 0 if its library is not this package's."""
        memory_file = connection.receive_descriptor()
        lifeline, number = socket.socket(fileno=connection.receive_descriptor()), 0
        if hello.data.startswith(interface.key().encode()):
            number = next(self._numbers)
            self.programs[number] = HostProgram(
                self._runtime, pid, hello, memory_file, self.lines, self._after_call
            )
            self._start(lifeline, partial(self._outlive, number, lifeline))
        else:
            os.close(memory_file)
            lifeline.close()
        connection.send(Kind.RETURN, number)
        return number

    def _outlive(self, number: int, lifeline: socket.socket) -> None:
        program = self.programs[number]
        with suppress(OSError):
            lifeline.recv(1)
        program.has_ended.set()
        self._disconnect(self._sockets.pop(number, []))
        self._on_exit(program)
        program.close()
        del self.programs[number]
