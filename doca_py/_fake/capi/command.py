"""A command, and all that it starts, with the stand-in SDK on its paths and one fake behind it."""

from __future__ import annotations

import itertools
import math
import os
import re
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from doca_py._errors import ArgumentTypeError, ArgumentValueError, BackendError
from doca_py._fake.capi.host.blocked import Switches, blocked
from doca_py._fake.capi.host.processes import descendants, start_time
from doca_py._fake.capi.host.program import HostProgram
from doca_py._fake.capi.host.server import Server
from doca_py._fake.capi.sdk import install
from doca_py._fake.runner.failure import wait_error
from doca_py._fake.runner.slices import next_time, pass_time, total_changes
from doca_py._fake.runtime import FakeRuntime
from doca_py._fake.sim.lock import LOCK
from doca_py._finding import Finding
from doca_py._runtime import wall_clock
from doca_py._runtime.threaded import BackgroundThread

Word = str | bytes | os.PathLike[str]

TICK = 0.02
"""How often, in seconds, the owner of a command calls `tick`."""
_SAMPLE_TIME = 0.5
_UNATTENDED_TIME = 1.0
_REAL_LIBRARY = re.compile(r"lib(doca_\w+|flexio)\.so\.\d")


class Stuck(NamedTuple):
    """What a WaitTimeout is made of."""

    summary: str
    findings: Sequence[Finding]
    state: str


class Command:
    """`options` are Popen's. Without `start_new_session`, every child of ours counts as its own."""

    def __init__(
        self,
        runtime: FakeRuntime,
        command: Word | Sequence[Word],
        options: Mapping[str, Any],
        after_call: Callable[[], None] = lambda: None,
        on_exit: Callable[[HostProgram], None] = lambda program: None,
    ) -> None:
        words = _words(command)
        inherited = os.environ if options.get("env") is None else options["env"]
        environment = install.environment(install.cached(runtime.card.release), inherited)
        _refuse_real_sdk(words[0], environment["PATH"], options.get("cwd"))
        self._runtime = runtime
        self._server = Server(runtime, after_call, on_exit)
        self._closing = threading.Lock()
        self._is_closed = False
        self._calls = self._state = (0, wall_clock.now())
        self._sampled = wall_clock.now()
        self._sample: Switches | None = None
        self.strangers: set[int] = set()
        """Children of ours that are not the command's."""
        self.ran_unattended = False
        """Whether a seeded device has run outside the programs' calls."""
        try:
            environment["DOCA_PY_SOCKET"] = self._server.path
            self.process = subprocess.Popen(words, **{**options, "env": environment})
        except BaseException:
            self._server.close()
            raise
        self._root = self.process.pid if options.get("start_new_session") else os.getpid()
        self._start_time = start_time(self.process.pid)
        runtime.on_close.append(self.close)

    def tick(self) -> None:
        """Run a seeded device for programs that seem to wait for it by polling or sleeping."""
        programs, now = list(self._server.programs.values()), wall_clock.now()
        card, calls = self._runtime.card, sum(program.calls for program in programs)
        if calls != self._calls[0] or any(program.waiting() for program in programs):
            self._calls = calls, now
        elif programs and not card.scheduler.live:
            has_work = next_time(card) < math.inf or bool(card.memory.waiters)
            if has_work and (self.ran_unattended or now - self._calls[1] > _UNATTENDED_TIME):
                self.ran_unattended = True
                while wall_clock.now() < now + 5 * TICK and self._runtime.poll():
                    pass

    def idle_time(self) -> float:
        """For how long a thread has waited in the library, with no call and the device idle."""
        card, programs = self._runtime.card, list(self._server.programs.values())
        state, now = total_changes(card) + sum(p.calls for p in programs), wall_clock.now()
        is_idle = next_time(card) == math.inf
        if state != self._state[0] or not is_idle or not any(p.waiting() for p in programs):
            self._state, self._sampled, self._sample = (state, now), now, None
        return now - self._state[1]

    def is_deadlocked(self) -> bool:
        """Whether the device is idle, and the processes wait only for it and for each other.

        If only the watchdog can end the waits, device time skips to it, and the programs go on.
        """
        if not self.idle_time() or wall_clock.now() - self._sampled < _SAMPLE_TIME:
            return False
        self._sampled = wall_clock.now()
        # Another thread of the script, or a command that it has spawned, could end the wait.
        is_alone = sum(not isinstance(t, BackgroundThread) for t in threading.enumerate()) == 1
        programs, before = list(self._server.programs.values()), self._sample
        self._sample = blocked(self._family(), programs) if is_alone else None
        if self._sample is None or self._sample != before:
            return False
        card, self._sample = self._runtime.card, None
        with LOCK:
            if (kill := card.watchdog.next_kill()) < math.inf:
                pass_time(card, kill)
        return kill == math.inf

    def stuck(self, timeout: float | None) -> Stuck:
        """What to report when `timeout` has passed or, given None, at a deadlock."""
        name = os.path.basename(os.fsdecode(_words(self.process.args)[0]))
        with LOCK:
            error = wait_error(self._runtime.card, name, timeout or 0, idle=False)
        summary = (
            str(error).partition("\n\n")[0]
            if timeout is not None
            else f"{name} is in a wait that cannot end"
        )
        return Stuck(summary + self.whereabouts(), error.findings, error.state)

    def whereabouts(self) -> str:
        """What the hosts' threads are doing, each on a new line."""
        programs = list(self._server.programs.values())
        return "".join(f"\n  {line}" for program in programs for line in program.whereabouts())

    def kill(self) -> None:
        spared: set[int] = set()  # another user's, as under sudo
        while family := self._family() - spared:
            # All stop first, or a shell would go on to its next command.
            for number, pid in itertools.product((signal.SIGSTOP, signal.SIGKILL), family):
                try:
                    os.kill(pid, number)
                except OSError:
                    spared.add(pid)

    def close(self) -> None:
        """Kill what is still running, and wait until the fake has taken back what it held."""
        with self._closing:
            if self._is_closed:
                return
            self.kill()
            self.process.wait()
            self._server.close()
            self._runtime.on_close.remove(self.close)
            self._is_closed = True

    def _family(self) -> set[int]:
        found = descendants(self._root, self._start_time, f"DOCA_PY_SOCKET={self._server.path}")
        return found - self._server.lines.pids - self.strangers


