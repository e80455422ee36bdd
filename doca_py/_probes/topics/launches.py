"""The order and the limits of launches and RPCs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from doca_py._dpa.sync_event import SyncEvent
from doca_py._probes.context import KILLS_CONTEXT, WEDGES_CARD, ProbeContext, probe

_SECOND = 1_000_000
"""In ticks of the DPA's timer."""


def _launch(
    env: ProbeContext,
    wait: SyncEvent | None = None,
    threshold: int = 1,
    *,
    signal: SyncEvent | None = None,
    ticks: int = 0,
    threads: int = 1,
) -> Callable[[], bool]:
    """Launch through the driver, since `ctx.launch` would hold a waiting launch on the host.

    Returns a function that tells whether the launch has ended.
    """
    done, kernel = signal or env.ctx.sync_event(), env.function("probe_busy_launch")
    awaited = (wait.raw, threshold) if wait else (None, 0)
    launch = env.driver.doca_dpa_kernel_launch_update_set
    launch(env.ctx.raw, *awaited, done.raw, 1, threads, kernel, ticks)
    return lambda: done.value == 1


def _gate(env: ProbeContext) -> SyncEvent:
    return env.ctx.sync_event(publisher="cpu", subscriber="dpa")


@probe()
def event_reset(env: ProbeContext) -> None:
    """Do launches signal one event in turn, and not while they are held?"""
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
def launch_threshold(env: ProbeContext) -> None:
    """Does a launch start when its event is exactly at the threshold?"""
    gate = _gate(env)
    ended = _launch(env, gate, 5)
    gate.set(4)
    env.pause()
    env.note("starts below it", ended())
    gate.set(5)
    env.note("starts at it", env.eventually(ended))
    gate.set(6)
    env.eventually(ended)


@probe()
def launch_order(env: ProbeContext) -> None:
    """Can a launch overtake an earlier one that is held, or that is still running?"""
    gate = _gate(env)
    held, later = _launch(env, gate), _launch(env)
    env.pause(1)
    env.note("overtakes a held one", later())
    gate.set(2)
    env.eventually(lambda: held() and later())
    slow = _launch(env, ticks=2 * _SECOND)
    env.eventually(_launch(env))
    env.note("overtakes a running one", not slow())
    env.eventually(slow)


@probe()
def launch_chain(env: ProbeContext) -> None:
    """Does a launch that waits for a running one hold up later launches, whatever its size?"""

    def overtaken(threads: int) -> bool:
        link = env.ctx.sync_event(publisher="dpa", subscriber="dpa")
        _launch(env, signal=link, ticks=2 * _SECOND)
        chained = _launch(env, link, threads=threads)
        later = _launch(env)
        env.pause(1)
        answer = later()
        env.eventually(lambda: chained() and later())
        return answer

    env.note("overtaken with as many threads", overtaken(1))
    env.note("overtaken with more threads", overtaken(2))


@probe(KILLS_CONTEXT)
def behind_held_launch(env: ProbeContext) -> None:
    """Do a write to the heap, an RPC and a read of the heap get past a held launch?"""
    gate, buffer, seen = _gate(env), env.ctx.to_device(bytes(8)), bytearray(8)
    driver, dpa, seven = env.driver, env.ctx.raw, bytearray([7, 0, 0, 0, 0, 0, 0, 0])
    ended = _launch(env, gate)
    env.attempt("a write of 7", driver.doca_dpa_h2d_memcpy, dpa, buffer.address, seven, 8)
    env.attempt("an RPC loads", env.ctx.rpc, "probe_load", buffer)
    env.attempt("a read", driver.doca_dpa_d2h_memcpy, dpa, seen, buffer.address, 8)
    env.note("it fills its destination", seen == seven)
    gate.set(2)
    env.attempt("the launch ends", env.eventually, ended)
    env.attempt("a later launch ends", lambda: env.eventually(_launch(env)))


@probe(KILLS_CONTEXT)
def rank_in_rpc(env: ProbeContext) -> None:
    """What are the rank and the number of threads in an RPC, which has no thread storage?"""
    env.attempt("rank", env.ctx.rpc, "probe_rank", 0)
    env.attempt("threads", env.ctx.rpc, "probe_rank", 1)


@probe(KILLS_CONTEXT)
def launch_limits(env: ProbeContext) -> None:
    """Which errors do a threshold above 254, no threads and too many threads give?"""
    ctx, kernel = env.ctx, env.function("probe_busy_launch")
    gate = _gate(env)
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


@probe(WEDGES_CARD, extra_seconds=150)
def long_event_wait(env: ProbeContext) -> None:
    """Does a launched kernel that waits 130 s in wait_gt outlive the watchdog?"""

    def wait() -> None:
        gate = _gate(env)
        launch = env.ctx.launch("probe_wait_in_launch", gate)
        env.pause(130)
        gate.set(1)
        launch.result()

    env.attempt("130 s", wait)


@probe(WEDGES_CARD, extra_seconds=60)
def rpc_time_limit(env: ProbeContext) -> None:
    """Do DOCA and FlexIO wait for an RPC that takes 11 s?"""
    for name, call in (("DOCA", env.ctx.rpc), ("FlexIO", env.process.call)):
        env.attempt(name, partial(call, "probe_busy_rpc", 11 * _SECOND, timeout=30))
