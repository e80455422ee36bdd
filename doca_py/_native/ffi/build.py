"""Compiles the cffi module against the installed SDK."""

from __future__ import annotations

import os
import secrets
import sysconfig
import tempfile
from collections.abc import Collection
from pathlib import Path

from doca_py._driver import declarations
from doca_py._errors import ArgumentValueError, BackendError, BuildError
from doca_py._native.ffi import stamp
from doca_py._native.ffi.compiler import Compiler
from doca_py._native.ffi.probe import includes, probe
from doca_py._native.ffi.source import module_source
from doca_py._native.ffi.stamp import REQUIRED_PACKAGES, Stamp
from doca_py._program.dpacc import sdk

_ESSENTIAL = frozenset({"doca_version", "doca_version_runtime", "doca_dpa_cap_is_supported"})


def build(folder: Path | None = None, without: Collection[str] = ()) -> Path:
    """Build the module, leaving out the functions named in `without`, and return its path."""
    if unknown := sorted(set(without) - set(declarations.functions())):
        raise ArgumentValueError(f"doca_py binds no function called {', '.join(unknown)}")
    packages = find_packages()
    folder = (folder or _default_folder()).absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="draft-", dir=folder) as scratch:
            draft = _compile(packages, Path(scratch), without)
            module = draft.replace(folder / draft.name)
        previous = stamp.read_stamp(folder)
        Stamp(module, stamp.declarations_digest(), stamp.installed_versions()).save()
        if previous:
            (folder / previous.module.name).unlink(missing_ok=True)
    except OSError as error:
        raise BuildError(f"cannot write the cffi module to {folder}: {error.strerror}") from None
    return module


def find_packages() -> dict[str, sdk.Package]:
    """The SDK's packages by name. Raises BackendError if the SDK is incomplete or too old."""
    sdk.refuse_stand_in()
    if not sdk.has_pkg_config():
        raise BackendError("pkg-config is not installed. Install it: it finds the DOCA SDK.")
    names = dict.fromkeys(topic.package for topic in declarations.topics())
    packages = {name: package for name in names if (package := sdk.find_package(name))}
    if doca := sdk.doca_version():
        sdk.refuse_old(doca, "DOCA")
    if missing := [name for name in REQUIRED_PACKAGES if name not in packages]:
        raise BackendError(sdk.explain_missing(missing))
    return packages


def _compile(packages: dict[str, sdk.Package], scratch: Path, without: Collection[str]) -> Path:
    python_headers = _python_headers()
    compiler = Compiler(packages.values(), scratch)
    topics = [topic for topic in declarations.topics() if topic.package in packages]
    if compiler.complaints(includes(header for topic in topics for header in topic.headers)):
        topics = [topic for topic in topics if _headers_compile(topic, compiler)]
    binding = probe(topics, compiler, without)
    if lacking := _ESSENTIAL - {function.name for function in binding.functions}:
        raise BuildError(f"the binding cannot do without {', '.join(sorted(lacking))}")
    # A process cannot import two extensions from one path, so each build has a name of its own.
    name = f"_doca_py_ffi_{secrets.token_hex(6)}"
    draft = scratch / (name + stamp.EXTENSION_SUFFIX)
    compiler.build_library(module_source(name, binding), draft, [f"-I{python_headers}"])
    return draft


def _headers_compile(topic: declarations.Topic, compiler: Compiler) -> bool:
    complaints = compiler.complaints(includes(topic.headers))
    if complaints and topic.package in REQUIRED_PACKAGES and not topic.optional:
        raise BuildError(
            f"the headers of {topic.package} do not compile:\n{complaints}", output=complaints
        )
    return not complaints


def _python_headers() -> Path:
    folder = Path(sysconfig.get_path("include"))
    if not (folder / "Python.h").exists():
        raise BuildError(f"Python.h is not in {folder}. Install python3-dev or python3-devel.")
    return folder


def _default_folder() -> Path:
    *preferred, last = stamp.folders()
    writable = (
        each for each in preferred if os.access(each if each.exists() else each.parent, os.W_OK)
    )
    return next(writable, last)
