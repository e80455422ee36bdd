"""The Ethernet send queue: a ring of WQEs that the kernel writes, and a doorbell hands over."""

from __future__ import annotations

import struct

from doca_py._driver.match import parse
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.hw.caller import Caller
from doca_py._fake.hw.net import checksum
from doca_py._fake.hw.net.port import Port
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.queues.completion import Cqe, Syndrome
from doca_py._fake.hw.queues.ring import RingCompletionQueue
from doca_py._fake.hw.queues.unfenced import UnfencedStores
from doca_py._fake.hw.queues.work import WorkQueue, WorkRequest
from doca_py._fake.hw.queues.wqe import DATA_SEGMENT, SEGMENT, WqeError, find_key, unwatched
from doca_py._fake.hw.resource import Resource
from doca_py._fake.report.rule import Fault
from doca_py._runtime.link import LONGEST_FRAME, SHORTEST_FRAME

BLOCK = 64

_CONTROL = struct.Struct(">xHBI3xB")
_ETHERNET = struct.Struct(">4xBxH4xH")
_COUNTER = 0xFFFF
_NOP, _SEND = 0x00, 0x0A
_NOT_MODELLED = {0x0E: "LSO", 0x0F: "wait", 0x29: "multi-packet", 0x2F: "MMO", 0x32: "local MMO"}
_FIRST_ERROR, _ALWAYS, _WITH_EVENT = 1, 2, 3
_NETWORK_SUM, _TRANSPORT_SUM, _INNER_SUMS = 0x40, 0x80, 0x30
_INLINE = 1 << 31
_LATENCY = 5e-7
"""From a doorbell until the NIC has read the WQE and its frame. It is assumed."""
_NO_LIMIT = 1 << 62


class Send(WorkRequest):
    """One WQE. Its frame is read at the doorbell, and `sources` must stay so until it completes."""

    name = "send"
    moves_data = False
    frame = b""
    syndrome = 0
    mode = 0
    due = 0.0

    def __init__(self, queue: SendQueue, first: int, opcode: int) -> None:
        self._queue = queue
        self.first = first
        self.opcode = opcode
        self.sources: list[tuple[str, int, memoryview, bytes]] = []

    def read(self, what: str, address: int, view: memoryview) -> bytes:
        data = bytes(view)
        self.sources.append((what, address, view, data))
        return data

    def perform(self, queue: WorkQueue, actor: Actor) -> bool:
        own = self._queue
        # After a blocking call the host is ahead of the device, and its writes come later.
        is_host_ahead = own.card.scheduler.host_time > self.due
        for what, address, view, data in self.sources:
            if bytes(view) != data and not is_host_ahead:
                message = f"the {what} at {address:#x} was overwritten while {own} was sending it"
                own.card.reporter.warn("send-reused-early", message, self.site)
        self.sources.clear()
        if len(own.in_flight) == 1:
            del own.port.busy_senders[own]
        if self.frame:
            own.port.transmit(self.frame, self.site)
        own.completion.armed |= self.mode == _WITH_EVENT
        return True

    def cqe(self) -> Cqe:
        return Cqe(
            self._queue.user_index,
            "SEND_ERR" if self.syndrome else "SEND",
            index=self.first,
            opcode=self.opcode,
            queue_number=self._queue.number,
            syndrome=self.syndrome,
        )


