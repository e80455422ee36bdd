"""Memory keys: the registered ranges of host memory and heap that queues and windows may use."""

from __future__ import annotations

from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.cpu.memory.space import AddressSpace
from doca_py._fake.hw.handles import KEEP_IT
from doca_py._fake.hw.host import Host
from doca_py._fake.hw.resource import Resource
from doca_py._fake.report.rule import Fault
from doca_py._fake.report.words import counted


class MemoryKey:
    """What an mmap, a verbs memory region and a FlexIO key all are to the card.

    `memory` is the host's bytes, or else the address space of the process whose heap it covers.
    `domain` is its protection domain, if it has one. `Card.register` makes it known.
    """

    def __init__(
        self,
        host: Host,
        owner: Resource,
        memory: memoryview | AddressSpace,
        address: int,
        size: int,
        *,
        writable: bool,
        domain: Resource | None = None,
    ) -> None:
        self._host = host
        self.owner = owner
        self.view = memory if isinstance(memory, memoryview) else None
        self.space = memory if isinstance(memory, AddressSpace) else None
        self.start = address
        self.end = address + size
        self.size = size
        self.writable = writable
        self.domain = domain
        self.is_valid = True
        self.atomics = SyncPoint()
        """Orders the RDMA atomics that go through it."""

    def __str__(self) -> str:
        return self.owner.with_origin()

    def covers(self, address: int, size: int) -> bool:
        return self.start <= address <= self.end - size and self.is_valid

    def check(self, address: int, size: int, role: str, *, writing: bool = False) -> None:
        """Fault unless the key allows this side of a copy. `role` is a word such as "source"."""
        if not self.is_valid:
            message = f"{self} was destroyed while a copy still used it"
            raise Fault("bad-handle", message, hint=KEEP_IT)
        if writing and not self.writable:
            hint = "create the mmap with write access, and pass the destination first"
            message = f"the {role} is in {self}, which is read-only"
            raise Fault("copy-out-of-range", message, (), hint)
        if self.covers(address, size):
            return
        if self.start <= address <= self.end:
            problem = f"ends {counted(address + size - self.end, 'byte')} past"
        elif address + size <= self.size:
            problem = "looks like an offset, and is not an address in"
        else:
            problem = "lies outside"
        message = f"the {role}, {size} bytes at {address:#x}, {problem} {self}"
        raise Fault("copy-out-of-range", message, [self.extent()])

    def extent(self) -> str:
        return f"{self.owner} covers {self.size} bytes at {self.start:#x}"

    def reading(self, address: int, size: int, actor: Actor, pc: int) -> memoryview:
        """The bytes themselves, in a range that the key covers."""
        if self.space is not None:
            return self.space.reading(address, size, actor, pc)
        if (observer := self._host.observer) is not None:
            observer.transfer(self, actor, address, size, writing=False)
        return self.host_bytes(address, size)

    def writing(self, address: int, size: int, actor: Actor, pc: int) -> memoryview:
        """The same, for the caller to fill at once."""
        if self.space is not None:
            return self.space.writing(address, size, actor, pc)
        if (observer := self._host.observer) is not None:
            observer.transfer(self, actor, address, size, writing=True)
        actor.release(self._host.visible)
        return self.host_bytes(address, size)

    def host_bytes(self, address: int, size: int) -> memoryview:
        assert self.view is not None
        return self.view[address - self.start : address - self.start + size]

    def revoke(self) -> None:
        self.is_valid = False
        if self.view is not None:
            self.view = memoryview(b"")  # lets go of the user's array
            if (observer := self._host.observer) is not None:
                observer.revoked(self)
