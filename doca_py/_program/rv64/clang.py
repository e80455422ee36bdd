"""Builds a Program for the fake. On a cache hit, nothing that compiles or parses is imported."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from doca_py._errors import BackendError
from doca_py._program.building import cache
from doca_py._program.building.attributes import DEFAULT_ATTRIBUTES, warn_of_lost_features
from doca_py._program.building.forking import NO_FORK
from doca_py._program.building.inputs import Attributes
from doca_py._program.building.paths import bundled_sources, without_bundled
from doca_py._program.building.reuse import Digests, reuse, reuse_with_digests
from doca_py._program.building.warn import show_tool_warnings
from doca_py._program.program import Program, Recipe
from doca_py._program.rv64.compiler import find_compiler
from doca_py._program.rv64.image import Image
from doca_py._releases import NEWEST, Release

_LAST_WITHOUT_ATTRIBUTES = (3, 1)
"""Reported: its dpacc has no tool for attributes, and notifications work without them."""


def build_image(program: Program, release: Release = NEWEST, flags: Iterable[str] = ()) -> Image:
    """The program and the bundled kernels as one RV64 executable.

    `flags` are the fake's own, for the program's sources only. The user's `cflags` override them.
    """
    return program._build(_build, release, tuple(flags))


def image_from_elf(data: bytes, attributes: Attributes = DEFAULT_ATTRIBUTES) -> Image:
    """An image of an executable that `linking.link` made."""

    def read(_watched: set[str]) -> Image:
        from doca_py._program.rv64.elf import read_image

        return read_image(data)

    return replace(reuse(("contents", cache.key_of(data)), read), attributes=attributes)


def _build(recipe: Recipe, release: Release, own_flags: tuple[str, ...]) -> tuple[Image, Digests]:
    if recipe.archive:
        raise BackendError(
            f"{recipe.archive} was built by dpacc and runs only on a card; "
            "the fake needs the C sources, as in Program('kernels.c')"
        )
    compiler = find_compiler(release)
    sources, flags = without_bundled(recipe.sources()), [*own_flags, *recipe.flags()]

    def build(watched: set[str]) -> tuple[Image, list[str]]:
        with NO_FORK:
            from doca_py._program.rv64.pipeline import build_from_sources

        return build_from_sources(compiler, sources, flags, recipe.directory, watched)

    identity = "image", compiler.identity(), sources, flags, recipe.directory, bundled_sources()
    (image, warnings), digests = reuse_with_digests(identity, build)
    show_tool_warnings(warnings)
    file = recipe.attributes_file
    if release <= _LAST_WITHOUT_ATTRIBUTES:
        warn_of_lost_features(f"DOCA {release}", recipe.attributes, file)
        return replace(image, attributes={}), digests
    path = file.path if file else None
    return replace(image, attributes=recipe.attributes, attributes_file=path), digests
