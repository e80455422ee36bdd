"""Answers the packets with which gdb examines and changes a device that has stopped."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from html import escape

from doca_py._fake.debug.connection import PACKET_SIZE, Connection
from doca_py._fake.debug.inferior import DebugThread, Inferior, ThreadId, Watch
from doca_py._fake.debug.memory import peek, poke
from doca_py._fake.debug.registers import DESCRIPTION, PC, encode, read_registers
from doca_py._fake.hw.card import Card
from doca_py._fake.hw.process import Process

_FEATURES = (
    f"PacketSize={PACKET_SIZE:x};QStartNoAckMode+;multiprocess+;exec-events+;vContSupported+;"
    "qXfer:features:read+;qXfer:threads:read+;qXfer:exec-file:read+"
)
_WATCH_KINDS = {"2": "watch", "3": "rwatch", "4": "awatch"}
_LARGEST_WATCH = 1 << 16
_MONITOR_HELP = """\
monitor [describe]       the state of each thread and queue
monitor findings         what the checks have found so far
monitor warnings on|off  whether a new warning stops the device
"""

_ERROR = "E01"
_HEX = "([0-9a-fA-F]{1,16})"
_THREAD = "(?:p(-1|[0-9a-f]{1,8})\\.)?(-1|[0-9a-f]{1,8})"

Reply = str | bytes
_handlers: list[tuple[re.Pattern[str], Callable[..., Reply]]] = []


def _packet(pattern: str) -> Callable[[Callable[..., Reply]], Callable[..., Reply]]:
    """The method answers packets of this form, and is given the pattern's groups."""

    def register(method: Callable[..., Reply]) -> Callable[..., Reply]:
        _handlers.append((re.compile(pattern, re.DOTALL), method))
        return method

    return register


@dataclass
class Target:
    """What one gdb knows and has set, from one stop to the next."""

    cards: Iterable[Card]
    stops_on_warnings: bool
    inferiors: dict[int, Inferior] = field(default_factory=dict)
    edits: int = 0

    def attached(self) -> list[Inferior]:
        return [each for each in self.inferiors.values() if each.is_attached]


@dataclass
class Stopped:
    """`fault_pc` is set at a finding, where the thread is in the middle of an instruction."""

    reply: str
    thread: ThreadId
    process: Process | None
    fault_pc: int | None = None


