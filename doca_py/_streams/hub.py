"""What the streams of one context share."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, cast

from doca_py._core.owner import Child
from doca_py._core.resource import Stage
from doca_py._core.turns import Turns
from doca_py._driver.interrupts import uninterrupted
from doca_py._streams.copier import Copier
from doca_py._streams.holds import Keeper
from doca_py._streams.selftest import PATIENCE, try_copier

if TYPE_CHECKING:
    from doca_py._dpa.context import Context
    from doca_py._streams.lane import Lane


class Hub(Child):
    """Moves the streams along, and knows which way of copying works.

    It belongs to a base context, because only that one's threads can read host memory.
    """

    _stage = Stage.STREAM

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.context = context
        self.keeper = Keeper(context)
        self.queue_lock = threading.RLock()
        """Guards the queues and the events. Nothing waits while it holds this."""
        self.busy: dict[Lane, None] = {}
        self.streams_made = 0
        self._pumping = False
        self._testing = Turns(threading.RLock(), self._runtime, "a self-test")
        self._methods = {"blocking": "blocking"}
        self._tested: dict[str, Copier] = {}
        self._depend_on(context)

    @classmethod
    def of(cls, context: Context) -> Hub:
        base = cast("Context", context._base)
        with base._calling():
            found = (member for member in list(base._dependents) if isinstance(member, Hub))
            return next(found, None) or cls(base)

    def working_method(self, method: str, complaints: list[str]) -> str:
        """`method` if it passes its self-test, or else the first fallback that does."""
        # The context's lock will not do here, since the test may need an RPC from a worker.
        while method not in self._methods:
            if self._testing.if_free(lambda: self._choose(method, complaints)) is None:
                self.context._wait(self._testing.is_free, "a self-test", 7 * PATIENCE)
        return self._methods[method]

    def new_copier(self, method: str) -> Copier:
        return self._tested.pop(method, None) or Copier(self.context, doorbell=method == "doorbell")

    def retire(self, copier: Copier, problems: list[str]) -> None:
        copier.stop(problems)
        self.keeper.overdue.append(copier.release)
        self.keeper.tidy()

    def wake(self) -> None:
        """Start what can start now, and keep following the rest."""
        if self._pump():
            self._runtime.watch(self.pump)

    def pump(self) -> bool:
        """Advance every stream as far as it goes, and tell whether any has work left."""
        # An interrupt between starting a kernel and noting that would start it twice.
        return uninterrupted(self._pump)

    def _pump(self) -> bool:
        with self.queue_lock:
            if self._pumping:
                return True
            try:
                self._pumping = True
                # One stream's record can release another, whichever comes first here.
                while sum(lane.advance() for lane in list(self.busy)):
                    pass
                if self.busy and self.context._is_dead():
                    for lane in list(self.busy):
                        lane.advance(doom=self.context._fault())
            finally:
                self._pumping = False
            return bool(self.busy)

    def _choose(self, method: str, complaints: list[str]) -> str:
        if method not in self._methods:
            self._methods[method] = self._test(method, complaints)
        return self._methods[method]

    def _test(self, method: str, complaints: list[str]) -> str:
        verdict = try_copier(self.context, doorbell=method == "doorbell")
        if verdict.copier is not None:
            self._tested[method] = verdict.copier
            return method
        if method == "doorbell" and verdict.deaf:
            complaints.append(
                "doca_dpa_dev_sync_event_post_wait_ne did not wake the copy thread in the "
                f"self-test ({verdict.problem}), so waking an idle copy thread costs an RPC"
            )
            return self._choose("rpc", complaints)
        complaints.append(
            f"an asynchronous copy failed its self-test ({verdict.problem}), so this context's "
            "streams fall back to blocking copies on a worker thread"
        )
        return "blocking"

    def _wind_down(self, problems: list[str]) -> None:
        for stream in list(self._dependents)[::-1]:
            stream._close(problems)
        while self._tested:
            self._tested.popitem()[1].stop(problems)
