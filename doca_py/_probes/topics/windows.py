"""FlexIO, and what its windows show to each side."""

from __future__ import annotations

import mmap
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from doca_py._core.host_memory import host_array
from doca_py._probes.context import KILLS_CONTEXT, WEDGES_CARD, ProbeContext, probe
from doca_py._probes.remote_kernels import WindowHandler


@probe()
def window_store(env: ProbeContext) -> None:
    """Does the host see a store before the write-back?"""
    with WindowHandler(env) as handler:
        handler.store(0, 1)
        env.note("seen before", handler.seen_by_host(0) == 1)
        handler.step("WRITE_BACK")
        env.note("seen after", handler.seen_by_host(0) == 1)


@probe()
def window_load(env: ProbeContext) -> None:
    """Does a load see the host's store before the invalidate, and after it with no cache clean?"""
    with WindowHandler(env) as handler:
        handler.load(0)
        handler.words[0] = 1
        env.note("seen before", handler.load(0) == 1)
        stale = 0
        for value in range(2, 10):
            handler.words[0] = value
            handler.step("INVALIDATE")
            stale += handler.load(0) != value
        env.note("stale loads after, of 8", stale)


@probe()
def window_whole_line(env: ProbeContext) -> None:
    """Does a write-back undo the host's store to another word of the same line?"""
    with WindowHandler(env) as handler:
        handler.load(0)
        handler.store(0, 1)
        handler.words[1] = 2
        handler.step("WRITE_BACK")
        env.note("the device's store lands", handler.seen_by_host(0) == 1)
        env.note("the host's store survives", int(handler.words[1]) == 2)


@probe()
def window_invalidate_dirty(env: ProbeContext) -> None:
    """Does an invalidate discard, keep or flush the thread's own stores?"""
    with WindowHandler(env) as handler:
        handler.store(0, 1)
        handler.step("INVALIDATE")
        env.note("flushed", handler.seen_by_host(0) == 1)
        env.note("kept", handler.load(0) == 1)
        handler.step("WRITE_BACK")
        env.note("lands at the next write-back", handler.seen_by_host(0) == 1)


@probe()
def window_configure(env: ProbeContext) -> None:
    """Does configuring a window write back and invalidate?"""
    with WindowHandler(env) as handler:
        handler.store(0, 1)
        handler.load(8)
        handler.words[8] = 2
        handler.open(handler.window)
        env.note("writes back", handler.seen_by_host(0) == 1)
        env.note("invalidates", handler.load(8) == 2)


@probe()
def window_exit(env: ProbeContext) -> None:
    """Do a handler's reschedule, an RPC's return and the end of a task write back?"""
    with WindowHandler(env) as handler:
        handler.store(0, 1)
    env.note("a reschedule does", handler.seen_by_host(0) == 1)
    window = handler.window
    env.process.call("probe_store_and_return", window.id, window.lkey, window.address + 64, 2)
    env.note("an RPC's return does", int(handler.words[8]) == 2)
    job = np.array([window.id, window.lkey, window.address + 64, 3], np.uint64)
    env.process.submit("probe_store_in_task", env.process.to_device(job)).result()
    env.note("the end of a task does", handler.seen_by_host(8) == 3)


@probe(KILLS_CONTEXT)
def window_entry(env: ProbeContext) -> None:
    """Does a window outlive its activation, and is it then invalidated?"""
    with WindowHandler(env) as handler:
        handler.words[0] = 1
        handler.load(0)
        handler.step("RESCHEDULE")
        env.pause()
        handler.words[0] = 2
        env.attempt("a load of 2, which was 1", handler.load, 0)


@probe(KILLS_CONTEXT)
def window_print(env: ProbeContext) -> None:
    """Does flexio_dev_print write back, or disturb the configured key?"""
    with WindowHandler(env) as handler:
        handler.words[8] = 2
        handler.store(0, 1)
        handler.step("PRINT")
        env.note("writes back", handler.seen_by_host(0) == 1)
        env.attempt("a load of 2 afterwards", handler.load, 8)


