"""The completion queue whose entries lie in the heap, where a kernel reads their bytes."""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import partial

from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.memory.space import AddressSpace
from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.queues.completion import CompletionQueue, Cqe, Syndrome
from doca_py._fake.hw.queues.wqe import NIC
from doca_py._fake.hw.resource import Resource
from doca_py._fake.hw.thread import Thread
from doca_py._fake.report.location import SourceLocation

CQE_SIZE = 64

_CQE = struct.Struct(">20x12sI8xIQIHxB")
_OPCODES = {"SEND": 0, "RECV_SEND": 2, "SEND_ERR": 13, "RECV_ERR": 14}
_NEVER_WRITTEN = 15
_COUNTER = 0xFF_FFFF
_MOST_VAIN_ARMS = 2
"""An entry can come just before an arm, so a kernel that is right makes a few of them too."""


def record_reader(space: AddressSpace, address: int) -> Callable[[], int]:
    """Reads the first word of a doorbell record, which is big endian."""
    return partial(int.from_bytes, space.locate(address, 4, "load").view(address, 4), "big")


def swapped(word: int) -> int:
    return int.from_bytes(word.to_bytes(4, "little"), "big")


class RingCompletionQueue(CompletionQueue):
    """The kernel counts the entries that it has read in the doorbell record at `record`."""

    stays_armed = False
    ignores_overrun = False
    arm_hint: str | None = "end each activation with flexio_dev_cq_arm(index, number)"

    def __init__(
        self,
        process: Process,
        owner: Resource,
        size: int,
        thread: Thread | None,
        ring: int,
        record: int,
    ) -> None:
        super().__init__(process.card, owner, size, thread)
        self._space = process.space
        self._ring = ring
        self._record = record_reader(process.space, record)
        self.written = 0
        self.has_overrun = False
        self._vain_arms = 0
        """How many times in a row it was armed at `_armed_at`, with that entry already written."""
        self._armed_at = 0

    def unread(self) -> int:
        """By the record. It is 0 if the record is ahead of the NIC."""
        behind = self._behind(self._record())
        return behind if behind <= self.written else 0

    def is_full(self) -> bool:
        behind = self._behind(self._record())
        return self.size <= behind <= self.written and not self.ignores_overrun

    def push(self, cqe: Cqe, actor: Actor) -> None:
        if not self.written:
            self._check_ring()
        if not self.has_overrun and self.is_full():
            self.has_overrun = True
            if (
                cqe.syndrome != Syndrome.FLUSHED
            ):  # which only follows from an error that was reported
                message = f"{self} has {self.size} entries, and {self._why_full()}"
                self.card.reporter.warn("cq-overrun", message, self.reader_site())
        if not self.has_overrun:
            super().push(cqe, actor)
            self.card.memory.notify()

    def arm_at(self, caller: Caller, index: int) -> None:
        """If there are entries past `index`, the event comes at once."""
        behind, record = self._behind(index), self._record()
        if not self.written:
            self._check_ring()
        is_masked = record >= self.size and index == record % self.size
        if index & _COUNTER == record:
            self.check_progress(caller.site())
        elif is_masked or behind > self.size:
            message = f"{self} is armed at the index {index}, and its record counts {record} read"
            caller.warn("doorbell-bad-index", message)
        self._vain_arms = self._vain_arms + 1 if behind and index == self._armed_at else 0
        self.armed, self._armed_at = True, index
        if behind:
            self._raise_event()

    def check_progress(self, site: SourceLocation | None = None) -> None:
        record = self._record()
        if self._behind(record) > self.written or (record > _COUNTER and swapped(record) < 256):
            message = f"the record of {self} counts {record} entries read, of {self.written}"
            hint = None
            if 0 < swapped(record) <= self.written:
                hint = "store the count big endian, as flexio_dev_dbr_cq_set_ci does"
            self.card.reporter.warn("cq-read-ahead", message, site or self.reader_site(), (), hint)

    def reader_site(self) -> SourceLocation | None:
        thread = self.thread
        return None if thread is None else thread.last_site or thread.function.entry()

    def describe(self) -> list[str]:
        counts = f"{self.written} written and {self.unread()} not read, of {self.size}"
        if self.unread():
            counts += f"; the next has the owner bit {self._next_owner()}"
        return [f"{self}: {'overrun' if self.has_overrun else self._state()}; {counts}"]

    def wait_failed(self) -> None:
        if not self.written:
            self._check_ring()
        self.check_progress()
        is_stuck = self.unread() and self._armed_at & _COUNTER == self._record()
        if is_stuck and self._vain_arms > _MOST_VAIN_ARMS:
            message = (
                f"{self} is armed again and again at entry {self._record()}, which is written "
                f"with the owner bit {self._next_owner()} and is never read"
            )
            self.card.reporter.warn("cq-entry-not-read", message, self.reader_site())
        super().wait_failed()

    def _next_owner(self) -> int:
        return self._record() // self.size & 1

    def _behind(self, index: int) -> int:
        return self.written - index & _COUNTER

    def _store(self, cqe: Cqe) -> None:
        lap, slot = divmod(self.written, self.size)
        is_empty = cqe.kind == "SEND" and not cqe.queue_number  # from flexio_dev_zcqe_gen
        entry = _CQE.pack(
            cqe.offloads,
            cqe.user_data & 0xFF_FFFF,
            cqe.size,
            cqe.syndrome or (0 if is_empty else int(cqe.time * 1e9)),
            cqe.opcode << 24 | cqe.queue_number,
            cqe.index & 0xFFFF,
            _OPCODES[cqe.kind] << 4 | lap & 1,
        )
        self._space.writing(self._ring + slot * CQE_SIZE, CQE_SIZE, NIC)[:] = entry
        self.written += 1

    def _raise_event(self) -> None:
        thread = self.thread
        if thread is None or thread.runnable:
            super()._raise_event()
        else:
            self.armed = False
            message = f"{self} raises its event before {thread} is run"
            self.card.reporter.warn("cq-event-lost", message, self.reader_site())
        self.armed |= self.stays_armed

    def _check_ring(self) -> None:
        region = self._space.find(self._ring)
        if region is None or region.freed:
            return
        last_bytes = bytes(region.view(self._ring, self.size * CQE_SIZE)[CQE_SIZE - 1 :: CQE_SIZE])
        if wrong := sum(not byte & 1 and byte >> 4 != _NEVER_WRITTEN for byte in last_bytes):
            message = f"{wrong} of the {self.size} entries of {self} have the owner bit 0"
            self.card.reporter.warn("cq-ring-not-initialised", message, self.reader_site())

    def _why_full(self) -> str:
        record = self._record()
        why = f"its record counts {record} read of the {self.written} written"
        if not record:
            return f"{why}: it was never advanced, or it is masked with the depth"
        return f"{why}: it may be masked with the depth" if record < self.size else why
