"""Prepares a program's files and flags for dpacc's command line.

dpacc splits its flag lists at commas and spaces, and may hand them to a shell. So a path with
special characters is passed as a symbolic link, and such a define is written to a header.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from doca_py._errors import BuildError
from doca_py._program.building.inputs import is_identifier
from doca_py._program.building.paths import bundled_sources, kernels_dir
from doca_py._program.rv64.compiling import PATH_FLAGS, assembly_as_c, split_flags

_PLAIN = re.compile(r"[A-Za-z0-9_=+./:-]+")
_DEFINES_HEADER = "doca_py_defines.h"


class Stage:
    """Sorts flags by where dpacc takes them. Names are relative to `work`, where it must run."""

    def __init__(self, work: Path, flags: Sequence[str], directory: str) -> None:
        self._work = work
        self._flags, self._directory = list(flags), directory
        self._links: dict[str, str] = {}
        self._sources: list[str] = []
        self._macros: list[str] = []
        self._header: list[str] = []
        self.includes: list[str] = []
        self.device_options: list[str] = []
        self.device_libraries: list[str] = []
        for flag, value in split_flags(flags):
            self._add(flag, value)
        if self._header:
            (work / _DEFINES_HEADER).write_bytes(os.fsencode("".join(self._header)))
            self.device_options += ["-include", _DEFINES_HEADER]

    def _add(self, flag: str, value: str) -> None:
        if flag in PATH_FLAGS:
            path = self.path(os.path.join(self._directory, value))
            if flag in ("-I", "-L"):
                (self.includes if flag == "-I" else self.device_libraries).append(flag + path)
            else:
                self.device_options += [flag, path]
        elif flag in ("-D", "-U"):
            self._add_macro(flag, value)
        elif not _PLAIN.fullmatch(flag):
            raise BuildError(
                f"dpacc cannot take the flag {flag!r}: it would be split, or reach a shell. "
                "Use letters, digits and _=+./:- only"
            )
        else:
            (self.device_libraries if flag.startswith("-l") else self.device_options).append(flag)

    def _add_macro(self, flag: str, definition: str) -> None:
        head, equals, body = definition.partition("=")
        name = head.partition("(")[0]
        self._macros.append(name)
        # Once the header is in use, later flags follow it there, so that their order holds.
        if _PLAIN.fullmatch(definition) and not self._header:
            self.device_options.append(flag + definition)
        else:
            self._header.append(f"#undef {name}\n")
            if flag == "-D":
                self._header.append(f"#define {head} {body if equals else 1}\n")

    def path(self, path: str) -> str:
        """A plain name for a file or a folder."""
        return path if _PLAIN.fullmatch(path) else self._link(path, f"link{len(self._links)}_")

    def _link(self, target: str, name: str) -> str:
        (self._work / name).symlink_to(target)
        self._links[name] = target
        return name

    def source(self, path: str, text: str | None = None) -> str:
        """A plain name for a source, or for `text` in its place.

        dpacc makes symbols of the name, so it is a unique identifier.
        """
        folder, name = os.path.split(path)
        unique = f"doca_py_source{len(self._sources)}_"
        is_usable = is_identifier(name[:-2]) and name not in self._sources
        self._sources.append(name)
        if not name.endswith(".c"):
            text = assembly_as_c(path, self._flags, self._directory)
            (self._work / f"{unique}.c").write_text(text)
            return f"{unique}.c"
        if is_usable and text is None:
            return f"{self.path(folder)}/{name}"
        # Under its new name it must still find the headers beside it, and those above it.
        mirror = f"{unique}folder"
        (self._work / mirror).mkdir()
        for sibling in os.listdir(folder):
            (self._work / mirror / sibling).symlink_to(os.path.join(folder, sibling))
        self._links[mirror] = folder
        self.includes.append(f"-I{self.path(folder)}")
        if text is None:
            return self._link(path, f"{mirror}/{unique}.c")
        (self._work / mirror / f"{unique}.c").write_bytes(os.fsencode(text))
        self._links[f"{mirror}/{unique}.c"] = path
        return f"{mirror}/{unique}.c"

    def bundled(self) -> list[str]:
        """Copies of the bundled kernels, shielded from the user's macros and warning flags."""
        shield = "".join(f"#undef {name}\n" for name in self._macros)
        shield += '#pragma clang diagnostic ignored "-Weverything"\n#line 1\n'
        (self._work / "bundled").mkdir()
        for header in Path(kernels_dir()).glob("*.h"):
            shutil.copyfile(header, self._work / "bundled" / header.name)
        names = []
        for source in map(Path, bundled_sources()):
            names.append(f"bundled/doca_py_{source.name}")
            (self._work / names[-1]).write_bytes(os.fsencode(shield) + source.read_bytes())
        return names

    def unstage(self, output: str) -> str:
        """A tool's output with the user's own paths in it."""
        for link, path in reversed(self._links.items()):
            for spelling in (f"{self._work}/{link}", f"./{link}", link):
                output = output.replace(spelling, path)
        return output
