"""`doca-py bench`: latency and bandwidth."""

from __future__ import annotations

import csv
import json
import re
import sys
from typing import Any

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table

from doca_py import _open
from doca_py._choice import Backend
from doca_py._cli.common import backend_option, console, device_option, seconds_option
from doca_py._core.host_memory import LINE
from doca_py._device import Device
from doca_py._errors import Error
from doca_py._probes import environment
from doca_py._probes.bench import BENCHMARKS, Case, Measurement, cases, measure

_REPORT_VERSION = 1
_LARGEST = 256 << 20
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_NOT_A_CARD = "These figures are the fake's speed on this computer. They are not a card's."
_CSV_VERSIONS = ("model", "firmware", "doca_version", "flexio_version", "dpacc_version")


def _parse_size(text: str) -> int:
    """Bytes, from text such as 4096, 4K or 1MiB."""
    if match := re.fullmatch(r"\s*([0-9]{1,15}) ?(?:([KMG])I?)?B?\s*", text.upper()):
        return int(match[1]) * _UNITS[match[2] or ""]
    raise click.BadParameter(f"{text!r} is not a size such as 4096, 64K or 1M")


def _format_size(size: int) -> str:
    unit = next(unit for unit in reversed(_UNITS) if size % _UNITS[unit] == 0)
    return f"{size // _UNITS[unit]} {unit}iB" if unit else f"{size} B"


def _sizes(_: click.Context, __: click.Parameter, text: str) -> list[int]:
    sizes = sorted({_parse_size(part) for part in text.removesuffix(",").split(",")})
    for size in sizes:
        if size % LINE or not 0 < size <= _LARGEST:
            limits = f"from {LINE} B to {_format_size(_LARGEST)}"
            raise click.BadParameter(f"{size} is not a multiple of {LINE} {limits}")
    return sizes


@click.command(epilog=f"\b\nNAMES, by default all of them:\n  {'  '.join(BENCHMARKS)}")
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)), metavar="[NAMES]...")
@backend_option
@device_option
@click.option(
    "--sizes",
    default="64,1K,16K,256K,4M",
    show_default=True,
    callback=_sizes,
    help="Bytes to copy, with commas between them.",
)
@seconds_option("--seconds", 0.5, "About how long to spend on each row.")
@click.option("--format", "form", type=click.Choice(["table", "csv", "json"]), default="table")
def command(
    names: tuple[str, ...],
    backend: Backend | None,
    device: str | None,
    sizes: list[int],
    seconds: float,
    form: str,
) -> None:
    """Measure RPC and launch latency, and copy and window bandwidth."""
    with _open.open(backend, device=device) as opened:
        report: dict[str, Any] = {
            "version": _REPORT_VERSION,
            "note": _NOT_A_CARD if opened.backend == "fake" else None,
            "host": environment.describe_host(),
            "device": environment.describe_device(opened),
        }
        rows: list[Measurement] = []
        failures: list[str] = []
        try:
            with environment.lock_card(report["device"]):
                _measure_all(opened, cases(names, sizes), seconds, rows, failures)
        except KeyboardInterrupt:
            failures.append("interrupted")
        {"table": _table, "csv": _csv, "json": _json}[form]({**report, "failures": failures}, rows)
    if failures:
        raise click.ClickException("\n".join(failures))


def _measure_all(
    device: Device, plan: list[Case], seconds: float, rows: list[Measurement], failures: list[str]
) -> None:
    """Fills `rows` and `failures` as it goes, so that an interrupted run keeps what it has."""
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn()
    stderr = Console(stderr=True)
    # Drawn only between rows: a thread that redraws it would take time from the samples.
    settings: dict[str, Any] = {"auto_refresh": False, "disable": not stderr.is_terminal}
    with Progress(*columns, console=stderr, transient=True, **settings) as progress:
        task = progress.add_task("", total=len(plan))
        for done, case in enumerate(plan):
            label = f"{case.name} {_format_size(case.size)}" if case.size else case.name
            progress.update(task, completed=done, description=f"{label:26}", refresh=True)
            try:
                rows.append(measure(device, case, seconds))
            except Error as error:
                failures.append(f"{label}: {error}")


def _table(report: dict[str, Any], rows: list[Measurement]) -> None:
    headings = "Size", "Samples", "Median µs", "Min µs", "Max µs", "MB/s"
    table = Table("Benchmark", *(Column(text, justify="right") for text in headings), box=None)
    for name, size, samples, *figures in rows:
        cells = ("" if figure is None else f"{figure:,.1f}" for figure in figures)
        table.add_row(name, _format_size(size) if size else "", str(samples), *cells)
    out = console()
    out.print(report["note"] or environment.headline(report["device"]), style="bold")
    out.print(
        "doca_py {doca_py}, Python {python}, {system} on {machine}\n".format(**report["host"])
    )
    out.print(table)


def _csv(report: dict[str, Any], rows: list[Measurement]) -> None:
    """Each row carries the versions, so that it stays true when files are merged or cut up."""
    shared = {"version": report["version"], "backend": report["device"]["backend"]}
    shared |= {key: report["device"][key] for key in _CSV_VERSIONS}
    shared |= {**report["host"], "note": report["note"]}
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([*Measurement._fields, *shared])
    writer.writerows([*row, *shared.values()] for row in rows)


def _json(report: dict[str, Any], rows: list[Measurement]) -> None:
    click.echo(json.dumps({**report, "results": [row._asdict() for row in rows]}, indent=2))
