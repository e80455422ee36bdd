"""Lays the stand-in SDK out as /opt/mellanox is: in the cache, or in a folder of the user's."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from doca_py._driver import declarations
from doca_py._errors import ArgumentValueError, BuildError
from doca_py._fake.capi.sdk import interface
from doca_py._program.building import cache
from doca_py._program.building.paths import PROGRAM_DIR
from doca_py._program.dpacc.sdk import STAND_IN
from doca_py._releases import Release

_MANIFEST = "doca/doca_py-stand-in.json"
_INCLUDE = "doca/include"
_LIBRARIES = f"doca/lib/{os.uname().machine}-linux-gnu"
_TOOLS = "doca/tools"
_PACKAGE_PARENT = os.path.dirname(os.path.dirname(PROGRAM_DIR))
FIRST_WITH_ATTRIBUTES = (3, 2)


class Link(NamedTuple):
    target: str


def cached(release: Release) -> Path:
    """A path to the SDK's folder in the cache. The first call builds it."""
    key = cache.key_of(interface.key(), sys.executable, _PACKAGE_PARENT, _LIBRARIES)[:12]
    root = Path(cache.directory(), f"sdk-{release}-{key}")
    path = root if is_plain(root) else _link_to(root)
    if not (root / _MANIFEST).exists():
        from filelock import FileLock

        with FileLock(f"{root}.lock"):
            if not (root / _MANIFEST).exists():
                _write(root, _files(path, release))
    os.utime(root)  # the cache drops what was used longest ago
    return path


def is_plain(path: Path) -> bool:
    """Whether it survives unquoted in makefiles, in dpacc's lists of flags and in PATH."""
    return re.fullmatch(r"[\w/.+@-]+", str(path), re.ASCII) is not None


def _link_to(root: Path) -> Path:
    # Build folders remember the path, so it does not follow TMPDIR.
    folder = f"/tmp/doca_py-links-{os.geteuid()}"
    if not cache.make_private(folder):
        raise BuildError(
            f"builds cannot use the path {str(root)!r}, and {folder} cannot hold a link to it. "
            "Set DOCA_PY_CACHE_DIR to a path with no spaces or special characters"
        )
    link = Path(folder, f"sdk-{cache.key_of(str(root))[:16]}")
    with suppress(FileExistsError):
        link.symlink_to(root)
    return link


def environment(root: Path, inherited: Mapping[str, str]) -> dict[str, str]:
    """`inherited`, with the SDK first on every path that a build or a program searches."""
    paths = {
        "PATH": _TOOLS,
        # Links to DOCA's folders. pkg-config leaves out a folder that these name, and builds
        # such as CMake's include_directories("${DOCA_INCLUDE_DIRS}") fail on the empty answer.
        "CPATH": "flexio/include",
        "LIBRARY_PATH": "flexio/lib",
        "LD_LIBRARY_PATH": _LIBRARIES,
        "PKG_CONFIG_PATH": f"{_LIBRARIES}/pkgconfig",
    }
    changed = {"PATH": os.defpath, **inherited}
    for name, folder in paths.items():
        changed[name] = os.pathsep.join(filter(None, [str(root / folder), changed.get(name)]))
    return changed


def install(root: Path, release: Release) -> None:
    """Write the SDK, or replace an earlier one. Any other file stops it before it changes one."""
    files, earlier = _files(root, release), _read_manifest(root)
    others = [name for name in ("doca", "flexio") if not earlier and os.path.lexists(root / name)]
    others += [
        name for name in [*files, *earlier] if _digest(root / name) not in (None, earlier.get(name))
    ]
    if others:
        raise ArgumentValueError(
            f"{root / others[0]} is not as `doca-py sdk` wrote it, so nothing was changed. "
            "Choose another folder, or move that away"
        )
    for name in earlier:
        (root / name).unlink(missing_ok=True)
    _write(root, files)


def _files(root: Path, release: Release) -> dict[str, bytes | Link]:
    from doca_py._fake.capi.sdk import headers, library

    texts = {f"{_INCLUDE}/{name}": text for name, text in headers.headers(release).items()}
    texts["doca/applications/VERSION"] = f"{release}.0000\n"
    tools = ["dpacc", *["dpa-app-attributes2blob"] * (release >= FIRST_WITH_ATTRIBUTES)]
    texts |= {f"{_TOOLS}/{tool}": _script(tool, release) for tool in tools}
    links = {"flexio/include": f"../{_INCLUDE}", "flexio/lib": f"../{_LIBRARIES}"}
    for package in _packages(release):
        name = package.removeprefix("lib").replace("-", "_")
        links[f"{_LIBRARIES}/lib{name}.so"] = library.NAME
        texts[f"{_LIBRARIES}/pkgconfig/{package}.pc"] = _describe(root, package, name, release)
    return {
        f"{_LIBRARIES}/{library.NAME}": library.build_library(release),
        **{name: os.fsencode(text) for name, text in texts.items()},
        **{name: Link(target) for name, target in links.items()},
    }


def _packages(release: Release) -> set[str]:
    present = {function.name for function in interface.functions_of(release)}
    topics = (topic for topic in declarations.topics() if not present.isdisjoint(topic.functions))
    return {"doca", "doca-argp", *(topic.package for topic in topics)}


def _describe(root: Path, package: str, library: str, release: Release) -> str:
    versions = {"libflexio": "{}.{}.0".format(*release.flexio)}
    version = versions.get(package, f"{release}.0000" if "doca" in package else "1.14.0")
    prefix = re.sub(r"""([\s\\'"#])""", r"\\\1", str(root))
    return (
        f"includedir={prefix}/{_INCLUDE}\nlibdir={prefix}/{_LIBRARIES}\nprefix={prefix}/doca\n\n"
        f"Name: {package}\nDescription: {STAND_IN}, which runs on the fake only\n"
        f"Version: {version}\nCflags: -I${{includedir}}\n"
        f"Libs: -L${{libdir}} -Wl,-rpath,${{libdir}} -l{library}\n"
    )


def _script(tool: str, release: Release) -> str:
    # The first entry of the path is the build's folder, whose modules must not shadow ours.
    code = (
        f"import sys; sys.path[0] = {_PACKAGE_PARENT!r}; "
        f"from doca_py._fake.capi.sdk.dpacc import main; main({tool!r}, {str(release)!r})"
    )
    return f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", code])} "$@"\n'


def _write(root: Path, files: Mapping[str, bytes | Link]) -> None:
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content.target)
        else:
            path.write_bytes(content)
            if name.startswith(_TOOLS):
                path.chmod(0o755)
    manifest = {"version": 1, "files": {name: _digest(root / name) for name in files}}
    (root / _MANIFEST).write_text(json.dumps(manifest, indent=1))


def _read_manifest(root: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        files = dict(json.loads((root / _MANIFEST).read_bytes())["files"])
        return {name: files[name] for name in files if ".." not in name and name[:1] != "/"}
    return {}


def _digest(path: Path) -> str | None:
    if path.is_symlink():
        return cache.key_of(os.readlink(path))
    return cache.key_of(cache.read(str(path))) if path.exists() else None
