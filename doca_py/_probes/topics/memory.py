"""The heap, external pointers, and what bad accesses do."""

from __future__ import annotations

from doca_py._core.host_memory import host_array
from doca_py._probes.context import KILLS_CONTEXT, ProbeContext, probe

_MEBIBYTE = 1 << 20


def _call(env: ProbeContext, kernel: str, *args: int) -> None:
    """Call through FlexIO, because it has a status code for a dead process."""
    env.attempt("result", env.process.call, kernel, *args)
    env.note("process status", env.process.error_status)


@probe()
def fresh_heap(env: ProbeContext) -> None:
    """Is fresh heap memory zero, and is it aligned to 64 bytes?"""
    env.note("zero", not any(env.ctx.alloc(4096).read()))
    env.note("aligned", all(env.ctx.alloc(size).address % 64 == 0 for size in (1, 8, 24, 100)))


@probe(KILLS_CONTEXT)
def heap_size(env: ProbeContext) -> None:
    """How large can one allocation be, and how does a larger one fail?"""
    sizes = [2**power for power in range(4, 13)]
    env.note_largest("MiB", sizes, lambda size: env.ctx.alloc(size * _MEBIBYTE).close())
    env.succeeds("1 TiB", env.driver.doca_dpa_mem_alloc, env.ctx.raw, _MEBIBYTE**2)


@probe(KILLS_CONTEXT)
def host_copy_out_of_range(env: ProbeContext) -> None:
    """What does a copy by the host give when it runs past its allocation?"""
    driver, dpa, address = env.driver, env.ctx.raw, env.ctx.alloc(64).address
    env.attempt("from the heap", driver.doca_dpa_d2h_memcpy, dpa, bytearray(128), address, 128)
    env.attempt("to the heap", driver.doca_dpa_h2d_memcpy, dpa, address, bytearray(128), 128)
    env.attempt("from address 8", driver.doca_dpa_d2h_memcpy, dpa, bytearray(8), 8, 8)


@probe(KILLS_CONTEXT)
def double_free(env: ProbeContext) -> None:
    """What does freeing an allocation twice give?"""
    address = env.driver.doca_dpa_mem_alloc(env.ctx.raw, 64)
    env.driver.doca_dpa_mem_free(env.ctx.raw, address)
    env.attempt("the second free", env.driver.doca_dpa_mem_free, env.ctx.raw, address)


@probe(KILLS_CONTEXT)
def out_of_bounds(env: ProbeContext) -> None:
    """What does a store just past the end of an allocation do?"""
    _call(env, "probe_store", env.process.alloc(64).address + 64, 1)


@probe(KILLS_CONTEXT)
def use_after_free(env: ProbeContext) -> None:
    """What does a store to a freed allocation do?"""
    with env.process.alloc(64) as buffer:
        address = buffer.address
    _call(env, "probe_store", address, 1)


@probe(KILLS_CONTEXT)
def null_pointer(env: ProbeContext) -> None:
    """What does a load from address 0 do?"""
    _call(env, "probe_load", 0)


@probe(KILLS_CONTEXT)
def store_to_constant(env: ProbeContext) -> None:
    """What does a store to a constant do?"""
    _call(env, "probe_store", env.process.call("probe_constant_address"), 1)


@probe(KILLS_CONTEXT)
def misaligned(env: ProbeContext) -> None:
    """What does a 64-bit load from an odd address do?"""
    _call(env, "probe_load", env.process.to_device(bytes(range(64))).address + 1)


@probe(KILLS_CONTEXT)
def stack_overflow(env: ProbeContext) -> None:
    """What does a kernel that needs more than 8 KiB of stack do?"""
    for kibibytes in (6, 9, 64):
        if not env.attempt(f"{kibibytes} KiB", env.process.call, "probe_use_stack", kibibytes):
            break
    env.note("process status", env.process.error_status)


@probe(KILLS_CONTEXT)
def external_pointer_alignment(env: ProbeContext) -> None:
    """Does the 64-byte rule cover the address asked for, the mmap's length, or its start?"""

    def bump(start: int, stop: int, index: int) -> list[int]:
        memory = host_array(256)
        memory[:] = range(256)
        mmap = env.ctx.mmap(memory[start:stop])
        before = env.ctx.rpc("probe_bump_external", mmap, mmap.address + index - start)
        return [before, int(memory[index])]

    env.attempt("all aligned", bump, 0, 128, 64)
    env.attempt("an odd address", bump, 0, 128, 67)
    env.attempt("an odd length", bump, 0, 100, 64)
    env.attempt("an odd start", bump, 8, 136, 8)


@probe(KILLS_CONTEXT)
def external_pointer_switch(env: ProbeContext) -> None:
    """Does an external pointer still work after one into another mmap has been taken?"""
    first, second = host_array(64), host_array(64)
    first[0], second[0] = 1, 2
    a, b = env.ctx.mmap(first), env.ctx.mmap(second)
    env.attempt("a load of 1", env.ctx.rpc, "probe_load_external", a, a.address, b, b.address)


@probe(KILLS_CONTEXT)
def external_pointer_after_event(env: ProbeContext) -> None:
    """Does an external pointer still work after the kernel has set a CPU-subscribed event?"""
    memory = host_array(64)
    memory[0] = 7
    mmap, event = env.ctx.mmap(memory), env.ctx.sync_event()
    env.attempt("a load of 7", env.ctx.rpc, "probe_load_after_set", mmap, mmap.address, event)
