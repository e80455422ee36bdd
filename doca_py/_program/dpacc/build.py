"""Builds a Program for a card: dpacc's archive, inside a shared library."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from doca_py._errors import BackendError, BuildError
from doca_py._program.building import cache
from doca_py._program.building.attributes import as_yaml, warn_of_lost_features
from doca_py._program.building.diagnostics import compile_error, warnings_in
from doca_py._program.building.forking import NO_FORK
from doca_py._program.building.paths import bundled_sources, without_bundled
from doca_py._program.building.reuse import Digests, file_identity, reuse_with_digests
from doca_py._program.building.tools import Outcome, run, work_directory
from doca_py._program.building.warn import show_tool_warnings
from doca_py._program.dpacc import sdk
from doca_py._program.dpacc.host_library import HostLibrary, link_library
from doca_py._program.dpacc.pointers import with_integer_addresses
from doca_py._program.dpacc.staging import Stage
from doca_py._program.dpacc.tool import BLUEFIELD_3, Dpacc, find_dpacc
from doca_py._program.program import Program, Recipe
from doca_py._program.rv64.compiling import watch_sources
from doca_py._program.types.interface import ProgramInterface

_PACKAGES = ("doca-dpa", "libflexio")
_DEVICE_LIBRARIES = ("doca_dpa_dev", "doca_dpa_dev_comm")
_VERBS_LIBRARY = "doca_dpa_dev_verbs"  # only in newer releases
_DEVICE_FLAGS = (
    "-O2",
    "-g",
    "-fno-eliminate-unused-debug-types",
    "-Wno-deprecated-declarations",
    "-DFLEXIO_DEV_ALLOW_EXPERIMENTAL_API",
)

_apps: dict[str, tuple[str, str]] = {}
"""The content and path of each library that this process has been given, by app name."""


class _Toolchain(NamedTuple):
    dpacc: Dpacc | None
    packages: list[sdk.Package]
    host_compiler: str

    def identity(self) -> object:
        compiler = sdk.compiler(), file_identity(self.host_compiler)
        return self.dpacc and self.dpacc.identity(), self.packages, compiler, _chosen_targets()

    def include_flags(self) -> list[str]:
        return [f"-I{folder}" for package in self.packages for folder in package.include_dirs]


class _Built(NamedTuple):
    library: bytes
    app_name: str
    interface: ProgramInterface
    device_elf: bytes | None
    warnings: list[str]


def build_library(program: Program) -> HostLibrary:
    """The program and the bundled kernels, or an existing archive, as a library to load."""
    return program._build(_build)


def _build(recipe: Recipe) -> tuple[HostLibrary, Digests]:
    toolchain = _find_toolchain(needs_dpacc=not recipe.archive)
    sources = without_bundled(recipe.sources())
    if toolchain.dpacc and not toolchain.dpacc.attributes_tool:
        warn_of_lost_features("this dpacc", recipe.attributes, recipe.attributes_file)
    identity = "library", toolchain.identity(), recipe._replace(text=None), sources
    make = partial(_make, toolchain, recipe, sources)
    built, digests = reuse_with_digests((identity, bundled_sources()), make)
    show_tool_warnings(built.warnings)
    # libflexio keeps one list of apps for the process, and a library is never unloaded.
    content = cache.key_of(built.library)
    path = cache.store_file("app.so", built.library)
    first_content, first_path = _apps.setdefault(built.app_name, (content, path))
    if first_content != content:
        raise BackendError(
            f"this process already has another archive, or other signatures, under the app name "
            f"{built.app_name}; give each archive its own --app-name, or restart Python"
        )
    path = first_path if os.path.exists(first_path) else path
    return HostLibrary(path, built.app_name, built.interface, built.device_elf), digests


def _find_toolchain(*, needs_dpacc: bool) -> _Toolchain:
    """Raises one BackendError that lists all that is missing."""
    problems, dpacc = [], None
    try:
        dpacc = find_dpacc() if needs_dpacc else None
    except BackendError as error:
        problems.append(str(error))
    packages = [package for name in _PACKAGES if (package := sdk.find_package(name))]
    if not sdk.has_pkg_config():
        problems.append("pkg-config, which finds the SDK, is not installed")
    elif missing := [name for name in _PACKAGES if name not in [p.name for p in packages]]:
        problems.append(sdk.explain_missing(missing))
    host_compiler = shutil.which(sdk.compiler()[0])
    if host_compiler is None:
        problems.append(f"the host's C compiler, {sdk.compiler()[0]}, is missing; install gcc")
    if problems or host_compiler is None:
        raise BackendError("\n  - ".join(["cannot build for a card:", *problems]))
    return _Toolchain(dpacc, packages, host_compiler)


def _make(toolchain: _Toolchain, recipe: Recipe, sources: list[str], watched: set[str]) -> _Built:
    with NO_FORK:
        from doca_py._program.dpacc.archive import read_app
        from doca_py._program.dpacc.interface import find_interface

    sdk_flags = toolchain.include_flags()
    with work_directory() as work:
        if toolchain.dpacc:
            # No two builds share a name, so any number of them can live in one process.
            app_name, origin = f"doca_py_app_{os.urandom(8).hex()}", "dpacc's output"
            flags = [*recipe.flags(), *sdk_flags]
            watch_sources([*sources, *bundled_sources()], flags, recipe.directory, watched)
            archive, warnings = _archive(toolchain, recipe, sources, app_name)
        else:
            app_name, origin = recipe.app_name, str(recipe.archive)
            watched.add(origin)
            archive, warnings = Path(origin).read_bytes(), []
        app = read_app(archive, app_name, origin)
        interface = find_interface(recipe, sources, app, sdk_flags, watched)
        further = (sdk.find_package(name) for name in app.packages if name not in _PACKAGES)
        packages = [*toolchain.packages, *filter(None, further)]
        library = link_library(work, archive, app_name, interface, packages)
    return _Built(library, app_name, interface, app.device_elf, warnings)


def _archive(
    toolchain: _Toolchain, recipe: Recipe, sources: list[str], app: str
) -> tuple[bytes, list[str]]:
    """Run dpacc. If it fails, retry with the kernels' pointer parameters as integers."""
    try:
        return _run_dpacc(toolchain, recipe, dict.fromkeys(sources), app)
    except BuildError:
        texts = {source: _without_pointers(source) for source in sources}
        if any(texts.values()):
            with suppress(BuildError):  # Only the first error is about the user's own text.
                return _run_dpacc(toolchain, recipe, texts, app)
        raise