def _words(command: Any) -> list[Word]:
    words = list(command) if isinstance(command, list | tuple) else [command]
    if not all(isinstance(word, str | bytes | os.PathLike) for word in words):
        raise ArgumentTypeError(f"command must be a list of strings and paths, not {command!r:.60}")
    if not words:
        raise ArgumentValueError("the command is empty")
    return words


def _refuse_real_sdk(program: Word, search: str, folder: Word | None) -> None:
    name = os.fsdecode(program)
    if os.sep in name:
        name = os.path.join(os.fsdecode(folder or ""), name)
    for library in _needed_libraries(shutil.which(name, path=search) or ""):
        if _REAL_LIBRARY.match(library):
            raise BackendError(
                f"{name} was built against NVIDIA's SDK: it needs {library}. Configure and build "
                "it again in a new folder, with each command under `doca-py run --`"
            )


def _needed_libraries(path: str) -> list[str]:
    with suppress(OSError), open(path, "rb") as file:
        # The names come early in the file, and most programs spare us the import.
        if _REAL_LIBRARY.search(file.read(1 << 22).decode("latin-1")):
            from elftools.common.exceptions import ELFError
            from elftools.elf.elffile import ELFFile

            with suppress(ELFError):
                sections: Any = ELFFile(file).iter_sections("SHT_DYNAMIC")
                return [tag.needed for each in sections for tag in each.iter_tags("DT_NEEDED")]
    return []
