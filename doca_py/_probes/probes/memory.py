"""The heap, external pointers, and what bad accesses do."""

from __future__ import annotations

from doca_py._core.host_memory import host_array
from doca_py._probes.lab import KILLS_CONTEXT, Lab, probe

_MEBIBYTE = 1 << 20


def _call(lab: Lab, kernel: str, *args: int) -> None:
    """Through FlexIO, which has a status code for a dead process."""
    lab.attempt("result", lab.process.call, kernel, *args)
    lab.note("process status", lab.process.error_status)


@probe()
def fresh_heap(lab: Lab) -> None:
    """Is fresh heap memory zero, and is it aligned to 64 bytes?"""
    lab.note("zero", not any(lab.ctx.alloc(4096).read()))
    lab.note("aligned", all(lab.ctx.alloc(size).address % 64 == 0 for size in (1, 8, 24, 100)))


@probe(KILLS_CONTEXT)
def heap_size(lab: Lab) -> None:
    """How large can one allocation be, and how does a larger one fail?"""
    sizes = [2**power for power in range(4, 13)]
    lab.note_largest("MiB", sizes, lambda size: lab.ctx.alloc(size * _MEBIBYTE).close())
    lab.succeeds("1 TiB", lab.driver.doca_dpa_mem_alloc, lab.ctx.raw, _MEBIBYTE**2)


@probe(KILLS_CONTEXT)
def host_copy_out_of_range(lab: Lab) -> None:
    """What does a copy by the host give when it runs past its allocation?"""
    driver, dpa, address = lab.driver, lab.ctx.raw, lab.ctx.alloc(64).address
    lab.attempt("from the heap", driver.doca_dpa_d2h_memcpy, dpa, bytearray(128), address, 128)
    lab.attempt("to the heap", driver.doca_dpa_h2d_memcpy, dpa, address, bytearray(128), 128)
    lab.attempt("from address 8", driver.doca_dpa_d2h_memcpy, dpa, bytearray(8), 8, 8)


@probe(KILLS_CONTEXT)
def double_free(lab: Lab) -> None:
    """What does freeing an allocation twice give?"""
    address = lab.driver.doca_dpa_mem_alloc(lab.ctx.raw, 64)
    lab.driver.doca_dpa_mem_free(lab.ctx.raw, address)
    lab.attempt("the second free", lab.driver.doca_dpa_mem_free, lab.ctx.raw, address)


@probe(KILLS_CONTEXT)
def out_of_bounds(lab: Lab) -> None:
    """What does a store just past the end of an allocation do?"""
    _call(lab, "probe_store", lab.process.alloc(64).address + 64, 1)


@probe(KILLS_CONTEXT)
def use_after_free(lab: Lab) -> None:
    """What does a store to a freed allocation do?"""
    with lab.process.alloc(64) as buffer:
        address = buffer.address
    _call(lab, "probe_store", address, 1)


@probe(KILLS_CONTEXT)
def null_pointer(lab: Lab) -> None:
    """What does a load from address 0 do?"""
    _call(lab, "probe_load", 0)


@probe(KILLS_CONTEXT)
def store_to_constant(lab: Lab) -> None:
    """What does a store to a constant do?"""
    _call(lab, "probe_store", lab.process.call("probe_constant_address"), 1)


@probe(KILLS_CONTEXT)
def misaligned(lab: Lab) -> None:
    """What does a 64-bit load from an odd address do?"""
    _call(lab, "probe_load", lab.process.to_device(bytes(range(64))).address + 1)


@probe(KILLS_CONTEXT)
def stack_overflow(lab: Lab) -> None:
    """What does a kernel that needs more than 8 KiB of stack do?"""
    for kibibytes in (6, 9, 64):
        if not lab.attempt(f"{kibibytes} KiB", lab.process.call, "probe_use_stack", kibibytes):
            break
    lab.note("process status", lab.process.error_status)


@probe(KILLS_CONTEXT)
def external_pointer_alignment(lab: Lab) -> None:
    """Does the 64-byte rule cover the address asked for, the mmap's length, or its start?"""

    def bump(start: int, stop: int, index: int) -> list[int]:
        memory = host_array(256)
        memory[:] = range(256)
        mmap = lab.ctx.mmap(memory[start:stop])
        before = lab.ctx.rpc("probe_bump_external", mmap, mmap.address + index - start)
        return [before, int(memory[index])]

    lab.attempt("all aligned", bump, 0, 128, 64)
    lab.attempt("an odd address", bump, 0, 128, 67)
    lab.attempt("an odd length", bump, 0, 100, 64)
    lab.attempt("an odd start", bump, 8, 136, 8)


@probe(KILLS_CONTEXT)
def external_pointer_switch(lab: Lab) -> None:
    """Does an external pointer still work after one into another mmap has been taken?"""
    first, second = host_array(64), host_array(64)
    first[0], second[0] = 1, 2
    a, b = lab.ctx.mmap(first), lab.ctx.mmap(second)
    lab.attempt("a load of 1", lab.ctx.rpc, "probe_load_external", a, a.address, b, b.address)
