"""The host's reads and writes of the heap, as one side of a race.

The host may poll the heap while the device runs, provided that the stores it reads are written
back. It may also set a flag that a kernel polls. Any other access needs a wait for the device.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from doca_py._fake.checks.race_history import WORD, Access, History
from doca_py._fake.checks.race_streams import copy_among
from doca_py._fake.checks.shadow_map import ShadowMap
from doca_py._fake.cpu.memory.order import OrderedActor, join
from doca_py._fake.cpu.memory.region import Region
from doca_py._fake.hw.flag_loads import classify
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.traps import name_bytes, name_memory
from doca_py._fake.hw.window.page import LINE
from doca_py._fake.report.location import script_line

_AT_REST = ("polling", "blocked", "suspended")
_AWAIT_KERNEL = (
    "write the buffer before the kernel starts, and touch it again only after `.result()` (in C, "
    "the launch's completion event), or after waiting for an event that the kernel sets when it is "
    "done with the buffer"
)
_AWAIT_TRANSFER = (
    "have device code wait for the completion of the transfer, and wait for that code before "
    "touching the buffer"
)


class _Call:
    """A read or a write of the host's. A read that the script repeats stays one call."""

    def __init__(self, verb: str, address: int, size: int) -> None:
        self.verb, self.address, self.size = verb, address, size
        self.line = script_line()
        self.polls = False
        self.doubts: dict[object, Callable[[], None]] | None = {}
        """Races to report unless the call turns out to poll. None once that is settled."""

    def __str__(self) -> str:
        return f"the host, at {self.line},"

    def is_like(self, other: _Call) -> bool:
        place = (self.verb, self.address, self.size, self.line)
        return place == (other.verb, other.address, other.size, other.line)


class HostAccesses:
    """Those to one region."""

    def __init__(self, process: Process, region: Region, histories: ShadowMap[History]) -> None:
        self._process = process
        self._region = region
        self._histories = histories
        self._last: _Call | None = None

    def read(self, host: OrderedActor, address: int, size: int) -> None:
        call = _Call("reads", address, size)
        if self._last is not None and call.is_like(self._last):
            call, self._last.polls = self._last, True
        else:
            self.settle()
            self._last, call.polls = call, self._process.card.host.is_waiting()
        access = Access.of(host, 0, "reads")._replace(who=call)
        unordered: dict[History, None] = {}

        def record(old: History) -> History:
            if old.write is not None and not old.write.precedes(host):
                unordered[old] = None
            return old if call.polls else old.with_read(access, host)

        self._histories.update(address, size, cache(record))
        # Flags go first, since they may vouch for the other bytes.
        for history in unordered:
            if history.write is not None and history.write.is_flag:
                call.polls = True
                if history.carried:
                    join(host.clock, history.carried)
        for history in unordered:
            if history.write is not None and not history.write.precedes(host):
                self._read_unordered(host, call, history.write)

    def write(self, host: OrderedActor, address: int, size: int) -> None:
        if self._process.card.scheduler.running is not None:
            return  # a device call fills memory of the library's own, such as a thread's name
        self.settle()
        call = _Call("writes", address, size)
        written = History(Access.of(host, 0, "writes")._replace(who=call), host.snapshot())
        host.tick()

        def replace(old: History) -> History:
            for earlier in (old.write, *old.reads):
                if earlier and not earlier.precedes(host) and not self._is_flag(earlier, size):
                    self._race(call, earlier, address)
                    break
            return written

        self._histories.update(address, size, cache(replace))

    def overtaken(self, earlier: Access, access: Access, address: int) -> None:
        """The device touches bytes, and nothing orders that after the host's earlier access."""
        call: _Call = earlier.who
        if call.verb == "writes":
            self._race(call, access, address)
            return

        def report() -> None:
            if not call.polls:
                self._race(call, access, address)

        def report_unless_polled_again() -> None:
            if call.doubts is None:
                report()
            else:
                call.doubts[access.pc] = report

        def interval_ended() -> None:
            if _is_unfenced(access):
                report()
            elif call.size > LINE and access.interval.is_written_back:
                report_unless_polled_again()

        if not access.is_transfer:
            access.interval.on_end[self, access.pc] = interval_ended
        elif call.size > LINE:
            report()
        else:
            report_unless_polled_again()

    def settle(self) -> None:
        """The host has moved on from its last read, so that one will not be repeated."""
        if self._last is not None:
            doubts, self._last.doubts, self._last = self._last.doubts or {}, None, None
            for report in doubts.values():
                report()

    def _read_unordered(self, host: OrderedActor, call: _Call, write: Access) -> None:
        """Judge a read of bytes that the device has written. The host then knows of the write."""
        interval, writer = write.interval, write.interval.actor
        if write.is_transfer:
            if call.size > LINE and not call.polls:
                self._race(call, write, call.address)
        elif interval.is_written_back:
            call.polls = True
        elif write.is_flag:
            return  # it vouches only for what came before its fence
        elif writer is None or write.who.state in _AT_REST:
            self._not_written_back(call, write)
        else:
            # The writer is running, and may be about to fence.
            interval.on_end[self, write.pc] = partial(self._writer_ended, call, write)
        if writer is None:
            join(host.clock, interval.clock)
        else:
            join(host.clock, writer.snapshot())
            writer.tick()

    def _writer_ended(self, call: _Call, write: Access) -> None:
        if _is_unfenced(write):
            self._not_written_back(call, write)

    def _not_written_back(self, call: _Call, write: Access) -> None:
        can_be_awaited = write.who.kind not in ("thread", "handler") and write.who.has_ended()
        if can_be_awaited and not call.polls:
            self._race(call, write, call.address)
            return
        memory = name_memory(self._process, self._region, call.address)
        message = f"{call} reads {memory}, which {write.who} has stored to and not written back"
        self._process.card.reporter.warn("heap-no-writeback", message, write.site())

    def _is_flag(self, earlier: Access, size: int) -> bool:
        """Whether a kernel's access is to a flag, which the host may set with `size` bytes."""
        if earlier.is_transfer:
            return False
        if earlier.verb == "writes":
            return earlier.is_flag
        limit = LINE if earlier.who.kind in ("thread", "handler") else WORD
        return classify(self._process.cpu.code, earlier.pc).may_poll(size <= limit)

    def _race(self, call: _Call, other: Access, address: int) -> None:
        memory = name_bytes(self._process, self._region, address)
        message = f"{call} {call.verb} {memory}, and {other}, with nothing to order the two"
        if copy := copy_among(other):
            copy.report(message)
            return
        hint = _AWAIT_TRANSFER if other.is_transfer else _AWAIT_KERNEL
        self._process.card.reporter.warn("data-race", message, other.site(), hint=hint)


def _is_unfenced(write: Access) -> bool:
    """Whether a store's interval has ended with no write-back, other than by a halt."""
    return not write.interval.is_written_back and write.who.outcome != "halted"
