"""Sync events, as kernels use them."""

from __future__ import annotations

from collections.abc import Callable

from doca_py._fake.abi.device_calls import device_call
from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.memory.order import Actor
from doca_py._fake.cpu.platform import Stop
from doca_py._fake.doca.core.sync_event import SyncEvent
from doca_py._fake.doca.dpa.async_ops import AsyncOps
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.queues.work import FLUSH, Work, WorkQueue
from doca_py._fake.report.rule import Fault

_POLLS_BEFORE_YIELD = 10_000_000
_INSTRUCTIONS_PER_POLL = 10  # assumed


class Condition:
    """What a kernel or a queue waits for, such as "sync event 2 > 5"."""

    def __init__(self, event: SyncEvent, relation: str, value: int, mask: int = -1) -> None:
        self.event = event
        self.relation = relation
        self.value = value
        self._mask = mask

    def __str__(self) -> str:
        event = self.event
        return f"{event.with_origin()} to be {self.relation} {self.value}; it is {event.value}"

    def holds(self) -> bool:
        value = self.event.value & self._mask
        return value > self.value if self.relation == ">" else value != self.value

    def when_met(self, action: Callable[[], None]) -> Callable[[], bool]:
        """Call `action` once, when it holds or the event is gone. Returns the event's waiter."""

        def waiter() -> bool:
            over = self.holds() or not self.event.started
            if over:
                action()
            return over

        self.event.waiters[waiter] = None
        return waiter


class PostedWait(Work):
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
        limit = queue.engine.profile.max_wait_threshold
        if condition.relation == ">" and max(condition.value, event.value) > limit:
            message = f"post_wait_gt waits for {condition}, and neither may pass {limit}"
            queue.engine.reporter.warn("threshold-out-of-range", message, self.site)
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
            self._condition.event.waiters.pop(self._waiter, None)


def _event(hart: Hart, register: int = 10) -> SyncEvent:
    activation: Activation = hart.platform
    return activation.lookup(hart.x[register], SyncEvent)


def _select_window(activation: Activation, event: SyncEvent) -> None:
    """DOCA reaches a counter in host memory through the thread's one window."""
    if event.dpa is None and activation.window is not None:
        activation.window.borrow(f"the call on {event} at {activation.site()}")


@device_call()
def doca_dpa_dev_sync_event_get(hart: Hart) -> None:
    event = _event(hart)
    _select_window(hart.platform, event)
    hart.actor.acquire(event.point)
    hart.store(hart.x[11], 8, event.value)
    hart.looked(event, 2)


@device_call()
def doca_dpa_dev_sync_event_update_set(hart: Hart) -> None:
    event = _event(hart)
    _select_window(hart.platform, event)
    event.update(hart.x[11], hart.actor)


@device_call()
def doca_dpa_dev_sync_event_update_add(hart: Hart) -> None:
    activation, event = hart.platform, _event(hart)
    if event.dpa is None and activation.kind != "kernel":
        message = f"{activation} adds to {event.with_origin()}, whose subscriber is the CPU"
        if activation.engine.release <= (3, 1):
            raise Fault("event-add-unsupported", message)
        activation.warn("event-add-unsupported", message)
    event.update(event.value + hart.x[11], hart.actor)


@device_call()
def doca_dpa_dev_sync_event_wait_gt(hart: Hart) -> Stop | None:
    activation: Activation = hart.platform
    condition = Condition(_event(hart), ">", hart.x[11], hart.x[12])
    if condition.holds():
        hart.actor.acquire(condition.event.point)
        return None
    condition.when_met(activation.wake)
    polling = _POLLS_BEFORE_YIELD * _INSTRUCTIONS_PER_POLL * activation.engine.instruction_time
    return activation.block(condition, polling if activation.kind == "kernel" else None)


def _post_wait(hart: Hart, relation: str) -> None:
    activation: Activation = hart.platform
    ops = activation.lookup(hart.x[10], AsyncOps)
    wait = PostedWait(Condition(_event(hart, 11), relation, hart.x[12]))
    wait.user_data = ops.user_data
    ops.queue.post(activation, wait, FLUSH)


@device_call()
def doca_dpa_dev_sync_event_post_wait_gt(hart: Hart) -> None:
    _post_wait(hart, ">")


@device_call()
def doca_dpa_dev_sync_event_post_wait_ne(hart: Hart) -> None:
    _post_wait(hart, "!=")
