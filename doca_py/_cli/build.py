"""`doca-py build`: builds a program and lists its kernels."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import click

from doca_py._cli.cflags import chosen_release, release_option, write_compile_commands
from doca_py._cli.common import console, trying_to
from doca_py._errors import DpaWarning
from doca_py._program.building.inputs import check_cflags
from doca_py._program.program import Program
from doca_py._program.types.interface import ProgramInterface, is_bundled
from doca_py._releases import Release


class _Result(NamedTuple):
    interface: ProgramInterface
    elf: bytes | None
    unmodelled: Mapping[str, list[str]]


@click.command("build")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("-I", "include_dirs", metavar="DIR", multiple=True, help="An include folder.")
@click.option("-D", "defines", metavar="NAME[=VALUE]", multiple=True, help="A macro.")
@click.option("--cflags", metavar="FLAGS", multiple=True, help='Compiler flags, as in "-O0 -Wall".')
@click.option("--attributes", metavar="FILE", help="The app's attributes, as YAML.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the DPA executable, an ELF file with debug information.",
)
@click.option(
    "--compile-commands",
    is_flag=True,
    help="Add the files to compile_commands.json in this folder, for clangd.",
)
@click.option(
    "--backend",
    type=click.Choice(["native", "fake"]),
    default="fake",
    show_default=True,
    help="native builds with dpacc, which needs the SDK but no card.",
)
@release_option
def command(
    files: tuple[str, ...],
    include_dirs: tuple[str, ...],
    defines: tuple[str, ...],
    cflags: tuple[str, ...],
    attributes: str | None,
    output: Path | None,
    compile_commands: bool,
    backend: str,
    release: str | None,
) -> None:
    """Build C files as one program, and list its kernels.

    With no FILE, build the bundled kernels.
    """
    if release and backend == "native":
        raise click.UsageError("--release is for the fake; dpacc builds for the installed release")
    if output and output.suffix in (".c", ".h", ".s", ".S"):
        raise click.UsageError(f"-o takes the name of the executable, and {output} is a source's")
    macros = [define.partition("=") for define in defines]
    program = Program(
        *files,
        include_dirs=include_dirs,
        defines={name: value if equals else None for name, equals, value in macros},
        cflags=[flag for text in cflags for flag in check_cflags(text)],
        attributes=attributes,
    )
    if compile_commands:  # First, since an editor is needed most for code that does not build.
        database = Path("compile_commands.json")
        write_compile_commands(database, program._recipe, chosen_release(release))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DpaWarning)
        if backend == "native":
            result = _build_native(program)
        else:
            result = _build_fake(program, chosen_release(release))
    for warning in caught:
        click.echo(warning.message, err=True)
    _list_kernels(result, bundled=not files)
    if output:
        if result.elf is None:
            raise click.ClickException("dpacc's archive holds no plain ELF file; try dpacc-extract")
        with trying_to(f"write {output}"):
            output.write_bytes(result.elf)


def _list_kernels(result: _Result, *, bundled: bool) -> None:
    out = console()
    names = [name for name in result.interface.kernels if bundled or not is_bundled(name)]
    for name in names:
        signature = result.interface.kernels[name]
        out.print(f"__dpa_{signature.kind}__".ljust(14), str(signature))
        if calls := result.unmodelled.get(name):
            out.print(f"    not modelled by the fake: {', '.join(calls)}", style="yellow")
    if not names:
        out.print("The program built, but has no function marked __dpa_rpc__ or __dpa_global__.")


def _build_fake(program: Program, release: Release) -> _Result:
    from doca_py._fake.driver import is_modelled
    from doca_py._program.rv64.clang import build_image
    from doca_py._program.rv64.reach import reachable_imports

    image = build_image(program, release)
    unmodelled = {
        kernel: sorted(call for call in calls if not is_modelled(call))
        for kernel, calls in reachable_imports(image).items()
    }
    return _Result(image.interface, image.elf, unmodelled)


def _build_native(program: Program) -> _Result:
    from doca_py._program.dpacc.build import build_library

    library = build_library(program)
    return _Result(library.interface, library.device_elf, {})
