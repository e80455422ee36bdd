"""Sync events, and waits that a kernel posts on them."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from doca_py._dpa.sync_event import Publisher, Subscriber, SyncEvent
from doca_py._probes.context import KILLS_CONTEXT, WEDGES_CARD, ProbeContext, probe
from doca_py._probes.remote_kernels import Copier, Worker


@probe(KILLS_CONTEXT)
def event_misuse(env: ProbeContext) -> None:
    """What does a sync event give when it lacks a role, or is used before it is started?"""
    driver = env.driver
    env.attempt("start with no role", driver.doca_sync_event_start, driver.doca_sync_event_create())
    event = driver.doca_sync_event_create()
    driver.doca_sync_event_add_publisher_location_cpu(event, env.device.raw)
    env.attempt("get before start", driver.doca_sync_event_get, event)
    env.attempt("set before start", driver.doca_sync_event_update_set, event, 1)
    env.attempt("start with no subscriber", driver.doca_sync_event_start, event)


@probe()
def event_roles(env: ProbeContext) -> None:
    """Does an event start at 0, and can both sides update it whatever its roles?"""
    ctx = env.ctx

    def use(publisher: Publisher, subscriber: Subscriber) -> list[int]:
        event = ctx.sync_event(publisher=publisher, subscriber=subscriber)
        initial = event.value
        event.set(10)
        before = event.add(5)
        ctx.launch("probe_add_in_launch", event, 100).result()
        env.eventually(lambda: event.value == 115)
        return [initial, before, event.value]

    for roles in (("dpa", "cpu"), ("cpu", "dpa"), ("dpa", "dpa")):
        env.attempt(" to ".join(roles), use, *roles)


def _add_thrice(env: ProbeContext, add: Callable[[SyncEvent], object]) -> None:
    def total(event: SyncEvent) -> int:
        for _ in range(3):
            add(event)
        env.eventually(lambda: event.value == 15)
        return event.value

    for subscriber in ("dpa", "cpu"):
        event = env.ctx.sync_event(publisher="dpa", subscriber=subscriber)
        env.attempt(f"three adds of 5, subscribed by the {subscriber}", total, event)


@probe(KILLS_CONTEXT)
def event_add_in_thread(env: ProbeContext) -> None:
    """Can a thread add to a CPU-subscribed event, which DOCA up to 3.1 does not provide for?"""
    worker = Worker(env)
    _add_thrice(env, lambda event: worker.do("ADD", event=event.handle, count=5))


@probe(KILLS_CONTEXT)
def event_add_in_rpc(env: ProbeContext) -> None:
    """Can an RPC add to a CPU-subscribed event, which DOCA up to 3.1 does not provide for?"""
    _add_thrice(env, lambda event: env.ctx.rpc("probe_add_in_rpc", event, 5))


@probe()
def device_set_on_base(env: ProbeContext) -> None:
    """Is doca_dpa_dev_device_set harmless when there is only a base context?"""
    event = env.ctx.sync_event()
    env.succeeds("the call", env.ctx.rpc, "probe_set_on_device", env.ctx, event, 7)
    env.attempt("an event updated after it", event.wait, 7)


def _ring(env: ProbeContext, publisher: Publisher, subscriber: Subscriber) -> None:
    sleeper = Worker(env)
    waiter = Copier(env, waking=sleeper)
    bell = env.ctx.sync_event(subscriber=subscriber, publisher=publisher)
    sleeper.thread.run()
    waiter.do("WAIT_NE", target=waiter.ops.handle, event=bell.handle, count=0)
    env.note("wakes before the ring", sleeper.wakes())
    bell.set(127)
    env.note("wakes after it", sleeper.wakes(at_least=1))
    env.note("elements", waiter.elements())
    waiter.do("WAIT_NE", target=waiter.ops.handle, event=bell.handle, count=127)
    bell.set(0)
    env.note("elements when the value falls", waiter.elements())
    waiter.do("WAIT_NE", target=waiter.ops.handle, event=bell.handle, count=1)
    env.note("elements when it already differs", waiter.elements())


@probe()
def doorbell(env: ProbeContext) -> None:
    """Does post_wait_ne, with no flush, wake a thread by one element when the host rings?"""
    _ring(env, "cpu", "dpa")


@probe()
def doorbell_in_host_memory(env: ProbeContext) -> None:
    """Does post_wait_ne work on a CPU-subscribed event too, as streams need?"""
    _ring(env, "dpa", "cpu")


@probe(KILLS_CONTEXT)
def posted_wait_above_254(env: ProbeContext) -> None:
    """Do posted waits work for values above 254?"""
    waiter = Copier(env)

    def wait(action: str, operand: int, value: int) -> list[str]:
        event = env.ctx.sync_event(publisher="cpu", subscriber="dpa")
        waiter.do(action, target=waiter.ops.handle, event=event.handle, count=operand)
        early = waiter.elements(0)
        event.set(value)
        return ["early"] if early else waiter.elements()

    env.attempt("256 is not 0", wait, "WAIT_NE", 0, 256)
    env.attempt("301 is more than 300", wait, "WAIT_GT", 300, 301)


@probe(WEDGES_CARD)
def event_set_during_rpc(env: ProbeContext) -> None:
    """Can one host thread set a DPA-subscribed event while another is inside an RPC?"""
    event = env.ctx.sync_event(publisher="cpu", subscriber="dpa")
    kernel = env.function("probe_busy_rpc")
    with ThreadPoolExecutor(1) as pool:
        rpc = pool.submit(env.driver.doca_dpa_rpc, env.ctx.raw, kernel, 1_000_000)
        time.sleep(0.2)
        env.attempt("a set of 7", env.driver.doca_sync_event_update_set, event.raw, 7)
        env.attempt("the RPC's result of 1", rpc.result)
    env.attempt("the value", lambda: event.value)
