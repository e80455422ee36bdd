"""One C program on the fake, from its first call to its end."""

from __future__ import annotations

import itertools
import math
import os
import signal
import struct
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from doca_py._driver.constants import CONSTANTS
from doca_py._driver.declarations import Function
from doca_py._errors import BackendError, DocaError, Error
from doca_py._fake.capi.bridge.abi import Abi
from doca_py._fake.capi.bridge.bridge import Bridge
from doca_py._fake.capi.bridge.caller import Misuse, UnknownPointer
from doca_py._fake.capi.bridge.calls import Call
from doca_py._fake.capi.bridge.handles import Pointer
from doca_py._fake.capi.host.apps import LinkedApps
from doca_py._fake.capi.host.caller import ProcessCaller
from doca_py._fake.capi.host.connection import Connection, Gone, Kind, Message
from doca_py._fake.capi.host.library import Library
from doca_py._fake.capi.host.lines import Lines
from doca_py._fake.capi.host.processes import is_forked, name_of
from doca_py._fake.capi.sdk import interface
from doca_py._fake.checks.undefined import UndefinedC
from doca_py._fake.driver import FakeDriver
from doca_py._fake.hw.process import Process
from doca_py._fake.hw.resource import Resource
from doca_py._fake.report.location import Place, c_place
from doca_py._fake.runtime import FakeRuntime
from doca_py._fake.sim.lock import LOCK

# Programs get these in their normal course.
_ROUTINE = ("DOCA_ERROR_AGAIN", "DOCA_ERROR_IN_PROGRESS")
_QUESTIONS = ("_is_supported", "_get_status", "_peek_at_last_error")


@dataclass
class _Thread:
    """What one of the program's threads is doing."""

    id: int
    function: str = ""
    site: int = 0
    is_in_call: bool = False
    waits_for: object = None
    """It is put into words only when it is shown, since an event's value may change."""


