"""Builds C into a shared library for this machine, keeps it in the build cache, and loads it."""

from __future__ import annotations

import os
import sys
from functools import cache
from typing import Any, NamedTuple

from doca_py._errors import BuildError
from doca_py._program.building import cache as build_cache
from doca_py._program.building import tools
from doca_py._program.building.forking import NO_FORK
from doca_py._program.rv64.compiler import find_compiler

_ELF_MACHINES = {"x86_64": 62, "aarch64": 183}
# No -march: a cache may be shared among machines. The library needs no other, not even libc.
_FLAGS = (
    *("-O2", "-fPIC", "-ffreestanding", "-nostdinc", "-fvisibility=hidden", "-w"),
    *("-fno-stack-protector", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops"),
    "-fno-crash-diagnostics",
)
_LINK_FLAGS = ("-shared", "-Bsymbolic", "--no-undefined", "-z", "noexecstack")
_DECLARATIONS = """
int run(void *state);
int function(void *state, void *sites);
extern uint64_t entries[], entry_count, site_count;
"""


class Library(NamedTuple):
    """One compiled function. Its code stays loaded for as long as `handle` lives."""

    handle: Any
    address: int
    entries: frozenset[int]
    sites: int


@cache
def ffi() -> Any:
    with NO_FORK:
        import cffi

        interface = cffi.FFI()
        interface.cdef(_DECLARATIONS)
    return interface


def host_machine() -> str:
    machine = os.uname().machine
    if sys.platform != "linux" or machine not in _ELF_MACHINES or sys.maxsize < 1 << 32:
        raise BuildError("it needs a 64-bit Python on Linux, on x86-64 or aarch64")
    return machine


def cached(key: str) -> bytes | None:
    """The library under that key, if it is whole and is for this machine."""
    binary = build_cache.get(key)
    machine = _ELF_MACHINES[host_machine()].to_bytes(2, "little")
    return binary if binary and binary[:4] == b"\x7fELF" and binary[18:20] == machine else None


def build(source: str, machine: str) -> bytes:
    compiler = find_compiler()
    target = f"--target={machine}-unknown-linux-gnu"
    with tools.work_directory() as folder:
        (folder / "jit.c").write_text(source)
        for command in (
            [*compiler.clang, target, *_FLAGS, "-c", "jit.c", "-o", "jit.o"],
            [*compiler.linker, *_LINK_FLAGS, "jit.o", "-o", "jit.so"],
        ):
            status, output = tools.run(command, folder)
            if status:
                raise BuildError(f"{command[0]} cannot build for this machine: {output.strip()}")
        return (folder / "jit.so").read_bytes()


def load(binary: bytes) -> Library:
    """Raises OSError where the cache's file system does not allow code to run."""
    interface = ffi()
    handle = interface.dlopen(build_cache.store_file("jit.so", binary))
    address = int(interface.cast("uintptr_t", handle.function))
    entries = frozenset(handle.entries[0 : handle.entry_count])
    return Library(handle, address, entries, handle.site_count)
