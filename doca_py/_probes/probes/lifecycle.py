"""Calls in an order for which DOCA lists no result."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from doca_py._core.host_memory import host_array
from doca_py._core.info import read_limits
from doca_py._errors import Error
from doca_py._probes.lab import KILLS_CONTEXT, WEDGES_CARD, Lab, probe
from doca_py._probes.puppets import Worker

if TYPE_CHECKING:
    from doca_py._driver.interface import Handle


def _thread(lab: Lab, dpa: Handle) -> Handle:
    thread = lab.driver.doca_dpa_thread_create(dpa)
    lab.driver.doca_dpa_thread_set_func_arg(thread, lab.function("probe_worker"), 0)
    return thread


def _unstarted_objects(lab: Lab) -> dict[str, Handle]:
    """By the prefix of their calls."""
    driver, dpa = lab.driver, lab.bare_context(started=True)
    completion = driver.doca_dpa_completion_create(dpa, 4)
    driver.doca_dpa_completion_start(completion)
    ops = driver.doca_dpa_async_ops_create(dpa, 4, 0)
    driver.doca_dpa_async_ops_attach(ops, completion)
    event = driver.doca_sync_event_create()
    driver.doca_sync_event_add_publisher_location_dpa(event, dpa)
    driver.doca_sync_event_add_subscriber_location_cpu(event, lab.device.raw)
    mmap = driver.doca_mmap_create()
    driver.doca_mmap_set_memrange(mmap, host_array(64), 64)
    driver.doca_mmap_add_dev(mmap, lab.device.raw)
    return {
        "doca_mmap": mmap,
        "doca_dpa": lab.bare_context(),
        "doca_dpa_thread": _thread(lab, dpa),
        "doca_dpa_completion": driver.doca_dpa_completion_create(dpa, 4),
        "doca_dpa_async_ops": ops,
        "doca_sync_event": event,
    }


@probe()
def limits(lab: Lab) -> None:
    """How large is the DPA, and what are the limits on launches and event channels?"""
    for name, value in lab.ctx.limits._asdict().items():
        lab.note(name, value)
    devinfo = lab.driver.doca_dev_as_devinfo(lab.device.raw)
    for name in ("max_num_event_channels", "max_num_completions_per_event_channel"):
        lab.attempt(name, getattr(lab.driver, f"doca_dpa_cap_get_{name}"), devinfo)


@probe()
def clocks(lab: Lab) -> None:
    """How many cycles pass in a tick of the timer, and how many does an instruction take?"""
    out, ticks = lab.ctx.alloc(16), 100_000
    lab.ctx.rpc("probe_count", ticks, out)
    cycles, instructions = out.read(np.uint64).tolist()
    lab.note("cycles for each tick", int(round(cycles / ticks, -2)))
    lab.remark(f"{cycles} cycles and {instructions} instructions in {ticks} ticks")


@probe()
def limits_before_start(lab: Lab) -> None:
    """Does a context with no app, never started, report the same limits as a started one?"""
    dpa = lab.bare_context(None)
    lab.attempt("the same", lambda: read_limits(lab.driver, dpa) == lab.ctx.limits)


@probe(KILLS_CONTEXT)
def double_start(lab: Lab) -> None:
    """What does starting an object a second time give?"""
    for prefix, handle in _unstarted_objects(lab).items():
        start = getattr(lab.driver, f"{prefix}_start")
        start(handle)
        lab.attempt(f"{prefix}_start", start, handle)


@probe(KILLS_CONTEXT)
def stop_before_start(lab: Lab) -> None:
    """What does stopping an object that was never started give?"""
    for prefix, handle in _unstarted_objects(lab).items():
        lab.attempt(f"{prefix}_stop", getattr(lab.driver, f"{prefix}_stop"), handle)


@probe(KILLS_CONTEXT)
def start_without_app(lab: Lab) -> None:
    """What does starting a context that has no app give?"""
    lab.attempt("doca_dpa_start", lab.driver.doca_dpa_start, lab.bare_context(None))


@probe(KILLS_CONTEXT)
def destroy_thread_with_completion(lab: Lab) -> None:
    """Can a thread be destroyed while a completion is attached to it?"""
    driver, dpa = lab.driver, lab.bare_context(started=True)
    thread = _thread(lab, dpa)
    driver.doca_dpa_thread_start(thread)
    completion = driver.doca_dpa_completion_create(dpa, 4)
    driver.doca_dpa_completion_set_thread(completion, thread)
    driver.doca_dpa_completion_start(completion)
    lab.attempt("doca_dpa_thread_destroy", driver.doca_dpa_thread_destroy, thread)


@probe(KILLS_CONTEXT)
def destroy_context_in_use(lab: Lab) -> None:
    """Can a context be destroyed while it has an allocation, or a thread?"""
    driver, dpa = lab.driver, lab.bare_context(started=True)
    driver.doca_dpa_mem_alloc(dpa, 64)
    lab.attempt("with an allocation", driver.doca_dpa_destroy, dpa)
    dpa = lab.bare_context(started=True)
    driver.doca_dpa_thread_start(_thread(lab, dpa))
    lab.attempt("with a thread", driver.doca_dpa_destroy, dpa)


@probe(KILLS_CONTEXT)
def free_under_mmap(lab: Lab) -> None:
    """Can heap memory be freed while an mmap covers it?"""
    buffer = lab.ctx.alloc(64)
    lab.ctx.mmap(buffer)
    if lab.attempt("doca_dpa_mem_free", lab.driver.doca_dpa_mem_free, lab.ctx.raw, buffer.address):
        buffer._undo.clear()


@probe(WEDGES_CARD)
def destroy_running_thread(lab: Lab) -> None:
    """Can a thread be destroyed in the middle of an activation?"""
    worker = Worker(lab)
    worker.do("BUSY", count=3_000_000)
    lab.ctx.notification(worker.thread).close()
    if lab.attempt(
        "doca_dpa_thread_destroy", lab.driver.doca_dpa_thread_destroy, worker.thread.raw
    ):
        worker.thread._undo.clear()
    lab.attempt("an RPC afterwards", lab.ctx.rpc, "doca_py_sum", 1, 2, 3)


@probe(KILLS_CONTEXT)
def calls_when_fatal(lab: Lab) -> None:
    """What does each kind of call give once device code has failed?"""
    driver, ctx = lab.driver, lab.ctx
    dpa, event, address = ctx.raw, ctx.sync_event().raw, ctx.alloc(8).address
    spare = driver.doca_dpa_mem_alloc(dpa, 8)
    thread, unstarted = _thread(lab, dpa), _thread(lab, dpa)
    driver.doca_dpa_thread_start(thread)
    if lab.attempt("a trap", lambda: ctx.launch("probe_trap").result()):
        raise Error("the context survived a trap")
    launch = (dpa, None, 0, None, 0, 1, lab.function("probe_busy_launch"), 0)
    calls: dict[str, tuple[object, ...]] = {
        "doca_dpa_peek_at_last_error": (dpa,),
        "doca_sync_event_get": (event,),
        "doca_sync_event_update_set": (event, 1),
        "doca_dpa_mem_alloc": (dpa, 8),
        "doca_dpa_h2d_memcpy": (dpa, address, bytearray(8), 8),
        "doca_dpa_d2h_memcpy": (dpa, bytearray(8), address, 8),
        "doca_dpa_mem_free": (dpa, spare),
        "doca_dpa_thread_start": (unstarted,),
        "doca_dpa_thread_destroy": (thread,),
        "doca_dpa_kernel_launch_update_set": launch,
        "doca_dpa_rpc": (dpa, lab.function("probe_busy_rpc"), 0),
    }
    for name, args in calls.items():
        lab.succeeds(name, getattr(driver, name), *args)
    lab.attempt("a new context", lambda: lab.device.context().rpc("doca_py_sum", 1, 2, 3))
