"""`doca-py sdk`."""

from __future__ import annotations

from pathlib import Path

import click

from doca_py._cli.cflags import chosen_release, release_option
from doca_py._fake.capi.sdk.install import install, is_plain


@click.command("sdk")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@release_option
def command(folder: Path, release: str | None) -> None:
    """Write the stand-in SDK to DIR, for builds that hard-code /opt/mellanox.

    It replaces only what it wrote itself. Programs built with it run under `doca-py run`.
    """
    chosen = chosen_release(release)
    try:
        install(folder.absolute(), chosen)
    except OSError as error:
        raise click.ClickException(f"cannot write {error.filename}: {error.strerror}") from None
    click.echo(f"Wrote a stand-in for DOCA {chosen} to {folder}.")
    if not is_plain(folder.absolute()):
        click.echo(
            "Its path has a space or a special character, which breaks most builds.", err=True
        )
