"""`doca-py run`."""

from __future__ import annotations

import ctypes
import math
import os
import signal
import sys
import threading
import warnings
from contextlib import closing
from typing import Any

import click

from doca_py._cli.cflags import chosen_release, release_option
from doca_py._errors import DpaWarning
from doca_py._fake.capi.command import TICK, Command
from doca_py._fake.capi.forwarding import Forwarder
from doca_py._fake.capi.host.blocked import CRASHES
from doca_py._fake.capi.host.program import HostProgram
from doca_py._fake.runtime import FakeRuntime, open_fake
from doca_py._fake.sim.lock import LOCK
from doca_py._runtime import wall_clock

# The exit statuses that `timeout` and the shell use.
_TIMED_OUT, _CANNOT_RUN, _NOT_FOUND = 124, 126, 127

_FORWARDED = {getattr(signal, f"SIG{n}") for n in ("HUP", "INT", "QUIT", "TERM", "USR1", "USR2")}
_SET_PDEATHSIG, _SET_CHILD_SUBREAPER = 1, 36
_HAVE_VARIABLES = ("seed", "checks", "release", "mode", "jit")
_LONG_WAIT = 10.0  # seconds; NVIDIA's samples sleep for up to five


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="[--] COMMAND...", nargs=-1, required=True)
@click.option("--seed", type=int, help="Run the device on this repeatable schedule.")
@click.option("--checks", help="default, all, none, or finding codes with commas between them.")
@click.option("--silence", multiple=True, metavar="CODE[:FILE[:LINE]]", help="Hide a warning.")
@release_option
@click.option("--mode", help="dpu or nic, as for dp.open.")
@click.option("--watchdog", type=float, help="Seconds of device time for which a kernel may run.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=math.inf,
    help="Stop the command after this many seconds, and show the device's state.",
)
@click.option("--jit", is_flag=True, default=None, help="Compile hot kernel code for the host.")
@click.option("--leaks", is_flag=True, help="List the objects that each program leaves at exit.")
def command(words: tuple[str, ...], timeout: float, leaks: bool, **options: Any) -> None:
    """Run a build or a C host with the stand-in SDK on its paths, and one fake behind it.

    The status is the command's, or 1 if that was 0 and there was a finding.
    """
    warnings.simplefilter("ignore", DpaWarning)
    # A process whose parent ends becomes our child, so that it cannot outlive the command.
    prctl = ctypes.CDLL(None).prctl
    prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # The program was built for one release, so what that release forbids is a finding.
    release = str(chosen_release(options["release"]))
    with closing(open_fake(math.inf, **options | {"release": release})) as runtime:
        printer = _Printer(runtime, leaks)
        # Every thread must block the signals that we wait for, and the command must not.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, {*_FORWARDED, signal.SIGCHLD})

        def prepare_child() -> None:
            prctl(_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)

        # A Python script under the command opens a fake of its own, which reads these.
        given = {name: options[name] for name in _HAVE_VARIABLES if options[name] is not None}
        variables = {f"DOCA_PY_{name.upper()}": str(value) for name, value in given.items()}
        starting = {"close_fds": False, "preexec_fn": prepare_child, "env": os.environ | variables}
        try:
            running = Command(runtime, words, starting, printer.findings, printer.exited)
        except OSError as error:
            _say(f"cannot run {words[0]}: {error.strerror}")
            sys.exit(_NOT_FOUND if isinstance(error, FileNotFoundError) else _CANNOT_RUN)
        with closing(Forwarder(running)) as forwarder:
            status = _supervise(running, forwarder, timeout, printer)
        running.close()
        printer.findings()
        if running.ran_unattended:
            _say("the program waited outside the library, so its seed may not repeat this run")
        if count := len(runtime.findings()):
            _say(f"{count} finding{'s' * (count > 1)}")
    sys.exit(status or int(count > 0))


def _supervise(running: Command, forwarder: Forwarder, timeout: float, printer: _Printer) -> int:
    process, deadline = running.process, wall_clock.now() + timeout
    while (status := process.poll()) is None:
        sent = signal.sigtimedwait({*_FORWARDED, signal.SIGCHLD}, TICK)
        if sent and sent.si_signo in _FORWARDED:
            forwarder.forward(sent.si_signo)
        running.tick()
        printer.findings()
        if (is_late := wall_clock.now() > deadline) or running.is_deadlocked():
            error = running.stuck(timeout if is_late else None)
            _say(error.summary)
            printer.findings()
            click.echo(error.state, err=True)
            return _TIMED_OUT if is_late else 1
        if running.idle_time() > _LONG_WAIT:
            printer.long_wait(running)
    if -status in {*CRASHES, signal.SIGKILL}:
        _say(f"the command was killed by {signal.Signals(-status).name}")
    return status if status >= 0 else 128 - status


def _say(text: str) -> None:
    click.echo(f"doca-py: {text}", err=True)


class _Printer:
    def __init__(self, runtime: FakeRuntime, leaks: bool) -> None:
        self._card, self._leaks = runtime.card, leaks
        self._printed = 0
        self._has_shown_wait = False
        self._lock = threading.Lock()

    def findings(self) -> None:
        """Print the findings that have not been printed yet."""
        found = self._card.reporter.findings
        with self._lock:
            for finding in found[self._printed :]:
                self._printed += 1
                with LOCK:
                    dead = [o for o, (cause, _) in self._card.failures.items() if cause is finding]
                ends = "".join(f"\n  this ends {owner.with_origin()}" for owner in dead)
                click.echo(f"{finding}{ends}", err=True)

    def long_wait(self, running: Command) -> None:
        """The wait may be correct, so it gets no diagnosis, which would count as a finding."""
        if not self._has_shown_wait:
            self._has_shown_wait = True
            _say(
                f"the device has been idle for {_LONG_WAIT:g} s. The command goes on, since "
                f"something outside the library may end its wait{running.whereabouts()}"
            )
            with LOCK:
                state = self._card.describe()
            click.echo(state, err=True)

    def exited(self, program: HostProgram) -> None:
        if self._leaks and (left := program.left_behind()):
            listed = "".join(f"\n  {each.with_origin()}" for each in left)
            _say(f"{program.name} did not destroy:{listed}")
