"""Events: how streams and host threads wait for a point in a stream."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import doca_py as dp
from doca_py import _arguments as arguments
from doca_py._core.owner import Child
from doca_py._core.resource import Stage
from doca_py._errors import ClosedError
from doca_py._streams import waiting
from doca_py._streams.queue import Failure, Operation, StreamQueue
from doca_py._streams.scheduler import StreamScheduler


class Event(Child):
    """A point in a stream. Each `stream.record(event)` is the next round of it, from 1.

    A waiter is a stream or a host thread, and its nth wait is for round n, whether or not that has
    been recorded yet. If the calling thread has recorded a later round, the wait is for that one.
    """

    # It closes after the streams, which may still have to record it.
    _stage = Stage.QUEUE

    def __init__(self, context: dp.Context) -> None:
        super().__init__(context)
        self._scheduler = StreamScheduler._shared_by(context._base)
        self._recorded = 0
        self._reached = 0
        self._recorders: dict[int, StreamQueue | None] = {}
        """For each round past `_reached`, the queue that holds its record, or None after that."""
        self._blocked: dict[int, list[StreamQueue]] = {}
        """For each round, the queues that are not polled until it is reached."""
        self._failures: dict[int, Failure] = {}
        self._waits: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._last_recorded: WeakKeyDictionary[waiting.Caller, int] = WeakKeyDictionary()
        with self._creating(context):
            pass

    @property
    def rounds(self) -> int:
        """How many rounds the streams have reached so far."""
        self._check_open()
        self._runtime.poll()
        return self._reached

    def wait(self, *, round: int | None = None, timeout: float | None = None) -> None:
        """Block until this thread's next round, or the one given, has been reached.

        If work before the record failed, that error is raised. A wait that times out does not
        count, so trying again waits for the same round.
        """
        self._check_usable()
        waiter, round = waiting.caller(), checked_round(round)
        with self._scheduler.queue_lock:
            target = self._target(waiter, round)

        def reached() -> bool:
            if self._has_reached(target):
                return True
            self._owner._check_alive()
            return False

        context = self._scheduler.context
        waiting.wait(context, reached, lambda: self._blockers(target), self._name(target), timeout)
        with self._scheduler.queue_lock:
            self._count_wait(waiter, round)
        if target in self._failures:
            self._owner._check_alive()
            raise self._failures[target].report()

    def _summary(self) -> str:
        return f"at round {self._reached}"

    def _quiesce(self, problems: list[str]) -> bool:
        # Waits for rounds that were never recorded now fail.
        with self._scheduler.queue_lock:
            while self._blocked:
                self._scheduler.resume(self._blocked.popitem()[1])
        return super()._quiesce(problems)

    def _target(self, waiter: object, round: int | None) -> int:
        if round is not None:
            return round
        return max(self._waits.get(waiter, 0) + 1, self._last_recorded.get(waiting.caller(), 0))

    def _count_wait(self, waiter: object, round: int | None) -> None:
        self._waits[waiter] = self._waits.get(waiter, 0) + 1 if round is None else round

    def _has_reached(self, target: int) -> bool:
        if self._closed and target > self._recorded:
            raise ClosedError(f"the Event was closed before its round {target} was recorded")
        return target <= self._reached

    def _blockers(self, target: int) -> list[Operation]:
        recorder = self._recorders.get(self._reached + 1) if target > self._reached else None
        return [] if recorder is None else recorder.front()

    def _name(self, target: int) -> str:
        unrecorded = "" if target <= self._recorded else ", which was not yet recorded"
        return f"round {target} of an event{unrecorded}"


def checked_round(round: int | None) -> int | None:
    return None if round is None else arguments.integer(round, "round", 1, arguments.UINT64_MAX)


class Record(Operation):
    kind = "record"

    def __init__(self, queue: StreamQueue, event: Event) -> None:
        super().__init__(queue, "record")
        self._event = event
        self._round = 0

    def on_enqueue(self) -> None:
        event = self._event
        event._recorded += 1
        self.result = self.details["round"] = self._round = event._recorded
        event._last_recorded[waiting.caller()] = self._round
        event._recorders[self._round] = self.queue

    def end(self) -> None:
        event = self._event
        if self.failure is not None:
            event._failures[self._round] = self.failure
        event._recorders[self._round] = None
        # Rounds are reached in order, even when several streams record them.
        while event._recorders.get(event._reached + 1, self.queue) is None:
            event._reached += 1
            del event._recorders[event._reached]
            event._scheduler.resume(event._blocked.pop(event._reached, []))
        super().end()


class Wait(Operation):
    kind = "wait"

    def __init__(self, queue: StreamQueue, event: Event, round: int | None) -> None:
        super().__init__(queue, "wait")
        self._event = event
        self._round = round
        self._target = 0

    def on_enqueue(self) -> None:
        self.details["round"] = self._target = self._event._target(self.queue, self._round)
        self._event._count_wait(self.queue, self._round)

    def advance(self) -> bool:
        if not self._event._has_reached(self._target):
            self._event._blocked.setdefault(self._target, []).append(self.queue)
            self.queue.scheduler.runnable.pop(self.queue, None)
            return False
        self.failure = self._event._failures.get(self._target)
        return True

    def waits_for(self) -> list[Operation]:
        return [] if self.lacks_record() else self._event._blockers(self._target)

    def lacks_record(self) -> bool:
        return self._target > self._event._recorded

    def describe(self) -> str:
        return f"a wait for {self._event._name(self._target)}"
