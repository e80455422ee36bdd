"""Builds a Program for the fake. On a cache hit, nothing that compiles or parses is imported."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from doca_py._errors import BackendError
from doca_py._program.building.paths import bundled_sources, without_bundled
from doca_py._program.building.reuse import reuse
from doca_py._program.program import Program, Recipe
from doca_py._program.rv64.compiler import Compiler, find_compiler
from doca_py._program.rv64.contents import Contents
from doca_py._program.rv64.image import Image
from doca_py._program.types.interface import ProgramInterface
from doca_py._releases import NEWEST, Release

_LAST_WITHOUT_ATTRIBUTES = (3, 1)
"""Reported: its dpacc has no tool for attributes, and notifications work without them."""


class _Bundle(NamedTuple):
    """The bundled kernels, compiled once with our own flags and linked into every program."""

    objects: dict[str, bytes]
    interface: ProgramInterface
    watched: frozenset[str]


def build_image(program: Program, release: Release = NEWEST, flags: Iterable[str] = ()) -> Image:
    """The program and the bundled kernels as one RV64 executable.

    `flags` are the fake's own, for the program's sources only. The user's `cflags` override them.
    """
    return program._build(_build, release, tuple(flags))


def bundled_interface() -> ProgramInterface:
    return _bundle(find_compiler()).interface


def compile_elf(sources: Iterable[str | os.PathLike[str]], flags: Iterable[str] = ()) -> bytes:
    """An executable of just these sources, for `Image.from_elf`."""
    paths = [os.path.abspath(source) for source in sources]
    options, directory, compiler = list(flags), os.getcwd(), find_compiler()

    def build(watched: set[str]) -> bytes:
        from doca_py._program.rv64.compiling import compile_objects
        from doca_py._program.rv64.linking import link

        return link(compiler, compile_objects(compiler, paths, options, directory, watched))

    return reuse(("elf", compiler.identity(), paths, options, directory), build)


def _build(recipe: Recipe, release: Release, own_flags: tuple[str, ...]) -> Image:
    if recipe.archive:
        raise BackendError(
            f"{recipe.archive} was built by dpacc and runs only on a card; "
            "the fake needs the C sources, as in Program('kernels.c')"
        )
    compiler = find_compiler(release)
    sources, flags = without_bundled(recipe.sources()), [*own_flags, *recipe.flags()]

    def build(watched: set[str]) -> Contents:
        from doca_py._program.rv64.compiling import compile_objects
        from doca_py._program.rv64.elf import read_contents
        from doca_py._program.rv64.linking import link

        objects = compile_objects(compiler, sources, flags, recipe.directory, watched)
        bundle = _bundle(compiler)
        watched |= bundle.watched
        elf = link(compiler, {**objects, **bundle.objects})
        return read_contents(elf, bundle.interface, skipped_units=bundle.objects)

    identity = "image", compiler.identity(), sources, flags, recipe.directory, bundled_sources()
    contents, file = reuse(identity, build), recipe.attributes_file
    if release <= _LAST_WITHOUT_ATTRIBUTES:
        return Image(contents, {})
    return Image(contents, recipe.attributes, file.path if file else None)


def _bundle(compiler: Compiler) -> _Bundle:
    from doca_py._program.rv64.compiling import compile_objects
    from doca_py._program.rv64.elf import read_contents
    from doca_py._program.rv64.linking import link

    sources = bundled_sources()

    def build(watched: set[str]) -> _Bundle:
        objects = compile_objects(compiler, sources, [], os.sep, watched)
        interface = read_contents(link(compiler, objects)).interface.only_bundled()
        return _Bundle(objects, interface, frozenset(watched))

    return reuse(("bundle", compiler.identity(), sources), build)
