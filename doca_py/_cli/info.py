"""`doca-py info`: the devices and what they can do."""

from __future__ import annotations

import json

import click
from rich.table import Table

from doca_py._choice import Backend
from doca_py._cli.common import backend_option, console
from doca_py._core.discovery import DeviceInfo, as_dict
from doca_py._open import devices

_REPORT_VERSION = 1


@click.command()
@backend_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(backend: Backend | None, as_json: bool) -> None:
    """List devices and their capabilities."""
    found = devices(backend)
    if as_json:
        entries = [as_dict(info) for info in found]
        click.echo(json.dumps({"version": _REPORT_VERSION, "devices": entries}, indent=2))
        return
    if not found:
        raise click.ClickException("DOCA lists no devices. `doca-py doctor` can tell why.")
    for info in found:
        table = Table.grid("", "", padding=(0, 2))
        for label, value in _rows(info):
            if value is not None:
                table.add_row(f"  {label}", value)
        console().print(f"{info.name} at {info.pci_address}, {info.backend} backend", style="bold")
        console().print(table)


def _rows(info: DeviceInfo) -> list[tuple[str, str | None]]:
    rows = [("Model", info.model), ("DPA", "yes" if info.has_dpa else "no")]
    if limits := info.limits:
        layout = f"{limits.cores} cores of {limits.eus_per_core}"
        rows += [
            ("Execution units", f"{limits.eus} usable, in {layout}"),
            ("Threads per launch", str(limits.max_threads_per_launch)),
            ("Run-time limit", f"{limits.max_run_time} s"),
        ]
    return [
        *rows,
        ("Firmware", info.firmware),
        ("DOCA", info.doca_version),
        ("FlexIO", info.flexio_version),
        ("dpacc", info.dpacc_version),
    ]
