"""The far end of the cable on the card's port."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Literal

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.resource import Resource, Stage
from doca_py._driver.match import match_key
from doca_py._flexio.packet_queues import ReceiveQueue
from doca_py._packets.inbox import Inbox
from doca_py._packets.reading import file_name, stream
from doca_py._packets.writing import Write, capture_file, frame_bytes
from doca_py._runtime.link import PADDED_FRAME
from doca_py._script import warn

_PACES = ("buffers", "capture", "flood")
_GAP = 5e-6
"""Seconds between frames. A raw socket takes about that long for each."""
_MOST_AHEAD = 256
"""Frames that a replay hands to the link before they have arrived."""
_QUIET = 0.05
"""Seconds without a change, after which a card is taken to be done."""


class Wire(Resource):
    """Sends frames to the card's port, and receives those that the card sends."""

    _stage = Stage.CONTEXT

    def __init__(self, device: dp.Device, interface: str | None) -> None:
        super().__init__(device._runtime)
        if interface is not None:
            arguments.instance(interface, str, "interface")
        self._device = device
        self._interface = interface
        self._inbox = Inbox()
        self._recorders: list[Write] = []
        self._received = 0
        self._reported_lost = 0
        with self._creating(device):
            self._link = self._runtime.open_link(device._name, interface)
            self._undo += [self._link.close, self._inbox.close]

    @property
    def pending(self) -> int:
        """How many frames `receive` can give without waiting."""
        self._collect()
        return len(self._inbox)

    def send(self, frame: Any) -> None:
        """Send one frame, which is anything that `bytes()` takes. It is padded to 60 bytes.

        It does not wait, and the card drops a frame that finds no free buffer.
        """
        self._check_open()
        self._link.send(frame_bytes(frame).ljust(PADDED_FRAME, b"\0"), _GAP)

    def receive(self, timeout: float | None = None) -> bytes:
        """The next frame from the card. On the fake, a WaitTimeout tells each frame's fate."""
        frames = []

        def has_come() -> bool:
            with self._lock:
                if (frame := self._inbox.get()) is not None:
                    frames.append(frame)
            return bool(frames)

        self._wait(has_come, "a frame from the card", self._limit(timeout))
        self._report_losses()
        return frames[0]

    def replay(
        self,
        path: str | os.PathLike[str],
        *,
        pace: Literal["buffers", "capture", "flood"] = "buffers",
        timeout: float | None = None,
    ) -> int:
        """Send each frame of a capture, wait until the card is done, and return their number.

        By default each frame waits for a free buffer. "capture" keeps the file's timing and "flood"
        leaves no gaps, and both may lose frames. `timeout` limits each wait, and not the whole.
        """
        arguments.one_of(pace, _PACES, "pace")
        limit, name = self._limit(timeout), file_name(path)
        if os.path.isfile(name):  # a pipe can be read only once
            for _ in stream(name):
                pass  # so that a bad file sends nothing
        count = room = 0
        latest, gaps = None, 0.0
        try:
            with closing(stream(name)) as frames:
                for count, (time, frame) in enumerate(frames, 1):
                    gap = _GAP if pace == "buffers" else 0.0
                    if pace == "capture" and time is not None:
                        # A stamp that is out of order does not lengthen the gap after it.
                        gap = 0.0 if latest is None else max(time - latest, 0.0)
                        latest, gaps = time if latest is None else latest + gap, gaps + gap
                    if not room:
                        what = f"room for frame {count} of {name!r}"
                        room = self._wait_for_room(pace == "buffers", what, limit + gaps)
                    padded = frame.ljust(PADDED_FRAME, b"\0")
                    self._link.send(padded, gap, lossless=pace == "buffers")
                    room -= 1
            self._drain_card(f"the card to take the frames of {name!r}", limit + gaps)
        except BaseException:
            self._link.withdraw()
            raise
        return count

    @contextmanager
    def record(self, path: str | os.PathLike[str]) -> Iterator[None]:
        """Save the frames that the card sends inside the `with` block. `receive` still gives them.

        The file is pcap, or pcapng if its name ends in ".pcapng". A further ".gz" compresses it.
        """
        self._collect()
        with capture_file(path, keeps_partial=True) as write:
            self._recorders.append(write)
            try:
                yield
                if not self._closed:
                    self._drain_card("the card to finish sending", self._runtime.timeout)
            finally:
                with self._lock:
                    if not self._closed:
                        self._collect()
                    self._recorders.remove(write)

    def _summary(self) -> str:
        return f"on {self._interface}" if self._interface else ""

    def _drain(self, problems: list[str]) -> None:
        if self._recorders:
            self._collect()

    def _collect(self) -> None:
        with self._lock:
            self._check_open()
            for time, frame in self._link.take():
                if self._link.sees_queues or self._is_from_a_kernel(frame):
                    self._received += 1
                    self._inbox.put(frame)
                    for write in self._recorders:
                        write(time, frame)

    def _is_from_a_kernel(self, frame: bytes) -> bool:
        """A real port also carries what Linux sends. The transmit rules tell ours apart."""
        key, wanted = match_key(frame), list(self._device._transmit_matches)
        return not wanted or any(key & mask == value for mask, value in wanted)

    def _wait(self, done: Callable[[], object], what: str, timeout: float) -> None:
        def is_over() -> bool:
            self._collect()
            if done():
                return True
            self._device._check_owners()
            return False

        self._runtime.wait(is_over, what, timeout)

    def _wait_for_room(self, lossless: bool, what: str, timeout: float) -> int:
        """How many frames may be sent now. On a card, the queues' records tell what is free."""
        room = 0

        def has_room() -> bool:
            nonlocal room
            room = _MOST_AHEAD - self._link.backlog()
            if lossless and not self._link.sees_queues:
                room = min((free for _, free in self._progress()), default=room)
                return room > 0
            return room >= _MOST_AHEAD // 2

        self._wait(has_room, what, timeout)
        return room

    def _drain_card(self, what: str, timeout: float) -> None:
        if self._link.sees_queues:
            self._wait(self._link.drained(), what, timeout)
        else:
            self._wait(self._gone_quiet(), what, timeout)
        self._collect()
        self._device._check_owners()
        self._report_losses()

    def _gone_quiet(self) -> Callable[[], bool]:
        """A predicate that is true once the queues and the wire have been idle for `_QUIET`."""
        last: object = None
        since = 0.0

        def is_still() -> bool:
            nonlocal last, since
            now = self._runtime.clock()
            if last is not None and now - since < _QUIET:
                return False
            progress = self._progress()
            self._collect()
            before, last, since = last, (progress, self._received), now
            return before == last

        return is_still

    def _progress(self) -> list[tuple[int, int]]:
        """`ReceiveQueue._progress` of each queue that a steering rule leads to."""
        owners = self._device._owners()
        entries = [e for each in owners for e in getattr(each, "_steering", {}).copy().values()]
        queues = dict.fromkeys(entry.queue for entry in entries)
        return [queue._progress() for queue in queues if isinstance(queue, ReceiveQueue)]

    def _report_losses(self) -> None:
        if (lost := self._link.lost) > self._reported_lost:
            count, self._reported_lost = lost - self._reported_lost, lost
            warn(f"{count} frames from the card were lost, since the wire was not read in time")
