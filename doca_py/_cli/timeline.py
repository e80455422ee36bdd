"""`doca-py timeline`: draws a trace."""

from __future__ import annotations

from pathlib import Path

import click

from doca_py._cli.common import console, trying_to
from doca_py._trace import picture, spans

_MAX_MILLISECONDS = 1e12


def _microseconds(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    if value is None:
        return None
    if not 0 <= value <= _MAX_MILLISECONDS:
        raise click.BadParameter(f"{value} is not a time in a trace")
    return value * 1e3


@click.command("timeline")
@click.argument("trace", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The SVG file to write. By default TRACE with the suffix .svg.",
)
@click.option("--start", type=float, callback=_microseconds, metavar="MS", help="Draw from here.")
@click.option("--end", type=float, callback=_microseconds, metavar="MS", help="Draw up to here.")
def command(trace: Path, output: Path | None, start: float | None, end: float | None) -> None:
    """Draw a file from device.trace() as an SVG timeline."""
    if end is not None and end <= (start or 0):
        raise click.UsageError("--end must come after --start")
    drawing = picture.draw(spans.read(str(trace)), start, end)
    output = output or trace.with_suffix(".svg")
    with trying_to(f"write {output}"):
        if output.exists() and output.samefile(trace):
            raise click.UsageError("the picture would overwrite the trace; choose another -o")
        output.write_text(drawing, encoding="utf-8")
    console().print(f"Wrote {output}")
