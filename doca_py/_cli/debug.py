"""`doca-py debug`: runs a command with gdb attached to its fake."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from doca_py._cli.common import trying_to
from doca_py._fake.debug.address import VARIABLE, WARNINGS_VARIABLE, Address, parse_address

GDB_SETTINGS = (
    "set breakpoint pending on",  # for the kernels of programs that start later
    "set schedule-multiple on",
    "set sysroot",
    "set print thread-events off",
    "set print inferior-events off",
    "set print symbol-loading off",
)

_POLL = 0.02
_NO_GDB = (
    "doca-py debug needs a gdb that knows RISC-V. Install gdb-multiarch (on Debian and Ubuntu: "
    "apt install gdb-multiarch), or name another gdb with --gdb"
)


@click.command("debug", context_settings={"allow_interspersed_args": False})
@click.option(
    "-x",
    "--command",
    "scripts",
    multiple=True,
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False),
    help="Run the gdb commands in FILE at the first stop.",
)
@click.option("--batch", is_flag=True, help="Detach after the -x files, and let the command end.")
@click.option("--warnings", is_flag=True, help="Stop at each new warning, as at a fault.")
@click.option("--gdb", metavar="PROGRAM", help="The gdb to run. By default gdb-multiarch.")
@click.option(
    "--listen",
    metavar="ADDRESS",
    help="Start no gdb, and wait for an editor's: at a socket's path, or a port on localhost.",
)
@click.argument("arguments", metavar="-- COMMAND...", nargs=-1, required=True)
def command(
    scripts: tuple[str, ...],
    batch: bool,
    warnings: bool,
    gdb: str | None,
    listen: str | None,
    arguments: tuple[str, ...],
) -> None:
    """Run a command on the fake, with gdb attached.

    It stops before the first kernel runs. The exit status is the command's, or gdb's if a --batch
    run of gdb fails and the command does not.

    \b
    doca-py debug -- python script.py
    doca-py debug -- pytest -k scan --dpa-seed=7
    """
    environment = {**os.environ, "DOCA_PY_BACKEND": "fake"}
    if warnings:
        environment[WARNINGS_VARIABLE] = "1"
    if listen is not None:
        if scripts or batch or gdb:
            raise click.UsageError("--listen starts no gdb, so it takes no -x, --batch or --gdb")
        address = parse_address(listen, "--listen")
        _try_listening(address)
        environment[VARIABLE] = str(address)
        with trying_to(f"run {arguments[0]}"):
            os.execvpe(arguments[0], arguments, environment)
    options = [_find_gdb(gdb), "-q", *(["--batch"] if batch else [])]
    with _exiting_on_hangup():
        sys.exit(_debug(arguments, environment, options, scripts))


def _try_listening(address: Address) -> None:
    """A process that cannot listen runs on without gdb, so find that out before it starts."""
    try:
        address.listen().close()
    except OSError as error:
        reason = error.strerror
        if address.path and os.path.lexists(address.path):
            reason = "a file or another process's socket is there"
        raise click.ClickException(f"cannot listen at {address}: {reason}") from None
    address.remove()


def _debug(
    arguments: tuple[str, ...],
    environment: dict[str, str],
    gdb: list[str],
    scripts: tuple[str, ...],
) -> int:
    with tempfile.TemporaryDirectory(prefix="doca_py-") as folder:
        address = parse_address(os.path.join(folder, "gdb"), "TMPDIR")
        address.promise_gdb()
        with trying_to(f"run {arguments[0]}"):
            # The terminal's keys, Ctrl-C among them, are for gdb alone.
            child = subprocess.Popen(
                arguments,
                env={**environment, VARIABLE: address.path},
                stdin=None if "--batch" in gdb else subprocess.DEVNULL,
                start_new_session=True,
            )
        try:
            while child.poll() is None and address.is_withdrawn():
                time.sleep(_POLL)
            if address.is_withdrawn():
                click.echo("No kernel ran on the fake, so gdb was not started.", err=True)
                return _status(child.wait())
            for line in (*GDB_SETTINGS, f"target remote {address}"):
                gdb = [*gdb, "-ex", line]
            gdb_status = _run_gdb([*gdb, *(word for file in scripts for word in ("-x", file))])
            shutil.rmtree(folder)  # so that nothing waits for gdb any more
            return _status(child.wait()) or _status(gdb_status)
        except BaseException:
            _end(child)
            raise


def _run_gdb(arguments: list[str]) -> int:
    with trying_to(f"run {arguments[0]}"):
        gdb = subprocess.Popen(arguments)
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        return gdb.wait()
    finally:
        signal.signal(signal.SIGINT, previous)
        gdb.kill()


def _end(child: subprocess.Popen[bytes]) -> None:
    """Send SIGINT to the command's process group, and SIGKILL if it does not end."""
    with suppress(ProcessLookupError):
        try:
            os.killpg(child.pid, signal.SIGINT)
            child.wait(5)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(child.pid, signal.SIGKILL)


def _find_gdb(chosen: str | None) -> str:
    if not chosen and (path := shutil.which("gdb-multiarch")):
        return path
    # Some distributions build their plain gdb for every architecture.
    path = shutil.which(chosen or "gdb")
    if path and _knows_risc_v(path):
        return path
    if chosen and not path:
        raise click.ClickException(f"--gdb is {chosen!r}, which is not a program")
    raise click.ClickException(f"{path} cannot debug RISC-V. {_NO_GDB}" if path else _NO_GDB)


def _knows_risc_v(gdb: str) -> bool:
    trial = [gdb, "-nx", "--batch", "-ex", "set architecture riscv:rv64"]
    with trying_to(f"run {gdb}"):
        run = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return not run.returncode


@contextmanager
def _exiting_on_hangup() -> Iterator[None]:
    """The command has a session of its own, so only we learn that the terminal has closed."""
    previous = signal.getsignal(signal.SIGHUP)
    if previous == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda number, _: sys.exit(_status(-number)))
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, previous)


def _status(returncode: int) -> int:
    """The exit status as a shell reports it: 128 + N for signal N."""
    return 128 - returncode if returncode < 0 else returncode
