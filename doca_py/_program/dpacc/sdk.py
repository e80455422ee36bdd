"""Finds the installed DOCA SDK: its packages, its tools, and the host's C compiler."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from doca_py._errors import BackendError
from doca_py._program.building.forking import NO_FORK
from doca_py._releases import OLDEST

HOST_FLAGS = (
    "-fPIC",  # dpacc does not add it by itself
    "-Wno-deprecated-declarations",
    "-DDOCA_ALLOW_EXPERIMENTAL_API",
    "-DFLEXIO_ALLOW_EXPERIMENTAL_API",
)

FLEXIO_VERSION_FLAG = "-DFLEXIO_VER_USED=FLEXIO_VER_LATEST"
"""For our own host C. From DOCA 3.0, NVIDIA's code never includes flexio.h without a version."""

STAND_IN = "doca_py's stand-in"
"""How the SDK that C hosts use on the fake names itself."""

_SEARCH_PATH = "PKG_CONFIG_PATH"
_UNMET = re.compile(r"Package '([^']+)', required by")


class Package(NamedTuple):
    """What pkg-config says of one library."""

    name: str
    version: str
    cflags: tuple[str, ...]
    libs: tuple[str, ...]
    """Linker flags, with a run path for each folder: the loader may not know the SDK's."""

    @property
    def include_dirs(self) -> list[Path]:
        return [Path(flag[2:]) for flag in self.cflags if flag.startswith("-I")]

    @property
    def library_dirs(self) -> list[Path]:
        return [Path(flag[2:]) for flag in self.libs if flag.startswith("-L")]


def prefix() -> Path:
    """The folder that holds `doca/` and `flexio/`."""
    return Path(os.environ.get("DOCA_PY_SDK_PREFIX") or "/opt/mellanox").absolute()


def is_stand_in(include_dir: Path) -> bool:
    """Whether these are the headers that `doca-py run` and `doca-py sdk` offer to C hosts."""
    return os.path.exists(include_dir / "doca_py" / "app.h")


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CC") or "cc")


def has_pkg_config() -> bool:
    return shutil.which(_pkg_config()) is not None


def package_version(name: str) -> str | None:
    with _searching_the_sdk():
        import pkgconfig

        try:
            return str(pkgconfig.modversion(name))
        except (pkgconfig.PackageNotFoundError, OSError):
            return None


def declared_version(name: str) -> str | None:
    """The version in a package's own file, which pkg-config withholds if a requirement is unmet."""
    match = re.search(r"^Version:[ \t]*(\d\S*)", _package_file(name)[1], re.MULTILINE)
    return match[1] if match else None


def doca_version() -> str | None:
    # Before 2.10 there may be one package for all of DOCA.
    names = "doca-common", "doca"
    versions = (find(name) for find in (package_version, declared_version) for name in names)
    return next(filter(None, versions), None)


def refuse_old(version: str, what: str) -> None:
    """Older releases export the same symbols with other arguments, so no call is safe."""
    if version_numbers(version)[:2] < OLDEST:
        raise BackendError(
            f"{what} {version} is too old: doca_py needs DOCA {OLDEST} or later. "
            "Upgrade DOCA, then run `doca-py build-ffi`."
        )


def refuse_stand_in() -> None:
    """Raise BackendError if the SDK that pkg-config finds is the one that runs on the fake only."""
    path, text = _package_file("doca-common")
    if STAND_IN in text:
        raise BackendError(
            f"the SDK of {path} is {STAND_IN}, which cannot reach a card. "
            "For a card, use NVIDIA's SDK, and do not run under `doca-py run`."
        )


def _package_file(name: str) -> tuple[Path, str]:
    with _searching_the_sdk():
        folders = os.environ[_SEARCH_PATH].split(os.pathsep)
    for folder in folders:
        with suppress(OSError):
            path = Path(folder, f"{name}.pc").resolve()
            return path, path.read_text("utf-8", "replace")
    return Path(), ""


def find_package(name: str) -> Package | None:
    version = package_version(name)
    if version is None:
        return None
    with _searching_the_sdk():
        import pkgconfig

        cflags, libs = shlex.split(pkgconfig.cflags(name)), shlex.split(pkgconfig.libs(name))
    run_paths = [f"-Wl,-rpath,{flag[2:]}" for flag in libs if flag.startswith("-L")]
    return Package(name, version, tuple(cflags), (*libs, *run_paths))


def explain_missing(names: Sequence[str]) -> str:
    """Why these packages are not found, and the cure. An SDK's package needs others to be found."""
    import subprocess

    command = [_pkg_config(), "--cflags", "--print-errors", *names]
    with _searching_the_sdk():
        errors = subprocess.run(command, capture_output=True, text=True, errors="replace").stderr
    unmet = dict.fromkeys(name for name in _UNMET.findall(errors) if name not in names)
    if unmet:
        return (
            f"pkg-config does not find {', '.join(unmet)}, which the SDK's packages require. "
            "Install the development package of each, such as libnl-3-dev for libnl-3.0."
        )
    return (
        f"pkg-config does not find {', '.join(names)}, under {prefix()} or on its own path. "
        "Install the DOCA SDK with its development packages, or set DOCA_PY_SDK_PREFIX or "
        "PKG_CONFIG_PATH."
    )


def version_numbers(version: str) -> tuple[int, ...]:
    """The numbers in a version such as "3.0.0058" or "1.6.0-8", for comparing."""
    return tuple(map(int, re.findall(r"\d+", version)))


def _pkg_config() -> str:
    return os.environ.get("PKG_CONFIG") or "pkg-config"


@contextmanager
def _searching_the_sdk() -> Iterator[None]:
    # The pkgconfig package takes its search path from the environment only.
    doca = prefix() / "doca"
    folders = [
        doca / "lib" / f"{os.uname().machine}-linux-gnu" / "pkgconfig",
        doca / "lib64" / "pkgconfig",
        prefix() / "flexio" / "lib" / "pkgconfig",
    ]
    with NO_FORK:
        before = os.environ.get(_SEARCH_PATH)
        os.environ[_SEARCH_PATH] = os.pathsep.join(filter(None, [before, *map(str, folders)]))
        try:
            yield
        finally:
            if before is None:
                del os.environ[_SEARCH_PATH]
            else:
                os.environ[_SEARCH_PATH] = before
