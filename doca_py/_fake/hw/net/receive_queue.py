"""The Ethernet receive queue: a ring of buffers that the kernel posts, and the NIC fills."""

from __future__ import annotations

import struct
from collections import deque
from dataclasses import dataclass

from doca_py._driver.match import C_TAG, TCP, Headers
from doca_py._fake.cpu.memory.trap import Trap
from doca_py._fake.hw.mkey import MemoryKey
from doca_py._fake.hw.net import checksum
from doca_py._fake.hw.net.history import span
from doca_py._fake.hw.net.port import Arrival, Hold, Port
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.queues.completion import Cqe, Syndrome
from doca_py._fake.hw.queues.ring import RingCompletionQueue, record_reader, swapped
from doca_py._fake.hw.queues.wqe import DATA_SEGMENT, SEGMENT, WqeError, find_key, land
from doca_py._fake.hw.resource import Owned, Resource
from doca_py._fake.hw.traps import explain_trap

_COUNTER = 0xFFFF
_END_OF_LIST = 0x100
_OFFLOADS = struct.Struct(">H6xBB2s")
_TCP_ACK = 0x10
_RECORD_GRACE, _RECORD_RETRY = 1e-3, 1e-5
"""NVIDIA's samples repost a buffer before they count its CQE, so a CQ may look full for a time."""


