"""A C program in a process of its own, as the bridge reaches it."""

from __future__ import annotations

import os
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


class File:
    """A copy of a stream's descriptor, so that the device can print at any time."""

    def __init__(self, descriptor: int | None) -> None:
        self._descriptor = descriptor

    def write(self, text: str) -> None:
        data = text.encode(errors="replace")
        with suppress(OSError):
            while data and self._descriptor is not None:
                data = data[os.write(self._descriptor, data) :]

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)


class ProcessCaller(Caller):
    """Each request goes to the C thread whose call the present Python thread is serving."""

    def __init__(self, pid: int, memory_file: int, serve: Callable[[Message], None]) -> None:
        self._serve = serve
        self._thread = threading.local()
        self._files: list[File] = []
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
        is_open = connection.ask(Kind.TAKE_FILE, address).a
        if address and not is_open:
            raise Misuse("the stream has no file descriptor, and the fake can print only to one")
        self._files.append(file := File(connection.receive_descriptor() if is_open else None))
        return file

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
        for file in self._files:
            file.close()

    def _call_back(self, function: int, words: Sequence[int]) -> None:
        connection = self.connection()
        data = struct.pack(f"{len(words)}Q", *(word % 2**64 for word in words))
        connection.send(Kind.CALL_BACK, function, data=data)
        while (message := connection.receive()).kind == Kind.CALL:
            self._serve(message)