def _without_pointers(source: str) -> str | None:
    text = os.fsdecode(cache.read(source) or b"") if source.endswith(".c") else ""
    rewritten = with_integer_addresses(text)
    return None if rewritten == text else rewritten


def _run_dpacc(
    toolchain: _Toolchain, recipe: Recipe, sources: Mapping[str, str | None], app: str
) -> tuple[bytes, list[str]]:
    """The archive, and dpacc's warnings."""
    dpacc = toolchain.dpacc
    assert dpacc is not None
    flags = [*recipe.flags(), *toolchain.include_flags(), *_library_flags(toolchain.packages[0])]
    with work_directory() as work:
        stage = Stage(work, flags, recipe.directory)
        command = [
            dpacc.path,
            *(stage.source(path, text) for path, text in sources.items()),
            *stage.bundled(),
            *("-o", "device.a"),
            f"--app-name={app}",
            f"-hostcc={_host_compiler_name(stage, toolchain.host_compiler)}",
            f"-hostcc-options={' '.join(sdk.HOST_FLAGS)}",
            f"--devicecc-options={' '.join([*_DEVICE_FLAGS, *stage.device_options])}",
            f"-device-libs={' '.join(stage.device_libraries)}",
            "-flto",
            *dict.fromkeys(stage.includes),
            *_attribute_flags(dpacc, work, recipe),
        ]
        for targets in _target_flags(dpacc):
            status, output = run([*command, *targets], work)
            if not status and (work / "device.a").exists():
                return (work / "device.a").read_bytes(), warnings_in(stage.unstage(output))
    subject = f"With dpacc {dpacc.version or 'of unknown version'}, the program"
    raise compile_error(Outcome(status, stage.unstage(output)), subject, str(work))


def _library_flags(doca: sdk.Package) -> list[str]:
    """The device libraries to link, which may lie in a folder for each target."""
    folders, names = doca.library_dirs, list(_DEVICE_LIBRARIES)
    if any(any(each.glob(f"{at}lib{_VERBS_LIBRARY}.a")) for each in folders for at in ("", "*/")):
        names.append(_VERBS_LIBRARY)
    return [*(f"-L{folder}" for folder in folders), *(f"-l{name}" for name in names)]


def _host_compiler_name(stage: Stage, path: str) -> str:
    # Only the names gcc and clang are known to work, and `cc` is usually a link to one of them.
    if not os.environ.get("CC") and (name := next(filter(shutil.which, ("gcc", "clang")), None)):
        return name
    name = os.path.basename(path)
    if name.isalnum() and shutil.which(name) == path:
        return name
    return os.path.join(os.curdir, stage.path(os.path.abspath(path)))


def _attribute_flags(dpacc: Dpacc, work: Path, recipe: Recipe) -> list[str]:
    attributes, file = recipe.attributes, recipe.attributes_file
    if dpacc.attributes_tool is None or not attributes:
        return []
    (work / "attributes.yaml").write_text(as_yaml(attributes, file))
    outcome = run([dpacc.attributes_tool, "attributes.yaml", "attributes.blob"], work)
    if outcome.status:
        source = f"in {file.path}" if file else dict(attributes)
        raise compile_error(outcome, f"the attributes {source}", str(work))
    return ["--dpa-proc-attr=attributes.blob"]


def _target_flags(dpacc: Dpacc) -> list[list[str]]:
    """The -mcpu flags to try in turn: some versions, and some sources, allow only one target."""
    if not dpacc.targets:
        return [[]]
    choices = [_chosen_targets()] if _chosen_targets() else [",".join(dpacc.targets), BLUEFIELD_3]
    return [[f"-mcpu={targets}"] for targets in dict.fromkeys(choices)]


def _chosen_targets() -> str:
    targets = os.environ.get("DOCA_PY_MCPU", "")
    if not re.fullmatch(r"[A-Za-z0-9,_-]*", targets):
        raise BuildError(f"DOCA_PY_MCPU is {targets!r}, and not a list such as {BLUEFIELD_3}")
    return targets