class Commands:
    """Serves one stop."""

    def __init__(self, connection: Connection, target: Target, stopped: Stopped) -> None:
        self._connection = connection
        self._target = target
        self._stopped = stopped
        self._selected = stopped.thread
        self._listing = b""
        self.threads = {
            thread.id: thread
            for inferior in target.attached()
            for thread in inferior.threads(stopped.process)
        }

    def answer(self, packet: str) -> Reply:
        """An empty reply says that the packet is not supported."""
        for pattern, method in _handlers:
            if match := pattern.fullmatch(packet):
                return method(self, *match.groups())
        return _ERROR if packet[:1] in ("m", "M", "p", "P", "H", "T", "z", "Z") else ""

    def thread_id(self, text: str) -> ThreadId | None:
        """The one thread that a packet names, or None if it names several."""
        match = re.fullmatch(_THREAD, text)
        if match is None or match[2] in ("-1", "0"):
            return None
        return ThreadId(int(match[1], 16) if match[1] else self._selected.pid, int(match[2], 16))

    @property
    def _thread(self) -> DebugThread:
        """gdb may still ask about a thread that has ended."""
        return self.threads.get(self._selected) or next(self._inferior.threads(None))

    @property
    def _inferior(self) -> Inferior:
        return self._target.inferiors[self._selected.pid]

    # The connection.

    @_packet("qSupported(?::.*)?")
    def _supported(self) -> Reply:
        return _FEATURES

    @_packet("QStartNoAckMode")
    def _stop_acknowledging(self) -> Reply:
        self._connection.acknowledges = False
        return "OK"

    @_packet("!|qSymbol::")
    def _agree(self) -> Reply:
        return "OK"

    @_packet("qAttached(?::.*)?")
    def _attached(self) -> Reply:
        return "1"  # so that quitting detaches, and does not kill

    @_packet(f"D(?:;{_HEX})?")
    def _detach(self, pid: str | None) -> Reply:
        for inferior in self._target.attached():
            inferior.is_attached = pid is not None and inferior.pid != int(pid, 16)
        return "OK"

    @_packet("vCont\\?")
    def _actions(self) -> Reply:
        return "vCont;c;C;s;S;r"

    @_packet("\\?")
    def _reason(self) -> Reply:
        return self._stopped.reply

    @_packet(f"qXfer:([a-z-]+):read:([^:]*):{_HEX},{_HEX}")
    def _transfer(self, kind: str, annex: str, offset: str, size: str) -> Reply:
        start, end = int(offset, 16), int(offset, 16) + min(int(size, 16), PACKET_SIZE // 2)
        paths = {f"{pid:x}": each.path for pid, each in self._target.inferiors.items()}
        if kind == "features":
            data = DESCRIPTION.encode()
        elif kind == "threads":
            data = self._listing = self._listing if start else self._list_threads()
        elif kind == "exec-file" and (not annex or annex in paths):
            data = os.fsencode(paths.get(annex, self._inferior.path))
        else:
            return _ERROR
        return (b"m" if end < len(data) else b"l") + data[start:end]

    # Threads and registers.

    def _list_threads(self) -> bytes:
        rows = (
            f'<thread id="{each.id}" name="{escape(each.name)}">{_xml(each.describe())}</thread>'
            for each in self.threads.values()
            if self._target.inferiors[each.id.pid].is_attached
        )
        return f"<threads>{''.join(rows)}</threads>".encode()

    @_packet("qC")
    def _current(self) -> Reply:
        return f"QC{self._selected}"

    @_packet(f"H([gc]){_THREAD}")
    def _select(self, purpose: str, pid: str | None, tid: str) -> Reply:
        number = self._selected.pid if pid in (None, "0", "-1") else int(pid or "", 16)
        if number not in self._target.inferiors:
            return _ERROR
        if purpose == "g" and tid not in ("0", "-1"):
            self._selected = ThreadId(number, int(tid, 16))
        elif purpose == "g" and number != self._selected.pid:
            self._selected = self._target.inferiors[number].id_of(None)
        return "OK"

    @_packet("T(.+)")
    def _is_alive(self, thread: str) -> Reply:
        return "OK" if self.thread_id(thread) in self.threads else _ERROR

    def _registers(self) -> list[int | None]:
        is_stopped = self._selected == self._stopped.thread
        return read_registers(self._thread, self._stopped.fault_pc if is_stopped else None)

    @_packet("g")
    def _read_registers(self) -> Reply:
        return "".join(map(encode, self._registers()))

    @_packet(f"p{_HEX}")
    def _read_register(self, number: str) -> Reply:
        values = self._registers()[int(number, 16) :]
        return encode(values[0]) if values else _ERROR

    @_packet(f"P{_HEX}=([0-9a-fA-F]{{16}})")
    def _write_register(self, register: str, data: str) -> Reply:
        number, value = int(register, 16), int.from_bytes(bytes.fromhex(data), "little")
        hart, stopped = self._thread.hart, self._stopped
        if self._registers()[number : number + 1] == [value]:
            return "OK"
        # A parked thread's registers come from formulas, which would undo the change.
        if hart is None or hart.poll is not None or not 0 < number <= PC:
            return _ERROR
        if number < PC:
            hart.x[number] = value
        elif stopped.fault_pc is None or stopped.thread != self._selected:
            hart.next_pc = value
        else:
            return _ERROR
        self._target.edits += 1
        return "OK"

    # Memory.

    @_packet(f"m{_HEX},{_HEX}")
    def _read_memory(self, address: str, size: str) -> Reply:
        _, _, process, run, _ = self._thread
        length = min(int(size, 16), PACKET_SIZE // 2)
        return (process and peek(process, run, int(address, 16), length).hex()) or _ERROR

    @_packet(f"M{_HEX},{_HEX}:((?:[0-9a-fA-F]{{2}})+)")
    def _write_memory(self, address: str, size: str, digits: str) -> Reply:
        _, _, process, run, _ = self._thread
        data = bytes.fromhex(digits)
        if process and len(data) == int(size, 16) and poke(process, run, int(address, 16), data):
            self._target.edits += 1
            return "OK"
        return _ERROR

    @_packet(f"([zZ])([0-4]),{_HEX},{_HEX}")
    def _change_point(self, action: str, kind: str, address: str, size: str) -> Reply:
        inferior, start = self._inferior, int(address, 16)
        if kind not in _WATCH_KINDS:
            (inferior.breakpoints.add if action == "Z" else inferior.breakpoints.discard)(start)
            return "OK"
        key = _WATCH_KINDS[kind], start, int(size, 16)
        if action == "z":
            inferior.watches.pop(key, None)
        elif key[2] > _LARGEST_WATCH:
            return _ERROR
        else:
            watch = inferior.watches[key] = Watch(*key)
            if process := self._thread.process:
                watch.look(process, self._thread.run)
        return "OK"

    @_packet("qRcmd,((?:[0-9a-fA-F]{2})*)|qRcmd")
    def _monitor(self, digits: str | None) -> Reply:
        words = bytes.fromhex(digits or "").decode(errors="replace").split()
        cards = [card for card in list(self._target.cards) if card.processes]
        if words in ([], ["describe"]):
            text = "".join(f"{card.describe()}\n" for card in cards) or "No context is open.\n"
        elif words == ["findings"]:
            findings = [finding for card in cards for finding in card.reporter.findings]
            text = "".join(f"{finding}\n" for finding in findings) or "No findings.\n"
        elif words in (["warnings", "on"], ["warnings", "off"]):
            self._target.stops_on_warnings = words[1] == "on"
            text = f"Stopping at warnings is {words[1]}.\n"
        else:
            text = _MONITOR_HELP
        self._connection.print(text)
        return "OK"


def _xml(text: str) -> str:
    """A file's name may hold characters that XML cannot."""
    return escape("".join(each if each.isprintable() else "?" for each in text))