@probe(KILLS_CONTEXT)
def window_entity_1(env: ProbeContext) -> None:
    """Is entity 1 a second window, usable beside entity 0?"""
    with WindowHandler(env) as handler:
        other = host_array(8, np.uint64)
        handler.words[0], other[0] = 1, 2
        pointer = handler.open(env.process.window(other), entity=1)
        same_address = handler.step("ACQUIRE", 1, handler.window.address)
        env.note("its pointers differ", same_address != handler.base)
        env.attempt("a load of 1 through entity 0", handler.load, 0)
        env.attempt("a load of 2 through entity 1", handler.step, "LOAD", pointer)


@probe(KILLS_CONTEXT)
def window_count(env: ProbeContext) -> None:
    """How many windows can a process have?"""
    process = env.process.raw
    domain = env.driver.flexio_process_get_pd(process)
    counts = list(range(1, 1025))
    env.note_largest("windows", counts, lambda _: env.driver.flexio_window_create(process, domain))


@probe(KILLS_CONTEXT)
def window_bad_key(env: ProbeContext) -> None:
    """What does a load do under the key of another buffer?"""
    with WindowHandler(env) as handler:
        handler.words[0] = 1
        handler.open(handler.window, key=env.process.window(host_array(64)).lkey)
        env.attempt("a load of 1", handler.load, 0)
        env.note("process status", env.process.error_status)


@probe(KILLS_CONTEXT)
def window_out_of_range(env: ProbeContext) -> None:
    """What does a load past the end of the registered buffer do?"""
    with WindowHandler(env) as handler:
        handler.words[8] = 1
        handler.base = handler.open(env.process.window(handler.words[:8]))
        env.attempt("a load of 1", handler.load, 8)
        env.note("process status", env.process.error_status)


@probe(KILLS_CONTEXT)
def window_unaligned(env: ProbeContext) -> None:
    """Does a window work on a buffer that is not whole lines, and leave its neighbours alone?"""
    words = host_array(16, np.uint64)
    words[:] = 1
    view = env.process.window(words[1:4])
    scale = ("doca_py_window_scale", view.id, view.lkey, view.address, 3, 7)
    env.attempt("result", env.process.call, *scale)
    env.note("the first line", words[:8].tolist())


@probe(KILLS_CONTEXT)
def window_atomic(env: ProbeContext) -> None:
    """Does an atomic add on window memory work, and does it act on the host's memory?"""
    with WindowHandler(env) as handler:
        handler.words[0] = 1
        handler.load(0)
        handler.words[0] = 10
        if env.attempt("fetched of 10, which was 1", handler.step, "ATOMIC_ADD", handler.base, 100):
            env.note("the host sees", handler.seen_by_host(0))
            handler.step("WRITE_BACK")
            env.note("and after a write-back", handler.seen_by_host(0))


@probe(KILLS_CONTEXT)
def window_read_only(env: ProbeContext) -> None:
    """Can read-only pages, registered with no access flags, be loaded from? And stored to?"""
    with WindowHandler(env) as handler:
        handler.base = handler.open(env.process.window(mmap.mmap(-1, 4096, prot=mmap.PROT_READ)))
        env.attempt("a load of 0", handler.load, 0)
        if env.attempt("a store", handler.store, 0, 1):
            env.succeeds("its write-back", handler.step, "WRITE_BACK")
        env.note("process status", env.process.error_status)


@probe()
def flexio_copy_to_host(env: ProbeContext) -> None:
    """Does flexio_memcpy copy from the heap to the host?"""
    driver, data, copy = env.driver, bytes(range(64)), bytearray(64)

    def fetch() -> bool:
        address = env.process.to_device(data).address
        src = {"mem_type": driver.constant("FLEXIO_MEMTYPE_DPA"), "daddr": address}
        dst = {"mem_type": driver.constant("FLEXIO_MEMTYPE_HOST"), "haddr": copy}
        driver.flexio_memcpy(env.process.raw, src, dst, len(data))
        return copy == data

    env.attempt("the data arrives", fetch)


@probe(WEDGES_CARD)
def flexio_call_from_threads(env: ProbeContext) -> None:
    """Do calls to one process from four host threads at once each get their own result?"""
    process, kernel = env.process.raw, env.function("doca_py_sum")

    def is_wrong(number: int) -> bool:
        return env.driver.flexio_process_call(process, kernel, number, 0, 0) != number

    with ThreadPoolExecutor(4) as pool:
        env.attempt("wrong results of 64", lambda: sum(pool.map(is_wrong, range(64))))
