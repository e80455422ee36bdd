"""The values of a source's integer #defines, which leave no trace in its object file.

The build keeps each source as the preprocessor saw it. When a macro is first asked for, clang
evaluates it at the end of that text, so casts, sizeof and enums mean what they do in the kernel.
"""

from __future__ import annotations

import re
import zlib
from typing import NamedTuple

from doca_py._program.building import cache
from doca_py._program.building.forking import NO_FORK
from doca_py._program.building.reuse import reuse
from doca_py._program.rv64.compiler import find_compiler

LENIENT = ("-w", "-Wno-error=implicit-function-declaration", "-Wno-int-conversion")
"""For reading only the declarations of code that another compiler has checked."""

_DIRECTIVE = rb"(?m)^#(?:define|undef) .*\n"
_OWN_OR_MARKER = rb'(?m)^# \d+ "(.*)"( .*)?$|^#define (\w+) '
_LANGUAGE_FLAGS = ("-std=", "-f", "-Wno-")

# Only an integer takes `| 0`, and a macro with a comma in it makes too many arguments.
_PROBE = """
const __int128 doca_py_bits = __builtin_choose_expr(1, {name}, 0) | 0;
const int doca_py_negative = ({name}) < 0;
"""
_RESULT = r"(?m)^@doca_py_(bits|negative) = .* i\d+ (-?\d+),"


class Macros(NamedTuple):
    """One source's macros."""

    packed: bytes
    """The output of `clang -E -dD`, compressed."""
    flags: tuple[str, ...]

    @classmethod
    def from_preprocessed(cls, text: bytes, flags: list[str]) -> Macros:
        kept = tuple(flag for flag in flags if flag.startswith(_LANGUAGE_FLAGS))
        return cls(zlib.compress(text, 1), kept)

    def own_names(self) -> list[str]:
        """The macros without parameters that come from the user's files and defines."""
        names, is_own = [], False
        for file, marks, name in re.findall(_OWN_OR_MARKER, zlib.decompress(self.packed)):
            if file:
                is_own = b"3" not in marks and file != b"<built-in>"  # 3 marks a system header
            elif is_own and not name.startswith(b"_"):
                names.append(name.decode())
        return names

    def definition(self, name: str) -> str | None:
        """A macro as the end of the source has it, such as `#define N 4`."""
        pattern = rb"^#(?:define|undef) %s\b.*" % re.escape(name).encode()
        found = re.findall(pattern, zlib.decompress(self.packed), re.MULTILINE)
        return (
            found[-1].decode(errors="replace")
            if found and found[-1].startswith(b"#define")
            else None
        )

    def value(self, name: str) -> int | None:
        """None if it is not an integer constant."""
        identity = "macro", find_compiler().identity(), self.flags, name
        return reuse((identity, cache.key_of(self.packed)), lambda _watched: self._evaluate(name))

    def _evaluate(self, name: str) -> int | None:
        with NO_FORK:
            from doca_py._program.building.tools import run, work_directory

        text = zlib.decompress(self.packed)
        # The code is expanded already, so the macros must come after it.
        parts = (
            re.sub(_DIRECTIVE, b"", text),
            *re.findall(_DIRECTIVE, text),
            _PROBE.format(name=name).encode(),
        )
        command = find_compiler().command([*self.flags, *LENIENT])
        with work_directory() as work:
            (work / "probe.c").write_bytes(b"".join(parts))
            options = "-undef", "-O0", "-g0", "-S", "-emit-llvm", "-o", "-", "probe.c"
            outcome = run([*command, *options], work)
        found = {key: int(number) for key, number in re.findall(_RESULT, outcome.output)}
        if outcome.status or len(found) < 2:
            return None
        return found["bits"] if found["negative"] else found["bits"] % (1 << 128)
