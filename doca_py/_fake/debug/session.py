"""One gdb, from attaching to detaching: when the device stops, and how it goes on.

A stop is served by whichever thread was running the device, in the middle of its time slice. So
the scheduler never learns of it, and takes the same decisions as it does without gdb.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.idle.polling import SkippedLoop
from doca_py._fake.debug.commands import Commands, Stopped, Target
from doca_py._fake.debug.connection import Connection
from doca_py._fake.debug.inferior import IDLE_THREAD, Inferior, ThreadId
from doca_py._fake.debug.processor import code_of_loop
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.process import Process
from doca_py._fake.report.location import SourceLocation
from doca_py._finding import Finding
from doca_py._program.rv64.image import Image

# gdb's own numbers, which are not Linux's.
_SIGINT, _SIGILL, _SIGTRAP, _SIGABRT, _SIGBUS, _SIGSEGV, _SIGALRM, _SIGUSR1 = (
    2,
    4,
    5,
    6,
    10,
    11,
    14,
    30,
)
_BAD_ACCESSES = (
    "out-of-bounds use-after-free bad-address host-pointer stack-overflow window-bad-key"
)
_SIGNALS = {
    **dict.fromkeys(_BAD_ACCESSES.split(), _SIGSEGV),
    "misaligned": _SIGBUS,
    "unsupported-instruction": _SIGILL,
    "trap": _SIGTRAP,
}
_ACTION = re.compile(r"(?:([cs])|([CS])[0-9a-f]{2}|r([0-9a-f]+),([0-9a-f]+))(?::([-p.0-9a-f]+))?")


@dataclass
class _Stepping:
    """A thread that is to stop once it has left `within`.

    gdb resumes a thread `alone` to move it past a breakpoint, which it has taken out meanwhile.
    """

    thread: ThreadId
    within: range
    alone: bool
    has_moved: bool = False


@dataclass(eq=False)
class Session:
    """`_export` writes an image where gdb can read it. `_kill` ends the run."""

    connection: Connection
    target: Target
    _export: Callable[[Image], str]
    _kill: Callable[[], None]

    def __post_init__(self) -> None:
        self.is_interrupted = False
        self._by_image: dict[str, Inferior] = {}
        self._stepping: _Stepping | None = None
        self._is_stopped = False

    def begin(self, card: Card, image: Image, process: Process | None) -> None:
        """Serve a gdb that has just connected. It asks for the reason of the stop itself."""
        thread = self._add_inferior(image).id_of(None)
        self._serve(card, Stopped(f"T{_SIGTRAP:02x}thread:{thread};", thread, process))

    def end(self, card: Card) -> None:
        """The host's process is exiting. gdb takes the end of one inferior at a time."""
        inferiors = self.target.attached()
        # Python does not tell the exit status. It sets `last_value` if an exception ends a script.
        faults = (each.has_failed for each in self.target.inferiors.values())
        status = hasattr(sys, "last_value") or any(faults)
        while inferiors and not (self._is_stopped or self.connection.closed):
            inferiors[0].is_attached = False
            reply = f"W{status:02x};process:{inferiors[0].pid:x}"
            if inferiors := self.target.attached():
                self._serve(card, Stopped(reply, inferiors[0].id_of(None), None), report=True)
            else:
                self.connection.send(reply)
        self.connection.close()

    def interrupt(self, card: Card) -> None:
        """Serve gdb's Ctrl-C, in a kernel if there is one."""
        self.is_interrupted = False
        threads = [t for each in self.target.attached() for t in each.threads(None)]
        started = [each for each in threads if each.hart]
        running = [each for each in started if each.run and each.run.state == "running"]
        thread = (running or started or threads)[0]
        self._regain_control(card, None)
        self._stop(card, thread.id, thread.process, _SIGINT)

    # What the processor calls.

    def follows(self, run: Activation, code: frozenset[int]) -> frozenset[int]:
        inferior = self._notice(run)
        for watch in inferior.watches.values():  # others may have run since its last instruction
            watch.look(run.process, run)
        if inferior.watches or self.target.stops_on_warnings or self._is_stepping(run):
            return code
        return code & inferior.breakpoints

    def stops_in(self, run: Activation, code: frozenset[int]) -> bool:
        inferior = self._by_image[run.process.image.key]
        return self._is_stepping(run) or not code.isdisjoint(inferior.breakpoints)

    def before(self, run: Activation, hart: Hart) -> None:
        inferior, stepping, pc = self._notice(run), self._stepping, hart.next_pc
        has_stepped = stepping and stepping.has_moved and pc not in stepping.within
        if pc in inferior.breakpoints or (has_stepped and self._is_stepping(run)):
            self._stop(run.card, inferior.id_of(run), run.process, _SIGTRAP)
        if inferior.watches:
            instruction = hart.processor.code.fetch(hart.next_pc)
            for watch in inferior.watches.values():
                if watch.take_change(run) or (instruction and watch.is_hit_by(instruction, hart)):
                    reason = f"{watch.kind}:{watch.address:x};"
                    self._stop(run.card, inferior.id_of(run), run.process, _SIGTRAP, reason)
                    break

    def after(self, run: Activation, hart: Hart, *, was_call: bool) -> None:
        inferior = self._by_image.get(run.process.image.key)
        if inferior is None:
            return
        if was_call:
            for watch in inferior.watches.values():
                watch.look(run.process, run)
        if (stepping := self._stepping) and self._is_stepping(run):
            stepping.has_moved = True
            # This cannot wait for its next instruction: other threads may run before that.
            if stepping.alone and hart.next_pc not in stepping.within:
                self._stop(run.card, stepping.thread, run.process, _SIGTRAP)

    def found(self, card: Card, finding: Finding, site: SourceLocation | None) -> None:
        """Stop at a fault, and if asked at a warning."""
        is_fault = finding.severity == "error"
        if self._is_stopped or not (is_fault or self.target.stops_on_warnings):
            return
        suspects = site and site.who, card.scheduler.running
        run = next((r for r in suspects if isinstance(r, Activation) and r.has_hart), None)
        image = run.process.image if run else site.image if site else None
        inferior = self._by_image.get(image.key if image else "", self.target.attached()[0])
        inferior.has_failed |= is_fault
        thread, pc = inferior.id_of(run), run.hart.pc if run else None
        self._regain_control(card, thread)
        signal = _SIGNALS.get(finding.code, _SIGABRT) if is_fault else _SIGUSR1
        if signal == _SIGTRAP and (self._stepping or pc in inferior.breakpoints):
            signal = _SIGABRT  # gdb would take SIGTRAP for its own, and might go on
        if inferior.is_attached:
            self.connection.print(f"{finding}\n")
        self._stop(card, thread, run.process if run else None, signal, fault_pc=pc)

    def _is_stepping(self, run: Activation) -> bool:
        inferior = self._by_image[run.process.image.key]
        return self._stepping is not None and self._stepping.thread == inferior.id_of(run)

    def _notice(self, run: Activation) -> Inferior:
        """Give gdb the stops that are due before a kernel runs on."""
        inferior = self._by_image.get(run.process.image.key)
        if self._stepping is not None:
            self._regain_control(run.card, inferior.id_of(run) if inferior else None)
        inferior = inferior or self._announce(run.process)
        if self.is_interrupted and inferior.is_attached:
            self.is_interrupted = False
            self._stop(run.card, inferior.id_of(run), run.process, _SIGINT)
        return inferior

    def _regain_control(self, card: Card, thread: ThreadId | None) -> None:
        """Have gdb put its breakpoints back, if it has resumed one thread and another is next.

        Holding the other up would change the schedule. On a signal that it passes on in silence,
        gdb gives up its step for now, and resumes all threads.
        """
        stepping = self._stepping
        if stepping and stepping.alone and stepping.thread != thread:
            self._stop(card, stepping.thread, None, _SIGALRM)
            if self._stepping:  # `set scheduler-locking`, which cannot be obeyed
                self._stepping.alone = False

    def _announce(self, process: Process) -> Inferior:
        """Have gdb load a new program. One that has ended stays, and so do its breakpoints."""
        inferior = self._add_inferior(process.image)
        reason = f"exec:{os.fsencode(inferior.path).hex()};"
        self._stop(process.card, inferior.id_of(None), process, _SIGTRAP, reason)
        return inferior

    def _add_inferior(self, image: Image) -> Inferior:
        pid = len(self.target.inferiors) + 1
        inferior = Inferior(pid, image, self._export(image), self.target.cards)
        self.target.inferiors[pid] = self._by_image[image.key] = inferior
        return inferior

    # A stop.

    def _stop(
        self,
        card: Card,
        thread: ThreadId,
        process: Process | None,
        signal: int,
        reason: str = "",
        fault_pc: int | None = None,
    ) -> None:
        inferior = self.target.inferiors.get(thread.pid)
        if inferior and inferior.is_attached and not self.connection.closed:
            stopped = Stopped(f"T{signal:02x}{reason}thread:{thread};", thread, process, fault_pc)
            self._serve(card, stopped, report=True)

    def _serve(self, card: Card, stopped: Stopped, *, report: bool = False) -> None:
        connection = self.connection
        with card.scheduler.paused():
            self._is_stopped, self._stepping, connection.is_listening = True, None, True
            try:
                card.output.deliver()  # so that a printf shows once it has been stepped over
                commands = Commands(connection, self.target, stopped)
                if report:
                    connection.send(stopped.reply)
                while (packet := connection.receive()) is not None:
                    if self._resumes(packet, commands, stopped):
                        break
            finally:
                self._is_stopped = connection.is_listening = False

    def _resumes(self, packet: str, commands: Commands, stopped: Stopped) -> bool:
        """Answer a packet, and tell whether the device is to go on."""
        connection = self.connection
        if packet in ("c", "s"):
            packet = "vCont;c" if packet == "c" else f"vCont;s:{stopped.thread};c"
        if packet.startswith("vCont;"):
            return self._resume(packet.split(";")[1:], commands, stopped)
        if packet == "k" or packet.startswith("vKill;"):
            connection.send("OK")
            connection.close()
            self._kill()
            return True
        connection.send(commands.answer(packet))
        if not self.target.attached():
            connection.close()
        return connection.closed

    def _resume(self, actions: list[str], commands: Commands, stopped: Stopped) -> bool:
        matches = [match for action in actions if (match := _ACTION.fullmatch(action))]
        if len(matches) < len(actions):
            self.connection.send("E01")
            return False
        for match in matches:
            if (match[1] or match[2] or "r") not in "cC":
                thread = commands.thread_id(match[5] or "") or stopped.thread
                if thread.tid == IDLE_THREAD:
                    self.connection.send(f"T{_SIGTRAP:02x}thread:{thread};")
                    return False
                within = range(int(match[3] or "0", 16), int(match[4] or "0", 16))
                self._stepping = _Stepping(thread, within, alone=len(actions) == 1)
        for _, _, _, run, _ in commands.threads.values():
            if run and run.state == "polling" and run.card.scheduler.live:
                loop = run.hart.poll
                if isinstance(loop, SkippedLoop) and self.stops_in(run, code_of_loop(loop)):
                    run.unpark()
        return True
