"""Queues, tables and posted copies."""

from __future__ import annotations

import ctypes
import mmap
from functools import partial

import numpy as np

from doca_py._core.host_memory import host_array
from doca_py._dpa.mmap import Access
from doca_py._probes.lab import KILLS_CONTEXT, WEDGES_CARD, Lab, probe
from doca_py._probes.puppets import Copier
from doca_py._values import address_of

_SIZES = [2**power for power in range(4, 21)]


def _pattern(size: int) -> np.typing.NDArray[np.uint8]:
    """Its period is prime, so that a copy to the wrong offset shows."""
    data = host_array(size)
    data[:] = np.resize(np.arange(1, 252, dtype=np.uint8), size)
    return data


@probe()
def queue_sizes(lab: Lab) -> None:
    """Do the size getters give the size that was asked for, or the rounded one?"""
    completion = lab.ctx.completion(5)
    ops = lab.ctx.async_ops(5, completion=completion)
    lab.note("a completion of 5", lab.driver.doca_dpa_completion_get_queue_size(completion.raw))
    lab.note("async ops of 5", lab.driver.doca_dpa_async_ops_get_queue_size(ops.raw))


@probe(KILLS_CONTEXT)
def queue_limits(lab: Lab) -> None:
    """How large can a completion, async ops and a hash table be?"""
    ctx, completion = lab.ctx, lab.ctx.completion(16)
    lab.note_largest("completion", _SIZES, lambda size: ctx.completion(size).close())
    lab.note_largest("async ops", _SIZES, lambda n: ctx.async_ops(n, completion=completion).close())
    lab.note_largest("hash table", _SIZES, lambda size: ctx.hash_table(size).close())


@probe(KILLS_CONTEXT)
def ops_overflow(lab: Lab) -> None:
    """What happens when 64 copies are posted to async ops of size 4?"""
    copier = Copier(lab, ops=4, elements=128)
    if lab.attempt("posting", partial(copier.copy_line, count=64)):
        lab.attempt("elements", lambda: len(copier.elements()))


@probe(KILLS_CONTEXT)
def completion_overflow(lab: Lab) -> None:
    """What happens when 64 elements arrive at a completion of size 4?"""
    copier = Copier(lab, ops=128, elements=4)

    def overflow() -> int:
        copier.copy_line(count=64)
        lab.pause()
        return len(copier.elements())

    lab.attempt("elements", overflow)


@probe(KILLS_CONTEXT)
def over_acknowledge(lab: Lab) -> None:
    """Does a completion still work after more was acknowledged than was read?"""
    copier, nothing = Copier(lab), lab.ctx.constant("PROBE_NO_ELEMENT")
    copier.copy_line()
    lab.eventually(lambda: lab.ctx.rpc("probe_next_element", copier.completion, 3) != nothing)
    copier.copy_line()
    lab.attempt("elements of the next copy", copier.elements)


@probe(WEDGES_CARD)
def hash_table_overflow(lab: Lab) -> None:
    """What happens when more keys are added than a hash table holds?"""
    for keys in (4, 16):
        table = lab.ctx.hash_table(4)
        lab.attempt(f"found of {keys} keys in 4", lab.ctx.rpc, "probe_fill_table", table, keys)


@probe()
def unflushed_copy(lab: Lab) -> None:
    """Is a copy that is posted without FLUSH held back until the next flush?"""
    copier = Copier(lab)
    copier.copy_line(last_flags=0)
    lab.note("elements before a flush", copier.elements(0))
    copier.copy_line()
    lab.note("elements after it", copier.elements(2))


@probe()
def queue_order(lab: Lab) -> None:
    """Does a posted wait flush its queue and hold up later copies, and are copies in order?"""
    ctx, copier = lab.ctx, Copier(lab)
    gate = ctx.sync_event(publisher="cpu", subscriber="dpa")
    source, middle, last = (host_array(4096) for _ in range(3))
    source[:] = 1
    copier.copy_line(last_flags=0)
    copier.do("WAIT_NE", target=copier.ops.handle, event=gate.handle, count=0)
    lab.note("elements of an unflushed copy before the wait", copier.elements())
    copier.copy(ctx.mmap(middle), ctx.mmap(source))
    copier.copy(ctx.mmap(last), ctx.mmap(middle))
    early = copier.elements(0)
    lab.note("elements of two copies behind it", early)
    source[:] = 2
    gate.set(1)
    copier.elements(3 - len(early))
    lab.note("copied of 2, which was 1 when posted", np.unique(middle).tolist())
    lab.note("copied on from there", np.unique(last).tolist())


@probe()
def report_batch(lab: Lab) -> None:
    """How many elements do three copies with OPTIMIZE_REPORTS and a fourth without give?"""
    copier = Copier(lab)
    copier.copy_line(count=4, flags=copier.quiet)
    lab.note("elements", copier.elements())


