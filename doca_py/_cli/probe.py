"""`doca-py probe`: test the fake's assumptions on a card."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click
from rich.text import Text

from doca_py._choice import Backend
from doca_py._cli.common import backend_option, console, device_option, seconds_option, trying_to
from doca_py._probes import environment
from doca_py._probes.context import RISKS, SAFE
from doca_py._probes.isolation import Outcome
from doca_py._probes.runner import Result, Runner, catalogue, select

_INTERRUPTED = 130
_STYLES = {"same": "green", "differs": "bold yellow", "unsettled": "bold red", "fake-only": "dim"}
_INDENT = " " * 11


@click.command()
@click.argument("names", nargs=-1)
@backend_option
@device_option
@click.option(
    "--rdma-device",
    envvar="DOCA_PY_RDMA_DEVICE",
    show_envvar=True,
    help="A second function for the RDMA probes, as the card's Arm cores need.",
)
@click.option(
    "--wire",
    envvar="DOCA_PY_WIRE",
    show_envvar=True,
    help="The network interface that is cabled to the card's port, for probes that send frames.",
)
@click.option(
    "--risk",
    type=click.Choice(RISKS),
    default=SAFE,
    help="Also run the probes that can kill their own context or process, or also those that can "
    "leave the card in need of a reset.",
)
@seconds_option("--timeout", 60, "The time limit of one probe. Those that must run long get more.")
@click.option(
    "--json",
    "path",
    type=click.Path(dir_okay=False, resolve_path=True, path_type=Path),
    help="Write a report here, to attach to a bug report.",
)
@click.option("--list", "only_list", is_flag=True, help="List the probes, and run none.")
def command(
    names: tuple[str, ...],
    backend: Backend | None,
    device: str | None,
    rdma_device: str | None,
    wire: str | None,
    risk: str,
    timeout: float,
    path: Path | None,
    only_list: bool,
) -> None:
    """Test the fake's assumptions on a card.

    Runs the probes in NAMES, or else all that --risk allows.
    """
    if only_list:
        for probe in select(names, RISKS[-1]):
            console().print(f"{probe.name:32}{probe.risk:15}{probe.question}")
        return
    runner = Runner(select(names, risk), device, rdma_device, timeout, wire)
    runner.find_card(backend)
    with environment.lock_card(runner.card):
        runner.prepare()
        _save(runner, path)
        _introduce(runner, backend or os.environ.get("DOCA_PY_BACKEND"))
        _run_all(runner, path)
    left_out = 0 if names else len(catalogue()) - len(runner.probes)
    _conclude(runner, path, f"{left_out} more need a higher --risk." if left_out else "")
    if runner.lost:
        raise click.ClickException(f"{runner.lost}\n`doca-py doctor` may tell more.")


def _run_all(runner: Runner, path: Path | None) -> None:
    try:
        for probe in runner.probes:
            if runner.lost:
                break
            result = runner.run(probe)
            # After every probe, since the next may take the whole machine down.
            _save(runner, path)
            _show(result)
    except KeyboardInterrupt:
        _conclude(runner, path, "Interrupted.")
        sys.exit(_INTERRUPTED)


def _save(runner: Runner, path: Path | None) -> None:
    """Replace the report in one step, so that the file is whole whenever the run ends."""
    if path is None:
        return
    if path.exists() and not path.is_file():
        raise click.ClickException(f"cannot write {path}: it is not an ordinary file")
    draft = path.with_name(f".doca_py-{os.getpid()}.json")
    try:
        with trying_to(f"write {path}"):
            with draft.open("w", encoding="utf-8") as file:
                print(json.dumps(runner.report(), indent=2), file=file, flush=True)
                os.fsync(file.fileno())
            draft.replace(path)
    finally:
        if draft.exists():
            draft.unlink()


def _introduce(runner: Runner, backend: str | None) -> None:
    why = "The fake was asked for" if backend else "There is no card here"
    no_card = f"{why}: these are only the fake's answers."
    console().print(environment.headline(runner.card) if runner.card else no_card, end="\n\n")


def _show(result: Result) -> None:
    out, (probe, fake, card) = console(), result
    out.print(Text.assemble((f"{result.verdict:11}", _STYLES[result.verdict]), probe.name))
    if result.verdict == "same":
        return
    lines = [probe.question]
    for name in {**fake.facts, **(card.facts if card else {})}:
        if card is None:
            lines.append(f"  {name}: {_fact(fake, name)}")
        elif _fact(card, name) != _fact(fake, name):
            lines.append(f"  {name}: card {_fact(card, name)}, fake {_fact(fake, name)}")
    for side, outcome in (("card", card), ("fake", fake)):
        if outcome and outcome.status != "completed":
            lines += f"  on the {side}: {outcome.status}: {outcome.reason}".splitlines()[:3]
    out.print("\n".join(_INDENT + line for line in lines))


def _fact(outcome: Outcome, name: str) -> str:
    value: Any = outcome.facts.get(name, "not reached")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else json.dumps(value)


def _conclude(runner: Runner, path: Path | None, afterword: str) -> None:
    _save(runner, path)
    counts = Counter(result.verdict for result in runner.results)
    tally = "".join(f", {counts[verdict]} {verdict}" for verdict in _STYLES if counts[verdict])
    out = console()
    out.print(f"\n{len(runner.results)} of {len(runner.probes)} run{tally}. {afterword}".rstrip())
    if path:
        out.print(f"The report is in {click.format_filename(path)}.")
    elif counts["differs"]:
        out.print("Run again with --json PATH for a report to attach to a bug report.")
