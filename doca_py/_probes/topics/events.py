"""Sync events and launches."""

from __future__ import annotations

from functools import partial

from doca_py._probes.context import KILLS_CONTEXT, WEDGES_CARD, ProbeContext, probe
from doca_py._probes.remote_kernels import Copier, Worker

_SECOND = 1_000_000
"""In ticks of the DPA's timer."""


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

    def use(publisher: str, subscriber: str) -> list[int]:
        event = ctx.sync_event(publisher=publisher, subscriber=subscriber)
        initial = event.value
        event.set(10)
        before = event.add(5)
        ctx.rpc("probe_add_to_event", 0, event, 100)
        env.eventually(lambda: event.value == 115)
        return [initial, before, event.value]

    for roles in (("dpa", "cpu"), ("cpu", "dpa"), ("dpa", "dpa")):
        env.attempt(" to ".join(roles), use, *roles)


@probe()
def event_reset(env: ProbeContext) -> None:
    """Can a kernel reset the DPA-to-DPA event that started it, so that launches can reuse it?"""
    ctx, done = env.ctx, env.ctx.sync_event()
    for _ in range(3):
        ctx.launch("probe_busy_launch", 0, signal=(done, 1), signal_op="add").result()
    env.note("signals of three launches", done.value)
    gate = ctx.sync_event(publisher="cpu", subscriber="dpa")
    held = ctx.launch("probe_busy_launch", 0, wait=(gate, 1), signal=(done, 1), signal_op="add")
    env.pause()
    env.note("signals while a fourth is held", done.value)
    gate.set(1)
    held.result()


@probe()
def device_set_on_base(env: ProbeContext) -> None:
    """Is doca_dpa_dev_device_set harmless when there is only a base context?"""
    event = env.ctx.sync_event()
    env.succeeds("the call", env.ctx.rpc, "probe_add_to_event", env.ctx, event, 7)
    env.attempt("an event updated after it", event.wait, 7)


@probe()
def doorbell(env: ProbeContext) -> None:
    """Does post_wait_ne, with no flush, wake a thread by one element when the host rings?"""
    sleeper = Worker(env)
    waiter = Copier(env, waking=sleeper)
    bell = env.ctx.sync_event(publisher="cpu", subscriber="dpa")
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


@probe()
def launch_threshold(env: ProbeContext) -> None:
    """Does a launch start when its event is exactly at the threshold?"""
    gate = env.ctx.sync_event(publisher="cpu", subscriber="dpa")
    launch = env.ctx.launch("probe_busy_launch", 0, wait=(gate, 5))
    gate.set(4)
    env.pause()
    env.note("starts below it", launch.done())
    gate.set(5)
    env.note("starts at it", env.eventually(launch.done))
    gate.set(6)
    launch.result()


@probe()
def launch_order(env: ProbeContext) -> None:
    """Can a launch overtake an earlier one that is held, or that is still running?"""
    ctx = env.ctx
    gate = ctx.sync_event(publisher="cpu", subscriber="dpa")
    held = ctx.launch("probe_busy_launch", 0, wait=(gate, 1))
    env.note("overtakes a held one", env.eventually(ctx.launch("probe_busy_launch", 0).done))
    gate.set(2)
    held.result()
    slow = ctx.launch("probe_busy_launch", _SECOND)
    ctx.launch("probe_busy_launch", 0).result()
    env.note("overtakes a running one", not slow.done())
    slow.result()


@probe(KILLS_CONTEXT)
def launch_limits(env: ProbeContext) -> None:
    """Which errors do a threshold above 254, no threads and too many threads give?"""
    ctx, kernel = env.ctx, env.function("probe_busy_launch")
    gate = ctx.sync_event(publisher="cpu", subscriber="dpa")
    gate.set(255)
    launch = partial(env.driver.doca_dpa_kernel_launch_update_set, ctx.raw)
    too_many = ctx.limits.max_threads_per_launch + 1
    env.attempt("a threshold of 255", launch, gate.raw, 255, None, 0, 1, kernel, 0)
    env.attempt("no threads", launch, None, 0, None, 0, 0, kernel, 0)
    env.attempt("one thread too many", launch, None, 0, None, 0, too_many, kernel, 0)


@probe(WEDGES_CARD, extra_seconds=260)
def watchdog(env: ProbeContext) -> None:
    """For how long may one activation run?"""

    def run(seconds: int) -> None:
        env.ctx.launch("probe_busy_launch", seconds * _SECOND).result(timeout=seconds + 20)

    for seconds in (15, 90, 130):
        if not env.attempt(f"{seconds} s", run, seconds):
            break


@probe(WEDGES_CARD, extra_seconds=60)
def rpc_time_limit(env: ProbeContext) -> None:
    """Do DOCA and FlexIO wait for an RPC that takes 11 s?"""
    for name, call in (("DOCA", env.ctx.rpc), ("FlexIO", env.process.call)):
        env.attempt(name, partial(call, "probe_busy_rpc", 11 * _SECOND, timeout=30))
