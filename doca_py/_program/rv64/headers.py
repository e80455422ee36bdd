"""Which of our device headers declares a name, and which names a release lacks."""

from __future__ import annotations

import os
import re
from pathlib import Path

from doca_py._program.building.diagnostics import compile_error
from doca_py._program.building.reuse import reuse
from doca_py._program.building.tools import run, work_directory
from doca_py._program.rv64.compiler import Compiler, include_dirs
from doca_py._releases import NEWEST

_LINE_MARKER = re.compile(r'^# \d+ "(.*)".*\n', re.MULTILINE)
_DECLARED = re.compile(
    r"^#define (\w+).*|^#.*"
    r"|\b((?:doca|DOCA|flexio|FLEXIO)_\w+)"  # a type or an enum value, too
    r"|(?<=[\w*])[ *]*\b(\w+)\(",
    re.MULTILINE,
)
_NOT_FOUND = re.compile(
    r"error: (?:(?:use of undeclared identifier|call to undeclared (?:library )?function"
    r"|unknown type name) '(\w+)'|'([^']+)' file not found|undefined symbol: (\w+))"
)


def declared_names(compiler: Compiler) -> dict[str, str]:
    """The header of each function, macro, type and enum value of the compiler's release."""
    headers = _headers(compiler)

    def read(watched: set[str]) -> dict[str, str]:
        watched.update(headers.values())
        with work_directory() as work:
            (work / "all.c").write_text("".join(f"#include <{name}>\n" for name in headers))
            outcome = run([*compiler.command(["-w"]), "-E", "-dD", "all.c"], work)
        if outcome.status:
            raise compile_error(outcome, "doca_py's device headers", os.sep)
        names: dict[str, str] = {}
        _, *pieces = _LINE_MARKER.split(outcome.output)
        for path, text in zip(pieces[::2], pieces[1::2], strict=True):
            header = re.sub(r".*/rv64/include/(since-[\d.]+/)?", "", path)
            if header in headers:
                for name in filter(None, map("".join, _DECLARED.findall(text))):
                    names.setdefault(name, header)
        return names

    return reuse(("declared names", compiler.identity(), headers), read)


def absent_names(compiler: Compiler) -> set[str]:
    """The names and the headers that the newest release has and the compiler's lacks."""
    newest = compiler._replace(release=NEWEST)
    if compiler == newest:
        return set()
    ours = {*declared_names(compiler), *_headers(compiler)}
    return {*declared_names(newest), *_headers(newest)} - ours


def hints_for(compiler: Compiler, output: str) -> list[str]:
    """Advice on each name that a compiler or a linker did not find."""
    missing = dict.fromkeys(_NOT_FOUND.findall(output))
    if not missing:
        return []
    declared, absent = declared_names(compiler), absent_names(compiler)
    hints = []
    for groups in missing:
        if (name := "".join(groups)) in absent:
            hints.append(f"DOCA {compiler.release} has no {name}")
        elif groups[0] in declared:
            hints.append(f"{name} needs #include <{declared[name]}>")
    return hints


def _headers(compiler: Compiler) -> dict[str, str]:
    """Each header's path, by the name that includes it."""
    found = {
        path.relative_to(folder).as_posix(): str(path)
        for folder in include_dirs(compiler.release)
        for path in Path(folder).rglob("*.h")
    }
    # Host headers repeat the device's handle types, so the device's come first.
    names = sorted(found, key=lambda name: ("_dev" not in name, name))
    return {name: found[name] for name in names if not name.startswith(("since-", "doca_py_"))}
