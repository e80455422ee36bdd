"""FlexIO, and what its windows show to each side."""

from __future__ import annotations

import mmap
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from doca_py._core.host_memory import host_array
from doca_py._probes.lab import KILLS_CONTEXT, WEDGES_CARD, Lab, probe
from doca_py._probes.puppets import Agent


@probe()
def window_store(lab: Lab) -> None:
    """Does the host see a store before the write-back?"""
    with Agent(lab) as agent:
        agent.store(0, 1)
        lab.note("seen before", agent.seen_by_host(0) == 1)
        agent.step("WRITE_BACK")
        lab.note("seen after", agent.seen_by_host(0) == 1)


@probe()
def window_load(lab: Lab) -> None:
    """Does a load see the host's store before the invalidate, and after it with no cache clean?"""
    with Agent(lab) as agent:
        agent.load(0)
        agent.words[0] = 1
        lab.note("seen before", agent.load(0) == 1)
        stale = 0
        for value in range(2, 10):
            agent.words[0] = value
            agent.step("INVALIDATE")
            stale += agent.load(0) != value
        lab.note("stale loads after, of 8", stale)


@probe()
def window_whole_line(lab: Lab) -> None:
    """Does a write-back undo the host's store to another word of the same line?"""
    with Agent(lab) as agent:
        agent.load(0)
        agent.store(0, 1)
        agent.words[1] = 2
        agent.step("WRITE_BACK")
        lab.note("the device's store lands", agent.seen_by_host(0) == 1)
        lab.note("the host's store survives", int(agent.words[1]) == 2)


@probe()
def window_invalidate_dirty(lab: Lab) -> None:
    """Does an invalidate discard, keep or flush the thread's own stores?"""
    with Agent(lab) as agent:
        agent.store(0, 1)
        agent.step("INVALIDATE")
        lab.note("flushed", agent.seen_by_host(0) == 1)
        lab.note("kept", agent.load(0) == 1)
        agent.step("WRITE_BACK")
        lab.note("lands at the next write-back", agent.seen_by_host(0) == 1)


@probe()
def window_configure(lab: Lab) -> None:
    """Does configuring a window write back and invalidate?"""
    with Agent(lab) as agent:
        agent.store(0, 1)
        agent.load(8)
        agent.words[8] = 2
        agent.open(agent.window)
        lab.note("writes back", agent.seen_by_host(0) == 1)
        lab.note("invalidates", agent.load(8) == 2)


@probe()
def window_exit(lab: Lab) -> None:
    """Do a handler's reschedule, an RPC's return and the end of a task write back?"""
    with Agent(lab) as agent:
        agent.store(0, 1)
    lab.note("a reschedule does", agent.seen_by_host(0) == 1)
    window = agent.window
    lab.process.call("probe_store_and_return", window.id, window.lkey, window.address + 64, 2)
    lab.note("an RPC's return does", int(agent.words[8]) == 2)
    job = np.array([window.id, window.lkey, window.address + 64, 3], np.uint64)
    lab.process.submit("probe_store_in_task", lab.process.to_device(job)).result()
    lab.note("the end of a task does", agent.seen_by_host(8) == 3)


@probe(KILLS_CONTEXT)
def window_entry(lab: Lab) -> None:
    """Does a window outlive its activation, and is it then invalidated?"""
    with Agent(lab) as agent:
        agent.words[0] = 1
        agent.load(0)
        agent.step("RESCHEDULE")
        lab.pause()
        agent.words[0] = 2
        lab.attempt("a load of 2, which was 1", agent.load, 0)


@probe(KILLS_CONTEXT)
def window_print(lab: Lab) -> None:
    """Does flexio_dev_print write back, or disturb the configured key?"""
    with Agent(lab) as agent:
        agent.words[8] = 2
        agent.store(0, 1)
        agent.step("PRINT")
        lab.note("writes back", agent.seen_by_host(0) == 1)
        lab.attempt("a load of 2 afterwards", agent.load, 8)


