"""Passes the signals that we get on to a command, unless they have reached it too."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import time

from doca_py._fake.capi.command import Command
from doca_py._fake.capi.host.processes import signals_in, status_of

_SENDING_TIME = 0.02


class Forwarder:
    """A signal does not say whether it was sent to us or to our whole process group.

    So the group has a witness: an idle process that blocks the same signals as we do, and in which
    those sent to the group stay pending. The command stays in the group, and keeps the terminal.
    """

    def __init__(self, command: Command) -> None:
        self._command = command
        self._witness = self._start_witness()
        self._witnessed: set[int] = set()

    def forward(self, number: int) -> None:
        # `timeout` signals us and then the group, and systemd signals each process in turn.
        time.sleep(_SENDING_TIME)
        signal.sigtimedwait({number}, 0)
        # Nothing clears a pending signal, so each witness serves once.
        old, self._witness = self._witness, self._start_witness()
        self._witnessed |= signals_in(status_of(old.pid).get("ShdPnd", "0"))
        self._stop(old)
        process = self._command.process
        if number not in self._witnessed or os.getpgid(process.pid) != os.getpgrp():
            process.send_signal(number)
        self._witnessed.discard(number)

    def close(self) -> None:
        self._stop(self._witness)

    def _start_witness(self) -> subprocess.Popen[bytes]:
        """It ends when we do, since its input closes."""
        cat = shutil.which("cat", path=os.defpath) or "cat"
        witness = subprocess.Popen([cat], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        self._command.strangers.add(witness.pid)
        return witness

    def _stop(self, witness: subprocess.Popen[bytes]) -> None:
        with witness:
            witness.kill()
        self._command.strangers.remove(witness.pid)
