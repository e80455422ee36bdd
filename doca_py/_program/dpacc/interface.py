"""Signatures for a dpacc build: from its DWARF, else from clang, else from stated prototypes."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterator
from io import BytesIO

from elftools.common.exceptions import DWARFError, ELFError
from elftools.elf.elffile import ELFFile

from doca_py._errors import BuildError
from doca_py._program.building import cache
from doca_py._program.dpacc.archive import App
from doca_py._program.dpacc.pointers import ADDRESS_PREFIX
from doca_py._program.dwarf.interface import read_interface
from doca_py._program.program import Recipe
from doca_py._program.rv64.compiler import find_compiler
from doca_py._program.rv64.compiling import compile_objects, read_macros
from doca_py._program.rv64.linking import link
from doca_py._program.rv64.macros import LENIENT
from doca_py._program.rv64.pipeline import build_bundle
from doca_py._program.types.interface import ProgramInterface, is_bundled
from doca_py._program.types.signature import Signature

_EMPTY = ProgramInterface({}, {}, {})
_PROTOTYPE_HEADERS = (
    "stdbool.h",
    "stddef.h",
    "stdint.h",
    "doca_dpa_dev.h",
    "doca_dpa_dev_buf.h",
    "doca_dpa_dev_rdma.h",
    "doca_dpa_dev_sync_event.h",
    "libflexio-dev/flexio_dev.h",
)
_TOKEN = re.compile(
    r'(?P<skip>/\*.*?\*/|//[^\n]*|^[ \t]*#(?:\\\r?\n|[^\n])*|\s)|"(?:\\.|[^"\\])*"|\w+|.',
    re.DOTALL | re.MULTILINE,
)


def find_interface(
    recipe: Recipe, sources: list[str], app: App, sdk_flags: list[str], watched: set[str]
) -> ProgramInterface:
    """The interface of the kernels that `app` has stubs for."""
    found = _from_dpacc(app)
    reason = "it has no debug information for them"
    flags = [*recipe.flags(), *sdk_flags]
    as_written = _without_rewritten(found)
    if sources and _missing(app, as_written):
        try:
            from_clang = _from_clang(sources, flags, recipe.directory, (), watched)
            found = as_written.merged(from_clang).merged(found)
        except BuildError as error:
            reason += f", and clang could not read the sources ({error})"
    if recipe.signatures:
        stated = _from_prototypes(recipe, app, sdk_flags, watched)
        _check_agreement(stated, found, app)
        found = found.merged(stated)
    elif missing := _missing(app, found):
        raise BuildError(
            f"dpacc's output does not give the signatures of {', '.join(missing)}: {reason}.\n"
            f'State them as C prototypes, as in signatures="uint64_t {missing[0]}(uint64_t arg);"'
        )
    if any(is_bundled(name) and name not in found.kernels for name in app.kernels):
        found = found.merged(build_bundle(find_compiler()).interface)
    macros = read_macros(find_compiler(), sources, flags, recipe.directory) or found.macros
    kernels = {name: found.kernels[name] for name in app.kernels if name in found.kernels}
    return found._replace(kernels=kernels, macros=macros)


def _missing(app: App, found: ProgramInterface) -> list[str]:
    return [name for name in app.kernels if name not in found.kernels and not is_bundled(name)]


def _without_rewritten(found: ProgramInterface) -> ProgramInterface:
    """Drop the kernels whose pointers were rewritten: only the sources have their real types."""
    kernels = {
        name: kernel
        for name, kernel in found.kernels.items()
        if not any(each.name.startswith(ADDRESS_PREFIX) for each in kernel.parameters)
    }
    return found._replace(kernels=kernels)


def _from_dpacc(app: App) -> ProgramInterface:
    if app.device_elf is None:
        return _EMPTY
    try:
        return read_interface(ELFFile(BytesIO(app.device_elf)), kernel_names=app.kernels)[0]
    except (ELFError, DWARFError):
        return _EMPTY


def _from_clang(
    sources: list[str], flags: list[str], directory: str, names: Container[str], watched: set[str]
) -> ProgramInterface:
    compiler = find_compiler()
    c_files = [source for source in sources if source.endswith(".c")]
    objects = compile_objects(compiler, c_files, [*flags, *LENIENT], directory, watched, [])
    elf = ELFFile(BytesIO(link(compiler, objects, [], runnable=False)))
    return read_interface(elf, kernel_names=names)[0]


def _from_prototypes(
    recipe: Recipe, app: App, sdk_flags: list[str], watched: set[str]
) -> ProgramInterface:
    includes = "".join(
        f"#if __has_include(<{header}>)\n#include <{header}>\n#endif\n"
        for header in _PROTOTYPE_HEADERS
    )
    text = f"{includes}#line 1\n{''.join(_as_definitions(recipe.signatures))}"
    source = cache.store_file("signatures.c", text.encode(errors="replace"))
    homes = [f"-I{os.path.dirname(file)}" for file in recipe.files]
    after = [flag.replace("-I", "-idirafter", 1) for flag in sdk_flags]
    flags = [*homes, *recipe.flags(), *after]
    stated = _from_clang([source], flags, recipe.directory, app.kernels, watched)
    if not stated.kernels:
        raise BuildError(
            f"signatures= declares none of the program's kernels, which are {_own(app)}"
        )
    return stated._replace(macros=read_macros(find_compiler(), [source], flags, recipe.directory))


def _as_definitions(text: str) -> Iterator[str]:
    """C text with a body for each prototype, since DWARF only describes defined functions."""
    depth = 0
    statement: list[str] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == ";" and not depth:
            is_prototype = statement[-1:] == [")"] and not {"typedef", "{", "="} & set(statement)
            if is_prototype and statement[0] not in ("_Static_assert", "static_assert"):
                token = "{ __builtin_trap(); }"
            statement = []
        elif not match["skip"]:
            depth += {"{": 1, "}": -1}.get(token, 0)
            statement.append(token)
        yield token


def _check_agreement(stated: ProgramInterface, found: ProgramInterface, app: App) -> None:
    for name, signature in stated.kernels.items():
        if name not in app.kernels:
            raise BuildError(f"signatures= declares {name}, but the kernels are {_own(app)}")
        actual = found.kernels.get(name)
        if actual and _calling_shape(actual) != _calling_shape(signature):
            raise BuildError(f"signatures= declares {signature}, but the program has {actual}")


def _calling_shape(signature: Signature) -> object:
    return signature.kind, [(p.type.size, p.type.is_aggregate) for p in signature.parameters]


def _own(app: App) -> str:
    return ", ".join(name for name in app.kernels if not is_bundled(name)) or "none"
