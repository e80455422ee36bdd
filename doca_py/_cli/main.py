"""The command's entry point."""

from __future__ import annotations

import io
import signal
import sys
from importlib import import_module
from typing import Any

import click

from doca_py._driver.interrupts import SigtermAsInterrupt
from doca_py._errors import Error

_COMMANDS = (
    "demo",
    "build",
    "run",
    "sdk",
    "debug",
    "cflags",
    "info",
    "doctor",
    "build-ffi",
    "probe",
    "bench",
    "timeline",
)


class _Commands(click.Group):
    """Imports a subcommand only when it is wanted, and shows our errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"doca_py._cli.{cmd_name.replace('-', '_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with SigtermAsInterrupt() as sigterm:
            try:
                return super().invoke(ctx)
            except Error as error:
                raise click.ClickException(str(error)) from error
            finally:
                if sigterm.received:
                    click.echo("Terminated.", err=True)
                    sys.exit(128 + signal.SIGTERM)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="doca-py", prog_name="doca-py")
def main() -> None:
    """Build and run kernels for the BlueField DPA, on a card or on the fake."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file's name may hold letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
