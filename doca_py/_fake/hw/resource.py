"""The named things on a card, and the error with which the card refuses to make or use one."""

from __future__ import annotations

from typing import ClassVar, Protocol

from doca_py._fake.report.location import script_line


class Refused(Exception):
    """The card refuses a request of the host's. Each library reports it with its own status."""


class Part:
    """Something that is described and halted with a process, while it is in `Process.parts`."""

    __slots__ = ()

    def describe(self) -> list[str]:
        """Its lines in `device.describe()`."""
        return []

    def wait_failed(self) -> None:
        """Report what may be the reason why a host wait has failed."""

    def halt(self) -> None:
        """Stop its device code and drop its pending work, for good."""


class Holder(Protocol):
    """A process, whose kernels have device handles."""

    halted: bool


class Resource(Part):
    """Something that the host has created, and that device code may name by a handle."""

    kind: ClassVar[str]
    """What messages call it, such as "completion"."""
    handle_bits: ClassVar[int] = 64

    def __init__(self, number: int) -> None:
        self.number = number
        self.origin = script_line()
        self.started = False
        self.device_handles: dict[Holder | None, int] = {}

    def __str__(self) -> str:
        return f"{self.kind} {self.number}"

    def __repr__(self) -> str:
        return f"<fake {self}>"

    def with_origin(self) -> str:
        return f"{self} (created at {self.origin})"


class Owned(Part):
    """A thread or a queue on the card. Messages name it by `owner`, the host's object for it."""

    owner: Resource

    def __str__(self) -> str:
        return str(self.owner)
