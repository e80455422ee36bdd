"""Progress engines, which run the callbacks of finished tasks when the host asks them to."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from doca_py._fake.abi.host_calls import HostCalls, unlocked
from doca_py._fake.abi.objects import HostObject
from doca_py._fake.abi.status import require
from doca_py._fake.hw.card import Card
from doca_py._fake.sim.lock import atomically

Callback = Callable[[], object]


class ProgressEngine(HostObject):
    kind = "progress engine"

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.ready: deque[Callable[[], Callback]] = deque()
        """The `retire` method of each finished task."""
        self.in_flight = 0
        self.is_progressing = False
        self.descriptor: int | None = None
        self._armed = False

    def post(self, retire: Callable[[], Callback]) -> None:
        self.ready.append(retire)
        self._signal()
        self.card.scheduler.note_change(host_can_see=True)

    def take(self) -> Callback | None:
        return self.ready.popleft()() if self.ready else None

    def open_descriptor(self) -> int:
        if self.descriptor is None:
            self.descriptor = os.eventfd(0, os.EFD_CLOEXEC | os.EFD_NONBLOCK)
            self._signal()  # a notification may be due already
        return self.descriptor

    def arm(self) -> None:
        self._armed = True
        self._signal()

    def _signal(self) -> None:
        if self._armed and self.ready and self.descriptor is not None:
            self._armed = False
            os.eventfd_write(self.descriptor, 1)


class ProgressEngineCalls(HostCalls):
    doca_pe_get_num_inflight_tasks = ProgressEngine.getter("in_flight")
    doca_pe_get_notification_handle = ProgressEngine.method("open_descriptor")
    doca_pe_request_notification = ProgressEngine.method("arm")
    doca_pe_create = ProgressEngine.constructor()

    def doca_pe_destroy(self, engine: ProgressEngine) -> None:
        engine.destroy()
        if engine.descriptor is not None:
            os.close(engine.descriptor)

    @unlocked
    def doca_pe_progress(self, engine: ProgressEngine) -> int:
        require(not engine.is_progressing, "BAD_STATE", "a callback must not call doca_pe_progress")
        if not engine.ready:
            self._runtime.advance()
        if (callback := atomically(engine.take)) is None:
            return 0
        engine.is_progressing = True
        try:
            callback()
        finally:
            engine.is_progressing = False
        return 1

    def doca_pe_set_event_mode(self, pe: ProgressEngine, event_mode: int) -> None:
        """A progress call here looks at every context, which is right in both modes."""

    def doca_pe_clear_notification(self, pe: ProgressEngine, handle: int) -> None:
        if pe.descriptor is not None:
            with suppress(BlockingIOError):
                os.eventfd_read(pe.descriptor)
