"""Finds clang and its linker, and holds the flags that make them build for the DPA."""

from __future__ import annotations

import os
from typing import NamedTuple

from doca_py._errors import BuildError
from doca_py._program.building.paths import INCLUDE_DIR
from doca_py._program.building.reuse import file_identity
from doca_py._releases import NEWEST, RELEASES, Release

_PRELUDE = os.path.join(INCLUDE_DIR, "doca_py_prelude.h")

_TARGET = ("--target=riscv64-unknown-none-elf", "-march=rv64ima_zbb_zbs", "-mabi=lp64")
_LANGUAGE = (
    "-ffreestanding",
    "-Wno-error=incompatible-pointer-types",  # Only a warning in dpacc's older clang.
)
_NO_FALSE_WARNINGS = (
    "-Wno-ignored-attributes",  # __dpa_global__ also marks structs and typedefs
    "-Wno-typedef-redefinition",
)

_DEFAULTS = (
    "-O2",
    *_LANGUAGE,
    # Undefined behaviour must fault where it is, not vanish and run on into the next function.
    "-fno-delete-null-pointer-checks",
    "-fno-finite-loops",  # A wait on a flag that is not volatile hangs, and is not just dropped.
    *("-mllvm", "-trap-unreachable"),
    # A fault names the line of its call only if the call is neither a jump nor shared with another.
    "-fno-optimize-sibling-calls",
    *("-mllvm", "-enable-tail-merge=false"),
    "-mno-global-merge",  # Each global keeps an address of its own in the code that uses it.
)

# These follow the user's flags, since the fake cannot work without them.
_REQUIRED = (
    *_TARGET,
    "-mcmodel=medany",
    "-fno-pic",
    "-fno-lto",
    "-fno-common",
    "-fno-stack-protector",
    "-fno-unwind-tables",
    "-fno-asynchronous-unwind-tables",
    "-g",
    "-gdwarf-5",
    "-fno-eliminate-unused-debug-types",
    "-fno-color-diagnostics",
    "-fno-crash-diagnostics",
    "-Qunused-arguments",
    *_NO_FALSE_WARNINGS,
)

# A relaxed atomic is an ordinary load or store, so the race check needs a list of them. The flag
# changes no code. It is experimental, so only the tested clang gets it.
_LIST_ATOMICS = "-fexperimental-sanitize-metadata=atomics"


class Compiler(NamedTuple):
    clang: tuple[str, ...]
    linker: tuple[str, ...]
    builtin_headers: str | None
    """Where zig keeps <stddef.h> and its kind. A plain clang knows its own."""
    release: Release

    def identity(self) -> object:
        return self, file_identity(self.clang[0]), file_identity(self.linker[0])

    def command(self, flags: list[str]) -> list[str]:
        system = _search_flags(self.release)
        if self.builtin_headers:
            system += ["-nobuiltininc", "-isystem", self.builtin_headers]
            system.append(_LIST_ATOMICS)
        return [*self.clang, *_predefines(self.release), *_DEFAULTS, *flags, *system, *_REQUIRED]


def editor_flags(release: Release) -> list[str]:
    """The flags with which any clang, such as clangd's, reads a kernel as the fake's build does."""
    flags = [
        "-xc",
        *_TARGET,
        *_LANGUAGE,
        *_NO_FALSE_WARNINGS,
        *_predefines(release),
        *_search_flags(release),
    ]
    if zig := _find_zig():  # for a clang that lacks its own <stdint.h>
        flags.append(f"-idirafter{_zig_headers(zig)}")
    return flags


def include_dirs(release: Release) -> list[str]:
    """The folders of the device headers that a release has."""
    added = (os.path.join(INCLUDE_DIR, f"since-{each}") for each in RELEASES if each <= release)
    return [INCLUDE_DIR, *filter(os.path.isdir, added)]


def _search_flags(release: Release) -> list[str]:
    return ["-nostdlibinc", *(f"-isystem{folder}" for folder in include_dirs(release))]


def _predefines(release: Release) -> list[str]:
    names = "MAJOR", "MINOR", "FLEXIO_MAJOR", "FLEXIO_MINOR"
    numbers = zip(names, (*release, *release.flexio), strict=True)
    return [*(f"-D__DOCA_PY_{name}={number}" for name, number in numbers), "-include", _PRELUDE]


def find_compiler(release: Release = NEWEST) -> Compiler:
    """zig's clang, or the one that DOCA_PY_CC names. zig's linker serves both.

    `zig clang` and `zig ld.lld` are the plain tools: unlike `zig cc`, they keep no cache of their
    own, and add no flags or libraries.
    """
    zig = _find_zig()
    chosen = os.environ.get("DOCA_PY_CC")
    if not chosen:
        if zig is None:
            raise BuildError("no C compiler: install the ziglang package, or set DOCA_PY_CC")
        return Compiler((zig, "clang"), (zig, "ld.lld"), _zig_headers(zig), release)
    clang = _find_program(chosen, f"DOCA_PY_CC is {chosen!r}, which is not a program")
    if zig is not None:
        return Compiler((clang,), (zig, "ld.lld"), None, release)
    linker = _find_program("ld.lld", "no linker: install the ziglang package, or LLVM's ld.lld")
    return Compiler((clang,), (linker,), None, release)


def _find_zig() -> str | None:
    try:
        import ziglang
    except ImportError:
        return None
    path = os.path.join(os.path.dirname(ziglang.__file__), "zig")
    return path if os.path.isfile(path) else None


def _zig_headers(zig: str) -> str:
    return os.path.join(os.path.dirname(zig), "lib", "include")


def _find_program(name: str, problem: str) -> str:
    import shutil

    path = shutil.which(os.path.expanduser(name))
    if path is None:
        raise BuildError(problem)
    return os.path.abspath(path)
