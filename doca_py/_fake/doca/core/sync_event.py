"""Sync events."""

from __future__ import annotations

import operator
from collections.abc import Callable

from doca_py._driver.interface import Handle
from doca_py._driver.interrupts import InterruptsHeld
from doca_py._fake.abi.host_calls import HostCalls, unlocked
from doca_py._fake.abi.objects import HostObject, Idle
from doca_py._fake.abi.status import StatusError, require_alive
from doca_py._fake.checks.race_objects import EventUpdates
from doca_py._fake.cpu.isa.abi import MASK
from doca_py._fake.cpu.memory.order import Actor, SyncPoint
from doca_py._fake.doca.core.devices import Device, always_supported
from doca_py._fake.doca.core.dpa import Context
from doca_py._fake.hw.card import Card
from doca_py._fake.sim.lock import LOCK, atomically
from doca_py._fake.sim.waitable import Waitable

_RELATIONS: dict[str, Callable[[int, int], bool]] = {
    ">": operator.gt,
    "==": operator.eq,
    "!=": operator.ne,
}


class SyncEvent(HostObject):
    kind = "sync event"

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self.value = 0
        self.host_set_at = 0.0
        """When the host last updated it. After a blocking call, that is in the device's future."""
        self.roles: dict[str, HostObject | None] = {}
        """For "publisher" and "subscriber": a Device, a Context, or None for a remote peer."""
        self.dpa: Context | None = None
        """The subscriber, if that is a context. The counter then lies in its heap."""
        self.point = SyncPoint()
        self.updates = EventUpdates(self)
        self.changes = Waitable(card.scheduler, self, host_can_see=True)
        self.signallers: dict[object, None] = {}
        """The launches that will update it when they end."""

    @classmethod
    def running(cls, handle: Handle) -> SyncEvent:
        event = cls.of(handle)
        if not event.started:
            event.require_started()
        return event

    def update(self, value: int, actor: Actor | None) -> None:
        """Set the counter, after all that `actor`, or else the host, has done."""
        if actor is None:
            self.card.host.release(self.point)
            self.updates.forget()
            self.host_set_at = self.card.scheduler.clock()
        else:
            actor.release(self.point)
        self.value = value & MASK
        self.changes.notify()

    def stop(self) -> None:
        self.started = False
        self.card.retire(self)
        self.changes.notify()  # its waiters find it gone

    def declare(self, role: str, location: HostObject | None) -> None:
        self.require_not_started()
        if role in self.roles:
            raise StatusError("INVALID_VALUE", f"{self} already has a {role}")
        self.roles[role] = location
        if role == "subscriber" and isinstance(location, Context):
            self.dpa = location
        if location is not None:
            self.depend_on(location)


class Condition:
    """What the host, a kernel or a queue waits for, such as "sync event 2 > 5"."""

    def __init__(self, event: SyncEvent, relation: str, value: int, mask: int = MASK) -> None:
        self.event = event
        self.relation = relation
        self.value = value
        self._mask = mask

    def __str__(self) -> str:
        event = self.event
        masked = "" if self._mask == MASK else f" under the mask {self._mask:#x}"
        wanted = f"{self.relation} {self.value}"
        return f"{event.with_origin()} to be {wanted}; it is {event.value & self._mask}{masked}"

    def holds(self) -> bool:
        return _RELATIONS[self.relation](self.event.value & self._mask, self.value)

    def when_met(self, action: Callable[[], None]) -> Callable[[], bool]:
        """Call `action` once, when it holds or the event is gone. Returns the event's waiter."""

        def waiter() -> bool:
            over = self.holds() or not self.event.started
            if over:
                action()
            return over

        self.event.changes.add(waiter)
        return waiter


def _wait_call(relation: str) -> Callable[..., None]:
    @unlocked
    def wait(self: HostCalls, event: SyncEvent, value: int, mask: int) -> None:
        condition = Condition(event, relation, value, mask)
        self._runtime.block(lambda: SyncEvent.running(event) and condition.holds(), condition)
        with LOCK:
            event.card.host.actor.acquire(event.point)

    return wait


class EventCalls(HostCalls):
    doca_sync_event_wait_gt = doca_sync_event_wait_gt_yield = _wait_call(">")
    doca_sync_event_wait_eq = doca_sync_event_wait_eq_yield = _wait_call("==")
    doca_sync_event_wait_neq = doca_sync_event_wait_neq_yield = _wait_call("!=")
    doca_sync_event_cap_is_export_to_dpa_supported = always_supported
    doca_sync_event_create = SyncEvent.constructor()
    doca_sync_event_add_publisher_location_remote_net = SyncEvent.method(
        "declare", "publisher", None
    )

    def doca_sync_event_add_publisher_location_cpu(self, event: SyncEvent, dev: Device) -> None:
        event.declare("publisher", dev)

    def doca_sync_event_add_publisher_location_dpa(self, event: SyncEvent, dpa: Context) -> None:
        event.declare("publisher", dpa)

    def doca_sync_event_add_subscriber_location_cpu(self, event: SyncEvent, dev: Device) -> None:
        event.declare("subscriber", dev)

    def doca_sync_event_add_subscriber_location_dpa(self, event: SyncEvent, dpa: Context) -> None:
        event.declare("subscriber", dpa)

    def doca_sync_event_start(self, event: Idle[SyncEvent]) -> None:
        for role in ("publisher", "subscriber"):
            if role not in event.roles:
                raise StatusError("INVALID_VALUE", f"{event} has no {role}")
        event.started = True

    def doca_sync_event_stop(self, event: Handle) -> None:
        SyncEvent.running(event).stop()

    def doca_sync_event_destroy(self, event: SyncEvent) -> None:
        event.destroy()
        event.stop()

    def doca_sync_event_get_dpa_handle(self, event: Handle, dpa: Handle) -> int:
        target, context = SyncEvent.running(event), Context.of(dpa)
        if target.dpa is None and not isinstance(target.roles["publisher"], Context):
            raise StatusError("INVALID_VALUE", f"the DPA has no role in {target}")
        return context.process.export(target)

    @unlocked
    def doca_sync_event_get(self, event: Handle) -> int:
        target = SyncEvent.running(event)
        if target.dpa is None and not target.card.ordering.enabled:
            return target.value  # waits poll this, and one read needs no lock
        return self._access(target, None)

    @unlocked
    def doca_sync_event_update_set(self, event: Handle, value: int) -> None:
        self._access(SyncEvent.running(event), lambda _: value)

    @unlocked
    def doca_sync_event_update_add(self, event: Handle, value: int) -> int:
        return self._access(SyncEvent.running(event), lambda before: before + value)

    def _access(self, event: SyncEvent, change: Callable[[int], int] | None) -> int:
        """Read or change the counter, and give its old value. On the DPA, that takes an RPC."""

        card, scheduler, dpa = self._card, self._card.scheduler, event.dpa
        if dpa is not None and scheduler.host_time > scheduler.now:
            # Like any RPC, it reaches the device only after the host's earlier calls.
            arrival = atomically(scheduler.after, 0, card.wrote_for_host)[0]
            self._runtime.block(lambda: scheduler.now >= arrival, event)
        with LOCK, InterruptsHeld():
            before = event.value
            if dpa is not None:
                require_alive(dpa.process, "DRIVER")
            if change is None:
                card.host.actor.acquire(event.point)
            else:
                event.update(change(before), None)
            if dpa is not None:
                scheduler.block_host(card.profile.rpc_latency)
        return before
