"""A program's source files and options. A backend builds it on first use."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from doca_py import _arguments as arguments
from doca_py._errors import ArgumentValueError, BuildError
from doca_py._program.building import cache, inputs
from doca_py._program.building.attributes import AttributesFile, check_attributes
from doca_py._program.building.inputs import Attributes, PathLike
from doca_py._program.building.paths import PROGRAM_DIR, is_inside, kernels_dir
from doca_py._program.building.reuse import Digests, changed_files
from doca_py._program.building.warn import show_warning

T = TypeVar("T")


class Recipe(NamedTuple):
    """A program's sources and options. Paths are absolute."""

    files: tuple[str, ...]
    include_dirs: tuple[str, ...]
    defines: tuple[str, ...]
    """Each as `NAME` or `NAME=VALUE`."""
    cflags: tuple[str, ...]
    directory: str
    """The base of relative paths in `cflags`."""
    attributes: Attributes
    signatures: str
    text: tuple[str, bytes] | None = None
    """The file name and content of a source given as text."""
    archive: str | None = None
    app_name: str = ""
    attributes_file: AttributesFile | None = None

    def flags(self) -> list[str]:
        includes = [f"-I{directory}" for directory in self.include_dirs]
        return [*includes, *(f"-D{define}" for define in self.defines), *self.cflags]

    def sources(self) -> list[str]:
        """The files to compile. Text goes to a file, so that errors name one that can be opened."""
        return [cache.store_file(*self.text)] if self.text else list(self.files)


class Program:
    """C and assembly source files that make up one DPA app, with the bundled kernels.

    `include_dirs`, `defines` and `cflags` go to the compiler. `attributes` are the app's features:
    the path of its YAML file, or a dict such as `{"Generating_Empty_CQE": False}`. `signatures`
    holds C prototypes of the kernels, for a dpacc build whose signatures cannot be read in any
    other way.
    """

    def __init__(
        self,
        *sources: PathLike,
        include_dirs: PathLike | Iterable[PathLike] = (),
        defines: Mapping[str, int | str | None] | None = None,
        cflags: str | Iterable[str] = (),
        attributes: Attributes | PathLike | None = None,
        signatures: str | Iterable[str] = (),
    ) -> None:
        flags = inputs.check_cflags(cflags)
        features, attributes_file = check_attributes(attributes)
        self._recipe = Recipe(
            files=inputs.check_sources(sources),
            include_dirs=inputs.check_directories(include_dirs),
            defines=inputs.check_defines(defines),
            cflags=flags,
            directory=os.getcwd() if flags else os.sep,
            attributes=features,
            attributes_file=attributes_file,
            signatures=inputs.check_signatures(signatures),
        )
        self._builds: dict[object, tuple[Any, Digests]] = {}
        self._locks: dict[int, threading.RLock] = {}

    @classmethod
    def from_source(cls, text: str | bytes, *, name: str = "kernel.c", **options: Any) -> Program:
        """A program from C text. `name` is its file's name; the other options are Program's."""
        program = cls(**options)
        program._recipe = program._recipe._replace(text=inputs.check_text(text, name))
        return program

    @classmethod
    def from_archive(
        cls,
        path: PathLike,
        *,
        app_name: str,
        signatures: str | Iterable[str] = (),
        include_dirs: PathLike | Iterable[PathLike] = (),
    ) -> Program:
        """A program that dpacc has already built, with `--app-name=app_name`. It needs a card.

        `signatures` is needed unless the archive has debug information; `include_dirs` serves its
        `#include` lines.
        """
        if not inputs.is_identifier(arguments.instance(app_name, str, "app_name")):
            raise ArgumentValueError(f"app_name must be a C identifier, and {app_name!r} is not")
        archive = inputs.check_path(path, "path")
        if not os.path.isfile(archive):
            raise BuildError(f"{archive}: no such archive", file=archive)
        program = cls(signatures=signatures, include_dirs=include_dirs)
        program._recipe = program._recipe._replace(archive=archive, app_name=app_name)
        return program

    def __repr__(self) -> str:
        recipe = self._recipe
        paths = recipe.text[:1] if recipe.text else [recipe.archive] if recipe.archive else None
        names = ", ".join(os.path.basename(path) for path in paths or recipe.files)
        return f"<Program {names or 'of the bundled kernels'}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), {"_recipe": self._recipe}

    def _build(self, build: Callable[..., tuple[T, Digests]], *options: Hashable) -> T:
        """Call `build(recipe, *options)` once, so that all users of this Program run one code."""
        key = build, options
        # A lock for each process: after a fork, no thread would release the parent's.
        with self._locks.setdefault(os.getpid(), threading.RLock()):
            if key not in self._builds:
                built, digests = build(self._recipe, *options)
                self._builds[key] = built, self._own_files(digests)
            result: T = self._builds[key][0]
        if changed := ", ".join(changed_files(self._builds[key][1])):
            show_warning(
                f"{self!r} still runs its old code: {changed} changed after it was built. "
                "Make a new Program to build it again"
            )
        return result

    def _own_files(self, digests: Digests) -> Digests:
        """The user's files among a build's inputs."""
        ours = PROGRAM_DIR, kernels_dir(), cache.directory()
        files: Digests = {
            path: digest
            for path, digest in digests.items()
            if digest and not any(is_inside(path, folder) for folder in ours)
        }
        if file := self._recipe.attributes_file:
            files[file.path] = cache.key_of(file.content)
        return files