@probe(KILLS_CONTEXT)
def window_entity_1(lab: Lab) -> None:
    """Is entity 1 a second window, usable beside entity 0?"""
    with Agent(lab) as agent:
        other = host_array(8, np.uint64)
        agent.words[0], other[0] = 1, 2
        pointer = agent.open(lab.process.window(other), entity=1)
        lab.note(
            "its pointers differ", agent.step("ACQUIRE", 1, agent.window.address) != agent.base
        )
        lab.attempt("a load of 1 through entity 0", agent.load, 0)
        lab.attempt("a load of 2 through entity 1", agent.step, "LOAD", pointer)


@probe(KILLS_CONTEXT)
def window_count(lab: Lab) -> None:
    """How many windows can a process have?"""
    process = lab.process.raw
    domain = lab.driver.flexio_process_get_pd(process)
    counts = list(range(1, 1025))
    lab.note_largest("windows", counts, lambda _: lab.driver.flexio_window_create(process, domain))


@probe(KILLS_CONTEXT)
def window_bad_key(lab: Lab) -> None:
    """What does a load do under the key of another buffer?"""
    with Agent(lab) as agent:
        agent.words[0] = 1
        agent.open(agent.window, key=lab.process.window(host_array(64)).lkey)
        lab.attempt("a load of 1", agent.load, 0)
        lab.note("process status", lab.process.error_status)


@probe(KILLS_CONTEXT)
def window_out_of_range(lab: Lab) -> None:
    """What does a load past the end of the registered buffer do?"""
    with Agent(lab) as agent:
        agent.words[8] = 1
        agent.base = agent.open(lab.process.window(agent.words[:8]))
        lab.attempt("a load of 1", agent.load, 8)
        lab.note("process status", lab.process.error_status)


@probe(KILLS_CONTEXT)
def window_unaligned(lab: Lab) -> None:
    """Does a window work on a buffer that is not whole lines, and leave its neighbours alone?"""
    words = host_array(16, np.uint64)
    words[:] = 1
    view = lab.process.window(words[1:4])
    scale = ("doca_py_window_scale", view.id, view.lkey, view.address, 3, 7)
    lab.attempt("result", lab.process.call, *scale)
    lab.note("the first line", words[:8].tolist())


@probe(KILLS_CONTEXT)
def window_atomic(lab: Lab) -> None:
    """Does an atomic add on window memory work, and does it act on the host's memory?"""
    with Agent(lab) as agent:
        agent.words[0] = 1
        agent.load(0)
        agent.words[0] = 10
        if lab.attempt("fetched of 10, which was 1", agent.step, "ATOMIC_ADD", agent.base, 100):
            lab.note("the host sees", agent.seen_by_host(0))
            agent.step("WRITE_BACK")
            lab.note("and after a write-back", agent.seen_by_host(0))


@probe(KILLS_CONTEXT)
def window_read_only(lab: Lab) -> None:
    """Can read-only pages, registered with no access flags, be loaded from? And stored to?"""
    with Agent(lab) as agent:
        agent.base = agent.open(lab.process.window(mmap.mmap(-1, 4096, prot=mmap.PROT_READ)))
        lab.attempt("a load of 0", agent.load, 0)
        if lab.attempt("a store", agent.store, 0, 1):
            lab.succeeds("its write-back", agent.step, "WRITE_BACK")
        lab.note("process status", lab.process.error_status)


@probe()
def flexio_copy_to_host(lab: Lab) -> None:
    """Does flexio_memcpy copy from the heap to the host?"""
    driver, data, copy = lab.driver, bytes(range(64)), bytearray(64)

    def fetch() -> bool:
        address = lab.process.to_device(data).address
        src = {"mem_type": driver.constant("FLEXIO_MEMTYPE_DPA"), "daddr": address}
        dst = {"mem_type": driver.constant("FLEXIO_MEMTYPE_HOST"), "haddr": copy}
        driver.flexio_memcpy(lab.process.raw, src, dst, len(data))
        return copy == data

    lab.attempt("the data arrives", fetch)


@probe(WEDGES_CARD)
def flexio_call_from_threads(lab: Lab) -> None:
    """Do calls to one process from four host threads at once each get their own result?"""
    process, kernel = lab.process.raw, lab.function("doca_py_sum")

    def is_wrong(number: int) -> bool:
        return lab.driver.flexio_process_call(process, kernel, number, 0, 0) != number

    with ThreadPoolExecutor(4) as pool:
        lab.attempt("wrong results of 64", lambda: sum(pool.map(is_wrong, range(64))))
