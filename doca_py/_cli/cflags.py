"""`doca-py cflags`: the flags with which an editor understands a kernel."""

from __future__ import annotations

import json
import os
from pathlib import Path

import click

from doca_py._cli.common import trying_to
from doca_py._program.program import Recipe
from doca_py._program.rv64.compiler import editor_flags
from doca_py._releases import NEWEST, Release, named_release

release_option = click.option(
    "--release",
    metavar="VERSION",
    help=f"The fake's DOCA release. By default DOCA_PY_RELEASE, else {NEWEST}.",
)


@click.command("cflags")
@release_option
def command(release: str | None) -> None:
    """Print the flags that clang needs to read a kernel.

    There is one on each line, so `doca-py cflags > compile_flags.txt` sets up clangd.
    """
    click.echo("\n".join(editor_flags(chosen_release(release))))


def chosen_release(option: str | None) -> Release:
    return named_release(option, "--release") or NEWEST


def write_compile_commands(path: Path, recipe: Recipe, release: Release) -> None:
    """Add a program's C files to a compilation database, and keep its entries for other files."""
    flags = ["clang", *editor_flags(release), *recipe.flags(), "-c"]
    sources = [source for source in recipe.files if source.endswith(".c")]
    replaced = set(map(os.path.realpath, sources))
    try:
        old = path.read_bytes() if path.exists() else b""
        entries = [
            entry
            for entry in json.loads(old.strip() or "[]")
            if os.path.realpath(os.path.join(entry["directory"], entry["file"])) not in replaced
        ]
    except (ValueError, KeyError, TypeError, OSError) as error:
        problem = f"{path} is not a compilation database, so it was left alone ({error})"
        raise click.ClickException(problem) from None
    entries += [{"directory": os.getcwd(), "file": s, "arguments": [*flags, s]} for s in sources]
    text = json.dumps(entries, indent=2, ensure_ascii=False) + "\n"
    with trying_to(f"write {path}"):
        path.write_bytes(text.encode(errors="surrogateescape"))
