"""`doca-py doctor`."""

from __future__ import annotations

import json
import signal
import subprocess
import sys
from contextlib import suppress

import click
from rich.text import Text

from doca_py._cli.common import console, device_option
from doca_py._native.diagnosis import Check, diagnose

_STEP_LIMIT = 180
"""Seconds for one live step, with its dpacc build."""
_TEARDOWN_LIMIT = 8

_CURES = {
    "rpc": "Run on the Arm cores in DPU mode. In NIC mode run on the host, and assign execution "
    "units with dpaeumgmt. Stop other DPA programs, try as root, and see dmesg.",
    "notify": "RPCs work, but a notified thread did not report back. See that this function has a "
    "free execution unit (dpaeumgmt) and that no other process holds it, and see dmesg.",
    "copy": "Raise `ulimit -l`. If the data is wrong, avoid async copies and streams on this "
    "release, and report it with `doca-py doctor --json`.",
    "window": "A DPA reaches the memory of the side that owns the card: run on the Arm cores "
    "in DPU mode, and on the host in NIC mode.",
}
_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red"}


@click.command("doctor")
@device_option
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(device: str | None, as_json: bool) -> None:
    """Check the card and the SDK, and say how to cure what is wrong."""
    checks = diagnose()
    has_dpa = any(check.name == "dpa" and check.status == "ok" for check in checks)
    checks += _live_checks(device, checks, has_dpa)
    healthy = all(check.status != "failed" for check in checks)
    backend = "native" if has_dpa else "fake" if healthy else None
    if as_json:
        listed = [check._asdict() for check in checks]
        report = {"version": 1, "ok": healthy, "backend": backend, "checks": listed}
        click.echo(json.dumps(report, indent=2))
    else:
        _show(checks, healthy, has_dpa)
    sys.exit(0 if healthy else 1)


def _live_checks(device: str | None, checks: list[Check], has_dpa: bool) -> list[Check]:
    has_dpacc = any(check.name == "dpacc" and check.status == "ok" for check in checks)
    if not (has_dpa and has_dpacc):
        reason = "needs dpacc" if has_dpa else "needs dpa"
        return [Check(step, "skipped", reason) for step in _CURES]
    first, *others = _CURES
    rpc = _try(first, device)
    if rpc.status != "ok":
        return [rpc, *(Check(step, "skipped", f"needs {first}") for step in others)]
    return [rpc, *(_try(step, device) for step in others)]


def _try(step: str, device: str | None) -> Check:
    """Run a step in a process of its own, since it may hang or crash inside C."""
    arguments = [sys.executable, "-m", "doca_py._probes.selftest", step, device or ""]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        try:
            detail = child.communicate(timeout=_STEP_LIMIT)[1].decode(errors="replace").strip()
        except subprocess.TimeoutExpired:
            return Check(step, "failed", f"no answer in {_STEP_LIMIT} s", _CURES[step])
        finally:
            _stop(child)
    if child.returncode == 0:
        return Check(step, "ok", "works")
    if child.returncode < 0:
        detail = f"crashed: {signal.strsignal(-child.returncode)}\n{detail}".strip()
    return Check(step, "failed", detail, _CURES[step])


def _stop(child: subprocess.Popen[bytes]) -> None:
    """Let a step that still runs close its device, and kill it only if it does not."""
    child.terminate()
    try:
        with suppress(subprocess.TimeoutExpired):
            child.wait(_TEARDOWN_LIMIT)
    finally:
        child.kill()


def _show(checks: list[Check], healthy: bool, has_dpa: bool) -> None:
    out = console()
    width = max(len(check.name) for check in checks) + 2
    indent = "\n" + " " * (width + 9)
    for check in checks:
        lines = check.detail.splitlines() + ([f"-> {check.cure}"] if check.cure else [])
        status = Text(f"{check.status:9}", _STYLES.get(check.status, "dim"))
        out.print(Text.assemble(status, check.name.ljust(width), indent.join(lines)))
    if not healthy:
        out.print("\nThe card is not ready. Start with the first failure.")
    elif has_dpa:
        out.print("\nThe card is ready.")
    else:
        out.print("\nThere is no DPA here, so doca_py uses the fake, which needs none of this.")