class SendQueue(WorkQueue):
    """`depth` counts blocks. Kernels overwrite the ring at will, so it never refuses a post."""

    process: Process
    completion: RingCompletionQueue
    user_index = 0

    def __init__(
        self,
        owner: Resource,
        process: Process,
        port: Port,
        domain: Resource,
        completion: RingCompletionQueue,
        depth: int,
        ring_address: int,
        number: int,
    ) -> None:
        super().__init__(owner, process, _NO_LIMIT, completion)
        self.port = port
        self.domain = domain
        self.depth = depth
        self.number = number
        self._ring = ring_address
        self._region = process.space.locate(ring_address, depth * BLOCK, "load")
        self._unfenced = UnfencedStores.of(self._region)
        self._blocks = 0
        self._last_posted = [b""] * depth
        """What each block of the ring held when a doorbell last posted it."""
        self._due = 0.0
        self._stopped = ""
        """Why it sends no more."""

    def ring_doorbell(self, caller: Caller, index: int) -> None:
        """It may raise Fault or Trap."""
        new = index - self._blocks & _COUNTER
        if not new or self._halted:
            caller.no_effect()
            return
        if new > self.depth:
            message = (
                f"the doorbell of {self} gives the index {index} after {self._blocks & _COUNTER}, "
                f"which is {new} blocks further in a ring of {self.depth}"
            )
            caller.warn("doorbell-bad-index", message)
            self._stopped = self._stopped or "a doorbell with a bad index"
            return
        if self.port.last_receiver is not None:
            self.port.last_receiver.check_progress()
        self.process.space.locate(self._ring, BLOCK, "load")
        latency = self.card.policy.transfer_latency(_LATENCY)
        self._due = max(self._due, self.card.scheduler.clock() + latency)
        end = self._blocks + new
        while self._blocks < end and self._post_next(caller, end - self._blocks):
            pass
        # The sends complete on time only if the kernel does not run far ahead of the clock.
        caller.hart.cut_short(int(latency / self.card.instruction_time))

    def is_reading(self, address: int, size: int) -> bool:
        return any(
            address < start + len(data) and start < address + size
            for send in self.in_flight
            if isinstance(send, Send)
            for _, start, _, data in send.sources
        )

    def halt(self) -> None:
        super().halt()
        self.port.busy_senders.pop(self, None)

    def describe(self) -> list[str]:
        state = f"stopped by {self._stopped}; " if self._stopped else ""
        lines = [f"{self}: {state}{self._blocks} blocks posted, {len(self.in_flight)} in flight"]
        # No finding, since a kernel may write its WQEs long before it sends them.
        if not (self._stopped or self._region.freed) and (index := self._unposted()) is not None:
            lines.append(f"  WQE {index} is written, and no doorbell has posted it")
        return lines

    def _unposted(self) -> int | None:
        """The index in the first new WQE. The kernel may have lapped the ring, or may mask it."""
        for count in range(self._blocks, self._blocks + self.depth):
            block = self._block(count)[1]
            index, opcode, word, _ = _CONTROL.unpack_from(block)
            is_ours = opcode in (_NOP, _SEND) and word >> 8 == self.number
            if is_ours and block != self._last_posted[count % self.depth]:
                return int(index)
        return None

    def _start_next(self) -> None:
        """Sends overlap, unlike copies."""
        send = self.in_flight[0]
        assert isinstance(send, Send)
        self._event = self.card.scheduler.at(send.due, self._finish)

    def _post_next(self, caller: Caller, available: int) -> bool:
        index, opcode, word, flags = _CONTROL.unpack_from(self._block(self._blocks)[1])
        segments = word & 0x3F
        blocks = max(-(-segments // 4), 1)
        is_ours = word >> 8 == self.number
        if is_ours and blocks > available:
            message = f"the doorbell of {self} ends inside a WQE of {blocks} blocks"
            caller.warn("doorbell-bad-index", message)
            return False
        send = Send(self, self._blocks, opcode)
        send.entries, send.mode, send.due = blocks if is_ours else 1, flags >> 2 & 3, self._due
        if self._stopped:
            send.syndrome = Syndrome.FLUSHED
        else:
            try:
                self._check_control(caller, index, opcode, word)
                self._read(caller, send, segments)
            except WqeError as error:
                message = f"WQE {send.first} of {self} {error}"
                caller.warn(error.code, message, hint=error.hint)
                send.syndrome, self._stopped = error.syndrome, f"WQE {send.first}, which {error}"
        is_silent = send.mode < _ALWAYS
        if send.syndrome:
            is_silent = send.syndrome == Syndrome.FLUSHED and send.mode == _FIRST_ERROR
        self._blocks += send.entries
        self.port.busy_senders[self] = None
        self.post(caller, send, flush=True, deferred=is_silent)
        return True

    def _block(self, count: int) -> tuple[int, memoryview]:
        address = self._ring + count % self.depth * BLOCK
        return address, self._region.view(address, BLOCK)

    def _check_control(self, caller: Caller, index: int, opcode: int, word: int) -> None:
        if word >> 8 != self.number:
            before = _CONTROL.unpack_from(self._block(self._blocks - 1)[1], 3 * SEGMENT)[2]
            if before >> 8 == self.number:
                problem = "starts in the last segment of the block before"
                raise _malformed(problem, "skip the fourth segment: a WQE takes whole blocks")
            raise _malformed(f"names the queue {word >> 8:#x}, and not {self.number:#x}")
        if opcode in _NOT_MODELLED:
            raise Fault("not-modelled", f"the fake does not model {_NOT_MODELLED[opcode]} WQEs")
        if opcode not in (_NOP, _SEND):
            raise _malformed(f"has the opcode {opcode:#x}, which an Ethernet queue does not take")
        if word & 0x3F < (2 if opcode == _SEND else 1):
            raise _malformed(f"has {word & 0x3F} segments")
        if (index - self._blocks) % self.depth:
            message = f"WQE {self._blocks & _COUNTER} of {self} has the index {index}"
            caller.warn("wqe-bad-field", message)

    def _read(self, caller: Caller, send: Send, segments: int) -> None:
        wqe = b""
        for count in range(send.first, send.first + send.entries):
            address, view = self._block(count)
            self._check_fence(caller, self._unfenced, "WQE", address, BLOCK)
            self._last_posted[count % self.depth] = block = send.read("WQE", address, view)
            wqe += block
        if send.opcode == _NOP:
            return
        flags, mss, inline = _ETHERNET.unpack_from(wqe, SEGMENT)
        if mss:
            message = f"WQE {send.first} of {self} has the MSS {mss:#x}, and is no LSO"
            hint = "flexio_dev_swqe_seg_eth_set takes the flags first, and then the MSS"
            caller.warn("wqe-bad-field", message, hint=hint)
        if flags & _INNER_SUMS:
            raise Fault("not-modelled", "the fake does not model the checksums of inner headers")
        frame = self._gather(caller, send, wqe[: segments * SEGMENT], inline & 0x3FF)
        if not SHORTEST_FRAME <= len(frame) <= LONGEST_FRAME:
            cause = ", after an error CQE on receive" if self.port.has_had_error_cqe else ""
            caller.warn("frame-bad-length", f"{self} is given a frame of {len(frame)} bytes{cause}")
            return
        if flags & (_NETWORK_SUM | _TRANSPORT_SUM):
            network, transport = bool(flags & _NETWORK_SUM), bool(flags & _TRANSPORT_SUM)
            frame = checksum.fill(frame, parse(frame), network=network, transport=transport)
        send.frame = frame

    def _gather(self, caller: Caller, send: Send, wqe: bytes, inline: int) -> bytes:
        frame, at = _inline(wqe, 2 * SEGMENT - 2, inline)
        while at < len(wqe):
            size, lkey, address = DATA_SEGMENT.unpack_from(wqe, at)
            if size & _INLINE:
                data, at = _inline(wqe, at + 4, size - _INLINE)
                frame += data
                continue
            at += SEGMENT
            if not size:
                continue
            key = find_key(self.process, self.domain, lkey, address, size, writing=False)
            frame += send.read("frame", address, unwatched(key, address, size))
            # Watching a buffer slows every access to it, unless other checks already do.
            if key.space is not None and self.card.ordering.enabled:
                stores = UnfencedStores.of(key.space.locate(address, size, "load"))
                self._check_fence(caller, stores, "frame", address, size)
        return frame

    def _check_fence(
        self, caller: Caller, stores: UnfencedStores, what: str, address: int, size: int
    ) -> None:
        if (pc := stores.find(caller, address, size)) is not None:
            message = f"the store to the {what} at {caller.site(pc)} has not been written back"
            caller.warn("doorbell-no-writeback", message)


def _inline(wqe: bytes, start: int, size: int) -> tuple[bytes, int]:
    """Bytes that the WQE itself holds, and where the next segment starts."""
    if start + size > len(wqe):
        hint = "set the WQE's size in qpn_ds by hand: flexio_dev_swqe_seg_ctrl_set writes 3"
        raise _malformed(f"has {size} inline bytes, which run past its last segment", hint)
    return wqe[start : start + size], max(start + size, 2 * SEGMENT) + SEGMENT - 1 & -SEGMENT


def _malformed(problem: str, hint: str | None = None) -> WqeError:
    return WqeError(Syndrome.BAD_REQUEST, "wqe-malformed", problem, hint)
