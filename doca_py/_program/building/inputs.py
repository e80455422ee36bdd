"""Checks of what a user passes to Program."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from doca_py._errors import ArgumentTypeError, ArgumentValueError, BuildError
from doca_py._program.building.limits import MAX_SOURCE_BYTES, mebibytes

PathLike: TypeAlias = str | os.PathLike[str]
Attributes = Mapping[str, bool | int]

_SUFFIXES = (".c", ".S", ".s")


def is_identifier(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def check_path(path: Any, what: str) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise ArgumentTypeError(f"{what} must be a path, not {type(path).__name__}")
    text = os.fsdecode(path)
    if not text or any(character in text for character in "\0\n\r"):
        raise ArgumentValueError(
            f"{what} must be a path on one line, not {text[:60]!r}; "
            "for C text, use Program.from_source()"
        )
    text = os.path.expanduser(text)
    # abspath() would drop "link/..", which need not lead back to where it started.
    return os.path.realpath(text) if ".." in text.split(os.sep) else os.path.abspath(text)


def check_sources(sources: Iterable[Any]) -> tuple[str, ...]:
    paths: dict[str, str] = {}
    for source in sources:
        if isinstance(source, list | tuple):
            raise ArgumentTypeError("each source is an argument of its own: Program(*paths)")
        path = check_path(source, "a source")
        if not os.path.isfile(path):
            problem = "not a regular file" if os.path.exists(path) else "no such source file"
            hint = "; for C text, use Program.from_source()" if "{" in path else ""
            raise BuildError(f"{path}: {problem}{hint}", file=path)
        _check_source(path, os.path.getsize(path))
        paths.setdefault(os.path.realpath(path), path)
    return tuple(paths.values())


def check_text(text: Any, name: Any) -> tuple[str, bytes]:
    if not isinstance(text, str | bytes):
        raise ArgumentTypeError(f"the source must be str or bytes, not {type(text).__name__}")
    if not isinstance(name, str) or not name.isprintable() or os.sep in name or len(name) > 60:
        raise ArgumentValueError(f"name must be a short file name with no folder, not {name!r}")
    data = text.encode(errors="replace") if isinstance(text, str) else text
    _check_source(name, len(data))
    return name, data


def _check_source(path: str, size: int) -> None:
    if not path.endswith(_SUFFIXES):
        hint = "; for a dpacc archive, use Program.from_archive()" if path.endswith(".a") else ""
        raise BuildError(f"{path}: a source is C (.c) or assembly (.S, .s){hint}", file=path)
    if size > MAX_SOURCE_BYTES:
        raise BuildError(
            f"{path}: {size} bytes is past the limit of {mebibytes(MAX_SOURCE_BYTES)} for a source",
            file=path,
        )


def check_directories(directories: Any) -> tuple[str, ...]:
    if isinstance(directories, str | bytes | os.PathLike):
        directories = [directories]
    return tuple(
        check_path(item, "an include folder") for item in _items(directories, "include_dirs")
    )


def check_defines(defines: Any) -> tuple[str, ...]:
    if defines is not None and not isinstance(defines, Mapping):
        raise ArgumentTypeError(f"defines must be a dict, not {type(defines).__name__}")
    checked = []
    for name, value in (defines or {}).items():
        if not isinstance(name, str) or not _is_macro_head(name):
            raise ArgumentValueError(f"{name!r} is not the name of a C macro")
        if hasattr(value, "__index__"):
            value = str(int(value))
        if value is not None and not isinstance(value, str):
            raise ArgumentTypeError(
                f"the define {name} must be an int, a str or None, not {type(value).__name__}"
            )
        if value and (any(character in value for character in "\0\n\r") or value.endswith("\\")):
            raise ArgumentValueError(f"the define {name} must fit on one line")
        checked.append(name if value is None else f"{name}={value}")
    return tuple(checked)


def _is_macro_head(text: str) -> bool:
    """Whether it is `NAME` or `NAME(a, b)`."""
    name, parenthesis, rest = text.partition("(")
    parameters = [part.strip(" ") for part in rest[:-1].split(",")]
    well_formed = rest.endswith(")") and all(
        p in ("", "...") or is_identifier(p) for p in parameters
    )
    return is_identifier(name) and (not parenthesis or well_formed)


def check_cflags(cflags: Any) -> tuple[str, ...]:
    if isinstance(cflags, str):
        import shlex

        try:
            cflags = shlex.split(cflags)
        except ValueError as error:
            raise ArgumentValueError(f"cflags cannot be split into words: {error}") from None
    flags = _strings(cflags, "cflags")
    if any(character in flag for flag in flags for character in "\0\n\r"):
        raise ArgumentValueError("each of cflags must fit on one line")
    return tuple(flags)


def check_signatures(signatures: Any) -> str:
    pieces = [signatures] if isinstance(signatures, str) else _strings(signatures, "signatures")
    # A prototype may come without its semicolon, and a spare one is harmless.
    return "".join(f"{piece}\n;\n" for piece in pieces)


def _items(values: Any, what: str) -> list[Any]:
    if values is not None and (not isinstance(values, Iterable) or isinstance(values, Mapping)):
        raise ArgumentTypeError(f"{what} must be a list, not {type(values).__name__}")
    return list(values or ())


def _strings(values: Any, what: str) -> list[str]:
    items = _items(values, what)
    for item in items:
        if not isinstance(item, str):
            raise ArgumentTypeError(f"{what} must hold only str, not {type(item).__name__}")
    return items