class HostProgram(Bridge):
    """`hello` is its first message, and `after_call` runs before each call returns."""

    caller: ProcessCaller

    def __init__(
        self,
        runtime: FakeRuntime,
        pid: int,
        hello: Message,
        memory_file: int,
        lines: Lines,
        after_call: Callable[[], None],
    ) -> None:
        offsets: dict[str, dict[str, int]] = {}
        words = struct.iter_unpack("Q", hello.data[len(interface.key()) :])
        for (tag, member), (offset,) in zip(interface.members(), words, strict=True):
            offsets.setdefault(tag, {})[member] = offset
        caller = ProcessCaller(pid, memory_file, self._serve_call)
        is_checked = any(map(runtime.card.reporter.enabled, UndefinedC.codes))
        apps = LinkedApps(caller, hello.b, is_checked)
        super().__init__(Abi(interface.aliases(), offsets, CONSTANTS), caller, apps)
        self.pid, self.name = pid, name_of(pid)
        self.has_ended = caller.has_ended
        self.calls = 0
        self._threads: dict[int, _Thread] = {}
        """By the Python thread that serves each."""
        self._runtime, self._lines, self._after_call = runtime, lines, after_call
        self._library = Library(cast(FakeDriver, runtime.driver), pid, caller, apps)
        self._places: dict[int, Place] = {}
        self._sites: set[int] = set()
        self._explained: set[tuple[str, str]] = set()

    def serve(self, connection: Connection, thread_id: int) -> None:
        """Carry out the calls of one of its threads, until that ends."""
        self.caller.attach(connection)
        self._runtime.blockers[threading.get_ident()] = self._block
        self._threads[threading.get_ident()] = _Thread(thread_id)
        try:
            while True:
                self._serve_call(connection.receive())
        finally:
            del self._runtime.blockers[threading.get_ident()], self._threads[threading.get_ident()]

    def waiting(self) -> set[int]:
        """The ids of the threads that wait inside the library."""
        return {thread.id for thread in list(self._threads.values()) if thread.waits_for}

    def whereabouts(self) -> list[str]:
        """A line for each thread that has called the library."""
        lines = []
        for thread in list(self._threads.values()):
            if thread.function:
                call = "is in" if thread.is_in_call else "is outside the library, and last called"
                where = f"{thread.function}, at {_spell(self._place(thread.site))}"
                waiting = f", waiting for {what}" if (what := thread.waits_for) else ""
                lines.append(f"{self.name} {call} {where}{waiting}")
        return lines

    def invoke(self, call: Call) -> Any:
        return getattr(self._library, call.function.name)(*call.inputs)

    def report(self, function: Function, error: DocaError | BackendError | Misuse) -> None:
        if isinstance(error, DocaError):
            if error.name not in _ROUTINE and not function.name.endswith(_QUESTIONS):
                self._explain(function.name, str(error).partition("\n")[0])
            return
        is_misuse = isinstance(error, Misuse)
        code = "host-bad-pointer" if is_misuse else "host-not-modelled"
        message, cure = f"{function.name} failed: {error}" if is_misuse else str(error), None
        if isinstance(error, UnknownPointer) and is_forked(self.pid):
            message += " of this process, which is a forked child"
            cure = "a child cannot use its parent's objects: open the device again after the fork"
        with LOCK:
            self._runtime.card.reporter.warn(code, message, None, hint=cure)

    def left_behind(self) -> list[Resource]:
        """The objects that it has created and not destroyed."""
        owned = (each.target for each in self.handles.live() if each.is_owned)
        return [each for each in dict.fromkeys(owned) if getattr(each, "alive", False)]

    def close(self) -> None:
        """Take back what it held, as the driver does when a process ends."""
        c_place.set(lambda: (f"the exit of {self.name}", None))  # this thread does nothing else
        card, left = self._runtime.card, dict.fromkeys(self.left_behind())
        with LOCK:
            processes = [p for p in card.processes if p.owner in left and isinstance(p, Process)]
            for process in processes:
                process.fail(None)
        card.output.deliver()
        for pointer in reversed(self.handles.live()):
            if (destroy := interface.destructors().get(pointer.kind)) and pointer.target in left:
                with suppress(Error, Gone):
                    getattr(self._runtime.driver, destroy)(pointer.target)
        with LOCK:
            for resource in left:
                card.retire(resource)
            for process in processes:
                if process in card.processes:
                    process.close()
        card.output.deliver()
        self.caller.close()

    def _serve_call(self, message: Message) -> None:
        site, count = message.a, message.b
        words = struct.unpack_from(f"{count}Q", message.data)
        name = message.data[8 * count :].decode()
        self.calls += 1
        result = errno = 0
        if name == "crash":
            self._report_crash(words[0], words[1:])
        elif name == "before_fork":
            self._fork()
        else:
            outer = c_place.set(partial(self._place, site))
            thread = self._threads[threading.get_ident()]
            outer_call = thread.function, thread.site
            is_nested = thread.is_in_call  # a callback makes this call
            thread.function, thread.site, thread.is_in_call = name, site, True
            try:
                result, errno = self._call(interface.functions()[name], words, site)
            finally:
                c_place.reset(outer)
                thread.is_in_call = is_nested
                if is_nested:
                    thread.function, thread.site = outer_call
            self._runtime.card.output.deliver()
            self._after_call()
        self.caller.connection().send(Kind.RETURN, result, errno)

    def _call(self, function: Function, words: Sequence[int], site: int) -> tuple[int, int]:
        if not hasattr(self._library, name := function.name):
            problem = f"{name} is not available: the fake does not model it"
            self.report(function, BackendError(problem))
            return self.failed(name, function.result, "DOCA_ERROR_NOT_SUPPORTED")
        try:
            # A seeded device advances only inside calls, and a call in a loop may be polling it.
            if site in self._sites and not self._runtime.card.scheduler.live:
                self._runtime.poll()
            self._sites.add(site)
            result, errno = self.call(function, words)
            if result and function.result.startswith("struct ibv_"):
                self._fill_in(function, words, self.handles.at(result))
        except Exception:
            self._explain(function.name, f"the fake itself failed:\n{traceback.format_exc()}")
            return self.failed(function.name, function.result, "DOCA_ERROR_UNEXPECTED")
        return result, errno

    def _fill_in(self, function: Function, words: Sequence[int], pointer: Pointer) -> None:
        """Write the members that programs read from rdma-core's objects."""
        offsets = self.abi.offsets
        if function.name == "ibv_get_device_list":
            for device in pointer.held:
                name = self._library.ibv_get_device_name(device.target).encode()
                self.caller.write(device.address + offsets["struct ibv_device"]["name"], name)
        members = {}
        if function.name == "ibv_open_device":
            members = {"device": words[0]}
        if function.name == "ibv_reg_mr":
            context = self.caller.read_integer(words[0] + offsets["struct ibv_pd"]["context"], 8)
            members = {"context": context, "pd": words[0], "addr": words[1]}
        for member, word in members.items():
            offset = offsets[f"struct {pointer.kind}"][member]
            self.caller.write_integer(pointer.address + offset, 8, word)

    def _block(self, done: Callable[[], object], what: object) -> None:
        thread = self._threads[threading.get_ident()]
        thread.waits_for = what
        try:
            self._runtime.block_for(lambda: self.has_ended.is_set() or done(), what, math.inf)
        finally:
            thread.waits_for = None
        if self.has_ended.is_set():
            raise Gone

    def _fork(self) -> None:
        connection, memory = self.caller.connection(), self.caller.memory
        with memory.lock, LOCK:
            memory.make_private()
            connection.send(Kind.RETURN)
            connection.receive()  # the parent's next call, once it has forked
            memory.share_again()

    def _report_crash(self, number: int, frames: Sequence[int]) -> None:
        places = [self._lines.locate(self.pid, address - 1) for address in frames]
        # The C library's own frames have relative paths.
        known = [(file, line) for file, line in places if line and os.path.isabs(file or "")]
        lines = [
            f"  from {_spell(place)}" + ", more than once" * (len(list(same)) > 1)
            for place, same in itertools.groupby(known)
        ]
        head = f"doca-py: {self.name} crashed with {signal.Signals(number).name}"
        self.caller.print("\n".join([head, *(lines or ["  build it with -g to see where"])]))

    def _explain(self, function: str, text: str) -> None:
        if (key := (function, self._here())) not in self._explained:
            self._explained.add(key)
            self.caller.print(f"{self._here()}: note: {text}")

    def _here(self) -> str:
        locate = c_place.get()
        return _spell(locate()) if locate else self.name

    def _place(self, site: int) -> Place:
        if site not in self._places:
            self._places[site] = self._lines.locate(self.pid, site - 1)
        return self._places[site]


def _spell(place: Place) -> str:
    file, line = place
    return f"{file}:{line}" if line else str(file)
