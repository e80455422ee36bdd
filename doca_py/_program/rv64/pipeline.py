"""The fake's build on a cache miss: compile, link, read and check."""

from __future__ import annotations

import os
from typing import NamedTuple

from doca_py._program.building.paths import bundled_sources
from doca_py._program.building.reuse import reuse
from doca_py._program.rv64.card_limits import check_image
from doca_py._program.rv64.compiler import Compiler
from doca_py._program.rv64.compiling import compile_objects, read_macros
from doca_py._program.rv64.elf import read_image
from doca_py._program.rv64.image import Image
from doca_py._program.rv64.linking import link
from doca_py._program.types.interface import ProgramInterface


class Bundle(NamedTuple):
    """The bundled kernels, compiled once with our own flags and linked into every program."""

    objects: dict[str, bytes]
    interface: ProgramInterface
    watched: frozenset[str]
    warnings: list[str]


def build_from_sources(
    compiler: Compiler, sources: list[str], flags: list[str], directory: str, watched: set[str]
) -> tuple[Image, list[str]]:
    """The executable of these sources and the bundled kernels, and the build's warnings."""
    warnings: list[str] = []
    objects = compile_objects(compiler, sources, flags, directory, watched, warnings)
    bundle = build_bundle(compiler)
    watched |= bundle.watched
    elf = link(compiler, {**objects, **bundle.objects}, warnings, bundled=bundle.objects)
    image = read_image(elf, bundle.interface, skipped_units=bundle.objects)
    macros = read_macros(compiler, sources, flags, directory)
    image.interface = image.interface._replace(macros=macros)
    return image, [*warnings, *bundle.warnings, *check_image(image)]


def build_bundle(compiler: Compiler) -> Bundle:
    sources = bundled_sources()

    def build(watched: set[str]) -> Bundle:
        warnings: list[str] = []
        objects = compile_objects(compiler, sources, [], os.sep, watched, warnings)
        interface = read_image(link(compiler, objects, warnings)).interface
        return Bundle(objects, interface, frozenset(watched), warnings)

    return reuse(("bundle", compiler.identity(), sources), build)
