"""The gdb server. There is one in a process, for all of its fakes."""

from __future__ import annotations

import atexit
import os
import shutil
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from types import FrameType
from weakref import WeakKeyDictionary

from doca_py._fake.cpu.hart import Hart
from doca_py._fake.cpu.processor import Processor
from doca_py._fake.debug.address import VARIABLE, WARNINGS_VARIABLE, Address, parse_address
from doca_py._fake.debug.commands import Target
from doca_py._fake.debug.connection import Connection
from doca_py._fake.debug.processor import ObservedProcessor
from doca_py._fake.debug.session import Session
from doca_py._fake.debug.symbols import with_runtime_symbol
from doca_py._fake.hw.activation import Activation
from doca_py._fake.hw.card import Card, Resident
from doca_py._fake.hw.process import Process
from doca_py._fake.report.location import SourceLocation
from doca_py._fake.sim.lock import LOCK
from doca_py._finding import Finding
from doca_py._program.rv64.image import Image

_POLL = 0.05
_servers: dict[Address, Server] = {}


def attach(card: Card) -> None:
    """Offer a new card to gdb, at the address in the environment."""
    address = parse_address(os.environ[VARIABLE].strip(), VARIABLE)
    with LOCK:
        if address not in _servers:
            _servers[address] = Server(address)
        _servers[address].add(card)


class Server:
    """It listens from the first kernel on, which waits for gdb. Later ones can attach at will."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._cards: WeakKeyDictionary[Card, None] = WeakKeyDictionary()
        self._listener: socket.socket | None = None
        self._session: Session | None = None
        self._first: SimpleQueue[Connection] | None = SimpleQueue()
        """Takes the connections until the first kernel has run."""
        self._latest: tuple[Card, Image] | None = None
        self._folder = ""
        self._exported: dict[str, str] = {}
        self._is_cancelled = False
        self._notice_ctrl_c()

    def add(self, card: Card) -> None:
        self._cards[card] = None
        card.debugger = self
        card.reporter.on_finding = partial(self._found, card)

    def processor_type(self, process: Resident) -> Callable[..., Processor]:
        self._latest = process.card, process.image
        return partial(ObservedProcessor, self)

    # What the processors and the reporters call.

    @property
    def edits(self) -> int:
        return self._session.target.edits if self._session else 0

    def follows(self, hart: Hart, code: frozenset[int]) -> frozenset[int]:
        if self._first is not None:
            self._wait_for_gdb(self._first, _run_of(hart).process)
        session = self._attached()
        return session.follows(_run_of(hart), code) if session else frozenset()

    def stops_in(self, hart: Hart, code: frozenset[int]) -> bool:
        session = self._attached()
        return session is not None and session.stops_in(_run_of(hart), code)

    def before(self, hart: Hart) -> None:
        if session := self._attached():
            session.before(_run_of(hart), hart)

    def after(self, hart: Hart, *, was_call: bool) -> None:
        if session := self._attached():
            session.after(_run_of(hart), hart, was_call=was_call)

    def _found(self, card: Card, finding: Finding, site: SourceLocation | None) -> None:
        if session := self._attached():
            session.found(card, finding, site)

    def _attached(self) -> Session | None:
        return self._session if self._session and not self._session.connection.closed else None

    # Connections.

    def _wait_for_gdb(self, arrivals: SimpleQueue[Connection], process: Process) -> None:
        try:
            self._listener = listener = self._address.listen()
        except OSError as error:
            self._first = None
            _say(f"process {os.getpid()} runs without gdb: {self._address}: {error.strerror}")
            return
        atexit.register(self._exit)
        _start(self._accept, listener)
        self._is_cancelled = False
        self._notice_ctrl_c()
        if not self._address.take_promise():
            _say(f"the first kernel is waiting for gdb at {self._address}")
        with process.card.scheduler.paused():
            while not (self._is_cancelled or self._address.is_withdrawn()):
                with suppress(Empty):
                    connection = arrivals.get(timeout=_POLL)
                    self._begin(connection, process.card, process.image, process)
                    if connection.has_spoken:  # and has not just tried whether the port is open
                        break
        self._first = None
        while not arrivals.empty():
            arrivals.get().close()

    def _notice_ctrl_c(self) -> None:
        """Ctrl-C must end the wait for gdb, which holds the lock that closing a device needs.

        The wait may be on another thread, or in a time slice, which holds the signal back.
        """
        previous = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is threading.main_thread() and callable(previous):

            def handle(number: int, frame: FrameType | None) -> None:
                self._is_cancelled = True
                previous(number, frame)

            signal.signal(signal.SIGINT, handle)

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while True:
                connection = Connection(listener.accept()[0])
                _start(connection.read, partial(self._interrupt, connection))
                if self._attached():
                    connection.close()
                elif (arrivals := self._first) is not None:
                    arrivals.put(connection)
                else:
                    _start(self._attach_late, connection)

    def _attach_late(self, connection: Connection) -> None:
        with LOCK:
            if self._attached() or self._latest is None:
                connection.close()
            else:
                self._begin(connection, *self._latest, None)

    def _begin(
        self, connection: Connection, card: Card, image: Image, process: Process | None
    ) -> None:
        target = Target(self._cards, os.environ.get(WARNINGS_VARIABLE, "") not in ("", "0"))
        self._session = Session(connection, target, self._export, self._kill)
        self._session.begin(card, image, process)

    def _interrupt(self, connection: Connection) -> None:
        """A running kernel stops by itself. The thread is for a device that runs nothing."""
        session = self._attached()
        if session and session.connection is connection and not session.is_interrupted:
            session.is_interrupted = True
            _start(self._stop_idle_device, session)

    def _stop_idle_device(self, session: Session) -> None:
        with LOCK:
            if session.is_interrupted and self._latest is not None:
                session.interrupt(self._latest[0])

    def _export(self, image: Image) -> str:
        if image.key not in self._exported:
            self._folder = self._folder or tempfile.mkdtemp(prefix="doca_py-")
            path = os.path.join(self._folder, f"program{len(self._exported) + 1}.elf")
            with open(path, "wb") as file:
                file.write(with_runtime_symbol(image.elf))
            self._exported[image.key] = path
        return self._exported[image.key]

    def _kill(self) -> None:
        self._remove_files()
        os.kill(os.getpid(), signal.SIGTERM)

    def _exit(self) -> None:
        if (session := self._attached()) and self._latest:
            with LOCK:
                session.end(self._latest[0])
        self._remove_files()

    def _remove_files(self) -> None:
        if self._listener is not None:
            self._address.remove()
            shutil.rmtree(self._folder, ignore_errors=True)
            self._listener.close()
            self._listener = None

    def disown(self) -> None:
        if self._listener is not None:
            self._listener.close()
        if self._session is not None:
            self._session.connection.disown()
        self._listener = self._session = None


def _run_of(hart: Hart) -> Activation:
    assert isinstance(hart.platform, Activation)
    return hart.platform


def _start(function: Callable[..., None], argument: object) -> None:
    threading.Thread(target=function, args=(argument,), name="doca_py gdb", daemon=True).start()


def _say(text: str) -> None:
    print(f"doca_py: {text}", file=sys.stderr, flush=True)


def _disown_servers() -> None:
    while _servers:
        _servers.popitem()[1].disown()


os.register_at_fork(after_in_child=_disown_servers)
