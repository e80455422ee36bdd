"""Links a dpacc archive into a shared library that Python can load."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from doca_py._program.building.diagnostics import compile_error
from doca_py._program.building.tools import run
from doca_py._program.dpacc import sdk
from doca_py._program.dpacc.trampolines import generate
from doca_py._program.types.interface import ProgramInterface

_LINK_FLAGS = (
    "-Wl,-Bsymbolic",  # A kernel called `read` must bind to its own stub, not to libc's.
    "-Wl,-z,nodelete",  # Unloading would run the destructor that frees the app.
    "-Wl,-z,defs",  # A dpacc from another release fails here, by name, and not at the first call.
    "-Wl,--no-as-needed",
    "-Wl,--wrap=stderr",
)

# An archive built for an executable, as NVIDIA's samples build theirs, expects to find `stderr` in
# its own image. Only that stops it from linking into a shared library, so it gets a copy.
_OWN_STDERR = """
extern void *doca_py_real_stderr __asm__("__real_stderr");
__attribute__((visibility("hidden"))) void *doca_py_stderr __asm__("__wrap_stderr");
__attribute__((constructor(101))) static void doca_py_copy_stderr(void)
{
\tdoca_py_stderr = doca_py_real_stderr;
}
"""


class HostLibrary(NamedTuple):
    """A shared library that registers one app when it is loaded. It exports:

    `doca_py_host_app()`, the app; `doca_py_host_stub(i)`, the key of the i-th of
    `interface.kernels`; and `doca_py_host_caller(i, which)`, its trampoline for `CALLERS[which]`.
    """

    path: str
    app_name: str
    interface: ProgramInterface
    device_elf: bytes | None
    """The DPA executable of the first target, unless dpacc has stored it in an unknown form."""


def link_library(
    work: Path,
    archive: bytes,
    app_name: str,
    interface: ProgramInterface,
    packages: list[sdk.Package],
) -> bytes:
    """The library, linked dynamically to the SDK so that it shares the binding's libflexio."""
    (work / "app.a").write_bytes(archive)
    (work / "table.c").write_text(generate(app_name, interface.kernels.values()) + _OWN_STDERR)
    command = [
        *sdk.compiler(),
        *("-shared", "-O2", *sdk.HOST_FLAGS, sdk.FLEXIO_VERSION_FLAG, *_LINK_FLAGS),
        *(flag for package in packages for flag in package.cflags),
        *("table.c", "-o", "app.so"),
        # Without this, the linker may drop the constructor that registers the app.
        *("-Wl,--whole-archive", "app.a", "-Wl,--no-whole-archive"),
        *(flag for package in packages for flag in package.libs),
    ]
    outcome = run(command, work)
    if outcome.status:
        raise compile_error(outcome, "the host library around dpacc's archive", str(work))
    return (work / "app.so").read_bytes()
