"""Options and output that several subcommands share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click
from rich.console import Console

F = TypeVar("F", bound=Callable[..., Any])

_DAY = 86400

backend_option = click.option(
    "--backend",
    type=click.Choice(["native", "fake"]),
    help="By default DOCA_PY_BACKEND, else the card if there is one.",
)
device_option = click.option("--device", help="A PCI address or an IB name.")


def seconds_option(name: str, default: float, meaning: str) -> Callable[[F], F]:
    def check(_: click.Context, __: click.Parameter, seconds: float) -> float:
        if not 0 < seconds <= _DAY:
            raise click.BadParameter(f"{seconds} is not more than 0 and at most {_DAY}")
        return seconds

    settings: dict[str, Any] = {"default": default, "show_default": True, "metavar": "SECONDS"}
    return click.option(name, type=float, callback=check, help=meaning, **settings)


def console() -> Console:
    """A console that prints users' text as it is: no markup, no emoji codes, no rewrapping."""
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def trying_to(action: str) -> Iterator[None]:
    """Show an OSError as "cannot <action>: <reason>"."""
    try:
        yield
    except OSError as error:
        raise click.ClickException(f"cannot {action}: {error.strerror}") from None
