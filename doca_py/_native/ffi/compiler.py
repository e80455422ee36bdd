"""Runs the host's C compiler against the SDK."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from doca_py._errors import BuildError
from doca_py._program.dpacc import sdk

_FLAGS = (
    "-std=gnu11",
    *sdk.HOST_FLAGS,
    sdk.FLEXIO_VERSION_FLAG,
    "-Werror=implicit-function-declaration",
    "-Werror=incompatible-pointer-types",
    "-Werror=int-conversion",
)


class Compiler:
    def __init__(self, packages: Iterable[sdk.Package], folder: Path) -> None:
        self._packages = list(packages)
        self._folder = folder
        # clang stops after 20 errors unless told otherwise, and gcc does not know that option.
        is_clang = "__clang__" in self._run("", ["-dM", "-E"]).stdout
        self._report_every_error = ["-ferror-limit=0"] if is_clang else []

    def complaints(self, code: str) -> str:
        """What is wrong with the code, or nothing if it compiles."""
        result = self._run(code, ["-fsyntax-only", *self._report_every_error])
        return result.stdout if result.returncode else ""

    def undefined_symbols(self, code: str) -> set[str]:
        """The symbols that the code uses and the SDK's libraries lack."""
        result = self._link(code, self._folder / "probe.so", ["-Wl,--no-undefined"])
        return set(re.findall(r"undefined (?:reference to [`']|symbol: )(\w+)", result.stdout))

    def build_library(self, code: str, target: Path, flags: Sequence[str]) -> None:
        result = self._link(code, target, flags)
        if result.returncode:
            raise BuildError(
                f"the cffi module did not compile:\n{result.stdout}", output=result.stdout
            )

    def _link(
        self, code: str, target: Path, flags: Sequence[str]
    ) -> subprocess.CompletedProcess[str]:
        libs = [flag for package in self._packages for flag in package.libs]
        # A run path applies only to direct dependencies, so the linker must keep them all.
        linking = ["-shared", "-Wl,--no-as-needed", "-Wl,-z,lazy", "-o", str(target)]
        return self._run(code, [*flags, *linking, *libs])

    def _run(self, code: str, flags: Sequence[str]) -> subprocess.CompletedProcess[str]:
        source = self._folder / "binding.c"
        source.write_text(code, "utf-8")
        cflags = [flag for package in self._packages for flag in package.cflags]
        own_flags = shlex.split(os.environ.get("CFLAGS", ""))
        command = [*sdk.compiler(), *_FLAGS, *cflags, *own_flags, str(source), *flags]
        try:
            return subprocess.run(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                env={**os.environ, "LC_ALL": "C"},
                check=False,
            )
        except OSError as error:
            raise BuildError(
                f"cannot run the C compiler {command[0]!r}: {error.strerror}. "
                "Install gcc, or name a compiler in CC."
            ) from None
