"""A C program in a process of its own, as the bridge reaches it."""

from __future__ import annotations

import os
import select
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial

from doca_py._fake.capi.bridge.caller import Caller, Misuse
from doca_py._fake.capi.host.connection import Connection, Gone, Kind, Message
from doca_py._fake.capi.host.memory import RegisteredMemory

_FAILED = 2**64 - 1
_LONGEST_PRINT = 4096
_READER_TIMEOUT_MS = 1000


class File:
    """A copy of a stream's descriptor, so that the device can print at any time."""

    def __init__(self, descriptor: int | None, has_ended: threading.Event) -> None:
        self.descriptor, self._has_ended = descriptor, has_ended

    def write(self, text: str) -> None:
        """It waits for a slow reader, as the program would, until the program has ended."""
        data = text.encode(errors="replace")
        with suppress(OSError):
            while data and (descriptor := self.descriptor) is not None:
                room = select.poll()
                room.register(descriptor, select.POLLOUT)
                if room.poll(_READER_TIMEOUT_MS):
                    data = data[os.write(descriptor, data[: select.PIPE_BUF]) :]
                elif self._has_ended.is_set():
                    self.close()

    def close(self) -> None:
        descriptor, self.descriptor = self.descriptor, None
        if descriptor is not None:
            os.close(descriptor)


class ProcessCaller(Caller):
    """Each request goes to the C thread whose call the present Python thread is serving."""

    def __init__(self, pid: int, memory_file: int, serve: Callable[[Message], None]) -> None:
        self._serve = serve
        self._thread = threading.local()
        self._files: dict[tuple[int, int], File] = {}
        self.has_ended = threading.Event()
        self.memory = RegisteredMemory(pid, memory_file, self.connection)

    def attach(self, connection: Connection) -> None:
        self._thread.connection = connection

    def connection(self) -> Connection:
        connection: Connection | None = getattr(self._thread, "connection", None)
        if connection is None:
            raise Gone
        return connection

    def reserve(self, size: int) -> int:
        if (address := self.connection().ask(Kind.RESERVE, size).a) == _FAILED:
            raise MemoryError("the program has no room for the fake's handles")
        return address

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.connection().ask(Kind.READ, address, size).data)

    def read_string(self, address: int) -> bytes:
        return bytes(self.connection().ask(Kind.READ_STRING, address).data)

    def write(self, address: int, data: bytes) -> None:
        self.connection().send(Kind.WRITE, address, data=data)

    @contextmanager
    def borrow(self, address: int, size: int, writes: bool) -> Iterator[memoryview]:
        copy = self.connection().ask(Kind.READ, address, size).data
        yield memoryview(copy)
        if writes:
            self.write(address, bytes(copy))

    def share(self, address: int, size: int) -> AbstractContextManager[memoryview]:
        return self.memory.register(address, size)

    def callback(self, word: int) -> Callable[[Sequence[int]], None] | None:
        return partial(self._call_back, word) if word else None

    def file(self, address: int) -> File:
        """Given 0, the standard output."""
        connection = self.connection()
        if not connection.ask(Kind.TAKE_FILE, address).a:
            if address:
                raise Misuse("the stream has no descriptor, and the fake can print only to one")
            return File(None, self.has_ended)
        descriptor = connection.receive_descriptor()
        status = os.fstat(descriptor)
        # One for each file, however many contexts the program makes.
        file = self._files.setdefault(
            (status.st_dev, status.st_ino), File(descriptor, self.has_ended)
        )
        if file.descriptor is not None and file.descriptor != descriptor:
            os.dup2(descriptor, file.descriptor, inheritable=False)
            os.close(descriptor)
        return file

    def copies(self) -> set[int]:
        """Our descriptors for the program's streams."""
        descriptors = (file.descriptor for file in list(self._files.values()))
        return {each for each in descriptors if each is not None}

    def give_descriptor(self, descriptor: int) -> int:
        """The program's number for its copy of one of our descriptors."""
        connection = self.connection()
        connection.send(Kind.GIVE_DESCRIPTOR)
        connection.send_descriptor(descriptor)
        return connection.receive().a

    def print(self, text: str) -> None:
        """Write a line to the program's standard error."""
        data = f"{text}\n".encode(errors="replace")
        for start in range(0, len(data), _LONGEST_PRINT):
            self.connection().send(Kind.PRINT, data=data[start : start + _LONGEST_PRINT])

    def close(self) -> None:
        self.memory.close()
        for file in self._files.values():
            file.close()

    def _call_back(self, function: int, words: Sequence[int]) -> None:
        connection = self.connection()
        data = struct.pack(f"{len(words)}Q", *(word % 2**64 for word in words))
        connection.send(Kind.CALL_BACK, function, data=data)
        while (message := connection.receive()).kind == Kind.CALL:
            self._serve(message)
