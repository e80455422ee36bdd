"""An Ethernet port: frames come from the wire and are steered to queues, and sends go out."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

from doca_py._driver.match import Headers, parse
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.net.flow import FlowTable
from doca_py._fake.hw.net.history import History, span, summary
from doca_py._fake.hw.resource import Part
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.sim.scheduler import Event, cancel
from doca_py._runtime import wall_clock
from doca_py._runtime.link import PADDED_FRAME

_BYTE_TIME = 8 / 100e9
_FRAME_OVERHEAD = 24  # bytes: the preamble, the check sequence and the gap
_ARRIVAL_LATENCY = 1e-6
_RETRY = 1e-6
_LINGER = 2e-3
"""How long a busy device is given to answer, once it has read every frame."""
_MOST_SETTLING = 2_000_000  # instructions, or their like
_EVENT_COST = 200


@dataclass(slots=True)
class Arrival:
    """A frame on its way in. `sender` is the link that it came from."""

    number: int
    data: bytes
    due: float
    lossless: bool
    sender: object
    full_since: float | None = None
    """When it first found its CQ full."""


class Hold(NamedTuple):
    """A frame has to wait. With no `retry` in seconds, it is until memory changes."""

    reason: str
    retry: float | None = None


class Receiver(Protocol):
    def receive(self, arrival: Arrival, headers: Headers, tag: int) -> str | Hold:
        """Take or drop a frame, and say what became of it."""

    def is_being_read(self) -> bool:
        """Whether it has frames that a running kernel has yet to read."""

    def check_progress(self) -> None:
        """Report a kernel that has read more than there is."""


class Sender(Protocol):
    def is_reading(self, address: int, size: int) -> bool:
        """Whether a send that has not completed uses some of these bytes."""


def port_of(card: Card, pci_address: str) -> Port:
    port = card.ports.get(pci_address)
    if not isinstance(port, Port):
        port = card.ports[pci_address] = Port(card, pci_address)
    return port


class Port(Part):
    def __init__(self, card: Card, pci_address: str) -> None:
        self.card = card
        self._name = f"port {pci_address}"
        self._scheduler = card.scheduler
        self.receive_table, self.transmit_table = FlowTable(), FlowTable()
        self.switch_table = FlowTable()
        self.receivers: dict[Receiver, None] = {}
        self.last_receiver: Receiver | None = None
        self.busy_senders: dict[Sender, None] = {}
        self.listeners: list[Callable[[float, bytes], None]] = []
        self.inbound: deque[Arrival] = deque()
        self.has_had_error_cqe = False
        self._in, self._out = History("in"), History("out")
        self._delayed = 0
        self._sent_at = self._arrives_at = 0.0
        self._event: Event | None = None
        self._hold: Hold | None = None
        self._settled_at = 0

    def __str__(self) -> str:
        return self._name

    # From the wire.

    def send(self, sender: object, frame: bytes, gap: float, lossless: bool) -> None:
        card, scheduler = self.card, self._scheduler
        number = self._in.count = self._in.count + 1
        least = (len(frame) + _FRAME_OVERHEAD) * _BYTE_TIME
        self._sent_at = max(self._sent_at + max(gap, least), scheduler.clock())
        due = self._sent_at + card.policy.transfer_latency(_ARRIVAL_LATENCY)
        self._arrives_at = due = max(due, self._arrives_at + least)
        scheduler.note_change()
        if card.injected.next_frame is None:
            self._queue(Arrival(number, frame, due, lossless, sender))
            return

        def arrive(data: bytes, delay: float) -> None:
            self._queue(Arrival(number, data, due + delay, lossless, sender))

        self._inject("in", self._in, number, frame, due, arrive)

    def withdraw(self, sender: object) -> None:
        for arrival in self.inbound:
            if arrival.sender is sender:
                self._in.add(arrival.number, arrival.data, "withdrawn before it arrived")
        self.inbound = deque(each for each in self.inbound if each.sender is not sender)
        self._sent_at = self._arrives_at = self.inbound[-1].due if self.inbound else 0.0
        self._schedule()

    def _queue(self, arrival: Arrival) -> None:
        inbound = self.inbound
        if inbound and arrival.due < inbound[-1].due:  # it was delayed
            inbound.insert(sum(each.due <= arrival.due for each in inbound), arrival)
        else:
            inbound.append(arrival)
        if inbound[0] is arrival:
            self._schedule()

    def _schedule(self) -> None:
        cancel(self._event)
        self.card.memory.discard(self._retry)
        self._hold = None
        if self.inbound:
            self._event = self._scheduler.at(self.inbound[0].due, self._arrive)

    def _retry(self) -> bool:
        self._event = self._scheduler.at(self._scheduler.device_time() + _RETRY, self._arrive)
        return True

    def _arrive(self) -> None:
        arrival, scheduler = self.inbound[0], self._scheduler
        fate = self._steer(arrival)
        if isinstance(fate, Hold):
            self._hold = fate
            if fate.retry is None:
                self.card.memory.add(self._retry)
            else:
                self._event = scheduler.after(fate.retry, self._arrive)
            return
        self.inbound.popleft()
        self._note(self._in, "frame in", arrival.number, arrival.data, fate)
        self._hold = None
        if self.inbound:
            self._event = scheduler.at(self.inbound[0].due, self._arrive)

    def _steer(self, arrival: Arrival) -> str | Hold:
        frame = arrival.data
        if self.card.options.mode == "dpu":
            kind = self.switch_table.look_up(frame).kind
            if kind == "wire":
                self._leave(frame)
                return "turned back to the wire by a transmit rule, which sees incoming frames too"
            if kind != "miss":
                return "dropped: a switch rule led it away"
        verdict = self.receive_table.look_up(frame)
        if verdict.kind != "queue":
            return "dropped by a rule" if verdict.kind == "drop" else "dropped: no rule matches it"
        receiver: Receiver = verdict.target
        self.last_receiver = receiver
        return receiver.receive(arrival, parse(frame), verdict.tag)

    # To the wire.

    def transmit(self, frame: bytes, site: SourceLocation | None) -> None:
        mode = self.card.options.mode
        kind = "wire" if mode == "nic" else self.switch_table.look_up(frame).kind
        if self.transmit_table and self.transmit_table.look_up(frame).kind == "drop":
            kind = "drop"
        if kind == "miss":
            message = f"no transmit rule matches a frame that was sent ({summary(frame)})"
            self.card.reporter.warn("no-transmit-rule", message, site)
        if kind == "wire" or (kind == "miss" and mode is None):
            self._leave(frame.ljust(PADDED_FRAME, b"\0"))
            return
        self._out.count += 1
        fate = "dropped: no transmit rule matches it" if kind == "miss" else "dropped by a rule"
        self._note(self._out, "frame out", self._out.count, frame, fate)

    def _leave(self, frame: bytes) -> None:
        number = self._out.count = self._out.count + 1
        if self.card.injected.next_frame is None:
            self._deliver(number, frame)
        else:
            now = self._scheduler.now
            self._inject("out", self._out, number, frame, now, partial(self._deliver, number))

    def _deliver(self, number: int, frame: bytes, delay: float = 0.0) -> None:
        for listener in self.listeners:
            listener(self._scheduler.now, frame)
        fate = "sent to the wire" if self.listeners else "sent while no wire was open"
        self._note(self._out, "frame out", number, frame, fate)

    # Both ways.

    def _inject(
        self,
        direction: str,
        history: History,
        number: int,
        frame: bytes,
        start: float,
        go_on: Callable[[bytes, float], None],
    ) -> None:
        assert self.card.injected.next_frame is not None
        fault, data = self.card.injected.next_frame(direction), bytearray(frame)
        for offset, bits in fault.flips:
            if -len(data) <= offset < len(data):
                data[offset] ^= bits
            else:
                message = f"frame {number} {direction} has {len(data)} bytes, and none at {offset}"
                self.card.reporter.warn("frame-not-corrupted", message, None)

        def after_delay() -> None:
            self._delayed -= 1
            go_on(bytes(data), fault.delay)

        if fault.dropped:
            self._note(history, f"frame {direction}", number, frame, "dropped by device.faults")
        elif fault.delay:
            self._delayed += 1
            self._scheduler.sleep(start + fault.delay, wall_clock.now() + fault.delay, after_delay)
        else:
            go_on(bytes(data), 0.0)

    def _note(self, history: History, name: str, number: int, frame: bytes, fate: str) -> None:
        history.add(number, frame, fate)
        self._scheduler.note_change(host_can_see=history is self._out)
        if (tracer := self.card.tracer) is not None:
            now, took = self._scheduler.clock(), len(frame) * _BYTE_TIME
            details = {"bytes": len(frame), "number": number, "frame": summary(frame), "fate": fate}
            tracer.span("device", self._name, name, now - took, now, **details)

    def drained(self) -> Callable[[], bool]:
        """A test for whether the device has done what it will do about the frames so far."""
        scheduler = self._scheduler
        deadline = scheduler.now + _LINGER

        def is_drained() -> bool:
            nonlocal deadline
            if not (self.inbound or self._delayed):
                if scheduler.next_time() == math.inf:
                    return True
                if not any(receiver.is_being_read() for receiver in self.receivers):
                    return scheduler.now > deadline or not scheduler.has_work()
            deadline = scheduler.now + _LINGER
            return False

        return is_drained

    def settle(self) -> None:
        """Let recent frames be answered, as they are long before a card changes its rules."""
        scheduler = self._scheduler
        if self._settled_at == self._in.count + self._out.count and not self.busy_senders:
            return
        is_drained, limit = self.drained(), scheduler.clock() + _LINGER
        budget = scheduler.budget_used + _MOST_SETTLING
        while not is_drained() and scheduler.budget_used < budget and scheduler.step(limit):
            scheduler.spend(_EVENT_COST)
        self._settled_at = self._in.count + self._out.count

    def describe(self) -> list[str]:
        if not (self._in.count or self._out.count):
            return []
        lines = self._in.describe()
        if self.inbound:
            state = f"waiting, since {self._hold.reason}" if self._hold else "still on the wire"
            lines.append(f"in, {span(self.inbound[0].number, self.inbound[-1].number)}: {state}")
        if self._delayed:
            lines.append(f"{self._delayed} delayed by device.faults, and still on the wire")
        head = f"{self}: {self._in.count} frames in, {self._out.count} out"
        return [head, *(f"  {line}" for line in (*lines, *self._out.describe()))]

    def wait_failed(self) -> None:
        if self._in.count > len(self.inbound) and not self.receive_table.has_had_rules:
            message = f"frames came to {self}, and it has no receive rule"
            self.card.reporter.warn("no-receive-rule", message, None)