@probe()
def copy_element(lab: Lab) -> None:
    """Which type and user data does the element of a post_memcpy have?"""
    copier, nothing = Copier(lab), lab.ctx.constant("PROBE_NO_ELEMENT")
    copier.copy_line()
    lab.note("types", copier.elements())
    copier.copy_line()
    seen: list[int] = []

    def arrived() -> bool:
        seen.append(lab.ctx.rpc("probe_next_element", copier.completion, 1))
        return seen[-1] != nothing

    lab.eventually(arrived)
    lab.note("user data", hex(seen[-1] >> 8))


@probe()
def copy_data(lab: Lab) -> None:
    """Does post_memcpy move the right bytes, in each direction and at odd offsets?"""
    ctx, copier, data = lab.ctx, Copier(lab), _pattern(4096)
    expected = bytes(5) + data[3:1004].tobytes() + bytes(4096 - 1006)
    for origin, source in (("host", data), ("heap", ctx.to_device(data))):
        host, heap = host_array(4096), ctx.to_device(bytes(4096))
        for goal, destination, read in (("host", host, host.tobytes), ("heap", heap, heap.read)):
            dst, src = ctx.mmap(destination), ctx.mmap(source)
            copier.copy(dst, src, dst=dst.address + 5, src=src.address + 3, size=1001)
            copier.elements(settle=False)
            lab.note(f"{origin} to {goal}", "right" if read() == expected else "wrong")


@probe(KILLS_CONTEXT)
def copy_largest(lab: Lab) -> None:
    """How long can one post_memcpy be?"""
    copier = Copier(lab)

    def copy(size: int) -> list[str]:
        source, destination = _pattern(size), host_array(size)
        with lab.ctx.mmap(destination) as dst, lab.ctx.mmap(source) as src:
            copier.copy(dst, src)
            types = copier.elements(settle=False)
        return [*types, "right" if np.array_equal(source, destination) else "wrong"]

    for kibibytes in (128, 256, 1024, 2048, 16384, 65536):
        if not lab.attempt(f"{kibibytes} KiB", copy, kibibytes * 1024):
            break


@probe(KILLS_CONTEXT)
def copy_out_of_range(lab: Lab) -> None:
    """How is a post_memcpy that runs past the end of its mmap reported?"""
    copier, memory = Copier(lab), host_array(256)

    def copy() -> list[str]:
        copier.copy(lab.ctx.mmap(memory[:128]), lab.ctx.mmap(_pattern(256)))
        return copier.elements()

    lab.attempt("elements", copy)
    lab.note("wrote past the end", bool(memory[128:].any()))


@probe(KILLS_CONTEXT)
def copy_longer_buffer(lab: Lab) -> None:
    """How much does post_buf_memcpy copy from a buffer of 128 bytes to one of 64?"""
    ctx, copier, memory = lab.ctx, Copier(lab), host_array(128)
    dst = ctx.buffer_array(ctx.mmap(memory), 2, 64)
    src = ctx.buffer_array(ctx.mmap(_pattern(128)), 1, 128)
    copier.do("COPY_BUFFERS", target=copier.ops.handle, dst=dst.handle, src=src.handle)
    lab.attempt("elements", copier.elements)
    lab.note("bytes", int(np.count_nonzero(memory)))


@probe(KILLS_CONTEXT)
def mmap_read_only(lab: Lab) -> None:
    """Can read-only pages be copied from, and what does a copy to a read-only mmap do?"""
    ctx, copier = lab.ctx, Copier(lab)
    pages = mmap.mmap(-1, 4096, prot=mmap.PROT_READ)
    destination = _pattern(4096)

    def copy_from() -> bool:
        copier.copy(ctx.mmap(destination), ctx.mmap(pages))
        copier.elements(settle=False)
        return not destination.any()

    def copy_to() -> list[str]:
        copier.copy(ctx.mmap(destination, access=Access.LOCAL_READ_ONLY), ctx.mmap(_pattern(64)))
        return copier.elements()

    lab.attempt("a copy from them arrives", copy_from)
    lab.attempt("a copy to a read-only mmap", copy_to)


@probe(KILLS_CONTEXT)
def mmap_after_free(lab: Lab) -> None:
    """Can an idle mmap be destroyed after its host memory has been given back?"""
    pages = mmap.mmap(-1, 4096)
    alias = (ctypes.c_char * 4096).from_address(address_of(memoryview(pages)))
    registered = lab.ctx.mmap(alias)
    pages.close()
    registered._undo.clear()
    lab.attempt("doca_mmap_destroy", lab.driver.doca_mmap_destroy, registered.raw)
