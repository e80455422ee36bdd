"""`doca-py demo`: a copy through async ops and a transform through a window, both checked."""

from __future__ import annotations

import hashlib
import random
from typing import BinaryIO

import click

from doca_py import _open
from doca_py._choice import Backend
from doca_py._cli.common import backend_option, console, device_option
from doca_py._probes import selftest

_MAX_FILE_SIZE = 256 * 2**20
_GENERATED_SIZE = 2**20


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@backend_option
@device_option
def command(file: BinaryIO | None, backend: Backend | None, device: str | None) -> None:
    """Copy FILE (or generated data) on the DPA, and transform a buffer through a window."""
    data = file.read(_MAX_FILE_SIZE + 1) if file else random.Random(0).randbytes(_GENERATED_SIZE)
    source = click.format_filename(file.name) if file else "generated data"
    if not data:
        raise click.ClickException(f"{source} is empty, so there is nothing to copy")
    if len(data) > _MAX_FILE_SIZE:
        raise click.ClickException(f"{source} is over the demo's {_MAX_FILE_SIZE >> 20} MiB limit")
    out = console()
    with _open.open(backend, device=device) as opened:
        where = "a simulation, not a card" if opened.backend == "fake" else opened.info.name
        out.print(f"Backend: {opened.backend} ({where})", style="bold")
        digest = hashlib.sha256(selftest.copy(opened, data)).hexdigest()
        out.print(f"ok  memcpy kernel: {len(data):,} bytes of {source}, SHA-256 {digest[:16]}")
        scaled = selftest.window(opened)
        out.print(f"ok  window kernel: {len(scaled)} numbers tripled to {scaled[:4]} ...")
