"""What the bridge needs of the C program, and the errors that end a call early."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from doca_py._driver.interface import Handle
from doca_py._fake.hw.output import Output


class Misuse(Exception):
    """The caller did what would be undefined behaviour with the real libraries."""


class UnknownPointer(Misuse):
    """No call has returned this pointer to this process."""


class Status(Exception):
    """Makes the C function return this status, given by name or as a number."""


class Caller(ABC):
    """The C program's memory and functions."""

    @abstractmethod
    def reserve(self, size: int) -> int:
        """The address of new, zeroed memory that is never given back."""

    @abstractmethod
    def read(self, address: int, size: int) -> bytes: ...

    @abstractmethod
    def read_string(self, address: int) -> bytes: ...

    @abstractmethod
    def write(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def borrow(self, address: int, size: int, writes: bool) -> AbstractContextManager[memoryview]:
        """Memory that one call uses."""

    @abstractmethod
    def share(self, address: int, size: int) -> AbstractContextManager[memoryview]:
        """Memory that both sides go on using."""

    @abstractmethod
    def callback(self, word: int) -> Callable[[Sequence[int]], None] | None:
        """What calls a C function, on the thread that has entered the library. None for NULL."""

    @abstractmethod
    def file(self, address: int) -> Output:
        """A `FILE *`."""

    def write_text(self, address: int, text: bytes, room: int) -> None:
        """Put a string into a buffer that the caller says has `room` bytes."""
        self.write(address, text + b"\0")

    def read_integer(self, address: int, size: int) -> int:
        return int.from_bytes(self.read(address, size), "little")

    def write_integer(self, address: int, size: int, value: int) -> None:
        self.write(address, (value % (1 << 8 * size)).to_bytes(size, "little"))


class Apps(Protocol):
    """The apps that dpacc's host stubs have registered."""

    def app(self, address: int) -> Handle: ...

    def function(self, stub: int) -> Handle: ...

    def address(self, target: Handle) -> int:
        """The C pointer that `app` or `function` turned into `target`."""

    def unpack(self, stub: int, packed: int) -> list[int | bytes]:
        """A kernel's arguments, from the buffer that its generated code filled."""
