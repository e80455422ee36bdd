"""`doca-py build`: builds a program and lists its kernels."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping

import click

from doca_py._cli.common import console
from doca_py._errors import DpaWarning
from doca_py._program.program import Program
from doca_py._program.types.interface import ProgramInterface, is_bundled
from doca_py._releases import NEWEST, Release, parse_release


@click.command("build")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("-I", "include_dirs", metavar="DIR", multiple=True, help="An include folder.")
@click.option("-D", "defines", metavar="NAME[=VALUE]", multiple=True, help="A macro.")
@click.option(
    "--backend",
    type=click.Choice(["native", "fake"]),
    default="fake",
    show_default=True,
    help="native builds with dpacc, which needs the SDK but no card.",
)
@click.option(
    "--release",
    metavar="VERSION",
    help=f"The fake's DOCA release. By default DOCA_PY_RELEASE, else {NEWEST}.",
)
@click.option("--attributes", metavar="FILE", help="The app's attributes, as YAML.")
def command(
    files: tuple[str, ...],
    include_dirs: tuple[str, ...],
    defines: tuple[str, ...],
    backend: str,
    release: str | None,
    attributes: str | None,
) -> None:
    """Build C files as one program, and list its kernels.

    With no FILE, build the bundled kernels.
    """
    if release and backend == "native":
        raise click.UsageError("--release is for the fake; dpacc builds for the installed release")
    macros = [define.partition("=") for define in defines]
    program = Program(
        *files,
        include_dirs=include_dirs,
        defines={name: value if equals else None for name, equals, value in macros},
        attributes=attributes,
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DpaWarning)
        if backend == "native":
            interface, unmodelled = _build_native(program)
        else:
            interface, unmodelled = _build_fake(program, _release(release))
    for warning in caught:
        click.echo(warning.message, err=True)
    own = [name for name in interface.kernels if not is_bundled(name)]
    out = console()
    for name in own if files else interface.kernels:
        signature = interface.kernels[name]
        out.print(f"__dpa_{signature.kind}__".ljust(14), str(signature))
        if calls := unmodelled.get(name):
            out.print(f"    not modelled by the fake: {', '.join(calls)}", style="yellow")
    if files and not own:
        out.print("The program built, but has no function marked __dpa_rpc__ or __dpa_global__.")


def _release(option: str | None) -> Release:
    if option is not None:
        return parse_release(option, "--release")
    return parse_release(os.environ.get("DOCA_PY_RELEASE") or str(NEWEST), "DOCA_PY_RELEASE")


def _build_fake(
    program: Program, release: Release
) -> tuple[ProgramInterface, Mapping[str, list[str]]]:
    from doca_py._fake.abi.device_calls import is_modelled
    from doca_py._program.rv64.clang import build_image
    from doca_py._program.rv64.reach import reachable_imports

    image = build_image(program, release)
    return image.interface, {
        kernel: sorted(call for call in calls if not is_modelled(call))
        for kernel, calls in reachable_imports(image).items()
    }


def _build_native(program: Program) -> tuple[ProgramInterface, Mapping[str, list[str]]]:
    from doca_py._program.dpacc.build import build_library

    return build_library(program).interface, {}
