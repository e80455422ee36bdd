"""Queues, tables and posted copies."""

from __future__ import annotations

import ctypes
import mmap
from functools import partial

import numpy as np

import doca_py as dp
from doca_py._probes.context import KILLS_CONTEXT, WEDGES_CARD, ProbeContext, probe
from doca_py._probes.remote_kernels import Copier, next_element, pattern
from doca_py._values import address_of

_SIZES = [2**power for power in range(4, 21)]


@probe()
def queue_sizes(env: ProbeContext) -> None:
    """Do the size getters give the size that was asked for, or the rounded one?"""
    completion = env.ctx.completion(5)
    ops = env.ctx.async_ops(5, completion=completion)
    env.note("a completion of 5", env.driver.doca_dpa_completion_get_queue_size(completion.raw))
    env.note("async ops of 5", env.driver.doca_dpa_async_ops_get_queue_size(ops.raw))


@probe(KILLS_CONTEXT)
def queue_limits(env: ProbeContext) -> None:
    """How large can a completion, async ops and a hash table be?"""
    ctx, completion = env.ctx, env.ctx.completion(16)
    env.note_largest("completion", _SIZES, lambda size: ctx.completion(size).close())
    env.note_largest("async ops", _SIZES, lambda n: ctx.async_ops(n, completion=completion).close())
    env.note_largest("hash table", _SIZES, lambda size: ctx.hash_table(size).close())


@probe(KILLS_CONTEXT)
def ops_overflow(env: ProbeContext) -> None:
    """What happens when 64 copies are posted to async ops of size 4?"""
    copier = Copier(env, ops=4, elements=128)
    if env.attempt("posting", partial(copier.copy_line, count=64)):
        env.attempt("elements", lambda: len(copier.elements()))


@probe(KILLS_CONTEXT)
def completion_overflow(env: ProbeContext) -> None:
    """What happens when 64 elements arrive at a completion of size 4?"""
    copier = Copier(env, ops=128, elements=4)

    def overflow() -> int:
        copier.copy_line(count=64)
        env.pause()
        return len(copier.elements())

    env.attempt("elements", overflow)


@probe(KILLS_CONTEXT)
def over_acknowledge(env: ProbeContext) -> None:
    """Does a completion still work after more was acknowledged than was read?"""
    copier = Copier(env)
    copier.copy_line()
    env.eventually(lambda: next_element(env.ctx, copier.completion, acks=3))
    copier.copy_line()
    env.attempt("elements of the next copy", copier.elements)


@probe(WEDGES_CARD)
def hash_table_overflow(env: ProbeContext) -> None:
    """What happens when more keys are added than a hash table holds?"""
    for keys in (4, 16):
        table = env.ctx.hash_table(4)
        env.attempt(f"found of {keys} keys in 4", env.ctx.rpc, "probe_fill_table", table, keys)


@probe()
def unflushed_copy(env: ProbeContext) -> None:
    """Is a copy that is posted without FLUSH held back until the next flush?"""
    copier = Copier(env)
    copier.copy_line(last_flags=0)
    env.note("elements before a flush", copier.elements(0))
    copier.copy_line()
    env.note("elements after it", copier.elements(2))


@probe()
def queue_order(env: ProbeContext) -> None:
    """Does a posted wait flush its queue and hold up later copies, and are copies in order?"""
    ctx, copier = env.ctx, Copier(env)
    gate = ctx.sync_event(publisher="cpu", subscriber="dpa")
    source, middle, last = (dp.host_array(4096) for _ in range(3))
    source[:] = 1
    copier.copy_line(last_flags=0)
    copier.do("WAIT_NE", target=copier.ops.handle, event=gate.handle, count=0)
    env.note("elements of an unflushed copy before the wait", copier.elements())
    copier.copy(ctx.mmap(middle), ctx.mmap(source))
    copier.copy(ctx.mmap(last), ctx.mmap(middle))
    early = copier.elements(0)
    env.note("elements of two copies behind it", early)
    source[:] = 2
    gate.set(1)
    copier.elements(3 - len(early))
    env.note("copied of 2, which was 1 when posted", np.unique(middle).tolist())
    env.note("copied on from there", np.unique(last).tolist())


@probe()
def report_batch(env: ProbeContext) -> None:
    """How many elements do three copies with OPTIMIZE_REPORTS and a fourth without give?"""
    copier = Copier(env)
    copier.copy_line(count=4, flags=copier.quiet)
    env.note("elements", copier.elements())


