"""Sync events, as kernels use them."""

from __future__ import annotations

from collections.abc import Callable

from doca_py._fake.abi.device_calls import device_call, pointer, uint64
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.platform import Stop
from doca_py._fake.doca.core.sync_event import Condition, SyncEvent
from doca_py._fake.doca.dpa.async_ops import FLUSH, AsyncOps
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.queues.work import WorkQueue, WorkRequest
from doca_py._fake.report.rule import Fault

_POLLS_BEFORE_YIELD = 10_000_000
_INSTRUCTIONS_PER_POLL = 10  # assumed


class PostedWait(WorkRequest):
    """Holds up its queue until the condition has held, even if only for a moment."""

    name = "wait"
    moves_data = False

    def __init__(self, condition: Condition) -> None:
        self._condition = condition
        self._met = False
        self._waiter: Callable[[], bool] | None = None

    def __str__(self) -> str:
        return f"{super().__str__()}, for {self._condition}"

    def perform(self, queue: WorkQueue, actor: Actor) -> bool:
        condition, event = self._condition, self._condition.event
        if not event.started:
            # Teardown may take the event first. The wait then simply never ends.
            return False
        limit = queue.card.profile.max_wait_threshold
        if condition.relation == ">" and max(condition.value, event.value) > limit:
            message = f"post_wait_gt waits for {condition}, and neither may pass {limit}"
            queue.card.reporter.warn("threshold-out-of-range", message, self.site)
        if not self._met and condition.holds() and event.host_set_at > queue.card.scheduler.now:
            self._met = True
            queue.resume(not_before=event.host_set_at)
            return False
        if self._met or condition.holds():
            actor.acquire(event.point)
            return True

        def resume() -> None:
            self._met = True
            queue.resume()

        self._waiter = condition.when_met(resume)
        return False

    def abandon(self) -> None:
        if self._waiter is not None:
            self._condition.event.changes.discard(self._waiter)


def _select_window(caller: Activation, event: SyncEvent) -> None:
    """DOCA reaches a counter in host memory through the thread's one window."""
    if event.dpa is None and caller.window is not None:
        caller.window.borrow(event, caller.site())


@device_call
def doca_dpa_dev_sync_event_get(caller: Activation, event: SyncEvent, to: pointer) -> None:
    _select_window(caller, event)
    event.updates.get(caller)
    caller.actor.acquire(event.point)
    caller.hart.store(to, 8, event.value)
    caller.no_effect(until=event.changes)


@device_call
def doca_dpa_dev_sync_event_update_set(caller: Activation, event: SyncEvent, value: uint64) -> None:
    _select_window(caller, event)
    event.updates.update(caller, value, adds=False)
    event.update(value, caller.actor)


@device_call
def doca_dpa_dev_sync_event_update_add(caller: Activation, event: SyncEvent, value: uint64) -> None:
    code, is_fatal = "event-add-unsupported", caller.card.release <= (3, 1)
    if event.dpa is None and caller.kind != "kernel" and (is_fatal or not caller.repeats(code)):
        message = f"{caller} adds to {event.with_origin()}, whose subscriber is the CPU"
        if is_fatal:
            raise Fault(code, message)
        caller.warn(code, message)
    caller.adds += 1
    event.updates.update(caller, value, adds=True)
    event.update(event.value + value, caller.actor)


@device_call
def doca_dpa_dev_sync_event_wait_gt(
    caller: Activation, event: SyncEvent, value: uint64, mask: uint64
) -> Stop | None:
    condition = Condition(event, ">", value, mask)
    if condition.holds():
        caller.actor.acquire(event.point)
        return None
    condition.when_met(caller.wake)
    polling = _POLLS_BEFORE_YIELD * _INSTRUCTIONS_PER_POLL * caller.card.instruction_time
    return caller.block(condition, yield_after=polling if caller.kind == "kernel" else None)


@device_call
def doca_dpa_dev_sync_event_post_wait_gt(
    caller: Activation, ops: AsyncOps, event: SyncEvent, value: uint64
) -> None:
    ops.post(caller, PostedWait(Condition(event, ">", value)), FLUSH)


@device_call
def doca_dpa_dev_sync_event_post_wait_ne(
    caller: Activation, ops: AsyncOps, event: SyncEvent, value: uint64
) -> None:
    ops.post(caller, PostedWait(Condition(event, "!=", value)), FLUSH)
