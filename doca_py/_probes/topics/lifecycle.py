"""Calls in an order for which DOCA lists no result."""

from __future__ import annotations

import numpy as np

import doca_py as dp
from doca_py._core.discovery import read_limits
from doca_py._driver.interface import Handle
from doca_py._probes.context import KILLS_CONTEXT, WEDGES_CARD, ProbeContext, probe
from doca_py._probes.remote_kernels import Worker


def _thread(env: ProbeContext, dpa: Handle) -> Handle:
    thread = env.driver.doca_dpa_thread_create(dpa)
    env.driver.doca_dpa_thread_set_func_arg(thread, env.function("probe_worker"), 0)
    return thread


def _unstarted_objects(env: ProbeContext) -> dict[str, Handle]:
    """One unstarted object of each kind, keyed by the prefix of its C functions."""
    driver, dpa = env.driver, env.bare_context(started=True)
    completion = driver.doca_dpa_completion_create(dpa, 4)
    driver.doca_dpa_completion_start(completion)
    ops = driver.doca_dpa_async_ops_create(dpa, 4, 0)
    driver.doca_dpa_async_ops_attach(ops, completion)
    event = driver.doca_sync_event_create()
    driver.doca_sync_event_add_publisher_location_dpa(event, dpa)
    driver.doca_sync_event_add_subscriber_location_cpu(event, env.device.raw)
    mmap = driver.doca_mmap_create()
    driver.doca_mmap_set_memrange(mmap, dp.host_array(64), 64)
    driver.doca_mmap_add_dev(mmap, env.device.raw)
    return {
        "doca_mmap": mmap,
        "doca_dpa": env.bare_context(),
        "doca_dpa_thread": _thread(env, dpa),
        "doca_dpa_completion": driver.doca_dpa_completion_create(dpa, 4),
        "doca_dpa_async_ops": ops,
        "doca_sync_event": event,
    }


@probe()
def limits(env: ProbeContext) -> None:
    """How large is the DPA, and what are the limits on launches and event channels?"""
    for name, value in env.ctx.limits._asdict().items():
        env.note(name, value)
    devinfo = env.driver.doca_dev_as_devinfo(env.device.raw)
    for name in ("max_num_event_channels", "max_num_completions_per_event_channel"):
        env.attempt(name, getattr(env.driver, f"doca_dpa_cap_get_{name}"), devinfo)


@probe()
def clocks(env: ProbeContext) -> None:
    """How many cycles pass in a tick of the timer, and how many does an instruction take?"""
    out, ticks = env.ctx.alloc(16), 100_000
    env.ctx.rpc("probe_count", ticks, out)
    cycles, instructions = out.read(np.uint64).tolist()
    env.note("cycles for each tick", int(round(cycles / ticks, -2)))
    env.remark(f"{cycles} cycles and {instructions} instructions in {ticks} ticks")


@probe()
def limits_before_start(env: ProbeContext) -> None:
    """Does a context with no app, never started, report the same limits as a started one?"""
    dpa = env.bare_context(app=False)
    env.attempt("the same", lambda: read_limits(env.driver, dpa) == env.ctx.limits)


@probe(KILLS_CONTEXT)
def double_start(env: ProbeContext) -> None:
    """What does starting an object a second time give?"""
    for prefix, handle in _unstarted_objects(env).items():
        getattr(env.driver, f"{prefix}_start")(handle)
        env.call(f"{prefix}_start", handle)


@probe(KILLS_CONTEXT)
def stop_before_start(env: ProbeContext) -> None:
    """What does stopping an object that was never started give?"""
    for prefix, handle in _unstarted_objects(env).items():
        env.call(f"{prefix}_stop", handle)


@probe(KILLS_CONTEXT)
def start_without_app(env: ProbeContext) -> None:
    """What does starting a context that has no app give?"""
    env.call("doca_dpa_start", env.bare_context(app=False))


@probe(KILLS_CONTEXT)
def destroy_thread_with_completion(env: ProbeContext) -> None:
    """Can a thread be destroyed while a completion is attached to it?"""
    driver, dpa = env.driver, env.bare_context(started=True)
    thread = _thread(env, dpa)
    driver.doca_dpa_thread_start(thread)
    completion = driver.doca_dpa_completion_create(dpa, 4)
    driver.doca_dpa_completion_set_thread(completion, thread)
    driver.doca_dpa_completion_start(completion)
    env.call("doca_dpa_thread_destroy", thread)


@probe(KILLS_CONTEXT)
def destroy_context_in_use(env: ProbeContext) -> None:
    """Can a context be destroyed while it has an allocation, or a thread?"""
    driver, dpa = env.driver, env.bare_context(started=True)
    driver.doca_dpa_mem_alloc(dpa, 64)
    env.attempt("with an allocation", driver.doca_dpa_destroy, dpa)
    dpa = env.bare_context(started=True)
    driver.doca_dpa_thread_start(_thread(env, dpa))
    env.attempt("with a thread", driver.doca_dpa_destroy, dpa)


@probe(KILLS_CONTEXT)
def free_under_mmap(env: ProbeContext) -> None:
    """Can heap memory be freed while an mmap covers it?"""
    buffer = env.ctx.alloc(64)
    env.ctx.mmap(buffer)
    if env.call("doca_dpa_mem_free", env.ctx.raw, buffer.address):
        buffer._undo.clear()


@probe(WEDGES_CARD)
def destroy_running_thread(env: ProbeContext) -> None:
    """Can a thread be destroyed in the middle of an activation?"""
    worker = Worker(env)
    worker.do("BUSY", count=3_000_000)
    env.ctx.notification(worker.thread).close()
    if env.call("doca_dpa_thread_destroy", worker.thread.raw):
        worker.thread._undo.clear()
    env.attempt("an RPC afterwards", env.ctx.rpc, "doca_py_sum", 1, 2, 3)


@probe(KILLS_CONTEXT)
def calls_when_fatal(env: ProbeContext) -> None:
    """What does each kind of call give once device code has failed?"""
    driver, ctx = env.driver, env.ctx
    dpa, event, address = ctx.raw, ctx.sync_event().raw, ctx.alloc(8).address
    spare = driver.doca_dpa_mem_alloc(dpa, 8)
    thread, unstarted = _thread(env, dpa), _thread(env, dpa)
    driver.doca_dpa_thread_start(thread)
    if env.attempt("a trap", lambda: ctx.launch("probe_trap").result()):
        raise dp.Error("the context survived a trap")
    kernel = env.function("probe_busy_launch")
    env.call("doca_dpa_peek_at_last_error", dpa)
    env.call("doca_sync_event_get", event)
    env.call("doca_sync_event_update_set", event, 1)
    env.call("doca_dpa_mem_alloc", dpa, 8)
    env.call("doca_dpa_h2d_memcpy", dpa, address, bytearray(8), 8)
    env.call("doca_dpa_d2h_memcpy", dpa, bytearray(8), address, 8)
    env.call("doca_dpa_mem_free", dpa, spare)
    env.call("doca_dpa_thread_start", unstarted)
    env.call("doca_dpa_thread_destroy", thread)
    env.call("doca_dpa_kernel_launch_update_set", dpa, None, 0, None, 0, 1, kernel, 0)
    env.call("doca_dpa_rpc", dpa, env.function("probe_busy_rpc"), 0)
    env.attempt("a new context", lambda: env.device.context().rpc("doca_py_sum", 1, 2, 3))