@probe()
def copy_element(env: ProbeContext) -> None:
    """Which type and user data does the element of a post_memcpy have?"""
    copier = Copier(env)
    copier.copy_line()
    env.note("types", copier.elements())
    copier.copy_line()
    _, user_data = env.eventually(lambda: next_element(env.ctx, copier.completion)) or ("", 0)
    env.note("user data", hex(user_data))


@probe()
def empty_copy(env: ProbeContext) -> None:
    """Does a post_memcpy of no bytes give an element?"""
    copier = Copier(env)
    copier.copy_line(size=0)
    env.note("elements", copier.elements(0))


@probe()
def copy_data(env: ProbeContext) -> None:
    """Does post_memcpy move the right bytes, in each direction and at odd offsets?"""
    ctx, copier, data = env.ctx, Copier(env), pattern(4096)
    expected = bytes(5) + data[3:1004].tobytes() + bytes(4096 - 1006)
    for origin, source in (("host", data), ("heap", ctx.to_device(data))):
        host, heap = dp.host_array(4096), ctx.to_device(bytes(4096))
        for goal, destination, read in (("host", host, host.tobytes), ("heap", heap, heap.read)):
            dst, src = ctx.mmap(destination), ctx.mmap(source)
            copier.copy(dst, src, dst=dst.address + 5, src=src.address + 3, size=1001)
            copier.elements(settle=False)
            env.note(f"{origin} to {goal}", "right" if read() == expected else "wrong")


@probe(KILLS_CONTEXT)
def copy_largest(env: ProbeContext) -> None:
    """How long can one post_memcpy be?"""
    copier = Copier(env)

    def copy(size: int) -> list[str]:
        source, destination = pattern(size), dp.host_array(size)
        with env.ctx.mmap(destination) as dst, env.ctx.mmap(source) as src:
            copier.copy(dst, src)
            types = copier.elements(settle=False)
        return [*types, "right" if np.array_equal(source, destination) else "wrong"]

    for kibibytes in (128, 256, 1024, 2048, 16384, 65536):
        if not env.attempt(f"{kibibytes} KiB", copy, kibibytes * 1024):
            break


@probe(KILLS_CONTEXT)
def copy_out_of_range(env: ProbeContext) -> None:
    """How is a post_memcpy that runs past the end of its mmap reported?"""
    copier, memory = Copier(env), dp.host_array(256)

    def copy() -> list[str]:
        copier.copy(env.ctx.mmap(memory[:128]), env.ctx.mmap(pattern(256)))
        return copier.elements()

    env.attempt("elements", copy)
    env.note("wrote past the end", bool(memory[128:].any()))


@probe(KILLS_CONTEXT)
def copy_longer_buffer(env: ProbeContext) -> None:
    """How much does post_buf_memcpy copy from a buffer of 128 bytes to one of 64?"""
    ctx, copier, memory = env.ctx, Copier(env), dp.host_array(128)
    dst = ctx.buffer_array(ctx.mmap(memory), 2, 64)
    src = ctx.buffer_array(ctx.mmap(pattern(128)), 1, 128)
    copier.do("COPY_BUFFERS", target=copier.ops.handle, dst=dst.handle, src=src.handle)
    env.attempt("elements", copier.elements)
    env.note("bytes", int(np.count_nonzero(memory)))


@probe(KILLS_CONTEXT)
def mmap_read_only(env: ProbeContext) -> None:
    """Can read-only pages be copied from, and what does a copy to a read-only mmap do?"""
    ctx, copier = env.ctx, Copier(env)
    pages = mmap.mmap(-1, 4096, prot=mmap.PROT_READ)
    destination = pattern(4096)

    def copy_from() -> bool:
        copier.copy(ctx.mmap(destination), ctx.mmap(pages))
        copier.elements(settle=False)
        return not destination.any()

    def copy_to() -> list[str]:
        copier.copy(ctx.mmap(destination, access=dp.Access.LOCAL_READ_ONLY), ctx.mmap(pattern(64)))
        return copier.elements()

    env.attempt("a copy from them arrives", copy_from)
    env.attempt("a copy to a read-only mmap", copy_to)


@probe(KILLS_CONTEXT)
def mmap_after_free(env: ProbeContext) -> None:
    """Can an idle mmap be destroyed after its host memory has been given back?"""
    pages = mmap.mmap(-1, 4096)
    alias = (ctypes.c_char * 4096).from_address(address_of(memoryview(pages)))
    registered = env.ctx.mmap(alias)
    pages.close()
    registered._undo.clear()
    env.call("doca_mmap_destroy", registered.raw)