@dataclass(eq=False, repr=False)
class ReceiveQueue(Owned):
    """The record at `record` counts the buffers that were ever posted."""

    owner: Resource
    process: Process
    port: Port
    domain: Resource
    completion: RingCompletionQueue
    size: int
    ring: int
    record: int
    stride: int = SEGMENT
    user_index: int = 0
    strips_vlan: bool = True

    def __post_init__(self) -> None:
        self.card = self.process.card
        self._record = record_reader(self.process.space, self.record)
        self._used = 0
        self._posted = 0
        self._stopped = ""
        """Why it takes no more frames."""
        self._has_starved = False
        self._latest: deque[int] = deque(maxlen=self.completion.size)
        self._received = f"received by {self.owner}"
        self.port.receivers[self] = None

    def receive(self, arrival: Arrival, headers: Headers, tag: int) -> str | Hold:
        if self._stopped or self.completion.has_overrun:
            return f"dropped: {self} {self._stopped or 'reports to a CQ that has overrun'}"
        if not self._free():
            self._has_starved = True
            problem = f"{self} has no buffer"
            return Hold(problem) if arrival.lossless else f"dropped: {problem}"
        if self.completion.is_full() and (hold := self._wait_for_room(arrival)):
            return hold
        try:
            return self._fill(arrival, headers, tag)
        except Trap as trap:
            self.process.fail(explain_trap(trap, self.process), self.completion.reader_site())
            return f"dropped: the memory of {self} has been freed"

    def stop(self, why: str) -> None:
        """Enter the error state."""
        self._stopped = self._stopped or why

    def is_being_read(self) -> bool:
        thread = self.completion.thread
        is_running = thread.activation if thread is not None else self.process.runs
        return bool(is_running and not self._stopped and self.completion.unread())

    def check_progress(self) -> None:
        self.completion.check_progress()

    def halt(self) -> None:
        self.stop("has been stopped")

    def describe(self) -> list[str]:
        cq, posted = self.completion, self._record() & _COUNTER
        state = self._stopped or f"has {posted - self._used & _COUNTER} of {self.size} buffers free"
        lines = [f"{self} {state}; {self._used} used so far"]
        if unread := min(cq.unread(), len(self._latest)):
            frames = span(self._latest[-unread], self._latest[-1])
            if unread != self._latest[-1] - self._latest[-unread] + 1:
                frames = f"{unread} of {frames}"
            unarmed = ", which is not armed" if cq.thread is not None and not cq.armed else ""
            lines.append(f"  {frames}: waiting in {cq}{unarmed}")
        return lines

    def wait_failed(self) -> None:
        self.port.wait_failed()
        if not self._has_starved or self._stopped or self.completion.unread():
            return
        word = self._record()
        if word & _COUNTER != self._used & _COUNTER:
            return
        hint = None
        if self._used:
            problem = f"{self._used} buffers were posted in all, and each has been used"
        elif word:
            problem = f"its record holds {swapped(word)} in little endian, which the NIC reads as 0"
            hint = "store the record big endian"
        else:
            problem = "its record is 0, so none was ever posted"
        message = f"a frame found no buffer in {self}: {problem}"
        self.card.reporter.warn("rq-empty", message, self.completion.reader_site(), (), hint)

    def _free(self) -> int:
        posted = self._record() & _COUNTER
        free = posted - self._used & _COUNTER
        if free > self.size or posted - self._posted & _COUNTER > self.size:
            message = (
                f"the record of {self} has gone from {self._posted} to {posted}, while "
                f"{self._used & _COUNTER} buffers have been used of a ring of {self.size}"
            )
            if free > self.size or free < self._posted - self._used & _COUNTER:
                self.card.reporter.warn("rq-bad-record", message, self.completion.reader_site())
                return 0
        self._posted = posted
        return free

    def _wait_for_room(self, arrival: Arrival) -> Hold | None:
        reason, now = f"{self.completion} is full", self.card.scheduler.now
        if self.completion.size < self.size:
            return Hold(reason) if arrival.lossless else None
        if arrival.full_since is None:
            arrival.full_since = now
        return Hold(reason, _RECORD_RETRY) if now - arrival.full_since < _RECORD_GRACE else None

    def _fill(self, arrival: Arrival, headers: Headers, tag: int) -> str | Hold:
        frame = data = arrival.data
        is_stripped = self.strips_vlan and headers.network > 14 and frame[12] == C_TAG >> 8
        if is_stripped:
            data = frame[:12] + frame[16:]
        try:
            pieces = self._scatter_list(len(data))
        except WqeError as error:
            message, site = f"WQE {self._used} of {self} {error}", self.completion.reader_site()
            self.card.reporter.warn(error.code, message, site, hint=error.hint)
            self._complete(arrival, Cqe(0, "RECV_ERR", syndrome=error.syndrome))
            self.stop("has stopped after a WQE with a bad key")
            return f"dropped with an error CQE: its WQE in {self} has a bad key"
        room = sum(size for _, _, size in pieces)
        if room < len(data):
            self._complete(arrival, Cqe(0, "RECV_ERR", syndrome=Syndrome.TOO_LONG))
            return f"dropped with an error CQE: too large for the {room}-byte buffer of {self}"
        if arrival.lossless and self.port.busy_senders and self._is_being_sent(pieces):
            return Hold(f"the next buffer of {self} is still being sent")
        at = 0
        for key, address, size in pieces:
            land(key, address, data[at : at + size])
            at += size
        offloads = _offloads(frame, headers, data, is_stripped)
        self._complete(arrival, Cqe(0, "RECV_SEND", size=at, queue_number=tag, offloads=offloads))
        if self.completion.has_overrun:
            return f"dropped: {self.completion} has overrun"
        return self._received

    def _scatter_list(self, length: int) -> list[tuple[MemoryKey, int, int]]:
        """The pieces of the next WQE that `length` bytes need. It may raise WqeError."""
        process, at = self.process, self.ring + self._used % self.size * self.stride
        wqe = process.space.locate(at, self.stride, "load").view(at, self.stride)
        pieces = []
        for size, lkey, address in DATA_SEGMENT.iter_unpack(wqe):
            if not length or (not size and lkey == _END_OF_LIST):
                break
            size = min(size, length)
            key = find_key(process, self.domain, lkey, address, size, writing=True)
            pieces.append((key, address, size))
            length -= size
        return pieces

    def _is_being_sent(self, pieces: list[tuple[MemoryKey, int, int]]) -> bool:
        senders = self.port.busy_senders
        return any(each.is_reading(at, size) for each in senders for _, at, size in pieces)

    def _complete(self, arrival: Arrival, cqe: Cqe) -> None:
        cqe.user_data, cqe.index = self.user_index, self._used
        self._used += 1
        self._has_starved = False
        self._latest.append(arrival.number)
        self.port.has_had_error_cqe |= bool(cqe.syndrome)
        self.completion.push(cqe, self.card.host.actor)


def _offloads(frame: bytes, headers: Headers, data: bytes, is_stripped: bool) -> bytes:
    """Bytes 20 to 31 of the CQE: the sum of what follows the Ethernet header, and the checks."""
    passed = 1 | checksum.network_is_good(frame, headers) << 1
    passed |= checksum.transport_is_good(frame, headers) << 2
    transport = 0
    if headers.transport and not headers.is_fragment:
        transport = _tcp_kind(frame, headers) if headers.protocol == TCP else 2
    network = {0: 0, 6: 1, 4: 2}[headers.version]
    kinds = is_stripped | network << 2 | transport << 4 | headers.is_fragment << 7
    tag = frame[14:16] if is_stripped else b""
    return _OFFLOADS.pack(checksum.ones_sum(data[14:]), passed, kinds, tag)


def _tcp_kind(frame: bytes, headers: Headers) -> int:
    """1 without an acknowledgement, 3 for one with no data, and 4 for one with data."""
    at = headers.transport
    if not frame[at + 13] & _TCP_ACK:
        return 1
    return 4 if at + 4 * (frame[at + 12] >> 4) < headers.end else 3
